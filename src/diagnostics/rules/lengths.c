#include "diagnostics/draft.h"

enum { UNKNOWN, REORDERED, RECORDER };

static void visit_inbox(tc_tallies *tallies, size_t index, const void *context) {
    (void)context;
    const tc_inbox *inbox = &tallies->facts->pairs.inboxes[index];
    for (uint32_t i = 0; inbox->is_irregular && i < inbox->receives->count; i++) {
        const tc_record receive = tc_receive_in(inbox, i), send = tc_partner_of(inbox, i);
        if (!send.store || !tc_lengths_differ(send, receive)) continue;
        const uint32_t cause =
            tc_receive_result(inbox, i).marks & TC_REORDERED ? REORDERED : UNKNOWN;
        const tc_key key = tallies->facts->pairs.lengths_are_junk ? tc_key_of_archive(RECORDER)
                                                                  : tc_key_of_site(cause, receive);
        tc_tally_message(tallies, key, receive, send);
    }
}

static void check(tc_tallies *tallies) {
    if (tallies->facts->pairs.totals.mismatched)
        tc_tally_in_parallel(tallies, tallies->facts->pairs.inbox_count, visit_inbox, NULL);
}

static void describe(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    draft->label = "received";
    draft->partner_label = "sent";
    if (draft->cause == RECORDER) {
        finding->cause = "recorder";
        finding->blame = TC_RECORDER;
        finding->severity = TC_WARNING;
        finding->message = TC_SAY(
            draft, "the recorded receive lengths mean nothing: %s %s a length that was not sent",
            tc_how_many(draft, "receive"), tc_verb(draft, "has", "have"));
        finding->note =
            TC_SAY(draft, "the pairs still hold, but byte counts on the receiving side do not. %s",
                   draft->definitions->recorder->length_advice);
        finding->help = "trust only the send lengths. --rule length-mismatch=off hides this";
        return;
    }
    const uint32_t comm = draft->tally->totals.key.comm;
    const char *messages = tc_received_messages(draft);
    if (draft->cause == REORDERED) {
        finding->cause = "reordered";
        finding->message = TC_SAY(draft, "%s arrived in another order than %s sent", messages,
                                  tc_verb(draft, "it was", "they were"));
        finding->note =
            "the receives have the same lengths as the sends, in another order. MPI allows that "
            "only with mpi_assert_allow_overtaking, which recorders do not note";
        finding->help =
            TC_SAY(draft,
                   "if the program sets that hint, check again with --allow-overtaking %s. "
                   "Otherwise the recorder may have taken two communicators for one",
                   tc_comm_argument(draft, comm));
        return;
    }
    finding->message =
        TC_SAY(draft, "%s %s received with another length than %s sent with", messages,
               tc_verb(draft, "was", "were"), tc_verb(draft, "it was", "they were"));
    finding->note = "a receive records the bytes that arrived, so either the message was truncated "
                    "or these two records are not the same message";
    finding->help = "check that the receive's buffer holds the whole message. If it does, the "
                    "recorder wrote a wrong length or lost records on both sides";
}

const tc_rule tc_rule_length_mismatch = {
    .id = "length-mismatch",
    .family = TC_IRREGULAR,
    .severity = TC_ERROR,
    .summary = "a message is received with another length than it was sent with",
    .counts = "pairs",
    .explanation = "A receive records the bytes that arrived, so a send and its receive must "
                   "agree. When they do not, the message was truncated, or the pair is wrong.\n"
                   "Cause `reordered`: the channel has the same lengths on both sides, in another "
                   "order. The program probably set `mpi_assert_allow_overtaking`. Say so with "
                   "`--allow-overtaking`, and lengths then decide the pairs.\n"
                   "Cause `recorder`: at least 90% of the archive's pairs, and at least 8, have a "
                   "receive length that no send has. The recorder writes junk or the buffer's "
                   "size. That is only a warning.",
    .check = check,
    .describe = describe,
};
