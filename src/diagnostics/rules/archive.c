/* The rules about flaws in an archive's form, which trouble only other readers. */
#include "diagnostics/draft.h"

static void check_definitions(tc_tallies *tallies) {
    const uint64_t *flaws = tallies->facts->trace.definitions.flaws;
    for (int flaw = 0; flaw < TC_FLAW_COUNT; flaw++)
        if (flaws[flaw]) tc_tally_archive(tallies, 0, flaws[flaw]);
}

static void describe_definitions(tc_draft *draft) {
    static const struct {
        const char *key, *noun;
    } flaws[] = {
        [TC_REPEATED_ID] = {"repeated_ids", "repeated id"},
        [TC_DANGLING_REFERENCE] = {"dangling_references", "dangling reference"},
        [TC_CYCLIC_PARENT] = {"cyclic_parents", "cyclic parent"},
        [TC_NO_CLOCK] = {"missing_clocks", "missing clock speed"},
        [TC_WRONG_EVENT_COUNT] = {"wrong_event_counts", "wrong event count"},
        [TC_RANGE_TOO_WIDE] = {"too_wide_ranges", "far too wide time range"},
    };
    const char *list = "";
    json_t *named = json_array();
    for (int flaw = 0; flaw < TC_FLAW_COUNT; flaw++) {
        const uint64_t count = draft->definitions->flaws[flaw];
        if (!count) continue;
        tc_set_detail(draft, flaws[flaw].key, json_integer((json_int_t)count));
        list = TC_SAY(draft, "%s%s%s", list, *list ? ", " : "",
                      tc_counted(draft->arena, count, flaws[flaw].noun));
        const char *const *examples = draft->definitions->flaw_examples[flaw];
        if (examples[0])
            list = TC_SAY(draft, "%s (%s%s)", list, count > 1 ? "the first: " : "", examples[0]);
        for (size_t i = 0; i < TC_FLAW_EXAMPLES && examples[i]; i++)
            json_array_append_new(named, json_string(examples[i]));
    }
    tc_set_detail(draft, "definitions", named);
    draft->finding->message = TC_SAY(draft, "the archive describes its run wrongly: %s", list);
    draft->finding->note =
        draft->definitions->flaws[TC_NO_CLOCK]
            ? "with no clock speed, 1 tick counts as 1 ns. Other readers may refuse the archive"
            : "that does not affect this check, but other readers may refuse the archive";
    const uint64_t *counts = draft->definitions->flaws;
    draft->finding->help =
        counts[TC_WRONG_EVENT_COUNT] || counts[TC_RANGE_TOO_WIDE]
            ? "nothing, unless a viewer complains. --mend DIR corrects event counts and the time "
              "range"
            : "nothing, unless a viewer complains. Then tell the recorder's authors";
}

const tc_rule tc_rule_malformed_definition = {
    .id = "malformed-definition",
    .family = TC_ARCHIVE,
    .severity = TC_NOTE,
    .summary = "definitions repeat, or contradict the events",
    .counts = "definitions",
    .explanation = "An id is defined twice, a definition names one that does not exist or is its "
                   "own ancestor, the clock's speed is missing, a location declares a wrong number "
                   "of events, or the time range is over 100 times too wide. `details` counts each "
                   "kind, and `details.definitions` names the first ten of each. The first of two "
                   "definitions counts, and declared event counts are never "
                   "trusted. Other readers may refuse such an archive.",
    .check_whole = check_definitions,
    .describe = describe_definitions,
};

static void check_regions(tc_tallies *tallies) {
    tc_tally_anomalies(tallies, TC_UNBALANCED_REGION, 0, false);
}

static void describe_regions(tc_draft *draft) {
    draft->finding->message =
        TC_SAY(draft, "a function is left out of turn, or never left, %s on %s",
               tc_how_often(draft), tc_on_ranks(draft));
    draft->finding->note =
        "messages are not affected, but call paths after such a place may be off";
    draft->finding->help = "nothing, unless a viewer complains. Look for exit, longjmp or an "
                           "exception, or for a manual region with no end";
    draft->label = "does not nest";
}

const tc_rule tc_rule_unbalanced_regions = {
    .id = "unbalanced-regions",
    .family = TC_ARCHIVE,
    .severity = TC_NOTE,
    .summary = "enters and leaves do not nest",
    .counts = "records",
    .explanation = "A function is left that is not the innermost one, or is never left. Messages "
                   "are not affected, but call paths may be off. It is not reported past a pause "
                   "in recording or for a damaged file, where it is to be expected.",
    .check = check_regions,
    .describe = describe_regions,
};
