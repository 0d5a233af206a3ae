/* All rules, in the order in which they run and are listed. */
#ifndef TC_DIAGNOSTICS_RULE_LIST_H
#define TC_DIAGNOSTICS_RULE_LIST_H

#include "base/memory.h"
#include "diagnostics/rule.h"

/* clang-format off */
#define TC_EACH_RULE(X) \
    X(deadlock) \
    X(aborted_run) \
    X(receive_before_send) \
    X(length_mismatch) \
    X(type_mismatch) \
    X(causal_cycle) \
    X(duplicate_sequence_number) \
    X(overtaken_message) \
    X(collective_mismatch) \
    X(pending_send) \
    X(pending_receive) \
    X(pending_request) \
    X(pending_rma) \
    X(leaked_handle) \
    X(time_out_of_range) \
    X(time_reversal) \
    X(rank_out_of_range) \
    X(tag_out_of_range) \
    X(access_out_of_range) \
    X(invalid_argument) \
    X(init_order) \
    X(undefined_reference) \
    X(overtaking_hazard) \
    X(could_overtake) \
    X(thread_order_hazard) \
    X(buffering_hazard) \
    X(wildcard_race) \
    X(early_ready_send) \
    X(buffer_conflict) \
    X(epoch_violation) \
    X(access_conflict) \
    X(thread_level) \
    X(unportable_tag) \
    X(damaged_archive) \
    X(untraced_process) \
    X(recording_gap) \
    X(unrecorded_calls) \
    X(nothing_to_check) \
    X(malformed_definition) \
    X(unbalanced_regions)
/* clang-format on */

#define TC_DECLARE_RULE(name) extern const tc_rule tc_rule_##name;
TC_EACH_RULE(TC_DECLARE_RULE)

extern const tc_rule *const tc_rules[];
extern const size_t tc_rule_count;

/* NULL when there is none. */
const tc_rule *tc_rule_named(const char *id);

/* Its place in tc_rules, or tc_rule_count for one that is not listed. */
size_t tc_rule_index(const tc_rule *rule);

/* A set of rules is these bits. */
uint64_t tc_rule_bit(const tc_rule *rule);

/* "recording-gap, unrecorded-calls", from a set of rules. */
const char *tc_rules_phrase(tc_arena *arena, uint64_t rules);

#endif
