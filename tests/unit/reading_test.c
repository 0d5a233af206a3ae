/* The reader applies clock offsets by itself, and merges threads while it reads them. */
#include "builder_state.h"
#include "harness.h"
#include "reader/format/library.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { MESSAGES = 200 };

static uint64_t seed;

static void write_offsets(uint64_t location, OTF2_DefWriter *writer) {
    uint64_t time = TC_TEST_EPOCH - 50 * TC_US;
    for (uint32_t left = tc_test_random(&seed, 6); left; left--) {
        time += TC_US + tc_test_random(&seed, 120 * TC_US);
        tc_test_require(OTF2_DefWriter_WriteClockOffset(
            writer, time, (int64_t)tc_test_random(&seed, 900) - 5 * TC_MS, 0));
    }
}

typedef TC_ARRAY(uint64_t) times;

static OTF2_CallbackCode note_send(OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t number,
                                   void *found, OTF2_AttributeList *attributes, uint32_t peer,
                                   OTF2_CommRef comm, uint32_t tag, uint64_t bytes) {
    TC_PUSH(*(times *)found, time);
    return OTF2_CALLBACK_SUCCESS;
}

static times sends_by_libotf2(const char *path) {
    times found = {0};
    uint64_t count;
    OTF2_Reader *reader = tc_library_open(path);
    OTF2_Reader_SelectLocation(reader, 0);
    OTF2_Reader_OpenDefFiles(reader);
    OTF2_Reader_OpenEvtFiles(reader);
    tc_test_require(
        OTF2_Reader_ReadAllLocalDefinitions(reader, OTF2_Reader_GetDefReader(reader, 0), &count));
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, 0);
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, note_send);
    OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, &found);
    tc_test_require(OTF2_Reader_ReadAllLocalEvents(reader, events, &count));
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    OTF2_Reader_Close(reader);
    return found;
}

static void times_are_those_that_libotf2_gives(void) {
    for (uint32_t round = 0; round < tc_test_scaled(30); round++) {
        tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 2});
        tc_test_on_local_definitions(trace, write_offsets);
        for (uint32_t m = 0; m < MESSAGES; m++)
            tc_test_send(tc_test_rank(trace, 0), (tc_test_message){.peer = 1});
        times expected = sends_by_libotf2(tc_test_finish(trace));
        tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
        const tc_store *sends = &result->check.facts.trace.activities[0].sends;
        CU_ASSERT_FATAL(sends->count == MESSAGES && expected.count == MESSAGES);
        size_t wrong = 0;
        for (uint32_t m = 0; m < MESSAGES; m++)
            wrong += tc_started_at((tc_record){sends, m}) != expected.items[m];
        CU_ASSERT_EQUAL(wrong, 0);
        TC_RELEASE(expected);
        tc_test_result_free(result);
    }
}

/* Some threads are long enough to be read in pieces, and one is read whole. */
static void threads_are_merged_in_the_order_of_time(void) {
    enum { THREADS = 4, REQUESTS = 9000 };
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 2});
    tc_test_thread *threads[THREADS] = {tc_test_rank(trace, 1)};
    for (int t = 1; t < THREADS; t++)
        threads[t] = tc_test_new_thread(trace, 1);
    for (uint64_t m = 0; m < REQUESTS; m++) {
        const uint32_t among = m % 100 ? THREADS - 1 : THREADS;
        tc_test_send(tc_test_at(tc_test_rank(trace, 0), m * 10 * TC_US),
                     (tc_test_message){.peer = 1, .bytes = m});
        tc_test_irecv(tc_test_at(threads[tc_test_random(&seed, among)], m * 10 * TC_US), m);
        tc_test_wait_recv(tc_test_at(threads[tc_test_random(&seed, among)], (m * 10 + 5) * TC_US),
                          (tc_test_message){.bytes = m, .request = m});
    }
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    const tc_inbox *inbox = &result->check.facts.pairs.inboxes[1];
    CU_ASSERT(result->report.findings.count == 0 && result->report.summary.matched == REQUESTS);
    size_t wrong = 0;
    for (uint32_t m = 0; m < inbox->receives->count; m++)
        wrong += inbox->partners[m] != m + 1 || tc_bytes_of(tc_receive_in(inbox, m)) != m;
    CU_ASSERT_EQUAL(wrong, 0);
    tc_test_result_free(result);
}

TC_TEST_MAIN(TC_TEST(times_are_those_that_libotf2_gives),
             TC_TEST(threads_are_merged_in_the_order_of_time))
