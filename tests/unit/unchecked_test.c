/* Gaps, untraced ranks, calls with no record and open receives, and the faults beside them.
 * timeline.h explains the notation. */
#include "timeline.h"

static void a_gap_that_hides_nothing_is_a_note(void) {
    TC_EXPECT_RANKS("0>6 20>26; (recording-gap/paused 1 at 1@6)", "s1 @20 s1",
                    "@5 r0 off @20 on @25 r0");
}

static void messages_pair_on_both_sides_of_a_pause(void) {
    TC_EXPECT_RANKS("0>6 20>26, 1 unchecked; recording-gap/paused 1 at 1@6", "s1 @10 s1 @20 s1",
                    "@5 r0 off @15 r0 on @25 r0");
    TC_EXPECT_RANKS("0>6 20>26, 1 unchecked; recording-gap/paused 1 at 0@1",
                    "s1 off @10 s1 on @20 s1", "@5 r0 @15 r0 @25 r0");
    TC_EXPECT_RANKS("0>6 30>36, 2 unchecked; recording-gap/paused 2 at 0@1",
                    "s1 off @10 s1 on @20 s1 @30 s1", "@5 r0 @15 r0 off @25 r0 on @35 r0");
    TC_EXPECT_RANKS("0>6 20>26 40>46, 2 unchecked; recording-gap/paused 2 at 1@6",
                    "s1 @10 s1 @20 s1 @30 s1 @40 s1",
                    "@5 r0 off @15 r0 on @25 r0 off @35 r0 on @45 r0");
    TC_EXPECT_RANKS("0>6 20>26 40>46, 2 unchecked; recording-gap/paused 2 at 0@1",
                    "s1 off @10 s1 on @20 s1 off @30 s1 on @40 s1",
                    "@5 r0 @15 r0 @25 r0 @35 r0 @45 r0");
}

static void a_sender_may_run_ahead_of_several_pauses(void) {
    TC_EXPECT_RANKS("0>11 2>13 3>14 6>17, 3 unchecked; recording-gap/paused 2 at 1@11",
                    "b1:1 b1:2 b1:3 b1:4 b1:5 b1:6 b1:7",
                    "@10 r0:1 off r0:2 on r0:3 r0:4 off r0:5 r0:6 on r0:7");
    /* Like lengths allow two readings here. The one that fills the first gap would be early. */
    TC_EXPECT_RANKS("0>12 1>13 50>61, 2 unchecked; recording-gap/paused 2 at 1@10",
                    "b1 b1 b1 @40 b1 @50 b1", "@10 off r0 on r0 r0 off @45 r0 on @60 r0");
}

static void requests_may_begin_or_end_in_a_pause(void) {
    TC_EXPECT_RANKS("20>26, 1 unchecked; recording-gap/paused 1 at 1@1", "@10 s1 @20 s1",
                    "R1 off @15 w0q1 on @25 r0");
    TC_EXPECT_RANKS("10>27 20>26; (recording-gap/paused 1 at 1@0)", "@10 s1 @20 s1",
                    "off R1 on @25 r0 w0q1");
    TC_EXPECT_RANKS("11>26L 10>27L; (recording-gap/paused 1 at 1@0)", "@10 s1:1 s1:2",
                    "off R1 R2 on @25 w0q2:2 w0q1:1");
    TC_EXPECT_RANKS("0>11; (recording-gap/paused 1 at 0@1)", "S1q1 off W1 on", "@10 r0");
    TC_EXPECT_RANKS("2>11; pending-request 1 at 0@2; (recording-gap/paused 1 at 0@0)",
                    "off @2 on S1q1", "@10 r0");
    TC_EXPECT_RANKS("11>16, 1 unchecked; recording-gap/paused 1 at 1@16", "@10 s1:1 s1:2",
                    "R1 @15 r0:2 off w0q1:1 on");
}

static void an_id_may_change_hands_in_a_pause(void) {
    TC_EXPECT_RANKS("1>12, 3 unchecked; recording-gap/paused 1 at 1@12", "s1:1 s1:2 @20 s1:3",
                    "@10 R1 r0:2 off w0q1:1 R1 on @30 w0q1:3");
    TC_EXPECT_RANKS("0>31 20>32; (recording-gap/paused 1 at 0@1)",
                    "S1q1 off W1 on @25 W1 | @20 S1q1", "@30 r0 r0");
}

static void a_gap_excuses_only_what_fits_its_time(void) {
    TC_EXPECT_RANKS("no pairs, 1 unchecked; recording-gap/paused 1 at 1@0", "@1009 s1",
                    "off @10 on");
    TC_EXPECT_RANKS("no pairs; pending-send 1 at 0@1012; (recording-gap/paused 1 at 1@0)",
                    "@1012 s1", "off @10 on");
    TC_EXPECT_TIMELINE("no pairs; pending-send 1 at 0@11; (recording-gap/paused 1 at 1@0)",
                       .ranks = {"@11 s1", "off @10 on"}, .options.tolerance = -1);
    TC_EXPECT_RANKS("no pairs, 1 unchecked; recording-gap/paused 1 at 0@2000", "@2000 off @3000 on",
                    "@1000 r0");
    TC_EXPECT_RANKS("no pairs; pending-receive 1 at 1@991; (recording-gap/paused 1 at 0@2000)",
                    "@2000 off @3000 on", "@990 r0");
}

static void a_fault_beside_a_gap_still_shows(void) {
    TC_EXPECT_RANKS("0>11 2>12 4>14, 1 unchecked; pending-send/lost-record 1 at 0@1; "
                    "recording-gap/paused 1 at 1@12",
                    "s1:1 s1:2 s1:3 s1:4 s1:5", "@10 r0:1 r0:3 off r0:4 on r0:5");
    TC_EXPECT_RANKS("0>11 2>13 3>14 5>15, 1 unchecked; pending-send/lost-record 1 at 0@4; "
                    "recording-gap/paused 1 at 1@11",
                    "s1:1 s1:2 s1:3 s1:4 s1:5 s1:6", "@10 r0:1 off r0:2 on r0:3 r0:4 r0:6");
    TC_EXPECT_RANKS(
        "0>11 2>13 3>14, 1 unchecked; length-mismatch 1 at 1@14; recording-gap/paused 1 at 1@11",
        "s1:1 s1:2 s1:3 s1:4", "@10 r0:1 off r0:2 on r0:3 r0:9");
    TC_EXPECT_RANKS(
        "0>6 5000>5006, 1 unchecked; pending-send 1 at 0@9000; recording-gap/paused 1 at 1@6",
        "s1 @10 s1 @5000 s1 @9000 s1", "@5 r0 off @15 r0 on @5005 r0");
    TC_EXPECT_RANKS("20>22; length-mismatch 1 at 1@22; (recording-gap/paused 2 at 0@0)",
                    "off @10 on @20 s1:1", "off @10 on @21 r0:2");
    TC_EXPECT_RANKS("no pairs; pending-send 1 at 0@0; (recording-gap/paused 1 at 2@0)", "s1",
                    "MPI_Wtime", "off @10 on");
    TC_EXPECT_RANKS("20>22 20>22; buffering-hazard 1 at 0@20; (recording-gap/paused 2 at 0@0)",
                    "off @10 on @20 s1 r1", "off @10 on @20 s0 r0");
}

static void recording_may_start_late(void) {
    TC_EXPECT_RANKS("20>26, 1 unchecked; recording-gap/paused 1 at 1@25",
                    "MPI_Init s1 @20 s1 MPI_Finalize", "@25 r0 MPI_Finalize");
    TC_EXPECT_RANKS("1>26; pending-send 1 at 0@20", "MPI_Init s1 @20 s1 MPI_Finalize",
                    "MPI_Init @25 r0 MPI_Finalize");
    TC_EXPECT_RANKS("20>26, 1 unchecked; recording-gap/paused 1 at 0@10", "@10 on @20 s1",
                    "@5 r0 @25 r0");
}

static void recording_may_stop(void) {
    TC_EXPECT_RANKS("1>6, 1 unchecked; recording-gap/stopped 1 at 1@5",
                    "MPI_Init s1 @9000 s1 MPI_Finalize", "MPI_Init @5 r0");
    TC_EXPECT_RANKS("1>6; pending-send 1 at 0@9000", "MPI_Init s1 @9000 s1 MPI_Finalize",
                    "MPI_Init @5 r0 MPI_Finalize");
    TC_EXPECT_RANKS("no pairs, 1 unchecked; recording-gap/stopped 1 at 0@0", "MPI_Init",
                    "MPI_Init @5 r0 MPI_Finalize");
    TC_EXPECT_RANKS("no pairs; pending-receive 1 at 1@6; (recording-gap/stopped 1 at 0@9000)",
                    "MPI_Init @9000 MPI_Iprobe", "MPI_Init @5 r0 MPI_Finalize");
    TC_EXPECT_RANKS("1>6 3>7; pending-send/lost-record 1 at 0@2; (recording-gap/stopped 1 at 1@6)",
                    "MPI_Init s1:1 s1:2 s1:3 MPI_Finalize", "MPI_Init @5 r0:1 r0:3");
    TC_EXPECT_RANKS("0>6, 1 unchecked; recording-gap/paused 1 at 1@6", "s1 @9000 s1", "@5 r0 off");
}

static void collectives_are_not_compared_past_a_gap(void) {
    TC_EXPECT_RANKS("no pairs; recording-gap/paused 1 at 1@1", "c0 c11 c0", "c0 off c11 on c0");
    TC_EXPECT_RANKS("no pairs; (recording-gap/paused 1 at 1@1)", "c0 c0", "c0 off on c0");
    TC_EXPECT_RANKS(
        "no pairs; collective-mismatch/operation 1 at 1@1; recording-gap/paused 1 at 1@2",
        "c0 @3 c11 c0", "c11 @2 off @3 c11 on c0");
}

static void an_untraced_rank_excuses_its_own_messages(void) {
    TC_EXPECT_RANKS("no pairs, 2 unchecked; untraced-process 1 at 0@0", "s1 r1", "");
    TC_EXPECT_RANKS("no pairs, 1 unchecked; pending-send 1 at 0@1; untraced-process 1 at 0@0",
                    "s1 s2", "", "MPI_Wtime");
    TC_EXPECT_RANKS("0>6", "s2", "", "@5 r0");
}

static void a_call_with_no_record_excuses_one_message(void) {
    TC_EXPECT_RANKS("no pairs, 1 unchecked; unrecorded-calls 1 at 1@5", "s1", "@5 MPI_Mrecv");
    TC_EXPECT_RANKS("no pairs, 1 unchecked; pending-send 1 at 0@1; unrecorded-calls 1 at 1@5",
                    "s1 s1", "@5 MPI_Mrecv");
    TC_EXPECT_RANKS("1>7, 1 unchecked; unrecorded-calls 1 at 1@5", "s1:1 s1:2",
                    "@5 MPI_Mrecv r0:2");
    TC_EXPECT_RANKS("no pairs; pending-send 1 at 0@0", "s1", "@5 MPI_Recv");
    TC_EXPECT_RANKS("no pairs; pending-receive 1 at 0@1; unrecorded-calls 1 at 1@5", "r1",
                    "@5 MPI_Mrecv");
    TC_EXPECT_RANKS("no pairs, 2 unchecked; unrecorded-calls 1 at 1@0", "s1 r1", "MPI_Sendrecv");
    TC_EXPECT_TIMELINE("no pairs; pending-send 1 at 0@0", .ranks = {"s1", "MPI_Sendrecv"},
                       .creator = "Score-P 8.4");
    TC_EXPECT_RANKS("no pairs, 1 unchecked; unrecorded-calls 1 at 0@0", "MPI_Send_c", "@5 r0");
}

static void eztrace_takes_an_intercommunicator_for_its_local_group(void) {
    TC_EXPECT_TIMELINE("no pairs, 2 unchecked; unrecorded-calls 2 at 0@0",
                       .ranks = {"MPI_Intercomm_create s0%1", "MPI_Intercomm_create @5 r1%1"},
                       .creator = "EZTrace");
    TC_EXPECT_RANKS("no pairs; pending-receive 1 at 1@6; pending-send 1 at 0@1",
                    "MPI_Intercomm_create s0%1", "MPI_Intercomm_create @5 r1%1");
}

static void an_open_receive_excuses_one_send(void) {
    TC_EXPECT_RANKS("no pairs, 1 unchecked; pending-request 1 at 1@0", "s1", "R1");
    TC_EXPECT_RANKS("no pairs, 1 unchecked; pending-send 1 at 0@1; pending-request 1 at 1@0",
                    "s1 s1", "R1");
    TC_EXPECT_RANKS("1>7, 1 unchecked; pending-request 1 at 1@5", "s1:1 s1:2", "@5 R1 r0:2");
    TC_EXPECT_RANKS("1>6; pending-send/lost-record 1 at 0@0; pending-request 1 at 1@6", "s1:1 s1:2",
                    "@5 r0:2 R1");
    TC_EXPECT_RANKS("no pairs, 1 unchecked; pending-send 1 at 1@3; pending-request 1 at 2@0", "s2",
                    "@3 s2", "R1");
}

static void a_freed_receive_is_no_pending_request(void) {
    TC_EXPECT_RANKS("no pairs, 1 unchecked; unrecorded-calls 1 at 1@0", "s1",
                    "R1 MPI_Request_free");
    TC_EXPECT_RANKS("0>4", "s1", "R1 MPI_Request_free @3 r0");
    TC_EXPECT_RANKS("0>6", "S1q1 MPI_Request_free", "@5 r0");
    TC_EXPECT_RANKS("1>6; pending-request 1 at 0@1", "MPI_Request_free S1q1", "@5 r0");
}

static void a_silent_wait_may_have_completed_a_receive(void) {
    TC_EXPECT_RANKS("no pairs, 1 unchecked; unrecorded-calls 1 at 1@2", "s1", "R1 MPI_Wait");
    TC_EXPECT_RANKS("no pairs, 1 unchecked; pending-request 1 at 1@1", "s1", "MPI_Wait R1");
}

static void an_invalid_envelope_is_never_pending(void) {
    TC_EXPECT_RANKS("no pairs, 2 unchecked; tag-out-of-range 1 at 0@0", "s1/2147483648", "@5 r0");
    TC_EXPECT_RANKS("no pairs, 2 unchecked; rank-out-of-range 1 at 1@6", "s1", "@5 r7");
    TC_EXPECT_RANKS("0>6", "s1/2147483647", "@5 r0/2147483647");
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
             TC_TEST(an_invalid_envelope_is_never_pending))
