/* The range and archive rules, and nothing-to-check: each with a trace that fires it, and a near
 * twin that does not. */
#include "files.h"
#include "harness.h"
#include "outline.h"

#include <string.h>

enum { LENGTH = 10 * TC_US };

typedef void scenario(tc_test_trace *trace, bool is_faulty);

static void exchange(tc_test_trace *trace) {
    tc_test_send(tc_test_rank(trace, 0), (tc_test_message){.peer = 1});
    tc_test_recv(tc_test_rank(trace, 1), (tc_test_message){.peer = 0});
}

static void expect_only(tc_test_trace *trace, const char *rule, uint64_t count, const char *ranks) {
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    const tc_finding *finding = rule ? tc_test_finding(result, rule) : NULL;
    const bool is_right =
        result->report.findings.count == (rule != NULL) &&
        (!rule || (finding && finding->count == count && strcmp(finding->ranks, ranks) == 0));
    CU_ASSERT(is_right);
    for (size_t i = 0; !is_right && i < result->report.findings.count; i++)
        printf("\nfor %s: %s", rule ? rule : "none", result->report.findings.items[i].message);
    CU_ASSERT_EQUAL(result->report.summary.range_violations,
                    finding && finding->rule->family == TC_RANGE ? count : 0);
    tc_test_result_free(result);
}

static void expect_twins(scenario *write, const char *rule, uint64_t count, const char *ranks) {
    for (int is_faulty = 0; is_faulty < 2; is_faulty++) {
        tc_test_trace *trace =
            tc_test_trace_new((tc_test_setup){.ranks = 3, .declared_length = LENGTH});
        exchange(trace);
        write(trace, is_faulty);
        expect_only(trace, is_faulty ? rule : NULL, count, ranks);
    }
}

static void late_leave(tc_test_trace *trace, bool is_faulty) {
    tc_test_enter(tc_test_rank(trace, 2), "main");
    tc_test_leave(tc_test_at(tc_test_rank(trace, 2), LENGTH + 1 + is_faulty), "main");
}

static void early_enter(tc_test_trace *trace, bool is_faulty) {
    tc_test_thread *thread = tc_test_rank(trace, 2);
    OTF2_EvtWriter_Enter(thread->writer, NULL, tc_test_stamp(thread) - 1 - is_faulty,
                         tc_test_region(trace, "main"));
    tc_test_leave(thread, "main");
}

static void time_out_of_range(void) {
    expect_twins(late_leave, "time-out-of-range", 1, "2");
    expect_twins(early_enter, "time-out-of-range", 1, "2");
}

/* libotf2 refuses to write such a file, so the last timestamp is changed afterwards. */
static void step_back(tc_test_trace *trace, bool is_faulty) {
    tc_test_call(tc_test_at(tc_test_rank(trace, 2), 5), "work");
    tc_test_finish(trace);
    const char *path = tc_test_file(trace, "traces/2.evt");
    tc_bytes bytes = tc_test_load(path);
    tc_test_records records =
        tc_test_list_records(bytes.items, bytes.count, TC_SMALLEST_CHUNK, TC_EVENT_FILE);
    uint64_t time;
    memcpy(&time, bytes.items + records.items[0].fields, sizeof time);
    time -= is_faulty;
    memcpy(bytes.items + records.items[2].fields, &time, sizeof time);
    tc_test_store(path, bytes.items, bytes.count);
    TC_RELEASE(records);
    TC_RELEASE(bytes);
}

static void time_reversal(void) {
    expect_twins(step_back, "time-reversal", 1, "2");
}

static void send_past_the_world(tc_test_trace *trace, bool is_faulty) {
    tc_test_send(tc_test_rank(trace, 0), (tc_test_message){.peer = 2 + is_faulty});
    if (!is_faulty) tc_test_recv(tc_test_at(tc_test_rank(trace, 2), 2000), (tc_test_message){0});
}

static void receive_beside_the_null_peers(tc_test_trace *trace, bool is_faulty) {
    tc_test_recv(tc_test_rank(trace, 1), (tc_test_message){.peer = UINT32_MAX});
    tc_test_recv(tc_test_rank(trace, 1), (tc_test_message){.peer = UINT32_MAX - 1 - is_faulty});
}

static void send_as_an_outsider(tc_test_trace *trace, bool is_faulty) {
    const uint32_t comm = tc_test_comm(trace, "one", 1, (uint64_t[]){is_faulty ? 1 : 0});
    const tc_test_message message = {.comm = comm, .call = "MPI_Bsend"};
    tc_test_send(tc_test_rank(trace, 0), message);
    if (!is_faulty) tc_test_recv(tc_test_rank(trace, 0), (tc_test_message){.comm = comm});
}

static void root_past_the_communicator(tc_test_trace *trace, bool is_faulty) {
    const uint32_t comm = tc_test_comm(trace, "two", 2, NULL);
    for (uint32_t rank = 0; rank < 2; rank++)
        tc_test_collect(
            tc_test_rank(trace, rank),
            (tc_test_collective){OTF2_COLLECTIVE_OP_BCAST, comm, .root = 1U + is_faulty});
}

static void put(tc_test_thread *thread, uint32_t window, uint32_t target) {
    OTF2_EvtWriter_RmaPut(thread->writer, NULL, tc_test_stamp(thread), window, target, 8, 1);
    OTF2_EvtWriter_RmaOpCompleteBlocking(thread->writer, NULL, tc_test_stamp(thread), window, 1);
}

static void target_past_the_window(tc_test_trace *trace, bool is_faulty) {
    put(tc_test_rank(trace, 0), tc_test_window(trace, "halo", TC_TEST_WORLD), 2U + is_faulty);
}

static void rank_out_of_range(void) {
    expect_twins(send_past_the_world, "rank-out-of-range", 1, "0");
    expect_twins(receive_beside_the_null_peers, "rank-out-of-range", 1, "1");
    expect_twins(send_as_an_outsider, "rank-out-of-range", 1, "0");
    expect_twins(root_past_the_communicator, "rank-out-of-range", 2, "0-1");
    expect_twins(target_past_the_window, "rank-out-of-range", 1, "0");
}

/* The receive is of a wildcard that was written as it was posted. Its send is not pending. */
/* The highest tag that MPI can have is above the least limit that it promises, which is a note. */
static void tag_out_of_range(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 tag=2147483647 | 1: Recv 0 tag=2147483647",
                            "0>1; (unportable-tag 1 at 0@0)"));
    CU_ASSERT(tc_test_gives(
        "0: Send 1 tag=2147483647 | 1: Recv 0 tag=2147483648",
        "no pairs, 2 unchecked; tag-out-of-range 1 at 1@1; (unportable-tag 1 at 0@0)"));
}

static void next_communicator(tc_test_trace *trace, bool is_faulty) {
    const uint32_t comm = tc_test_comm(trace, "copy", 3, NULL);
    tc_test_send(tc_test_rank(trace, 0), (tc_test_message){.peer = 1, .comm = comm + is_faulty});
    tc_test_recv(tc_test_rank(trace, 1), (tc_test_message){.comm = comm});
}

static void next_window(tc_test_trace *trace, bool is_faulty) {
    put(tc_test_rank(trace, 0), tc_test_window(trace, "halo", TC_TEST_WORLD) + is_faulty, 1);
}

static void next_region(tc_test_trace *trace, bool is_faulty) {
    tc_test_thread *thread = tc_test_rank(trace, 2);
    const uint32_t region = tc_test_region(trace, "work") + is_faulty;
    OTF2_EvtWriter_Enter(thread->writer, NULL, tc_test_stamp(thread), region);
    OTF2_EvtWriter_Leave(thread->writer, NULL, tc_test_stamp(thread), region);
}

static void undefined_reference(void) {
    expect_twins(next_communicator, "undefined-reference", 1, "0");
    expect_twins(next_window, "undefined-reference", 2, "0");
    expect_twins(next_region, "undefined-reference", 2, "2");
}

static void never_left(tc_test_trace *trace, bool is_faulty) {
    tc_test_enter(tc_test_rank(trace, 2), "main");
    if (!is_faulty) tc_test_leave(tc_test_rank(trace, 2), "main");
}

static void inner_leave_is_missing(tc_test_trace *trace, bool is_faulty) {
    tc_test_thread *thread = tc_test_rank(trace, 2);
    tc_test_enter(thread, "main");
    tc_test_enter(thread, "work");
    if (!is_faulty) tc_test_leave(thread, "work");
    tc_test_leave(thread, "main");
}

static void never_entered(tc_test_trace *trace, bool is_faulty) {
    if (!is_faulty) tc_test_enter(tc_test_rank(trace, 2), "work");
    tc_test_leave(tc_test_rank(trace, 2), "work");
}

static void unbalanced_regions(void) {
    expect_twins(never_left, "unbalanced-regions", 1, "2");
    expect_twins(inner_leave_is_missing, "unbalanced-regions", 1, "2");
    expect_twins(never_entered, "unbalanced-regions", 1, "2");
}

/* The builder's callback has no room for data of its own. */
static bool definitions_are_faulty;

static void write_repeated_string(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    OTF2_GlobalDefWriter_WriteString(
        writer, definitions_are_faulty ? tc_test_string(trace, "MPI_Send") : 900, "MPI_Mrecv");
}

static void write_dangling_group(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    (void)trace;
    OTF2_GlobalDefWriter_WriteComm(writer, 9, 0, definitions_are_faulty ? 77 : 1, 0, 0);
}

static void write_absurd_member(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    (void)trace;
    OTF2_GlobalDefWriter_WriteGroup(writer, 9, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0,
                                    1, (uint64_t[]){definitions_are_faulty ? UINT64_MAX - 1 : 2});
    OTF2_GlobalDefWriter_WriteComm(writer, 9, 0, 9, 0, 0);
}

static void write_cyclic_communicators(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    (void)trace;
    OTF2_GlobalDefWriter_WriteComm(writer, 8, 0, 1, 9, 0);
    OTF2_GlobalDefWriter_WriteComm(writer, 9, 0, 1, definitions_are_faulty ? 8 : 0, 0);
}

static void write_cyclic_contexts(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    (void)trace;
    OTF2_GlobalDefWriter_WriteCallingContext(writer, 8, 0, OTF2_UNDEFINED_SOURCE_CODE_LOCATION, 9);
    OTF2_GlobalDefWriter_WriteCallingContext(
        writer, 9, 0, OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
        definitions_are_faulty ? 8 : OTF2_UNDEFINED_CALLING_CONTEXT);
}

static void write_repeated_region(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    const uint32_t id = definitions_are_faulty ? tc_test_region(trace, "MPI_Send") : 900;
    OTF2_GlobalDefWriter_WriteRegion(writer, id, 0, 0, 0, OTF2_REGION_ROLE_FUNCTION,
                                     OTF2_PARADIGM_USER, 0, 0, 0, 0);
}

/* The first range counts, or every event would lie outside. */
static void write_second_range(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    (void)trace;
    if (definitions_are_faulty)
        OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000, 0, 1, OTF2_UNDEFINED_TIMESTAMP);
}

static void write_dangling_window(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    (void)trace;
    OTF2_GlobalDefWriter_WriteRmaWin(writer, 9, 0, definitions_are_faulty ? 77 : TC_TEST_WORLD, 0);
}

static void write_dangling_context(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    (void)trace;
    OTF2_GlobalDefWriter_WriteCallingContext(writer, 9, definitions_are_faulty ? 77 : 0,
                                             OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
                                             OTF2_UNDEFINED_CALLING_CONTEXT);
}

static void (*write_more)(tc_test_trace *trace, OTF2_GlobalDefWriter *writer);

static void more_definitions(tc_test_trace *trace, bool is_faulty) {
    definitions_are_faulty = is_faulty;
    tc_test_on_definitions(trace, write_more);
}

static void absurd_event_count(tc_test_trace *trace, bool is_faulty) {
    tc_test_rank(trace, 0)->declared_events = is_faulty ? UINT64_MAX - 1 : 3;
}

static void malformed_definition(void) {
    void (*const writers[])(tc_test_trace *, OTF2_GlobalDefWriter *) = {
        write_repeated_string,      write_dangling_group,  write_absurd_member,
        write_cyclic_communicators, write_cyclic_contexts, write_repeated_region,
        write_second_range,         write_dangling_window, write_dangling_context};
    for (size_t i = 0; i < TC_LENGTH(writers); i++) {
        write_more = writers[i];
        expect_twins(more_definitions, "malformed-definition", 1, "");
    }
    expect_twins(absurd_event_count, "malformed-definition", 1, "");
    const uint64_t lengths[] = {UINT64_C(100) * TC_TEST_CALL_TIME, UINT64_MAX - 1};
    for (size_t i = 0; i < TC_LENGTH(lengths); i++) {
        tc_test_trace *trace =
            tc_test_trace_new((tc_test_setup){.ranks = 2, .declared_length = lengths[i]});
        exchange(trace);
        expect_only(trace, i ? "malformed-definition" : NULL, 1, "");
    }
}

static void nothing_to_check(void) {
    enum { NOTHING, COLLECTIVE, ONE_SIDED };
    for (int content = NOTHING; content <= ONE_SIDED; content++) {
        tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 1});
        tc_test_thread *thread = tc_test_rank(trace, 0);
        tc_test_call(thread, "work");
        if (content == COLLECTIVE) tc_test_collect(thread, (tc_test_collective){0});
        if (content == ONE_SIDED) put(thread, tc_test_window(trace, "halo", TC_TEST_WORLD), 0);
        expect_only(trace, content == NOTHING ? "nothing-to-check" : NULL, 1, "");
    }
    expect_only(tc_test_trace_new((tc_test_setup){.ranks = 2}), "nothing-to-check", 1, "");
}

TC_TEST_MAIN(TC_TEST(time_out_of_range), TC_TEST(time_reversal), TC_TEST(rank_out_of_range),
             TC_TEST(tag_out_of_range), TC_TEST(undefined_reference), TC_TEST(unbalanced_regions),
             TC_TEST(malformed_definition), TC_TEST(nothing_to_check))
