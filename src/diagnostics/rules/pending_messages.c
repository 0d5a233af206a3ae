/* The rules about sends and receives that have no partner. */
#include "diagnostics/doubts.h"

#include <inttypes.h>
#include <string.h>

enum { UNEXPLAINED, LOST_RECORD, TAG_MISMATCH, COMMUNICATOR_MISMATCH, PEER_MISMATCH };

static tc_key key_of(tc_record record, tc_result result) {
    return tc_key_of_site(result.outcome == TC_PENDING_LOST ? LOST_RECORD : UNEXPLAINED, record);
}

static void visit_pending(tc_tallies *tallies, tc_record record, tc_result result,
                          tc_record partner) {
    if (tc_is_pending(result.outcome) && !(result.marks & TC_HAS_STAND_IN))
        tc_tally_message(tallies, key_of(record, result), record, partner);
}

static void visit_stand_ins(tc_tallies *tallies, size_t index, const void *context) {
    const tc_inbox *inbox = &tallies->facts->pairs.inboxes[index];
    for (uint32_t i = 0; i < inbox->stand_in_count; i++) {
        const tc_stand_in *either = &inbox->stand_ins[i];
        if (either->pending.store->kind != *(const tc_event_kind *)context ||
            !tc_is_pending(either->result->outcome))
            continue;
        tc_tally *tally =
            tc_count_message(tallies, key_of(either->pending, *either->result), either->pending);
        if (tally)
            tc_tally_keep(tallies, tally,
                          &(tc_sighting){.at = tc_event_of(either->pending),
                                         .rival = tc_event_of(either->unchecked)});
    }
}

static void check_side(tc_tallies *tallies, tc_event_kind kind) {
    const tc_pairs *pairs = &tallies->facts->pairs;
    const uint64_t *totals =
        kind == TC_SEND_EVENT ? pairs->totals.unpaired_sends : pairs->totals.unpaired_receives;
    if (!tc_pending_among(totals)) return;
    tc_tally_irregular(tallies, kind, visit_pending);
    tc_tally_in_parallel(tallies, pairs->inbox_count, visit_stand_ins, &kind);
    for (size_t i = 0; i < pairs->near_misses.strays.count; i++) {
        const tc_stray *stray = &pairs->near_misses.strays.items[i];
        if (stray->record.store->kind == kind)
            visit_pending(tallies, stray->record, (tc_result){.outcome = (uint8_t)stray->outcome},
                          (tc_record){0});
    }
}

static void check_sends(tc_tallies *tallies) {
    static const uint32_t causes[] = {[TC_OTHER_TAG] = TAG_MISMATCH,
                                      [TC_OTHER_COMM] = COMMUNICATOR_MISMATCH,
                                      [TC_OTHER_SENDER] = PEER_MISMATCH,
                                      [TC_OTHER_RECEIVER] = PEER_MISMATCH};
    check_side(tallies, TC_SEND_EVENT);
    for (size_t i = 0; i < tallies->facts->pairs.near_misses.list.count; i++) {
        const tc_near_miss *miss = &tallies->facts->pairs.near_misses.list.items[i];
        tc_tally_message(tallies, tc_key_of_site(causes[miss->difference], miss->send), miss->send,
                         miss->receive);
    }
}

static void check_receives(tc_tallies *tallies) {
    check_side(tallies, TC_RECEIVE_EVENT);
}

static void describe_near_miss(tc_draft *draft, const char *messages) {
    const tc_event *send = &draft->first->at, *receive = &draft->first->partner;
    tc_finding *finding = draft->finding;
    const char *field = "peer";
    const char *instead =
        TC_SAY(draft, "on %s from rank %" PRIu32, tc_rank_of(draft, receive), receive->peer);
    finding->cause = "peer-mismatch";
    if (draft->cause == TAG_MISMATCH) {
        finding->cause = "tag-mismatch";
        field = "tag";
        instead = TC_SAY(draft, "with tag %" PRIu32, receive->tag);
    } else if (draft->cause == COMMUNICATOR_MISMATCH) {
        finding->cause = "communicator-mismatch";
        field = "communicator";
        instead = TC_SAY(draft, "on %s, not %s", tc_comm_phrase(draft, receive->comm),
                         tc_comm_phrase(draft, send->comm));
    }
    finding->message =
        tc_verb(draft, TC_SAY(draft, "%s is recorded as received %s", messages, instead),
                TC_SAY(draft, "%s are recorded as received with another %s, the first %s", messages,
                       field, instead));
    finding->note = TC_SAY(draft,
                           "a receive with no send agrees in all but the %s. It did complete, so "
                           "MPI delivered the message and one of the two records is wrong",
                           field);
    finding->help = TC_SAY(
        draft,
        "the program is not at fault. Tell the authors of %s that it records a wrong %s here",
        draft->definitions->recorder->name, field);
    draft->partner_label = "likely its receive";
}

static void describe_lost(tc_draft *draft, const char *messages, const char *side) {
    tc_finding *finding = draft->finding;
    finding->cause = "lost-record";
    finding->blame = TC_RECORDER;
    finding->message =
        TC_SAY(draft, "the trace lacks the %s%s of %s", side, tc_verb(draft, "", "s"), messages);
    finding->note = "later messages with the same peers and tag did arrive, and lengths or times "
                    "show that a record is missing here. The others are paired around it";
    finding->help = TC_SAY(draft, "look for a %s in a thread or a library that %s does not trace",
                           side, draft->definitions->recorder->name);
    draft->label = TC_SAY(draft, "its %s is not in the trace", side);
}

static const char *envelope_of(const tc_draft *draft, const tc_event *event) {
    const bool is_send = event->kind == TC_SEND_EVENT;
    return TC_SAY(draft, "from %s with tag %" PRIu32,
                  is_send ? tc_rank_of(draft, event) : TC_SAY(draft, "rank %" PRIu32, event->peer),
                  event->tag);
}

/* The finding's tag and sender are then a guess, so both candidates are named. */
static void describe_either(tc_draft *draft, const char *what_happened) {
    const tc_sighting *first = draft->first;
    if (!first->rival.kind) return;
    const bool are_sends = first->at.kind == TC_SEND_EVENT;
    const char *receiver =
        are_sends ? tc_with_peer(draft, "to") : TC_SAY(draft, " to %s", tc_on_ranks(draft));
    const char *one = envelope_of(draft, &first->rival), *other = envelope_of(draft, &first->at);
    draft->finding->message = TC_SAY(draft, "%s%s %s %s: %s %s", tc_how_many(draft, "message"),
                                     receiver, tc_verb(draft, "was", "were"), what_happened,
                                     tc_verb(draft, "one", "the first is one"),
                                     strcmp(one, other) ? TC_SAY(draft, "%s, or one %s", one, other)
                                                        : TC_SAY(draft, "of two %s", one));
    draft->finding->note = TC_SAY(
        draft, "a %s whose message is not recorded may account for either, but not for all. %s",
        are_sends ? "receive" : "send", "The trace cannot show which");
    tc_add_step(draft, &first->rival, "either this one");
    tc_add_step(draft, &first->at, "or this one");
    draft->finding->steps_key = "candidates";
}

static void doubt_matched_receives(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    finding->severity = TC_WARNING;
    finding->blame = TC_NOBODY;
    finding->message = TC_SAY(draft, "%s, unless by MPI_Mrecv", finding->message);
    finding->note = TC_SAY(draft,
                           "%s writes nothing at all for MPI_Mrecv and MPI_Imrecv. In a program "
                           "that calls neither, this is an error",
                           draft->definitions->recorder->name);
    finding->help = TC_SAY(draft,
                           "%s. To be sure, record with tracecheck-run. To fail on it anyway: "
                           "--rule pending-send=error",
                           finding->help);
    tc_leave_incomplete(draft);
}

static void describe_sends(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const char *messages =
        TC_SAY(draft, "%s from %s%s%s", tc_how_many(draft, "message"), tc_on_ranks(draft),
               tc_with_peer(draft, "to"), tc_with_tag(draft));
    draft->label = "has no receive";
    if (draft->cause == LOST_RECORD) {
        describe_lost(draft, messages, "receive");
    } else if (draft->cause != UNEXPLAINED) {
        finding->blame = TC_RECORDER;
        describe_near_miss(draft, messages);
    } else {
        finding->message =
            TC_SAY(draft, "%s %s never received", messages, tc_verb(draft, "was", "were"));
        finding->note = "MPI requires every message to be received. A larger one would block its "
                        "sender for good";
        finding->help =
            TC_SAY(draft, "post a matching receive%s before MPI_Finalize, or drop the send",
                   tc_with_peer(draft, "on"));
        describe_either(draft, "never received");
        if (draft->definitions->recorder->hides_matched_receives) doubt_matched_receives(draft);
    }
}

static void describe_receives(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const char *messages = tc_received_messages(draft);
    if (draft->cause == LOST_RECORD) {
        describe_lost(draft, messages, "send");
        return;
    }
    finding->message =
        TC_SAY(draft, "%s %s received, but never sent", messages, tc_verb(draft, "was", "were"));
    finding->note = "a receive completes only when a message arrives, so the trace lacks a send";
    finding->help = TC_SAY(draft,
                           "look for a send%s that bypasses the recorder: in a library, an "
                           "untraced thread, or a call to PMPI_Send",
                           tc_with_peer(draft, "on"));
    draft->label = "has no send";
    describe_either(draft, "received, but never sent");
}

const tc_rule tc_rule_pending_send = {
    .id = "pending-send",
    .family = TC_PENDINGS,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "a send has no receive",
    .counts = "sends",
    .explanation =
        "Every message must be received before `MPI_Finalize`. A small one is buffered and "
        "forgotten, and a larger one blocks its sender. A send whose receive may lie in a gap, in "
        "a damaged file or in a call with no record is unchecked, not pending. Where such a call "
        "accounts for only some of several sends, `details.candidates` names two, of which either "
        "may be the pending one. EZTrace leaves no sign of `MPI_Mrecv`, so in its traces this is a "
        "warning that makes the check incomplete.\n"
        "Causes `tag-mismatch`, `communicator-mismatch` and `peer-mismatch`: a pending receive of "
        "the same length differs in just that, so the recorder wrote one of the two wrongly. The "
        "receive is shown as the `partner`. It counts in the summary, and has no finding of its "
        "own.\n"
        "Cause `lost-record`: lengths show that this send's receive is missing from the middle of "
        "the channel. The later messages are paired around it.",
    .check = check_sends,
    .describe = describe_sends,
};

const tc_rule tc_rule_pending_receive = {
    .id = "pending-receive",
    .family = TC_PENDINGS,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "a completed receive has no send",
    .counts = "receives",
    .explanation =
        "The receive completed, so something sent its message, and the trace does not show what. "
        "Look for a library or thread that the recorder does not see.\n"
        "Cause `lost-record`: lengths or times show that this receive's send is missing from the "
        "middle of the channel. The later messages are paired around it. Where times leave several "
        "places, the first receive that would otherwise be early is named.",
    .check = check_receives,
    .describe = describe_receives,
};
