/* The rules about types, buffers, handles, threads, tags and arguments. */
#include "details.h"
#include "outline.h"

#include <string.h>

static tc_test_trace *recorded(const char *script) {
    return tc_test_script_with((tc_test_setup){.creator = TC_TEST_OWN_RECORDER}, script);
}

static bool yields(const char *script, const char *outline) {
    return tc_test_trace_yields(recorded(script), (tc_test_options){0}, outline);
}

/* The count of the rule's first finding at that level, or 0. */
static uint64_t count_in(tc_test_trace *trace, const char *rule, tc_severity severity) {
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    const tc_finding *finding = tc_test_finding(result, rule);
    const uint64_t count = finding && finding->severity == severity ? finding->count : 0;
    tc_test_result_free(result);
    return count;
}

#define SENDS(signature) " mpi_send_signature=" signature
#define RECEIVES(signature) " mpi_receive_signature=" signature
#define INTS "1*MPI_INT:4"
#define MIXED "2*MPI_INT:4+1*MPI_FLOAT:4"

static void signatures_must_agree_as_far_as_the_message_goes(void) {
    static const char mistyped[] = "type-mismatch/signature 1 on 1";
    CU_ASSERT(yields("0: Send 1" SENDS(INTS) " | 1: Recv 0" RECEIVES(MIXED), ""));
    CU_ASSERT(
        yields("0: Send 1 bytes=12" SENDS(INTS) " | 1: Recv 0 bytes=12" RECEIVES(MIXED), mistyped));
    CU_ASSERT(yields(
        "0: Send 1 bytes=12" SENDS("1*MPI_PACKED:1") " | 1: Recv 0 bytes=12" RECEIVES(MIXED), ""));
    CU_ASSERT(yields("0: Send 1 bytes=12 | 1: Recv 0 bytes=12" RECEIVES(MIXED), ""));
}

static void a_mistyped_receive_is_shown_where_it_was_posted(void) {
    tc_test_result *result =
        tc_test_check(recorded("0: Send 1 line=3 bytes=12 mpi_send_type=MPI_INT" SENDS(
                          INTS) " |"
                                "1: Irecv 0 line=5 bytes=12 mpi_receive_type=struct\xff" RECEIVES(
                                    MIXED) "; Wait line=6"),
                      (tc_test_options){0});
    const tc_finding *finding = tc_test_finding(result, "type-mismatch");
    CU_ASSERT_FATAL(finding && finding->first->partner);
    CU_ASSERT(finding->first->line == 5 && finding->first->partner->line == 3);
    CU_ASSERT_STRING_EQUAL(json_string_value(json_object_get(finding->details, "send_type")),
                           "MPI_INT");
    CU_ASSERT_STRING_EQUAL(json_string_value(json_object_get(finding->details, "receive_type")),
                           "struct\xef\xbf\xbd");
    CU_ASSERT_EQUAL(json_integer_value(json_object_get(finding->details, "first_difference")), 8);
    tc_test_result_free(result);
}

static void an_undetermined_pair_is_not_judged(void) {
    static const char script[] = "0: Send 1 bytes=4" SENDS(INTS) "; Send 1 bytes=4" SENDS(
        "1*MPI_FLOAT:4") " |"
                         "1: Recv 0 at=9 bytes=4" RECEIVES(
                             "1*MPI_FLOAT:4") "; Recv 0 bytes=4" RECEIVES(INTS);
    CU_ASSERT(yields(script, "type-mismatch/signature 2 on 1"));
    tc_test_result *result =
        tc_test_check(recorded(script), (tc_test_options){.assertions = TC_UNORDERED});
    CU_ASSERT(tc_test_finding(result, "overtaking-hazard") &&
              !tc_test_finding(result, "type-mismatch"));
    tc_test_result_free(result);
}

#define ENDED(error) "; rank mpi_ending mpi-error; rank mpi_ending_error " error

static void a_truncation_that_ends_the_run_is_one_finding(void) {
    CU_ASSERT(yields("0: Send 1 | 1: call MPI_Init; Recv 0 bytes=4 hangs" ENDED("MPI_ERR_TRUNCATE"),
                     "type-mismatch/truncated 1 on 1"));
    CU_ASSERT(yields(
        "0: Send 1 | 1: call MPI_Init; Irecv 0; enter MPI_Wait; event mpi_awaited_request 1;"
        "event mpi_open_receive 1 mpi_communicator=0 mpi_capacity=4" ENDED("MPI_ERR_TRUNCATE"),
        "type-mismatch/truncated 1 on 1"));
    CU_ASSERT_EQUAL(
        count_in(recorded("0: Send 1 | 1: Recv 0 bytes=8 hangs" ENDED("MPI_ERR_TRUNCATE")),
                 "type-mismatch", TC_ERROR),
        0);
    CU_ASSERT_EQUAL(
        count_in(recorded("0: Send 1 tag=1 | 1: Recv 0 bytes=4 hangs" ENDED("MPI_ERR_TRUNCATE")),
                 "type-mismatch", TC_ERROR),
        0);
    CU_ASSERT(yields("0: Send 1 | 1: Recv 0 bytes=4 mpi_truncated=1", ""));
}

static void a_recorded_buffer_size_shows_truncation(void) {
    CU_ASSERT(tc_test_recorder_gives("sst-dumpi", "0: Send 1 | 1: Recv 0 bytes=64", "0>1"));
    CU_ASSERT(tc_test_recorder_gives("sst-dumpi", "0: Send 1 | 1: Recv 0 bytes=4",
                                     "0>1; type-mismatch/truncated 1 at 1@1"));
}

#define IN_CALL(call, event) "enter " call "; event " event "; leave " call
#define PLAIN_RUN "0: Barrier; "

static void a_buffer_conflict_shows_both_calls(void) {
    tc_test_result *result = tc_test_check(
        recorded("0: Isend 1 line=3 tag=7; Send 1 line=4; " IN_CALL(
            "MPI_Test line=5",
            "mpi_buffer_modified 1 mpi_posted_at=3 mpi_posted_time=2000") "; Wait | 1: Recv 0; "
                                                                          "Recv 0 tag=7"),
        (tc_test_options){0});
    CU_ASSERT(tc_test_finds(result, "buffer-conflict/modified 1 on 0"));
    const tc_example *example = tc_test_finding(result, "buffer-conflict")->first;
    CU_ASSERT(example->line == 5 && example->partner->line == 3 && example->partner->tag == 7);
    tc_test_result_free(result);
    CU_ASSERT(
        yields(PLAIN_RUN IN_CALL("MPI_Irecv", "mpi_buffer_overlap both+write mpi_posted_at=3"),
               "buffer-conflict/overlap 1 on 0"));
    CU_ASSERT(yields(PLAIN_RUN IN_CALL("MPI_Irecv", "mpi_buffer_overlap unheard+of"),
                     "buffer-conflict/overlap 1 on 0"));
    CU_ASSERT(yields(PLAIN_RUN "call MPI_Irecv", ""));
}

static void an_invalid_argument_is_a_fault_unless_the_program_handles_it(void) {
    CU_ASSERT(yields(PLAIN_RUN IN_CALL(
                         "MPI_Send", "mpi_invalid_argument not+committed mpi_argument=uncommitted"),
                     "invalid-argument/uncommitted 1 on 0"));
    CU_ASSERT(yields(PLAIN_RUN IN_CALL("MPI_Send", "mpi_invalid_argument odd mpi_argument=new"),
                     "invalid-argument/value 1 on 0"));
    CU_ASSERT(yields(PLAIN_RUN IN_CALL("MPI_Send", "mpi_error MPI_ERR_TYPE"), ""));
}

static void a_wrong_datatype_is_one_finding(void) {
#define UNFIT                                                                                      \
    "; Send 1" SENDS(INTS) "; " IN_CALL("MPI_Send",                                                \
                                        "mpi_invalid_argument no+int mpi_argument=variable-type")
    CU_ASSERT(yields("0: call MPI_Type_commit" UNFIT " | 1: Recv 0" RECEIVES(INTS),
                     "invalid-argument/variable-type 1 on 0"));
    CU_ASSERT(yields("0: call MPI_Type_commit" UNFIT " | 1: Recv 0" RECEIVES("1*MPI_DOUBLE:8"),
                     "type-mismatch/signature 1 on 1"));
}

static void calls_must_lie_between_init_and_finalize(void) {
    CU_ASSERT(yields(PLAIN_RUN IN_CALL("MPI_Send", "mpi_outside_lifetime after+MPI_Finalize"),
                     "init-order/after-finalize 1 on 0"));
    CU_ASSERT(yields(
        PLAIN_RUN IN_CALL("MPI_Init", "mpi_outside_lifetime second+MPI_Init") "; call MPI_Finalize",
        "init-order/second-init 1 on 0"));
    CU_ASSERT(yields(PLAIN_RUN "call MPI_Send", ""));
}

#define LEAKS(count, line)                                                                         \
    "; event mpi_leaked_handle datatype mpi_count=" count " mpi_posted_at=" line

static void a_hundred_leaks_at_one_place_of_one_rank_are_a_warning(void) {
    static const char spread[] = "0: Barrier" LEAKS("99", "3") " | 1: Barrier" LEAKS("99", "3");
    CU_ASSERT_EQUAL(count_in(recorded(spread), "leaked-handle", TC_NOTE), 198);
    CU_ASSERT(yields("0: Barrier" LEAKS("99", "3") LEAKS("1", "4"), ""));
    CU_ASSERT(
        yields("0: Barrier" LEAKS("99", "3") LEAKS("1", "3"), "leaked-handle/datatype 100 on 0"));
}

static void a_leak_is_shown_at_the_time_of_its_making(void) {
    tc_test_result *result =
        tc_test_check(recorded("0: Barrier until=90" LEAKS("1", "3") " mpi_posted_time=50000"),
                      (tc_test_options){0});
    tc_test_result *twin =
        tc_test_check(recorded("0: Barrier until=90" LEAKS("1", "3")), (tc_test_options){0});
    const tc_finding *found = tc_test_finding(result, "leaked-handle"),
                     *late = tc_test_finding(twin, "leaked-handle");
    CU_ASSERT_FATAL(found && late);
    CU_ASSERT_DOUBLE_EQUAL(late->first->seconds - found->first->seconds, 50e-6, 1e-9);
    tc_test_result_free(result);
    tc_test_result_free(twin);
}

/* As Score-P 8 writes it. */
static tc_test_trace *communicators(bool frees_copy, bool frees_world) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 1});
    tc_test_thread *thread = tc_test_rank(trace, 0);
    const char *const calls[] = {"MPI_Init", "MPI_Comm_dup", "MPI_Comm_free", "MPI_Finalize"};
    const uint32_t comms[] = {TC_TEST_WORLD, TC_TEST_HALO, TC_TEST_HALO, TC_TEST_WORLD};
    const bool has_record[] = {true, true, frees_copy, frees_world};
    for (size_t i = 0; i < TC_LENGTH(calls); i++) {
        tc_test_enter(thread, calls[i]);
        if (has_record[i])
            (i < 2 ? OTF2_EvtWriter_CommCreate : OTF2_EvtWriter_CommDestroy)(
                thread->writer, NULL, tc_test_stamp(thread), comms[i]);
        tc_test_leave(thread, calls[i]);
    }
    return trace;
}

static void standard_records_show_a_leaked_communicator(void) {
    CU_ASSERT_EQUAL(count_in(communicators(false, true), "leaked-handle", TC_NOTE), 1);
    CU_ASSERT_EQUAL(count_in(communicators(true, true), "leaked-handle", TC_NOTE), 0);
    CU_ASSERT_EQUAL(count_in(communicators(true, false), "leaked-handle", TC_NOTE), 0);
    CU_ASSERT_EQUAL(count_in(communicators(false, false), "leaked-handle", TC_NOTE), 0);
}

#define ASKS(level) "0: Barrier until=5; rank mpi_thread_required MPI_THREAD_" level
#define CALLS_AT(time) " | 0: call MPI_Type_commit at=" time "; call MPI_Type_commit"

static void threads_keep_to_the_level_that_was_asked_for(void) {
    CU_ASSERT(yields(ASKS("FUNNELED") " | 0: call work", ""));
    CU_ASSERT(
        yields(ASKS("FUNNELED") "; rank mpi_thread_provided MPI_THREAD_MULTIPLE" CALLS_AT("9"),
               "thread-level 2 on 0"));
    CU_ASSERT(yields(ASKS("SERIALIZED") CALLS_AT("5"), ""));
    CU_ASSERT(yields(ASKS("SERIALIZED") CALLS_AT("4"), "thread-level 1 on 0"));
    CU_ASSERT(yields(ASKS("MULTIPLE") CALLS_AT("1"), ""));
    CU_ASSERT(yields(ASKS("MULTIPLE") "; rank mpi_thread_provided MPI_THREAD_SINGLE" CALLS_AT("9"),
                     "thread-level 2 on 0"));
    CU_ASSERT(yields(ASKS("SINGLE") " | 0: Barrier comm=1 at=9 times=50", "thread-level 50 on 0"));
    CU_ASSERT(tc_test_yields(ASKS("FUNNELED") CALLS_AT("9"), "thread-level 2 on 0"));
}

static void high_tags_are_one_note(void) {
    CU_ASSERT_EQUAL(count_in(tc_test_script("0: Send 1 tag=32767 | 1: Recv 0 tag=32767"),
                             "unportable-tag", TC_NOTE),
                    0);
    CU_ASSERT_EQUAL(
        count_in(tc_test_script("0: Send 1; Send 1 tag=32768 times=2; Bsend 1 comm=1 tag=99999 |"
                                "1: Recv 0; Recv 0 tag=32768 times=2; Recv 0 comm=1 tag=99999"),
                 "unportable-tag", TC_NOTE),
        3);
}

static void a_rule_without_its_evidence_does_not_apply(void) {
    static const char *const rules[] = {"type-mismatch", "buffer-conflict",     "leaked-handle",
                                        "thread-level",  "access-out-of-range", "invalid-argument",
                                        "init-order",    "epoch-violation",     "access-conflict"};
    tc_test_result *plain = tc_test_check(tc_test_script("0: Barrier"), (tc_test_options){0}),
                   *own = tc_test_check(recorded("0: Barrier"), (tc_test_options){0});
    for (size_t i = 0; i < TC_LENGTH(rules); i++) {
        const uint64_t bit = tc_rule_bit(tc_rule_named(rules[i]));
        CU_ASSERT(plain->report.not_applicable_rules & bit &&
                  !(own->report.not_applicable_rules & bit));
    }
    CU_ASSERT(plain->report.complete);
    tc_test_result_free(plain);
    tc_test_result_free(own);
}

#define THEN_CRASHES(argument)                                                                     \
    "0: call MPI_Init; Barrier; " IN_CALL(                                                         \
        "MPI_Get", "mpi_invalid_argument odd mpi_argument=" argument) "; rank mpi_ending signal; " \
                                                                      "rank mpi_ending_code 11"

static void a_bad_buffer_explains_a_later_crash(void) {
    CU_ASSERT_EQUAL(count_in(recorded(THEN_CRASHES("overrun")), "aborted-run", TC_ERROR), 0);
    CU_ASSERT_EQUAL(count_in(recorded(THEN_CRASHES("tag")), "aborted-run", TC_ERROR), 1);
}

TC_TEST_MAIN(TC_TEST(a_bad_buffer_explains_a_later_crash),
             TC_TEST(signatures_must_agree_as_far_as_the_message_goes),
             TC_TEST(a_mistyped_receive_is_shown_where_it_was_posted),
             TC_TEST(an_undetermined_pair_is_not_judged),
             TC_TEST(a_truncation_that_ends_the_run_is_one_finding),
             TC_TEST(a_recorded_buffer_size_shows_truncation),
             TC_TEST(a_buffer_conflict_shows_both_calls),
             TC_TEST(an_invalid_argument_is_a_fault_unless_the_program_handles_it),
             TC_TEST(a_wrong_datatype_is_one_finding),
             TC_TEST(calls_must_lie_between_init_and_finalize),
             TC_TEST(a_hundred_leaks_at_one_place_of_one_rank_are_a_warning),
             TC_TEST(a_leak_is_shown_at_the_time_of_its_making),
             TC_TEST(standard_records_show_a_leaked_communicator),
             TC_TEST(threads_keep_to_the_level_that_was_asked_for), TC_TEST(high_tags_are_one_note),
             TC_TEST(a_rule_without_its_evidence_does_not_apply))
