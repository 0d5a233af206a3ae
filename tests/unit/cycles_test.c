/* Causal cycles, and deadlocks that only buffering averted. */
#include "outline.h"

#include <string.h>

static const char both_stuck[] = "buffering-hazard 1 on 0-1";

/* Ranks 0 and 1 make the same calls, in which `?` stands for the other. */
static bool both_yield(const char *creator, const char *calls, const char *outline) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2, .creator = creator});
    for (uint32_t rank = 0; rank < 2; rank++) {
        char own[256];
        snprintf(own, sizeof own, "%s", calls);
        for (char *peer; (peer = strchr(own, '?'));)
            *peer = rank ? '0' : '1';
        tc_test_act(tc_test_rank(trace, rank), "%s", own);
    }
    return tc_test_trace_yields(trace, (tc_test_options){0}, outline);
}

static void what_mpi_guarantees_can_form_a_causal_cycle(void) {
    const char *const impossible = "causal-cycle 1 on 0-1";
    CU_ASSERT(both_yield(NULL, "Recv ?; Send ? at=5000", impossible));
    CU_ASSERT(both_yield(NULL, "Irecv ?; Send ?; Wait", ""));
    CU_ASSERT(both_yield(NULL, "Ssend ?; Recv ?", impossible));
    CU_ASSERT(both_yield(NULL, "Issend ?; Test; Recv ?", impossible));
    CU_ASSERT(both_yield(NULL, "Issend ?; Recv ?; Wait", ""));
    CU_ASSERT(tc_test_yields("0: Recv 1; Barrier | 1: Barrier; Send 0 at=5000", impossible));
    CU_ASSERT(tc_test_yields("0: Recv 1; Bcast 0 | 1: Bcast 0; Send 0", impossible));
    CU_ASSERT(tc_test_yields("0: Recv 1; Bcast 1 | 1: Bcast 1; Send 0", both_stuck));
    CU_ASSERT(tc_test_yields("0: Recv 1; Win_fence | 1: Win_fence; Send 0", both_stuck));
    CU_ASSERT(tc_test_yields("0: Recv 0; Send 0", "causal-cycle 1 on 0"));
}

static void a_causal_cycle_hides_no_other_fault(void) {
    CU_ASSERT(both_yield(NULL, "Recv ?; Send ?; Send ? tag=1; Recv ? tag=1",
                         "causal-cycle 1 on 0-1, buffering-hazard 1 on 0-1"));
    CU_ASSERT(both_yield(NULL, "Recv ?; Send ?; Recv ?; Send ?", "causal-cycle 2 on 0-1"));
}

static void standard_sends_may_wait_for_their_receive(void) {
    CU_ASSERT(both_yield(NULL, "Send ?; Recv ?", both_stuck));
    CU_ASSERT(both_yield(NULL, "Isend ?; Wait; Recv ?", both_stuck));
    CU_ASSERT(both_yield(NULL, "Isend ?; Waitall; Recv ?", both_stuck));
    CU_ASSERT(both_yield(NULL, "Isend ?; Recv ?; Wait", ""));
    CU_ASSERT(tc_test_yields("0: Send 1; Recv 1 | 1: Recv 0; Send 0", ""));
    CU_ASSERT(tc_test_yields("0: Send 1; Send 1 tag=1 | 1: Recv 0 tag=1; Recv 0", both_stuck));
    CU_ASSERT(tc_test_yields("0: Send 0; Recv 0", "buffering-hazard 1 on 0"));
}

static void sendrecv_posts_both_halves_and_waits_for_both(void) {
    CU_ASSERT(both_yield(NULL, "Sendrecv ? ?", ""));
    CU_ASSERT(tc_test_yields("0: Sendrecv 1 1; Send 1 tag=1 | 1: Send 0; Recv 0 tag=1; Recv 0",
                             both_stuck));
    CU_ASSERT(
        tc_test_yields("0: Sendrecv 1 1; Send 1 tag=1 | 1: Send 0; Recv 0; Recv 0 tag=1", ""));
}

static void these_never_wait_for_a_receive(void) {
    const char *const calls[] = {"Bsend ?; Recv ?",
                                 "Ibsend ?; Wait; Recv ?",
                                 "Isend ?; Test; Recv ?",
                                 "Isend ?; Testall; Recv ?",
                                 "Isend ?; Waitany; Recv ?",
                                 "Isend ?; Waitsome; Recv ?",
                                 "Isend ?; call MPI_Request_free; Recv ?",
                                 "Start ?; Wait; Recv ?"};
    for (size_t i = 0; i < TC_LENGTH(calls); i++)
        CU_ASSERT(both_yield(NULL, calls[i], ""));
    CU_ASSERT(tc_test_yields("0: Send 1; Recv 1 | 1: Send 0", "pending-send 1 on 0"));
    CU_ASSERT(tc_test_yields("0: Send 1; Recv 1 | 1: Send 0; pause; Recv 0; resume",
                             "recording-gap/paused 1 on 1"));
}

static void every_collective_may_wait_for_every_member(void) {
    CU_ASSERT(tc_test_yields("0: Send 1; Barrier | 1: Barrier; Recv 0", both_stuck));
    CU_ASSERT(
        tc_test_yields("0: Bcast 0; Bcast 0 comm=1 | 1: Bcast 0 comm=1; Bcast 0", both_stuck));
    CU_ASSERT(tc_test_yields("0: Bcast 0; Bcast 0 comm=1 | 1: Bcast 0; Bcast 0 comm=1", ""));
    CU_ASSERT(tc_test_yields("0: Ibcast 0; Wait; Send 1 | 1: Recv 0; Ibcast 0; Wait", both_stuck));
    CU_ASSERT(tc_test_yields("0: Ibcast 0; Send 1; Wait | 1: Recv 0; Ibcast 0; Wait", ""));
}

static void a_test_of_a_collective_waits_only_for_its_data(void) {
    CU_ASSERT(tc_test_yields(
        "0: Ibcast 0; Wait | 1: Ibcast 0; Test; Send 2 | 2: Recv 1; Ibcast 0; Wait", ""));
    CU_ASSERT(
        tc_test_yields("0: Ibcast 0; Wait | 1: Ibcast 0; Wait; Send 2 | 2: Recv 1; Ibcast 0; Wait",
                       "buffering-hazard 1 on 1-2"));
}

static bool bridge_yields(const char *script, const char *outline) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 3});
    const uint32_t both = tc_test_comm(trace, "both", 2, NULL);
    tc_test_intercomm(trace, "bridge", both, tc_test_comm(trace, "third", 1, (uint64_t[]){2}));
    return tc_test_trace_yields(tc_test_play(trace, script), (tc_test_options){0}, outline);
}

static void an_intercommunicator_may_wait_for_the_own_group_too(void) {
    CU_ASSERT(bridge_yields(
        "0: Barrier comm=4; Send 1 | 1: Recv 0; Barrier comm=4 | 2: Barrier comm=4", both_stuck));
    CU_ASSERT(bridge_yields(
        "0: Barrier comm=4; Send 1 | 1: Barrier comm=4; Recv 0 | 2: Barrier comm=4", ""));
}

static void threads_do_not_wait_for_each_other(void) {
    CU_ASSERT(tc_test_yields("0: Send 1 | 0: Recv 1 at=5 | 1: Send 0 | 1: Recv 0 at=5", ""));
    CU_ASSERT(tc_test_yields("0: call work | 0: Send 1; Recv 1 | 1: call work | 1: Send 0; Recv 0",
                             both_stuck));
}

static void a_loop_is_one_finding_and_hides_no_other(void) {
    CU_ASSERT(both_yield(NULL, "Send ?; Recv ?; Send ?; Recv ?; Send ?; Recv ?",
                         "buffering-hazard 3 on 0-1"));
    CU_ASSERT(both_yield(NULL,
                         "Send ?; Recv ?; Send ?; Recv ?; enter flux; Send ?; Recv ?; leave flux",
                         "buffering-hazard 2 on 0-1, buffering-hazard 1 on 0-1"));
    CU_ASSERT(tc_test_yields(
        "0: Send 1; Recv 1 | 1: Send 0; Recv 0 | 2: Send 3; Recv 3 | 3: Send 2; Recv 2",
        "buffering-hazard 2 on 0-3"));
    /* Rank 0 is only held up by the cycle. */
    CU_ASSERT(tc_test_yields("0: Recv 1 | 1: Send 2; Recv 2; Send 0 | 2: Send 1; Recv 1",
                             "buffering-hazard 1 on 1-2"));
}

static void the_cycle_is_shown_rank_by_rank(void) {
    tc_test_result *result =
        tc_test_check(tc_test_script("0: Send 2; Recv 1 | 1: Send 0; Recv 2 | 2: Send 1; Recv 0"),
                      (tc_test_options){0});
    const tc_finding *found = tc_test_finding(result, "buffering-hazard");
    CU_ASSERT_FATAL(found && found->step_count == 3);
    CU_ASSERT(found->steps[0].rank == 0 && found->steps[1].rank == 2 && found->steps[2].rank == 1);
    CU_ASSERT_EQUAL(result->report.verdict, TC_PASS);
    tc_test_result_free(result);
}

static bool relies_on(const char *script, const char *reason) {
    tc_test_result *result =
        tc_test_check(tc_test_script(script), (tc_test_options){.assertions = TC_UNORDERED});
    const tc_finding *found = tc_test_finding(result, "buffering-hazard");
    const bool agrees =
        found &&
        strcmp(json_string_value(json_object_get(found->details, "relies_on")), reason) == 0;
    tc_test_result_free(result);
    return agrees;
}

static void the_finding_says_what_saved_the_run(void) {
    CU_ASSERT(relies_on("0: Send 1; Barrier | 1: Barrier; Recv 0", "buffering"));
    CU_ASSERT(relies_on("0: Ssend 1; Bcast 1 | 1: Bcast 1; Recv 0", "early-exit"));
    CU_ASSERT(relies_on("0: Bsend 1; Barrier; Bsend 1 | 1: Irecv 0; Recv 0; Barrier; Wait",
                        "overtaking"));
}

/* Small sends share one handle there, so the first wait may have been for the second send. */
static void score_p_may_book_a_completion_to_another_send(void) {
    const char *calls =
        "Irecv ? id=3 tag=1; Isend ?; Isend ? id=2 tag=1; Wait 1; Recv ?; Waitall 2 3";
    CU_ASSERT(both_yield("Score-P 8.0", calls, ""));
    CU_ASSERT(both_yield(NULL, calls, both_stuck));
    CU_ASSERT(both_yield("Score-P 8.0", "Isend ?; Wait; Recv ?", both_stuck));
    CU_ASSERT(both_yield("Score-P 8.0",
                         "Irecv ? id=3 tag=1; Isend ? bytes=100000; Isend ? id=2 tag=1; Wait 1;"
                         "Recv ? bytes=100000; Waitall 2 3",
                         both_stuck));
}

TC_TEST_MAIN(TC_TEST(what_mpi_guarantees_can_form_a_causal_cycle),
             TC_TEST(a_causal_cycle_hides_no_other_fault),
             TC_TEST(standard_sends_may_wait_for_their_receive),
             TC_TEST(sendrecv_posts_both_halves_and_waits_for_both),
             TC_TEST(these_never_wait_for_a_receive),
             TC_TEST(every_collective_may_wait_for_every_member),
             TC_TEST(a_test_of_a_collective_waits_only_for_its_data),
             TC_TEST(an_intercommunicator_may_wait_for_the_own_group_too),
             TC_TEST(threads_do_not_wait_for_each_other),
             TC_TEST(a_loop_is_one_finding_and_hides_no_other),
             TC_TEST(the_cycle_is_shown_rank_by_rank), TC_TEST(the_finding_says_what_saved_the_run),
             TC_TEST(score_p_may_book_a_completion_to_another_send))
