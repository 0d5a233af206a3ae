/* The rules about pairs that could have been otherwise. */
#include "diagnostics/draft.h"

enum { NO_ORDER, INCOMPLETE_TRACE };
enum { NOT_PROVEN_SHARE };

typedef struct {
    uint64_t begin, end;
} interval;

/* The times in which a reply or a collective that orders two messages may have gone unrecorded. */
typedef TC_ARRAY(interval) blind_times;

static int by_begin(const void *a, const void *b) {
    return TC_COMPARE(((const interval *)a)->begin, ((const interval *)b)->begin);
}

/* Each interval's end becomes the latest so far, so that one search answers. */
static blind_times find_blind_times(const tc_facts *facts) {
    const tc_trace *trace = &facts->trace;
    blind_times times = {0};
    if (facts->collectives.has_disputes || trace->has_unrecorded_calls)
        TC_PUSH(times, (interval){0, TC_FOREVER});
    for (size_t g = 0; g < trace->gaps.count; g++)
        if (tc_gap_excuses(facts, trace->gaps.items[g].excuse))
            TC_PUSH(times, (interval){trace->gaps.items[g].begin, trace->gaps.items[g].end});
    TC_SORT(times, by_begin);
    for (size_t i = 1; i < times.count; i++)
        times.items[i].end = TC_MAX(times.items[i].end, times.items[i - 1].end);
    return times;
}

/* Whether messages can cross the link whatever the trace left out. */
static bool crosses_firmly(const tc_replay *replay, const blind_times *times, const tc_inbox *inbox,
                           const tc_chain *chain, uint32_t k) {
    if (k >= chain->count || !tc_crosses(replay, inbox, chain, k)) return false;
    const uint64_t received = tc_completed_at(tc_receive_in(inbox, chain->links[k - 1].receive));
    const uint64_t sent = tc_started_at(tc_run_at(chain->run, chain->links[k].send));
    size_t begun = 0;
    TC_BISECT(begun, times->count, times->items[begun].begin <= sent);
    return received > sent || !begun || times->items[begun - 1].end < received;
}

static void tally_link(tc_tallies *tallies, const tc_inbox *inbox, const tc_chain *chain,
                       uint32_t k, uint32_t cause) {
    const tc_replay *replay = &tallies->facts->replay;
    const uint32_t position = chain->links[k].receive;
    const tc_record receive = tc_receive_in(inbox, position);
    const tc_key key = tc_key_of_site(cause, receive);
    if (tc_order_marks(replay, inbox, position) & TC_NOT_PROVEN)
        tc_tally_share(tc_tally_for(tallies, key), NOT_PROVEN_SHARE, 1);
    tc_tally *tally = tc_count_message(tallies, key, receive);
    if (!tally) return;
    const bool rival_is_next =
        k + 1 < chain->count && (!k || tc_crosses(replay, inbox, chain, k + 1));
    const tc_link *rival = &chain->links[rival_is_next ? k + 1 : k - 1];
    tc_sighting sighting = {.at = tc_event_of(receive),
                            .partner = tc_event_of(tc_partner_of(inbox, position)),
                            .rival_partner = tc_event_of(tc_run_at(chain->run, rival->send))};
    if (rival->receive != TC_NONE) {
        sighting.rival = tc_event_of(tc_receive_in(inbox, rival->receive));
        sighting.rival_partner = tc_event_of(tc_partner_of(inbox, rival->receive));
    }
    tc_tally_keep(tallies, tally, &sighting);
}

/* With blind times this looks for overtaking, and without them for races. */
static void visit_chains(tc_tallies *tallies, size_t index, const void *context) {
    const blind_times *times = context;
    const tc_replay *replay = &tallies->facts->replay;
    const tc_inbox *inbox = &tallies->facts->pairs.inboxes[index];
    for (uint32_t c = 0; c < inbox->chain_count; c++) {
        const tc_chain *chain = &inbox->chains[c];
        if (!(chain->purpose & (times ? TC_SETTLES_PAIRS : TC_SETTLED_AS_RACE))) continue;
        for (uint32_t k = 0; k < chain->count && chain->links[k].receive != TC_NONE; k++) {
            if (tc_basis_of(replay, inbox, chain->links[k].receive) !=
                (times ? TC_UNDETERMINED : TC_RACED))
                continue;
            const bool is_firm = !times || !times->count ||
                                 crosses_firmly(replay, times, inbox, chain, k) ||
                                 crosses_firmly(replay, times, inbox, chain, k + 1);
            tally_link(tallies, inbox, chain, k, is_firm ? NO_ORDER : INCOMPLETE_TRACE);
        }
    }
}

static void show_swap(tc_draft *draft) {
    const tc_sighting *first = draft->first;
    const bool own_first = first->partner.entered <= first->rival_partner.entered;
    tc_add_step(draft, own_first ? &first->partner : &first->rival_partner, "this message");
    tc_add_step(draft, own_first ? &first->rival_partner : &first->partner, "and this one");
    tc_add_step(draft, own_first ? &first->at : &first->rival, "could get either");
    tc_add_step(draft, own_first ? &first->rival : &first->at, "could get either");
    draft->finding->steps_key = "could_swap";
    draft->label = "could get another message";
    draft->partner_label = "paired by order";
}

static const char *could_swap(const tc_draft *draft) {
    return TC_SAY(draft, "%s could swap%s", tc_received_messages(draft),
                  tc_verb(draft, " with another", ""));
}

static void check_overtaking(tc_tallies *tallies) {
    if (!tallies->facts->replay.undetermined) return;
    blind_times times = find_blind_times(tallies->facts);
    tc_tally_in_parallel(tallies, tallies->facts->pairs.inbox_count, visit_chains, &times);
    TC_RELEASE(times);
}

static void describe_overtaking(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const uint32_t comm = draft->tally->totals.key.comm;
    show_swap(draft);
    finding->message =
        TC_SAY(draft, "%s on %s, which %s overtaking", could_swap(draft), tc_comms_phrase(draft),
               tc_plural(finding->communicators, "allows", "allow"));
    finding->note =
        "they have the same peers, tag and length, and nothing makes one arrive before the next is "
        "sent. The program may get them in either order, and no tool can pair them";
    finding->help = TC_SAY(
        draft,
        "give them different tags, wait for a reply between them, or record mpi_sequence_number. "
        "If their order is certain for a reason of your own: --deterministic-matching %s",
        tc_comm_argument(draft, comm));
    if (draft->cause == INCOMPLETE_TRACE) {
        finding->cause = "incomplete-trace";
        finding->severity = TC_WARNING;
        finding->blame = TC_NOBODY;
        finding->note = "nothing that was checked orders them, but a reply or a collective in the "
                        "unchecked part may";
        finding->help = "deal with the other findings first, then check again";
    } else if (draft->tally->shares.count) {
        tc_set_detail(draft, "not_proven",
                      json_integer((json_int_t)draft->tally->shares.items->count));
        finding->note =
            TC_SAY(draft, "%s. For %s the search for an order ran out of budget, so one may exist",
                   finding->note, tc_grouped(draft->arena, draft->tally->shares.items->count));
    }
}

const tc_rule tc_rule_overtaking_hazard = {
    .id = "overtaking-hazard",
    .family = TC_HAZARD,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "pairs on a communicator that allows overtaking are undetermined",
    .counts = "pairs",
    .explanation =
        "With `mpi_assert_allow_overtaking`, MPI may match like messages in any order. A pair is "
        "still certain when sequence numbers or lengths tell the messages apart, or when each is "
        "received before the next is sent. Only happens-before shows that, never a timestamp: a "
        "reply, even through other ranks, a collective in which the sender waits for the receiver, "
        "or a synchronous send to a blocking receive. `details.could_swap` shows two messages for "
        "which none of this holds.\n"
        "Give the messages different tags, order them, or record sequence numbers. "
        "`--deterministic-matching` is your promise that order gives the right pairs.\n"
        "The search for an order has a budget. `details.not_proven` counts the pairs where it ran "
        "out.\n"
        "Cause `incomplete-trace`: the order may lie in a part of the run that could not be "
        "checked. That is only a warning, with no blame.",
    .check = check_overtaking,
    .describe = describe_overtaking,
};

static void check_races(tc_tallies *tallies) {
    if (tallies->facts->pairs.totals.raced)
        tc_tally_in_parallel(tallies, tallies->facts->pairs.inbox_count, visit_chains, NULL);
}

static void describe_races(tc_draft *draft) {
    show_swap(draft);
    draft->finding->message =
        TC_SAY(draft, "%s, since threads raced to send or receive them", could_swap(draft));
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
