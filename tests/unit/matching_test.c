/* Order, numbers, lost records, near misses and lengths. timeline.h explains the notation. */
#include "timeline.h"

static void receives_pair_in_posting_order(void) {
    TC_EXPECT_RANKS("0>14 1>13", "s1 s1", "@10 R1 R2 w0q2 w0q1");
    TC_EXPECT_RANKS("0>13 1>12", "s1 s1", "@10 R1 r0 w0q1");
    TC_EXPECT_RANKS("0>11 1>13", "s1 s1", "@10 r0 R1 w0q1");
}

static void each_envelope_is_a_channel(void) {
    TC_EXPECT_RANKS("1>11 0>12", "b1/1 b1/2", "@10 r0/2 r0/1");
    TC_EXPECT_RANKS("1>11 0>12", "b1 b1%1", "@10 r0%1 r0");
    TC_EXPECT_RANKS("5>11 0>12", "s2", "@5 s2", "@10 r1 r0");
}

static void times_never_decide_a_pair(void) {
    TC_EXPECT_RANKS("10>1 20>21; (receive-before-send/clock-offset 1 at 1@1)", "@10 s1 @20 s1",
                    "r0 @20 r0");
}

static void cancelled_and_null_operations_are_no_messages(void) {
    TC_EXPECT_RANKS("3>11", "S1q1 C1 s1", "@10 r0");
    TC_EXPECT_RANKS("0>11; pending-send 1 at 0@2", "S1q1 W1 s1", "@10 r0");
    TC_EXPECT_RANKS("0>14", "s1", "@10 R1 C1 r0");
    TC_EXPECT_RANKS("2>11", "s4294967295 s4294967294 s1", "@10 r0 r4294967294");
    TC_EXPECT_RANKS("1>11, 1 unchecked; rank-out-of-range 1 at 0@0", "s4294967293 s1", "@10 r0");
}

static void threads_go_in_the_order_of_their_calls(void) {
    TC_EXPECT_RANKS("0>11 5>12", "@5 s1 | s1", "@10 r0 r0");
    TC_EXPECT_RANKS("0>11 5>12", "s1 | @5 s1", "@10 r0 r0");
    TC_EXPECT_RANKS("0>21 1>12", "s1 s1", "@10 R1 r0 | @20 w0q1");
}

static void numbers_come_first(void) {
    TC_EXPECT_RANKS("0>11# 1>12#", "s1#1 s1#2", "@10 r0#1 r0#2");
    TC_EXPECT_RANKS("1>11# 0>12#; overtaken-message 1 at 1@12", "s1#1 s1#2", "@10 r0#2 r0#1");
    TC_EXPECT_TIMELINE("1>11# 0>12#", .ranks = {"s1#1 s1#2", "@10 r0#2 r0#1"},
                       .options.assertions = TC_UNORDERED);
    TC_EXPECT_TIMELINE("1>11# 0>12#; overtaken-message 1 at 1@12",
                       .ranks = {"s1#1 s1#2", "@10 r0#2 r0#1"},
                       .options.assertions = TC_UNORDERED | TC_PROMISED);
    TC_EXPECT_RANKS("0>11# 1>12#", "s1#18446744073709551615 s1#0",
                    "@10 r0#18446744073709551615 r0#0");
}

static void parameters_number_the_last_call(void) {
    TC_EXPECT_RANKS("1>11# 0>12#; overtaken-message 1 at 1@12", "s1 n1 s1 n2", "@10 r0 n2 r0 n1");
    TC_EXPECT_RANKS("0>11# 1>12#", "s1 n1 n9 s1 n2", "@10 n9 r0#1 r0 n2");
}

static void records_without_numbers_go_by_order(void) {
    TC_EXPECT_RANKS("0>11 1>12", "s1#2 s1#1", "@10 r0 r0");
    TC_EXPECT_RANKS("0>11 1>12", "s1 s1", "@10 r0#2 r0#1");
    TC_EXPECT_RANKS("0>11 2>12 1>13#", "s1 s1#7 s1", "@10 r0 r0 r0#7");
}

static void numbers_name_what_is_left(void) {
    TC_EXPECT_RANKS("1>11#; pending-send 1 at 0@0", "s1#1 s1#2", "@10 r0#2");
    TC_EXPECT_RANKS("0>12#; pending-receive 1 at 1@11", "s1#2", "@10 r0#1 r0#2");
    TC_EXPECT_RANKS(
        "0>11# 1>12#; duplicate-sequence-number 1 at 0@1; duplicate-sequence-number 1 at 1@12",
        "s1#1 s1#1", "@10 r0#1 r0#1");
    TC_EXPECT_RANKS("0>11# 1>12#", "s1#1 s1#1/5", "@10 r0#1 r0#1/5");
}

static void a_promise_pairs_by_order(void) {
    TC_EXPECT_TIMELINE("0>11P 1>12P", .ranks = {"s1 s1", "@10 r0 r0"},
                       .options.assertions = TC_UNORDERED | TC_PROMISED);
    TC_EXPECT_TIMELINE("0>11? 1>12?; overtaking-hazard 2 at 1@11", .ranks = {"s1 s1", "@10 r0 r0"},
                       .options.assertions = TC_UNORDERED);
}

static void lengths_place_a_lost_record(void) {
    TC_EXPECT_RANKS("0>11 2>12; pending-send/lost-record 1 at 0@1", "s1:1 s1:2 s1:3",
                    "@10 r0:1 r0:3");
    TC_EXPECT_RANKS("0>11 1>12; pending-send 1 at 0@2", "s1:1 s1:2 s1:3", "@10 r0:1 r0:2");
    TC_EXPECT_RANKS("0>11 1>13; pending-receive/lost-record 1 at 1@12", "s1:1 s1:3",
                    "@10 r0:1 r0:2 r0:3");
    TC_EXPECT_RANKS("0>11 1>12; pending-receive 1 at 1@13", "s1:1 s1:2", "@10 r0:1 r0:2 r0:3");
}

static void several_records_may_be_lost(void) {
    TC_EXPECT_RANKS("0>11 3>12 5>13; pending-send/lost-record 3 at 0@1",
                    "s1:1 s1:2 s1:3 s1:4 s1:5 s1:6", "@10 r0:1 r0:4 r0:6");
    TC_EXPECT_RANKS("0>11 2>12 3>13 4>15 5>16; pending-receive/lost-record 1 at 1@14; "
                    "pending-send/lost-record 1 at 0@1",
                    "s1:1 s1:2 s1:3 s1:4 s1:6 s1:7", "@10 r0:1 r0:3 r0:4 r0:5 r0:6 r0:7");
    TC_EXPECT_RANKS("0>6 20>26 40>46; pending-receive/lost-record 2 at 1@16", "s1 @20 s1 @40 s1",
                    "@5 r0 @15 r0 @25 r0 @35 r0 @45 r0");
    TC_EXPECT_RANKS(
        "0>11 2>12 3>13 4>14; length-mismatch 1 at 1@13; pending-send/lost-record 1 at 0@1",
        "s1:1 s1:2 s1:3 s1:4 s1:5", "@10 r0:1 r0:3 r0:9 r0:5");
}

static void times_place_a_lost_send(void) {
    TC_EXPECT_RANKS("0>6 20>26; pending-receive/lost-record 1 at 1@16", "s1 @20 s1",
                    "@5 r0 @15 r0 @25 r0");
    TC_EXPECT_RANKS("0>6 10>16; pending-receive 1 at 1@26", "s1 @10 s1", "@5 r0 @15 r0 @25 r0");
    /* The first early receive is named, though a later one is much earlier. */
    TC_EXPECT_RANKS("10>501 5000>5002; pending-receive/lost-record 1 at 1@9", "@10 s1 @5000 s1",
                    "@8 r0 @500 r0 @5001 r0");
}

static void clock_errors_are_no_lost_send(void) {
    TC_EXPECT_RANKS("10>9 5000>5002 6000>5999; pending-receive/lost-record 1 at 1@501; "
                    "(receive-before-send/clock-offset 2 at 1@9)",
                    "@10 s1 @5000 s1 @6000 s1", "@8 r0 @500 r0 @5001 r0 @5998 r0");
    TC_EXPECT_RANKS(
        "9000>6 9010>16; pending-receive 1 at 1@26; receive-before-send/clock-offset 2 at 1@6",
        "+9000 s1 @10 s1", "@5 r0 @15 r0 @25 r0");
    TC_EXPECT_RANKS("9000>6 9020>26; pending-receive/lost-record 1 at 1@16; "
                    "receive-before-send/clock-offset 2 at 1@6",
                    "+9000 s1:1 @20 s1:3", "@5 r0:1 @15 r0:2 @25 r0:3");
}

static void a_near_miss_differs_in_one_thing(void) {
    TC_EXPECT_RANKS("no pairs; pending-send/tag-mismatch 1 at 0@0", "s1/1", "@10 r0/2");
    TC_EXPECT_RANKS("no pairs; pending-send/communicator-mismatch 1 at 0@0", "s1", "@10 r0%1");
    TC_EXPECT_RANKS("no pairs; pending-send/peer-mismatch 1 at 0@0", "s1", "@10 r2", "MPI_Wtime");
    TC_EXPECT_RANKS("no pairs; pending-send/peer-mismatch 1 at 0@0", "s1", "MPI_Wtime", "@10 r0");
    TC_EXPECT_RANKS("no pairs; pending-receive 1 at 1@11; pending-send 1 at 0@0", "s1/1:4",
                    "@10 r0/2");
    TC_EXPECT_RANKS("no pairs; pending-receive 1 at 1@11; pending-send 1 at 0@0", "s1/1",
                    "@10 r0/2%1");
    TC_EXPECT_RANKS("no pairs; pending-send/tag-mismatch 1 at 0@0; pending-send 1 at 0@1",
                    "s1/1 s1/1", "@10 r0/2");
}

static void a_near_miss_may_lie_within_other_channels(void) {
    TC_EXPECT_RANKS("0>11 2>13 3>14; pending-send/tag-mismatch 1 at 0@1",
                    "s1:1/1 s1:2/2 s1:3/1 s1:4/2", "@10 r0:1/1 r0:2/1 r0:3/1 r0:4/2");
}

static void lengths_in_another_order_are_reordered(void) {
    TC_EXPECT_RANKS("0>11 1>12; length-mismatch/reordered 2 at 1@11", "s1:1 s1:2", "@10 r0:2 r0:1");
    TC_EXPECT_RANKS("0>11 1>12; length-mismatch 2 at 1@11", "s1:1 s1:2", "@10 r0:2 r0:3");
    TC_EXPECT_RANKS("0>11 1>12 2>13 3>14 4>15; length-mismatch/reordered 5 at 1@11",
                    "s1:1 s1:2 s1:3 s1:4 s1:5", "@10 r0:2 r0:3 r0:4 r0:5 r0:1");
    TC_EXPECT_TIMELINE("1>11L 0>12L", .ranks = {"s1:1 s1:2", "@10 r0:2 r0:1"},
                       .options.assertions = TC_UNORDERED);
}

#define SEVEN(call) call call call call call call call
#define SEVEN_PAIRS "0>21 1>22 2>23 3>24 4>25 5>26 6>27"

static void nearly_all_wrong_lengths_are_the_recorders(void) {
    TC_EXPECT_RANKS(SEVEN_PAIRS " 7>28; length-mismatch/recorder 8 at 1@21", SEVEN("s1 ") "s1",
                    "@20 " SEVEN("r0:99 ") "r0:99");
    TC_EXPECT_RANKS(SEVEN_PAIRS "; length-mismatch 7 at 1@21", SEVEN("s1 "),
                    "@20 " SEVEN("r0:99 "));
    TC_EXPECT_RANKS(SEVEN_PAIRS " 7>28 8>29 9>30; length-mismatch/recorder 9 at 1@21",
                    SEVEN("s1 ") "s1 s1 s1", "@20 " SEVEN("r0:99 ") "r0:99 r0:99 r0");
    TC_EXPECT_RANKS(SEVEN_PAIRS " 7>28 8>29; length-mismatch 8 at 1@21", SEVEN("s1 ") "s1 s1",
                    "@20 " SEVEN("r0:99 ") "r0:99 r0");
}

/* TAU records a nonblocking receive where it completes. */
static void tau_receives_have_no_posting(void) {
    TC_EXPECT_TIMELINE("1>11L 0>12L", .ranks = {"s1:1 s1:2", "@10 t0:2 t0:1"}, .creator = "TAU");
    TC_EXPECT_TIMELINE("1>3 1>3", .ranks = {"MPI_Irecv() s1 t1", "MPI_Irecv() s0 t0"},
                       .creator = "TAU");
    TC_EXPECT_TIMELINE("0>2 0>2; buffering-hazard 1 at 0@0", .ranks = {"s1 r1", "s0 r0"},
                       .creator = "TAU");
    TC_EXPECT_TIMELINE(SEVEN_PAIRS " 7>28; length-mismatch/recorder 8 at 1@21",
                       .ranks = {SEVEN("s1 ") "s1:4", "@20 " SEVEN("t0:64 ") "t0:64"},
                       .creator = "TAU");
}

/* A tag for each message, junk lengths, unsynchronized clocks and a message in flight at the end.
 */
static void apex_faults_are_one_finding_each(void) {
    TC_EXPECT_TIMELINE(
        "5000>21 5001>22 5002>23 5003>24 5004>25 5005>26 5006>27 5007>28; pending-send 1 at "
        "0@5008; receive-before-send/clock-offset 8 at 1@21; length-mismatch/recorder 8 at 1@21",
        .ranks = {"+5000 s1/1 s1/2 s1/3 s1/4 s1/5 s1/6 s1/7 s1/8 s1/9",
                  "@20 r0/1:91 r0/2:92 r0/3:93 r0/4:94 r0/5:95 r0/6:96 r0/7:97 r0/8:98"},
        .creator = "APEX");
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
             TC_TEST(tau_receives_have_no_posting), TC_TEST(apex_faults_are_one_finding_each))
