/* Members that disagree on their collectives. */
#include "outline.h"

#include <string.h>

/* Of four ranks, rank 2 makes the odd calls. */
static tc_test_trace *with_odd_rank(const char *usual, const char *odd) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 4});
    for (uint32_t rank = 0; rank < 4; rank++)
        tc_test_act(tc_test_rank(trace, rank), "%s", rank == 2 ? odd : usual);
    return trace;
}

static bool odd_rank_yields(const char *usual, const char *odd, const char *outline) {
    return tc_test_trace_yields(with_odd_rank(usual, usual), (tc_test_options){0}, "") &&
           tc_test_trace_yields(with_odd_rank(usual, odd), (tc_test_options){0}, outline);
}

static const char other_operation[] = "collective-mismatch/operation 1 on 2",
                  other_root[] = "collective-mismatch/root 1 on 2",
                  other_count[] = "collective-mismatch/count 1 on 2";

static void the_odd_rank_is_named(void) {
    CU_ASSERT(odd_rank_yields("Barrier; Bcast 0; Barrier", "Barrier; Reduce 0; Barrier",
                              other_operation));
    CU_ASSERT(odd_rank_yields("Reduce 0", "Reduce 2", other_root));
    CU_ASSERT(odd_rank_yields("Gatherv 0", "Gatherv 1", other_root));
    CU_ASSERT(odd_rank_yields("Alltoall", "Neighbor_alltoall", other_operation));
    CU_ASSERT(
        tc_test_yields("0: Bcast 1 | 1: Bcast 0 | 2: Bcast 0", "collective-mismatch/root 1 on 0"));
}

static void a_tie_goes_against_those_that_differ_from_the_lowest_rank(void) {
    CU_ASSERT(tc_test_yields("0: Bcast 1 | 1: Bcast 0 | 2: Bcast 0 | 3: Bcast 1",
                             "collective-mismatch/root 1 on 1-2"));
    CU_ASSERT(tc_test_yields("0: Scan | 1: Barrier", "collective-mismatch/operation 1 on 1"));
    CU_ASSERT(
        tc_test_yields("0: Barrier | 1: Barrier; Barrier", "collective-mismatch/count 1 on 1"));
    CU_ASSERT(
        tc_test_yields("0: Barrier; Barrier | 1: Barrier", "collective-mismatch/count 1 on 1"));
    CU_ASSERT(tc_test_yields("0: Bcast 0 | 1: Bcast 1 | 2: Bcast 2",
                             "collective-mismatch/root 1 on 1-2"));
}

static void a_skipped_or_extra_call_is_one_finding(void) {
    const char *usual = "Barrier; Bcast 0; Allreduce; Reduce 1; Bcast 1; Barrier";
    CU_ASSERT(
        odd_rank_yields(usual, "Barrier; Allreduce; Reduce 1; Bcast 1; Barrier", other_count));
    CU_ASSERT(
        odd_rank_yields(usual, "Barrier; Bcast 0; Allreduce; Reduce 1; Bcast 1", other_count));
    CU_ASSERT(odd_rank_yields(
        usual, "Scan; Barrier; Bcast 0; Allreduce; Reduce 1; Bcast 1; Barrier", other_count));
    CU_ASSERT(odd_rank_yields("Barrier", "call work", other_count));
    CU_ASSERT(odd_rank_yields("Barrier; Barrier; Barrier", "Barrier",
                              "collective-mismatch/count 2 on 2"));
    /* The shift makes no cycle and nothing early. */
    CU_ASSERT(tc_test_yields("0: Barrier; Send 1 at=5000; Barrier | 1: Recv 0 at=5000; Barrier",
                             "collective-mismatch/count 1 on 1"));
}

static void the_skipped_call_is_shown(void) {
    tc_test_result *result = tc_test_check(with_odd_rank("Barrier; Bcast 0; Scan", "Barrier; Scan"),
                                           (tc_test_options){0});
    const tc_finding *found = tc_test_finding(result, "collective-mismatch");
    CU_ASSERT_FATAL(found && found->first->partner);
    CU_ASSERT_STRING_EQUAL(found->first->partner->call_path[0], "MPI_Bcast");
    CU_ASSERT_EQUAL(json_integer_value(json_object_get(found->details, "call_number")), 2);
    CU_ASSERT_EQUAL(found->blame, TC_PROGRAM);
    tc_test_result_free(result);
}

static void swapped_calls_are_one_finding(void) {
    CU_ASSERT(odd_rank_yields("Bcast 0; Reduce 0; Barrier", "Reduce 0; Bcast 0; Barrier",
                              "collective-mismatch/operation 2 on 2"));
    CU_ASSERT(
        odd_rank_yields("Bcast 0; Bcast 1", "Bcast 1; Bcast 0", "collective-mismatch/root 2 on 2"));
}

static void a_call_that_comes_late_is_one_finding(void) {
    CU_ASSERT(odd_rank_yields("Bcast 0; Reduce 0; Scan; Allreduce",
                              "Reduce 0; Scan; Allreduce; Bcast 0",
                              "collective-mismatch/operation 4 on 2"));
}

static void separate_faults_are_separate_findings(void) {
    CU_ASSERT(odd_rank_yields("Bcast 0; Barrier comm=1", "Bcast 1",
                              "collective-mismatch/count 1 on 2, collective-mismatch/root 1 on 2"));
    CU_ASSERT(tc_test_yields(
        "0: Bcast 0; Barrier; Scan | 1: Bcast 1; Barrier; Scan | 2: Bcast 0; Barrier",
        "collective-mismatch/count 1 on 2, collective-mismatch/root 1 on 1"));
}

static void nonblocking_collectives_match_in_the_order_of_their_start(void) {
    const char *usual = "Ibcast 0; Ibarrier id=2; Wait 1; Wait 2";
    CU_ASSERT(odd_rank_yields(usual, "Ibcast 0; Ibarrier id=2; Wait 2; Wait 1", ""));
    CU_ASSERT(odd_rank_yields(usual, "Ibarrier id=2; Ibcast 0; Wait 1; Wait 2",
                              "collective-mismatch/operation 2 on 2"));
    CU_ASSERT(odd_rank_yields("Ibcast 0; Wait", "Ibcast 1; Wait", other_root));
    CU_ASSERT(odd_rank_yields("Ibarrier; Wait", "Barrier", other_operation));
    CU_ASSERT(odd_rank_yields("Ibarrier; Wait; Scan", "Ibarrier; Scan", "pending-request 1 on 2"));
}

/* Ranks 0 and 1 face ranks 2, 3 and 4. */
static bool bridge_yields(const char *script, const char *outline) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 5});
    const uint32_t left = tc_test_comm(trace, "left", 2, NULL);
    tc_test_intercomm(trace, "bridge", left,
                      tc_test_comm(trace, "right", 3, (uint64_t[]){2, 3, 4}));
    return tc_test_trace_yields(tc_test_play(trace, script), (tc_test_options){0}, outline);
}

#define AS_ROOT "Bcast 4294967294 comm=4"
#define BESIDE_ROOT "Bcast 4294967293 comm=4"
#define ALL_NAME_0 "| 2: Bcast 0 comm=4 | 3: Bcast 0 comm=4 | 4: Bcast 0 comm=4"

static void intercommunicators_compare_both_groups(void) {
    CU_ASSERT(bridge_yields("0: " AS_ROOT " | 1: " BESIDE_ROOT ALL_NAME_0, ""));
    CU_ASSERT(bridge_yields("0: " BESIDE_ROOT " | 1: " AS_ROOT ALL_NAME_0,
                            "collective-mismatch/root 1 on 0-1"));
    CU_ASSERT(bridge_yields("0: " AS_ROOT " | 1: " AS_ROOT ALL_NAME_0,
                            "collective-mismatch/root 1 on 1"));
    CU_ASSERT(bridge_yields("0: " AS_ROOT " | 1: call work" ALL_NAME_0,
                            "collective-mismatch/count 1 on 1"));
    CU_ASSERT(bridge_yields("0: " AS_ROOT " | 1: Barrier comm=4" ALL_NAME_0,
                            "collective-mismatch/operation 1 on 1"));
}

static void windows_have_their_own_sequence(void) {
    CU_ASSERT(
        odd_rank_yields("Win_fence; Win_fence; Win_free", "Win_fence; Win_free", other_count));
    CU_ASSERT(
        odd_rank_yields("Win_fence; Barrier", "Barrier; Barrier",
                        "collective-mismatch/count 1 on 2, collective-mismatch/count 1 on 2"));
    CU_ASSERT(odd_rank_yields("Win_fence", "Win_free", other_operation));
}

static void calls_past_a_gap_are_not_compared(void) {
    const char *usual = "Bcast 0; Barrier; Scan";
    CU_ASSERT(odd_rank_yields(usual, "Bcast 0; pause; Barrier; resume; Scan",
                              "recording-gap/paused 1 on 2"));
    CU_ASSERT(odd_rank_yields(usual, "Bcast 0; pause; call work; resume; Barrier; Scan", ""));
    CU_ASSERT(odd_rank_yields(usual, "Bcast 1; pause; Barrier; resume; Scan",
                              "collective-mismatch/root 1 on 2, recording-gap/paused 1 on 2"));
}

static void untraced_members_are_left_out(void) {
    CU_ASSERT(
        tc_test_yields("0: Bcast 3 | 1: Bcast 3 | 2: Bcast 3 | 3:", "untraced-process 1 on 3"));
    CU_ASSERT(tc_test_yields("0: Bcast 3 | 1: Bcast 3 | 2: Bcast 0 | 3:",
                             "collective-mismatch/root 1 on 2, untraced-process 1 on 3"));
}

static void a_root_that_does_not_act_as_one_is_odd(void) {
    CU_ASSERT(bridge_yields("0: " BESIDE_ROOT " | 1: " BESIDE_ROOT ALL_NAME_0,
                            "collective-mismatch/root 1 on 0"));
}

/* The k-th recorded barriers are different ones, though the sequences agree. */
static void gaps_that_hide_different_calls_make_no_cycle(void) {
    CU_ASSERT(tc_test_yields(
        "0: pause; Barrier; resume; Recv 1; Barrier | 1: Barrier; Send 0; pause; Barrier; resume",
        "recording-gap/paused 2 on 0-1"));
    CU_ASSERT(tc_test_yields(
        "0: pause; Barrier; resume; Recv 1; Barrier | 1: pause; Barrier; resume; Barrier; Send 0",
        "causal-cycle 1 on 0-1"));
}

static void an_open_collective_does_not_end_the_comparing(void) {
    const char *const both = "collective-mismatch/root 1 on 2, pending-request 4 on 0-3";
    CU_ASSERT(tc_test_trace_yields(with_odd_rank("Ibarrier; Bcast 0", "Ibarrier; Bcast 1"),
                                   (tc_test_options){0}, both));
    CU_ASSERT(tc_test_trace_yields(
        with_odd_rank("Ibarrier; Ibcast 0 id=2; Wait 2", "Ibarrier; Ibcast 1 id=2; Wait 2"),
        (tc_test_options){0}, both));
    CU_ASSERT(odd_rank_yields("Ibarrier; Wait; Bcast 0", "Ibarrier; Bcast 1",
                              "collective-mismatch/root 1 on 2, pending-request 1 on 2"));
    CU_ASSERT(odd_rank_yields("Ibarrier; Wait; Scan; Scan", "Ibarrier; Scan",
                              "collective-mismatch/count 1 on 2, pending-request 1 on 2"));
    CU_ASSERT(odd_rank_yields("Ibcast 0; Wait; Ibarrier; Wait", "Ibcast 1; Wait; Ibarrier",
                              "collective-mismatch/root 1 on 2, pending-request 1 on 2"));
}

static void an_open_collective_shifts_no_other_against_it(void) {
    CU_ASSERT(odd_rank_yields("Ibarrier; Wait; Ibcast 0; Wait", "Ibarrier id=2; Ibcast 0; Wait",
                              "pending-request 1 on 2"));
    CU_ASSERT(tc_test_yields("0: Ibarrier id=2; Ibcast 0; Wait | 1: Ibarrier; Wait; Ibcast 0 id=2",
                             "pending-request 1 on 0, pending-request 1 on 1"));
}

static void the_other_members_are_compared_past_a_gap_of_one(void) {
    CU_ASSERT(tc_test_yields("0: Bcast 0 | 1: Bcast 0 | 2: Bcast 1 | 3: pause; Bcast 0; resume",
                             "collective-mismatch/root 1 on 2, recording-gap/paused 1 on 3"));
    CU_ASSERT(tc_test_yields("0: Bcast 0 | 1: Bcast 0 | 2: Bcast 0 | 3: pause; Bcast 0; resume",
                             "recording-gap/paused 1 on 3"));
    CU_ASSERT(tc_test_yields(
        "0: Bcast 0; Scan; Barrier | 1: Bcast 0; Scan; Barrier | 2: Scan; Barrier | 3: pause",
        "collective-mismatch/operation 1 on 2, recording-gap/paused 1 on 3"));
}

static void a_call_with_no_record_may_be_the_missing_one(void) {
    CU_ASSERT(
        odd_rank_yields("Bcast 0; Scan", "call MPI_Bcast_c; Scan", "unrecorded-calls 1 on 2"));
    CU_ASSERT(tc_test_trace_yields(
        with_odd_rank("call MPI_Scan; Bcast 0", "call MPI_Scan; Bcast 1"), (tc_test_options){0},
        "collective-mismatch/root 1 on 2, unrecorded-calls 4 on 0-3"));
}

#define FIRST "enter f; Allreduce; leave f; "
#define SECOND "enter g; Allreduce; leave g; "

static void like_calls_that_change_places_are_a_warning(void) {
    const char *const swapped = "collective-mismatch/swapped 2 on 2";
    CU_ASSERT(odd_rank_yields(FIRST SECOND, SECOND FIRST, swapped));
    CU_ASSERT(odd_rank_yields(FIRST FIRST SECOND, SECOND FIRST FIRST,
                              "collective-mismatch/swapped 3 on 2"));
    CU_ASSERT(odd_rank_yields(FIRST SECOND, SECOND SECOND, ""));
    CU_ASSERT(odd_rank_yields("enter f; Barrier; leave f; Barrier",
                              "Barrier; enter f; Barrier; leave f", ""));
    CU_ASSERT(odd_rank_yields("enter f; Bcast 0; leave f; Bcast 0",
                              "Bcast 0; enter f; Bcast 0; leave f", ""));
    /* A block of four members has 4,096 instances. */
    CU_ASSERT(odd_rank_yields("Scan times=4095; " FIRST SECOND, "Scan times=4095; " SECOND FIRST,
                              swapped));
}

TC_TEST_MAIN(TC_TEST(an_open_collective_does_not_end_the_comparing),
             TC_TEST(an_open_collective_shifts_no_other_against_it),
             TC_TEST(the_other_members_are_compared_past_a_gap_of_one),
             TC_TEST(a_call_with_no_record_may_be_the_missing_one),
             TC_TEST(like_calls_that_change_places_are_a_warning), TC_TEST(the_odd_rank_is_named),
             TC_TEST(a_tie_goes_against_those_that_differ_from_the_lowest_rank),
             TC_TEST(a_skipped_or_extra_call_is_one_finding), TC_TEST(the_skipped_call_is_shown),
             TC_TEST(swapped_calls_are_one_finding), TC_TEST(a_call_that_comes_late_is_one_finding),
             TC_TEST(separate_faults_are_separate_findings),
             TC_TEST(nonblocking_collectives_match_in_the_order_of_their_start),
             TC_TEST(intercommunicators_compare_both_groups),
             TC_TEST(windows_have_their_own_sequence), TC_TEST(calls_past_a_gap_are_not_compared),
             TC_TEST(untraced_members_are_left_out),
             TC_TEST(a_root_that_does_not_act_as_one_is_odd),
             TC_TEST(gaps_that_hide_different_calls_make_no_cycle))
