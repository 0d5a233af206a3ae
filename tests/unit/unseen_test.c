/* What is not concluded from a trace that lacks records, or whose recorder gets some wrong. */
#include "outline.h"

#include <string.h>

static tc_test_result *check(const char *creator, const char *script) {
    return tc_test_check(tc_test_script_with((tc_test_setup){.creator = creator}, script),
                         (tc_test_options){0});
}

static bool has_verdict(const char *creator, const char *script, tc_verdict verdict) {
    tc_test_result *result = check(creator, script);
    const bool agrees = result->report.verdict == verdict;
    tc_test_result_free(result);
    return agrees;
}

static void a_shifted_pair_says_nothing_of_the_clocks(void) {
    CU_ASSERT(tc_test_gives("0: call MPI_Send_c; call MPI_Send_c; Send 1 bytes=16 at=9000 | 1: "
                            "Recv 0 bytes=16 at=5; Recv 0; Recv 0 bytes=16 at=9005",
                            "9000>9006, 2 unchecked; unrecorded-calls 2 at 0@0"));
    CU_ASSERT(tc_test_yields(
        "0: call MPI_Send_c; Send 1 at=9000 | 1: Recv 0 at=5; call MPI_Mrecv at=9005",
        "unrecorded-calls 2 on 0-1"));
    CU_ASSERT(tc_test_yields(
        "0: Send 1 at=9000; call MPI_Send_c | 1: Recv 0 at=5; call MPI_Mrecv at=9005",
        "receive-before-send/clock-offset 1 on 1, unrecorded-calls 2 on 0-1"));
}

static void a_shifted_pair_says_nothing_of_lengths(void) {
    CU_ASSERT(tc_test_gives("0: call MPI_Send_c; Send 1 bytes=4 | 1: Recv 0 at=5; call MPI_Mrecv",
                            "no pairs, 2 unchecked; unrecorded-calls 2 at 0@0"));
    CU_ASSERT(tc_test_yields("0: Send 1 bytes=4; call MPI_Send_c | 1: Recv 0 at=5; call MPI_Mrecv",
                             "length-mismatch 1 on 1, unrecorded-calls 2 on 0-1"));
}

static void a_shifted_pair_closes_no_cycle(void) {
    CU_ASSERT(tc_test_yields(
        "0: call MPI_Send_c; Recv 1 at=5; Send 1 | 1: Recv 0 at=1; Send 0; call MPI_Mrecv",
        "unrecorded-calls 2 on 0-1"));
    CU_ASSERT(tc_test_yields(
        "0: Recv 1 at=5; Send 1; call MPI_Send_c | 1: Recv 0 at=1; Send 0; call MPI_Mrecv",
        "causal-cycle 1 on 0-1, unrecorded-calls 2 on 0-1"));
}

static bool headline_is(const char *script, const char *rule, const char *headline) {
    tc_test_result *result = check(NULL, script);
    const tc_finding *found = tc_test_finding(result, rule);
    const bool agrees = found && tc_test_agrees(found->message, headline);
    tc_test_result_free(result);
    return agrees;
}

static void both_candidates_for_a_loss_are_named(void) {
    CU_ASSERT(headline_is("0: Send 1 tag=1; Send 1 tag=2 | 1: call MPI_Mrecv at=5", "pending-send",
                          "1 message to rank 1 was never received: one from rank 0 with tag 1, or "
                          "one from rank 0 with tag 2"));
    CU_ASSERT(headline_is("0: Send 1 tag=2; Send 1 tag=2 | 1: call MPI_Mrecv at=5", "pending-send",
                          "1 message from rank 0 to rank 1 with tag 2 was never received"));
    CU_ASSERT(headline_is("0: call MPI_Send_c | 1: Recv 0 tag=1 at=5; Recv 0 tag=2",
                          "pending-receive",
                          "1 message to rank 1 was received, but never sent: one from rank 0 with "
                          "tag 1, or one from rank 0 with tag 2"));
}

static bool shows_tag(const char *script, const char *rule, int64_t tag) {
    tc_test_result *result = check(NULL, script);
    const tc_finding *found = tc_test_finding(result, rule);
    const bool shows = found && found->unchecked_count == 1 && found->unchecked->tag == tag;
    tc_test_result_free(result);
    return shows;
}

static void a_finding_shows_what_it_leaves_unchecked(void) {
    CU_ASSERT(shows_tag("0: Send 1 tag=11 | 1: Irecv", "pending-request", 11));
    CU_ASSERT(!shows_tag("0: Send 1 tag=11 | 1: Irecv; Recv 0 tag=11", "pending-request", 11));
    CU_ASSERT(shows_tag("0: Send 1 tag=11 | 1: call MPI_Mrecv", "unrecorded-calls", 11));
    CU_ASSERT(shows_tag("0: pause; Send 1 tag=11; resume | 1: Recv 0 tag=11", "recording-gap", 11));
    CU_ASSERT(shows_tag("0: Send 1 tag=2147483648 | 1: Recv 0 tag=11", "tag-out-of-range", 11));
    CU_ASSERT(shows_tag("0: Ibarrier; Wait | 1: Ibarrier", "pending-request", TC_ABSENT));
}

static void a_send_may_be_cancelled_in_a_pause(void) {
    CU_ASSERT(tc_test_yields("0: Isend 1; pause; Cancel; resume | 1: call MPI_Wtime",
                             "recording-gap/paused 1 on 0"));
    CU_ASSERT(tc_test_yields("0: Isend 1; Wait; pause; resume | 1: call MPI_Wtime",
                             "pending-send 1 on 0"));
}

static void a_send_s_id_may_change_hands_in_a_pause(void) {
    CU_ASSERT(tc_test_gives(
        "0: Isend 1; pause at=5000; Wait; Isend 1 tag=2; resume; Cancel | 1: Recv 0 at=1",
        "0>2; recording-gap/paused 1 at 0@5000"));
    /* The recorded wait is that of the hidden send to rank 2. */
    const char *const script = "0: Isend 1; pause; Isend 2; resume; Wait; Send 1 tag=3 | 1: Recv 0 "
                               "tag=3 at=9; Recv 0 | 2: call MPI_Wtime";
    CU_ASSERT(tc_test_yields(script, "recording-gap/paused 1 on 0"));
    CU_ASSERT(has_verdict(NULL, script, TC_INCOMPLETE));
}

static void a_cycle_through_racing_threads_does_not_pass(void) {
    CU_ASSERT(has_verdict(
        NULL, "0: Send 1 until=5; Recv 1 at=9 | 0: Send 1 at=2 | 1: Send 0; Recv 0 at=9; Recv 0",
        TC_INCOMPLETE));
    CU_ASSERT(has_verdict(
        NULL, "0: Send 1 until=5; Recv 1 at=9 | 0: Send 1 at=2 | 1: Recv 0 at=5; Recv 0; Send 0",
        TC_PASS));
}

static void a_buffer_s_size_is_no_length(void) {
    const char *const waits = "0: Send 1 | 1: Recv 0 MPI_Wait bytes=64",
                      *const blocks = "0: Send 1 | 1: Recv 0 bytes=64";
    CU_ASSERT(tc_test_recorder_gives("TAU", waits, "0>1"));
    CU_ASSERT(tc_test_recorder_gives("TAU", blocks, "0>1; length-mismatch 1 at 1@1"));
    CU_ASSERT(tc_test_recorder_gives("sst-dumpi", blocks, "0>1"));
}

static bool early_stamp_gives(uint64_t returns_at, const char *outline) {
    tc_test_trace *trace = tc_test_script("0: Send 1 at=5000 | 1:");
    tc_test_thread *receiver = tc_test_rank(trace, 1);
    tc_test_enter(receiver, "MPI_Recv");
    tc_test_put_recv(receiver, (tc_test_message){.bytes = 8});
    tc_test_leave(tc_test_at(receiver, returns_at * TC_US), "MPI_Recv");
    return tc_test_trace_gives(trace, (tc_test_options){0}, outline);
}

static void a_receive_that_is_stamped_at_its_start_ends_with_its_call(void) {
    CU_ASSERT(early_stamp_gives(5001, "5000>5001"));
    CU_ASSERT(early_stamp_gives(10, "5000>10; receive-before-send/clock-offset 1 at 1@10"));
}

static void merged_communicators_are_no_fault_of_the_program(void) {
    const char *const crossed = "0: Isend 1 bytes=4; Send 1; Wait | 1: Recv 0 at=5; Recv 0 bytes=4";
    CU_ASSERT(tc_test_recorder_gives("TAU", crossed, "1>6L 0>7L"));
    CU_ASSERT(tc_test_recorder_gives("EZTrace", crossed, "1>6L 0>7L"));
    CU_ASSERT(tc_test_yields(crossed, "length-mismatch/reordered 2 on 1"));
    const char *const cycle =
        "0: call MPI_Comm_dup; Send 1; Recv 1 | 1: call MPI_Comm_dup; Send 0; Recv 0";
    CU_ASSERT(tc_test_recorder_gives("TAU", cycle, "1>3 1>3; (buffering-hazard 1 at 0@1)"));
    CU_ASSERT(has_verdict("TAU", cycle, TC_INCOMPLETE));
    CU_ASSERT(tc_test_recorder_gives("TAU", "0: Barrier; Scan | 1: Barrier",
                                     "no pairs; unrecorded-calls/collectives 3 at 0@1"));
}

static void eztrace_cannot_show_that_a_message_was_never_received(void) {
    CU_ASSERT(has_verdict("EZTrace", "0: Send 1 | 1: call MPI_Wtime", TC_INCOMPLETE));
    CU_ASSERT(has_verdict(NULL, "0: Send 1 | 1: call MPI_Wtime", TC_FAIL));
}

static void a_collective_with_no_start_does_not_end_the_comparing_silently(void) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2});
    tc_test_act(tc_test_rank(trace, 0), "Ibarrier; Wait; Bcast 0");
    tc_test_wait_collective(tc_test_rank(trace, 1), (tc_test_collective){.request = 1});
    tc_test_act(tc_test_rank(trace, 1), "Bcast 1");
    CU_ASSERT(tc_test_trace_yields(trace, (tc_test_options){0}, "unrecorded-calls 1 on 1"));
}

TC_TEST_MAIN(TC_TEST(a_shifted_pair_says_nothing_of_the_clocks),
             TC_TEST(a_shifted_pair_says_nothing_of_lengths),
             TC_TEST(a_shifted_pair_closes_no_cycle), TC_TEST(both_candidates_for_a_loss_are_named),
             TC_TEST(a_finding_shows_what_it_leaves_unchecked),
             TC_TEST(a_send_may_be_cancelled_in_a_pause),
             TC_TEST(a_send_s_id_may_change_hands_in_a_pause),
             TC_TEST(a_cycle_through_racing_threads_does_not_pass),
             TC_TEST(a_buffer_s_size_is_no_length),
             TC_TEST(a_receive_that_is_stamped_at_its_start_ends_with_its_call),
             TC_TEST(merged_communicators_are_no_fault_of_the_program),
             TC_TEST(eztrace_cannot_show_that_a_message_was_never_received),
             TC_TEST(a_collective_with_no_start_does_not_end_the_comparing_silently))
