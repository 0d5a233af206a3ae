#include "diagnostics/rule.h"

#include "base/numbers.h"

#include <string.h>

const tc_rule *const tc_rules[] = {
    &tc_rule_receive_before_send,  &tc_rule_length_mismatch,
    &tc_rule_causal_cycle,         &tc_rule_duplicate_sequence_number,
    &tc_rule_overtaken_message,    &tc_rule_collective_mismatch,
    &tc_rule_pending_send,         &tc_rule_pending_receive,
    &tc_rule_pending_request,      &tc_rule_pending_rma,
    &tc_rule_time_out_of_range,    &tc_rule_time_reversal,
    &tc_rule_rank_out_of_range,    &tc_rule_tag_out_of_range,
    &tc_rule_undefined_reference,  &tc_rule_overtaking_hazard,
    &tc_rule_thread_order_hazard,  &tc_rule_buffering_hazard,
    &tc_rule_damaged_archive,      &tc_rule_untraced_process,
    &tc_rule_recording_gap,        &tc_rule_unrecorded_calls,
    &tc_rule_replay_skipped,       &tc_rule_nothing_to_check,
    &tc_rule_malformed_definition, &tc_rule_unbalanced_regions,
};
const size_t tc_rule_count = TC_LENGTH(tc_rules);

const tc_rule *tc_rule_named(const char *id) {
    for (size_t i = 0; i < tc_rule_count; i++)
        if (strcmp(tc_rules[i]->id, id) == 0) return tc_rules[i];
    return NULL;
}

size_t tc_rule_index(const tc_rule *rule) {
    size_t index = 0;
    while (index < tc_rule_count && tc_rules[index] != rule)
        index++;
    return index;
}

uint64_t tc_rule_bit(const tc_rule *rule) {
    return UINT64_C(1) << tc_rule_index(rule);
}

const char *tc_severity_name(tc_severity severity) {
    static const char *const names[] = {"off", "note", "warning", "error"};
    return names[severity];
}

const char *tc_family_name(tc_family family) {
    static const char *const names[] = {"irregular", "pending",  "range",
                                        "hazard",    "coverage", "archive"};
    return names[family];
}

const char *tc_blame_name(tc_blame blame) {
    static const char *const names[] = {NULL, "program", "recorder", "clocks", "files"};
    return names[blame];
}

bool tc_severity_named(const char *name, tc_severity *severity) {
    for (*severity = TC_OFF; *severity < TC_ERROR; ++*severity)
        if (strcmp(name, tc_severity_name(*severity)) == 0) return true;
    return strcmp(name, tc_severity_name(TC_ERROR)) == 0;
}

bool tc_name_selects(const char *name, const tc_rule *rule, tc_blame blame) {
    return strcmp(name, rule->id) == 0 || strcmp(name, tc_family_name(rule->family)) == 0 ||
           (blame != TC_NOBODY && strcmp(name, tc_blame_name(blame)) == 0);
}
