#include "diagnostics/consequences.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

static bool is(const tc_finding *finding, const char *rule, const char *cause) {
    return strcmp(finding->rule->id, rule) == 0 &&
           (!cause || (finding->cause && strcmp(finding->cause, cause) == 0));
}

static const tc_rule *reason_for_early_end(const tc_stuck *stuck) {
    if (stuck->knots.count) return &tc_rule_deadlock;
    for (size_t p = 0; p < stuck->snapshot.ranks.count; p++) {
        const tc_last_seen *rank = &stuck->snapshot.ranks.items[p];
        if (rank->end != TC_ENDED_WELL && rank->end <= TC_ENDED_BY_TIMEOUT &&
            (rank->end != TC_ENDED_WITH_STATUS || !rank->has_entered_finalize))
            return &tc_rule_aborted_run;
    }
    return NULL;
}

static bool has_unfinished_rank(const tc_snapshot *snapshot, const tc_finding *finding) {
    for (size_t i = 0; i < finding->rank_count; i++)
        if (!snapshot->ranks.items[finding->rank_list[i]].is_finished) return true;
    return false;
}

static bool is_collective_of(const tc_facts *facts, const tc_need *need,
                             const tc_finding *finding) {
    return need->kind == TC_NEEDS_MEMBERS && finding->communicator &&
           tc_comm_id(&facts->trace.definitions, need->event.comm) == finding->communicator_id;
}

/* Whether a deadlock holds a collective that the finding's other ranks never came to. */
static bool is_stuck_collective(const tc_facts *facts, const tc_finding *finding) {
    const tc_stuck *stuck = &facts->stuck;
    for (size_t n = 0; stuck->knots.count && n < stuck->snapshot.needs.count; n++) {
        const tc_need *need = &stuck->snapshot.needs.items[n];
        if (is_collective_of(facts, need, finding) && !need->is_disputed &&
            need->vertex != TC_NONE && stuck->graph.vertices.items[need->vertex].is_stuck)
            return true;
    }
    return false;
}

static bool is_left_open(const tc_facts *facts, const tc_finding *finding) {
    if (is(finding, "recording-gap", "stopped") || is(finding, "nothing-to-check", NULL))
        return true;
    if (is(finding, "collective-mismatch", "count")) return is_stuck_collective(facts, finding);
    if (finding->rule->family != TC_PENDINGS && !is(finding, "unbalanced-regions", NULL))
        return false;
    return finding->rule != &tc_rule_pending_receive &&
           (tc_hangs_for_good(&facts->stuck) ||
            has_unfinished_rank(&facts->stuck.snapshot, finding));
}

static bool has_rank(const tc_finding *finding, uint32_t rank) {
    const size_t place = tc_count_at_most(finding->rank_list, finding->rank_count, rank);
    return place && finding->rank_list[place - 1] == rank;
}

/* Whether the finding is about the call in which the rank ended. */
static bool is_about_last_call(const tc_facts *facts, const tc_finding *finding, uint32_t rank) {
    const tc_example *first = finding->first, *partner = first ? first->partner : NULL;
    if (first && first->never_returned && (first->rank == rank || has_rank(finding, rank)))
        return true;
    if (partner && partner->never_returned && partner->rank == rank) return true;
    const tc_snapshot *snapshot = &facts->stuck.snapshot;
    for (size_t n = 0; finding->rule == &tc_rule_collective_mismatch && n < snapshot->needs.count;
         n++) {
        const tc_need *need = &snapshot->needs.items[n];
        if (is_collective_of(facts, need, finding) &&
            tc_process_of(&facts->trace, need->event.location) == rank)
            return true;
    }
    return false;
}

/* MPI finds some faults only in a later call, or on another rank. */
static bool shows_later(const tc_facts *facts, const tc_finding *finding, uint32_t rank) {
    const tc_definitions *definitions = &facts->trace.definitions;
    const tc_last_seen *seen = &facts->stuck.snapshot.ranks.items[rank];
    const char *error =
        tc_text_of(definitions, definitions->processes.items[rank].properties, TC_MPI_ENDING_ERROR);
    /* Memory that was overwritten may kill a rank at any later time. */
    if (seen->end == TC_ENDED_BY_SIGNAL &&
        (is(finding, "access-out-of-range", NULL) ||
         (has_rank(finding, rank) && (is(finding, "invalid-argument", "buffer") ||
                                      is(finding, "invalid-argument", "overrun")))))
        return true;
    if (!seen->call_count) return false;
    if (is(finding, "type-mismatch", "truncated"))
        return !strcmp(error, "MPI_ERR_TRUNCATE") || !strcmp(error, "MPI_ERR_IN_STATUS");
    if (is(finding, "epoch-violation", NULL)) return !strcmp(error, "MPI_ERR_RMA_SYNC");
    if (is(finding, "access-out-of-range", NULL)) return tc_starts_with(error, "MPI_ERR_RMA_");
    return finding->rule->family == TC_PENDINGS && seen->has_entered_finalize;
}

/* MPI's own refusal of an argument is the finding, with the argument in it. */
static bool is_refused_argument(const tc_facts *facts, const tc_finding *finding) {
    const tc_example *first = finding->first;
    if (!is(finding, "invalid-argument", NULL) || !first || !first->never_returned) return false;
    for (size_t i = 0; i < finding->rank_count; i++)
        if (facts->stuck.snapshot.ranks.items[finding->rank_list[i]].end == TC_ENDED_BY_MPI)
            return true;
    return false;
}

/* Whether it was ended from outside, in a call that could never have returned. */
static bool was_stuck(const tc_facts *facts, uint32_t rank) {
    const tc_stuck *stuck = &facts->stuck;
    if (stuck->snapshot.ranks.items[rank].is_finished)
        return stuck->snapshot.ranks.items[rank].call_count &&
               !stuck->snapshot.ranks.items[rank].is_uncertain;
    return stuck->graph.vertices.items[rank].is_stuck;
}

static bool is_explained(const tc_facts *facts, const tc_report *report,
                         const tc_finding *failure) {
    if (!failure->rank_count) return false;
    const uint32_t rank = failure->rank_list[0];
    const tc_rank_end end = facts->stuck.snapshot.ranks.items[rank].end;
    if (tc_hangs_for_good(&facts->stuck) && (end == TC_ENDED_BY_TIMEOUT || was_stuck(facts, rank)))
        return true;
    if (end == TC_ENDED_BY_ABORT || end == TC_ENDED_WITH_STATUS) return false;
    for (size_t i = 0; i < report->findings.count; i++) {
        const tc_finding *finding = &report->findings.items[i];
        if (finding->severity == TC_ERROR && finding->blame == TC_PROGRAM &&
            finding->rule->family != TC_RUN &&
            (end != TC_ENDED_BY_TIMEOUT || finding->rule->family != TC_HAZARD) &&
            (is_about_last_call(facts, finding, rank) || shows_later(facts, finding, rank)))
            return true;
    }
    return false;
}

static void remove_those_off(tc_report *report) {
    size_t kept = 0;
    for (size_t i = 0; i < report->findings.count; i++) {
        const tc_finding finding = report->findings.items[i];
        if (finding.severity == TC_OFF)
            json_decref(finding.details);
        else
            report->findings.items[kept++] = finding;
    }
    report->findings.count = kept;
}

/* A wrong count or datatype may suit neither the other side nor the call's own variable. The second
 * only tells which side is wrong. */
static void fold_unfit_variables(tc_report *report) {
    tc_finding *findings = report->findings.items;
    tc_map by_path = {0};
    for (uint32_t i = 0; i < report->findings.count; i++)
        if (is(&findings[i], "type-mismatch", NULL) ||
            is(&findings[i], "access-out-of-range", NULL) ||
            is(&findings[i], "collective-mismatch", "size") ||
            is(&findings[i], "collective-mismatch", "type"))
            for (size_t s = 0; s < findings[i].step_count; s++)
                tc_map_at(&by_path, findings[i].steps[s].source.path, 0, i);
    for (tc_finding *unfit = findings; unfit < findings + report->findings.count; unfit++) {
        if (!is(unfit, "invalid-argument", "overrun") &&
            !is(unfit, "invalid-argument", "variable-type") &&
            !is(unfit, "invalid-argument", "variable-sign"))
            continue;
        const uint32_t other = tc_map_get(&by_path, unfit->first->source.path, 0);
        if (other == TC_NONE) continue;
        const char *note = findings[other].note;
        findings[other].note = tc_format(
            &report->arena, "%s%son rank %" PRId64 " %s", note ? note : "", note ? ". Also, " : "",
            unfit->first->rank, json_string_value(json_object_get(unfit->details, "problem")));
        unfit->severity = TC_OFF;
    }
    tc_map_free(&by_path);
    remove_those_off(report);
}

const tc_rule *tc_drop_consequences(const tc_facts *facts, tc_report *report) {
    fold_unfit_variables(report);
    const tc_rule *reason = reason_for_early_end(&facts->stuck);
    if (!reason) return NULL;
    tc_finding *findings = report->findings.items;
    for (size_t i = 0; i < report->findings.count; i++)
        if (is_left_open(facts, &findings[i]) || is_refused_argument(facts, &findings[i]))
            findings[i].severity = TC_OFF;
    for (size_t i = 0; i < report->findings.count; i++)
        if (findings[i].rule == &tc_rule_aborted_run && is_explained(facts, report, &findings[i]))
            findings[i].severity = TC_OFF;
    remove_those_off(report);
    return reason;
}
