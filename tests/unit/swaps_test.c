/* Messages whose pairs are certain, and that could still arrive in another order. */
#include "details.h"
#include "outline.h"

#include <string.h>

static const tc_test_options unordered = {.assertions = TC_UNORDERED};

static bool gives(const char *script, const char *outline) {
    return tc_test_trace_gives(tc_test_script(script), unordered, outline);
}

/* As tracecheck-run records a program that sets the hint on the world. */
static tc_test_trace *recorded(const char *script) {
    tc_test_trace *trace =
        tc_test_stage((tc_test_setup){.ranks = 3, .creator = TC_TEST_OWN_RECORDER});
    tc_test_declare_by_attribute(tc_test_rank(trace, 2), TC_TEST_WORLD,
                                 "mpi_assert_allow_overtaking", "true");
    return tc_test_play(trace, script);
}

static bool recording_gives(const char *script, const char *outline) {
    return tc_test_trace_gives(recorded(script), (tc_test_options){0}, outline);
}

static const char header_and_payload[] =
    "0: Send 1 bytes=4; Send 1 bytes=800 | 1: Recv 0 bytes=4; enter f; Recv 0 bytes=800; leave f";

static void lengths_that_could_swap_are_one_warning(void) {
    CU_ASSERT(gives(header_and_payload, "0>1L 1>2L; could-overtake/length 2 at 1@1"));
    CU_ASSERT(tc_test_gives(header_and_payload, "0>1 1>2"));
    CU_ASSERT(gives(
        "0: Send 1 bytes=4; Recv 1; Send 1 bytes=800 | 1: Recv 0 bytes=4; Send 0; Recv 0 bytes=800",
        "1>2 0>1 2>3"));
    CU_ASSERT(gives("0: Send 1 number=1; Send 1 number=2 | 1: Recv 0 number=1; Recv 0 number=2",
                    "0>1# 1>2#; (could-overtake 2 at 1@1)"));
}

static bool says(tc_test_trace *trace, tc_test_options options, const char *words) {
    tc_test_result *result = tc_test_check(trace, options);
    char *text = tc_test_render(result, "text");
    const bool found = strstr(text, words);
    free(text);
    tc_test_result_free(result);
    return found;
}

static void only_the_trace_can_say_that_the_hint_is_set(void) {
    const char *const burst = "0: Send 1; Send 1 | 1: Recv 0; Recv 0";
    CU_ASSERT(says(tc_test_script(burst), unordered, "if `MPI_COMM_WORLD` allowed overtaking"));
    CU_ASSERT(!says(tc_test_script(burst), unordered, "which allows"));
    CU_ASSERT(says(recorded(burst), unordered, "which allows"));
}

static void each_communicator_gets_its_answer(void) {
    const char *const script =
        "0: Send 1 comm=1; Send 1; Send 1 | 1: Recv 0 comm=1; Recv 0; Recv 0";
    CU_ASSERT(says(tc_test_script(script), unordered, "`MPI_COMM_WORLD`: no. 2 of 2 messages"));
    CU_ASSERT(says(tc_test_script(script), unordered, "`halo`: yes"));
    CU_ASSERT(!says(tc_test_script(script), (tc_test_options){0}, "`halo`"));
    CU_ASSERT(!says(recorded(script), unordered, "`MPI_COMM_WORLD`: no"));
    CU_ASSERT(says(tc_test_script("0: Send 1; Send 1 tag=2 | 1: Recv 0; call MPI_Mrecv"), unordered,
                   "`MPI_COMM_WORLD`: unknown"));
}

static void contents_decide_pairs(void) {
    CU_ASSERT(recording_gives("0: Send 1 mpi_content=1; Send 1 mpi_content=2 | 1: Recv 0 "
                              "mpi_content=2 at=5; Recv 0 mpi_content=1",
                              "1>6C 0>7C; (could-overtake 2 at 1@6)"));
    CU_ASSERT(recording_gives("0: Send 1 mpi_content=1; Send 1 mpi_content=1 | 1: Recv 0 "
                              "mpi_content=1; Recv 0 mpi_content=1",
                              "0>1C 1>2C; (could-overtake 2 at 1@1)"));
    CU_ASSERT(recording_gives("0: Send 1 mpi_content=1; Send 1 mpi_content=2 | 1: Recv 0 "
                              "mpi_content=1; Recv 0 mpi_content=3",
                              "0>1? 1>2?; overtaking-hazard 2 at 1@1"));
    CU_ASSERT(recording_gives("0: Send 1 mpi_content=1; Send 1 | 1: Recv 0 mpi_content=1; Recv 0",
                              "0>1? 1>2?; overtaking-hazard 2 at 1@1"));
}

static void a_message_that_would_not_fit_is_an_error(void) {
    CU_ASSERT(recording_gives(header_and_payload, "0>1L 1>2L; overtaking-hazard/misfit 1 at 1@1"));
    CU_ASSERT(
        recording_gives("0: Send 1 bytes=800; Send 1 bytes=4 | 1: Recv 0 bytes=800; Recv 0 bytes=4",
                        "0>1L 1>2L; overtaking-hazard/misfit 1 at 1@2"));
    CU_ASSERT(recording_gives("0: Send 1 bytes=4; Send 1 bytes=800 | 1: Recv 0 bytes=4 "
                              "mpi_capacity=800; Recv 0 bytes=800",
                              "0>1L 1>2L; (could-overtake 2 at 1@1)"));
    CU_ASSERT(recording_gives("0: Send 1 mpi_content=1 mpi_send_signature=1*MPI_INT:4; Send 1 "
                              "mpi_content=2 mpi_send_signature=1*MPI_FLOAT:4 |"
                              "1: Recv 0 mpi_content=1 mpi_receive_signature=1*MPI_INT:4; Recv 0 "
                              "mpi_content=2 mpi_receive_signature=1*MPI_FLOAT:4",
                              "0>1C 1>2C; overtaking-hazard/misfit 2 at 1@1"));
    /* Without the hint, the recorder does not note the sizes of buffers. */
    CU_ASSERT(tc_test_trace_gives(
        tc_test_script_with((tc_test_setup){.creator = TC_TEST_OWN_RECORDER}, header_and_payload),
        unordered, "0>1L 1>2L; could-overtake/length 2 at 1@1"));
}

static void any_tag_lets_messages_with_different_tags_swap(void) {
    CU_ASSERT(recording_gives(
        "0: Send 1; Send 1 tag=2 | 1: Recv 0 mpi_any_tag=1; Recv 0 tag=2 mpi_any_tag=1",
        "0>1 1>2; (could-overtake/any-tag 2 at 1@1)"));
    CU_ASSERT(recording_gives("0: Send 1; Send 1 tag=2 | 1: Recv 0 mpi_any_tag=1; Recv 0 tag=2",
                              "0>1 1>2; could-overtake/stolen-tag 2 at 1@1"));
    CU_ASSERT(recording_gives("0: Send 1; Send 1 tag=2 | 1: Recv 0; Recv 0 tag=2 mpi_any_tag=1",
                              "0>1 1>2"));
    CU_ASSERT(recording_gives("0: Ssend 1; Send 1 tag=2 | 1: Recv 0 mpi_any_tag=1; Recv 0 tag=2",
                              "0>1 1>2"));
    CU_ASSERT(recording_gives("0: Send 1; Send 1 tag=2 bytes=9 | 1: Recv 0 mpi_any_tag=1; Recv 0 "
                              "tag=2 bytes=9 mpi_any_tag=1",
                              "0>1 1>2; overtaking-hazard/misfit 1 at 1@1"));
}

static void a_synchronous_send_may_complete_before_the_next_receive_is_posted(void) {
    CU_ASSERT(gives(
        "0: Ssend 1; Send 1 tag=5; Send 1 | 1: Irecv 0; Recv 0 tag=5; Irecv 0 id=2; Waitall 1 2",
        "0>4 1>2 2>4"));
    CU_ASSERT(gives(
        "0: Send 1 tag=5; Ssend 1; Send 1 | 1: Irecv 0; Recv 0 tag=5; Irecv 0 id=2; Waitall 1 2",
        "1>4? 0>2 2>4?; overtaking-hazard 2 at 1@4"));
}

static void a_length_that_is_not_known_is_no_mismatch(void) {
    CU_ASSERT(
        recording_gives("0: Send 1 comm=1 | 1: Recv 0 comm=1 bytes=4 mpi_truncated=1", "0>1"));
    CU_ASSERT(recording_gives("0: Send 1 comm=1 | 1: Recv 0 comm=1 bytes=64 mpi_length_unknown=1",
                              "0>1"));
    CU_ASSERT(recording_gives("0: Send 1 comm=1 | 1: Recv 0 comm=1 bytes=64",
                              "0>1; length-mismatch 1 at 1@1"));
}

TC_TEST_MAIN(TC_TEST(lengths_that_could_swap_are_one_warning),
             TC_TEST(only_the_trace_can_say_that_the_hint_is_set),
             TC_TEST(each_communicator_gets_its_answer), TC_TEST(contents_decide_pairs),
             TC_TEST(a_message_that_would_not_fit_is_an_error),
             TC_TEST(any_tag_lets_messages_with_different_tags_swap),
             TC_TEST(a_synchronous_send_may_complete_before_the_next_receive_is_posted),
             TC_TEST(a_length_that_is_not_known_is_no_mismatch))
