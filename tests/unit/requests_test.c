/* What the reader makes of requests whose ids or frees say too little. */
#include "outline.h"

static bool recorder_yields(const char *creator, const char *script, const char *outline) {
    return tc_test_trace_yields(tc_test_script_with((tc_test_setup){.creator = creator}, script),
                                (tc_test_options){0}, outline);
}

static bool scorep_yields(const char *script, const char *outline) {
    return recorder_yields("Score-P 8.4", script, outline);
}

/* Ranks 0 and 1 make the same calls, with P for the other. */
static tc_test_trace *mirrored(const char *calls) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2, .creator = "Score-P 8.4"});
    for (uint32_t rank = 0; rank < 2; rank++) {
        char own[512] = "";
        for (size_t i = 0; calls[i] && i + 1 < sizeof own; i++)
            own[i] = (char)(calls[i] == 'P' && calls[i - 1] == ' ' ? '1' - (int)rank : calls[i]);
        tc_test_act(tc_test_rank(trace, rank), "%s", own);
    }
    return trace;
}

static bool both_yield(const char *calls, const char *outline) {
    return tc_test_trace_yields(mirrored(calls), (tc_test_options){0}, outline);
}

#define HAZARD "buffering-hazard 1 on 0-1"

static void a_wait_for_a_null_peer_may_bear_a_sends_id(void) {
    CU_ASSERT(both_yield("Isend P; Wait; Recv P", HAZARD));
    CU_ASSERT(both_yield("Isend P; call MPI_Irecv; Wait; Recv P; call MPI_Wait", ""));
    CU_ASSERT(both_yield("Isend P; call MPI_Irecv; Wait; call MPI_Wait; Recv P", HAZARD));
    CU_ASSERT(both_yield("Isend P; call MPI_Irecv; Waitall; Recv P", HAZARD));
    CU_ASSERT(both_yield("Isend P; call MPI_Irecv; Waitall; Recv P; call MPI_Waitall", ""));
    CU_ASSERT(both_yield("Isend P bytes=9000; call MPI_Irecv; Wait; Recv P bytes=9000;"
                         "call MPI_Wait",
                         HAZARD));
}

static void a_null_request_that_ends_unseen_hides_no_hazard(void) {
    CU_ASSERT(both_yield("call MPI_Irecv; call MPI_Test; Isend P; Wait; Recv P", HAZARD));
    CU_ASSERT(both_yield("call MPI_Isend; call MPI_Request_free; Isend P; Wait; Recv P", HAZARD));
    CU_ASSERT(both_yield("call MPI_Irecv; call MPI_Test; Isend P; Recv P; Wait", ""));
}

static void a_freed_send_neither_hides_nor_makes_a_hazard(void) {
    CU_ASSERT(
        both_yield("Isend P; call MPI_Request_free; Recv P; Isend P id=2; Wait 2; Recv P", HAZARD));
    CU_ASSERT(both_yield("Isend P; call MPI_Request_free; Isend P id=2 tag=2; Recv P tag=2;"
                         "Wait 2; Recv P",
                         ""));
    CU_ASSERT(
        both_yield("Isend P; Recv P; Isend P id=2; Wait 2; Recv P; call MPI_Request_free", HAZARD));
    /* Score-P books the free to the older send, whichever it was for. */
    CU_ASSERT(both_yield("Isend P; Isend P id=2 tag=2; call MPI_Request_free; Recv P tag=2;"
                         "Wait 2; Recv P",
                         ""));
    CU_ASSERT(
        both_yield("call MPI_Send_init; Isend P; call MPI_Request_free; Wait; Recv P", HAZARD));
}

/* After a forgotten send, each wait bears the id of the send before its own. */
static void a_forgotten_send_is_found_where_it_was_made(void) {
    CU_ASSERT(both_yield("Isend P; Recv P; Isend P id=2; Wait 1; Recv P",
                         "pending-request 2 on 0-1, " HAZARD));
    CU_ASSERT(
        both_yield("Isend P; Recv P; Isend P id=2; Recv P; Wait 1", "pending-request 2 on 0-1"));
    CU_ASSERT(
        tc_test_recorder_gives("Score-P",
                               "0: Isend 1; Send 1; Isend 1 id=2; Wait 1; Isend 1 id=3; Wait 2 |"
                               "1: Recv 0 at=9 times=4",
                               "0>10 1>11 2>12 4>13; pending-request 1 at 0@0"));
    /* An id that is skipped shows that the handles differ. */
    CU_ASSERT(
        tc_test_recorder_gives("Score-P",
                               "0: Isend 1; Send 1; Isend 1 id=2; Wait 1; Isend 1 id=3; Wait 3 |"
                               "1: Recv 0 at=9 times=4",
                               "0>10 1>11 2>12 4>13; pending-request 1 at 0@2"));
}

static void a_cancelled_send_leaves_the_others_complete(void) {
    CU_ASSERT(both_yield("Isend P; Isend P id=2 tag=2; Wait 1; Cancel 2; Recv P", HAZARD));
    CU_ASSERT(both_yield("Isend P; Isend P id=2 tag=2; Cancel 2; Recv P; Wait 1", ""));
    CU_ASSERT(both_yield("Isend P tag=2; Isend P id=2; Cancel 1; Wait 2; Recv P", HAZARD));
}

static void each_thread_counts_its_own_sends(void) {
    CU_ASSERT(scorep_yields("0: Isend 1; Isend 1 id=2 tag=2; Recv 1 tag=2; Wait 1; Recv 1; Wait 2 |"
                            "1: Isend 0; Isend 0 id=2 tag=2; Recv 0 tag=2; Wait 1; Recv 0; Wait 2 |"
                            "0: Send 1 tag=5 | 1: Recv 0 tag=5",
                            ""));
    CU_ASSERT(
        scorep_yields("0: Isend 1; Isend 1 id=2 | 0: Wait 1 at=5; Wait 2 | 1: Recv 0 times=2", ""));
    CU_ASSERT(scorep_yields("0: Isend 1; Isend 1 id=2 | 0: Wait 1 at=5 | 1: Recv 0 times=2",
                            "pending-request 1 on 0"));
}

static bool sender_yields(const char *calls, const char *outline) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2, .creator = "Score-P 8.4"});
    tc_test_act(tc_test_rank(trace, 0), "%s", calls);
    tc_test_act(tc_test_rank(trace, 1), "Recv 0 at=20 times=2");
    return tc_test_trace_yields(trace, (tc_test_options){0}, outline);
}

#define INIT "call MPI_Send_init;"
#define FREE "call MPI_Request_free;"

static void frees_of_persistent_requests_excuse_no_other(void) {
    const char *const pending = "pending-request 1 on 0", *const doubt = "unrecorded-calls 1 on 0";
    CU_ASSERT(sender_yields("Isend 1;" INIT "Start 1 id=2; Wait 2;" FREE, pending));
    CU_ASSERT(sender_yields("Isend 1;" INIT "Start 1 id=2; Wait 2;" FREE FREE, ""));
    CU_ASSERT(sender_yields("Isend 1;" INIT INIT "Start 1 id=2; Wait 2;" FREE, doubt));
    CU_ASSERT(sender_yields(INIT "Start 1 id=2; Wait 2; Isend 1;" FREE, doubt));
    CU_ASSERT(sender_yields(INIT INIT "Start 1 id=2; Wait 2; Isend 1;" FREE FREE, pending));
    CU_ASSERT(sender_yields(INIT "Start 1 id=2; Wait 2;" FREE "Isend 1;" FREE, ""));
    CU_ASSERT(sender_yields(INIT "Start 1;" FREE "Send 1", ""));
    CU_ASSERT(sender_yields(INIT "Start 1; Send 1", pending));
    CU_ASSERT(sender_yields(INIT "Isend 1;" FREE "Start 1 id=2;" FREE, ""));
    CU_ASSERT(sender_yields("Isend 1; Send 1; call MPI_Isend;" FREE, pending));
}

static void an_empty_wait_excuses_nothing_where_completions_are_recorded(void) {
    const char *receive = "0: Barrier | 1: Barrier; Irecv 0; call MPI_Wait";
    CU_ASSERT(scorep_yields(receive, "pending-request 1 on 1"));
    CU_ASSERT(tc_test_yields(receive, "unrecorded-calls 1 on 1"));
    const char *send = "0: Isend 1; call MPI_Wait | 1: Recv 0";
    CU_ASSERT(scorep_yields(send, "pending-request 1 on 0"));
    CU_ASSERT(tc_test_yields(send, "unrecorded-calls 1 on 0"));
    CU_ASSERT(recorder_yields("EZTrace", send, "unrecorded-calls 1 on 0"));
}

static bool duplicate_yields(const char *call, const char *then, const char *outline) {
    tc_test_trace *trace =
        tc_test_script_with((tc_test_setup){.creator = "Score-P 9.0"}, "0: Barrier");
    tc_test_start_collective(tc_test_rank(trace, 0), (tc_test_collective){.call = call});
    tc_test_call(tc_test_rank(trace, 0), then);
    return tc_test_trace_yields(trace, (tc_test_options){0}, outline);
}

static void a_duplicate_may_complete_unrecorded(void) {
    CU_ASSERT(duplicate_yields("MPI_Comm_idup", "MPI_Wait", "unrecorded-calls 1 on 0"));
    CU_ASSERT(duplicate_yields("MPI_Comm_idup", "MPI_Wtime", "pending-request 1 on 0"));
    CU_ASSERT(duplicate_yields("MPI_Ibarrier", "MPI_Wait", "pending-request 1 on 0"));
}

static void a_collective_with_no_start_is_unchecked(void) {
    tc_test_trace *trace = tc_test_script("0: Barrier | 1: Barrier");
    tc_test_wait_collective(tc_test_rank(trace, 1), (tc_test_collective){.request = 7});
    CU_ASSERT(tc_test_trace_yields(trace, (tc_test_options){0}, "unrecorded-calls 1 on 1"));
}

/* Starts requests 1 and 2 on file 0, ends the one with this id and file, and then request 2. */
static bool file_yields(const char *start, const char *end, uint32_t file, uint64_t id,
                        const char *outline) {
    tc_test_trace *trace = tc_test_script("0: Barrier");
    tc_test_thread *thread = tc_test_rank(trace, 0);
    for (uint64_t request = 1; request <= 2; request++) {
        tc_test_enter(thread, start);
        OTF2_EvtWriter_IoOperationIssued(thread->writer, NULL, tc_test_stamp(thread), 0, request);
        tc_test_leave(thread, start);
    }
    tc_test_enter(thread, end);
    if (id)
        OTF2_EvtWriter_IoOperationComplete(thread->writer, NULL, tc_test_stamp(thread), file, 8,
                                           id);
    tc_test_leave(thread, end);
    tc_test_enter(thread, "MPI_Wait");
    OTF2_EvtWriter_IoOperationCancelled(thread->writer, NULL, tc_test_stamp(thread), 0, 2);
    tc_test_leave(thread, "MPI_Wait");
    return tc_test_trace_yields(trace, (tc_test_options){0}, outline);
}

static void a_file_request_must_end(void) {
    CU_ASSERT(file_yields("MPI_File_iwrite", "MPI_Wait", 0, 1, ""));
    CU_ASSERT(file_yields("MPI_File_iwrite", "MPI_Wait", 0, 3, "pending-request 1 on 0"));
    CU_ASSERT(file_yields("MPI_File_iwrite", "MPI_Wait", 1, 1, "pending-request 1 on 0"));
    CU_ASSERT(file_yields("MPI_File_iwrite", "MPI_Request_free", 0, 0, ""));
    CU_ASSERT(file_yields("aio_write", "aio_error", 0, 0, ""));
}

TC_TEST_MAIN(TC_TEST(a_wait_for_a_null_peer_may_bear_a_sends_id),
             TC_TEST(a_null_request_that_ends_unseen_hides_no_hazard),
             TC_TEST(a_freed_send_neither_hides_nor_makes_a_hazard),
             TC_TEST(a_forgotten_send_is_found_where_it_was_made),
             TC_TEST(a_cancelled_send_leaves_the_others_complete),
             TC_TEST(each_thread_counts_its_own_sends),
             TC_TEST(frees_of_persistent_requests_excuse_no_other),
             TC_TEST(an_empty_wait_excuses_nothing_where_completions_are_recorded),
             TC_TEST(a_duplicate_may_complete_unrecorded),
             TC_TEST(a_collective_with_no_start_is_unchecked), TC_TEST(a_file_request_must_end))
