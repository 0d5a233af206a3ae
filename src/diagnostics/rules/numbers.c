/* The rules about sequence numbers. */
#include "diagnostics/draft.h"

static void visit_duplicate(tc_tallies *tallies, tc_record record, tc_result result,
                            tc_record partner) {
    if (result.marks & TC_DUPLICATE)
        tc_tally_message(tallies, tc_key_of_site(0, record), record, partner);
}

static void check_duplicates(tc_tallies *tallies) {
    if (!tallies->facts->pairs.totals.duplicates) return;
    tc_tally_irregular(tallies, TC_SEND_EVENT, visit_duplicate);
    tc_tally_irregular(tallies, TC_RECEIVE_EVENT, visit_duplicate);
}

static void describe_duplicates(tc_draft *draft) {
    const bool are_sends = draft->first->at.kind == TC_SEND_EVENT;
    draft->finding->message =
        TC_SAY(draft, "%s on %s%s %s a sequence number that was used before",
               tc_how_many(draft, tc_verb(draft, are_sends ? "send" : "receive", "message record")),
               tc_on_ranks(draft), tc_with_tag(draft), tc_verb(draft, "carries", "carry"));
    draft->finding->note = "messages that share a number were paired in order, which may be wrong";
    draft->finding->help =
        are_sends ? "count sends with one counter for each communicator, and never reset it"
                  : "record the number that arrived with each message, once";
    draft->label = "repeats a number";
}

const tc_rule tc_rule_duplicate_sequence_number = {
    .id = "duplicate-sequence-number",
    .family = TC_IRREGULAR,
    .severity = TC_ERROR,
    .summary = "two sends, or two receives, of a channel share a sequence number",
    .counts = "records after the first",
    .explanation = "A sender must give each send on a communicator its own `mpi_sequence_number`, "
                   "and each receive must carry the number of the message that it got. Records "
                   "that share a number pair in order, which may be wrong. Look for a counter that "
                   "is reset, or shared by threads without a lock.",
    .check = check_duplicates,
    .describe = describe_duplicates,
};

static void visit_overtaken(tc_tallies *tallies, tc_record receive, tc_result result,
                            tc_record send) {
    if (result.marks & TC_OVERTAKEN)
        tc_tally_message(tallies, tc_key_of_site(0, receive), receive, send);
}

static void check_overtaken(tc_tallies *tallies) {
    if (tallies->facts->pairs.totals.overtaken)
        tc_tally_irregular(tallies, TC_RECEIVE_EVENT, visit_overtaken);
}

static void describe_overtaken(tc_draft *draft) {
    const uint32_t comm = draft->tally->totals.key.comm;
    const bool promised = tc_assertions_of(&draft->facts->trace, comm) & TC_PROMISED;
    draft->finding->message =
        TC_SAY(draft, "%s %s overtaken, though order was %s", tc_received_messages(draft),
               tc_verb(draft, "was", "were"), promised ? "promised" : "guaranteed");
    draft->finding->note = "the sequence numbers show that an earlier receive got a later message";
    draft->finding->help =
        promised ? "withdraw the promise of deterministic matching: it does not hold here"
                 : TC_SAY(draft,
                          "if the program sets mpi_assert_allow_overtaking, check again with "
                          "--allow-overtaking %s. Otherwise the numbers are recorded wrongly",
                          tc_comm_argument(draft, comm));
    draft->label = "gets it after a later one";
    draft->partner_label = "sent here";
}

const tc_rule tc_rule_overtaken_message = {
    .id = "overtaken-message",
    .family = TC_IRREGULAR,
    .severity = TC_WARNING,
    .summary = "sequence numbers prove overtaking where order was guaranteed or promised",
    .counts = "messages whose receive was posted after that of one sent later",
    .explanation = "MPI matches the messages of a channel in order, unless the communicator has "
                   "`mpi_assert_allow_overtaking`. Here the numbers show otherwise. The pairs "
                   "follow the numbers and are right, but other tools will get them wrong. Either "
                   "the hint is set and not declared, or a promise of deterministic matching is "
                   "false, or the numbers are recorded wrongly.",
    .check = check_overtaken,
    .describe = describe_overtaken,
};
