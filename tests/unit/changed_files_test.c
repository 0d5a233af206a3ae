/* A file that changes between its survey and the end of its reading ends the run. */
#include "files.h"
#include "harness.h"
#include "script.h"

#include "reader/events/location_files.h"

#include <setjmp.h>
#include <string.h>

static jmp_buf after_abandon;
static tc_error reason;

static void keep_reason(const tc_error *err) {
    reason = *err;
    longjmp(after_abandon, 1);
}

static void a_cut_during_the_reading_is_named(void) {
    tc_test_trace *written = tc_test_script("0: Send 0 times=9");
    static tc_trace trace;
    static tc_location_files files;
    static tc_scan scan;
    tc_error err;
    CU_ASSERT_FATAL(tc_trace_open(tc_test_finish(written), &trace, &err) == TC_OK);
    tc_decoder *decoder = tc_decoder_new(&trace, false);
    tc_scan_context context = {.trace = &trace};
    tc_survey_location(decoder, 0, &files);
    tc_scan_begin_location(&scan, &context, 0, files.events.of_kind, NULL);
    CU_ASSERT(!tc_decode_events(decoder, &files, &scan, 0));

    tc_test_cut(tc_test_file(written, "traces/0.evt"), 40);
    tc_on_abandon(keep_reason);
    if (!setjmp(after_abandon)) tc_decode_events(decoder, &files, &scan, 0);
    CU_ASSERT_PTR_NOT_NULL(strstr(reason.message, "0.evt` changed while it was read"));
    tc_decoder_free(decoder);
    tc_trace_free(&trace);
    tc_test_trace_free(written);
}

TC_TEST_MAIN(TC_TEST(a_cut_during_the_reading_is_named))
