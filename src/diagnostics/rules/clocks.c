#include "diagnostics/draft.h"
#include "timing/instances.h"

#include <inttypes.h>

static void visit_inbox(tc_tallies *tallies, size_t index, const void *context) {
    (void)context;
    const tc_inbox *inbox = &tallies->facts->pairs.inboxes[index];
    if (!tallies->facts->timing.inbox_is_early[index]) return;

    for (uint32_t i = 0; i < inbox->receives->count; i++) {
        if (!inbox->partners[i]) continue;
        const tc_record receive = tc_receive_in(inbox, i);
        const tc_record send = tc_partner_of(inbox, i);
        if (tc_is_early(&tallies->facts->replay, inbox, send, receive))
            tc_tally_message(tallies, tc_key_of_archive(0), receive, send);
    }
}

static void note_early_leaver(void *context, tc_record left, tc_record awaited) {
    tc_tallies *tallies = context;
    tc_tally *tally = tc_tally_for(tallies, tc_key_of_archive(0));
    tc_tally_rank(tally, tc_process_of(&tallies->facts->trace, tc_location_of(left)));
    if (!tc_tally_wants_record(tallies, tally, left)) return;
    tc_sighting sighting = {.at = tc_event_of(left), .partner = tc_event_of(awaited)};
    sighting.partner.time = sighting.partner.entered;
    tc_tally_keep(tallies, tally, &sighting);
}

static void visit_block(tc_tallies *tallies, size_t index, const void *context) {
    (void)context;
    const tc_block *block = &tallies->facts->collectives.blocks.items[index];
    for (uint32_t k = 0; tallies->facts->timing.block_is_early[index] && k < block->count; k++)
        if (tc_time_instance(&tallies->facts->replay, block, k,
                             &(tc_instance_timer){.visit = note_early_leaver, .context = tallies}))
            tc_tally_archive(tallies, 0, 1);
}

static void check(tc_tallies *tallies) {
    const tc_facts *facts = tallies->facts;
    if (facts->timing.early_pairs)
        tc_tally_in_parallel(tallies, facts->pairs.inbox_count, visit_inbox, NULL);
    if (facts->timing.early_collectives)
        tc_tally_in_parallel(tallies, facts->collectives.blocks.count, visit_block, NULL);
}

static uint64_t magnitude(int64_t offset) {
    return (uint64_t)(offset < 0 ? -offset : offset);
}

/* Ranks of one node share a clock, but each offset is known only to within the latencies. */
static bool agree(int64_t a, int64_t b) {
    return magnitude(a - b) <= TC_MAX(magnitude(a), magnitude(b)) / 10;
}

typedef struct {
    int64_t least, greatest;
    uint32_t ranks;
} node_offsets;

/* Lists the nodes whose ranks all need the same offset. Returns the one of `worst`, or TC_NONE. */
static uint32_t list_nodes(tc_draft *draft, uint32_t worst) {
    const tc_definitions *definitions = draft->definitions;
    const int64_t *offsets = draft->facts->timing.offsets;
    node_offsets *nodes = TC_NEW(node_offsets, definitions->node_names.count);
    for (size_t p = 0; p < definitions->processes.count; p++) {
        if (definitions->processes.items[p].node == TC_NONE ||
            tc_is_untraced(&draft->facts->trace, (uint32_t)p))
            continue;
        node_offsets *node = &nodes[definitions->processes.items[p].node];
        node->least = node->ranks ? TC_MIN(node->least, offsets[p]) : offsets[p];
        node->greatest = node->ranks ? TC_MAX(node->greatest, offsets[p]) : offsets[p];
        node->ranks++;
    }
    json_t *list = json_array();
    uint32_t of_worst = TC_NONE;
    for (uint32_t n = 0; n < definitions->node_names.count; n++) {
        if (!nodes[n].least || !agree(nodes[n].least, nodes[n].greatest)) continue;
        const double seconds =
            tc_seconds(definitions, (double)(nodes[n].least + nodes[n].greatest) / 2);
        json_array_append_new(
            list,
            json_pack("{s:s, s:f}", "node", definitions->node_names.items[n], "seconds", seconds));
        if (n == definitions->processes.items[worst].node && nodes[n].ranks > 1) of_worst = n;
    }
    tc_set_detail(draft, "nodes", list);
    tc_free(nodes);
    return of_worst;
}

static const char *explain_offsets(tc_draft *draft) {
    const tc_definitions *definitions = draft->definitions;
    const tc_timing *timing = &draft->facts->timing;
    const int64_t *offsets = timing->offsets;
    json_t *list = json_array();
    uint32_t worst = 0;
    for (uint32_t p = 0; p < definitions->processes.count; p++) {
        if (!offsets[p]) continue;
        json_array_append_new(list, json_pack("{s:i, s:f}", "rank", (int)p, "seconds",
                                              tc_seconds(definitions, (double)offsets[p])));
        if (magnitude(offsets[p]) > magnitude(offsets[worst])) worst = p;
    }
    tc_set_detail(draft, "offsets", list);
    if (timing->residual)
        tc_set_detail(draft, "residual_seconds",
                      json_real(tc_seconds(definitions, (double)timing->residual)));
    const uint32_t node = list_nodes(draft, worst);

    /* Next to a real error, the microseconds of healthy clocks are not worth naming. */
    const uint64_t negligible = TC_MIN(draft->facts->tolerance, magnitude(offsets[worst]) / 10);
    tc_indices alike = {0}, all = {0};
    bool one_node = node != TC_NONE;
    for (uint32_t p = 0; p < definitions->processes.count; p++) {
        if (magnitude(offsets[p]) <= negligible) continue;
        TC_PUSH(all, p);
        if (agree(offsets[p], offsets[worst])) TC_PUSH(alike, p);
        one_node &= definitions->processes.items[p].node == node;
    }
    const char *ranks = tc_ranks_phrase(draft->arena, all.items, all.count);
    const char *size = tc_ticks_phrase(draft, offsets[worst]);
    const char *direction = offsets[worst] > 0 ? "behind" : "ahead";
    const char *text =
        one_node         ? TC_SAY(draft, "the clock of node `%s` (%s) is %s %s",
                                  definitions->node_names.items[node], ranks, size, direction)
        : all.count == 1 ? TC_SAY(draft, "%s's clock is %s %s", ranks, size, direction)
        : all.count == alike.count
            ? TC_SAY(draft, "the clocks of %s are %s %s", ranks, size, direction)
            : TC_SAY(draft, "the clocks of %s are off, rank %" PRIu32 "'s the most (%s %s)", ranks,
                     worst, size, direction);
    TC_RELEASE(alike);
    TC_RELEASE(all);
    return text;
}

static const char *explain_drift(tc_draft *draft) {
    const tc_indices *drifting = &draft->facts->timing.drifting;
    if (!drifting->count) return "the clocks drift apart";
    tc_set_detail(draft, "drifting_ranks",
                  json_string(tc_range_list(draft->arena, drifting->items, drifting->count)));
    return TC_SAY(draft, "the clocks of %s drift apart",
                  tc_ranks_phrase(draft->arena, drifting->items, drifting->count));
}

static const char *what_is_early(const tc_draft *draft) {
    const uint64_t pairs = draft->facts->timing.early_pairs;
    const uint64_t collectives = draft->facts->timing.early_collectives;
    const char *messages = tc_counted(draft->arena, pairs, "message");
    const char *calls = tc_counted(draft->arena, collectives, "collective");
    if (!collectives)
        return TC_SAY(draft, "%s %s sent", messages,
                      tc_plural(pairs, "arrives before it is", "arrive before they are"));
    if (!pairs)
        return TC_SAY(draft, "%s %s on one rank before %s on another", calls,
                      tc_plural(collectives, "ends", "end"),
                      tc_plural(collectives, "it begins", "they begin"));
    return TC_SAY(draft, "%s and %s end before they begin", messages, calls);
}

static void describe(tc_draft *draft) {
    const tc_timing *timing = &draft->facts->timing;
    tc_finding *finding = draft->finding;
    const double worst = tc_seconds(draft->definitions, (double)timing->worst);
    const char *how_early = TC_SAY(draft, "%s is %s early", tc_verb(draft, "it", "the worst"),

                                   tc_duration(draft->arena, worst));
    tc_set_detail(draft, "worst_seconds", json_real(worst));
    finding->message = what_is_early(draft);
    finding->note =
        TC_SAY(draft, "%s, within one rank, so no shift of a rank's clock mends it", how_early);
    if (timing->fault == TC_CLOCK_OFFSET) {
        finding->cause = "clock-offset";
        finding->message = TC_SAY(draft, "%s, so %s", explain_offsets(draft), finding->message);
        finding->note = TC_SAY(draft,
                               "%s. Shifting each rank's clock by a constant mends that, so the "
                               "program is not at fault",
                               how_early);
    } else if (timing->fault == TC_CLOCK_DRIFT) {
        finding->cause = "clock-drift";
        finding->message = TC_SAY(draft, "%s, so %s", explain_drift(draft), finding->message);
        finding->note = TC_SAY(draft,
                               "%s. No constant shift of the clocks mends that, so waiting times "
                               "between these ranks are unreliable",
                               how_early);
    }
    finding->help = TC_SAY(
        draft, "write a copy with corrected clocks: tracecheck --mend DIR. For later runs: %s",
        draft->definitions->recorder->clock_advice);
    if (timing->worst <= draft->facts->tolerance) {
        finding->severity = TC_NOTE;
        finding->note = TC_SAY(draft, "%s, within the tolerance of %s%s", how_early,
                               tc_ticks_phrase(draft, (int64_t)draft->facts->tolerance),
                               worst < 1e-3 ? ". Even healthy clocks differ by microseconds" : "");
        finding->help =
            "nothing, unless you study times that short. --mend DIR writes a corrected copy";
    }
    draft->label = "ends here";
    draft->partner_label = "starts later";
}

const tc_rule tc_rule_receive_before_send = {
    .id = "receive-before-send",
    .family = TC_IRREGULAR,
    .severity = TC_ERROR,
    .blame = TC_CLOCKS,
    .summary = "a message is received before it is sent",
    .counts = "pairs and collectives",
    .explanation =
        "A receive record is earlier than its send record, or a rank leaves a collective before a "
        "rank that it depends on enters. No real run does that, so the clocks disagree, and a "
        "viewer shows wrong waiting times. It is only a note while the worst case is within "
        "`--clock-tolerance`.\n"
        "Cause `clock-offset`: one constant for each rank mends everything. `details.offsets` "
        "gives what to add to each clock, and `details.nodes` the nodes whose ranks agree. Where "
        "jitter leaves no exact solution, an error of 1% of the worst case, within the tolerance, "
        "is accepted and given as `details.residual_seconds`.\n"
        "Cause `clock-drift`: no constants do. The clocks run at different speeds, or one jumped. "
        "`details.drifting_ranks` has the ranks whose clocks were seen to conflict. Of two that "
        "do, the trace cannot show which is right.\n"
        "`tracecheck --mend DIR` writes a copy of the archive with the clocks corrected.",
    .check = check,
    .describe = describe,
};
