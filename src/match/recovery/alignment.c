#include "match/recovery/alignment.h"

#include "match/recovery/gap_search.h"
#include "match/recovery/gaps.h"
#include "match/recovery/walk.h"

typedef struct {
    const tc_channel *channel;
    const tc_connection *connection;
    tc_excuses *excuses;
    const tc_proposal *proposal;
    bool is_interrupted; /* One side has records past a gap. */
    tc_walk_result walk;
} alignment;

static uint64_t length_bit(tc_record record) {
    return UINT64_C(1) << tc_mix(tc_bytes_of(record)) % 64;
}

/* A receive that may have taken any message was posted before the channel's last one. */
static bool follows_uncertain_receive(const alignment *a) {
    const tc_indices *uncertain = tc_uncertain_receives(a->excuses);
    const uint32_t count = a->channel->receive_count;
    return count && uncertain->count && uncertain->items[0] <= a->channel->receives[count - 1];
}

/* An unpaired record may really belong to any message of its length, which puts those pairs in
 * doubt. */
static void mark_like_pairs(const alignment *a) {
    const tc_trace *trace = a->connection->trace;
    const tc_channel *channel = a->channel;
    const uint8_t *sends = a->proposal->sends.items, *receives = a->proposal->receives.items;
    /* An endless gap on the other side gives the records at the channel's end their place. */
    const bool last_sends_fit =
        tc_endless_gap(trace, a->connection->receiver) && !follows_uncertain_receive(a);
    const bool last_receives_fit = tc_endless_gap(trace, a->connection->sender);
    const bool receiver_has_gaps = tc_gap_count(trace, a->connection->receiver);
    uint64_t of_sends = 0, of_receives = 0, unplaced_receives = 0;
    for (uint32_t i = 0; i < channel->send_count; i++)
        if (sends[i] != TC_PAIRED && (sends[i] != TC_PENDING || !last_sends_fit))
            of_sends |= length_bit(tc_send_at(channel, i));
    for (uint32_t j = 0; j < channel->receive_count; j++) {
        if (receives[j] == TC_PAIRED) continue;
        if (receives[j] != TC_PENDING)
            of_receives |= length_bit(tc_receive_at(channel, j));
        else if (!last_receives_fit)
            unplaced_receives |= length_bit(tc_receive_at(channel, j));
    }
    if (!(of_sends | of_receives | unplaced_receives)) return;
    for (uint32_t j = 0; j < channel->receive_count; j++) {
        if (receives[j] != TC_PAIRED) continue;
        const uint32_t i = a->proposal->partners.items[j];
        const uint64_t bit = a->walk.mismatches ? UINT64_MAX : length_bit(tc_send_at(channel, i));
        if (bit & of_sends) tc_result_of_send(channel, i)->marks |= TC_IN_DOUBT;
        if (bit & unplaced_receives) tc_result_of_receive(channel, j)->marks |= TC_IN_DOUBT;
        if (bit & of_receives) tc_mark_pair(channel, j, TC_MAY_BE_SHIFTED);
        if (bit & of_sends && receiver_has_gaps)
            tc_result_of_receive(channel, j)->marks |= TC_MAY_BE_SHIFTED;
    }
}

/* The send's true receive may lie in a pause, and a send that the sender's gap hides may even that
 * out. */
static bool may_cancel_out(const alignment *a, uint32_t i, uint32_t j) {
    const tc_connection *connection = a->connection;
    if (!a->is_interrupted || !tc_gap_count(connection->trace, connection->sender)) return false;
    const uint32_t passed =
        tc_gaps_before_position(connection->trace, connection->receiver, a->channel->receives[j]);
    return passed && tc_started_at(tc_send_at(a->channel, i)) <=
                         tc_gaps_of(connection->trace, connection->receiver)[passed - 1].end;
}

/* Both sides have gaps, and the places of the records that those hide are not known. */
static bool hides_on_both_sides(const alignment *a) {
    const tc_trace *trace = a->connection->trace;
    const uint32_t sender = a->connection->sender, receiver = a->connection->receiver;
    return tc_gap_count(trace, sender) && tc_gap_count(trace, receiver) &&
           (follows_uncertain_receive(a) || tc_endless_gap(trace, sender) ||
            tc_endless_gap(trace, receiver));
}

/* With `is_guess`, the proposal is just one of those that the gaps allow. */
static void commit(const alignment *a, tc_basis basis, bool is_guess) {
    const tc_channel *channel = a->channel;
    const uint32_t n = channel->send_count, m = channel->receive_count;
    const uint8_t *sends = a->proposal->sends.items, *receives = a->proposal->receives.items;
    tc_place among_sends = TC_ANYWHERE, among_receives = TC_ANYWHERE;
    for (uint32_t i = 0, j = 0; i < n || j < m; i++, j++) {
        uint32_t next = j;
        while (next < m && receives[next] != TC_PAIRED)
            next++;
        const uint32_t next_send = next < m ? a->proposal->partners.items[next] : n;
        among_sends = (tc_place){among_sends.after, next < m ? channel->sends[next_send] : TC_NONE};
        among_receives =
            (tc_place){among_receives.after, next < m ? channel->receives[next] : TC_NONE};
        for (; i < next_send; i++)
            tc_leave_send(a->excuses, channel, i, among_receives, sends[i]);
        for (; j < next; j++)
            tc_leave_receive(a->excuses, channel, j, among_sends, receives[j]);
        if (next == m) break;
        tc_make_pair(channel, i, j, basis);
        if (a->walk.is_reordered) tc_result_of_receive(channel, j)->marks |= TC_REORDERED;
        is_guess |= may_cancel_out(a, i, j);
        if (is_guess) tc_mark_pair(channel, j, TC_IN_DOUBT);
    }
    if (a->walk.pairs && n + m > 2 * a->walk.pairs) mark_like_pairs(a);
}

static bool sides_agree(const tc_channel *channel) {
    if (channel->send_count != channel->receive_count) return false;
    for (uint32_t k = 0; k < channel->send_count; k++)
        if (tc_differ_at(channel, k, k)) return false;
    return true;
}

static bool is_posted_in(tc_record receive, const tc_gap *endless) {
    return tc_posting_is_known(receive) ? receive.index >= endless->receives_before
                                        : tc_completed_at(receive) > endless->begin;
}

static bool records_past_gap(const tc_connection *connection) {
    return tc_records_past_gap(connection->trace, connection->sender) ||
           tc_records_past_gap(connection->trace, connection->receiver);
}

tc_channel tc_set_aside_unplaced(tc_excuses *excuses, tc_channel channel) {
    const tc_connection *connection = channel.connection;
    if (!records_past_gap(connection)) return channel;
    const tc_trace *trace = connection->trace;
    const tc_gap *of_sender = tc_endless_gap(trace, connection->sender);
    const tc_gap *of_receiver = tc_endless_gap(trace, connection->receiver);
    if (tc_gap_count(trace, connection->sender) + tc_gap_count(trace, connection->receiver) == 1 &&
        sides_agree(&channel))
        return channel;
    while (of_sender && channel.send_count &&
           tc_started_at(tc_send_at(&channel, channel.send_count - 1)) > of_sender->begin)
        tc_leave_send(excuses, &channel, --channel.send_count, TC_ANYWHERE,
                      tc_unchecked(of_sender->excuse));
    while (of_receiver && channel.receive_count &&
           is_posted_in(tc_receive_at(&channel, channel.receive_count - 1), of_receiver))
        tc_leave_receive(excuses, &channel, --channel.receive_count, TC_ANYWHERE,
                         tc_unchecked(of_receiver->excuse));
    return channel;
}

void tc_align(tc_aligner *aligner, tc_channel channel, tc_basis basis) {
    const bool is_interrupted = records_past_gap(channel.connection);
    const bool is_one_message = channel.send_count == 1 && channel.receive_count == 1;
    if (!is_interrupted && (is_one_message || sides_agree(&channel))) {
        for (uint32_t k = 0; k < channel.send_count; k++)
            tc_make_pair(&channel, k, k, basis);
        return;
    }
    channel = tc_set_aside_unplaced(aligner->excuses, channel);
    const alignment a = {&channel,         channel.connection,
                         aligner->excuses, &aligner->proposal,
                         is_interrupted,   tc_walk_channel(&channel, &aligner->proposal)};
    const bool is_guess =
        is_interrupted && (tc_search_around_gaps(&channel, tc_uncertain_receives(aligner->excuses),
                                                 &aligner->proposal) ||
                           hides_on_both_sides(&a));
    commit(&a, basis, is_guess);
}
