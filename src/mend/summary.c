/* Says what was mended, and what cannot be. */
#include "mend/copy.h"

#include "diagnostics/wording.h"

#include <math.h>
#include <string.h>

#define SAY(label, ...)                                                                            \
    TC_PUSH(mending->remarks, (tc_mend_note){label, tc_format(&mending->arena, __VA_ARGS__)})

bool tc_is_mended(const tc_copy *copy, const tc_finding *finding) {
    const uint64_t *flaws = copy->facts->trace.definitions.flaws;
    if (finding->rule == &tc_rule_malformed_definition)
        return finding->count == flaws[TC_WRONG_EVENT_COUNT] + flaws[TC_RANGE_TOO_WIDE];
    if (finding->rule == &tc_rule_damaged_archive) return !copy->facts->damage.count;
    return finding->rule == &tc_rule_time_out_of_range ||
           (finding->rule == &tc_rule_receive_before_send && !copy->correction.still_early);
}

static const char *duration(const tc_copy *copy, double ticks, tc_arena *arena) {
    return tc_duration(arena, tc_seconds(&copy->facts->trace.definitions, ticks));
}

static void describe_clocks(const tc_copy *copy, tc_mending *mending) {
    const tc_correction *correction = &copy->correction;
    tc_arena *arena = &mending->arena;
    tc_indices ranks = {0};
    double farthest = 0, steepest = 0;
    for (uint32_t p = 0; p < correction->ends.count; p++) {
        const tc_curve curve = tc_curve_of(correction, p);
        if (curve.knots->offset == correction->lift && tc_is_constant(curve)) continue;
        TC_PUSH(ranks, p);
        for (const tc_knot *knot = curve.knots; knot < curve.knots + curve.count; knot++) {
            farthest = fmax(farthest, fabs((double)(knot->offset - correction->lift)));
            if (knot > curve.knots)
                steepest = fmax(steepest, fabs((double)(knot->offset - knot[-1].offset)) /
                                              (double)(knot->time - knot[-1].time));
        }
    }
    const char *how =
        correction->kind == TC_CONSTANT
            ? "No duration changed"
            : tc_format(arena, "The correction %s, and changes durations by at most %.*f%%",
                        correction->kind == TC_LINEAR ? "grows evenly" : "varies over time",
                        (int)fmax(0, 1 - floor(log10(100 * steepest))), 100 * steepest);
    if (ranks.count)
        SAY("mended", "moved the %s of %s by %s%s. %s", tc_plural(ranks.count, "clock", "clocks"),
            tc_ranks_phrase(arena, ranks.items, ranks.count),
            ranks.count == 1 && correction->kind == TC_CONSTANT ? "" : "up to ",
            duration(copy, farthest, arena), how);
    if (correction->lift)
        SAY("note", "all times are %s later, so that none falls below 0",
            duration(copy, (double)correction->lift, arena));
    TC_RELEASE(ranks);
}

static void describe_files(const tc_copy *copy, tc_mending *mending) {
    tc_arena *arena = &mending->arena;
    uint64_t ended = 0, unmapped = 0;
    for (size_t i = 0; i < copy->facts->damage.count; i++) {
        const tc_damage *damage = &copy->facts->damage.items[i];
        ended += damage->file == TC_IN_EVENTS && !damage->was_mended;
        unmapped += damage->file == TC_IN_LOCAL_DEFINITIONS;
    }
    if (ended)
        SAY("mended", "ended %s after the last whole event",
            tc_counted(arena, ended, "damaged event file"));
    if (copy->corrected_counts)
        SAY("mended", "corrected %s", tc_counted(arena, copy->corrected_counts, "event count"));
    if (copy->original->anchor_damage != TC_SOUND)
        SAY("mended", "wrote a new anchor file. The old one's creator and properties are lost");
    if (unmapped)
        SAY("not mended",
            "the local definitions of %s are lost, so other tools may show wrong names and times "
            "there",
            tc_counted(arena, unmapped, "location"));
    if (copy->facts->damage.count)
        SAY("not mended", "what is lost stays lost. The copy says so, and its check is incomplete");
    if (copy->lost_markers)
        SAY("not mended", "the marker file is damaged. The markers before the damage are kept");
    if (copy->drops_snapshots)
        SAY("note", "snapshots and thumbnails are left out, since they show the times and events "
                    "of the original. otf2-snapshots makes new ones");
}

static void list_what_remains(const tc_copy *copy, const tc_report *report, tc_mending *mending) {
    if (copy->correction.still_early)
        SAY("not mended",
            "%s of the messages and collectives %s early: the times within a rank contradict "
            "them, whatever its clock says",
            tc_grouped(&mending->arena, copy->correction.still_early),
            tc_plural(copy->correction.still_early, "stays", "stay"));
    const char *rules = NULL;
    uint64_t listed = 0;
    for (size_t i = 0; i < report->findings.count; i++) {
        const tc_finding *finding = &report->findings.items[i];
        if (listed & tc_rule_bit(finding->rule) || tc_is_mended(copy, finding) ||
            finding->rule == &tc_rule_damaged_archive ||
            finding->rule == &tc_rule_receive_before_send)
            continue;
        listed |= tc_rule_bit(finding->rule);
        rules = rules ? tc_format(&mending->arena, "%s, %s", rules, finding->rule->id)
                      : finding->rule->id;
    }
    if (rules) SAY("not mended", "%s. Mending adds, drops and reorders no record", rules);
}

void tc_describe_mending(const tc_copy *copy, const tc_report *report, tc_mending *mending) {
    const tc_definitions *definitions = &copy->facts->trace.definitions;
    tc_arena *arena = &mending->arena;
    describe_clocks(copy, mending);
    if (definitions->has_range &&
        (copy->start != definitions->start || copy->length != definitions->length)) {
        const char *now = duration(copy, (double)copy->length, arena);
        const char *before = duration(copy, (double)definitions->length, arena);
        SAY("mended", "fitted the declared range to the events%s",
            strcmp(now, before) ? tc_format(arena, ": %s in place of %s", now, before) : "");
    }
    describe_files(copy, mending);
    list_what_remains(copy, report, mending);
    if (!mending->remarks.count) SAY("note", "nothing needed mending");
    if (copy->marker_count)
        SAY("note", "%s in the group `tracecheck` %s the findings",
            tc_counted(arena, copy->marker_count, "marker"),
            tc_plural(copy->marker_count, "shows", "show"));
}
