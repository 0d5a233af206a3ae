/* The matrix and the timelines, against the random programs that they are drawn from. */
#include "diagnostics/pictures/pictures.h"
#include "harness.h"
#include "random_program.h"

typedef void inspection(const tc_test_program *program, const tc_test_result *result);

static void inspect_programs(inspection *inspect, bool with_faults) {
    for (uint64_t seed = 0; seed < tc_test_scaled(4 * TC_FAULT_KINDS); seed++) {
        uint64_t random = seed;
        tc_test_program program = tc_test_program_new(seed);
        const tc_test_fault fault = tc_test_random_fault(&program, seed % TC_FAULT_KINDS, &random);
        tc_test_result *result =
            tc_test_check(tc_test_write_program(&program, &fault, with_faults, NULL),
                          (tc_test_options){.threads = 1 + seed % 2});
        inspect(&program, result);
        tc_test_result_free(result);
        tc_test_program_free(&program);
    }
}

static void compare_cells(const tc_test_program *program, const tc_test_result *result) {
    uint64_t sends[TC_TEST_MOST_RANKS][TC_TEST_MOST_RANKS] = {0};
    for (size_t t = 0; t < program->transfers.count; t++) {
        const tc_test_half *halves = program->transfers.items[t].halves;
        sends[halves[TC_TEST_RECEIVER].rank][halves[TC_TEST_SENDER].rank]++;
    }
    const tc_matrix *matrix = &result->report.pictures->matrix;
    CU_ASSERT_EQUAL_FATAL(matrix->side, program->ranks);
    for (uint32_t i = 0; i < matrix->side * matrix->side; i++)
        for (tc_layer layer = 0; layer < TC_LAYER_COUNT; layer++)
            CU_ASSERT_EQUAL(matrix->cells[i][layer], layer == TC_LAYER_SENDS
                                                         ? sends[i / matrix->side][i % matrix->side]
                                                         : 0);
}

static void a_correct_program_has_its_sends_and_no_marks(void) {
    inspect_programs(compare_cells, false);
}

static void compare_sums(const tc_test_program *program, const tc_test_result *result) {
    (void)program;
    const tc_matrix *matrix = &result->report.pictures->matrix;
    uint64_t sums[TC_LAYER_COUNT] = {0};
    for (uint32_t i = 0; i < matrix->side * matrix->side; i++)
        for (tc_layer layer = 0; layer < TC_LAYER_COUNT; layer++)
            sums[layer] += matrix->cells[i][layer];
    const tc_summary *summary = &result->report.summary;
    CU_ASSERT_EQUAL(sums[TC_LAYER_SENDS], summary->sends);
    CU_ASSERT_EQUAL(sums[TC_LAYER_EARLY], summary->early);
    CU_ASSERT_EQUAL(sums[TC_LAYER_LENGTH], summary->length_mismatches);
    CU_ASSERT_EQUAL(sums[TC_LAYER_PENDING], summary->pending_sends + summary->pending_receives);
    CU_ASSERT_EQUAL(sums[TC_LAYER_UNCHECKED], summary->unchecked);
}

static void the_marks_add_up_to_the_summary(void) {
    inspect_programs(compare_sums, true);
}

static bool is_same(const tc_event *a, const tc_event *b) {
    return a->kind == b->kind && a->location == b->location && a->number == b->number;
}

static bool is_in_lanes(const tc_trace *trace, const tc_lanes *lanes, const tc_event *event) {
    bool is_there = !event->kind;
    for (uint32_t i = 0; i < lanes->count && !is_there; i++)
        is_there = lanes->items[i] == tc_process_of(trace, event->location);
    return is_there;
}

static void compare_timelines(const tc_test_program *program, const tc_test_result *result) {
    (void)program;
    const tc_pictures *pictures = result->report.pictures;
    const tc_trace *trace = &result->check.facts.trace;
    CU_ASSERT_EQUAL_FATAL(pictures->timeline_count, result->report.findings.count);
    for (size_t t = 0; t < pictures->timeline_count; t++) {
        const tc_timeline *timeline = &pictures->timelines[t];
        for (size_t i = 0; i < timeline->stroke_count; i++)
            CU_ASSERT(is_in_lanes(trace, &timeline->lanes, &timeline->strokes[i].from) &&
                      is_in_lanes(trace, &timeline->lanes, &timeline->strokes[i].to));
        for (size_t s = 0; s < timeline->step_count; s++) {
            const tc_event *step = &timeline->finding->steps[s].source;
            if (!tc_step_has_peer(trace, timeline->finding, step) ||
                timeline->finding->rule == &tc_rule_pending_request)
                continue;
            size_t drawn = 0;
            for (size_t i = 0; i < timeline->stroke_count; i++)
                drawn += is_same(&timeline->strokes[i].from, step) ||
                         is_same(&timeline->strokes[i].to, step);
            CU_ASSERT_EQUAL(drawn, 1);
        }
    }
}

static void each_message_of_a_finding_is_drawn_once(void) {
    inspect_programs(compare_timelines, true);
}

/* Its receive is thousands of records from where the time of its send would put it. */
static void a_message_that_is_long_under_way_keeps_its_arrow(void) {
    enum { MESSAGES = 10000 };
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 2});
    tc_test_thread *first = tc_test_rank(trace, 0), *second = tc_test_rank(trace, 1);
    tc_test_send(first, (tc_test_message){.peer = 1, .tag = 1});
    tc_test_send(second, (tc_test_message){.peer = 0, .tag = 1});
    for (int i = 0; i < MESSAGES; i++) {
        tc_test_send(first, (tc_test_message){.peer = 1, .call = "MPI_Bsend"});
        tc_test_recv(second, (tc_test_message){.peer = 0});
    }
    tc_test_recv(first, (tc_test_message){.peer = 1, .tag = 1});
    tc_test_recv(second, (tc_test_message){.peer = 0, .tag = 1});
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    CU_ASSERT_PTR_NOT_NULL_FATAL(tc_test_finding(result, "buffering-hazard"));
    compare_timelines(NULL, result);
    tc_test_result_free(result);
}

static void bins_are_as_narrow_as_fits(void) {
    CU_ASSERT_EQUAL(tc_ranks_per_bin(64, 64), 1);
    CU_ASSERT_EQUAL(tc_ranks_per_bin(65, 64), 2);
    CU_ASSERT_EQUAL(tc_ranks_per_bin(100000, 64), 2048);
}

TC_TEST_MAIN(TC_TEST(a_correct_program_has_its_sends_and_no_marks),
             TC_TEST(the_marks_add_up_to_the_summary),
             TC_TEST(each_message_of_a_finding_is_drawn_once),
             TC_TEST(a_message_that_is_long_under_way_keeps_its_arrow),
             TC_TEST(bins_are_as_narrow_as_fits))
