/* The report's times and its table of ranks. Expected values are microseconds. */
#include "harness.h"
#include "script.h"

#include <math.h>

static bool is_about(double seconds, double microseconds) {
    const bool agrees = fabs(seconds * 1e6 - microseconds) < 1e-3;
    if (!agrees) printf("\n    expected %g us, found %g", microseconds, seconds * 1e6);
    return agrees;
}

static bool waits(tc_test_trace *trace, double late_sender, double collective) {
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    const tc_times time = result->report.time;
    tc_test_result_free(result);
    return is_about(time.late_sender, late_sender) && is_about(time.collective_wait, collective);
}

static bool script_waits(const char *script, double late_sender, double collective) {
    return waits(tc_test_script(script), late_sender, collective);
}

static void a_late_sender_costs_the_time_until_it_enters(void) {
    CU_ASSERT(script_waits("0: Send 1 at=70 | 1: Recv 0 at=10 until=90", 60, 0));
    CU_ASSERT(script_waits("0: Send 1 at=5 | 1: Recv 0 at=10 until=90", 0, 0));
    CU_ASSERT(script_waits("0: Isend 1 at=70; Wait | 1: Irecv 0; Wait at=30 until=90", 40, 0));
    CU_ASSERT(script_waits("0: Sendrecv 1 1 until=90 | 1: Sendrecv 0 0 at=70 until=90", 70, 0));
    /* The clocks are off, within the tolerance. */
    CU_ASSERT(script_waits("0: Send 1 at=95 | 1: Recv 0 at=10 until=90", 80, 0));
}

static void one_call_waits_once_for_its_last_send(void) {
    CU_ASSERT(script_waits(
        "0: Irecv 1; Irecv 2 id=2; Waitall 1 2 at=10 until=90 | 1: Send 0 at=70 | 2: Send 0 at=40",
        60, 0));
    CU_ASSERT(script_waits("0: Irecv 1; Irecv 2 id=2; Wait 2 at=10 until=45; Wait 1 until=90 |"
                           "1: Send 0 at=70 | 2: Send 0 at=40",
                           30 + 25, 0));
    /* The two calls' receives alternate in posting order. */
    CU_ASSERT(script_waits(
        "0: Irecv 1; Irecv 2 id=2; Irecv 1 id=3; Waitall 1 3 at=10 until=50; Wait 2 until=90 |"
        "1: Send 0 at=20; Send 0 at=40 | 2: Send 0 at=80",
        30 + 30, 0));
}

static void members_wait_for_the_last_to_enter(void) {
    CU_ASSERT(script_waits(
        "0: Barrier at=10 until=90 | 1: Barrier at=30 until=90 | 2: Barrier at=80 until=90", 0,
        70 + 50));
    CU_ASSERT(script_waits("0: Allreduce at=10 until=90 | 1: Allreduce at=80 until=90", 0, 70));
    CU_ASSERT(script_waits("0: Alltoallv at=10 until=20 | 1: Alltoallv at=80 until=90", 0, 10));
    CU_ASSERT(script_waits("0: Reduce 0 at=10 until=90 | 1: Reduce 0 at=80 until=90", 0, 70));
    CU_ASSERT(
        script_waits("0: Ibarrier; call work at=70; Wait at=85 | 1: Ibarrier at=80; Wait", 0, 0));
}

static void members_wait_for_the_root_or_for_lower_ranks(void) {
    CU_ASSERT(
        script_waits("0: Bcast 0 at=70 | 1: Bcast 0 at=10 until=72 | 2: Bcast 0 at=90", 0, 60));
    CU_ASSERT(script_waits("0: Bcast 0 at=10 | 1: Bcast 0 at=70", 0, 0));
    CU_ASSERT(script_waits("0: Bcast 0 at=10 until=72 | 1: Bcast 0 at=70", 0, 60));
    CU_ASSERT(script_waits("0: Reduce 0 at=70 | 1: Reduce 0 at=10", 0, 0));
    CU_ASSERT(script_waits("0: Scan at=10 | 1: Scan at=70 | 2: Scan at=20 until=72", 0, 50));
    CU_ASSERT(script_waits("0: Ibarrier; Wait at=30 until=85 | 1: Ibarrier at=80; Wait", 0, 50));
    CU_ASSERT(script_waits("0: Win_fence at=10 until=90 | 1: Win_fence at=80", 0, 70));
}

static tc_times times_of(const char *script) {
    tc_test_result *result = tc_test_check(tc_test_script(script), (tc_test_options){0});
    const tc_times time = result->report.time;
    tc_test_result_free(result);
    return time;
}

static void a_late_receiver_counts_if_the_call_lasts_until_it_comes(void) {
    CU_ASSERT(is_about(times_of("0: Send 1 at=10 until=75 | 1: Recv 0 at=70").late_receiver, 60));
    CU_ASSERT(is_about(times_of("0: Send 1 at=10 until=65 | 1: Recv 0 at=70").late_receiver, 0));
    CU_ASSERT(is_about(times_of("0: Bsend 1 at=10 until=75 | 1: Recv 0 at=70").late_receiver, 0));
    CU_ASSERT(is_about(
        times_of("0: Isend 1; Wait at=30 until=95 | 1: Irecv 0 at=70; Wait at=90").late_receiver,
        40));
}

static void no_moment_of_a_call_counts_twice(void) {
    const tc_times time =
        times_of("0: Sendrecv 1 2 at=10 until=90 | 1: Recv 0 at=80 | 2: Send 0 at=50");
    CU_ASSERT(is_about(time.late_sender, 40) && is_about(time.late_receiver, 30));
}

/* Their lengths outgrow first a record's row, and then a 32-bit word. */
static void long_waits_count_in_full(void) {
    for (unsigned unit = 1; unit <= 10000000; unit *= 10) {
        char script[160];
        snprintf(
            script, sizeof script,
            "0: Send 2; Sendrecv 1 2 at=%u until=%u | 1: Recv 0 at=%u | 2: Recv 0; Send 0 at=%u",
            10 * unit, 90 * unit, 80 * unit, 50 * unit);
        const tc_times time = times_of(script);
        CU_ASSERT(is_about(time.late_sender, 40.0 * unit) &&
                  is_about(time.late_receiver, 30.0 * unit));
    }
}

static void a_blocking_probe_waits_for_a_sender(void) {
    CU_ASSERT(script_waits(
        "0: Send 1 at=70 | 1: enter MPI_Probe at=10; leave MPI_Probe at=71; Recv 0", 61, 0));
    CU_ASSERT(script_waits(
        "0: Send 1 at=70 | 1: enter MPI_Iprobe at=10; leave MPI_Iprobe at=71; Recv 0", 0, 0));
}

static void start_up_is_time_in_mpi_and_no_waiting(void) {
    const tc_times time = times_of(
        "0: enter MPI_Init; Barrier until=50; leave MPI_Init at=60; call MPI_Finalize |"
        "1: enter MPI_Init at=40; Barrier until=50; leave MPI_Init at=60; call MPI_Finalize");
    CU_ASSERT(is_about(time.startup, 82) && is_about(time.mpi, 82) &&
              is_about(time.collective_wait, 0));
}

static void only_traced_ranks_count(void) {
    CU_ASSERT(script_waits("0: Recv 2 until=20; Recv 1 until=50; Barrier until=90 | 1: Send 0 "
                           "at=45; Barrier at=80 | 2:",
                           25, 30));
}

static void clock_offsets_are_applied(void) {
    for (int64_t skew = 0; skew <= 50 * TC_MS; skew += 50 * TC_MS) {
        tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2});
        tc_test_rank(trace, 1)->skew = skew;
        tc_test_play(trace, "0: Send 1 at=70; Recv 1 until=101; Barrier until=201 |"
                            "1: Recv 0 at=10 until=71; Send 0 at=100; Barrier at=200");
        CU_ASSERT(waits(trace, 60 + 29, 99));
    }
}

static void a_clock_error_of_centuries_is_given_in_full(void) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2});
    tc_test_rank(trace, 0)->skew = INT64_C(1) << 62;
    tc_test_result *result =
        tc_test_check(tc_test_play(trace, "0: Send 1 | 1: Recv 0"), (tc_test_options){0});
    const tc_finding *found = tc_test_finding(result, "receive-before-send");
    const json_t *worst = found ? json_object_get(found->details, "worst_seconds") : NULL;
    CU_ASSERT_DOUBLE_EQUAL(json_real_value(worst), 0x1p62 / 1e9, 1);
    tc_test_result_free(result);
}

static void the_table_has_a_row_for_each_rank(void) {
    tc_test_result *result = tc_test_check(
        tc_test_script("0: enter main; Send 1 at=70 bytes=100; Send 1 bytes=5; Barrier at=95 "
                       "until=97; leave main at=100 |"
                       "1: Recv 0 at=10 until=80 bytes=100; Recv 0 bytes=5; Barrier until=97 | 2:"),
        (tc_test_options){0});
    const tc_rank_row *rows = result->report.ranks;
    CU_ASSERT(rows[0].sends == 2 && rows[0].bytes_sent == 105 && !rows[0].receives);
    CU_ASSERT(rows[1].receives == 2 && rows[1].bytes_received == 105 && !rows[1].bytes_sent);
    CU_ASSERT(is_about(rows[0].time.total, 100) && is_about(rows[0].time.mpi, 4));
    CU_ASSERT(is_about(rows[0].time.late_sender, 0) && is_about(rows[0].time.collective_wait, 0));
    CU_ASSERT(is_about(rows[1].time.total, 87) && is_about(rows[1].time.mpi, 87));
    CU_ASSERT(is_about(rows[1].time.late_sender, 60) && is_about(rows[1].time.collective_wait, 14));
    CU_ASSERT(is_about(rows[2].time.total, 0));
    CU_ASSERT(is_about(result->report.time.total, 187) && is_about(result->report.time.mpi, 91));
    tc_test_result_free(result);
}

static bool spends_in_mpi(tc_test_trace *trace, double microseconds) {
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    const double seconds = result->report.time.mpi;
    tc_test_result_free(result);
    return is_about(seconds, microseconds);
}

static void nested_calls_count_once(void) {
    CU_ASSERT(spends_in_mpi(
        tc_test_script("0: enter MPI_Finalize; Barrier at=5; leave MPI_Finalize at=20"), 20));
    CU_ASSERT(
        spends_in_mpi(tc_test_script("0: enter finish; Barrier at=5; leave finish at=20"), 1));
}

static OTF2_TimeStamp stamp_at(tc_test_thread *thread, uint64_t microseconds) {
    return tc_test_stamp(tc_test_at(thread, microseconds * TC_US));
}

static void sample(tc_test_thread *thread, uint64_t time, uint32_t context) {
    OTF2_EvtWriter_CallingContextSample(thread->writer, NULL, stamp_at(thread, time), context, 1,
                                        0);
}

static void samples_inside_mpi_count_until_the_next(void) {
    for (int in_mpi = 0; in_mpi < 2; in_mpi++) {
        tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 1});
        const uint32_t top = tc_test_context(trace, "main", OTF2_UNDEFINED_CALLING_CONTEXT);
        const uint32_t call = tc_test_context(trace, in_mpi ? "MPI_Recv" : "solve", top);
        const uint32_t contexts[] = {top, call, tc_test_context(trace, "poll", call), top, top};
        for (uint32_t i = 0; i < TC_LENGTH(contexts); i++)
            sample(tc_test_rank(trace, 0), 10 * i, contexts[i]);
        CU_ASSERT(spends_in_mpi(trace, in_mpi ? 20 : 0));
    }
}

static void calling_contexts_stand_in_for_enters_and_leaves(void) {
    tc_test_trace *trace = tc_test_script("0: | 1: call work");
    const uint32_t top = tc_test_context(trace, "main", OTF2_UNDEFINED_CALLING_CONTEXT);
    const uint32_t solve = tc_test_context(trace, "solve", top);
    const uint32_t call = tc_test_context(trace, "MPI_Send", solve);
    tc_test_thread *thread = tc_test_rank(trace, 0);
    sample(thread, 0, top);
    OTF2_EvtWriter_CallingContextEnter(thread->writer, NULL, stamp_at(thread, 10), call, 3);
    sample(thread, 15, tc_test_context(trace, "poll", call));
    tc_test_put_send(thread, (tc_test_message){.peer = 1});
    OTF2_EvtWriter_CallingContextLeave(thread->writer, NULL, stamp_at(thread, 40), call);
    sample(thread, 50, solve);
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    CU_ASSERT(is_about(result->report.time.mpi, 30));
    CU_ASSERT_EQUAL(result->report.findings.count, 1);
    const tc_finding *found = tc_test_finding(result, "pending-send");
    CU_ASSERT_FATAL(found && found->first->depth == 3);
    CU_ASSERT_STRING_EQUAL(found->first->call_path[0], "main");
    CU_ASSERT_STRING_EQUAL(found->first->call_path[2], "MPI_Send");
    CU_ASSERT_STRING_EQUAL(found->first->function, "solve");
    tc_test_result_free(result);
}

TC_TEST_MAIN(TC_TEST(a_late_sender_costs_the_time_until_it_enters),
             TC_TEST(one_call_waits_once_for_its_last_send),
             TC_TEST(members_wait_for_the_last_to_enter),
             TC_TEST(members_wait_for_the_root_or_for_lower_ranks),
             TC_TEST(a_late_receiver_counts_if_the_call_lasts_until_it_comes),
             TC_TEST(no_moment_of_a_call_counts_twice), TC_TEST(long_waits_count_in_full),
             TC_TEST(a_blocking_probe_waits_for_a_sender),
             TC_TEST(start_up_is_time_in_mpi_and_no_waiting), TC_TEST(only_traced_ranks_count),
             TC_TEST(clock_offsets_are_applied),
             TC_TEST(a_clock_error_of_centuries_is_given_in_full),
             TC_TEST(the_table_has_a_row_for_each_rank), TC_TEST(nested_calls_count_once),
             TC_TEST(samples_inside_mpi_count_until_the_next),
             TC_TEST(calling_contexts_stand_in_for_enters_and_leaves))
