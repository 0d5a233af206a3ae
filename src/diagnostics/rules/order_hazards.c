/* The rules about pairs that could have been otherwise. */
#include "diagnostics/doubts.h"
#include "diagnostics/rules/swaps.h"
#include "replay/overtaking.h"

enum { NO_ORDER, INCOMPLETE_TRACE, NOT_PROVEN, MISFIT };

static void tally_pair(tc_tallies *tallies, uint32_t cause, const tc_swaps *swaps, uint32_t k) {
    tc_tally_swap(tallies, tc_key_of_site(cause, tc_swaps_receive(swaps, k)), swaps, k, TC_NONE);
}

static void tally_misfit(tc_tallies *tallies, const tc_swaps *swaps, uint32_t k, uint32_t rival) {
    tc_tally_swap(tallies, tc_key_of_site(MISFIT, tc_swaps_receive(swaps, k)), swaps, k, rival);
}

/* Numbers and promises make pairs certain, so the search was only for a note. */
static bool is_not_proven(const tc_swaps *swaps, uint32_t k) {
    const uint32_t position = swaps->chain->links[k].receive;
    const uint8_t marks = tc_order_marks(&swaps->facts->replay, swaps->inbox, position);
    const tc_basis basis = tc_basis_of(&swaps->facts->replay, swaps->inbox, position);
    if (basis == TC_UNDETERMINED) return marks & TC_NOT_PROVEN;
    return (marks & (TC_ORDER_IS_UNKNOWN | TC_COULD_OVERTAKE)) == TC_ORDER_IS_UNKNOWN &&
           basis != TC_BY_SEQUENCE && basis != TC_BY_PROMISE;
}

static void tally_chain(tc_tallies *tallies, const tc_swaps *swaps, bool *is_counted) {
    const tc_chain *chain = swaps->chain;
    for (uint32_t k = 0; k < chain->count && chain->links[k].receive != TC_NONE; k++) {
        const uint32_t position = chain->links[k].receive;
        if (is_not_proven(swaps, k)) {
            if (!is_counted[position]) tally_pair(tallies, NOT_PROVEN, swaps, k);
            is_counted[position] = true;
        } else if (chain->purpose & TC_SETTLES_PAIRS &&
                   tc_basis_of(&swaps->facts->replay, swaps->inbox, position) == TC_UNDETERMINED) {
            const bool is_firm = tc_crosses_firmly(swaps, k) || tc_crosses_firmly(swaps, k + 1);
            tally_pair(tallies, is_firm ? NO_ORDER : INCOMPLETE_TRACE, swaps, k);
        }
    }
}

static void visit_chains(tc_tallies *tallies, size_t index, const void *context) {
    const tc_inbox *inbox = &tallies->facts->pairs.inboxes[index];
    if (!inbox->chain_count) return;
    bool *is_counted = TC_NEW(bool, inbox->receives->count);
    tc_signature_cache signatures = {0};
    for (uint32_t c = 0; c < inbox->chain_count; c++) {
        const tc_swaps swaps = {tallies->facts, context, inbox, &inbox->chains[c]};
        if (swaps.chain->purpose & TC_SETTLED_AS_RACE) continue;
        tally_chain(tallies, &swaps, is_counted);
        if (swaps.chain->purpose == TC_SETTLES_PAIRS ||
            !tallies->facts->trace.definitions.has_details)
            continue;
        for (tc_crowd crowd = {0}; tc_next_crowd(&swaps, &crowd);)
            tc_find_misfits(&swaps, crowd, &signatures, tally_misfit, tallies);
    }
    tc_signature_cache_free(&signatures);
    tc_free(is_counted);
}

static void check_overtaking(tc_tallies *tallies) {
    if (!tallies->facts->replay.orders) return;
    tc_blind_times times = tc_find_blind_times(tallies->facts);
    tc_tally_in_parallel(tallies, tallies->facts->pairs.inbox_count, visit_chains, &times);
    TC_RELEASE(times);
}

static void describe_misfit(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const tc_sighting *first = draft->first;
    finding->cause = "misfit";
    finding->message =
        TC_SAY(draft, "%s on %s could get a message that does not fit %s",
               tc_how_many(draft, "receive"), tc_on_ranks(draft), tc_under_hint(draft));
    finding->note =
        first->rival_partner.bytes > first->index
            ? TC_SAY(draft,
                     "nothing keeps these two messages in order, and %s would be truncated to %s",
                     tc_counted(draft->arena, first->rival_partner.bytes, "byte"),
                     tc_grouped(draft->arena, first->index))
            : "nothing keeps these two messages in order, and the other one has another type "
              "signature";
    finding->help = tc_hint_advice(draft, "give them different tags and name those in the "
                                          "receives, or wait for a reply between them");
}

static void describe_overtaking(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    tc_show_swap(draft);
    finding->message = TC_SAY(draft, "%s %s", tc_could_swap(draft), tc_under_hint(draft));
    finding->note =
        "they have the same peers, tag and length, and nothing makes one arrive before the next is "
        "sent. The program may get them in either order, and the trace cannot show which";
    const char *promise = TC_SAY(
        draft, "If their order is certain for a reason of your own: --deterministic-matching %s",
        tc_comm_argument(draft, draft->tally->totals.key.comm));
    finding->help =
        TC_SAY(draft, "%s. %s",
               tc_hint_advice(draft, "give them different tags, or wait for a reply between them"),
               promise);
    if (draft->cause == MISFIT) describe_misfit(draft);
    if (draft->cause != INCOMPLETE_TRACE && draft->cause != NOT_PROVEN) return;
    finding->severity = TC_WARNING;
    finding->blame = TC_NOBODY;
    if (draft->cause == INCOMPLETE_TRACE) {
        finding->cause = "incomplete-trace";
        finding->note = "nothing that was checked orders them, but a reply or a collective in the "
                        "unchecked part may";
        finding->help = "deal with the other findings first, then check again";
        return;
    }
    finding->cause = "not-proven";
    tc_set_detail(draft, "not_proven", json_integer((json_int_t)finding->count));
    finding->message = TC_SAY(draft, "it is not known whether %s", finding->message);
    finding->note =
        "the search for something that orders them gave up, so there may well be an order";
    finding->help = TC_SAY(draft, "check a shorter run, or one with fewer ranks. %s", promise);
    tc_leave_incomplete(draft);
}

const tc_rule tc_rule_overtaking_hazard = {
    .id = "overtaking-hazard",
    .family = TC_HAZARD,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "messages on a communicator that allows overtaking could be mixed up",
    .counts = "pairs",
    .explanation =
        "With `mpi_assert_allow_overtaking`, a message may pass an earlier one with the same "
        "sender, receiver and tag. "
        "Here nothing prevents that, and nothing in the trace tells the messages apart: no length, "
        "contents or sequence number. `details.could_swap` shows two of them.\n"
        "Two messages cannot swap when the first is received before the second is sent. Timestamps "
        "never prove that. These do: a "
        "reply, even through other ranks, a collective in which the sender waits for the receiver, "
        "or a synchronous send that completes before the next receive is posted.\n"
        "Give the messages different tags, or order them. "
        "`--deterministic-matching` is your promise that they do arrive in order.\n"
        "Cause `misfit`: the trace tells them apart, but one is too long for the other's receive, "
        "or of another type.\n"
        "Cause `incomplete-trace`: what orders them may lie in a part of the run that could not be "
        "checked. That is a warning, with no blame.\n"
        "Cause `not-proven`: the search for an order gave up. That too is a warning with no blame, "
        "and it makes the check incomplete. These pairs do not count as undetermined in the "
        "summary.",
    .check = check_overtaking,
    .describe = describe_overtaking,
};

static void visit_races(tc_tallies *tallies, size_t index, const void *context) {
    const tc_inbox *inbox = &tallies->facts->pairs.inboxes[index];
    for (const tc_chain *chain = inbox->chains; chain < inbox->chains + inbox->chain_count;
         chain++) {
        if (!(chain->purpose & TC_SETTLED_AS_RACE)) continue;
        for (uint32_t k = 0; k < chain->count && chain->links[k].receive != TC_NONE; k++)
            if (tc_receive_result(inbox, chain->links[k].receive).basis == TC_RACED)
                tally_pair(tallies, 0, &(tc_swaps){tallies->facts, context, inbox, chain}, k);
    }
}

static void check_races(tc_tallies *tallies) {
    if (tallies->facts->pairs.totals.raced)
        tc_tally_in_parallel(tallies, tallies->facts->pairs.inbox_count, visit_races, NULL);
}

static void describe_races(tc_draft *draft) {
    tc_show_swap(draft);
    draft->finding->message =
        TC_SAY(draft, "%s, since threads raced to send or receive them", tc_could_swap(draft));
    draft->finding->note = "two threads were in calls with the same peer, tag and communicator at "
                           "once, and MPI orders only the calls of one thread";
    draft->finding->help =
        "give each thread its own tag or communicator, or record mpi_sequence_number";
}

const tc_rule tc_rule_thread_order_hazard = {
    .id = "thread-order-hazard",
    .family = TC_HAZARD,
    .severity = TC_WARNING,
    .blame = TC_PROGRAM,
    .summary = "pairs are undetermined because threads raced on a channel",
    .counts = "pairs",
    .explanation = "Two threads of one process were sending, or receiving, on the same channel at "
                   "the same time, and lengths do not tell the messages apart. MPI may match them "
                   "either way. That is harmless if the messages are interchangeable. Otherwise "
                   "give each thread its own tag or communicator.\n"
                   "Calls of different threads that do not overlap are taken in the order of time. "
                   "That is an assumption, which MPI does not quite promise.",
    .check = check_races,
    .describe = describe_races,
};
