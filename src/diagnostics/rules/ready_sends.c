/* The rule about ready sends that do not wait for their receives to be posted. */
#include "diagnostics/draft.h"
#include "diagnostics/grave_lines.h"
#include "diagnostics/postings.h"

enum { UNORDERED, POSTED_LATER };

static void visit_inbox(tc_tallies *tallies, size_t index, const void *context) {
    const tc_grave_lines *late = context;
    const tc_inbox *inbox = &tallies->facts->pairs.inboxes[index];
    const tc_early_sends *list = &tallies->facts->replay.early_sends[index];
    for (size_t i = 0; i < list->count; i++) {
        const tc_early_send early = list->items[i];
        const tc_record send = tc_send_of(inbox, early.receive);
        const uint32_t cause = early.evidence == TC_NOT_ORDERED ? UNORDERED : POSTED_LATER;
        if (cause == UNORDERED && tc_is_grave_line(*late, tc_context_of(send))) continue;
        tc_tally *tally = tc_count_message(tallies, tc_key_of_site(cause, send), send);
        if (tally)
            tc_tally_keep(
                tallies, tally,
                &(tc_sighting){.at = tc_event_of(send),
                               .partner = tc_posting_of(tc_receive_in(inbox, early.receive)),
                               .index = early.evidence});
    }
}

static void check(tc_tallies *tallies) {
    const tc_replay *replay = &tallies->facts->replay;
    if (!replay->early_sends) return;
    const tc_grave_lines late = tc_no_grave_lines(&tallies->facts->trace.definitions);
    for (uint32_t p = 0; p < replay->pairs->inbox_count; p++)
        for (size_t i = 0; i < replay->early_sends[p].count; i++) {
            const tc_early_send early = replay->early_sends[p].items[i];
            if (early.evidence != TC_NOT_ORDERED)
                tc_add_grave_line(
                    late, tc_context_of(tc_send_of(&replay->pairs->inboxes[p], early.receive)));
        }
    tc_share_grave_lines(late);
    tc_tally_in_parallel(tallies, replay->pairs->inbox_count, visit_inbox, &late);
    tc_free(late.bits);
}

static void describe(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const tc_sighting *first = draft->first;
    const bool is_late = draft->cause == POSTED_LATER;
    finding->message =
        TC_SAY(draft, "%s on %s %s before %s posted", tc_how_many(draft, "ready send"),
               tc_on_ranks(draft), is_late ? "started" : "could start",
               tc_verb(draft, "its receive was", "their receives were"));
    finding->help = "use MPI_Send or MPI_Isend. Or post the receive with MPI_Irecv, and then tell "
                    "the sender with a message or a barrier";
    draft->label = "needs its receive to be posted";
    draft->partner_label = is_late ? "is posted later" : "may be posted later";
    /* Luck decides between the two levels, so no cause sets their fingerprints apart. */
    tc_set_detail(draft, "evidence",
                  json_string(!is_late                           ? "unordered"
                              : first->index == TC_LATE_BY_ORDER ? "order"
                                                                 : "clock"));
    if (!is_late) {
        finding->severity = TC_WARNING;
        finding->note = "no message or collective tells the sender that the receive is posted. If "
                        "it is not, MPI may lose the message";
    } else if (first->index == TC_LATE_BY_ORDER) {
        finding->note = "the receiver gets to it only after the send, in every run. MPI may then "
                        "lose the message, though many libraries do not";
    } else {
        finding->note =
            TC_SAY(draft,
                   "on their host's clock, the receive was posted %s later. MPI may then "
                   "lose the message, though many libraries do not",
                   tc_span_phrase(draft, first->at.time, first->partner.entered));
    }
}

const tc_rule tc_rule_early_ready_send = {
    .id = "early-ready-send",
    .family = TC_HAZARD,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "a ready send starts before its receive is posted",
    .counts = "sends",
    .explanation =
        "`MPI_Rsend`, `MPI_Irsend` and a started `MPI_Rsend_init` are erroneous unless the receive "
        "is already posted. Many libraries treat them as standard sends, so the fault stays hidden "
        "until one does not. `details.evidence` says how it shows.\n"
        "`order`: messages or collectives put the posting after the send. `clock`: "
        "`tracecheck-run` "
        "saw the posting later, and both ranks are on one host.\n"
        "`unordered`: nothing makes the send wait for the posting. That is only a warning, and is "
        "left out where the trace may hide an order, as between threads or in a gap.\n"
        "A ready send that nobody receives is a `pending-send`.",
    .check = check,
    .describe = describe,
};
