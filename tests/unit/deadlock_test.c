/* The rules `deadlock` and `aborted-run`, each case beside a twin that could go on. */
#include "details.h"
#include "outline.h"

#include <stdlib.h>
#include <string.h>

#define FINALIZE "enter MPI_Finalize"
#define COMPUTE "call MPI_Comm_rank"
#define WAITS_FOR(id) "; event mpi_awaited_request " #id
#define OPEN(id, envelope) "; event mpi_open_receive " #id " mpi_communicator=0 " envelope

/* Each part of the script begins MPI, and is there when a time limit ends the run, `ms` later. */
static tc_test_trace *stopped_after(uint32_t ms, const char *script) {
    tc_arena arena = {0};
    const char *whole = "";
    for (const char *part = script; *part; part += strspn(part, "|")) {
        const int colon = (int)strcspn(part, ":") + 1, length = (int)strcspn(part, "|");
        const char *own = tc_format(&arena, "%.*s", length - colon, part + colon);
        whole = tc_format(&arena, "%s%s%.*s call MPI_Init; %s%s; event mpi_still_in_call 1 at=%u",
                          whole, *whole ? "|" : "", colon, part, own,
                          strstr(own, "mpi_ending ") ? "" : "; rank mpi_ending timeout", 1000 * ms);
        part += length;
    }
    tc_test_trace *trace =
        tc_test_script_with((tc_test_setup){.creator = TC_TEST_OWN_RECORDER}, whole);
    tc_arena_free(&arena);
    return trace;
}

static bool hung(const char *script, const char *outline) {
    return tc_test_trace_yields(stopped_after(3000, script), (tc_test_options){0}, outline);
}

static bool cut_short(const char *script, const char *outline) {
    return tc_test_trace_yields(stopped_after(1, script), (tc_test_options){0}, outline);
}

static void receives_in_a_circle(void) {
    CU_ASSERT(cut_short("0: Recv 1 hangs | 1: Recv 0 hangs | 2: Recv 0 hangs",
                        "deadlock/cycle 1 on 0-1"));
    CU_ASSERT(hung("0: Recv 1 hangs | 1: Send 0; Recv 0 hangs", "aborted-run/timeout 1 on 0"));
    CU_ASSERT(hung("0: Recv 1 hangs | 1: " COMPUTE, "aborted-run/timeout 1 on 1"));
    CU_ASSERT(hung("0: Recv 0 hangs | 1: " COMPUTE, "deadlock/cycle 1 on 0"));
    CU_ASSERT(hung("0: Recv 1 hangs | 1: Recv 0 hangs | 2: Recv 3 hangs | 3: Recv 2 hangs",
                   "deadlock/cycle 2 on 0-3"));
}

static void a_standard_send_counts_only_once_it_has_hung(void) {
    CU_ASSERT(hung("0: Send 1 hangs | 1: Send 0 hangs", "deadlock/cycle 1 on 0-1"));
    CU_ASSERT(cut_short("0: Send 1 hangs | 1: Send 0 hangs", "aborted-run/timeout 2 on 0-1"));
    CU_ASSERT(cut_short("0: Ssend 1 hangs | 1: Ssend 0 hangs", "deadlock/cycle 1 on 0-1"));
    CU_ASSERT(hung("0: Bsend 1 hangs | 1: Send 0 hangs", "aborted-run/timeout 1 on 0"));
    CU_ASSERT(hung("0: Send 1 hangs | 1: Send 0 at=2900000 hangs", "aborted-run/timeout 2 on 0-1"));
    CU_ASSERT(
        hung("0: Send 1 bytes=200000000 hangs | 1: Send 0 hangs", "aborted-run/timeout 2 on 0-1"));
}

static void a_send_is_not_blamed_for_the_time_that_its_call_waits_for_a_receive(void) {
    CU_ASSERT(hung("0: Sendrecv 1 2 tag=1 hangs | 1: Ssend 0 comm=1 bytes=4 hangs | 2: " COMPUTE,
                   "aborted-run/timeout 1 on 2"));
}

static void a_wildcard_waits_for_any_rank(void) {
    CU_ASSERT(hung("0: Recv hangs | 1: Recv 0 hangs | 2: " FINALIZE, "deadlock/cycle 1 on 0-1"));
    CU_ASSERT(hung("0: Recv hangs | 1: Recv 0 hangs | 2: " COMPUTE, "aborted-run/timeout 1 on 2"));
    CU_ASSERT(hung("0: Recv hangs | 1: " FINALIZE, "deadlock/peer-finished 1 on 0"));
    CU_ASSERT(hung("0: Recv hangs | 1: Recv 2 hangs | 2: Recv 1 hangs", "deadlock/cycle 1 on 1-2"));
}

#define TWO_RECEIVES(call)                                                                         \
    "0: Irecv 1; Irecv 2 id=2; enter " call WAITS_FOR(1) WAITS_FOR(2) OPEN(1, "mpi_peer=1")        \
        OPEN(2, "mpi_peer=2") " | 1: Recv 0 hangs | 2: "

static void a_wait_needs_all_of_its_requests_or_any(void) {
    CU_ASSERT(hung(TWO_RECEIVES("MPI_Waitall") COMPUTE, "deadlock/cycle 1 on 0-1"));
    CU_ASSERT(hung(TWO_RECEIVES("MPI_Waitany") COMPUTE, "aborted-run/timeout 1 on 2"));
    CU_ASSERT(hung(TWO_RECEIVES("MPI_Waitsome") FINALIZE, "deadlock/cycle 1 on 0-1"));
}

static void a_request_may_have_been_cancelled(void) {
#define WAIT "enter MPI_Wait" WAITS_FOR(1) OPEN(1, "mpi_peer=1") " | 1: " FINALIZE
    CU_ASSERT(cut_short("0: Irecv 1; " WAIT, "deadlock/peer-finished 1 on 0"));
    CU_ASSERT(cut_short("0: Irecv 1; call MPI_Cancel; " WAIT, "aborted-run/timeout 1 on 0"));
    CU_ASSERT(hung("0: Irecv 1; call MPI_Cancel; " WAIT, "deadlock/peer-finished 1 on 0"));
}

static void an_earlier_receive_takes_the_message(void) {
#define RECEIVES(first) "0: Irecv 1; Recv 1 hangs" OPEN(1, first) " | 1: Send 0; " FINALIZE
    CU_ASSERT(cut_short(RECEIVES("mpi_peer=1"), "deadlock/peer-finished 1 on 0"));
    CU_ASSERT(hung(RECEIVES("mpi_tag=5"), "aborted-run/timeout 1 on 0"));
    CU_ASSERT(cut_short(RECEIVES("") "| 2: Send 0; " FINALIZE, "aborted-run/timeout 1 on 0"));
    CU_ASSERT(hung(RECEIVES("") "| 2: Send 0; " FINALIZE, "deadlock/peer-finished 1 on 0"));
}

static void a_probe_takes_no_message(void) {
#define PROBE "0: enter MPI_Probe; event mpi_open_probe 0 mpi_communicator=0 mpi_peer=1 | 1: "
    CU_ASSERT(hung(PROBE FINALIZE, "deadlock/peer-finished 1 on 0"));
    CU_ASSERT(hung(PROBE "Ssend 0 hangs", "aborted-run/timeout 1 on 0"));
}

static void a_near_miss_is_the_cause_and_no_pending_send(void) {
    CU_ASSERT(hung("0: Send 1 tag=7; " FINALIZE " | 1: Recv 0 tag=8 hangs",
                   "deadlock/tag-mismatch 1 on 1"));
    CU_ASSERT(hung("0: Send 1 comm=1; " FINALIZE " | 1: Recv 0 hangs",
                   "deadlock/communicator-mismatch 1 on 1"));
    CU_ASSERT(hung("0: Send 2; " FINALIZE " | 1: Recv 0 hangs | 2: " FINALIZE,
                   "deadlock/peer-mismatch 1 on 1"));
    CU_ASSERT(hung("0: Send 1; " FINALIZE " | 1: Recv 2 hangs | 2: " FINALIZE,
                   "deadlock/peer-mismatch 1 on 1"));
    CU_ASSERT(hung("0: Send 1 tag=7 comm=1; " FINALIZE " | 1: Recv 0 hangs",
                   "deadlock/peer-finished 1 on 1"));
    CU_ASSERT(hung("0: Recv 1 hangs | 1: " FINALIZE " | 2: Send 0; " FINALIZE
                   " | 3: Send 0; " FINALIZE,
                   "deadlock/peer-finished 1 on 0"));
    CU_ASSERT(hung(
        "0: Ssend 1 tag=7 hangs | 1: Irecv 0; Barrier hangs" OPEN(1, "mpi_tag=8 mpi_capacity=8"),
        "deadlock/tag-mismatch 1 on 0-1"));
}

static void collectives_wait_for_the_members_that_are_missing(void) {
    CU_ASSERT(cut_short("0: Barrier hangs | 1: Barrier hangs | 2: " FINALIZE,
                        "deadlock/peer-finished 1 on 0-1"));
    CU_ASSERT(cut_short("0: Barrier hangs | 1: Barrier comm=1 hangs", "deadlock/cycle 1 on 0-1"));
    CU_ASSERT(hung("0: Barrier hangs | 1: Barrier hangs", "aborted-run/timeout 2 on 0-1"));
    CU_ASSERT(cut_short("0: Bcast 0 hangs | 1: Recv 0 hangs", "aborted-run/timeout 2 on 0-1"));
    CU_ASSERT(hung("0: Bcast 0 hangs | 1: Recv 0 hangs", "deadlock/cycle 1 on 0-1"));
    CU_ASSERT(
        hung("0: Bcast 2 hangs | 1: Recv 0 hangs | 2: " COMPUTE, "aborted-run/timeout 1 on 2"));
    CU_ASSERT(
        hung("0: Allreduce hangs | 1: Recv 0 hangs | 2: " COMPUTE, "deadlock/cycle 1 on 0-1"));
}

static void different_collectives_are_a_mismatch_alone(void) {
    CU_ASSERT(hung("0: Allreduce hangs | 1: Barrier hangs | 2: Allreduce hangs",
                   "collective-mismatch/operation 1 on 1"));
    CU_ASSERT(hung("0: Allreduce hangs | 1: Barrier hangs | 2: Allreduce hangs | 3: Recv 0 hangs",
                   "collective-mismatch/operation 1 on 1"));
    CU_ASSERT(hung("0: Allreduce hangs | 1: Barrier hangs | 2: Allreduce hangs | 3: " FINALIZE,
                   "collective-mismatch/count 1 on 3"));
    CU_ASSERT(
        hung("0: Bcast 0 bytes=8 hangs | 1: Bcast 0 bytes=800 hangs | 2: Bcast 0 bytes=8 hangs",
             "collective-mismatch/size 1 on 1"));
    CU_ASSERT(hung("0: Bcast 1 hangs | 1: Bcast 0 hangs", "collective-mismatch/root 1 on 1"));
    CU_ASSERT(hung("0: Allreduce hangs | 1: Bcast 1; Recv 0 hangs | 2: Allreduce hangs",
                   "collective-mismatch/operation 1 on 1"));
}

static void a_thread_that_may_call_mpi_is_no_proof(void) {
#define LEVEL(name) "0: rank mpi_thread_provided MPI_THREAD_" #name "; Recv 1 hangs | 1: "
    CU_ASSERT(hung(LEVEL(SERIALIZED) "Recv 0 hangs", "deadlock/cycle 1 on 0-1"));
    CU_ASSERT(hung(LEVEL(MULTIPLE) "Recv 0 hangs", "aborted-run/timeout 2 on 0-1"));
    CU_ASSERT(hung(LEVEL(MULTIPLE) FINALIZE, "deadlock/peer-finished 1 on 0"));
}

static void what_is_not_recorded_is_no_proof(void) {
    CU_ASSERT(hung(
        "0: Recv 1 hangs | 1: enter MPI_Send; event mpi_unrecorded why; leave MPI_Send; " FINALIZE,
        "aborted-run/timeout 1 on 0, unrecorded-calls 1 on 1"));
    CU_ASSERT(
        hung("0: Recv 1 hangs | 1: enter MPI_Waitany" WAITS_FOR(0), "aborted-run/timeout 1 on 1"));
    CU_ASSERT(
        hung("0: enter MPI_Finalize; Recv 1 hangs | 1: " FINALIZE, "aborted-run/timeout 1 on 1"));
}

static void another_recorders_trace_can_hold_the_proof(void) {
    CU_ASSERT(tc_test_yields("0: Ssend 1 hangs | 1: Ssend 0 hangs", "deadlock/cycle 1 on 0-1"));
    CU_ASSERT(tc_test_yields("0: Send 1 bytes=1000000 hangs | 1: Send 0 bytes=1000000 hangs",
                             "deadlock/cycle 1 on 0-1"));
    CU_ASSERT(tc_test_yields("0: enter MPI_Recv | 1: Irecv 0; enter MPI_Wait",
                             "deadlock/cycle 1 on 0-1"));
    CU_ASSERT(
        tc_test_yields("0: call MPI_Init; enter MPI_Recv | 1: call MPI_Init; call MPI_Finalize",
                       "deadlock/peer-finished 1 on 0"));
    const char *const twins[] = {
        "0: Send 1 hangs | 1: Send 0 hangs",
        "0: enter MPI_Recv | 1: Ssend 0 hangs",
        "0: Irecv 1; Ssend 1 hangs | 1: Ssend 0 hangs",
        "0: call MPI_Init_thread; Ssend 1 hangs | 1: Ssend 0 hangs",
        "0: Ssend 1 hangs | 0: Barrier comm=1 | 1: Barrier comm=1; Ssend 0 hangs",
        "0: enter MPI_Recv | 1: enter MPI_Send",
        "0: enter MPI_Recv | 1:"};
    for (size_t i = 0; i < TC_LENGTH(twins); i++) {
        tc_test_result *result = tc_test_check(tc_test_script(twins[i]), (tc_test_options){0});
        CU_ASSERT_PTR_NULL(tc_test_finding(result, "deadlock"));
        tc_test_result_free(result);
    }
    CU_ASSERT(tc_test_yields(
        "0: call MPI_Init; Send 1; enter MPI_Abort | 1: call MPI_Init; call MPI_Comm_rank",
        "aborted-run/abort 1 on 0"));
}

#define ENDS(how) "; rank mpi_ending " how

static void the_rank_that_failed_is_blamed_and_not_those_that_wait(void) {
#define OTHERS " | 1: Isend 0; Barrier hangs" ENDS("launcher") " | 2: Recv 0 hangs" ENDS("launcher")
    CU_ASSERT(hung("0: Irecv 1" ENDS("killed") OTHERS, "aborted-run/killed 1 on 0"));
    CU_ASSERT(hung("0: enter MPI_Abort" ENDS("abort") OTHERS, "aborted-run/abort 1 on 0"));
    CU_ASSERT(hung("0: " COMPUTE ENDS("no-finalize") OTHERS, "aborted-run/no-finalize 1 on 0"));
    CU_ASSERT(hung("0: Recv 2 hangs" ENDS("mpi-error") OTHERS, "aborted-run/mpi-error 1 on 0"));
    CU_ASSERT(hung("0: Recv 2 hangs; rank mpi_ending_code 11" ENDS("signal") OTHERS,
                   "aborted-run/signal 1 on 0"));
}

static void a_deadlock_explains_why_a_batch_system_ended_the_run(void) {
    CU_ASSERT(hung("0: Recv 1 hangs; rank mpi_ending_code 15" ENDS(
                       "signal") " | 1: Recv 0 hangs" ENDS("launcher"),
                   "deadlock/cycle 1 on 0-1"));
}

static void a_fault_of_finished_ranks_still_counts(void) {
    CU_ASSERT(hung("0: Send 1; call MPI_Finalize" ENDS(
                       "exit-status") " | 1: call MPI_Finalize" ENDS("launcher"),
                   "aborted-run/exit-status 1 on 0, pending-send 1 on 0"));
}

static void a_refused_argument_is_one_finding(void) {
#define INVALID "0: enter MPI_Send; event mpi_invalid_argument the+count+is+-1 mpi_argument=count"
    CU_ASSERT(hung(INVALID ENDS("mpi-error") " | 1: Recv 0 hangs" ENDS("launcher"),
                   "aborted-run/mpi-error 1 on 0"));
    CU_ASSERT(hung(INVALID ENDS("signal") " | 1: Recv 0 hangs" ENDS("launcher"),
                   "invalid-argument/count 1 on 0"));
}

static void a_run_that_was_cut_short_is_never_complete(void) {
    const char *const scripts[] = {"0: Barrier; Recv 1 hangs | 1: Barrier; Recv 0 hangs",
                                   "0: Barrier | 1: Barrier" ENDS("killed")};
    for (size_t i = 0; i < TC_LENGTH(scripts); i++) {
        tc_test_result *result = tc_test_check(stopped_after(1, scripts[i]), (tc_test_options){0});
        CU_ASSERT_FATAL(result->report.findings.count > 0);
        CU_ASSERT_EQUAL(result->report.incomplete_rules,
                        tc_rule_bit(result->report.findings.items->rule));
        tc_test_result_free(result);
    }
}

static const char *ranks_in(const json_t *groups, size_t index) {
    const char *ranks = json_string_value(json_object_get(json_array_get(groups, index), "ranks"));
    return ranks ? ranks : "";
}

static void like_ranks_are_one_line(void) {
    enum { RANKS = 300 };
    tc_test_trace *trace =
        tc_test_stage((tc_test_setup){.ranks = RANKS, .creator = TC_TEST_OWN_RECORDER});
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        tc_test_thread *thread = tc_test_rank(trace, rank);
        if (rank < 200)
            tc_test_act(thread, "Ssend %u line=%u hangs", (rank + 1) % 200, rank ? 10 : 20);
        else
            tc_test_act(thread, "Barrier hangs");
        tc_test_end_thread(thread);
    }
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    CU_ASSERT_FATAL(tc_test_finds(result, "deadlock/cycle 1 on 0-199"));
    const tc_finding *finding = result->report.findings.items;
    CU_ASSERT(finding->step_count == 2 && finding->steps[0].line == 20 &&
              finding->steps[1].line == 10);
    CU_ASSERT_STRING_EQUAL(ranks_in(json_object_get(finding->details, "waits"), 1), "1-199");
    CU_ASSERT_STRING_EQUAL(ranks_in(json_object_get(finding->details, "followers"), 0), "200-299");
    tc_test_result_free(result);
}

static bool help_has(const char *script, const char *words) {
    tc_test_result *result = tc_test_check(stopped_after(3000, script), (tc_test_options){0});
    const tc_finding *finding = tc_test_finding(result, "deadlock");
    const bool has = finding && strstr(finding->help, words);
    tc_test_result_free(result);
    return has;
}

static void the_help_fits_the_calls(void) {
    CU_ASSERT(help_has("0: Send 1 hangs | 1: Send 0 hangs", "MPI_Sendrecv"));
    CU_ASSERT(help_has("0: Bcast 1 hangs | 1: Recv 0 hangs", "MPI_Bcast"));
    CU_ASSERT_FALSE(help_has("0: Bcast 1 hangs | 1: Recv 0 hangs", "MPI_Sendrecv"));
}

TC_TEST_MAIN(
    TC_TEST(receives_in_a_circle), TC_TEST(a_standard_send_counts_only_once_it_has_hung),
    TC_TEST(a_send_is_not_blamed_for_the_time_that_its_call_waits_for_a_receive),
    TC_TEST(a_wildcard_waits_for_any_rank), TC_TEST(a_wait_needs_all_of_its_requests_or_any),
    TC_TEST(a_request_may_have_been_cancelled), TC_TEST(an_earlier_receive_takes_the_message),
    TC_TEST(a_probe_takes_no_message), TC_TEST(a_near_miss_is_the_cause_and_no_pending_send),
    TC_TEST(collectives_wait_for_the_members_that_are_missing),
    TC_TEST(different_collectives_are_a_mismatch_alone),
    TC_TEST(a_thread_that_may_call_mpi_is_no_proof), TC_TEST(what_is_not_recorded_is_no_proof),
    TC_TEST(another_recorders_trace_can_hold_the_proof),
    TC_TEST(the_rank_that_failed_is_blamed_and_not_those_that_wait),
    TC_TEST(a_deadlock_explains_why_a_batch_system_ended_the_run),
    TC_TEST(a_fault_of_finished_ranks_still_counts), TC_TEST(a_refused_argument_is_one_finding),
    TC_TEST(a_run_that_was_cut_short_is_never_complete), TC_TEST(like_ranks_are_one_line),
    TC_TEST(the_help_fits_the_calls))
