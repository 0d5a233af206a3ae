/* Gaps, untraced ranks, calls with no record and open receives, and the faults beside them.
 * script.h and outline.h explain the notation. */
#include "outline.h"

static const tc_test_options no_tolerance = {.tolerance = -1};

static void a_gap_that_hides_nothing_is_a_note(void) {
    CU_ASSERT(
        tc_test_gives("0: Send 1; Send 1 at=20 | 1: Recv 0 at=5; pause; resume at=20; Recv 0 at=25",
                      "0>6 20>26; (recording-gap/paused 1 at 1@6)"));
}

static void messages_pair_on_both_sides_of_a_pause(void) {
    CU_ASSERT(tc_test_gives("0: Send 1; Send 1 at=10; Send 1 at=20 |"
                            "1: Recv 0 at=5; pause; Recv 0 at=15; resume; Recv 0 at=25",
                            "0>6 20>26, 1 unchecked; recording-gap/paused 1 at 1@6"));
    CU_ASSERT(tc_test_gives("0: Send 1; pause; Send 1 at=10; resume; Send 1 at=20 |"
                            "1: Recv 0 at=5; Recv 0 at=15; Recv 0 at=25",
                            "0>6 20>26, 1 unchecked; recording-gap/paused 1 at 0@1"));
    CU_ASSERT(
        tc_test_gives("0: Send 1; pause; Send 1 at=10; resume; Send 1 at=20; Send 1 at=30 |"
                      "1: Recv 0 at=5; Recv 0 at=15; pause; Recv 0 at=25; resume; Recv 0 at=35",
                      "0>6 30>36, 2 unchecked; recording-gap/paused 2 at 0@1"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1; Send 1 at=10; Send 1 at=20; Send 1 at=30; Send 1 at=40 |"
        "1: Recv 0 at=5; pause; Recv 0 at=15; resume; Recv 0 at=25; pause; Recv 0 at=35;"
        "resume; Recv 0 at=45",
        "0>6 20>26 40>46, 2 unchecked; recording-gap/paused 2 at 1@6"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1; pause; Send 1 at=10; resume; Send 1 at=20; pause; Send 1 at=30; resume;"
        "Send 1 at=40 |"
        "1: Recv 0 at=5; Recv 0 at=15; Recv 0 at=25; Recv 0 at=35; Recv 0 at=45",
        "0>6 20>26 40>46, 2 unchecked; recording-gap/paused 2 at 0@1"));
}

static void a_sender_may_run_ahead_of_several_pauses(void) {
    CU_ASSERT(tc_test_gives(
        "0: Bsend 1 bytes=1; Bsend 1 bytes=2; Bsend 1 bytes=3; Bsend 1 bytes=4;"
        "Bsend 1 bytes=5; Bsend 1 bytes=6; Bsend 1 bytes=7 |"
        "1: Recv 0 bytes=1 at=10; pause; Recv 0 bytes=2; resume; Recv 0 bytes=3;"
        "Recv 0 bytes=4; pause; Recv 0 bytes=5; Recv 0 bytes=6; resume; Recv 0 bytes=7",
        "0>11 2>13 3>14 6>17, 3 unchecked; recording-gap/paused 2 at 1@11"));
    /* Like lengths allow two readings here. The one that fills the first gap would be early. */
    CU_ASSERT(
        tc_test_gives("0: Bsend 1; Bsend 1; Bsend 1; Bsend 1 at=40; Bsend 1 at=50 |"
                      "1: pause at=10; Recv 0; resume; Recv 0; Recv 0; pause; Recv 0 at=45; resume;"
                      "Recv 0 at=60",
                      "0>12 1>13 50>61, 2 unchecked; recording-gap/paused 2 at 1@10"));
}

static void requests_may_begin_or_end_in_a_pause(void) {
    CU_ASSERT(tc_test_gives(
        "0: Send 1 at=10; Send 1 at=20 | 1: Irecv 0; pause; Wait at=15; resume; Recv 0 at=25",
        "20>26, 1 unchecked; recording-gap/paused 1 at 1@1"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1 at=10; Send 1 at=20 | 1: pause; Irecv 0; resume; Recv 0 at=25; Wait",
        "10>27 20>26; (recording-gap/paused 1 at 1@0)"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1 bytes=1 at=10; Send 1 bytes=2 |"
        "1: pause; Irecv 0 bytes=1; Irecv 0 id=2 bytes=2; resume; Wait 2 at=25; Wait 1",
        "11>26L 10>27L; (recording-gap/paused 1 at 1@0)"));
    CU_ASSERT(tc_test_gives("0: Isend 1; pause; Wait; resume | 1: Recv 0 at=10",
                            "0>11; recording-gap/paused 1 at 0@1"));
    CU_ASSERT(tc_test_gives("0: pause; resume at=2; Isend 1 | 1: Recv 0 at=10",
                            "2>11; pending-request 1 at 0@2; (recording-gap/paused 1 at 0@0)"));
    CU_ASSERT(tc_test_gives("0: Send 1 bytes=1 at=10; Send 1 bytes=2 |"
                            "1: Irecv 0 bytes=1; Recv 0 bytes=2 at=15; pause; Wait; resume",
                            "11>16, 1 unchecked; recording-gap/paused 1 at 1@16"));
}

static void an_id_may_change_hands_in_a_pause(void) {
    CU_ASSERT(tc_test_gives(
        "0: Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3 at=20 |"
        "1: Irecv 0 bytes=1 at=10; Recv 0 bytes=2; pause; Wait; Irecv 0 bytes=3; resume;"
        "Wait at=30",
        "1>12, 3 unchecked; recording-gap/paused 1 at 1@12"));
    CU_ASSERT(tc_test_gives("0: Isend 1; pause; Wait; resume; Wait at=25 | 0: Isend 1 at=20 |"
                            "1: Recv 0 at=30; Recv 0",
                            "0>31 20>32; recording-gap/paused 1 at 0@1"));
}

static void a_gap_excuses_only_what_fits_its_time(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 at=1009 | 1: pause; resume at=10",
                            "no pairs, 1 unchecked; recording-gap/paused 1 at 1@0"));
    CU_ASSERT(tc_test_gives("0: Send 1 at=1012 | 1: pause; resume at=10",
                            "no pairs; pending-send 1 at 0@1012; (recording-gap/paused 1 at 1@0)"));
    CU_ASSERT(tc_test_trace_gives(
        tc_test_script("0: Send 1 at=11 | 1: pause; resume at=10"), no_tolerance,
        "no pairs; pending-send 1 at 0@11; (recording-gap/paused 1 at 1@0)"));
    CU_ASSERT(tc_test_gives("0: pause at=2000; resume at=3000 | 1: Recv 0 at=1000",
                            "no pairs, 1 unchecked; recording-gap/paused 1 at 0@2000"));
    CU_ASSERT(
        tc_test_gives("0: pause at=2000; resume at=3000 | 1: Recv 0 at=990",
                      "no pairs; pending-receive 1 at 1@991; (recording-gap/paused 1 at 0@2000)"));
}

static void a_fault_beside_a_gap_still_shows(void) {
    CU_ASSERT(tc_test_gives(
        "0: Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3; Send 1 bytes=4; Send 1 bytes=5 |"
        "1: Recv 0 bytes=1 at=10; Recv 0 bytes=3; pause; Recv 0 bytes=4; resume;"
        "Recv 0 bytes=5",
        "0>11 2>12 4>14, 1 unchecked; pending-send/lost-record 1 at 0@1; "
        "recording-gap/paused 1 at 1@12"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3; Send 1 bytes=4; Send 1 bytes=5;"
        "Send 1 bytes=6 |"
        "1: Recv 0 bytes=1 at=10; pause; Recv 0 bytes=2; resume; Recv 0 bytes=3;"
        "Recv 0 bytes=4; Recv 0 bytes=6",
        "0>11 2>13 3>14 5>15, 1 unchecked; pending-send/lost-record 1 at 0@4; "
        "recording-gap/paused 1 at 1@11"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3; Send 1 bytes=4 |"
        "1: Recv 0 bytes=1 at=10; pause; Recv 0 bytes=2; resume; Recv 0 bytes=3;"
        "Recv 0 bytes=9",
        "0>11 2>13 3>14, 1 unchecked; length-mismatch 1 at 1@14; recording-gap/paused 1 at 1@11"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1; Send 1 at=10; Send 1 at=5000; Send 1 at=9000 |"
        "1: Recv 0 at=5; pause; Recv 0 at=15; resume; Recv 0 at=5005",
        "0>6 5000>5006, 1 unchecked; pending-send 1 at 0@9000; recording-gap/paused 1 at 1@6"));
    CU_ASSERT(tc_test_gives("0: pause; resume at=10; Send 1 bytes=1 at=20 |"
                            "1: pause; resume at=10; Recv 0 bytes=2 at=21",
                            "20>22; length-mismatch 1 at 1@22; (recording-gap/paused 2 at 0@0)"));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: call MPI_Wtime | 2: pause; resume at=10",
                            "no pairs; pending-send 1 at 0@0; (recording-gap/paused 1 at 2@0)"));
    CU_ASSERT(
        tc_test_gives("0: pause; resume at=10; Send 1 at=20; Recv 1 |"
                      "1: pause; resume at=10; Send 0 at=20; Recv 0",
                      "20>22 20>22; buffering-hazard 1 at 0@20; (recording-gap/paused 2 at 0@0)"));
}

static void recording_may_start_late(void) {
    CU_ASSERT(tc_test_gives("0: call MPI_Init; Send 1; Send 1 at=20; call MPI_Finalize |"
                            "1: Recv 0 at=25; call MPI_Finalize",
                            "20>26, 1 unchecked; recording-gap/paused 1 at 1@25"));
    CU_ASSERT(tc_test_gives("0: call MPI_Init; Send 1; Send 1 at=20; call MPI_Finalize |"
                            "1: call MPI_Init; Recv 0 at=25; call MPI_Finalize",
                            "1>26; pending-send 1 at 0@20"));
    CU_ASSERT(tc_test_gives("0: resume at=10; Send 1 at=20 | 1: Recv 0 at=5; Recv 0 at=25",
                            "20>26, 1 unchecked; recording-gap/paused 1 at 0@10"));
}

static void recording_may_stop(void) {
    CU_ASSERT(tc_test_gives("0: call MPI_Init; Send 1; Send 1 at=9000; call MPI_Finalize |"
                            "1: call MPI_Init; Recv 0 at=5",
                            "1>6, 1 unchecked; recording-gap/stopped 1 at 1@5"));
    CU_ASSERT(tc_test_gives("0: call MPI_Init; Send 1; Send 1 at=9000; call MPI_Finalize |"
                            "1: call MPI_Init; Recv 0 at=5; call MPI_Finalize",
                            "1>6; pending-send 1 at 0@9000"));
    CU_ASSERT(tc_test_gives("0: call MPI_Init | 1: call MPI_Init; Recv 0 at=5; call MPI_Finalize",
                            "no pairs, 1 unchecked; recording-gap/stopped 1 at 0@0"));
    CU_ASSERT(
        tc_test_gives("0: call MPI_Init; call MPI_Iprobe at=9000 |"
                      "1: call MPI_Init; Recv 0 at=5; call MPI_Finalize",
                      "no pairs; pending-receive 1 at 1@6; (recording-gap/stopped 1 at 0@9000)"));
    CU_ASSERT(tc_test_gives(
        "0: call MPI_Init; Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3; call MPI_Finalize |"
        "1: call MPI_Init; Recv 0 bytes=1 at=5; Recv 0 bytes=3",
        "1>6 3>7; pending-send/lost-record 1 at 0@2; (recording-gap/stopped 1 at 1@6)"));
    CU_ASSERT(tc_test_gives("0: Send 1; Send 1 at=9000 | 1: Recv 0 at=5; pause",
                            "0>6, 1 unchecked; recording-gap/paused 1 at 1@6"));
}

static void collectives_are_not_compared_past_a_gap(void) {
    CU_ASSERT(tc_test_gives(
        "0: Barrier; Allreduce; Barrier | 1: Barrier; pause; Allreduce; resume; Barrier",
        "no pairs; recording-gap/paused 1 at 1@1"));
    CU_ASSERT(tc_test_gives("0: Barrier; Barrier | 1: Barrier; pause; resume; Barrier",
                            "no pairs; (recording-gap/paused 1 at 1@1)"));
    CU_ASSERT(tc_test_gives(
        "0: Barrier; Allreduce at=3; Barrier |"
        "1: Allreduce; pause at=2; Allreduce at=3; resume; Barrier",
        "no pairs; collective-mismatch/operation 1 at 1@1; recording-gap/paused 1 at 1@2"));
}

static void an_untraced_rank_excuses_its_own_messages(void) {
    CU_ASSERT(tc_test_gives("0: Send 1; Recv 1 | 1:",
                            "no pairs, 2 unchecked; untraced-process 1 at 0@0"));
    CU_ASSERT(
        tc_test_gives("0: Send 1; Send 2 | 1: | 2: call MPI_Wtime",
                      "no pairs, 1 unchecked; pending-send 1 at 0@1; untraced-process 1 at 0@0"));
    CU_ASSERT(tc_test_gives("0: Send 2 | 1: | 2: Recv 0 at=5", "0>6"));
}

static void a_call_with_no_record_excuses_one_message(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: call MPI_Mrecv at=5",
                            "no pairs, 1 unchecked; unrecorded-calls 1 at 1@5"));
    CU_ASSERT(
        tc_test_gives("0: Send 1; Send 1 | 1: call MPI_Mrecv at=5",
                      "no pairs, 1 unchecked; pending-send 1 at 0@1; unrecorded-calls 1 at 1@5"));
    CU_ASSERT(
        tc_test_gives("0: Send 1 bytes=1; Send 1 bytes=2 | 1: call MPI_Mrecv at=5; Recv 0 bytes=2",
                      "1>7, 1 unchecked; unrecorded-calls 1 at 1@5"));
    CU_ASSERT(
        tc_test_gives("0: Send 1 | 1: call MPI_Recv at=5", "no pairs; pending-send 1 at 0@0"));
    CU_ASSERT(tc_test_gives("0: Recv 1 | 1: call MPI_Mrecv at=5",
                            "no pairs; pending-receive 1 at 0@1; unrecorded-calls 1 at 1@5"));
    CU_ASSERT(tc_test_gives("0: Send 1; Recv 1 | 1: call MPI_Sendrecv",
                            "no pairs, 2 unchecked; unrecorded-calls 1 at 1@0"));
    CU_ASSERT(tc_test_recorder_gives("Score-P 8.4", "0: Send 1 | 1: call MPI_Sendrecv",
                                     "no pairs; pending-send 1 at 0@0"));
    CU_ASSERT(tc_test_gives("0: call MPI_Send_c | 1: Recv 0 at=5",
                            "no pairs, 1 unchecked; unrecorded-calls 1 at 0@0"));
}

static void eztrace_takes_an_intercommunicator_for_its_local_group(void) {
    CU_ASSERT(tc_test_recorder_gives("EZTrace",
                                     "0: call MPI_Intercomm_create; Send 0 comm=1 |"
                                     "1: call MPI_Intercomm_create; Recv 1 comm=1 at=5",
                                     "no pairs, 2 unchecked; unrecorded-calls 2 at 0@0"));
    CU_ASSERT(tc_test_gives("0: call MPI_Intercomm_create; Send 0 comm=1 |"
                            "1: call MPI_Intercomm_create; Recv 1 comm=1 at=5",
                            "no pairs; pending-receive 1 at 1@6; pending-send 1 at 0@1"));
}

static void an_open_receive_excuses_one_send(void) {
    CU_ASSERT(
        tc_test_gives("0: Send 1 | 1: Irecv", "no pairs, 1 unchecked; pending-request 1 at 1@0"));
    CU_ASSERT(
        tc_test_gives("0: Send 1; Send 1 | 1: Irecv",
                      "no pairs, 1 unchecked; pending-request 1 at 1@0; pending-send 1 at 0@1"));
    CU_ASSERT(tc_test_gives("0: Send 1 bytes=1; Send 1 bytes=2 | 1: Irecv at=5; Recv 0 bytes=2",
                            "1>7, 1 unchecked; pending-request 1 at 1@5"));
    CU_ASSERT(tc_test_gives("0: Send 1 bytes=1; Send 1 bytes=2 | 1: Recv 0 bytes=2 at=5; Irecv",
                            "1>6; pending-request 1 at 1@6; pending-send/lost-record 1 at 0@0"));
    CU_ASSERT(
        tc_test_gives("0: Send 2 | 1: Send 2 at=3 | 2: Irecv",
                      "no pairs, 1 unchecked; pending-request 1 at 2@0; pending-send 1 at 1@3"));
}

static void a_freed_receive_is_no_pending_request(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: Irecv; call MPI_Request_free",
                            "no pairs, 1 unchecked; unrecorded-calls 1 at 1@0"));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: Irecv; call MPI_Request_free; Recv 0 at=3", "0>4"));
    CU_ASSERT(tc_test_gives("0: Isend 1; call MPI_Request_free | 1: Recv 0 at=5", "0>6"));
    CU_ASSERT(tc_test_gives("0: call MPI_Request_free; Isend 1 | 1: Recv 0 at=5",
                            "1>6; pending-request 1 at 0@1"));
}

static void a_silent_wait_may_have_completed_a_receive(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: Irecv; call MPI_Wait",
                            "no pairs, 1 unchecked; unrecorded-calls 1 at 1@2"));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: call MPI_Wait; Irecv",
                            "no pairs, 1 unchecked; pending-request 1 at 1@1"));
}

static void an_invalid_envelope_is_never_pending(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 tag=2147483648 | 1: Recv 0 at=5",
                            "no pairs, 2 unchecked; tag-out-of-range 1 at 0@0"));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: Recv 7 at=5",
                            "no pairs, 2 unchecked; rank-out-of-range 1 at 1@6"));
    CU_ASSERT(tc_test_gives("0: Send 1 tag=2147483647 | 1: Recv 0 tag=2147483647 at=5",
                            "0>6; (unportable-tag 1 at 0@0)"));
}

static void a_receive_that_ends_in_a_pause_excuses_only_one_send(void) {
    CU_ASSERT(tc_test_gives(
        "0: Send 1; Send 1 at=9000 | 1: Irecv 0; pause; Wait; resume at=10",
        "no pairs, 1 unchecked; pending-send 1 at 0@9000; recording-gap/paused 1 at 1@1"));
}

static void calls_are_known_by_their_fortran_names(void) {
    const char *const unrecorded = "no pairs, 1 unchecked; unrecorded-calls 1 at 1@5";
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: call mpi_mrecv_ at=5", unrecorded));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: call MPI_MRECV at=5", unrecorded));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: call mpi_mrecv_f08_ at=5", unrecorded));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: call mpi_mrecv_mine_ at=5",
                            "no pairs; pending-send 1 at 0@0"));
}

static void a_silent_call_had_a_null_peer_if_others_of_its_kind_have_records(void) {
    CU_ASSERT(tc_test_gives("0: Barrier; Put 1; Win_flush; call MPI_Put | 1: Barrier", "no pairs"));
    CU_ASSERT(tc_test_gives("0: Barrier; Get 1; Win_flush; call MPI_Put | 1: Barrier",
                            "no pairs; unrecorded-calls 1 at 0@3"));
}

static void eztrace_may_complete_a_receive_with_any_envelope(void) {
    const char *script = "0: Send 1 | 1: Irecv 0 tag=77; Wait";
    CU_ASSERT(tc_test_recorder_gives("EZTrace", script,
                                     "no pairs, 2 unchecked; unrecorded-calls 1 at 1@2"));
    CU_ASSERT(tc_test_gives(script, "no pairs; pending-send/tag-mismatch 1 at 0@0"));
}

static void each_free_ends_one_request_of_any_thread(void) {
    CU_ASSERT(
        tc_test_gives("0: Isend 1; call MPI_Request_free at=4 |"
                      "0: Isend 1 tag=1 id=2; call MPI_Request_free | 1: Recv 0 at=9; Recv 0 tag=1",
                      "0>10 0>11"));
    CU_ASSERT(
        tc_test_gives("0: Isend 1; call MPI_Wtime at=4 |"
                      "0: Isend 1 tag=1 id=2; call MPI_Request_free | 1: Recv 0 at=9; Recv 0 tag=1",
                      "0>10 0>11; pending-request 1 at 0@0"));
}

TC_TEST_MAIN(TC_TEST(a_gap_that_hides_nothing_is_a_note),
             TC_TEST(messages_pair_on_both_sides_of_a_pause),
             TC_TEST(a_sender_may_run_ahead_of_several_pauses),
             TC_TEST(requests_may_begin_or_end_in_a_pause),
             TC_TEST(an_id_may_change_hands_in_a_pause),
             TC_TEST(a_gap_excuses_only_what_fits_its_time),
             TC_TEST(a_fault_beside_a_gap_still_shows), TC_TEST(recording_may_start_late),
             TC_TEST(recording_may_stop), TC_TEST(collectives_are_not_compared_past_a_gap),
             TC_TEST(an_untraced_rank_excuses_its_own_messages),
             TC_TEST(a_call_with_no_record_excuses_one_message),
             TC_TEST(eztrace_takes_an_intercommunicator_for_its_local_group),
             TC_TEST(an_open_receive_excuses_one_send),
             TC_TEST(a_freed_receive_is_no_pending_request),
             TC_TEST(a_silent_wait_may_have_completed_a_receive),
             TC_TEST(an_invalid_envelope_is_never_pending),
             TC_TEST(a_receive_that_ends_in_a_pause_excuses_only_one_send),
             TC_TEST(calls_are_known_by_their_fortran_names),
             TC_TEST(a_silent_call_had_a_null_peer_if_others_of_its_kind_have_records),
             TC_TEST(eztrace_may_complete_a_receive_with_any_envelope),
             TC_TEST(each_free_ends_one_request_of_any_thread))
