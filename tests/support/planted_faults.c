/* Writes a random program's archive, as a faulty recorder would. */
#include "builder_state.h"
#include "harness.h"
#include "random_program.h"
#include "script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* No program uses this tag, and all its lengths are even. */
enum { WRONG_TAG = 99, LENGTH_ERROR = 1 };

tc_test_fault tc_test_random_fault(const tc_test_program *program, tc_test_fault_kind kind,
                                   uint64_t *random) {
    tc_test_fault fault = {.kind = kind, .transfer = TC_NONE};
    fault.rank = tc_test_random(random, program->ranks);
    if (kind == TC_FAULT_SKEW) {
        fault.skew = 20 * TC_MS + (int64_t)tc_test_random(random, 200 * TC_MS);
        if (tc_test_random(random, 2)) fault.skew = -fault.skew;
    } else if (kind == TC_FAULT_GAP) {
        const uint64_t percent = (program->end - program->begin) / 100;
        const uint32_t begin = tc_test_random(random, 90);
        fault.begin = program->begin + percent * begin;
        fault.end = fault.begin + percent * (1 + tc_test_random(random, TC_MIN(30, 99 - begin)));
    } else if (kind == TC_FAULT_CUT) {
        fault.kept_percent = tc_test_random(random, 90);
    } else {
        fault.transfer = tc_test_random(random, (uint32_t)program->transfers.count);
        fault.side =
            kind == TC_FAULT_WRONG_TAG ? tc_test_random(random, 2) : kind != TC_FAULT_LOST_SEND;
        fault.rank = program->transfers.items[fault.transfer].halves[fault.side].rank;
    }
    return fault;
}

typedef struct {
    tc_test_thread *thread;
    size_t gaps_passed;       /* Bits, by fault. */
    const tc_test_fault *gap; /* The one that it is in. */
    uint32_t pauses_passed;   /* Of the two that make room for additions. */
} recorder;

static void define_comms(tc_test_trace *trace, const tc_test_program *program, uint32_t *ids) {
    for (size_t c = 1; c < program->comms.count; c++) {
        const tc_test_group *group = &program->comms.items[c];
        const uint32_t split = group->first_group_size;
        if (group->is_self) {
            ids[c] = tc_test_self_comm(trace);
        } else if (!split) {
            ids[c] = tc_test_comm(trace, "part", group->size, group->ranks);
        } else {
            const uint32_t left = tc_test_comm(trace, "left", split, group->ranks);
            const uint32_t right =
                tc_test_comm(trace, "right", group->size - split, group->ranks + split);
            ids[c] = tc_test_intercomm(trace, "bridge", left, right);
        }
    }
}

static void put_isend(tc_test_thread *thread, const tc_test_message *m) {
    OTF2_AttributeList *list = thread->trace->attribute_list;
    if (m->is_numbered)
        tc_test_require(
            OTF2_AttributeList_AddUint64(list,
                                         tc_test_named(thread->trace, TC_TEST_ATTRIBUTES,
                                                       "mpi_sequence_number", OTF2_TYPE_UINT64),
                                         m->number));
    tc_test_require(OTF2_EvtWriter_MpiIsend(thread->writer, list, tc_test_stamp(thread), m->peer,
                                            m->comm, m->tag, m->bytes, m->request));
}

static void put_collective_complete(tc_test_thread *thread, const tc_test_collective *c) {
    const tc_test_sizes sizes = tc_test_sizes_of(thread, c);
    tc_test_require(OTF2_EvtWriter_NonBlockingCollectiveComplete(
        thread->writer, NULL, tc_test_stamp(thread), c->operation, c->comm,
        tc_collective_has_root(c->operation) ? c->root : OTF2_COLLECTIVE_ROOT_NONE, sizes.sent,
        sizes.received, c->request));
}

static void put_step(tc_test_thread *thread, const tc_test_step *step) {
    OTF2_EvtWriter *writer = thread->writer;
    const uint64_t request = step->message.request;
    switch (step->kind) {
    case TC_STEP_ENTER:
        tc_test_enter(thread, step->call);
        break;
    case TC_STEP_LEAVE:
        tc_test_leave(thread, step->call);
        break;
    case TC_STEP_SEND:
        tc_test_put_send(thread, step->message);
        break;
    case TC_STEP_ISEND:
        put_isend(thread, &step->message);
        break;
    case TC_STEP_ISEND_COMPLETE:
        tc_test_put_isend_complete(thread, request);
        break;
    case TC_STEP_RECV:
        tc_test_put_recv(thread, step->message);
        break;
    case TC_STEP_IRECV_REQUEST:
        tc_test_require(
            OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, tc_test_stamp(thread), request));
        break;
    case TC_STEP_IRECV:
        tc_test_put_irecv(thread, step->message);
        break;
    case TC_STEP_CANCELLED:
        tc_test_require(
            OTF2_EvtWriter_MpiRequestCancelled(writer, NULL, tc_test_stamp(thread), request));
        break;
    case TC_STEP_NUMBER:
        tc_test_number_by_parameter(thread, step->message.number);
        break;
    case TC_STEP_COLLECTIVE_BEGIN:
        tc_test_require(OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, tc_test_stamp(thread)));
        break;
    case TC_STEP_COLLECTIVE_END:
        tc_test_put_collective_end(thread, step->collective);
        break;
    case TC_STEP_COLLECTIVE_REQUEST:
        tc_test_require(OTF2_EvtWriter_NonBlockingCollectiveRequest(
            writer, NULL, tc_test_stamp(thread), step->collective.request));
        break;
    case TC_STEP_COLLECTIVE_COMPLETE:
        put_collective_complete(thread, &step->collective);
        break;
    }
}

/* Recording is switched between calls, on each thread by itself. */
static void switch_recording(recorder *r, const tc_test_fault *fault, size_t index, uint64_t time) {
    tc_test_thread *thread = r->thread;
    if (!r->gap && !(r->gaps_passed >> index & 1) && time >= fault->begin) {
        tc_test_pause(tc_test_at(thread, TC_MAX(thread->now, fault->begin)));
        r->gaps_passed |= (size_t)1 << index;
        r->gap = fault;
    }
    if (r->gap == fault && time >= fault->end) {
        tc_test_resume(tc_test_at(thread, TC_MAX(thread->now, fault->end)));
        r->gap = NULL;
    }
}

/* False if the step is left out. */
static bool spoil(tc_test_step *step, const tc_test_fault *fault) {
    if (fault->transfer == TC_NONE || fault->transfer != step->transfer ||
        fault->side != step->side)
        return true;
    if (fault->kind == TC_FAULT_WRONG_TAG) step->message.tag = WRONG_TAG;
    if (fault->kind == TC_FAULT_WRONG_LENGTH) step->message.bytes += LENGTH_ERROR;
    return fault->kind != TC_FAULT_LOST_SEND && fault->kind != TC_FAULT_LOST_RECEIVE;
}

/* The start of the file stays, with the first barrier. */
static void cut_file(tc_test_trace *trace, const tc_test_fault *fault) {
    enum { ALWAYS_KEPT = 120 };
    char name[32];
    snprintf(name, sizeof name, "traces/%u.evt", fault->rank);
    const char *path = tc_test_file(trace, name);
    struct stat status;
    if (stat(path, &status) != 0) abort();
    const off_t kept = TC_MIN(status.st_size - 8, ALWAYS_KEPT);
    if (truncate(path, kept + (status.st_size - 8 - kept) * fault->kept_percent / 100) != 0)
        abort();
}

enum { ROOM = 50 * TC_US, GPU_GROUP = 1000, GPU_COMM = 1000, GPU_WINDOW = 1000 };

static void insert(tc_test_thread *thread, const tc_test_addition *addition, bool at_end) {
    const bool is_first = thread->rank == addition->first_rank;
    const tc_test_insert *own = is_first                                ? &addition->first
                                : thread->rank == addition->second_rank ? &addition->second
                                                                        : &addition->others;
    const char *statements = at_end ? own->at_end : own->at_begin;
    if (!statements) return;
    char *text = tc_format(&thread->trace->arena, "%s", statements);
    for (char *mark = text; (mark = strchr(mark, '@'));)
        *mark = (char)('0' + (is_first ? addition->second_rank : addition->first_rank));
    tc_test_act(thread, "%s", text);
}

/* Returns how much later the step is for the room that additions take. */
static uint64_t make_additions(recorder *r, const tc_test_program *program,
                               const tc_test_step *step) {
    const uint64_t places[] = {program->begin, program->end + 1};
    for (;
         program->additions.count && r->pauses_passed < 2 && step->time >= places[r->pauses_passed];
         r->pauses_passed++) {
        if (step->thread) continue;
        tc_test_at(r->thread, places[r->pauses_passed] + (uint64_t)r->pauses_passed * ROOM);
        for (size_t a = 0; a < program->additions.count; a++)
            insert(r->thread, &program->additions.items[a], r->pauses_passed);
    }
    return (uint64_t)r->pauses_passed * ROOM;
}

static void define_gpu(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    const uint32_t name = 0;
    (void)trace;
    tc_test_require(OTF2_GlobalDefWriter_WriteGroup(writer, GPU_GROUP, name,
                                                    OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_CUDA,
                                                    OTF2_GROUP_FLAG_NONE, 0, NULL));
    tc_test_require(OTF2_GlobalDefWriter_WriteComm(writer, GPU_COMM, name, GPU_GROUP,
                                                   OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE));
    tc_test_require(OTF2_GlobalDefWriter_WriteRmaWin(writer, GPU_WINDOW, name, GPU_COMM,
                                                     OTF2_RMA_WIN_FLAG_NONE));
}

static void add_streams(tc_test_trace *trace, const tc_test_program *program) {
    for (size_t a = 0; a < program->additions.count; a++) {
        if (!program->additions.items[a].has_stream) continue;
        tc_test_on_definitions(trace, define_gpu);
        tc_test_thread *stream = tc_test_new_thread(trace, program->additions.items[a].first_rank);
        tc_test_act(tc_test_at(stream, program->begin), "Get 0 cudaMemcpy comm=%d times=3",
                    GPU_WINDOW);
    }
}

static void record_step(recorder *r, tc_test_program *program, tc_test_step step,
                        const tc_test_fault *faults, size_t fault_count) {
    bool is_kept = true, reuses_ids = true;
    for (size_t f = 0; f < fault_count; f++) {
        if (faults[f].kind == TC_FAULT_GAP && faults[f].rank == step.rank &&
            step.kind == TC_STEP_ENTER)
            switch_recording(r, &faults[f], f, step.time);
        is_kept &= spoil(&step, &faults[f]);
        /* If an id changed hands unrecorded, no trace could say which request it ends. */
        reuses_ids &= faults[f].rank != step.rank || faults[f].reuses_ids ||
                      (faults[f].kind != TC_FAULT_GAP && faults[f].kind != TC_FAULT_CUT);
    }
    if (reuses_ids) {
        step.message.request %= TC_TEST_HANDLES;
        step.collective.request %= TC_TEST_HANDLES;
    }
    const uint64_t delay = make_additions(r, program, &step);
    is_kept &= !tc_test_at(r->thread, step.time + delay)->is_muted;
    if (is_kept) put_step(r->thread, &step);
    if (step.transfer == TC_NONE) return;
    tc_test_half *half = &program->transfers.items[step.transfer].halves[step.side];
    if (half->time == step.time) half->event = is_kept ? r->thread->events : 0;
}

tc_test_trace *tc_test_write_program(tc_test_program *program, const tc_test_fault *faults,
                                     size_t fault_count, const char *folder) {
    tc_test_trace *trace = tc_test_trace_new(
        (tc_test_setup){.ranks = program->ranks, .folder = folder, .creator = program->creator});
    uint32_t *comm_ids = TC_NEW(uint32_t, program->comms.count);
    define_comms(trace, program, comm_ids);
    for (uint32_t rank = 0; rank < program->ranks; rank++)
        for (uint32_t t = 0; t < program->threads[rank]; t++) {
            recorder r = {.thread =
                              t ? tc_test_new_thread(trace, rank) : tc_test_rank(trace, rank)};
            for (size_t f = 0; f < fault_count; f++)
                if (faults[f].rank == rank) r.thread->skew += faults[f].skew;
            for (size_t s = 0; s < program->steps.count; s++) {
                tc_test_step step = program->steps.items[s];
                if (step.rank != rank || step.thread != t) continue;
                step.message.comm = comm_ids[step.message.comm];
                step.collective.comm = comm_ids[step.collective.comm];
                record_step(&r, program, step, faults, fault_count);
            }
            if (r.gap) switch_recording(&r, r.gap, (size_t)(r.gap - faults), r.gap->end);
            tc_test_end_thread(r.thread);
        }
    add_streams(trace, program);
    tc_free(comm_ids);
    tc_test_finish(trace);
    for (size_t f = 0; f < fault_count; f++)
        if (faults[f].kind == TC_FAULT_CUT) cut_file(trace, &faults[f]);
    return trace;
}
