/* The rule about receives and probes from MPI_ANY_SOURCE that could have got another message. */
#include "diagnostics/draft.h"
#include "diagnostics/grave_lines.h"
#include "diagnostics/postings.h"

#include <string.h>

static bool applies(const tc_facts *facts) {
    return tc_would_show(&facts->trace.definitions, TC_MPI_ANY_SOURCE);
}

static uint32_t context_of(const tc_replay *replay, const tc_inbox *inbox, const tc_race *race) {
    const tc_probe *probe = tc_probe_of(replay, inbox, race);
    return probe ? probe->remark->context : tc_context_of(tc_receive_in(inbox, race->wildcard));
}

/* A sighting's `index` tells what does not fit: the buffer's bytes if the rival is too long, and
 * otherwise the contexts of the receive and of the rival, which name their types. */
static size_t describe_buffer(tc_record receive, tc_record rival) {
    _Static_assert(sizeof(size_t) == sizeof(uint64_t), "an index holds two contexts");
    if (tc_bytes_of(rival) > tc_capacity_of(receive)) return tc_capacity_of(receive);
    return (size_t)1 << 63 | (size_t)tc_context_of(receive) << 32 | tc_context_of(rival);
}

static void keep(tc_tallies *tallies, tc_tally *tally, const tc_inbox *inbox, const tc_race *race) {
    const tc_probe *probe = tc_probe_of(&tallies->facts->replay, inbox, race);
    const tc_record receive = tc_receive_in(inbox, probe ? probe->receive : race->wildcard);
    const tc_record rival = tc_rival_of(inbox, race);
    tc_sighting sighting = {.at = probe ? probe->remark->event : tc_posting_of(receive),
                            .partner = tc_event_of(tc_partner_of(inbox, receive.index)),
                            .rival_partner = tc_event_of(rival)};
    if (race->cause == TC_STARVES)
        sighting.rival = tc_posting_of(tc_receive_in(inbox, race->taker));
    if (race->cause == TC_MISFITS) sighting.index = describe_buffer(receive, rival);
    tc_tally_keep(tallies, tally, &sighting);
}

static void visit_inbox(tc_tallies *tallies, size_t index, const void *context) {
    const tc_grave_lines *harmful = context;
    const tc_replay *replay = &tallies->facts->replay;
    const tc_inbox *inbox = &tallies->facts->pairs.inboxes[index];
    const tc_races *races = &tc_wildcards_of(replay, inbox)->races;
    for (size_t i = 0; i < races->count; i++) {
        const tc_race *race = &races->items[races->count - 1 - i]; /* The earliest first. */
        if (race->cause == TC_HARMLESS &&
            tc_is_grave_line(*harmful, context_of(replay, inbox, race)))
            continue;
        const tc_probe *probe = tc_probe_of(replay, inbox, race);
        const tc_record receive = tc_receive_in(inbox, probe ? probe->receive : race->wildcard);
        const tc_event *at = probe ? &probe->remark->event : NULL;
        tc_tally *tally = tc_tally_for(tallies, (tc_key){race->cause, tc_comm_of(receive),
                                                         at ? at->path : tc_posting_path(receive)});
        /* Which tag a wildcard gets differs from run to run, and the fingerprint must not. */
        const bool any_tag =
            tc_context_at(harmful->definitions, context_of(replay, inbox, race))->has_any_tag;
        tc_tally_count(tally, 1, any_tag ? TC_MIXED : tc_tag_of(receive), TC_MIXED);
        tc_tally_rank(tally, inbox->receiver);
        if (tc_tally_wants(tallies, tally, at ? at->location : tc_posting_location(receive),
                           at ? at->number : tc_field_of(receive, TC_FIELD_EVENT)))
            keep(tallies, tally, inbox, race);
    }
}

static void check(tc_tallies *tallies) {
    const tc_replay *replay = &tallies->facts->replay;
    if (!replay->wildcards) return;
    const tc_grave_lines harmful = tc_no_grave_lines(&tallies->facts->trace.definitions);
    for (uint32_t p = 0; p < replay->pairs->inbox_count; p++) {
        const tc_races *races = &replay->wildcards[p].races;
        for (size_t i = 0; i < races->count; i++)
            if (races->items[i].cause != TC_HARMLESS)
                tc_add_grave_line(harmful,
                                  context_of(replay, &replay->pairs->inboxes[p], &races->items[i]));
    }
    tc_share_grave_lines(harmful);
    tc_tally_in_parallel(tallies, replay->pairs->inbox_count, visit_inbox, &harmful);
    tc_free(harmful.bits);
}

static const char *type_at(const tc_draft *draft, uint32_t context, tc_name side) {
    const char *words = tc_text_of(draft->definitions,
                                   tc_context_at(draft->definitions, context)->properties, side);
    return *words ? tc_valid_utf8(draft->arena, words) : "another type";
}

static void word_misfit(tc_draft *draft) {
    const size_t index = draft->first->index;
    const char *from = tc_rank_of(draft, &draft->first->rival_partner);
    if (index >> 63) {
        draft->finding->note =
            TC_SAY(draft,
                   "%s sends %s, and the receive expects %s. Nothing keeps that message from "
                   "arriving first",
                   from, type_at(draft, (uint32_t)index, TC_MPI_SEND_TYPE),
                   type_at(draft, (uint32_t)(index >> 32) & INT32_MAX, TC_MPI_RECEIVE_TYPE));
        draft->finding->help = "give each type of message its own tag, or name the source";
        return;
    }
    draft->finding->note = TC_SAY(
        draft,
        "%s sends %s, and the buffer holds %s. If that message arrives first, MPI ends the run",
        from, tc_counted(draft->arena, draft->first->rival_partner.bytes, "byte"),
        tc_grouped(draft->arena, index));
    draft->finding->help =
        "after a probe, receive from the source and tag in its status. Otherwise "
        "make the buffer hold the longest message, or give that its own tag";
    tc_set_detail(draft, "buffer_bytes", json_integer((json_int_t)index));
}

static void describe(tc_draft *draft) {
    static const char *const gets[] = {
        [TC_HARMLESS] = "another message",
        [TC_STARVES] = "a message that a later receive needs",
        [TC_MISFITS] = "a message that does not fit",
    };
    tc_finding *finding = draft->finding;
    const tc_sighting *first = draft->first;
    const bool is_probe = strcasestr(tc_call_name(draft, first->at.path, ""), "probe");
    finding->message = TC_SAY(draft, "%s from MPI_ANY_SOURCE on %s could have %s %s",
                              tc_how_many(draft, is_probe ? "probe" : "receive"),
                              tc_on_ranks(draft), is_probe ? "found" : "got", gets[draft->cause]);
    draft->label = "takes any source";
    draft->partner_label = is_probe ? "it found this message" : "it got this message";
    tc_add_step(draft, &first->at, draft->label);
    tc_add_step(draft, &first->partner, draft->partner_label);
    tc_add_step(draft, &first->rival_partner,
                is_probe ? "and could have found this one" : "and could have got this one");
    tc_add_step(draft, &first->rival, "would then wait forever");
    finding->steps_key = "race";
    finding->note =
        "nothing orders the two sends, so another run may take them the other way round";
    finding->help =
        "in a task farm that is by design. If the order matters, as in a floating-point "
        "sum, name the source";
    if (draft->cause == TC_HARMLESS) return;
    finding->severity = TC_WARNING;
    finding->cause = draft->cause == TC_STARVES ? "starves" : "misfit";
    if (draft->cause == TC_MISFITS) {
        word_misfit(draft);
        return;
    }
    finding->note = TC_SAY(draft,
                           "if the message from %s arrives first, the wildcard takes it, and "
                           "the receive that names that rank hangs",
                           tc_rank_of(draft, &first->rival_partner));
    finding->help = "name the source here, give the two messages different tags, or post the "
                    "receive that names its source first";
}

const tc_rule tc_rule_wildcard_race = {
    .id = "wildcard-race",
    .family = TC_HAZARD,
    .severity = TC_NOTE,
    .blame = TC_PROGRAM,
    .summary = "a receive or probe from any source could have got another message",
    .counts = "receives",
    .explanation =
        "A receive from `MPI_ANY_SOURCE` takes whichever fitting message arrives first. Here "
        "another rank's message could have been first: no reply, synchronous send or collective "
        "makes its send wait for the match. Happens-before proves that, never a timestamp. "
        "`details.race` shows the receive or probe, its message and the other one.\n"
        "A task farm races by design, so that is only a note. These causes are warnings, and a "
        "line "
        "that has one gets no note besides.\n"
        "Cause `starves`: a later receive names the other rank, which sends nothing else that it "
        "could get in time. It would hang.\n"
        "Cause `misfit`: the other message is longer than the buffer, or of another type.\n"
        "A receive that names what a wildcard probe has found counts as part of the probe, and can "
        "neither starve nor misfit.\n"
        "Each receive is tried against the next four senders that its rank heard from. Where the "
        "trace may hide an order, as between threads or in a gap, the other send must also have "
        "begun before the match. The rule needs a recorder that writes wildcards, such as "
        "`tracecheck-run`.",
    .applies = applies,
    .check = check,
    .describe = describe,
};
