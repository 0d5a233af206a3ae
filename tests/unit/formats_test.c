/* Reports that only a huge archive would give. */
#include "diagnostics/blind_spots.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>

static uint64_t unchecked_because_of(const tc_rule *reason) {
    const tc_report report = {.verdict = TC_INCOMPLETE, .incomplete_rules = tc_rule_bit(reason)};
    uint64_t rules = 0;
    for (size_t r = 0; r < tc_rule_count; r++)
        if (!tc_was_checked(&report, tc_rules[r])) rules |= tc_rule_bit(tc_rules[r]);
    return rules;
}

/* A collective that never completes has no communicator in most traces. */
static void an_open_request_hides_messages_and_collectives_but_no_transfer(void) {
    const uint64_t rules = unchecked_because_of(&tc_rule_pending_request);
    CU_ASSERT_NOT_EQUAL(rules & tc_rule_bit(&tc_rule_pending_send), 0);
    CU_ASSERT_NOT_EQUAL(rules & tc_rule_bit(&tc_rule_collective_mismatch), 0);
    CU_ASSERT_EQUAL(rules & tc_rule_bit(&tc_rule_pending_rma), 0);
}

static size_t occurrences(const char *text, const char *word) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == *word && strncmp(text, word, strlen(word)) == 0;
    return count;
}

static void sarif_keeps_the_new_finding_within_the_limit(void) {
    enum { LIMIT = 25000 };
    tc_test_result result = {.report = {.path = "run", .creator = "", .baseline_path = "old"}};
    for (int i = 0; i <= LIMIT; i++)
        TC_PUSH(result.report.findings, (tc_finding){.rule = &tc_rule_pending_send,
                                                     .severity = TC_ERROR,
                                                     .message = "lost",
                                                     .ranks = "0",
                                                     .baselined = i < LIMIT});
    char *log = tc_test_render(&result, "sarif");
    CU_ASSERT_EQUAL(occurrences(log, "\"new\""), 1);
    CU_ASSERT_EQUAL(occurrences(log, "\"unchanged\""), LIMIT - 1);
    CU_ASSERT_EQUAL(occurrences(log, "25,000 of 25,001 findings"), 1);
    free(log);
    tc_report_free(&result.report);
}

TC_TEST_MAIN(TC_TEST(an_open_request_hides_messages_and_collectives_but_no_transfer),
             TC_TEST(sarif_keeps_the_new_finding_within_the_limit))
