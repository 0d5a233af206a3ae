/* The rule about tags that not every MPI library allows. */
#include "diagnostics/draft.h"

static void visit_process(tc_tallies *tallies, size_t index, const void *context) {
    (void)context;
    const tc_activity *activity = &tallies->facts->trace.activities[index];
    bool has_any = false;
    for (uint32_t i = 0; i < activity->anomaly_count; i++)
        has_any |= activity->anomalies[i].kind == TC_HIGH_TAGS;
    for (tc_record send = {&activity->sends, 0}; has_any && send.index < send.store->count;
         send.index++)
        if (tc_tag_of(send) > TC_PORTABLE_TAG && tc_is_matchable(send))
            tc_tally_message(tallies, tc_key_of_archive(0), send, (tc_record){0});
}

static void check(tc_tallies *tallies) {
    tc_tally_in_parallel(tallies, tallies->facts->trace.own_count, visit_process, NULL);
}

static void describe(tc_draft *draft) {
    draft->finding->message =
        TC_SAY(draft, "%s from %s %s a tag above %d", tc_how_many(draft, "message"),
               tc_on_ranks(draft), tc_verb(draft, "has", "have"), TC_PORTABLE_TAG);
    draft->finding->note = "MPI promises no more, and the limit differs from one library and "
                           "network to the next";
    draft->finding->help = "use smaller tags, or keep them within the attribute MPI_TAG_UB of "
                           "MPI_COMM_WORLD";
    draft->label = "high tag";
}

const tc_rule tc_rule_unportable_tag = {
    .id = "unportable-tag",
    .family = TC_HAZARD,
    .severity = TC_NOTE,
    .blame = TC_PROGRAM,
    .summary = "a tag is above 32767, the least limit that MPI promises",
    .counts = "messages",
    .explanation = "This MPI library accepted the tag, and another may refuse it. There is one "
                   "finding for the whole run. A trace does not show whether the program asked for "
                   "`MPI_TAG_UB`. If it does so, use `--rule unportable-tag=off`.",
    .check = check,
    .describe = describe,
};
