#include "script.h"

#include "builder_state.h"
#include "details.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_NUMBERS = 32, MOST_REQUESTS = 128, NO_COLLECTIVE = 255 };

typedef struct {
    char call[48];
    const char *verb, *name, *value;
    bool hangs, has_sums;
    uint32_t numbers[MOST_NUMBERS], number_count;
    tc_test_message message, received;
    uint64_t until, times;
} statement;

typedef struct {
    enum { SEND_REQUEST, RECEIVE_REQUEST, COLLECTIVE_REQUEST } kind;
    tc_test_message message;
    tc_test_collective collective;
} request;

static void set(tc_test_message *message, const char *key, uint64_t value) {
    if (strcasecmp(key, "tag") == 0) {
        message->tag = (uint32_t)value;
    } else if (strcasecmp(key, "bytes") == 0) {
        message->bytes = value;
    } else if (strcasecmp(key, "comm") == 0) {
        message->comm = (uint32_t)value;
    } else if (strcasecmp(key, "number") == 0) {
        message->is_numbered = true;
        message->number = value;
    } else if (strcmp(key, "id") == 0 && value < MOST_REQUESTS) {
        message->request = value;
    } else {
        abort();
    }
}

static statement parse(tc_test_thread *thread, char *text) {
    statement s = {.verb = strtok_r(text, " ", &text), .name = "", .times = 1};
    s.message = s.received = (tc_test_message){.bytes = 8, .request = 1};
    for (char *word; s.verb && (word = strtok_r(NULL, " ", &text));) {
        char *equals = strchr(word, '=');
        const uint64_t value = strtoull(equals ? equals + 1 : word, NULL, 10);
        if (equals) *equals = '\0';
        for (char *plus; (plus = strchr(equals ? equals + 1 : word, '+'));)
            *plus = ' ';
        if (!equals && tc_starts_with(s.name, "mpi_")) {
            s.value = word;
        } else if (strcmp(word, "hangs") == 0) {
            s.hangs = true;
        } else if (isdigit((unsigned char)*word)) {
            s.numbers[s.number_count++] = (uint32_t)value;
        } else if (!equals) {
            s.name = word;
        } else if (tc_starts_with(word, "mpi_")) {
            tc_test_detail(thread, word, equals + 1);
        } else if (strcmp(word, "line") == 0) {
            thread->line = (uint32_t)value;
        } else if (strcmp(word, "at") == 0) {
            thread->now = value * TC_US;
        } else if (strcmp(word, "skew") == 0) {
            thread->skew += strtoll(equals + 1, NULL, 10) * TC_US;
        } else if (strcmp(word, "sent") == 0 || strcmp(word, "received") == 0) {
            s.has_sums = true;
            (*word == 's' ? &s.message : &s.received)->bytes = value;
        } else if (strcmp(word, "times") == 0) {
            s.times = value;
        } else if (strcmp(word, "until") == 0) {
            s.until = value * TC_US;
        } else {
            set(&s.received, word, value);
            if (islower((unsigned char)*word)) set(&s.message, word, value);
        }
    }
    snprintf(s.call, sizeof s.call, "MPI_%s", s.verb ? s.verb : "");
    s.message.peer = s.numbers[0];
    s.received.peer = s.numbers[s.number_count > 1];
    return s;
}

static bool is(const statement *s, const char *verb) {
    return strcmp(s->verb, verb) == 0;
}

static OTF2_CollectiveOp collective_named(const char *name) {
    /* In the order of OTF2_CollectiveOp. */
    static const char *const names[] = {"barrier",
                                        "bcast",
                                        "gather",
                                        "gatherv",
                                        "scatter",
                                        "scatterv",
                                        "allgather",
                                        "allgatherv",
                                        "alltoall",
                                        "alltoallv",
                                        "alltoallw",
                                        "allreduce",
                                        "reduce",
                                        "reduce_scatter",
                                        "scan",
                                        "exscan",
                                        "reduce_scatter_block",
                                        "comm_dup"};
    if (strcasecmp(name, "neighbor_alltoall") == 0) return OTF2_COLLECTIVE_OP_ALLTOALL;
    for (size_t i = 0; i < TC_LENGTH(names); i++)
        if (strcasecmp(name, names[i]) == 0) return (OTF2_CollectiveOp)i;
    return NO_COLLECTIVE;
}

static void end_collective(tc_test_thread *thread, const tc_test_collective *call) {
    const tc_test_sizes sizes = tc_test_sizes_of(thread, call);
    OTF2_EvtWriter_NonBlockingCollectiveComplete(thread->writer, NULL, tc_test_stamp(thread),
                                                 call->operation, call->comm, call->root,
                                                 sizes.sent, sizes.received, call->request);
}

static void end_request(tc_test_thread *thread, const request *ended) {
    if (ended->kind == SEND_REQUEST)
        tc_test_put_isend_complete(thread, ended->message.request);
    else if (ended->kind == RECEIVE_REQUEST)
        tc_test_put_irecv(thread, ended->message);
    else if (!thread->is_muted)
        end_collective(thread, &ended->collective);
}

static void put_one_sided(tc_test_thread *thread, const statement *s) {
    if (thread->is_muted) return;
    OTF2_EvtWriter *writer = thread->writer;
    const OTF2_TimeStamp time = tc_test_stamp(thread);
    const tc_test_message m = s->message;
    if (is(s, "Put"))
        OTF2_EvtWriter_RmaPut(writer, thread->trace->attribute_list, time, m.comm, m.peer, m.bytes,
                              m.request);
    else if (is(s, "Get"))
        OTF2_EvtWriter_RmaGet(writer, thread->trace->attribute_list, time, m.comm, m.peer, m.bytes,
                              m.request);
    else if (is(s, "Accumulate"))
        OTF2_EvtWriter_RmaAtomic(writer, thread->trace->attribute_list, time, m.comm, m.peer,
                                 OTF2_RMA_ATOMIC_TYPE_ACCUMULATE, m.bytes, 0, m.request);
    else if (is(s, "Win_flush"))
        OTF2_EvtWriter_RmaOpCompleteNonBlocking(writer, NULL, time, m.comm, m.request);
    else if (is(s, "Win_lock"))
        OTF2_EvtWriter_RmaRequestLock(writer, NULL, time, m.comm, m.peer, m.request,
                                      OTF2_LOCK_SHARED);
    else if (is(s, "Win_unlock"))
        OTF2_EvtWriter_RmaReleaseLock(writer, NULL, time, m.comm, m.peer, m.request);
    else if (is(s, "Win_fence") || is(s, "Win_free"))
        OTF2_EvtWriter_RmaCollectiveEnd(
            writer, NULL, time,
            is(s, "Win_free") ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE : OTF2_COLLECTIVE_OP_BARRIER,
            OTF2_RMA_SYNC_LEVEL_MEMORY, m.comm, OTF2_UNDEFINED_UINT32, 0, 0);
    else
        abort();
}

static void add_number(tc_test_thread *thread, const char *name, uint64_t value) {
    tc_test_detail(thread, name,
                   tc_format(&thread->trace->arena, "%llu", (unsigned long long)value));
}

static void leave_open(tc_test_thread *thread, const statement *s, tc_test_collective collective) {
    const bool receives = is(s, "Recv") || is(s, "Sendrecv");
    if (!receives && collective.operation == NO_COLLECTIVE) return;
    add_number(thread, "mpi_communicator", s->received.comm);
    if (receives) {
        if (s->number_count) add_number(thread, "mpi_peer", s->received.peer);
        add_number(thread, "mpi_tag", s->received.tag);
        add_number(thread, "mpi_capacity", s->received.bytes);
    } else {
        add_number(thread, "mpi_operation", collective.operation);
        add_number(thread, "mpi_root", collective.root);
        add_number(thread, "mpi_sent", tc_test_sizes_of(thread, &collective).sent);
        add_number(thread, "mpi_received", tc_test_sizes_of(thread, &collective).received);
    }
    tc_test_event(thread, receives ? "mpi_open_receive" : "mpi_open_collective", "0");
}

static void call_blocking(tc_test_thread *thread, statement *s, tc_test_collective collective,
                          const request *requests) {
    const bool sends = is(s, "Send") || is(s, "Sendrecv") || tc_ends_with(s->verb, "send");
    const char *call = *s->name ? s->name : s->call;
    tc_test_enter(thread, call);
    if (collective.operation != NO_COLLECTIVE) tc_test_put_collective_begin(thread);
    if (sends) tc_test_put_send(thread, s->message);
    thread->now = TC_MAX(s->until, thread->now + TC_TEST_CALL_TIME);
    if (s->hangs) {
        leave_open(thread, s, collective);
        return;
    }
    if (is(s, "Recv") || is(s, "Sendrecv")) {
        tc_test_put_recv(thread, s->received);
    } else if (tc_starts_with(s->verb, "Wait") || tc_starts_with(s->verb, "Test")) {
        if (!s->number_count) s->numbers[s->number_count++] = 1;
        for (uint32_t i = 0; i < s->number_count; i++)
            end_request(thread, &requests[s->numbers[i]]);
    } else if (collective.operation != NO_COLLECTIVE) {
        tc_test_put_collective_end(thread, collective);
    } else if (!sends) {
        put_one_sided(thread, s);
    }
    tc_test_leave(thread, call);
}

static void call_mpi(tc_test_thread *thread, statement *s, request *requests) {
    const bool starts = s->verb[0] == 'I' || is(s, "Start");
    s->message.call = s->call;
    const tc_test_collective collective = {.operation = collective_named(s->verb + starts),
                                           .comm = s->message.comm,
                                           .root = s->numbers[0],
                                           .is_empty = !s->message.bytes,
                                           .request = s->message.request,
                                           .call = s->call,
                                           .sizes = {s->message.bytes, s->received.bytes},
                                           .has_sums = s->has_sums};
    if (!starts) {
        call_blocking(thread, s, collective, requests);
        return;
    }
    request *started = &requests[s->message.request];
    *started = (request){SEND_REQUEST, s->message, collective};
    if (collective.operation != NO_COLLECTIVE) {
        started->kind = COLLECTIVE_REQUEST;
        tc_test_start_collective(thread, collective);
    } else if (is(s, "Irecv")) {
        started->kind = RECEIVE_REQUEST;
        tc_test_irecv(thread, s->message.request);
    } else {
        tc_test_isend(thread, s->message);
    }
}

static void perform(tc_test_thread *thread, char *rest, request *requests) {
    for (char *text = strtok_r(rest, ";", &rest); text; text = strtok_r(NULL, ";", &rest)) {
        statement s = parse(thread, text);
        if (!s.verb) continue;
        if (is(&s, "pause"))
            tc_test_pause(thread);
        else if (is(&s, "resume"))
            tc_test_resume(thread);
        else if (is(&s, "enter"))
            tc_test_enter(thread, s.name);
        else if (is(&s, "leave"))
            tc_test_leave(thread, s.name);
        else if (is(&s, "parameter"))
            tc_test_number_by_parameter(thread, s.numbers[0]);
        else if (is(&s, "event"))
            tc_test_event(thread, s.name, s.value);
        else if (is(&s, "rank"))
            tc_test_rank_property(thread, s.name, s.value);
        else if (is(&s, "call"))
            tc_test_call(thread, s.name);
        else if (is(&s, "Cancel"))
            tc_test_cancel(thread, s.number_count ? s.numbers[0] : 1);
        else
            while (s.times--)
                call_mpi(thread, &s, requests);
    }
}

void tc_test_act(tc_test_thread *thread, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *statements = tc_format_list(&thread->trace->arena, format, arguments);
    va_end(arguments);
    perform(thread, statements, (request[MOST_REQUESTS]){0});
}

tc_test_trace *tc_test_stage(tc_test_setup setup) {
    tc_test_trace *trace = tc_test_trace_new(setup);
    tc_test_comm(trace, "halo", setup.ranks, NULL);
    tc_test_window(trace, "field", TC_TEST_WORLD);
    return trace;
}

static const char *next_part(const char *part) {
    const char *bar = strchr(part, '|');
    return bar ? bar + 1 : NULL;
}

tc_test_trace *tc_test_play(tc_test_trace *trace, const char *script) {
    request requests[MOST_REQUESTS] = {0};
    for (const char *part = script; part; part = next_part(part)) {
        char *colon;
        const uint32_t rank = (uint32_t)strtoul(part, &colon, 10);
        tc_test_thread *thread = tc_test_rank(trace, rank);
        if (thread->now) thread = tc_test_new_thread(trace, rank);
        perform(thread, tc_format(&trace->arena, "%.*s", (int)strcspn(colon + 1, "|"), colon + 1),
                requests);
    }
    return trace;
}

tc_test_trace *tc_test_script_with(tc_test_setup setup, const char *script) {
    for (const char *part = script; part; part = next_part(part))
        setup.ranks = TC_MAX(setup.ranks, (uint32_t)strtoul(part, NULL, 10) + 1);
    return tc_test_play(tc_test_stage(setup), script);
}

tc_test_trace *tc_test_script(const char *script) {
    return tc_test_script_with((tc_test_setup){0}, script);
}
