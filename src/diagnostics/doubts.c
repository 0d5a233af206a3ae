#include "diagnostics/doubts.h"

#include <string.h>

const tc_rule *tc_rule_behind(tc_excuse excuse) {
    static const tc_rule *const rules[TC_EXCUSE_COUNT] = {
        [TC_EXCUSE_DAMAGE] = &tc_rule_damaged_archive,
        [TC_EXCUSE_UNTRACED] = &tc_rule_untraced_process,
        [TC_EXCUSE_PAUSED] = &tc_rule_recording_gap,
        [TC_EXCUSE_STOPPED] = &tc_rule_recording_gap,
        [TC_EXCUSE_UNRECORDED] = &tc_rule_unrecorded_calls,
        [TC_EXCUSE_OPEN_REQUEST] = &tc_rule_pending_request,
        [TC_EXCUSE_INVALID_RANK] = &tc_rule_rank_out_of_range,
        [TC_EXCUSE_INVALID_TAG] = &tc_rule_tag_out_of_range,
        [TC_EXCUSE_UNDEFINED_COMM] = &tc_rule_undefined_reference,
    };
    return rules[excuse];
}

/* Open receives have a finding for each call path, so their sends are kept apart by receiver. The
 * key's `comm` is that rank. */
static void keep(tc_tallies *tallies, tc_excuse excuse, tc_record record) {
    const bool by_rank = excuse == TC_EXCUSE_OPEN_REQUEST && record.store->kind == TC_SEND_EVENT;
    tc_tally *tally = tc_tally_for(
        tallies, (tc_key){excuse, by_rank ? tc_peer_of(record) : TC_NONE, TC_EMPTY_PATH});
    if (tc_tally_wants_record(tallies, tally, record))
        tc_tally_keep(tallies, tally, &(tc_sighting){.at = tc_event_of(record)});
}

/* A record with an invalid envelope, and one whose peer is untraced, is its rule's own example. */
static void visit_message(tc_tallies *tallies, tc_record record, tc_result result,
                          tc_record partner) {
    (void)partner;
    if (tc_is_unchecked(result.outcome) && !tc_excuse_of(record) &&
        result.outcome != tc_unchecked(TC_EXCUSE_UNTRACED))
        keep(tallies, (tc_excuse)(result.outcome - TC_UNCHECKED), record);
}

tc_tallies tc_gather_unchecked(tc_facts *facts, uint32_t examples) {
    tc_tallies tallies = {.facts = facts, .keep = TC_MAX(examples, 1)};
    bool any = facts->collectives.excuses;
    for (tc_excuse excuse = TC_NO_EXCUSE + 1; excuse < TC_EXCUSE_COUNT; excuse++)
        any |= tc_count_excused(facts, excuse) > 0;
    if (!any) return tallies;
    tc_tally_irregular(&tallies, TC_SEND_EVENT, visit_message);
    tc_tally_irregular(&tallies, TC_RECEIVE_EVENT, visit_message);
    for (size_t i = 0; i < facts->collectives.uncompared.count; i++)
        keep(&tallies, facts->collectives.uncompared.items[i].excuse,
             facts->collectives.uncompared.items[i].first);
    tc_tallies_gather(&tallies, &facts->trace.paths);
    return tallies;
}

static bool answers_for(const tc_draft *draft, tc_excuse excuse) {
    const tc_rule *rule = draft->finding->rule;
    return rule == tc_rule_behind(excuse) &&
           (rule != &tc_rule_recording_gap || draft->cause == excuse);
}

static void add_sightings(const tc_tallies *unchecked, tc_key key, tc_tally *all) {
    const uint32_t at =
        tc_map_get(&unchecked->index, (uint64_t)key.comm << 32 | key.path, key.cause);
    if (at != TC_NONE) tc_tally_merge(unchecked, all, &unchecked->list.items[at]);
}

static const char *label_of(const tc_event *event) {
    return event->kind == TC_SEND_EVENT      ? "unchecked: no receive is recorded"
           : event->kind == TC_RECEIVE_EVENT ? "unchecked: no send is recorded"
                                             : "not compared from here on";
}

static void show_unchecked(tc_draft *draft, const tc_tallies *unchecked, tc_excuse excuse,
                           uint32_t wanted) {
    tc_finding *finding = draft->finding;
    tc_tally all = {.bound_location = UINT64_MAX, .bound_event = UINT64_MAX};
    const bool by_rank = excuse == TC_EXCUSE_OPEN_REQUEST;
    if (!by_rank || draft->first->at.kind == TC_COLLECTIVE_EVENT)
        add_sightings(unchecked, tc_key_of_archive(excuse), &all);
    for (size_t i = 0;
         by_rank && draft->first->at.kind == TC_RECEIVE_EVENT && i < finding->rank_count; i++)
        add_sightings(unchecked, (tc_key){excuse, finding->rank_list[i], TC_EMPTY_PATH}, &all);
    tc_tally_order(unchecked, &all);
    const size_t count = TC_MIN(all.sightings.count, wanted);
    tc_example *examples = TC_ARENA_NEW(draft->arena, tc_example, count);
    for (size_t i = 0; i < count; i++)
        examples[i] =
            tc_example_of(draft, &all.sightings.items[i].at, label_of(&all.sightings.items[i].at));
    finding->unchecked = examples;
    finding->unchecked_count = count;
    TC_RELEASE(all.sightings);
}

static bool makes_comms(const tc_definitions *definitions) {
    static const char *const calls[] = {"comm_dup",    "comm_idup", "comm_split",  "comm_create",
                                        "cart_create", "cart_sub",  "graph_create"};
    const size_t known = definitions->recorder->merges_groups ? TC_LENGTH(calls) : 2;
    for (size_t r = 0; r < definitions->regions.count; r++)
        for (size_t c = 0; c < known; c++)
            if (strcasestr(definitions->regions.items[r].name, calls[c])) return true;
    return false;
}

static void doubt_merged_comms(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const tc_recorder *recorder = draft->definitions->recorder;
    const bool rests_on_order = finding->rule == &tc_rule_buffering_hazard ||
                                finding->rule == &tc_rule_overtaking_hazard ||
                                finding->rule == &tc_rule_could_overtake;
    if (!recorder->merges_comms || !(finding->rule == &tc_rule_causal_cycle ||
                                     (rests_on_order && makes_comms(draft->definitions))))
        return;
    finding->severity = TC_NOTE;
    finding->blame = TC_RECORDER;
    finding->note = TC_SAY(draft,
                           "%s records several communicators as one, so these may be messages that "
                           "never compete, or wrong pairs",
                           recorder->name);
    finding->help = "record the run with tracecheck-run or Score-P to find out";
    tc_leave_incomplete(draft);
}

static void doubt_uncertain_waits(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    if (!draft->facts->replay.has_doubtful_cycle ||
        !(answers_for(draft, TC_EXCUSE_PAUSED) || finding->rule == &tc_rule_thread_order_hazard))
        return;
    finding->severity = TC_MAX(finding->severity, TC_WARNING);
    finding->note = TC_SAY(draft,
                           "%s. Some pairs are uncertain, and as they were guessed the run would "
                           "deadlock if MPI buffered no send",
                           finding->note);
    tc_leave_incomplete(draft);
}

void tc_add_doubts(tc_draft *draft, const tc_tallies *unchecked, uint32_t examples) {
    for (tc_excuse excuse = TC_NO_EXCUSE + 1; excuse < TC_EXCUSE_COUNT; excuse++) {
        if (!answers_for(draft, excuse)) continue;
        /* Its own examples are those calls. */
        if (draft->finding->cause && strcmp(draft->finding->cause, "collectives") == 0) continue;
        show_unchecked(draft, unchecked, excuse, examples);
        if (draft->facts->collectives.excuses >> excuse & 1 &&
            draft->finding->rule->family != TC_COVERAGE)
            tc_leave_incomplete(draft);
    }
    doubt_merged_comms(draft);
    doubt_uncertain_waits(draft);
}
