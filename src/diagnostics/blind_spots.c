#include "diagnostics/blind_spots.h"

/* The other families judge the records that are there, one at a time. */
static bool needs_every_operation(const tc_rule *rule) {
    return rule->family == TC_IRREGULAR || rule->family == TC_PENDINGS ||
           rule->family == TC_HAZARD || rule == &tc_rule_deadlock;
}

static bool hides(const tc_rule *reason, const tc_rule *rule) {
    /* Lost events may hold anything. Guessed pairs come only with lost definitions. */
    if (reason == rule || reason == &tc_rule_damaged_archive) return true;

    if (reason == &tc_rule_nothing_to_check &&
        (rule == &tc_rule_rank_out_of_range || rule == &tc_rule_tag_out_of_range))
        return true;
    /* These two leave no transfer unchecked, and the second no collective either. */
    if ((reason == &tc_rule_pending_request || reason == &tc_rule_tag_out_of_range) &&
        rule == &tc_rule_pending_rma)
        return false;
    if (reason == &tc_rule_tag_out_of_range && rule == &tc_rule_collective_mismatch) return false;
    if (reason == &tc_rule_overtaking_hazard) return rule == &tc_rule_could_overtake;
    if (reason == &tc_rule_thread_order_hazard || reason == &tc_rule_causal_cycle)
        return rule == &tc_rule_buffering_hazard;
    /* Their findings were not confirmed, which says nothing of the other rules. */
    if (reason == &tc_rule_pending_send || reason == &tc_rule_buffering_hazard ||
        reason == &tc_rule_could_overtake)
        return false;
    return needs_every_operation(rule);
}

uint64_t tc_hidden_by(const tc_report *report, const tc_rule *rule) {
    uint64_t reasons = 0;
    for (size_t r = 0; r < tc_rule_count; r++)
        if (hides(tc_rules[r], rule)) reasons |= tc_rule_bit(tc_rules[r]);
    return reasons & report->incomplete_rules;
}

bool tc_was_checked(const tc_report *report, const tc_rule *rule) {
    return report->verdict != TC_NOT_CHECKED &&
           !((report->disabled_rules | report->not_applicable_rules) & tc_rule_bit(rule)) &&
           !tc_hidden_by(report, rule);
}
