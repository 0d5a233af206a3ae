/* Requests, one-sided transfers and locks that never end. */
#include "outline.h"

static void a_request_must_end(void) {
    CU_ASSERT(tc_test_yields("0: Isend 1 | 1: Recv 0", "pending-request 1 on 0"));
    CU_ASSERT(tc_test_yields("0: Isend 1; Test | 1: Recv 0", ""));
    CU_ASSERT(tc_test_yields("0: Isend 1; call MPI_Request_free | 1: Recv 0", ""));
    CU_ASSERT(tc_test_yields("0: call MPI_Request_free; Isend 1 at=5 | 1: Recv 0 at=5",
                             "pending-request 1 on 0"));
    CU_ASSERT(tc_test_yields("0: Isend 1; Isend 1 id=2; call MPI_Request_free | 1: Recv 0; Recv 0",
                             "pending-request 1 on 0"));
    CU_ASSERT(
        tc_test_yields("0: Isend 1; Isend 1; Wait | 1: Recv 0; Recv 0", "pending-request 1 on 0"));
    CU_ASSERT(tc_test_yields("0: Ibarrier | 1: Ibarrier", "pending-request 2 on 0-1"));
    CU_ASSERT(tc_test_yields("0: Isend 1; pause; Wait; resume | 1: Recv 0",
                             "recording-gap/paused 1 on 0"));
}

static void an_open_receive_excuses_one_send(void) {
    tc_test_result *result =
        tc_test_check(tc_test_script("0: Send 1; Send 1 | 1: Irecv 0"), (tc_test_options){0});
    CU_ASSERT(tc_test_finds(result, "pending-request 1 on 1, pending-send 1 on 0"));
    CU_ASSERT(result->report.summary.unchecked == 1 && !result->report.complete);
    tc_test_result_free(result);
    tc_test_trace *trace = tc_test_script("0: Barrier | 1: Barrier; Irecv 0");
    tc_test_cancel(tc_test_rank(trace, 1), 1);
    CU_ASSERT(tc_test_trace_yields(trace, (tc_test_options){0}, ""));
}

static bool origin_yields(const char *calls, const char *outline) {
    tc_test_trace *trace = tc_test_script("0: call work | 1: call work | 2: call work");
    tc_test_window(trace, "other", TC_TEST_WORLD);
    tc_test_act(tc_test_rank(trace, 0), "%s", calls);
    return tc_test_trace_yields(trace, (tc_test_options){0}, outline);
}

static void a_transfer_must_complete(void) {
    const char *const open = "pending-rma/transfer 1 on 0";
    CU_ASSERT(origin_yields("Put 1", open));
    CU_ASSERT(origin_yields("Get 1", open));
    CU_ASSERT(origin_yields("Accumulate 1", open));
    CU_ASSERT(origin_yields("Put 1; Win_flush", ""));
    CU_ASSERT(origin_yields("Put 1; Win_flush id=2", open));
    CU_ASSERT(origin_yields("Put 1; Win_flush comm=1", open));
    CU_ASSERT(origin_yields("Put 1; Get 1; Put 1; Win_flush", ""));
    CU_ASSERT(origin_yields("Put 1; Win_flush; Win_flush; Put 1", open));
    CU_ASSERT(
        origin_yields("Put 1; Put 2 id=2; Put 1; Win_flush id=2", "pending-rma/transfer 2 on 0"));
    CU_ASSERT(origin_yields("Put 1; Put 2 id=2; Win_flush; Put 1; Win_flush id=2; Win_flush", ""));
    CU_ASSERT(origin_yields("Put 4294967294", ""));
    CU_ASSERT(origin_yields("Put 1; pause; Win_flush; resume", "recording-gap/paused 1 on 0"));
    CU_ASSERT(origin_yields("pause; call work; resume; Put 1 at=9", open));
    CU_ASSERT(tc_test_yields("0: Put 1 | 0: Win_flush at=5 | 1: call work", ""));
}

static void a_lock_must_be_released(void) {
    const char *const held = "pending-rma/lock 1 on 0";
    CU_ASSERT(origin_yields("Win_lock 1", held));
    CU_ASSERT(origin_yields("Win_lock 1; Win_unlock 1", ""));
    CU_ASSERT(origin_yields("Win_lock 1; Win_lock 2; Win_unlock 1", held));
    CU_ASSERT(origin_yields("Win_lock 1; Win_unlock 1 comm=1", held));
    CU_ASSERT(origin_yields("Win_lock 1; Win_unlock 1; Win_lock 1", held));
    CU_ASSERT(origin_yields("Win_lock 4294967295", held));
    CU_ASSERT(origin_yields("Win_lock 4294967295; Win_unlock 4294967295", ""));
}

enum { HEAP = 50, DEVICE = 60 };

static void define_window(OTF2_GlobalDefWriter *writer, uint32_t id, OTF2_Paradigm paradigm) {
    static const uint64_t members[] = {0, 1};
    OTF2_GlobalDefWriter_WriteGroup(writer, id, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm,
                                    OTF2_GROUP_FLAG_NONE, 2, members);
    OTF2_GlobalDefWriter_WriteGroup(writer, id + 1, 0, OTF2_GROUP_TYPE_COMM_GROUP, paradigm,
                                    OTF2_GROUP_FLAG_NONE, 2, members);
    OTF2_GlobalDefWriter_WriteComm(writer, id, 0, id + 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    OTF2_GlobalDefWriter_WriteRmaWin(writer, id, 0, id, OTF2_RMA_WIN_FLAG_NONE);
}

static void define_windows(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    (void)trace;
    define_window(writer, HEAP, OTF2_PARADIGM_SHMEM);
    define_window(writer, DEVICE, OTF2_PARADIGM_CUDA);
}

static bool other_paradigms_yield(const char *script, const char *outline) {
    tc_test_trace *trace = tc_test_script(script);
    tc_test_on_definitions(trace, define_windows);
    return tc_test_trace_yields(trace, (tc_test_options){0}, outline);
}

static void openshmem_is_checked_and_other_paradigms_are_not(void) {
    CU_ASSERT(other_paradigms_yield("0: Put 1 comm=50 | 1: Win_lock 4294967295 comm=50",
                                    "pending-rma/transfer 1 on 0, pending-rma/lock 1 on 1"));
    CU_ASSERT(other_paradigms_yield(
        "0: Put 1 comm=50; Win_flush comm=50; Win_flush comm=50 | 1: call work", ""));
    CU_ASSERT(other_paradigms_yield(
        "0: Put 1 cudaMemcpy comm=60; Barrier | 1: Win_lock 0 comm=60; Barrier", ""));
}

static bool beside_a_stream_yields(const char *calls, const char *outline) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2, .creator = "Score-P"});
    tc_test_on_definitions(trace, define_windows);
    for (uint32_t rank = 0; rank < 2; rank++) {
        tc_test_act(
            tc_test_rank(trace, rank),
            "Irecv %u tag=2 id=3; Isend %u; Isend %u tag=2 id=2; Wait 1; Wait 3; Recv %u; Wait 2",
            !rank, !rank, !rank, !rank);
        tc_test_act(tc_test_new_thread(trace, rank), "%s", calls);
    }
    return tc_test_trace_yields(trace, (tc_test_options){0}, outline);
}

/* The first wait may be for either small send, with or without the stream. */
static void a_gpu_copy_changes_nothing(void) {
    CU_ASSERT(beside_a_stream_yields("call kernel", ""));
    CU_ASSERT(beside_a_stream_yields("Get 0 cudaMemcpy comm=60", ""));
    CU_ASSERT(beside_a_stream_yields("Get 0 MPI_Mrecv comm=60", "unrecorded-calls 2 on 0-1"));
    CU_ASSERT(beside_a_stream_yields("Get 0", "pending-rma/transfer 2 on 0-1"));
}

/* Both are recorded as a barrier on a window. */
static void a_shmem_barrier_synchronizes_and_a_fence_need_not(void) {
    CU_ASSERT(other_paradigms_yield("0: Win_fence comm=50 | 1: Win_fence comm=50 at=5000",
                                    "receive-before-send/clock-offset 1 on 0"));
    CU_ASSERT(other_paradigms_yield("0: Win_fence | 1: Win_fence at=5000", ""));
}

static bool requests_apply(const char *creator, const char *script) {
    tc_test_result *result = tc_test_check(
        tc_test_script_with((tc_test_setup){.creator = creator}, script), (tc_test_options){0});
    const bool apply =
        !(result->report.not_applicable_rules & tc_rule_bit(&tc_rule_pending_request));
    tc_test_result_free(result);
    return apply;
}

static void a_recorder_with_no_requests_cannot_show_a_forgotten_one(void) {
    CU_ASSERT_FALSE(requests_apply("TAU", "0: Send 1 | 1: Recv 0"));
    CU_ASSERT(requests_apply("TAU", "0: Isend 1 | 1: Recv 0"));
    CU_ASSERT(requests_apply("Score-P", "0: Send 1 | 1: Recv 0"));
}

TC_TEST_MAIN(TC_TEST(a_recorder_with_no_requests_cannot_show_a_forgotten_one),
             TC_TEST(a_request_must_end), TC_TEST(an_open_receive_excuses_one_send),
             TC_TEST(a_transfer_must_complete), TC_TEST(a_lock_must_be_released),
             TC_TEST(openshmem_is_checked_and_other_paradigms_are_not),
             TC_TEST(a_gpu_copy_changes_nothing),
             TC_TEST(a_shmem_barrier_synchronizes_and_a_fence_need_not))
