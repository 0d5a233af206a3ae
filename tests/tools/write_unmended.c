/* Writes the archives that the tests of --mend need: write_unmended SHAPE FOLDER [SEED [STEPS
 * [RANKS]]]. SHAPE is words joined by hyphens. */
#include "builder_state.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t seed;

static uint32_t pick(uint32_t bound) {
    return tc_test_random(&seed, TC_MAX(bound, 1));
}

/* Offsets like Score-P's, with a slope and a bend. The events lie within a few seconds. */
static void add_offsets(uint64_t location, OTF2_DefWriter *writer) {
    uint64_t own = seed + (uint32_t)location;
    const uint32_t count = tc_test_random(&own, 4);
    for (uint64_t i = 0; i < count; i++)
        tc_test_require(OTF2_DefWriter_WriteClockOffset(
            writer, TC_TEST_EPOCH + i * 7 * TC_MS,
            (int64_t)tc_test_random(&own, 20 * TC_US) - 10 * TC_US, 0.25));
}

static void add_one_slope(uint64_t location, OTF2_DefWriter *writer) {
    (void)location;
    tc_test_require(OTF2_DefWriter_WriteClockOffset(writer, TC_TEST_EPOCH, 100, 0.25));
    tc_test_require(OTF2_DefWriter_WriteClockOffset(writer, TC_TEST_EPOCH + TC_MS, 77, 0.25));
}

static void add_many_offsets(uint64_t location, OTF2_DefWriter *writer) {
    (void)location;
    for (uint64_t i = 0; i < 100; i++)
        tc_test_require(OTF2_DefWriter_WriteClockOffset(writer, TC_TEST_EPOCH + i * TC_MS, 1, 0));
}

typedef struct {
    tc_test_trace *trace;
    uint32_t ranks, halves;
    tc_test_thread *helper; /* Rank 0's second thread, which gets the messages with tag 1. */
    uint64_t now;
    uint32_t latency;
} run;

static tc_test_thread *at(run *r, uint32_t rank, uint64_t delay) {
    return tc_test_at(tc_test_rank(r->trace, rank), r->now + delay);
}

static void pass_message(run *r, uint32_t from, uint32_t to) {
    const uint32_t tag = !to && r->helper && pick(2);
    tc_test_send(at(r, from, TC_TEST_CALL_TIME), (tc_test_message){to, tag, .bytes = 8});
    tc_test_thread *receiver = tag ? r->helper : tc_test_rank(r->trace, to);
    tc_test_recv(tc_test_at(receiver, r->now + r->latency / 3 + pick(r->latency + 1)),
                 (tc_test_message){from, tag, .bytes = 8});
}

static void collect(run *r) {
    static const OTF2_CollectiveOp operations[] = {
        OTF2_COLLECTIVE_OP_BARRIER, OTF2_COLLECTIVE_OP_BARRIER, OTF2_COLLECTIVE_OP_BCAST,
        OTF2_COLLECTIVE_OP_REDUCE, OTF2_COLLECTIVE_OP_SCAN};
    const uint32_t kind = pick(TC_LENGTH(operations));
    const tc_test_collective call = {operations[kind], kind ? TC_TEST_WORLD : r->halves,
                                     .root = pick(r->ranks)};
    for (uint32_t rank = 0; rank < r->ranks; rank++)
        tc_test_collect(at(r, rank, pick(TC_TEST_CALL_TIME / 2)), call);
}

static uint32_t join_halves(const run *r) {
    uint64_t *upper = TC_ARENA_NEW(&r->trace->arena, uint64_t, r->ranks - 1);
    for (uint32_t rank = 1; rank < r->ranks; rank++)
        upper[rank - 1] = rank;
    return tc_test_intercomm(r->trace, "halves", tc_test_comm(r->trace, "low", 1, NULL),
                             tc_test_comm(r->trace, "high", r->ranks - 1, upper));
}

static void set_clock(run *r, uint32_t rank, int64_t skew, double drift) {
    tc_test_thread *threads[] = {tc_test_rank(r->trace, rank), rank ? NULL : r->helper};
    for (size_t i = 0; i < TC_LENGTH(threads) && threads[i]; i++) {
        threads[i]->skew += skew;
        threads[i]->drift += drift;
    }
}

/* A possible run, seen through bad clocks. A clock that wanders changes its speed. */
static void random_run(tc_test_trace *trace, uint32_t steps, const char *shape) {
    const bool drifts = strstr(shape, "drift"), wanders = strstr(shape, "wander");
    const uint32_t jumps = strstr(shape, "jumps") ? 30 : 0;
    run r = {trace, trace->setup.ranks, .latency = jumps && pick(3) == 0 ? 0 : 3 * TC_US};
    if (r.ranks < 2) abort();
    r.halves = join_halves(&r);
    r.helper = pick(2) ? tc_test_new_thread(trace, 0) : NULL;
    for (uint32_t rank = 0; rank < r.ranks; rank++)
        set_clock(&r, rank, pick(20 * TC_MS) - INT64_C(10) * TC_MS,
                  drifts ? (pick(2001) - 1000.0) * 1e-6 : 0);
    for (uint32_t step = 0; step < steps; step++) {
        r.now += 100 * TC_US + pick(100 * TC_US);
        const uint32_t rank = pick(r.ranks), other = (rank + 1 + pick(r.ranks - 1)) % r.ranks;
        if (pick(1000) < jumps) set_clock(&r, rank, pick(160 * TC_US) - INT64_C(80) * TC_US, 0);
        if (wanders && pick(steps) < 10 * r.ranks) {
            const double faster = (pick(2001) - 1000.0) * 1e-8;
            set_clock(&r, rank, (int64_t)(-faster * (double)r.now), faster);
        }
        if (pick(8 * (1 + r.ranks / 8)))
            pass_message(&r, rank, other);
        else
            collect(&r);
    }
}

/* Ranks in a ring, both ways. Rank 2's clock is the bad one. */
static void ring(tc_test_trace *trace, uint32_t steps, int64_t skew, double drift, int64_t jump) {
    run r = {trace, trace->setup.ranks, .latency = 2 * TC_US};
    set_clock(&r, 2, skew, drift);
    for (uint32_t step = 0; step < steps; step++) {
        r.now += TC_MS;
        if (step == steps / 2) set_clock(&r, 2, jump, 0);
        const uint32_t rank = step / 2 % r.ranks, next = (rank + 1) % r.ranks;
        pass_message(&r, step % 2 ? rank : next, step % 2 ? next : rank);
    }
}

/* More than one chunk of definitions, with a long record and a repeated one. */
static void add_definitions(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    char text[400] = "";
    for (uint32_t i = 0; i < 2000; i++) {
        memset(text, 'a' + (int)(i % 26), i % (sizeof text - 1) + 1);
        tc_test_require(
            OTF2_GlobalDefWriter_WriteString(writer, (uint32_t)trace->strings.count + i, text));
    }
    const OTF2_AttributeValue value = {.uint64 = 77};
    for (int i = 0; i < 2; i++)
        tc_test_require(
            OTF2_GlobalDefWriter_WriteLocationProperty(writer, 1, 1, OTF2_TYPE_UINT64, value));
    tc_test_require(OTF2_Archive_SetProperty(trace->archive, "SITE::QUEUE", "night", false));
}

/* On two ranks, one thread gets its message before another sends the other rank's. */
static void contradict(tc_test_trace *trace) {
    for (uint32_t rank = 0; rank < 2; rank++) {
        tc_test_recv(tc_test_at(tc_test_new_thread(trace, rank), 0),
                     (tc_test_message){1 - rank, 5, .bytes = 8});
        tc_test_send(tc_test_at(tc_test_rank(trace, rank), 200 * TC_US),
                     (tc_test_message){1 - rank, 5, .bytes = 8});
    }
}

static void cycle(tc_test_trace *trace) {
    for (uint32_t rank = 0; rank < 2; rank++) {
        tc_test_recv(tc_test_rank(trace, rank), (tc_test_message){1 - rank, 5, .bytes = 8});
        tc_test_send(tc_test_rank(trace, rank), (tc_test_message){1 - rank, 5, .bytes = 8});
    }
}

/* One rank sees a reply within a tick, and the other takes a tick to give it. */
static void reply_at_once(tc_test_trace *trace) {
    tc_test_put_send(tc_test_rank(trace, 0), (tc_test_message){1, 5, .bytes = 8});
    tc_test_put_recv(tc_test_rank(trace, 0), (tc_test_message){1, 5, .bytes = 8});
    tc_test_put_recv(tc_test_rank(trace, 1), (tc_test_message){0, 5, .bytes = 8});
    tc_test_put_send(tc_test_at(tc_test_rank(trace, 1), 1), (tc_test_message){0, 5, .bytes = 8});
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    const char *shape = argv[1];
    seed = argc > 3 ? strtoull(argv[3], NULL, 10) : 0;
    const bool is_random = strncmp(shape, "random", strlen("random")) == 0;
    const uint32_t steps = argc > 4    ? (uint32_t)strtoul(argv[4], NULL, 10)
                           : is_random ? 20 + pick(600)
                                       : 400;
    tc_test_trace *trace =
        tc_test_trace_new((tc_test_setup){.ranks = argc > 5 ? (uint32_t)strtoul(argv[5], NULL, 10)
                                                   : is_random ? 2 + pick(9)
                                                               : 4,
                                          .folder = argv[2]});
    if (strstr(shape, "dated")) trace->setup.date = UINT64_C(1700000000500000000);
    if (strstr(shape, "offsets")) tc_test_on_local_definitions(trace, add_offsets);
    if (strstr(shape, "sloped")) tc_test_on_local_definitions(trace, add_one_slope);
    if (strstr(shape, "knotted")) tc_test_on_local_definitions(trace, add_many_offsets);
    if (strstr(shape, "definitions")) tc_test_on_definitions(trace, add_definitions);
    if (strstr(shape, "miscounted")) tc_test_rank(trace, 1)->declared_events = 3;
    if (strstr(shape, "contradiction")) contradict(trace);
    if (strstr(shape, "coarse")) reply_at_once(trace);
    if (strstr(shape, "cycle")) cycle(trace);
    for (int i = 0; strstr(shape, "wide") && i < 2000; i++)
        tc_test_end_thread(tc_test_new_thread(trace, 0));
    for (uint32_t rank = 0; strstr(shape, "zero") && rank < trace->setup.ranks; rank++)
        tc_test_rank(trace, rank)->skew = -(int64_t)TC_TEST_EPOCH;
    if (strstr(shape, "zero")) {
        tc_test_call(tc_test_rank(trace, 2), "setup");
        tc_test_rank(trace, 2)->skew += 32 * TC_MS;
    }
    if (is_random)
        random_run(trace, steps, shape);
    else
        ring(trace, steps, strstr(shape, "behind") ? -16 * TC_MS : 0,
             strstr(shape, "drift") ? 1e-3 : 0, strstr(shape, "jump") ? 200 * TC_US : 0);
    tc_test_trace_free(trace);
    return 0;
}
