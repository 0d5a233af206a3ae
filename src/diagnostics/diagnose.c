#include "diagnostics/diagnose.h"

#include "base/workers.h"
#include "diagnostics/consequences.h"
#include "diagnostics/doubts.h"
#include "diagnostics/fingerprint.h"
#include "diagnostics/hint_answers.h"
#include "diagnostics/sites.h"
#include "diagnostics/time_report.h"

static tc_finding word_finding(tc_draft draft, const tc_rule *rule, const tc_site *site,
                               const tc_tallies *unchecked, uint32_t examples) {
    static const tc_sighting none;
    const tc_definitions *definitions = draft.definitions;
    const tc_tally *tally = draft.tally;
    const size_t ranks = definitions->ranks_known ? tally->ranks.count : 0;
    tc_finding finding = {
        .rule = rule,
        .severity = rule->severity,
        .blame = rule->blame,
        .count = tally->totals.count,
        .ranks = tc_range_list(draft.arena, tally->ranks.items, ranks),
        .rank_list = tc_arena_copy(draft.arena, tally->ranks.items, ranks, sizeof(uint32_t)),
        .rank_count = ranks,
        .details = json_object()};
    const uint32_t comm = tally->totals.key.comm;
    if (comm != TC_NONE) {
        finding.communicator = definitions->guessed ? "" : definitions->comms.items[comm].name;
        finding.communicator_id = tc_comm_id(definitions, comm);
        finding.communicators = site->communicators;
        json_object_set_new(finding.details, "communicators",
                            json_integer((json_int_t)site->communicators));
    }
    if (site->call_paths > 1)
        json_object_set_new(finding.details, "call_paths",
                            json_integer((json_int_t)site->call_paths));
    draft.finding = &finding;
    draft.cause = tally->totals.key.cause;
    draft.first = tally->sightings.count ? tally->sightings.items : &none;
    rule->describe(&draft);
    tc_add_doubts(&draft, unchecked, examples);
    if (definitions->guessed && rule->family != TC_COVERAGE) {
        finding.severity = TC_NOTE;
        finding.note = "without the definitions, pairs are a best guess and clocks are raw";
        finding.help = "check a whole archive of this program before you act on it";
    }
    tc_add_examples(&draft, examples);
    return finding;
}

static void add_fingerprints(const tc_trace *trace, const uint64_t *path_hashes,
                             const tc_site *site, tc_finding *finding, tc_arena *arena) {
    const char *rule = finding->rule->id;
    tc_fingerprint(trace, path_hashes, rule, finding->cause, &site->tally->totals,
                   finding->fingerprint);
    if (site->part_count == 1) return;
    tc_finding_part *parts = TC_ARENA_NEW(arena, tc_finding_part, site->part_count);
    for (size_t i = 0; i < site->part_count; i++) {
        const tc_site_part *part = &site->parts[i];
        tc_fingerprint(trace, path_hashes, rule, finding->cause, &part->totals,
                       parts[i].fingerprint);
        parts[i].count = part->totals.count;
        parts[i].rank_count = trace->definitions.ranks_known ? part->rank_count : 0;
    }
    finding->parts = parts;
    finding->part_count = site->part_count;
}

static void sum_processes(const tc_facts *facts, tc_report *report) {
    report->ranks = TC_ARENA_NEW(&report->arena, tc_rank_row, facts->trace.processes.count);
    for (size_t p = 0; p < facts->trace.processes.count; p++) {
        const tc_process_facts *process = &facts->trace.processes.items[p];
        report->ranks[p] = (tc_rank_row){.events = process->events,
                                         process->sends,
                                         process->receives,
                                         process->bytes_sent,
                                         process->bytes_received};

        report->events += process->events;
        report->summary.sends += process->sends;
        report->summary.receives += process->receives;
    }
}

/* `cut_short_by` is the rule that answers for what a hang or a failure left open, or NULL. */
static void count_unchecked(const tc_facts *facts, const tc_rule *cut_short_by, tc_report *report) {
    for (tc_excuse excuse = TC_NO_EXCUSE + 1; excuse < TC_EXCUSE_COUNT; excuse++) {
        if (!tc_count_excused(facts, excuse)) continue;
        report->summary.unchecked += tc_count_excused(facts, excuse);
        const bool was_left_open = excuse == TC_EXCUSE_STOPPED || excuse == TC_EXCUSE_OPEN_REQUEST;
        if (!cut_short_by || !was_left_open)
            report->incomplete_rules |= tc_rule_bit(tc_rule_behind(excuse));
    }
}

static void judge_completeness(const tc_facts *facts, tc_report *report) {
    const tc_rule *cut_short_by = tc_drop_consequences(facts, report);
    if (cut_short_by) report->incomplete_rules |= tc_rule_bit(cut_short_by);
    count_unchecked(facts, cut_short_by, report);
    for (size_t i = 0; i < report->findings.count; i++) {
        const tc_finding *finding = &report->findings.items[i];
        if (finding->rule->family == TC_RANGE) report->summary.range_violations += finding->count;
        if ((finding->rule->family == TC_COVERAGE && finding->severity >= TC_WARNING) ||
            tc_leaves_incomplete(finding))
            report->incomplete_rules |= tc_rule_bit(finding->rule);
    }
    report->complete = !report->incomplete_rules;
}

static void summarize(const tc_facts *facts, tc_report *report) {
    const tc_trace *trace = &facts->trace;
    const uint8_t *version = trace->archive.anchor.version;
    report->creator = trace->definitions.creator;
    if (trace->archive.anchor_damage == TC_SOUND)
        report->otf2_version =
            tc_format(&report->arena, "%d.%d.%d", version[0], version[1], version[2]);
    report->processes = trace->processes.count;
    report->locations = trace->locations.count;
    report->seconds =
        tc_seconds(&trace->definitions, (double)(trace->last_time - trace->first_time));
    report->ranks_known = trace->definitions.ranks_known;

    sum_processes(facts, report);
    tc_report_times(facts, report);

    const tc_match_totals *totals = &facts->pairs.totals;
    tc_summary *summary = &report->summary;
    summary->matched = totals->matched;
    summary->pending_sends = tc_pending_among(totals->unpaired_sends);
    summary->pending_receives = tc_pending_among(totals->unpaired_receives);
    summary->early = facts->timing.early_pairs;
    summary->length_mismatches = totals->mismatched;
    summary->irregular = summary->early + totals->mismatched - facts->timing.early_and_mismatched;
    summary->undetermined = facts->replay.undetermined + totals->raced;
    summary->could_overtake = facts->replay.could_overtake + totals->could_race;
}

static void refer_to_cycles(tc_found_cycles *cycles, tc_path_references *references) {
    for (size_t c = 0; c < cycles->list.ends.count; c++)
        TC_PUSH(*references, &cycles->heads[c].event.path);
    for (size_t i = 0; i < cycles->wait_count; i++)
        TC_PUSH(*references, &cycles->waits[i].event.path);
}

/* Brings to worker 0 what it lacks to show the facts of the run as a whole. */
static void complete_whole_facts(tc_facts *facts) {
    tc_trace *trace = &facts->trace;
    for (uint32_t p = 0; p < trace->own_count; p++)
        TC_APPEND(facts->damage, trace->activities[p].damage, trace->activities[p].damage_count);
    TC_GATHER(facts->damage);
    tc_path_references references = {0};
    for (size_t i = 0; i < facts->damage.count; i++) {
        TC_PUSH(references, &facts->damage.items[i].last.path);
        TC_PUSH(references, &facts->damage.items[i].last_communication.path);
    }
    for (size_t i = 0; i < facts->collectives.disagreements.count; i++) {
        tc_disagreement *found = &facts->collectives.disagreements.items[i];
        uint32_t *own[] = {&found->path, &found->odd.path, &found->usual.path};
        TC_APPEND(references, own, TC_LENGTH(own));
    }
    for (size_t g = 0; tc_worker_index() == 0 && g < trace->gaps.count; g++)
        TC_PUSH(references, &trace->gaps.items[g].edge.path);
    refer_to_cycles(&facts->replay.causal, &references);
    refer_to_cycles(&facts->replay.buffering, &references);
    tc_paths_import(&trace->paths, &references);
}

void tc_diagnose(tc_facts *facts, uint32_t examples, const char *source_root, tc_report *report) {
    complete_whole_facts(facts);
    summarize(facts, report);
    tc_tallies unchecked = tc_gather_unchecked(facts, examples);
    for (size_t r = 0; r < tc_rule_count; r++) {
        const tc_rule *rule = tc_rules[r];
        if (rule->applies && !rule->applies(facts)) {
            report->not_applicable_rules |= tc_rule_bit(rule);
            continue;
        }
        tc_tallies tallies = {.facts = facts, .keep = TC_MAX(examples, 1)};
        if (rule->check) rule->check(&tallies);
        if (rule->check_whole && tc_worker_index() == 0) rule->check_whole(&tallies);
        tc_tallies_gather(&tallies, &facts->trace.paths);
        uint64_t *path_hashes = tallies.list.count ? tc_hash_paths(&facts->trace) : NULL;
        tc_sites sites = tc_find_sites(&tallies);
        for (size_t i = 0; i < sites.list.count; i++) {
            const tc_site *site = &sites.list.items[i];
            const tc_draft draft = {facts, &facts->trace.definitions, &report->arena, source_root,
                                    .tally = site->tally};
            tc_finding finding = word_finding(draft, rule, site, &unchecked, examples);

            add_fingerprints(&facts->trace, path_hashes, site, &finding, &report->arena);
            TC_PUSH(report->findings, finding);
        }
        tc_sites_free(&sites);
        tc_tallies_free(&tallies);
        tc_free(path_hashes);
    }
    tc_tallies_free(&unchecked);
    judge_completeness(facts, report);
    tc_answer_for_hints(facts, report);
}
