/* The rules about ranks that recorded nothing, for a while or at all. */
#include "diagnostics/draft.h"

static void visit_untraced(tc_tallies *tallies, tc_record record, tc_result result,
                           tc_record partner) {
    (void)partner;
    if (result.outcome != tc_unchecked(TC_EXCUSE_UNTRACED)) return;
    tc_tally *tally = tc_tally_for(tallies, tc_key_of_archive(0));
    tc_tally_rank(tally, tc_peer_of(record));
    if (tc_tally_wants_record(tallies, tally, record))
        tc_tally_keep(tallies, tally, &(tc_sighting){.at = tc_event_of(record)});
}

static void check_untraced_peers(tc_tallies *tallies) {
    if (!tc_count_excused(tallies->facts, TC_EXCUSE_UNTRACED)) return;
    tc_tally_irregular(tallies, TC_SEND_EVENT, visit_untraced);
    tc_tally_irregular(tallies, TC_RECEIVE_EVENT, visit_untraced);
}

static void check_untraced_members(tc_tallies *tallies) {
    const tc_facts *facts = tallies->facts;
    if (tc_count_excused(facts, TC_EXCUSE_UNTRACED)) return;
    for (size_t i = 0; i < facts->collectives.untraced_members.count; i++)
        tc_tally_rank(tc_tally_for(tallies, tc_key_of_archive(0)),
                      facts->collectives.untraced_members.items[i]);
}

static void describe_untraced(tc_draft *draft) {
    const uint64_t unchecked = tc_count_excused(draft->facts, TC_EXCUSE_UNTRACED);
    draft->finding->count = draft->tally->ranks.count;
    draft->finding->message =
        unchecked ? TC_SAY(draft, "%s recorded nothing, so %s could not be checked",
                           tc_on_ranks(draft), tc_counted(draft->arena, unchecked, "message"))
                  : TC_SAY(draft, "%s recorded nothing, so collectives were compared without %s",
                           tc_on_ranks(draft), tc_verb(draft, "it", "them"));
    draft->finding->note = "what the traced ranks did among themselves was checked";
    draft->finding->help =
        "trace every rank. If you chose to trace only some: --allow-incomplete=untraced-process";
    draft->label = "its peer has no events";
}

const tc_rule tc_rule_untraced_process = {
    .id = "untraced-process",
    .family = TC_COVERAGE,
    .severity = TC_WARNING,
    .blame = TC_RECORDER,
    .summary = "messages name a process that recorded nothing",
    .counts = "processes",
    .explanation = "Only some ranks were traced. Messages to and from the others are unchecked, "
                   "and collectives are compared among the traced members. `ranks` is the untraced "
                   "ranks that messages name, or where there are none, those that belong to a "
                   "communicator with collectives.",
    .check = check_untraced_peers,
    .check_whole = check_untraced_members,
    .describe = describe_untraced,
};

static void check_gaps(tc_tallies *tallies) {
    const tc_trace *trace = &tallies->facts->trace;
    for (size_t g = 0; g < trace->gaps.count; g++) {
        const tc_gap *gap = &trace->gaps.items[g];
        if (gap->excuse == TC_EXCUSE_PAUSED || gap->excuse == TC_EXCUSE_STOPPED)
            tc_tally_sighting(tallies, tc_key_of_archive(gap->excuse),
                              &(tc_sighting){.at = gap->edge, .index = g}, 1);
    }
}

static const char *how_recording_was_off(const tc_draft *draft) {
    const tc_trace *trace = &draft->facts->trace;
    uint64_t late = 0;
    for (size_t g = 0; g < trace->gaps.count; g++)
        late += trace->gaps.items[g].excuse == draft->cause && !trace->gaps.items[g].begin;
    return !late                           ? "was paused"
           : late == draft->finding->count ? "started late"
                                           : "started late or was paused";
}

typedef struct {
    const char *name;
    const tc_event *first;
    tc_indices ranks;
} stuck_call;

/* Such as "rank 0 in MPI_Allreduce, ranks 1-3 in MPI_Barrier", or NULL if every call returned. */
static const char *list_unreturned_calls(tc_draft *draft) {
    enum { NAMED = 6 };
    const tc_trace *trace = &draft->facts->trace;
    TC_ARRAY(stuck_call) calls = {0};
    tc_map by_name = {0};
    for (const tc_gap *gap = trace->gaps.items; gap < trace->gaps.items + trace->gaps.count;
         gap++) {
        if (!gap->is_inside_call) continue;
        const char *name = tc_call_name(draft, gap->edge.path, "an MPI call");
        const uint32_t index = tc_map_number(&by_name, tc_hash_text(TC_HASH_START, name), 0);
        if (index >= calls.count) TC_PUSH(calls, (stuck_call){name, &gap->edge, {0}});
        TC_PUSH(calls.items[index].ranks, tc_process_of(trace, gap->edge.location));
    }
    const char *list = NULL;
    json_t *details = calls.count ? json_object() : NULL;
    for (size_t i = 0; i < calls.count; i++) {
        stuck_call *call = &calls.items[i];
        const char *ranks = tc_range_list(draft->arena, call->ranks.items, call->ranks.count);
        json_object_set_new(details, call->name, json_string(ranks));
        const char *who =
            TC_SAY(draft, "%s %s", tc_plural(call->ranks.count, "rank", "ranks"), ranks);
        tc_add_step(draft, call->first, TC_SAY(draft, "never returned on %s", who));
        if (!i)
            list = TC_SAY(draft, "%s ended inside %s", who, call->name);
        else if (i < NAMED)
            list = TC_SAY(draft, "%s, %s inside %s", list, who, call->name);
        else if (i == NAMED)
            list = TC_SAY(draft, "%s, and others elsewhere", list);
        TC_RELEASE(call->ranks);
    }
    if (details) tc_set_detail(draft, "calls", details);
    TC_RELEASE(calls);
    tc_map_free(&by_name);
    return list;
}

static bool may_hide_completion(const tc_draft *draft) {
    const tc_trace *trace = &draft->facts->trace;
    for (size_t g = 0; g < trace->gaps.count; g++)
        if (trace->gaps.items[g].excuse == draft->cause && trace->gaps.items[g].may_hide_completion)
            return true;
    return false;
}

static void describe_stop(tc_draft *draft, const char *effect) {
    tc_finding *finding = draft->finding;
    const char *calls = list_unreturned_calls(draft);
    finding->cause = "stopped";
    draft->label = "its last MPI call";
    if (!calls) {
        finding->message =
            TC_SAY(draft, "%s stopped recording before MPI_Finalize%s", tc_on_ranks(draft), effect);
        finding->help = "see whether the program left through exit or MPI_Abort after this call, "
                        "or the recorder's buffer filled up";
        return;
    }
    finding->severity = TC_WARNING;
    finding->message = TC_SAY(draft, "%s%s", calls, effect);
    finding->note = "the run hung there, or was ended while it waited. What it would have done "
                    "next is unchecked";
    finding->help =
        draft->definitions->recorder->records_everything
            ? "see the job's log for what ended the run"
            : "compare the ranks' calls. tracecheck-run also shows what each of them waits for";
}

static void describe_gaps(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const tc_gap *first = &draft->facts->trace.gaps.items[draft->first->index];
    const uint64_t unchecked = tc_count_excused(draft->facts, draft->cause);
    const bool excuses_records = tc_gap_excuses(draft->facts, draft->cause);
    const bool excuses = excuses_records || may_hide_completion(draft);
    const char *effect = unchecked         ? TC_SAY(draft, ", so %s could not be checked",
                                                    tc_counted(draft->arena, unchecked, "message"))
                         : excuses_records ? ", so some collectives could not be compared"
                         : excuses
                             ? ", so some requests or one-sided operations are not known to end"
                             : "";
    if (!excuses) finding->severity = TC_NOTE;
    finding->note = excuses ? "only what may have its other end in the unrecorded time is "
                              "unchecked. The rest was checked"
                            : "no recorded message or collective lacks its partner because of it";
    if (draft->cause == TC_EXCUSE_STOPPED) {
        describe_stop(draft, effect);
        return;
    }
    const bool starts_late = !first->begin;
    finding->cause = "paused";
    finding->message =
        TC_SAY(draft, "recording %s on %s%s%s", how_recording_was_off(draft), tc_on_ranks(draft),
               finding->count > draft->tally->ranks.count
                   ? TC_SAY(draft, " (%s)", tc_how_many(draft, "gap"))
                   : "",
               effect);
    finding->help = excuses
                        ? TC_SAY(draft, "%s. To accept the gap: --allow-incomplete=recording-gap",
                                 draft->definitions->recorder->gap_advice)
                        : "nothing, if you meant to leave that part out";
    draft->label = starts_late ? "recording begins" : "recording pauses";
}

const tc_rule tc_rule_recording_gap = {
    .id = "recording-gap",
    .family = TC_COVERAGE,
    .severity = TC_WARNING,
    .blame = TC_RECORDER,
    .summary = "recording was off for part of the run",
    .counts = "gaps",
    .explanation =
        "Messages are paired on both sides of a gap. It excuses only records that fit "
        "its place in the channel: a send made before it ends, or a receive completed "
        "after it begins, within the clock tolerance. It is only a note unless it "
        "excuses a record, a missing collective, or a request, transfer or lock that has no end.\n"
        "Cause `paused`: recording was switched off and on, or it started late: the "
        "rank has `MPI_Finalize`, but lacks the `MPI_Init` that other ranks have.\n"
        "Cause `stopped`: the rank has `MPI_Init` and no `MPI_Finalize`. That gap "
        "begins at its last MPI call and never ends. A thread that ends inside an MPI call other "
        "than `MPI_Finalize` has such a gap too, which is always a warning. `details.calls` then "
        "gives the ranks of each call.",
    .check_whole = check_gaps,
    .describe = describe_gaps,
};
