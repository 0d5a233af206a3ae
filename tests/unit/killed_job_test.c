/* A killed job leaves event files, and no anchor or definitions. */
#include "files.h"
#include "harness.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum { RANKS = 4 };

typedef struct {
    uint64_t step;     /* Between the ids of two ranks. */
    uint64_t thread;   /* What a rank's second thread adds to its id, or 0 for none. */
    bool has_config;   /* Score-P's scorep.cfg. */
    bool threads_send; /* Otherwise second threads only compute. */
    uint32_t absent;   /* A rank that wrote no file, or 0. */
    uint32_t rounds;   /* Default: 5. */
    uint64_t chunk_size;
} job;

static const char *file_of(tc_test_trace *trace, const char *folder, uint64_t id,
                           const char *suffix) {
    char name[64];
    snprintf(name, sizeof name, "%s/%" PRIu64 ".%s", folder, id, suffix);
    return tc_test_file(trace, name);
}

static void renumber(tc_test_trace *trace, uint64_t from, uint64_t to) {
    tc_test_remove(file_of(trace, "traces", from, "def"));
    CU_ASSERT_EQUAL(
        rename(file_of(trace, "traces", from, "evt"), file_of(trace, "traces", to, "evt")), 0);
}

/* A ring, in which each rank sends one message more than is received. */
static tc_test_trace *kill_job(job shape) {
    tc_test_trace *trace =
        tc_test_trace_new((tc_test_setup){.ranks = RANKS, .chunk_size = shape.chunk_size});
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        tc_test_thread *thread = tc_test_rank(trace, rank);
        const tc_test_message out = {(rank + 1) % RANKS, 3, .bytes = 16};
        tc_test_enter(thread, "main");
        for (uint32_t round = 0; round < (shape.rounds ? shape.rounds : 5); round++)
            tc_test_sendrecv(thread, out,
                             (tc_test_message){(rank + RANKS - 1) % RANKS, 3, .bytes = 16});
        tc_test_send(thread, out);
        if (!shape.thread) continue;
        thread = tc_test_new_thread(trace, rank);
        tc_test_call(thread, "work");
        if (shape.threads_send) tc_test_send(thread, out);
    }
    tc_test_remove(tc_test_finish(trace));
    tc_test_remove(tc_test_file(trace, "traces.def"));
    if (shape.has_config) tc_test_store(tc_test_file(trace, "scorep.cfg"), (const uint8_t *)"", 0);
    /* In two passes, since the old and the new ids overlap. */
    const uint64_t aside = UINT64_C(1) << 60;
    for (uint64_t rank = 0; rank < RANKS; rank++)
        for (uint64_t thread = 0; thread <= (shape.thread != 0); thread++)
            renumber(trace, rank + (thread << 32),
                     aside + rank * shape.step + thread * shape.thread);
    for (uint64_t rank = 0; rank < RANKS; rank++)
        for (uint64_t thread = 0; thread <= (shape.thread != 0); thread++) {
            const uint64_t id = rank * shape.step + thread * shape.thread;
            const char *path = file_of(trace, "traces", aside + id, "evt");
            CU_ASSERT_EQUAL(rank && rank == shape.absent
                                ? remove(path)
                                : rename(path, file_of(trace, "traces", id, "evt")),
                            0);
        }
    return trace;
}

static void expect_salvage(tc_test_trace *trace, uint64_t matched, uint64_t unchecked,
                           const char *ranks) {
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    const tc_report *report = &result->report;
    CU_ASSERT_EQUAL_FATAL(report->findings.count, 1);
    CU_ASSERT_STRING_EQUAL(report->findings.items->cause, "unfinished");
    CU_ASSERT_STRING_EQUAL(report->findings.items->ranks, ranks);
    CU_ASSERT_EQUAL(report->exit_status, 3);
    CU_ASSERT_EQUAL(report->summary.matched, matched);
    CU_ASSERT_EQUAL(report->summary.unchecked, unchecked);
    CU_ASSERT_EQUAL(report->summary.sends + report->summary.receives, 2 * matched + unchecked);
    tc_test_result_free(result);
}

static void each_recorders_numbering_gives_the_ranks(void) {
    const uint64_t half = UINT64_C(1) << 32;
    const job jobs[] = {
        {.step = 1},                                     /* Score-P, or any without threads. */
        {.step = 1, .thread = half, .has_config = true}, /* Score-P. */
        {.step = 1, .thread = half},              /* Score-P, copied without its other files. */
        {.step = half},                           /* APEX. */
        {.step = half, .thread = 1},              /* APEX. */
        {.step = 128, .thread = 1},               /* TAU. */
        {.step = INT32_MAX / RANKS, .thread = 1}, /* EZTrace. */
    };
    for (size_t i = 0; i < TC_LENGTH(jobs); i++)
        expect_salvage(kill_job(jobs[i]), 20, 4, "0-3");
}

static void an_unknown_numbering_pairs_nothing(void) {
    expect_salvage(kill_job((job){.step = 3}), 0, 44, "");
    expect_salvage(kill_job((job){.step = 1, .thread = UINT64_C(1) << 32, .threads_send = true}), 0,
                   48, "");
    expect_salvage(kill_job((job){.step = 1, .absent = 2}), 0, 33, "");
}

static void a_rank_with_no_file_leaves_its_partners_unchecked(void) {
    expect_salvage(kill_job((job){.step = 1, .has_config = true, .absent = 2}), 10, 13, "0-1,3");
    expect_salvage(kill_job((job){.step = 1, .has_config = true, .absent = 3}), 10, 13, "0-2");
    expect_salvage(kill_job((job){.step = 128, .absent = 3}), 10, 13, "0-2");
}

static void the_chunk_size_is_found_from_the_files(void) {
    static const uint64_t sizes[] = {TC_SMALLEST_CHUNK, 300001, 1 << 20};
    for (size_t i = 0; i < TC_LENGTH(sizes); i++) {
        const uint32_t rounds = (uint32_t)sizes[i] / 25;
        tc_test_trace *trace = kill_job((job){.step = 1, .rounds = rounds, .chunk_size = sizes[i]});
        CU_ASSERT(tc_test_size(tc_test_file(trace, "traces/0.evt")) > sizes[i]);
        expect_salvage(trace, (uint64_t)RANKS * rounds, RANKS, "0-3");
    }
    expect_salvage(kill_job((job){.step = 1, .rounds = 9000, .chunk_size = TC_LARGEST_CHUNK}),
                   36000, RANKS, "0-3");
}

static void it_says_how_far_each_rank_got(void) {
    tc_test_trace *trace = kill_job((job){.step = 1, .rounds = 9000});
    const char *path = tc_test_file(trace, "traces/2.evt");
    tc_bytes bytes = tc_test_load(path);
    tc_test_cut(path, TC_SMALLEST_CHUNK); /* What one flush wrote. */
    const uint64_t flushed = tc_load_u64(bytes.items + 10, bytes.items[1]);
    TC_RELEASE(bytes);
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    CU_ASSERT_EQUAL_FATAL(result->report.findings.count, 1);
    const json_t *files = json_object_get(result->report.findings.items->details, "files");
    for (size_t rank = 0; rank < RANKS; rank++) {
        json_int_t events = 0;
        const char *last = "";
        json_unpack(json_array_get(files, rank), "{s:I, s:s}", "events", &events,
                    "last_communication", &last);
        CU_ASSERT_EQUAL((uint64_t)events, rank == 2 ? flushed : 1 + 4 * 9000 + 3);
        if (rank == 1) CU_ASSERT_PTR_NOT_NULL(strstr(last, "to rank 2, tag 3, 16 bytes"));
    }
    tc_test_result_free(result);
}

TC_TEST_MAIN(TC_TEST(each_recorders_numbering_gives_the_ranks),
             TC_TEST(an_unknown_numbering_pairs_nothing),
             TC_TEST(a_rank_with_no_file_leaves_its_partners_unchecked),
             TC_TEST(the_chunk_size_is_found_from_the_files),
             TC_TEST(it_says_how_far_each_rank_got))
