/* Order, numbers, lost records, near misses and lengths. script.h and outline.h explain the
 * notation. */
#include "outline.h"

static bool declared_gives(uint64_t assertions, const char *script, const char *outline) {
    return tc_test_trace_gives(tc_test_script(script), (tc_test_options){.assertions = assertions},
                               outline);
}

static void receives_pair_in_posting_order(void) {
    CU_ASSERT(tc_test_gives("0: Send 1; Send 1 | 1: Irecv 0 at=10; Irecv 0 id=2; Wait 2; Wait 1",
                            "0>14 1>13"));
    CU_ASSERT(tc_test_gives("0: Send 1; Send 1 | 1: Irecv 0 at=10; Recv 0; Wait", "0>13 1>12"));
    CU_ASSERT(tc_test_gives("0: Send 1; Send 1 | 1: Recv 0 at=10; Irecv 0; Wait", "0>11 1>13"));
}

static void each_envelope_is_a_channel(void) {
    CU_ASSERT(tc_test_gives("0: Bsend 1 tag=1; Bsend 1 tag=2 | 1: Recv 0 tag=2 at=10; Recv 0 tag=1",
                            "1>11 0>12"));
    CU_ASSERT(
        tc_test_gives("0: Bsend 1; Bsend 1 comm=1 | 1: Recv 0 comm=1 at=10; Recv 0", "1>11 0>12"));
    CU_ASSERT(tc_test_gives("0: Send 2 | 1: Send 2 at=5 | 2: Recv 1 at=10; Recv 0", "5>11 0>12"));
}

static void times_never_decide_a_pair(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 at=10; Send 1 at=20 | 1: Recv 0; Recv 0 at=20",
                            "10>1 20>21; (receive-before-send/clock-offset 1 at 1@1)"));
}

static void cancelled_and_null_operations_are_no_messages(void) {
    CU_ASSERT(tc_test_gives("0: Isend 1; Cancel; Send 1 | 1: Recv 0 at=10", "3>11"));
    CU_ASSERT(
        tc_test_gives("0: Isend 1; Wait; Send 1 | 1: Recv 0 at=10", "0>11; pending-send 1 at 0@2"));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: Irecv at=10; Cancel; Recv 0", "0>14"));
    CU_ASSERT(tc_test_gives(
        "0: Send 4294967295; Send 4294967294; Send 1 | 1: Recv 0 at=10; Recv 4294967294 bytes=0",
        "2>11"));
    CU_ASSERT(tc_test_gives("0: Send 4294967293; Send 1 | 1: Recv 0 at=10",
                            "1>11, 1 unchecked; rank-out-of-range 1 at 0@0"));
}

static void threads_go_in_the_order_of_their_calls(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 at=5 | 0: Send 1 | 1: Recv 0 at=10; Recv 0", "0>11 5>12"));
    CU_ASSERT(tc_test_gives("0: Send 1 | 0: Send 1 at=5 | 1: Recv 0 at=10; Recv 0", "0>11 5>12"));
    CU_ASSERT(
        tc_test_gives("0: Send 1; Send 1 | 1: Irecv 0 at=10; Recv 0 | 1: Wait at=20", "0>21 1>12"));
}

static void numbers_come_first(void) {
    CU_ASSERT(tc_test_gives(
        "0: Send 1 number=1; Send 1 number=2 | 1: Recv 0 number=1 at=10; Recv 0 number=2",
        "0>11# 1>12#"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1 number=1; Send 1 number=2 | 1: Recv 0 number=2 at=10; Recv 0 number=1",
        "1>11# 0>12#; overtaken-message 1 at 1@12"));
    CU_ASSERT(declared_gives(
        TC_UNORDERED,
        "0: Send 1 number=1; Send 1 number=2 | 1: Recv 0 number=2 at=10; Recv 0 number=1",
        "1>11# 0>12#; (could-overtake 2 at 1@11)"));
    CU_ASSERT(declared_gives(
        TC_UNORDERED | TC_PROMISED,
        "0: Send 1 number=1; Send 1 number=2 | 1: Recv 0 number=2 at=10; Recv 0 number=1",
        "1>11# 0>12#; overtaken-message 1 at 1@12; (could-overtake 2 at 1@11)"));
    CU_ASSERT(tc_test_gives("0: Send 1 number=18446744073709551615; Send 1 number=0 |"
                            "1: Recv 0 number=18446744073709551615 at=10; Recv 0 number=0",
                            "0>11# 1>12#"));
}

static void parameters_number_the_last_call(void) {
    CU_ASSERT(tc_test_gives("0: Send 1; parameter 1; Send 1; parameter 2 |"
                            "1: Recv 0 at=10; parameter 2; Recv 0; parameter 1",
                            "1>11# 0>12#; overtaken-message 1 at 1@12"));
    CU_ASSERT(tc_test_gives("0: Send 1; parameter 1; parameter 9; Send 1; parameter 2 |"
                            "1: parameter 9 at=10; Recv 0 number=1; Recv 0; parameter 2",
                            "0>11# 1>12#"));
}

static void records_without_numbers_go_by_order(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 number=2; Send 1 number=1 | 1: Recv 0 at=10; Recv 0",
                            "0>11 1>12"));
    CU_ASSERT(tc_test_gives("0: Send 1; Send 1 | 1: Recv 0 number=2 at=10; Recv 0 number=1",
                            "0>11 1>12"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1; Send 1 number=7; Send 1 | 1: Recv 0 at=10; Recv 0; Recv 0 number=7",
        "0>11 2>12 1>13#"));
}

static void numbers_name_what_is_left(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 number=1; Send 1 number=2 | 1: Recv 0 number=2 at=10",
                            "1>11#; pending-send 1 at 0@0"));
    CU_ASSERT(tc_test_gives("0: Send 1 number=2 | 1: Recv 0 number=1 at=10; Recv 0 number=2",
                            "0>12#; pending-receive 1 at 1@11"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1 number=1; Send 1 number=1 | 1: Recv 0 number=1 at=10; Recv 0 number=1",
        "0>11# 1>12#; duplicate-sequence-number 1 at 0@1; duplicate-sequence-number 1 at 1@12"));
    CU_ASSERT(tc_test_gives("0: Send 1 number=1; Send 1 tag=5 number=1 |"
                            "1: Recv 0 number=1 at=10; Recv 0 tag=5 number=1",
                            "0>11# 1>12#"));
}

static void a_promise_pairs_by_order(void) {
    CU_ASSERT(declared_gives(TC_UNORDERED | TC_PROMISED,
                             "0: Send 1; Send 1 | 1: Recv 0 at=10; Recv 0",
                             "0>11P 1>12P; (could-overtake 2 at 1@11)"));
    CU_ASSERT(declared_gives(TC_UNORDERED, "0: Send 1; Send 1 | 1: Recv 0 at=10; Recv 0",
                             "0>11? 1>12?; overtaking-hazard 2 at 1@11"));
}

static void lengths_place_a_lost_record(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3 |"
                            "1: Recv 0 bytes=1 at=10; Recv 0 bytes=3",
                            "0>11 2>12; pending-send/lost-record 1 at 0@1"));
    CU_ASSERT(tc_test_gives("0: Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3 |"
                            "1: Recv 0 bytes=1 at=10; Recv 0 bytes=2",
                            "0>11 1>12; pending-send 1 at 0@2"));
    CU_ASSERT(tc_test_gives("0: Send 1 bytes=1; Send 1 bytes=3 |"
                            "1: Recv 0 bytes=1 at=10; Recv 0 bytes=2; Recv 0 bytes=3",
                            "0>11 1>13; pending-receive/lost-record 1 at 1@12"));
    CU_ASSERT(tc_test_gives("0: Send 1 bytes=1; Send 1 bytes=2 |"
                            "1: Recv 0 bytes=1 at=10; Recv 0 bytes=2; Recv 0 bytes=3",
                            "0>11 1>12; pending-receive 1 at 1@13"));
}

static void several_records_may_be_lost(void) {
    CU_ASSERT(tc_test_gives(
        "0: Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3; Send 1 bytes=4; Send 1 bytes=5;"
        "Send 1 bytes=6 | 1: Recv 0 bytes=1 at=10; Recv 0 bytes=4; Recv 0 bytes=6",
        "0>11 3>12 5>13; pending-send/lost-record 3 at 0@1"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3; Send 1 bytes=4; Send 1 bytes=6;"
        "Send 1 bytes=7 |"
        "1: Recv 0 bytes=1 at=10; Recv 0 bytes=3; Recv 0 bytes=4; Recv 0 bytes=5;"
        "Recv 0 bytes=6; Recv 0 bytes=7",
        "0>11 2>12 3>13 4>15 5>16; pending-receive/lost-record 1 at 1@14; "
        "pending-send/lost-record 1 at 0@1"));
    CU_ASSERT(
        tc_test_gives("0: Send 1; Send 1 at=20; Send 1 at=40 |"
                      "1: Recv 0 at=5; Recv 0 at=15; Recv 0 at=25; Recv 0 at=35; Recv 0 at=45",
                      "0>6 20>26 40>46; pending-receive/lost-record 2 at 1@16"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3; Send 1 bytes=4; Send 1 bytes=5 |"
        "1: Recv 0 bytes=1 at=10; Recv 0 bytes=3; Recv 0 bytes=9; Recv 0 bytes=5",
        "0>11 2>12 3>13 4>14; length-mismatch 1 at 1@13; pending-send/lost-record 1 at 0@1"));
}

static void times_place_a_lost_send(void) {
    CU_ASSERT(tc_test_gives("0: Send 1; Send 1 at=20 | 1: Recv 0 at=5; Recv 0 at=15; Recv 0 at=25",
                            "0>6 20>26; pending-receive/lost-record 1 at 1@16"));
    CU_ASSERT(tc_test_gives("0: Send 1; Send 1 at=10 | 1: Recv 0 at=5; Recv 0 at=15; Recv 0 at=25",
                            "0>6 10>16; pending-receive 1 at 1@26"));
    /* The first early receive is named, though a later one is much earlier. */
    CU_ASSERT(tc_test_gives(
        "0: Send 1 at=10; Send 1 at=5000 | 1: Recv 0 at=8; Recv 0 at=500; Recv 0 at=5001",
        "10>501 5000>5002; pending-receive/lost-record 1 at 1@9"));
}

static void clock_errors_are_no_lost_send(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 at=10; Send 1 at=5000; Send 1 at=6000 |"
                            "1: Recv 0 at=8; Recv 0 at=500; Recv 0 at=5001; Recv 0 at=5998",
                            "10>9 5000>5002 6000>5999; pending-receive/lost-record 1 at 1@501; "
                            "(receive-before-send/clock-offset 2 at 1@9)"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1 skew=9000; Send 1 at=10 | 1: Recv 0 at=5; Recv 0 at=15; Recv 0 at=25",
        "9000>6 9010>16; pending-receive 1 at 1@26; receive-before-send/clock-offset 2 at 1@6"));
    CU_ASSERT(tc_test_gives("0: Send 1 bytes=1 skew=9000; Send 1 bytes=3 at=20 |"
                            "1: Recv 0 bytes=1 at=5; Recv 0 bytes=2 at=15; Recv 0 bytes=3 at=25",
                            "9000>6 9020>26; pending-receive/lost-record 1 at 1@16; "
                            "receive-before-send/clock-offset 2 at 1@6"));
}

static void a_near_miss_differs_in_one_thing(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 tag=1 | 1: Recv 0 tag=2 at=10",
                            "no pairs; pending-send/tag-mismatch 1 at 0@0"));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: Recv 0 comm=1 at=10",
                            "no pairs; pending-send/communicator-mismatch 1 at 0@0"));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: Recv 2 at=10 | 2: call MPI_Wtime",
                            "no pairs; pending-send/peer-mismatch 1 at 0@0"));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: call MPI_Wtime | 2: Recv 0 at=10",
                            "no pairs; pending-send/peer-mismatch 1 at 0@0"));
    CU_ASSERT(tc_test_gives("0: Send 1 tag=1 bytes=4 | 1: Recv 0 tag=2 at=10",
                            "no pairs; pending-receive 1 at 1@11; pending-send 1 at 0@0"));
    CU_ASSERT(tc_test_gives("0: Send 1 tag=1 | 1: Recv 0 tag=2 comm=1 at=10",
                            "no pairs; pending-receive 1 at 1@11; pending-send 1 at 0@0"));
    CU_ASSERT(tc_test_gives("0: Send 1 tag=1; Send 1 tag=1 | 1: Recv 0 tag=2 at=10",
                            "no pairs; pending-send/tag-mismatch 1 at 0@0; pending-send 1 at 0@1"));
}

static void a_near_miss_may_lie_within_other_channels(void) {
    CU_ASSERT(
        tc_test_gives("0: Send 1 tag=1 bytes=1; Send 1 tag=2 bytes=2; Send 1 tag=1 bytes=3;"
                      "Send 1 tag=2 bytes=4 |"
                      "1: Recv 0 tag=1 bytes=1 at=10; Recv 0 tag=1 bytes=2; Recv 0 tag=1 bytes=3;"
                      "Recv 0 tag=2 bytes=4",
                      "0>11 2>13 3>14; pending-send/tag-mismatch 1 at 0@1"));
}

static void lengths_in_another_order_are_reordered(void) {
    CU_ASSERT(
        tc_test_gives("0: Send 1 bytes=1; Send 1 bytes=2 | 1: Recv 0 bytes=2 at=10; Recv 0 bytes=1",
                      "0>11 1>12; length-mismatch/reordered 2 at 1@11"));
    CU_ASSERT(
        tc_test_gives("0: Send 1 bytes=1; Send 1 bytes=2 | 1: Recv 0 bytes=2 at=10; Recv 0 bytes=3",
                      "0>11 1>12; length-mismatch 2 at 1@11"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3; Send 1 bytes=4; Send 1 bytes=5 |"
        "1: Recv 0 bytes=2 at=10; Recv 0 bytes=3; Recv 0 bytes=4; Recv 0 bytes=5;"
        "Recv 0 bytes=1",
        "0>11 1>12 2>13 3>14 4>15; length-mismatch/reordered 5 at 1@11"));
    CU_ASSERT(declared_gives(
        TC_UNORDERED, "0: Send 1 bytes=1; Send 1 bytes=2 | 1: Recv 0 bytes=2 at=10; Recv 0 bytes=1",
        "1>11L 0>12L; could-overtake/length 2 at 1@11"));
}

#define SEVEN_PAIRS "0>21 1>22 2>23 3>24 4>25 5>26 6>27"

static void nearly_all_wrong_lengths_are_the_recorders(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 times=8 | 1: Recv 0 bytes=99 at=20 times=8",
                            SEVEN_PAIRS " 7>28; length-mismatch/recorder 8 at 1@21"));
    CU_ASSERT(tc_test_gives("0: Send 1 times=7 | 1: Recv 0 bytes=99 at=20 times=7",
                            SEVEN_PAIRS "; length-mismatch 7 at 1@21"));
    CU_ASSERT(tc_test_gives("0: Send 1 times=10 | 1: Recv 0 bytes=99 at=20 times=9; Recv 0",
                            SEVEN_PAIRS " 7>28 8>29 9>30; length-mismatch/recorder 9 at 1@21"));
    CU_ASSERT(tc_test_gives("0: Send 1 times=9 | 1: Recv 0 bytes=99 at=20 times=8; Recv 0",
                            SEVEN_PAIRS " 7>28 8>29; length-mismatch 8 at 1@21"));
}

/* TAU records a nonblocking receive where it completes. */
static void tau_receives_have_no_posting(void) {
    CU_ASSERT(tc_test_recorder_gives("TAU",
                                     "0: Send 1 bytes=1; Send 1 bytes=2 |"
                                     "1: Recv 0 MPI_Wait bytes=2 at=10; Recv 0 MPI_Wait bytes=1",
                                     "1>11L 0>12L"));
    CU_ASSERT(tc_test_recorder_gives("TAU",
                                     "0: call MPI_Irecv(); Send 1; Recv 1 MPI_Wait |"
                                     "1: call MPI_Irecv(); Send 0; Recv 0 MPI_Wait",
                                     "1>3 1>3"));
    CU_ASSERT(tc_test_recorder_gives("TAU", "0: Send 1; Recv 1 | 1: Send 0; Recv 0",
                                     "0>2 0>2; buffering-hazard 1 at 0@0"));
    CU_ASSERT(tc_test_recorder_gives(
        NULL, "0: Send 1 times=7; Send 1 bytes=4 | 1: Recv 0 MPI_Wait bytes=64 at=20 times=8",
        SEVEN_PAIRS " 7>28; length-mismatch/recorder 8 at 1@21"));
}

/* A tag for each message, junk lengths, unsynchronized clocks and a message in flight at the end.
 */
static void apex_faults_are_one_finding_each(void) {
    CU_ASSERT(tc_test_recorder_gives(
        "APEX",
        "0: Send 1 tag=1 skew=5000; Send 1 tag=2; Send 1 tag=3; Send 1 tag=4; Send 1 tag=5;"
        "Send 1 tag=6; Send 1 tag=7; Send 1 tag=8; Send 1 tag=9 |"
        "1: Recv 0 tag=1 bytes=91 at=20; Recv 0 tag=2 bytes=92; Recv 0 tag=3 bytes=93;"
        "Recv 0 tag=4 bytes=94; Recv 0 tag=5 bytes=95; Recv 0 tag=6 bytes=96;"
        "Recv 0 tag=7 bytes=97; Recv 0 tag=8 bytes=98",
        "5000>21 5001>22 5002>23 5003>24 5004>25 5005>26 5006>27 5007>28; pending-send 1 at "
        "0@5008; receive-before-send/clock-offset 8 at 1@21; length-mismatch/recorder 8 at 1@21"));
}

static void what_lengths_leave_over_is_a_pair_with_unequal_lengths(void) {
    CU_ASSERT(declared_gives(
        TC_UNORDERED,
        "0: Send 1 bytes=1; Send 1 bytes=2; Send 1 bytes=3 |"
        "1: Recv 0 bytes=2 at=10; Recv 0 bytes=1; Recv 0 bytes=9",
        "1>11L 0>12L 2>13; length-mismatch 1 at 1@13; could-overtake/length 3 at 1@11"));
    CU_ASSERT(
        declared_gives(TC_UNORDERED,
                       "0: Send 1 bytes=1; Send 1 bytes=2 |"
                       "1: Recv 0 bytes=2 at=10; Recv 0 bytes=1; Recv 0 bytes=9",
                       "1>11L 0>12L; pending-receive 1 at 1@13; could-overtake/length 2 at 1@11"));
}

#define RACING_SENDS "0: Send 1 bytes=1 until=5; Send 1 bytes=3 at=7 | 0: Send 1 bytes=2 at=2 |"

static void lengths_place_a_record_that_racing_threads_lost(void) {
    CU_ASSERT(tc_test_gives(RACING_SENDS "1: Recv 0 bytes=2 at=10; Recv 0 bytes=3",
                            "2>11L 7>12L; pending-send 1 at 0@0"));
    CU_ASSERT(tc_test_gives(RACING_SENDS "1: Recv 0 bytes=2 at=10; Recv 0 bytes=1",
                            "2>11L 0>12L; pending-send 1 at 0@7"));
}

/* The reader hands so many records for one peer over without a copy. */
static void a_long_channel_keeps_every_record(void) {
    CU_ASSERT(tc_test_yields("0: Send 1 times=70000 | 1: Recv 0 times=70000", ""));
    CU_ASSERT(
        tc_test_yields("0: Send 1 times=70000 | 1: Recv 0 times=69998", "pending-send 2 on 0"));
}

TC_TEST_MAIN(TC_TEST(receives_pair_in_posting_order), TC_TEST(each_envelope_is_a_channel),
             TC_TEST(times_never_decide_a_pair),
             TC_TEST(cancelled_and_null_operations_are_no_messages),
             TC_TEST(threads_go_in_the_order_of_their_calls), TC_TEST(numbers_come_first),
             TC_TEST(parameters_number_the_last_call), TC_TEST(records_without_numbers_go_by_order),
             TC_TEST(numbers_name_what_is_left), TC_TEST(a_promise_pairs_by_order),
             TC_TEST(lengths_place_a_lost_record), TC_TEST(several_records_may_be_lost),
             TC_TEST(times_place_a_lost_send), TC_TEST(clock_errors_are_no_lost_send),
             TC_TEST(a_near_miss_differs_in_one_thing),
             TC_TEST(a_near_miss_may_lie_within_other_channels),
             TC_TEST(lengths_in_another_order_are_reordered),
             TC_TEST(nearly_all_wrong_lengths_are_the_recorders),
             TC_TEST(tau_receives_have_no_posting), TC_TEST(apex_faults_are_one_finding_each),
             TC_TEST(what_lengths_leave_over_is_a_pair_with_unequal_lengths),
             TC_TEST(lengths_place_a_record_that_racing_threads_lost),
             TC_TEST(a_long_channel_keeps_every_record))
