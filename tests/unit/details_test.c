/* What the reader makes of the facts that docs/recording.md names. */
#include "details.h"
#include "harness.h"
#include "outline.h"
#include "script.h"

#include <assert.h>
#include <string.h>

static tc_test_result *check(const char *script) {
    return tc_test_check(
        tc_test_script_with((tc_test_setup){.creator = TC_TEST_OWN_RECORDER}, script),
        (tc_test_options){0});
}

static const tc_remark *remark_of(const tc_test_result *result, uint32_t rank, uint32_t kind) {
    const tc_remarks *remarks = &result->check.facts.trace.activities[rank].remarks;
    for (size_t i = 0; i < remarks->count; i++)
        if (remarks->items[i].kind == kind) return &remarks->items[i];
    return NULL;
}

static void a_record_has_the_arguments_of_its_posting(void) {
    tc_test_result *result =
        check("0: Send 1 mpi_send_signature=1*MPI_INT:4 mpi_content=0 |"
              "1: Irecv 0 mpi_any_source=1; Wait mpi_capacity=64 mpi_content=0");
    const tc_definitions *definitions = &result->check.facts.trace.definitions;
    const tc_inbox *inbox = &result->check.facts.pairs.inboxes[1];
    const tc_record receive = tc_receive_in(inbox, 0), send = tc_partner_of(inbox, 0);
    assert(send.store);
    const tc_context *sent = tc_context_at(definitions, tc_context_of(send));
    CU_ASSERT(tc_context_at(definitions, tc_context_of(receive))->has_any_source &&
              !sent->has_any_source);
    CU_ASSERT_STRING_EQUAL(tc_text_of(definitions, sent->properties, TC_MPI_SEND_SIGNATURE),
                           "1*MPI_INT:4");
    CU_ASSERT(tc_capacity_of(receive) == 64 && tc_capacity_of(send) == 8);
    CU_ASSERT(tc_content_of(send) && tc_content_of(send) == tc_content_of(receive));
    tc_test_result_free(result);
}

static bool gives(const char *script, const char *outline) {
    return tc_test_trace_yields(
        tc_test_script_with((tc_test_setup){.creator = TC_TEST_OWN_RECORDER}, script),
        (tc_test_options){0}, outline);
}

static void each_line_is_a_finding_whatever_its_arguments(void) {
    CU_ASSERT(gives(
        "0: Send 1 line=5 mpi_send_type=a; Send 1 line=5 mpi_send_type=b | 1: call MPI_Comm_free",
        "pending-send 2 on 0"));
    CU_ASSERT(gives("0: Send 1 line=5; Send 1 line=6 | 1: call MPI_Comm_free",
                    "pending-send 1 on 0, pending-send 1 on 0"));
}

static void a_length_that_is_not_known_is_no_mismatch(void) {
    CU_ASSERT(gives("0: Send 1 | 1: Recv 0 bytes=64 mpi_length_unknown=1", ""));
    CU_ASSERT(gives("0: Send 1 | 1: Recv 0 bytes=64", "length-mismatch 1 on 1"));
}

static void only_an_event_makes_a_call_unrecorded(void) {
    CU_ASSERT(gives("0: Send 1; call MPI_Mrecv | 1: Recv 0", ""));
    CU_ASSERT(
        gives("0: Send 1; enter MPI_Mrecv; event mpi_unrecorded why; leave MPI_Mrecv | 1: Recv 0",
              "unrecorded-calls 1 on 0"));
}

static void a_call_in_progress_leaves_its_envelope(void) {
    tc_test_result *result =
        check("0: Ssend 1 hangs | 1: Barrier comm=1; enter MPI_Recv;"
              "event mpi_open_receive 0 mpi_communicator=1 mpi_tag=7; rank mpi_ending timeout");
    const tc_remark *open = remark_of(result, 1, TC_MPI_OPEN_RECEIVE),
                    *ending = remark_of(result, 1, TC_RANK_ENDING);
    CU_ASSERT(open && open->event.comm == 1 && open->event.tag == 7 &&
              open->event.peer == TC_NONE && open->step == 1);
    const tc_trace *trace = &result->check.facts.trace;
    CU_ASSERT(ending && strcmp(tc_text_of(&trace->definitions, ending->values, TC_MPI_ENDING),
                               "timeout") == 0);
    CU_ASSERT(remark_of(result, 0, TC_CALL_IN_PROGRESS) && !remark_of(result, 0, TC_RANK_ENDING));
    CU_ASSERT_EQUAL(tc_step_of((tc_record){&trace->activities[0].sends, 0}), TC_NONE);
    tc_test_result_free(result);
}

static void a_collective_that_never_returns_is_still_compared(void) {
    tc_test_result *result = check("0: Barrier hangs | 1: Allreduce hangs");
    CU_ASSERT_PTR_NOT_NULL(tc_test_finding(result, "collective-mismatch"));
    tc_test_result_free(result);
    result = check("0: Barrier hangs | 1: Barrier hangs");
    CU_ASSERT_PTR_NULL(tc_test_finding(result, "collective-mismatch"));
    tc_test_result_free(result);
}

TC_TEST_MAIN(TC_TEST(a_record_has_the_arguments_of_its_posting),
             TC_TEST(each_line_is_a_finding_whatever_its_arguments),
             TC_TEST(a_length_that_is_not_known_is_no_mismatch),
             TC_TEST(only_an_event_makes_a_call_unrecorded),
             TC_TEST(a_call_in_progress_leaves_its_envelope),
             TC_TEST(a_collective_that_never_returns_is_still_compared))
