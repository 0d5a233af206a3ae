/* Pairs a channel in order, as the walk and the search around gaps read it, and keeps the pairs
 * that are in doubt out of the wait graph. */
#include "match/messages/matcher.h"

typedef struct {
    tc_matcher *matcher;
    tc_channel channel;
    bool is_interrupted; /* One side has records past a gap. */
    tc_walk_result walk;
} alignment;

static uint64_t length_bit(const tc_record *record) {
    return UINT64_C(1) << tc_mix(tc_bytes_of(record)) % 64;
}

/* A receive that may have taken any message was posted before the channel's last one. */
static bool follows_vague(const alignment *a) {
    const tc_indices *vague = &a->matcher->vague_receives;
    const uint32_t count = a->channel.receive_count;
    return count && vague->count &&
           vague->items[0] <= tc_position_of(a->matcher, a->channel.receives[count - 1]);
}

/* An unpaired record may really belong to any message of its length, which puts those pairs in
 * doubt. Deadlocks and cycles must not be built on them. */
static void loosen(const alignment *a) {
    const tc_matcher *matcher = a->matcher;
    const tc_trace *trace = matcher->trace;
    const tc_channel channel = a->channel;
    const uint8_t *skipped_sends = matcher->skipped_sends.items;
    const uint8_t *skipped_receives = matcher->skipped_receives.items;
    /* An endless gap on the other side gives the records at the channel's end their place. */
    const bool last_sends_fit = tc_endless_gap(trace, matcher->receiver) && !follows_vague(a);
    const bool last_receives_fit = tc_endless_gap(trace, matcher->sender);
    const bool receiver_has_gaps = tc_gap_count(trace, matcher->receiver);
    uint64_t of_sends = 0, of_receives = 0, unplaced_receives = 0;
    for (uint32_t i = 0; i < channel.send_count; i++)
        if (skipped_sends[i] != TC_NOT_SKIPPED &&
            (skipped_sends[i] != TC_PENDING || !last_sends_fit))
            of_sends |= length_bit(channel.sends[i]);
    for (uint32_t j = 0; j < channel.receive_count; j++) {
        if (skipped_receives[j] == TC_NOT_SKIPPED) continue;
        if (skipped_receives[j] != TC_PENDING)
            of_receives |= length_bit(channel.receives[j]);
        else if (!last_receives_fit)
            unplaced_receives |= length_bit(channel.receives[j]);
    }
    if (!(of_sends | of_receives | unplaced_receives)) return;
    for (uint32_t j = 0; j < channel.receive_count; j++) {
        if (skipped_receives[j] != TC_NOT_SKIPPED) continue;
        tc_record *send = channel.sends[matcher->choices.items[j]], *receive = channel.receives[j];
        const uint64_t bit = a->walk.mismatches ? UINT64_MAX : length_bit(send);
        if (bit & of_sends) tc_forget_wait(send);
        if (bit & unplaced_receives) tc_forget_wait(receive);
        if (bit & of_receives) {
            send->flags &= (uint8_t)~TC_MAY_WAIT;
            receive->flags &= (uint8_t)~TC_MAY_WAIT;
        }
        if (bit & of_sends && receiver_has_gaps) receive->flags &= (uint8_t)~TC_MAY_WAIT;
    }
}

/* The send's true receive may lie in a pause, and a send that the sender's gap hides may even that
 * out. */
static bool may_cancel_out(const alignment *a, tc_pair pair) {
    const tc_matcher *matcher = a->matcher;
    if (!a->is_interrupted || !tc_gap_count(matcher->trace, matcher->sender)) return false;
    const uint32_t passed = tc_gaps_before_position(matcher->trace, matcher->receiver,
                                                    tc_position_of(matcher, pair.receive));
    return passed &&
           pair.send->time <= tc_gaps_of(matcher->trace, matcher->receiver)[passed - 1].end;
}

/* Both sides have gaps, and the places of the records that those hide are not known. */
static bool hides_on_both_sides(const alignment *a) {
    const tc_trace *trace = a->matcher->trace;
    const uint32_t sender = a->matcher->sender, receiver = a->matcher->receiver;
    return tc_gap_count(trace, sender) && tc_gap_count(trace, receiver) &&
           (follows_vague(a) || tc_endless_gap(trace, sender) || tc_endless_gap(trace, receiver));
}

/* With `is_guess`, the reading is just one of those that the gaps allow. */
static void commit(const alignment *a, tc_fate basis, bool is_guess) {
    tc_matcher *matcher = a->matcher;
    tc_record **sends = a->channel.sends, **receives = a->channel.receives;
    const uint32_t n = a->channel.send_count, m = a->channel.receive_count;
    const uint8_t *skipped_sends = matcher->skipped_sends.items;
    const uint8_t *skipped_receives = matcher->skipped_receives.items;
    const uint8_t marks = a->walk.is_reordered ? TC_REORDERED : 0;
    tc_pair before = {0};
    for (uint32_t i = 0, j = 0; i < n || j < m; i++, j++) {
        uint32_t next = j;
        while (next < m && skipped_receives[next] != TC_NOT_SKIPPED)
            next++;
        const uint32_t next_send = next < m ? matcher->choices.items[next] : n;
        const tc_pair after = next < m ? (tc_pair){sends[next_send], receives[next]} : (tc_pair){0};
        for (; i < next_send; i++)
            tc_leave_send(matcher, sends[i], (tc_place){before.receive, after.receive},
                          skipped_sends[i]);
        for (; j < next; j++)
            tc_leave_receive(matcher, receives[j], (tc_place){before.send, after.send},
                             skipped_receives[j]);
        if (!after.send) break;
        tc_make_pair(matcher, after.send, after.receive, basis);
        after.receive->marks |= marks;
        is_guess |= may_cancel_out(a, after);
        if (is_guess) tc_forget_waits(after.send, after.receive);
        before = after;
    }
    if (a->walk.pairs && n + m > 2 * a->walk.pairs) loosen(a);
}

static bool sides_agree(tc_channel channel) {
    if (channel.send_count != channel.receive_count) return false;
    for (uint32_t k = 0; k < channel.send_count; k++)
        if (tc_lengths_differ(channel.sends[k], channel.receives[k])) return false;
    return true;
}

static bool is_posted_in(const tc_matcher *matcher, const tc_record *receive,
                         const tc_gap *endless) {
    return receive->after == TC_NONE ? receive->time > endless->begin
                                     : tc_position_of(matcher, receive) >= endless->receives_before;
}

static bool records_past_gap(const tc_matcher *matcher) {
    return tc_records_past_gap(matcher->trace, matcher->sender) ||
           tc_records_past_gap(matcher->trace, matcher->receiver);
}

tc_channel tc_set_aside_unplaced(tc_matcher *matcher, tc_channel channel) {
    if (!records_past_gap(matcher)) return channel;
    const tc_trace *trace = matcher->trace;
    const tc_gap *of_sender = tc_endless_gap(trace, matcher->sender);
    const tc_gap *of_receiver = tc_endless_gap(trace, matcher->receiver);
    if (tc_gap_count(trace, matcher->sender) + tc_gap_count(trace, matcher->receiver) == 1 &&
        sides_agree(channel))
        return channel;
    while (of_sender && channel.send_count &&
           channel.sends[channel.send_count - 1]->time > of_sender->begin)
        tc_leave_send(matcher, channel.sends[--channel.send_count], (tc_place){0},
                      of_sender->excuse);
    while (of_receiver && channel.receive_count &&
           is_posted_in(matcher, channel.receives[channel.receive_count - 1], of_receiver))
        tc_leave_receive(matcher, channel.receives[--channel.receive_count], (tc_place){0},
                         of_receiver->excuse);
    return channel;
}

void tc_align(tc_matcher *matcher, tc_channel channel, tc_fate basis) {
    const bool is_interrupted = records_past_gap(matcher);
    const bool is_one_message = channel.send_count == 1 && channel.receive_count == 1;
    if (!is_interrupted && (is_one_message || sides_agree(channel))) {
        for (uint32_t k = 0; k < channel.send_count; k++)
            tc_make_pair(matcher, channel.sends[k], channel.receives[k], basis);
        return;
    }
    channel = tc_set_aside_unplaced(matcher, channel);
    const alignment a = {matcher, channel, is_interrupted, tc_walk_channel(matcher, channel)};
    const bool is_guess =
        is_interrupted && (tc_blame_gaps(matcher, channel) || hides_on_both_sides(&a));
    commit(&a, basis, is_guess);
}
