/* The list of rules. One record for each feeds the check, --explain, SARIF and docs/rules.md. */
#ifndef TC_DIAGNOSTICS_RULE_H
#define TC_DIAGNOSTICS_RULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { TC_OFF, TC_NOTE, TC_WARNING, TC_ERROR } tc_severity;
typedef enum { TC_IRREGULAR, TC_PENDINGS, TC_RANGE, TC_HAZARD, TC_COVERAGE, TC_ARCHIVE } tc_family;
typedef enum { TC_NOBODY, TC_PROGRAM, TC_RECORDER, TC_CLOCKS, TC_FILES } tc_blame;

struct tc_tallies;
struct tc_draft;

typedef struct {
    const char *id;
    tc_family family;
    tc_severity severity;
    tc_blame blame;
    const char *summary;
    const char *counts;      /* What a finding's `count` counts. */
    const char *explanation; /* Markdown paragraphs, each on one line. */

    /* Adds what this worker sees. Every worker calls it, so it may exchange. */
    void (*check)(struct tc_tallies *tallies);
    /* Words one finding, on worker 0. */
    void (*describe)(struct tc_draft *draft);
} tc_rule;

extern const tc_rule tc_rule_receive_before_send, tc_rule_length_mismatch, tc_rule_causal_cycle,
    tc_rule_duplicate_sequence_number, tc_rule_overtaken_message, tc_rule_collective_mismatch,
    tc_rule_pending_send, tc_rule_pending_receive, tc_rule_pending_request, tc_rule_pending_rma,
    tc_rule_time_out_of_range, tc_rule_time_reversal, tc_rule_rank_out_of_range,
    tc_rule_tag_out_of_range, tc_rule_undefined_reference, tc_rule_overtaking_hazard,
    tc_rule_thread_order_hazard, tc_rule_buffering_hazard, tc_rule_damaged_archive,
    tc_rule_untraced_process, tc_rule_recording_gap, tc_rule_unrecorded_calls,
    tc_rule_replay_skipped, tc_rule_nothing_to_check, tc_rule_malformed_definition,
    tc_rule_unbalanced_regions;

extern const tc_rule *const tc_rules[];
extern const size_t tc_rule_count;

/* NULL when there is none. */
const tc_rule *tc_rule_named(const char *id);

/* Its place in tc_rules, or tc_rule_count for one that is not listed. */
size_t tc_rule_index(const tc_rule *rule);

/* A set of rules is these bits. */
uint64_t tc_rule_bit(const tc_rule *rule);

const char *tc_severity_name(tc_severity severity);
const char *tc_family_name(tc_family family);
const char *tc_blame_name(tc_blame blame); /* NULL for TC_NOBODY. */

/* False when the name is none of "off", "note", "warning" and "error". */
bool tc_severity_named(const char *name, tc_severity *severity);

/* Whether the name is the rule's id or family, or this blame. */
bool tc_name_selects(const char *name, const tc_rule *rule, tc_blame blame);

#endif
