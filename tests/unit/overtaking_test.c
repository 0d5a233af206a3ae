/* Unordered communicators, racing threads and sequence numbers. */
#include "builder_state.h"
#include "outline.h"

#include <string.h>

static const tc_test_options unordered = {.assertions = TC_UNORDERED}, plain = {0};
static const char hint[] = "mpi_assert_allow_overtaking",
                  promise[] = "scorep_deterministic_matching";
static const char burst[] = "0: Send 1 comm=1; Send 1 comm=1 | 1: Recv 0 comm=1; Recv 0 comm=1";
static const char two_in_doubt[] = "overtaking-hazard 2 on 1";

static bool yields(const char *script, tc_test_options options, const char *outline) {
    return tc_test_trace_yields(tc_test_script(script), options, outline);
}

/* The summary's two counts, and the `basis` column from top to bottom. */
static bool pairs_are(const char *script, tc_test_options options, uint64_t undetermined,
                      uint64_t could_overtake, const char *bases) {
    tc_test_result *result = tc_test_check(tc_test_script(script), options);
    char *csv = tc_test_render(result, "pairs"), *rest, found[256] = "";
    strtok_r(csv, "\n", &rest);
    for (const char *line; (line = strtok_r(NULL, "\n", &rest));)
        snprintf(found + strlen(found), sizeof found - strlen(found), "%s%s", *found ? " " : "",
                 strrchr(line, ',') + 1);
    const tc_summary summary = result->report.summary;
    const bool agrees = strcmp(found, bases) == 0 && summary.undetermined == undetermined &&
                        summary.could_overtake == could_overtake && !summary.length_mismatches;
    if (!agrees)
        printf("\n    found %u, %u, \"%s\"", (unsigned)summary.undetermined,
               (unsigned)summary.could_overtake, found);
    free(csv);
    tc_test_result_free(result);
    return agrees;
}

static void the_option_declares_the_assertion(void) {
    CU_ASSERT(yields(burst, unordered, two_in_doubt));
    CU_ASSERT(yields(burst, plain, ""));
}

static bool attribute_yields(uint32_t comm, const char *name, const char *value,
                             tc_test_options options, const char *outline) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 3});
    tc_test_declare_by_attribute(tc_test_rank(trace, 2), comm, name, value);
    return tc_test_trace_yields(tc_test_play(trace, burst), options, outline);
}

static bool parameter_yields(const char *comm, const char *name, tc_test_options options,
                             const char *outline) {
    tc_test_trace *trace = tc_test_script(burst);
    tc_test_declare_by_parameter(tc_test_rank(trace, 1), comm, name);
    return tc_test_trace_yields(trace, options, outline);
}

static void any_member_can_declare_it_in_the_trace(void) {
    CU_ASSERT(attribute_yields(TC_TEST_HALO, hint, "true", plain, two_in_doubt));
    CU_ASSERT(attribute_yields(TC_TEST_HALO, hint, "false", plain, ""));
    CU_ASSERT(attribute_yields(TC_TEST_WORLD, hint, "true", plain, ""));
    CU_ASSERT(parameter_yields("halo", hint, plain, two_in_doubt));
    CU_ASSERT(parameter_yields("hal", hint, plain, ""));
}

static void the_promise_settles_pairs(void) {
    CU_ASSERT(pairs_are(burst, (tc_test_options){.assertions = TC_UNORDERED | TC_PROMISED}, 0, 2,
                        "promised promised"));
    CU_ASSERT(pairs_are(burst, unordered, 2, 2, "undetermined undetermined"));
    CU_ASSERT(attribute_yields(TC_TEST_HALO, promise, "true", unordered, ""));
    CU_ASSERT(attribute_yields(TC_TEST_WORLD, promise, "true", unordered, two_in_doubt));
    CU_ASSERT(parameter_yields("halo", promise, unordered, ""));
    CU_ASSERT(parameter_yields("MPI_COMM_WORLD", promise, unordered, two_in_doubt));
}

static void the_finding_shows_two_messages_that_could_swap(void) {
    tc_test_result *result = tc_test_check(tc_test_script(burst), unordered);
    const tc_finding *found = tc_test_finding(result, "overtaking-hazard");
    CU_ASSERT_FATAL(found && found->step_count == 4);
    CU_ASSERT(found->severity == TC_ERROR && found->blame == TC_PROGRAM);
    CU_ASSERT_STRING_EQUAL(found->communicator, "halo");
    for (int i = 0; i < 4; i++)
        CU_ASSERT(found->steps[i].rank == i / 2 && found->steps[i].source.number == 2U + i % 2 * 3);
    tc_test_result_free(result);
}

/* Whether what the three ranks do between two like messages from rank 0 to rank 1 orders them. */
static bool orders(const char *sender, const char *receiver, const char *third) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 3});
    const uint32_t left = tc_test_comm(trace, "left", 1, NULL);
    tc_test_intercomm(trace, "bridge", left, tc_test_comm(trace, "right", 2, (uint64_t[]){1, 2}));
    tc_test_act(tc_test_rank(trace, 0), "Send 1 tag=9; %s; Send 1 tag=9", sender);
    tc_test_act(tc_test_rank(trace, 1), "Recv 0 tag=9; %s; Recv 0 tag=9", receiver);
    tc_test_act(tc_test_rank(trace, 2), "%s", third);
    tc_test_result *result = tc_test_check(trace, unordered);
    const bool is_ordered = !result->report.summary.could_overtake;
    CU_ASSERT(tc_test_finds(result, is_ordered ? "" : two_in_doubt));
    tc_test_result_free(result);
    return is_ordered;
}

static bool collective_orders(const char *call) {
    return orders(call, call, call);
}

static void replies_and_relays_order_messages(void) {
    CU_ASSERT(orders("Recv 1", "Send 0", ""));
    CU_ASSERT(!orders("Send 1", "Recv 0", ""));
    CU_ASSERT(orders("Recv 2", "Send 2", "Recv 1; Send 0"));
    CU_ASSERT(!orders("Recv 2", "Send 2", "Send 0; Recv 1"));
    CU_ASSERT(!orders("Recv 2", "Send 2", "Sendrecv 0 1"));
    CU_ASSERT(orders("Irecv 1; Test", "Isend 0; Wait", ""));
    CU_ASSERT(!orders("call work at=5000", "call work at=5000", ""));
}

static void a_collective_orders_them_if_the_sender_waits_for_the_receiver(void) {
    const char *const ordering[] = {"Barrier",  "Allreduce", "Allgather",
                                    "Alltoall", "Bcast 1",   "Scatter 1",
                                    "Reduce 0", "Gather 0",  "Ibarrier; Wait"};
    const char *const others[] = {
        "Bcast 0",    "Bcast 2",   "Scatter 0",         "Reduce 1",
        "Reduce 2",   "Gather 1",  "Gatherv 0",         "Scatterv 1",
        "Allgatherv", "Alltoallv", "Alltoallw",         "Reduce_scatter",
        "Scan",       "Exscan",    "Allreduce bytes=0", "Bcast 1 bytes=0",
        "Win_fence",  "Comm_dup",  "Neighbor_alltoall", "Ineighbor_alltoall; Wait"};
    for (size_t i = 0; i < TC_LENGTH(ordering); i++)
        CU_ASSERT(collective_orders(ordering[i]));
    for (size_t i = 0; i < TC_LENGTH(others); i++)
        CU_ASSERT(!collective_orders(others[i]));
    CU_ASSERT(yields("0: Recv 1; Scan; Recv 1 | 1: Send 0; Scan; Send 0", unordered, ""));
    CU_ASSERT(yields("0: Send 1; Ibarrier; Send 1; Wait | 1: Recv 0; Ibarrier; Wait; Recv 0",
                     unordered, two_in_doubt));
}

static void an_intercommunicator_orders_only_across_its_groups(void) {
    CU_ASSERT(collective_orders("Barrier comm=4"));
    CU_ASSERT(
        orders("Bcast 0 comm=4", "Bcast 4294967294 comm=4", "Bcast 4294967293 comm=4 bytes=0"));
    CU_ASSERT(
        !orders("Bcast 1 comm=4", "Bcast 4294967293 comm=4 bytes=0", "Bcast 4294967294 comm=4"));
    CU_ASSERT(orders("Recv 0 comm=4", "Send 0 comm=4", ""));

    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 3});
    const uint32_t both = tc_test_comm(trace, "both", 2, NULL);
    tc_test_intercomm(trace, "bridge", both, tc_test_comm(trace, "third", 1, (uint64_t[]){2}));
    tc_test_play(trace, "0: Send 1; Barrier comm=4; Send 1 | 1: Recv 0; Barrier comm=4; Recv 0 |"
                        "2: Barrier comm=4");
    CU_ASSERT(tc_test_trace_yields(trace, unordered, two_in_doubt));
}

static void synchronous_sends_order_them_for_one_receive_at_a_time(void) {
    CU_ASSERT(yields("0: Ssend 1; Send 1 | 1: Recv 0; Recv 0", unordered, ""));
    CU_ASSERT(yields("0: Send 1; Ssend 1 | 1: Recv 0; Recv 0", unordered, two_in_doubt));
    CU_ASSERT(yields("0: Issend 1; Wait; Issend 1; Wait | 1: Irecv 0; Wait; Irecv 0; Wait",
                     unordered, ""));
    CU_ASSERT(yields("0: Issend 1; Issend 1 id=2; Waitall 1 2 | 1: Recv 0; Recv 0", unordered,
                     two_in_doubt));
    CU_ASSERT(yields("0: Ssend 1; Ssend 1 | 1: Irecv 0; Irecv 0 id=2; Waitall 1 2", unordered,
                     two_in_doubt));
    CU_ASSERT(orders("Ssend 1", "Recv 0", ""));
}

/* TAU records a nonblocking receive only where it completes. */
static void a_receive_with_no_record_of_its_posting_may_have_been_first(void) {
    const char *const calls[] = {"MPI_Wait", "MPI_Recv"};
    for (int i = 0; i < 2; i++) {
        tc_test_trace *trace = tc_test_script("0: Ssend 1; Ssend 1; Ssend 1 | 1: Recv 0; Recv 0");
        tc_test_recv(tc_test_rank(trace, 1), (tc_test_message){.bytes = 8, .call = calls[i]});
        tc_test_result *result = tc_test_check(trace, unordered);
        CU_ASSERT_EQUAL(result->report.summary.undetermined, i ? 0 : 3);
        tc_test_result_free(result);
    }
}

static void the_basis_says_what_decided_each_pair(void) {
    CU_ASSERT(pairs_are(burst, plain, 0, 0, "order order"));
    CU_ASSERT(pairs_are("0: Send 1; Send 1 tag=2 | 1: Recv 0; Recv 0 tag=2", unordered, 0, 0,
                        "order order"));
    CU_ASSERT(pairs_are("0: Send 1; Send 1 bytes=9 | 1: Recv 0 bytes=9; Recv 0", unordered, 0, 2,
                        "length length"));
    CU_ASSERT(pairs_are("0: Send 1; Recv 1; Send 1 bytes=9 | 1: Recv 0; Send 0; Recv 0 bytes=9",
                        unordered, 0, 0, "order order order"));
    CU_ASSERT(pairs_are("0: Send 1; Send 1 bytes=9; Send 1 | 1: Recv 0 bytes=9; Recv 0; Recv 0",
                        unordered, 2, 3, "undetermined length undetermined"));
    CU_ASSERT(pairs_are("0: Send 1 number=1; Send 1 number=2 | 1: Recv 0 number=2; Recv 0 number=1",
                        unordered, 0, 2, "sequence sequence"));
    CU_ASSERT(pairs_are("0: Send 1 number=1; Send 1 number=2 | 1: Recv 0; Recv 0", unordered, 2, 2,
                        "undetermined undetermined"));
    CU_ASSERT(pairs_are("0: Send 1 number=1; Send 1 | 1: Recv 0; Recv 0 number=1", unordered, 0, 2,
                        "sequence order"));
}

static void a_pair_that_its_length_settles_orders_others(void) {
    CU_ASSERT(pairs_are("0: Send 1; Ssend 1 bytes=9; Send 1 | 1: Recv 0; Recv 0 bytes=9; Recv 0",
                        unordered, 0, 3, "length length length"));
    CU_ASSERT(pairs_are("0: Send 1; Send 1 bytes=9; Send 1 | 1: Recv 0; Recv 0 bytes=9; Recv 0",
                        unordered, 2, 3, "undetermined length undetermined"));
}

static void receives_that_complete_out_of_order_are_not_early(void) {
    const char *script = "0: Send 1; Recv 1; Send 1 at=5000 |"
                         "1: Irecv 0; Irecv 0 id=2; Test 2; Send 0; Wait 1 until=6000";
    CU_ASSERT(pairs_are(script, unordered, 0, 0, "order order order"));
    CU_ASSERT(yields(script, unordered, "buffering-hazard 1 on 0-1"));
    CU_ASSERT(yields(script, plain, "causal-cycle 1 on 0-1"));
    /* The test ends on the tick at which the wait begins. */
    CU_ASSERT(
        yields("0: Send 1; Send 1 at=5000 | 1: Irecv 0; Irecv 0 id=2; Test 2; Wait 1 until=6000",
               unordered, "overtaking-hazard 1 on 1, overtaking-hazard 1 on 1"));
}

static void a_send_that_nobody_received_could_have_been(void) {
    CU_ASSERT(yields("0: Send 1; Send 1 | 1: Recv 0", unordered,
                     "overtaking-hazard 1 on 1, pending-send 1 on 0"));
    CU_ASSERT(
        yields("0: Send 1; Recv 1; Send 1 | 1: Recv 0; Send 0", unordered, "pending-send 1 on 0"));
}

static tc_test_result *check_ring(uint32_t ranks, const char *of_rank_0) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = ranks});
    for (uint32_t rank = 0; rank < ranks; rank++) {
        tc_test_thread *thread = tc_test_rank(trace, rank);
        for (uint32_t lap = 0; rank && lap < 3; lap++)
            tc_test_act(thread, "Recv %u; Send %u", rank - 1, (rank + 1) % ranks);
        if (!rank) tc_test_act(thread, "%s", of_rank_0);
        tc_test_end_thread(thread);
    }
    return tc_test_check(trace, unordered);
}

static void one_token_in_a_large_ring_is_never_in_doubt(void) {
    tc_test_result *one = check_ring(1000, "Send 1; Recv 999; Send 1; Recv 999; Send 1; Recv 999");
    CU_ASSERT(one->report.summary.matched == 3000 && !one->report.summary.could_overtake);
    tc_test_result_free(one);
    tc_test_result *two = check_ring(10, "Send 1; Recv 9; Send 1; Send 1; Recv 9; Recv 9");
    CU_ASSERT_EQUAL(two->report.summary.undetermined, 20);
    tc_test_result_free(two);
}

/* Rank 0 hands every other rank some work, and then takes all their answers. */
static uint64_t undetermined_in_hub(uint32_t ranks, bool through_last_rank, bool waits) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = ranks});
    const uint32_t last = ranks - 1;
    tc_test_thread *hub = tc_test_rank(trace, 0), *relay = tc_test_rank(trace, last);
    for (uint32_t round = 0; round < 3; round++) {
        for (uint32_t rank = 1; rank < last; rank++) {
            tc_test_send(hub, (tc_test_message){.peer = rank});
            tc_test_recv(tc_test_rank(trace, rank), (tc_test_message){.peer = 0});
            if (waits)
                tc_test_send(tc_test_rank(trace, rank),
                             (tc_test_message){.peer = through_last_rank ? last : 0});
        }
        for (uint32_t rank = 1; waits && rank < last; rank++)
            tc_test_recv(through_last_rank ? relay : hub, (tc_test_message){.peer = rank});
        if (!through_last_rank) continue;
        tc_test_send(relay, (tc_test_message){.peer = 0});
        tc_test_recv(hub, (tc_test_message){.peer = last});
    }
    tc_test_result *result = tc_test_check(trace, unordered);
    const uint64_t undetermined = result->report.summary.undetermined;
    tc_test_result_free(result);
    return undetermined;
}

static void a_hub_that_waits_for_its_answers_is_never_in_doubt(void) {
    CU_ASSERT_EQUAL(undetermined_in_hub(400, false, true), 0);
    CU_ASSERT_EQUAL(undetermined_in_hub(400, true, true), 0);
    CU_ASSERT_EQUAL(undetermined_in_hub(10, false, false), 8 * 3);
}

/* All ranks pass a message around a ring. Then they report to the last rank, which answers them. */
static uint64_t undetermined_with_coordinator(uint32_t ranks, uint32_t first_to_report) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = ranks + 1});
    tc_test_thread *coordinator = tc_test_rank(trace, ranks);
    for (uint32_t round = 0; round < 2; round++) {
        for (uint32_t rank = 0; rank < ranks; rank++) {
            tc_test_thread *thread = tc_test_rank(trace, rank);
            tc_test_act(thread, "Sendrecv %u %u", (rank + 1) % ranks, (rank + ranks - 1) % ranks);
            if (rank < first_to_report) continue;
            tc_test_act(thread, "Send %u; Recv %u", ranks, ranks);
            tc_test_recv(coordinator, (tc_test_message){.peer = rank, .bytes = 8});
        }
        for (uint32_t rank = first_to_report; rank < ranks; rank++)
            tc_test_send(coordinator, (tc_test_message){.peer = rank, .bytes = 8});
    }
    tc_test_result *result = tc_test_check(trace, unordered);
    const uint64_t undetermined = result->report.summary.undetermined;
    tc_test_result_free(result);
    return undetermined;
}

static void a_barrier_made_of_messages_orders_many_ranks(void) {
    CU_ASSERT_EQUAL(undetermined_with_coordinator(400, 0), 0);
    CU_ASSERT_EQUAL(undetermined_with_coordinator(400, 1), 4);
}

/* Ranks 0 and 2 talk at length between the two messages, and never hear from rank 1. */
static tc_test_result *check_after(uint32_t exchanges) {
    tc_test_trace *trace = tc_test_script("0: Send 1 | 1: Recv 0; Send 3; Recv 0 | 2: | 3: Recv 1");
    for (uint32_t i = 0; i < exchanges; i++) {
        tc_test_act(tc_test_rank(trace, 0), "Send 2; Recv 2");
        tc_test_act(tc_test_rank(trace, 2), "Recv 0; Send 0");
    }
    tc_test_act(tc_test_rank(trace, 0), "Send 1");
    return tc_test_check(trace, (tc_test_options){.assertions = TC_UNORDERED, .tolerance = 1});
}

static void a_search_that_gives_up_blames_nobody(void) {
    tc_graph_cap_search(0);
    tc_test_result *result = check_after(1000);
    tc_graph_cap_search(SIZE_MAX);
    CU_ASSERT(tc_test_finds(result, "overtaking-hazard/not-proven 2 on 1"));
    CU_ASSERT_EQUAL(result->report.verdict, TC_INCOMPLETE);
    CU_ASSERT(!result->report.summary.undetermined && !result->report.summary.could_overtake);
    tc_test_result_free(result);
    result = check_after(1000);
    CU_ASSERT(tc_test_finds(result, two_in_doubt));
    CU_ASSERT_EQUAL(result->report.verdict, TC_FAIL);
    tc_test_result_free(result);
}

static void an_order_that_may_be_unrecorded_is_only_a_warning(void) {
    tc_test_result *result =
        tc_test_check(tc_test_script("0: Send 1; pause; Recv 1 until=9; resume; Send 1 | 1: Recv "
                                     "0; Send 0; Recv 0 until=20"),
                      unordered);
    CU_ASSERT(tc_test_finds(
        result, "overtaking-hazard/incomplete-trace 2 on 1, recording-gap/paused 1 on 0"));
    CU_ASSERT_EQUAL(result->report.verdict, TC_INCOMPLETE);
    tc_test_result_free(result);
    CU_ASSERT(yields(
        "0: Send 1; Send 1; pause; Recv 1 until=9; resume | 1: Recv 0 until=3; Recv 0; Send 0",
        unordered, "overtaking-hazard 2 on 1, recording-gap/paused 1 on 0"));
    CU_ASSERT(yields("0: Send 1; call MPI_Mrecv; Send 1 | 1: Recv 0; Send 0; Recv 0", unordered,
                     "overtaking-hazard/incomplete-trace 2 on 1, unrecorded-calls 1 on 0"));
    /* The reply goes through a rank that recorded nothing. */
    CU_ASSERT(yields(
        "0: Send 1; Recv 2 until=9; Send 1 | 1: Recv 0; Send 2; Recv 0 until=20 | 2:", unordered,
        "overtaking-hazard/incomplete-trace 2 on 1, untraced-process 1 on 2"));
    CU_ASSERT(yields("0: Send 1; Send 1; Recv 2 | 1: Recv 0 until=3; Recv 0; Send 2 | 2:",
                     unordered, "overtaking-hazard 2 on 1, untraced-process 1 on 2"));
}

static void threads_race_only_in_overlapping_calls_on_one_channel(void) {
    const char *const race = "thread-order-hazard 2 on 1";
    CU_ASSERT(yields("0: Send 1 until=5 | 0: Send 1 at=2 | 1: Recv 0 at=9; Recv 0", plain, race));
    CU_ASSERT(yields("0: Send 1 until=5 | 0: Send 1 at=6 | 1: Recv 0 at=9; Recv 0", plain, ""));
    CU_ASSERT(yields("0: Send 1 until=5 | 0: Send 1 at=2 tag=1 | 1: Recv 0 at=9; Recv 0 tag=1",
                     plain, ""));
    CU_ASSERT(yields("0: Send 1; Send 1 | 1: Recv 0 until=5 | 1: Recv 0 at=2", plain, race));
    CU_ASSERT(yields("0: Send 1; Send 1 | 1: Recv 0 until=5 | 1: Recv 0 at=6", plain, ""));
    CU_ASSERT(
        yields("0: Send 1; Send 1 | 1: Irecv 0; Wait until=9 | 1: Irecv 0 at=2; Wait", plain, ""));
    CU_ASSERT(pairs_are(
        "0: Send 1 until=5; Send 1 at=7 | 0: Send 1 at=2 | 1: Recv 0 at=9; Recv 0; Recv 0", plain,
        2, 2, "undetermined order undetermined"));
}

static void lengths_numbers_and_the_promise_settle_a_race(void) {
    CU_ASSERT(
        pairs_are("0: Send 1 until=5 | 0: Send 1 at=2 bytes=9 | 1: Recv 0 at=9 bytes=9; Recv 0",
                  plain, 0, 2, "length length"));
    const char *numbered = "0: Send 1 until=5 number=1 | 0: Send 1 at=2 number=2 |"
                           "1: Recv 0 at=9 number=2; Recv 0 number=1";
    CU_ASSERT(pairs_are(numbered, plain, 0, 2, "sequence sequence"));
    CU_ASSERT(yields(numbered, plain, ""));
    CU_ASSERT(pairs_are("0: Send 1 until=5 | 0: Send 1 at=2 | 1: Recv 0 at=9; Recv 0",
                        (tc_test_options){.assertions = TC_PROMISED}, 0, 2, "promised promised"));
}

static void numbers_prove_overtaking_where_order_should_hold(void) {
    const char *swapped = "0: Bsend 1 number=1; Bsend 1 number=2; Bsend 1 number=3 |"
                          "1: Recv 0 number=3; Recv 0 number=1; Recv 0 number=2";
    CU_ASSERT(yields(swapped, plain, "overtaken-message 2 on 1"));
    CU_ASSERT(yields(swapped, (tc_test_options){.assertions = TC_UNORDERED | TC_PROMISED},
                     "overtaken-message 2 on 1"));
    CU_ASSERT(yields(swapped, unordered, ""));
    CU_ASSERT(yields("0: Send 1 number=9; Send 1 number=2 | 1: Recv 0 number=9; Recv 0 number=2",
                     plain, ""));
    CU_ASSERT(yields("0: Send 1 number=1; Send 1 number=2 |"
                     "1: Irecv 0 number=1; Irecv 0 id=2 number=2; Wait 2; Wait 1",
                     plain, ""));
}

static void parameters_number_the_records_of_the_last_call(void) {
    CU_ASSERT(yields("0: Send 1; parameter 1; Send 1; parameter 2 |"
                     "1: Irecv 0; Irecv 0 id=2; Waitall 1 2; parameter 2; parameter 1",
                     plain, "overtaken-message 1 on 1"));
    CU_ASSERT(yields("0: Send 1; parameter 1; Send 1; parameter 2 |"
                     "1: Irecv 0; Irecv 0 id=2; Waitall 2 1; parameter 2; parameter 1",
                     plain, ""));
}

static void a_number_must_not_repeat_on_a_channel(void) {
    CU_ASSERT(
        yields("0: Send 1 number=4; Send 1 number=4; Send 1 number=4 | 1: Recv 0; Recv 0; Recv 0",
               plain, "duplicate-sequence-number 2 on 0"));
    CU_ASSERT(yields("0: Send 1; Send 1 | 1: Recv 0 number=4; Recv 0 number=4", plain,
                     "duplicate-sequence-number 1 on 1"));
    CU_ASSERT(yields(
        "0: Send 1 number=4; Send 1 number=4 tag=1 | 1: Recv 0 number=4; Recv 0 number=4 tag=1",
        plain, ""));
    CU_ASSERT(yields("0: Send 1 number=4; Send 1 number=4 | 1: Recv 0 number=4; Recv 0 number=4",
                     plain, "duplicate-sequence-number 1 on 0, duplicate-sequence-number 1 on 1"));
}

/* A list for the next record. */
static OTF2_AttributeList *integer(tc_test_trace *trace, const char *name, OTF2_Type type,
                                   uint8_t number) {
    OTF2_AttributeValue value = {.uint64 = number};
    if (type == OTF2_TYPE_UINT8) value.uint8 = number;
    if (type == OTF2_TYPE_UINT16) value.uint16 = number;
    if (type == OTF2_TYPE_UINT32) value.uint32 = number;
    tc_test_require(OTF2_AttributeList_AddAttribute(
        trace->attribute_list, tc_test_named(trace, TC_TEST_ATTRIBUTES, name, type), type, value));
    return trace->attribute_list;
}

static void attributes_may_be_integers_of_any_width(void) {
    const OTF2_Type types[] = {OTF2_TYPE_UINT8, OTF2_TYPE_UINT16, OTF2_TYPE_UINT32,
                               OTF2_TYPE_UINT64};
    for (const OTF2_Type *type = types; type < types + TC_LENGTH(types); type++)
        for (uint8_t is_declared = 0; is_declared < 2; is_declared++) {
            tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2});
            tc_test_thread *sender = tc_test_rank(trace, 0);
            OTF2_EvtWriter_CommCreate(sender->writer, integer(trace, hint, *type, is_declared),
                                      tc_test_stamp(sender), TC_TEST_WORLD);
            for (uint8_t number = 1; number <= 2; number++)
                OTF2_EvtWriter_MpiSend(sender->writer,
                                       integer(trace, "mpi_sequence_number", *type, number),
                                       tc_test_stamp(sender), 1, TC_TEST_WORLD, 0, 8);
            tc_test_play(trace, "1: Recv 0; parameter 2; Recv 0; parameter 1");
            CU_ASSERT(
                tc_test_trace_yields(trace, plain, is_declared ? "" : "overtaken-message 1 on 1"));
        }
}

TC_TEST_MAIN(TC_TEST(the_option_declares_the_assertion),
             TC_TEST(any_member_can_declare_it_in_the_trace), TC_TEST(the_promise_settles_pairs),
             TC_TEST(the_finding_shows_two_messages_that_could_swap),
             TC_TEST(replies_and_relays_order_messages),
             TC_TEST(a_collective_orders_them_if_the_sender_waits_for_the_receiver),
             TC_TEST(an_intercommunicator_orders_only_across_its_groups),
             TC_TEST(synchronous_sends_order_them_for_one_receive_at_a_time),
             TC_TEST(a_receive_with_no_record_of_its_posting_may_have_been_first),
             TC_TEST(the_basis_says_what_decided_each_pair),
             TC_TEST(a_pair_that_its_length_settles_orders_others),
             TC_TEST(receives_that_complete_out_of_order_are_not_early),
             TC_TEST(a_send_that_nobody_received_could_have_been),
             TC_TEST(one_token_in_a_large_ring_is_never_in_doubt),
             TC_TEST(a_hub_that_waits_for_its_answers_is_never_in_doubt),
             TC_TEST(a_barrier_made_of_messages_orders_many_ranks),
             TC_TEST(a_search_that_gives_up_blames_nobody),
             TC_TEST(an_order_that_may_be_unrecorded_is_only_a_warning),
             TC_TEST(threads_race_only_in_overlapping_calls_on_one_channel),
             TC_TEST(lengths_numbers_and_the_promise_settle_a_race),
             TC_TEST(numbers_prove_overtaking_where_order_should_hold),
             TC_TEST(parameters_number_the_records_of_the_last_call),
             TC_TEST(a_number_must_not_repeat_on_a_channel),
             TC_TEST(attributes_may_be_integers_of_any_width))
