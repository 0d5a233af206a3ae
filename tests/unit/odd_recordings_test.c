/* Runs that hang, do nothing, or are recorded with values that mean something else. */
#include "outline.h"

#include <string.h>

static void a_call_that_never_returns_never_passes(void) {
    CU_ASSERT(tc_test_yields("0: Barrier; enter MPI_Comm_dup | 1: Barrier",
                             "recording-gap/stopped 1 on 0"));
    CU_ASSERT(tc_test_yields("0: Barrier; enter MPI_Finalize | 1: Barrier", ""));
    CU_ASSERT(tc_test_yields("0: Barrier; enter work | 1: Barrier", ""));
    /* A signal handler may write the leaves of outer functions. */
    CU_ASSERT(tc_test_yields("0: enter main; Barrier; enter MPI_Comm_dup; leave main | 1: Barrier",
                             "recording-gap/stopped 1 on 0"));
    CU_ASSERT(
        tc_test_yields("0: enter main; enter MPI_Comm_dup; leave main; Barrier | 1: Barrier", ""));
    CU_ASSERT(tc_test_yields("0: Barrier; call MPI_Finalize | 0: enter MPI_Comm_dup | 1: Barrier",
                             "recording-gap/stopped 1 on 0"));
}

static void like_ranks_are_named_together(void) {
    tc_test_result *result = tc_test_check(
        tc_test_script("0: Barrier; enter MPI_Allreduce | 1: Barrier; enter MPI_Barrier |"
                       "2: Barrier; enter MPI_Barrier"),
        (tc_test_options){0});
    CU_ASSERT_FATAL(tc_test_finds(result, "recording-gap/stopped 3 on 0-2"));
    CU_ASSERT_STRING_EQUAL(result->report.findings.items[0].message,
                           "rank 0 ended inside MPI_Allreduce, ranks 1-2 inside MPI_Barrier");
    CU_ASSERT(!result->report.complete);
    tc_test_result_free(result);
}

static bool has_nothing_to_check(const char *script) {
    tc_test_result *result = tc_test_check(tc_test_script(script), (tc_test_options){0});
    const bool found = result->report.findings.count &&
                       !strcmp(result->report.findings.items[0].rule->id, "nothing-to-check");
    tc_test_result_free(result);
    return found;
}

static void handles_are_no_communication(void) {
    CU_ASSERT(has_nothing_to_check("0: Comm_dup; Win_free | 1: Comm_dup; Win_free"));
    CU_ASSERT(!has_nothing_to_check("0: Comm_dup; Barrier | 1: Comm_dup; Barrier"));
    CU_ASSERT(!has_nothing_to_check("0: Win_fence | 1: Win_fence"));
}

static void a_rewound_region_lasts_until_the_next_event(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 at=5000 | 1: pause; resume; call work at=9000",
                            "no pairs, 1 unchecked; recording-gap/paused 1 at 1@0"));
    CU_ASSERT(tc_test_yields("0: Send 1 at=5000 | 1: pause; resume; call work at=1",
                             "pending-send 1 on 0"));
    CU_ASSERT(tc_test_yields("0: Send 1 at=5000 | 1: pause; resume at=1; call work at=9000",
                             "pending-send 1 on 0"));
}

static void an_undefined_count_is_an_unknown_length(void) {
    /* -32766 times 8. */
    CU_ASSERT(tc_test_yields("0: Send 1 bytes=12 | 1: Recv 0 bytes=18446744073709289488", ""));
    CU_ASSERT(
        tc_test_yields("0: Send 1 bytes=12 | 1: Irecv 0 bytes=18446744073709289488; Wait", ""));
    CU_ASSERT(tc_test_yields("0: Send 1 bytes=12 | 1: Recv 0 bytes=16", "length-mismatch 1 on 1"));
}

static void a_wildcard_is_no_null_peer(void) {
    const char *const invalid = "no pairs, 2 unchecked; rank-out-of-range 1 at 1@1";
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: Recv 4294967294", invalid));
    CU_ASSERT(tc_test_gives("0: Send 1 | 1: Recv 4294967295", invalid));
    CU_ASSERT(tc_test_yields("0: Send 1 | 1: Recv 4294967294 tag=4294967295 bytes=0; Recv 0", ""));
    CU_ASSERT(tc_test_yields("0: Send 4294967294; Send 1 | 1: Recv 0", ""));
}

TC_TEST_MAIN(TC_TEST(a_call_that_never_returns_never_passes),
             TC_TEST(like_ranks_are_named_together), TC_TEST(handles_are_no_communication),
             TC_TEST(a_rewound_region_lasts_until_the_next_event),
             TC_TEST(an_undefined_count_is_an_unknown_length), TC_TEST(a_wildcard_is_no_null_peer))
