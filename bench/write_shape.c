/* Writes the benchmark's archives: write-shape SHAPE FOLDER RANKS STEPS
 * Each rank is written whole before the next, so every step starts at a fixed time. */
#include "builder_state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NEIGHBOURS = 6, COMMUNICATORS = 4000, THREADS = 8, STEP_TIME = 100 * TC_US };

typedef struct {
    tc_test_thread *thread;
    uint32_t rank, ranks, step, steps;
    uint32_t thread_index;
} place;

static uint32_t shifted(const place *at, int64_t by) {
    return (uint32_t)((at->rank + by % at->ranks + at->ranks) % at->ranks);
}

/* Up to 20 us into the step, so that ranks wait for each other as real ones do. */
static tc_test_thread *begin_step(const place *at) {
    tc_test_at(at->thread, (uint64_t)at->step * STEP_TIME);
    tc_test_enter(at->thread, "compute");
    at->thread->now += tc_mix((uint64_t)at->step << 32 | at->rank) % (20 * TC_US);
    tc_test_leave(at->thread, "compute");
    return at->thread;
}

static void advance_to(const place *at, uint64_t time_in_step) {
    tc_test_at(at->thread, (uint64_t)at->step * STEP_TIME + time_in_step);
}

static void collect_until(const place *at, const char *call, tc_test_collective collective,
                          uint64_t end) {
    tc_test_enter(at->thread, call);
    OTF2_EvtWriter_MpiCollectiveBegin(at->thread->writer, NULL, tc_test_stamp(at->thread));
    advance_to(at, end);
    tc_test_put_collective_end(at->thread, collective);
    tc_test_leave(at->thread, call);
}

static void exchange_halo(const place *at, uint32_t comm, bool numbered, bool reduces) {
    static const int offsets[NEIGHBOURS] = {1, -1, 4, -4, 16, -16};
    tc_test_thread *thread = begin_step(at);
    const uint64_t first_request =
        ((uint64_t)at->step * THREADS + at->thread_index) * 2 * NEIGHBOURS;
    tc_test_message messages[NEIGHBOURS];
    for (uint32_t k = 0; k < NEIGHBOURS; k++) {
        messages[k] = (tc_test_message){.tag = at->thread_index * NEIGHBOURS + k,
                                        .bytes = 4096 << k / 2,
                                        .comm = comm,
                                        .is_numbered = numbered,
                                        .number = (uint64_t)at->step * NEIGHBOURS + k};
        tc_test_irecv(thread, first_request + k);
    }
    for (uint32_t k = 0; k < NEIGHBOURS; k++) {
        messages[k].peer = shifted(at, offsets[k]);
        messages[k].request = first_request + NEIGHBOURS + k;
        tc_test_isend(thread, messages[k]);
    }
    tc_test_enter(thread, "MPI_Waitall");
    advance_to(at, 40 * TC_US);
    for (uint32_t k = 0; k < NEIGHBOURS; k++, thread->now += 100) {
        messages[k].peer = shifted(at, -offsets[k]);
        messages[k].request = first_request + k;
        tc_test_put_irecv(thread, messages[k]);
    }
    for (uint32_t k = 0; k < NEIGHBOURS; k++, thread->now += 100)
        tc_test_put_isend_complete(thread, first_request + NEIGHBOURS + k);
    tc_test_leave(thread, "MPI_Waitall");
    thread->now += TC_US;
    if (reduces)
        collect_until(at, "MPI_Allreduce",
                      (tc_test_collective){OTF2_COLLECTIVE_OP_ALLREDUCE, .comm = comm}, 50 * TC_US);
}

static void halo(const place *at) {
    exchange_halo(at, TC_TEST_WORLD, false, true);
}

/* Clocks that are off by microseconds, as in any healthy trace. */
static void jitter(const place *at) {
    at->thread->skew = (int64_t)(tc_mix(at->rank) % (12 * TC_US));
    halo(at);
}

static void numbered(const place *at) {
    exchange_halo(at, TC_TEST_WORLD, true, true);
}

static void communicators(const place *at) {
    exchange_halo(at, 1 + at->step % COMMUNICATORS, false, true);
}

static void threads(const place *at) {
    exchange_halo(at, TC_TEST_WORLD, false, at->thread_index == 0);
}

static void receive_until(const place *at, tc_test_message message, uint64_t end) {
    tc_test_enter(at->thread, "MPI_Recv");
    advance_to(at, end);
    tc_test_put_recv(at->thread, message);
    tc_test_leave(at->thread, "MPI_Recv");
}

static void shift(const place *at, bool sends_first, tc_test_message send,
                  tc_test_message receive) {
    tc_test_thread *thread = begin_step(at);
    send.peer = shifted(at, 1);
    receive.peer = shifted(at, -1);
    if (sends_first) tc_test_send(thread, send);
    receive_until(at, receive, sends_first ? 40 * TC_US : 30 * TC_US);
    if (!sends_first) tc_test_send(thread, send);
}

static const tc_test_message plain = {.tag = 7, .bytes = 1024};

static void ring(const place *at) {
    shift(at, at->rank % 2 == 0, plain, plain);
}

static void wrong_tags(const place *at) {
    shift(at, at->rank % 2 == 0, plain, (tc_test_message){.tag = 8, .bytes = plain.bytes});
}

static void wrong_lengths(const place *at) {
    const uint64_t junk = 2048 + tc_mix(at->step) % 4096;
    shift(at, at->rank % 2 == 0, plain, (tc_test_message){.tag = plain.tag, .bytes = junk});
}

static void deadlock(const place *at) {
    shift(at, true, plain, plain);
}

/* Each step's messages are received in the reverse of the order in which they were sent. */
static void reversed_tags(const place *at, uint32_t count) {
    tc_test_thread *thread = tc_test_at(at->thread, (uint64_t)at->step * count * 4 * TC_US);
    for (uint32_t k = 0; k < count; k++)
        tc_test_isend(thread,
                      (tc_test_message){shifted(at, 1), at->step * count + k, 64, .request = k});
    for (uint32_t k = count; k-- > 0;)
        tc_test_recv(thread, (tc_test_message){shifted(at, -1), at->step * count + k, .bytes = 64});
    for (uint32_t k = 0; k < count; k++)
        tc_test_wait_send(thread, k);
}

static void tags(const place *at) {
    reversed_tags(at, 4);
}

static void shuffled(const place *at) {
    reversed_tags(at, 1000);
}

static void hub(const place *at) {
    const uint64_t turn = 4 * TC_US, start = (uint64_t)at->step * at->ranks * turn;
    for (uint32_t client = at->rank ? at->rank : 1; client < (at->rank ? at->rank + 1 : at->ranks);
         client++) {
        const tc_test_message request = {at->rank ? 0 : client, .tag = 1, .bytes = 16};
        const tc_test_message reply = {request.peer, .tag = 2, .bytes = 256};
        tc_test_thread *thread = tc_test_at(at->thread, start + client * turn);
        (at->rank ? tc_test_send : tc_test_recv)(thread, request);
        (at->rank ? tc_test_recv : tc_test_send)(thread, reply);
    }
}

/* One message goes round the ring, so each is answered through all the other ranks. */
static void token(const place *at) {
    const uint64_t hop = 2 * TC_US, start = ((uint64_t)at->step * at->ranks + at->rank) * hop + hop;
    const tc_test_message out = {shifted(at, 1), .bytes = 8}, in = {shifted(at, -1), .bytes = 8};
    if (at->rank) tc_test_recv(tc_test_at(at->thread, start - TC_US), in);
    tc_test_send(tc_test_at(at->thread, start), out);
    if (!at->rank) tc_test_recv(tc_test_at(at->thread, start + at->ranks * hop - TC_US), in);
}

static void calls(const place *at) {
    static const char *const names[] = {"flux",   "limit",  "gradient", "source",
                                        "update", "bounds", "norm"};
    ring(at);
    for (uint32_t k = 0; k < 48; k++) {
        const char *outer = names[tc_mix(k) % TC_LENGTH(names)],
                   *inner = names[k % TC_LENGTH(names)];
        const char *sequence[] = {outer, inner, inner, outer};
        for (int i = 0; i < 4; i++, at->thread->now += 200)
            (i < 2 ? tc_test_enter : tc_test_leave)(at->thread, sequence[i]);
    }
}

static void unreceived(const place *at) {
    tc_test_send(begin_step(at),
                 (tc_test_message){shifted(at, 1), plain.tag, .bytes = plain.bytes});
}

static void collectives(const place *at) {
    begin_step(at);
    collect_until(at, "MPI_Allreduce",
                  (tc_test_collective){.operation = OTF2_COLLECTIVE_OP_ALLREDUCE}, 30 * TC_US);
    collect_until(at, "MPI_Bcast",
                  (tc_test_collective){OTF2_COLLECTIVE_OP_BCAST, .root = at->step % at->ranks},
                  40 * TC_US);
    collect_until(at, "MPI_Reduce", (tc_test_collective){.operation = OTF2_COLLECTIVE_OP_REDUCE},
                  50 * TC_US);
    collect_until(at, "MPI_Barrier", (tc_test_collective){.operation = OTF2_COLLECTIVE_OP_BARRIER},
                  60 * TC_US);
}

/* Even ranks start all their sends, and odd ranks all their receives, before either waits. */
static void requests(const place *at) {
    tc_test_message message = {at->rank ^ 1, plain.tag, plain.bytes, .request = at->step};
    if (at->rank % 2)
        tc_test_irecv(at->thread, at->step);
    else
        tc_test_isend(at->thread, message);
    for (message.request = 0; at->step + 1 == at->steps && message.request < at->steps;
         message.request++) {
        if (at->rank % 2)
            tc_test_wait_recv(at->thread, message);
        else
            tc_test_wait_send(at->thread, message.request);
    }
}

/* A pipeline in which each clock is 2 ms behind the one before. */
static void early(const place *at) {
    at->thread->skew = -2 * (int64_t)TC_MS * at->rank;
    tc_test_thread *thread = begin_step(at);
    if (at->rank)
        receive_until(at, (tc_test_message){at->rank - 1, plain.tag, .bytes = plain.bytes},
                      30 * TC_US);
    if (at->rank + 1 < at->ranks)
        tc_test_send(thread, (tc_test_message){at->rank + 1, plain.tag, .bytes = plain.bytes});
}

typedef void step_writer(const place *at);

static step_writer *shape_named(const char *name) {
    static const struct {
        const char *name;
        step_writer *write;
    } shapes[] = {{"halo", halo},
                  {"ring", ring},
                  {"tags", tags},
                  {"hub", hub},
                  {"calls", calls},
                  {"unreceived", unreceived},
                  {"collectives", collectives},
                  {"communicators", communicators},
                  {"threads", threads},
                  {"requests", requests},
                  {"numbered", numbered},
                  {"early", early},
                  {"jitter", jitter},
                  {"shuffled", shuffled},
                  {"token", token},
                  {"wrong-tags", wrong_tags},
                  {"wrong-lengths", wrong_lengths},
                  {"deadlock", deadlock}};
    for (size_t i = 0; i < TC_LENGTH(shapes); i++)
        if (strcmp(shapes[i].name, name) == 0) return shapes[i].write;
    return NULL;
}

static void write_thread(place at, step_writer *write) {
    for (at.step = 0; at.step < at.steps; at.step++) {
        /* The first step may set the clock, so `main` is entered where no clock is earlier. */
        if (!at.step) at.thread->skew = -2 * (int64_t)TC_MS * (write == early ? at.ranks : 0);
        if (!at.step) tc_test_enter(at.thread, "main");
        write(&at);
    }
    tc_test_leave(at.thread, "main");
    tc_test_end_thread(at.thread);
}

static tc_test_trace *archive;

static void write_mapping(OTF2_DefWriter *writer, OTF2_MappingType type, size_t count) {
    OTF2_IdMap *map = OTF2_IdMap_Create(OTF2_ID_MAP_DENSE, count);
    for (size_t id = 0; id < count; id++)
        tc_test_require(OTF2_IdMap_AddIdPair(map, id, id));
    tc_test_require(OTF2_DefWriter_WriteMappingTable(writer, type, map));
    OTF2_IdMap_Free(map);
}

/* As Score-P writes them: id mappings, and a clock offset from the start and the end of the run.
 * They cost what real ones do, and change nothing. */
static void write_local_definitions(uint64_t location, OTF2_DefWriter *writer) {
    (void)location;
    write_mapping(writer, OTF2_MAPPING_STRING, archive->strings.count);
    write_mapping(writer, OTF2_MAPPING_REGION, archive->named[TC_TEST_REGIONS].count);
    write_mapping(writer, OTF2_MAPPING_COMM, archive->comms.count);
    tc_test_require(OTF2_DefWriter_WriteClockOffset(writer, archive->earliest, 0, 0));
    tc_test_require(OTF2_DefWriter_WriteClockOffset(writer, archive->latest, 0, 0));
}

int main(int argc, char **argv) {
    step_writer *write = argc == 5 ? shape_named(argv[1]) : NULL;
    if (!write) {
        fputs("usage: write-shape SHAPE FOLDER RANKS STEPS\n", stderr);
        return 2;
    }
    const uint32_t ranks = (uint32_t)strtoul(argv[3], NULL, 10),
                   steps = (uint32_t)strtoul(argv[4], NULL, 10);
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){
        .ranks = ranks, .folder = argv[2], .chunk_size = 1 << 20, .ranks_per_node = 16});
    archive = trace;
    tc_test_on_local_definitions(trace, write_local_definitions);
    for (int comm = 0; write == communicators && comm < COMMUNICATORS; comm++)
        tc_test_comm(trace, "", ranks, NULL);
    for (uint32_t rank = 0; rank < ranks; rank++)
        for (uint32_t t = 0; t < (write == threads ? THREADS : 1); t++)
            write_thread((place){t ? tc_test_new_thread(trace, rank) : tc_test_rank(trace, rank),
                                 rank, ranks, 0, steps, t},
                         write);
    tc_test_trace_free(trace);
    return 0;
}
