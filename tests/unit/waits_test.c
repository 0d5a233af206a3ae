/* The tables of --waits, on small runs. Expected values are microseconds. */
#include "diagnostics/time_report.h"
#include "harness.h"
#include "random_program.h"
#include "script.h"

#include <math.h>
#include <string.h>

/* Such as "60 assemble@0, 5 before MPI_Send@1-2". Rows under `least` are left out. */
static bool reads(const tc_time_table *table, double least, const char *expected) {
    tc_arena arena = {0};
    const char *text = "";
    for (const tc_table_row *row = table->rows; row < table->rows + table->count; row++)
        if (row->seconds * 1e6 >= least)
            text = tc_format(&arena, "%s%s%.0f %s@%s", text, *text ? ", " : "", row->seconds * 1e6,
                             tc_row_name(&arena, row, 9), row->ranks);
    const bool agrees = strcmp(text, expected) == 0;
    if (!agrees) printf("\n    expected %s\n    found    %s\n", expected, text);
    tc_arena_free(&arena);
    return agrees;
}

static tc_test_result *analyzed(tc_test_trace *trace) {
    tc_test_result *result = tc_test_check(trace, (tc_test_options){.waits = true});
    const tc_wait_report *waits = result->report.waits;
    CU_ASSERT_DOUBLE_EQUAL(waits->delays.seconds + waits->unattributed_seconds,
                           waits->waits.seconds, 1e-12);
    return result;
}

static bool has_delays(const char *script, const char *expected) {
    tc_test_result *result = analyzed(tc_test_script(script));
    const bool agrees = reads(&result->report.waits->delays, 5, expected);
    tc_test_result_free(result);
    return agrees;
}

static void a_delay_is_charged_with_the_waiting_down_its_chain(void) {
    tc_test_result *result = analyzed(
        tc_test_script("0: enter assemble; leave assemble at=100; Send 1 |"
                       "1: enter assemble; leave assemble at=20; Recv 0 until=101; Send 2 |"
                       "2: enter assemble; leave assemble at=21; Recv 1 until=102; enter solve; "
                       "leave solve at=110 |"
                       "3: enter assemble; leave assemble at=20"));
    const tc_wait_report *waits = result->report.waits;
    CU_ASSERT(reads(&waits->waits, 0, "160 MPI_Recv@1-2"));
    CU_ASSERT(reads(&waits->delays, 0, "160 assemble@0"));
    CU_ASSERT(reads(&waits->critical_path, 0, "100 assemble@0, 8 solve@2, 2 inside MPI_Recv@1-2"));
    CU_ASSERT_STRING_EQUAL(waits->answer,
                           "`assemble` on rank 0 makes 2 ranks wait 160 us, 48% of the run");
    CU_ASSERT_PTR_NULL(waits->caveats[0]);
    tc_test_result_free(result);
}

static void only_what_takes_longer_than_on_the_partner_is_charged(void) {
    CU_ASSERT(has_delays(
        "0: enter big; leave big at=500; enter small; leave small at=560; Barrier |"
        "1: enter big; leave big at=500; enter small; leave small at=510; Barrier until=561",
        "50 small@0"));
}

static void work_before_the_last_meeting_is_not_charged_again(void) {
    CU_ASSERT(has_delays("0: enter a; leave a at=100; Barrier; enter b; leave b at=131; Send 1 |"
                         "1: Barrier until=101; Recv 0 until=132",
                         "100 a@0, 30 b@0"));
    /* Here the third rank is the last at the barrier. */
    CU_ASSERT(
        has_delays("0: enter a; leave a at=90; Barrier until=101; enter b; leave b at=131; Send 1 |"
                   "1: Barrier until=101; Recv 0 until=132 | 2: enter a; leave a at=100; Barrier",
                   "110 a@2, 30 b@0"));
    /* And here the one that was late before is the one that waits. MPI_Recv gets 1 us. */
    CU_ASSERT(
        has_delays("0: enter a; leave a at=100; Send 1; Recv 1 until=132 |"
                   "1: enter b; leave b at=50; Recv 0 until=101; enter c; leave c at=131; Send 0",
                   "50 a@0, 29 c@1"));
}

static void without_functions_work_is_named_by_the_call_after_it(void) {
    CU_ASSERT(has_delays("0: Barrier; Send 1 at=71 | 1: Barrier; Recv 0 until=72",
                         "70 before MPI_Send@0"));
}

static void a_probe_waits_for_the_send_that_is_received_next(void) {
    CU_ASSERT(has_delays("0: enter a; leave a at=70; Send 1 |"
                         "1: enter MPI_Probe; leave MPI_Probe at=70; Recv 2; Recv 0 | 2: Send 1",
                         "70 a@0"));
}

static void a_late_receiver_is_a_cause_too(void) {
    CU_ASSERT(has_delays("0: Send 1 until=71 | 1: enter a; leave a at=70; Recv 0", "70 a@1"));
}

static bool leaves_unattributed(const char *script, double microseconds, const char *reason) {
    tc_test_result *result = analyzed(tc_test_script(script));
    const tc_wait_report *waits = result->report.waits;
    const bool agrees = fabs(waits->unattributed_seconds * 1e6 - microseconds) < 1e-3 &&
                        waits->caveats[0] && strstr(waits->caveats[0], reason);
    tc_test_result_free(result);
    return agrees;
}

static void it_says_what_has_no_known_cause(void) {
    CU_ASSERT(
        leaves_unattributed("0: Send 1 at=70 | 1: Recv 0 until=71", 70, "what the late rank did"));
    CU_ASSERT(leaves_unattributed(
        "0: enter MPI_Mprobe; leave MPI_Mprobe at=40; Send 1 | 1: Recv 0 until=41", 80, "probes"));
    CU_ASSERT(leaves_unattributed("0: Recv 1 until=50 | 1:", 0, "partner is not in the trace"));
}

static void waits_that_seem_to_cause_each_other_still_add_up(void) {
    tc_test_result *result =
        analyzed(tc_test_script("0: Send 1 until=50; Recv 1 | 1: Send 0 until=50; Recv 0"));
    CU_ASSERT(reads(&result->report.waits->waits, 0, "100 MPI_Send@0-1"));
    tc_test_result_free(result);
}

static void a_send_that_never_returned_is_passed_over(void) {
    tc_test_trace *trace = tc_test_script("0: enter MPI_Ssend | 1: Recv 0 at=50");
    tc_test_put_send(tc_test_rank(trace, 0), (tc_test_message){.peer = 1, .bytes = 8});
    tc_test_act(tc_test_rank(trace, 0), "call callback at=90");
    tc_test_result *result = analyzed(trace);
    CU_ASSERT_EQUAL(result->report.waits->waits.count, 0);
    tc_test_result_free(result);
}

static void start_up_is_no_part_of_the_critical_path(void) {
    tc_test_result *result =
        analyzed(tc_test_script("0: enter MPI_Init; leave MPI_Init at=500; enter a; leave a "
                                "at=550; Barrier; enter MPI_Finalize; leave MPI_Finalize at=900 |"
                                "1: enter MPI_Init; leave MPI_Init at=500; Barrier until=551; "
                                "enter MPI_Finalize; leave MPI_Finalize at=990"));
    CU_ASSERT(reads(&result->report.waits->critical_path, 0, "50 a@0, 1 inside MPI_Barrier@0"));
    CU_ASSERT_STRING_EQUAL(result->report.waits->answer,
                           "`a` on rank 0 makes 1 rank wait 50 us, 49% of the run");
    tc_test_result_free(result);
}

static void a_long_stretch_counts_like_a_short_one(void) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2});
    for (int i = 0; i < 1111; i++)
        tc_test_call(tc_test_rank(trace, 0), i < 333 ? "a" : i == 333 ? "b" : "c");
    for (int i = 0; i < 111; i++)
        tc_test_call(tc_test_rank(trace, 1), i < 100 ? "a" : "c");
    tc_test_act(tc_test_rank(trace, 0), "Send 1");
    tc_test_act(tc_test_rank(trace, 1), "Recv 0 until=1112");
    tc_test_result *result = analyzed(trace);
    CU_ASSERT(reads(&result->report.waits->delays, 0, "766 c@0, 233 a@0, 1 b@0"));
    tc_test_result_free(result);
}

/* Uncorrected, rank 1 would seem to be the late one. */
static void drifting_clocks_are_corrected(void) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2});
    tc_test_rank(trace, 1)->drift = 0.01;
    for (int end = 10000; end <= 1000000; end += 10000) {
        tc_test_act(tc_test_rank(trace, 0), "enter a; leave a at=%d; Barrier times=2", end - 1);
        tc_test_act(tc_test_rank(trace, 1), "enter a; leave a at=%d; Barrier until=%d; Barrier",
                    end - 1001, end);
    }
    tc_test_result *result = analyzed(trace);
    const tc_table_row *first = result->report.waits->delays.rows;
    CU_ASSERT_STRING_EQUAL(first->ranks, "0");
    CU_ASSERT_DOUBLE_EQUAL(first->seconds, 0.1, 0.002);
    CU_ASSERT_DOUBLE_EQUAL(result->report.time.collective_wait, 0.1, 0.002);
    tc_test_result_free(result);
}

static void faulty_programs_add_up_too(void) {
    for (uint64_t seed = 0; seed < tc_test_scaled(40); seed++) {
        uint64_t random = seed;
        tc_test_program program = tc_test_program_new(seed);
        const tc_test_fault fault = tc_test_random_fault(&program, seed % TC_FAULT_KINDS, &random);
        tc_test_result_free(analyzed(tc_test_write_program(&program, &fault, 1, NULL)));
        tc_test_program_free(&program);
    }
}

TC_TEST_MAIN(TC_TEST(a_delay_is_charged_with_the_waiting_down_its_chain),
             TC_TEST(only_what_takes_longer_than_on_the_partner_is_charged),
             TC_TEST(work_before_the_last_meeting_is_not_charged_again),
             TC_TEST(without_functions_work_is_named_by_the_call_after_it),
             TC_TEST(a_probe_waits_for_the_send_that_is_received_next),
             TC_TEST(a_late_receiver_is_a_cause_too), TC_TEST(it_says_what_has_no_known_cause),
             TC_TEST(waits_that_seem_to_cause_each_other_still_add_up),
             TC_TEST(a_send_that_never_returned_is_passed_over),
             TC_TEST(start_up_is_no_part_of_the_critical_path),
             TC_TEST(a_long_stretch_counts_like_a_short_one),
             TC_TEST(drifting_clocks_are_corrected), TC_TEST(faulty_programs_add_up_too))
