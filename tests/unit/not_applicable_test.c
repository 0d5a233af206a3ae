/* A rule that does not apply to a trace never looks like one that passed. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

static bool shows(tc_test_result *result, uint64_t rules, const char *format, const char *text) {
    result->report.not_applicable_rules = rules;
    char *output = tc_test_render(result, format);
    const bool is_found = strstr(output, text);
    free(output);
    return is_found;
}

static void every_format_says_so(void) {
    static const char *const marks[][2] = {
        {"text", "not applicable to this trace, so not checked: 1 rule"},
        {"junit", "<skipped message=\"not applicable"},
        {"sarif", "cannot hold the evidence: pending-rma"},
        {"json", "\"not_applicable\": [\n    \"pending-rma\"\n"},
        {"prometheus", "tracecheck_rule_checked{rule=\"pending-rma\"} 0"},
        {"prometheus", "tracecheck_rule_applicable{rule=\"pending-rma\"} 0"}};
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 2});
    tc_test_send(tc_test_rank(trace, 0), (tc_test_message){.peer = 1});
    tc_test_recv(tc_test_rank(trace, 1), (tc_test_message){.peer = 0});
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    for (size_t i = 0; i < TC_LENGTH(marks); i++) {
        CU_ASSERT(shows(result, tc_rule_bit(&tc_rule_pending_rma), marks[i][0], marks[i][1]));
        CU_ASSERT_FALSE(shows(result, 0, marks[i][0], marks[i][1]));
    }
    tc_test_result_free(result);
}

TC_TEST_MAIN(TC_TEST(every_format_says_so))
