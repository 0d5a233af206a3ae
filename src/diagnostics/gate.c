#include "diagnostics/gate.h"

#include <string.h>

static tc_severity level_for(const tc_gate *gate, const tc_rule *rule, tc_blame blame,
                             tc_severity severity) {
    for (size_t i = 0; i < gate->levels.count; i++)
        if (tc_name_selects(gate->levels.items[i].name, rule, blame))
            severity = gate->levels.items[i].severity;
    return severity;
}

static int by_importance(const void *a, const void *b) {
    const tc_finding *x = a, *y = b;
    if (x->severity != y->severity) return TC_COMPARE(y->severity, x->severity);
    if (x->rule != y->rule) return strcmp(x->rule->id, y->rule->id);
    if (x->count != y->count) return TC_COMPARE(y->count, x->count);
    if (!x->first != !y->first) return x->first ? 1 : -1;
    if (x->first && x->first->location != y->first->location)
        return TC_COMPARE(x->first->location, y->first->location);
    if (x->first && x->first->source.number != y->first->source.number)
        return TC_COMPARE(x->first->source.number, y->first->source.number);
    const int by_fingerprint = strcmp(x->fingerprint, y->fingerprint);
    return by_fingerprint ? by_fingerprint : TC_COMPARE(x->communicator_id, y->communicator_id);
}

static void drop_disabled(tc_report *report) {
    size_t kept = 0;
    for (size_t i = 0; i < report->findings.count; i++) {
        const tc_finding *finding = &report->findings.items[i];
        if (finding->severity != TC_OFF) {
            report->findings.items[kept++] = *finding;
            continue;
        }
        /* A blame may turn off findings of a rule that is on. That rule has not passed. */
        report->disabled_rules |= tc_rule_bit(finding->rule);
        json_decref(finding->details);
    }
    report->findings.count = kept;
}

/* A send that may be pending leaves nothing else unchecked, so a baseline settles it either way. */
static uint64_t accepted_doubts(const tc_report *report) {
    bool any = false;
    for (size_t i = 0; i < report->findings.count; i++) {
        const tc_finding *finding = &report->findings.items[i];
        if (finding->rule != &tc_rule_pending_send) continue;
        if (!finding->baselined) return 0;
        any = true;
    }
    return any ? tc_rule_bit(&tc_rule_pending_send) : 0;
}

void tc_apply_gate(const tc_gate *gate, const tc_baseline *baseline, tc_report *report) {
    report->fail_on = gate->fail_on;
    for (size_t r = 0; r < tc_rule_count; r++)
        if (level_for(gate, tc_rules[r], tc_rules[r]->blame, TC_NOTE) == TC_OFF)
            report->disabled_rules |= tc_rule_bit(tc_rules[r]);
    for (size_t i = 0; i < report->findings.count; i++) {
        tc_finding *finding = &report->findings.items[i];
        finding->severity = level_for(gate, finding->rule, finding->blame, finding->severity);
    }
    /* Before the findings that are off go, so that they do not count as gone. */
    if (baseline) tc_apply_baseline(baseline, report);
    drop_disabled(report);
    TC_SORT(report->findings, by_importance);

    for (size_t i = 0; i < report->findings.count; i++) {
        const tc_finding *finding = &report->findings.items[i];
        report->summary.errors += finding->severity == TC_ERROR;
        report->summary.warnings += finding->severity == TC_WARNING;
        report->summary.notes += finding->severity == TC_NOTE;
        report->failing_count += tc_fails_gate(report, finding);
        report->baselined_count += finding->baselined;
    }
    report->verdict = report->failing_count ? TC_FAIL : report->complete ? TC_PASS : TC_INCOMPLETE;
    const bool is_allowed =
        !(report->incomplete_rules & ~(gate->allowed_incomplete | accepted_doubts(report)));
    report->exit_status = report->verdict == TC_INCOMPLETE && is_allowed ? 0 : (int)report->verdict;
}
