#include "diagnostics/draft.h"

/* A sighting's index. */
enum { SILENT_CALL, FREED_RECEIVE };

/* The causes. */
enum { NO_RECORD, NEWER_FORMAT, COLLECTIVES };

/* A share's part is the region of the call, or this. */
#define A_CANCEL (TC_NONE - 1)

static void add_calls(tc_tallies *tallies, uint32_t cause, const tc_event *event, size_t why,
                      uint64_t count) {
    tc_tally *tally = tc_tally_sighting(tallies, tc_key_of_archive(cause),
                                        &(tc_sighting){.at = *event, .index = why}, count);
    tc_tally_share(tally, tc_call_on_path(&tallies->facts->trace, event->path), count);
}

static void visit_send(tc_tallies *tallies, tc_record send, tc_result result, tc_record partner) {
    (void)partner;
    if (!(result.marks & TC_TAKEN_AS_CANCELLED)) return;
    const tc_sighting sighting = {.at = tc_event_of(send), .index = SILENT_CALL};
    tc_tally_share(tc_tally_sighting(tallies, tc_key_of_archive(NO_RECORD), &sighting, 1), A_CANCEL,
                   1);
}

static void visit_process(tc_tallies *tallies, size_t index, const void *context) {
    (void)context;
    const tc_activity *activity = &tallies->facts->trace.activities[index];
    for (uint32_t i = 0; i < activity->anomaly_count; i++) {
        const tc_anomaly *anomaly = &activity->anomalies[i];
        if (anomaly->kind == TC_UNRECORDED_CALL || anomaly->kind == TC_UNRECORDED_COMPLETION)
            add_calls(tallies, NO_RECORD, &anomaly->event, SILENT_CALL, anomaly->count);
        if (anomaly->kind == TC_UNKNOWN_RECORD)
            add_calls(tallies, NEWER_FORMAT, &anomaly->event, SILENT_CALL, anomaly->count);
    }
    const tc_inbox *inbox = &tallies->facts->pairs.inboxes[index];
    for (size_t i = 0; i < activity->unknown_receives.count; i++) {
        const tc_unknown_receive *unknown = &activity->unknown_receives.items[i];
        if (!unknown->is_freed ||
            !(tc_receive_result(inbox, unknown->position).marks & TC_TOOK_A_MESSAGE))
            continue;
        const tc_event event = tc_event_of(tc_receive_in(inbox, unknown->position));
        add_calls(tallies, NO_RECORD, &event, FREED_RECEIVE, 1);
    }
}

/* No call explains why they could not be lined up. */
static void check_collectives(tc_tallies *tallies) {
    const tc_collectives *collectives = &tallies->facts->collectives;
    for (size_t i = 0; i < collectives->uncompared.count; i++) {
        const tc_uncompared *calls = &collectives->uncompared.items[i];
        if (calls->excuse == TC_EXCUSE_UNRECORDED)
            tc_tally_sighting(tallies, tc_key_of_archive(COLLECTIVES),
                              &(tc_sighting){.at = tc_event_of(calls->first)}, calls->count);
    }
}

static void check(tc_tallies *tallies) {
    if (!tallies->facts->trace.has_unrecorded_calls) check_collectives(tallies);
    tc_tally_in_parallel(tallies, tallies->facts->trace.own_count, visit_process, NULL);
    if (tc_count_excused(tallies->facts, TC_EXCUSE_UNRECORDED))
        tc_tally_irregular(tallies, TC_SEND_EVENT, visit_send);
}

static int by_count(const void *a, const void *b) {
    const tc_share *x = a, *y = b;
    return x->count != y->count ? TC_COMPARE(y->count, x->count) : TC_COMPARE(x->part, y->part);
}

static const char *list_calls(tc_draft *draft) {
    enum { NAMED = 3 };
    const size_t count = draft->tally->shares.count;
    tc_share *shares =
        tc_arena_copy(draft->arena, draft->tally->shares.items, count, sizeof *shares);
    tc_sort(shares, count, sizeof *shares, by_count);
    json_t *calls = json_object();
    const char *list = "";
    for (size_t i = 0; i < count; i++) {
        const char *name = shares[i].part == TC_NONE ? "MPI"
                           : shares[i].part == A_CANCEL
                               ? "MPI_Cancel"
                               : draft->definitions->regions.items[shares[i].part].name;
        const json_int_t before = json_integer_value(json_object_get(calls, name));
        json_object_set_new(calls, name, json_integer(before + (json_int_t)shares[i].count));
        if (i < NAMED)
            list = TC_SAY(draft, "%s%s%s", list, !i ? "" : i + 1 == count ? " and " : ", ", name);
    }
    tc_set_detail(draft, "calls", calls);
    return count > NAMED ? TC_SAY(draft, "%s and %zu more", list, count - NAMED) : list;
}

static void describe_newer_format(tc_draft *draft) {
    const uint8_t *version = draft->facts->trace.archive.anchor.version;
    tc_finding *finding = draft->finding;
    finding->cause = "newer-format";
    finding->blame = TC_NOBODY;
    finding->message = TC_SAY(draft, "this build of tracecheck cannot read the records of %s of %s",
                              tc_how_many(draft, "call"), list_calls(draft));
    finding->note = TC_SAY(draft,
                           "the archive is in OTF2 %d.%d, and has kinds of records that are newer "
                           "than this build. The recorder is not at fault",
                           version[0], version[1]);
    finding->help =
        "record the run with tracecheck-run. To accept this: --allow-incomplete=unrecorded-calls";
    draft->label = "its record is of an unknown kind";
}

static void describe_collectives(tc_draft *draft) {
    const tc_recorder *recorder = draft->definitions->recorder;
    tc_finding *finding = draft->finding;
    finding->cause = "collectives";
    finding->message = TC_SAY(draft, "%s on %s could not be compared",
                              tc_how_many(draft, "collective call"), tc_on_ranks(draft));
    finding->note =
        recorder->merges_groups
            ? TC_SAY(draft,
                     "the ranks' calls differ, but %s records every communicator as the world",
                     recorder->name)
            : "the trace lacks the start or the end of a nonblocking collective, so the ranks' "
              "later calls cannot be lined up";
    finding->help =
        "record the run with tracecheck-run. To accept this: --allow-incomplete=unrecorded-calls";
    draft->label = "not compared from here on";
}

static void describe(tc_draft *draft) {
    if (draft->cause == COLLECTIVES) {
        describe_collectives(draft);
        return;
    }
    if (draft->cause == NEWER_FORMAT) {
        describe_newer_format(draft);
        return;
    }
    const tc_recorder *recorder = draft->definitions->recorder;
    const uint64_t unchecked = tc_count_excused(draft->facts, TC_EXCUSE_UNRECORDED);
    draft->finding->message = TC_SAY(draft, "the trace does not say what %s of %s did",
                                     tc_how_many(draft, "call"), list_calls(draft));
    const char *why = TC_SAY(draft, "%s noted the %s, but not %s peers or outcome", recorder->name,
                             tc_verb(draft, "call", "calls"), tc_verb(draft, "its", "their"));
    const char *advice = recorder->unrecorded_advice;
    if (draft->first->index == FREED_RECEIVE) {
        why = TC_SAY(draft,
                     "%s is a receive whose request was freed, so no recorder sees what it got",
                     tc_the_first(draft));
        draft->finding->blame = TC_NOBODY;
        advice = "complete a receive with MPI_Wait in place of MPI_Request_free";
    }
    draft->finding->note = unchecked ? TC_SAY(draft, "%s. That leaves %s unchecked", why,
                                              tc_counted(draft->arena, unchecked, "message"))
                                     : why;
    draft->finding->help =
        TC_SAY(draft, "%s. To accept this: --allow-incomplete=unrecorded-calls", advice);
    draft->label = "its outcome is not recorded";
}

const tc_rule tc_rule_unrecorded_calls = {
    .id = "unrecorded-calls",
    .family = TC_COVERAGE,
    .severity = TC_WARNING,
    .blame = TC_RECORDER,
    .summary = "MPI calls moved data but left no record of it",
    .counts = "calls",
    .explanation =
        "Recorders write only an enter and a leave for some calls, such as `MPI_Mrecv`, "
        "`MPI_Sendrecv`, `MPI_Put` or a nonblocking collective. What those calls did cannot be "
        "checked. Each one that sends or receives excuses one record that has no partner. "
        "`details.calls` counts them by name.\n"
        "It also counts each `MPI_Wait` or its kin with no record inside, made while a receive "
        "request that never completes was open, and each freed receive that may have taken a "
        "message. Requests that were open at such a wait are not `pending-request`.\n"
        "It counts a request that may have ended unrecorded, and an `MPI_Request_free` that may "
        "have been for an open request or for a persistent one. Score-P records every receive that "
        "a wait completes, so there an empty wait excuses nothing.\n"
        "Cause `collectives`: the members' collective calls cannot be lined up, since a record is "
        "missing or names the wrong communicator.\n"
        "Cause `newer-format`: the call has a record of a kind that this build cannot read, such "
        "as those of OTF2 3.2 for matched probes.\n"
        "A call with no record had `MPI_PROC_NULL` as its peer if it is a plain send or receive, "
        "or if the same call has a record elsewhere in the archive.",
    .check = check,
    .describe = describe,
};
