#include "match/recovery/gap_search.h"

#include "match/recovery/gaps.h"
#include "match/recovery/hiding_gaps.h"

typedef enum { PAIR, SKIP_SEND, SKIP_RECEIVE, NO_MOVE } move;

/* Before send i and receive j. */
typedef struct {
    uint32_t i, j;
    uint32_t skipped; /* The sends that were stepped over since the last receive. */
    move next;
} state;

typedef struct {
    const tc_channel *channel;
    const tc_indices *uncertain;
    tc_proposal *proposal;
    uint64_t horizon; /* The last completion of a receive that may have been posted in a gap. */
} search;

static tc_place place_before(const uint32_t *records, uint32_t count, uint32_t index) {
    return (tc_place){index ? records[index - 1] : TC_NONE,
                      index < count ? records[index] : TC_NONE};
}

/* What the send becomes if it is stepped over here. TC_PENDING_LOST if a receive with no envelope
 * may have taken it, and TC_PENDING if nothing explains it. */
static tc_outcome skip_send(const search *s, state at) {
    const tc_connection *connection = s->channel->connection;
    const tc_record send = tc_send_at(s->channel, at.i);
    const tc_place place = place_before(s->channel->receives, s->channel->receive_count, at.j);
    const tc_gap *gap = tc_gap_for_send(connection, send, place, 0, s->horizon);
    if (gap) return tc_unchecked(gap->excuse);

    /* The next receive got a later message, so this one was sent before that completed. */
    const uint64_t time = tc_started_at(send);
    if (place.after != TC_NONE && time > tc_completed_at(tc_receive_at(s->channel, at.j)))
        return TC_PENDING;
    const tc_indices *uncertain = s->uncertain;
    const size_t index =
        (at.j && place.before
             ? tc_count_at_most(uncertain->items, uncertain->count, place.before - 1)
             : 0) +
        at.skipped;
    if (index >= uncertain->count || uncertain->items[index] > place.after) return TC_PENDING;
    gap = tc_spanned_gap(connection->trace, connection->receiver,
                         tc_receive_in(connection->inbox, uncertain->items[index]));
    return !gap ? TC_PENDING_LOST : time <= gap->end ? tc_unchecked(gap->excuse) : TC_PENDING;
}

static tc_outcome skip_receive(const search *s, state at) {
    const tc_record receive = tc_receive_at(s->channel, at.j);
    const tc_place place = place_before(s->channel->sends, s->channel->send_count, at.i);
    const tc_gap *gap = tc_gap_for_receive(s->channel->connection, receive, place, 0);
    if (!gap) gap = tc_gap_of_posting(s->channel->connection, receive);
    return gap ? tc_unchecked(gap->excuse) : TC_PENDING;
}

static bool fit(tc_record send, tc_record receive) {
    return tc_started_at(send) <= tc_completed_at(receive) && !tc_lengths_differ(send, receive);
}

/* TC_PENDING for a move that is not allowed. */
static tc_outcome outcome_of(const search *s, state at) {
    const bool has_send = at.i < s->channel->send_count,
               has_receive = at.j < s->channel->receive_count;
    if (at.next == SKIP_SEND) return has_send ? skip_send(s, at) : TC_PENDING;
    if (at.next == SKIP_RECEIVE) return has_receive ? skip_receive(s, at) : TC_PENDING;
    return has_send && has_receive &&
                   fit(tc_send_at(s->channel, at.i), tc_receive_at(s->channel, at.j))
               ? TC_PAIRED
               : TC_PENDING;
}

static state after_move(state at) {
    return (state){at.i + (at.next != SKIP_RECEIVE), at.j + (at.next != SKIP_SEND),
                   at.next == SKIP_SEND ? at.skipped + 1 : 0, PAIR};
}

static bool is_end(const search *s, state at) {
    return at.i == s->channel->send_count && at.j == s->channel->receive_count;
}

/* Excuses what it can of the walk's proposal. False if a fault remains. */
static bool review_walk(const search *s) {
    uint8_t *sends = s->proposal->sends.items, *receives = s->proposal->receives.items;
    bool is_sound = true, needs_unknown_receive = false, skips_receive = false;
    for (state at = {0}; !is_end(s, at); at = after_move(at)) {
        uint8_t *proposed = NULL;
        if (at.i < s->channel->send_count && sends[at.i] != TC_PAIRED)
            at.next = SKIP_SEND, proposed = &sends[at.i];
        else if (at.j < s->channel->receive_count && receives[at.j] != TC_PAIRED)
            at.next = SKIP_RECEIVE, proposed = &receives[at.j];
        skips_receive |= at.next == SKIP_RECEIVE;
        if (proposed && tc_is_unchecked(*proposed)) continue;
        const tc_outcome outcome = outcome_of(s, at);
        is_sound &= outcome != TC_PENDING;
        needs_unknown_receive |= outcome == TC_PENDING_LOST;
        if (proposed && tc_is_unchecked(outcome)) *proposed = (uint8_t)outcome;
    }
    /* Other channels may need that unknown receive, and the two leftovers may be a pair. */
    return is_sound && !(needs_unknown_receive && skips_receive);
}

static void adopt(const search *s, const state *path) {
    for (; !is_end(s, *path); path++) {
        const uint8_t outcome = (uint8_t)outcome_of(s, *path);
        if (path->next != SKIP_RECEIVE) s->proposal->sends.items[path->i] = outcome;
        if (path->next != SKIP_SEND) s->proposal->receives.items[path->j] = outcome;
        if (path->next == PAIR) s->proposal->partners.items[path->j] = path->i;
    }
}

/* Another thread wrote it, so its place among the hidden records is not known. */
static bool has_record_in_gap(const tc_channel *channel) {
    const tc_connection *connection = channel->connection;
    for (uint32_t i = 0; i < channel->send_count; i++)
        if (tc_is_in_gap(connection->trace, connection->sender,
                         tc_started_at(tc_send_at(channel, i))))
            return true;
    for (uint32_t j = 0; j < channel->receive_count; j++)
        if (tc_is_in_gap(connection->trace, connection->receiver,
                         tc_completed_at(tc_receive_at(channel, j))))
            return true;
    return false;
}

/* Depth first, and pairs first. The budget keeps a channel with a real fault linear. */
bool tc_search_around_gaps(const tc_channel *channel, const tc_indices *uncertain,
                           tc_proposal *proposal) {
    search s = {channel, uncertain, proposal, 0};
    for (uint32_t j = 0; j < channel->receive_count; j++)
        if (tc_gap_of_posting(channel->connection, tc_receive_at(channel, j)))
            s.horizon = TC_MAX(s.horizon, tc_completed_at(tc_receive_at(channel, j)));
    const bool is_guess = s.horizon || has_record_in_gap(channel);
    if (review_walk(&s)) return is_guess;
    TC_ARRAY(state) path = {0};
    tc_map tried = {0};
    TC_PUSH(path, (state){0});
    for (uint64_t budget = 16 * ((uint64_t)channel->send_count + channel->receive_count) + 16384;
         budget && path.count && !is_end(&s, TC_LAST(path)); budget--) {
        const state at = TC_LAST(path), next = after_move(at);
        const size_t known = tried.count;
        if (at.next != NO_MOVE && outcome_of(&s, at) != TC_PENDING &&
            (at.next == PAIR ||
             tc_map_number(&tried, (uint64_t)next.i << 32 | next.j, next.skipped) == known)) {
            TC_PUSH(path, next);
            continue;
        }
        if (at.next == NO_MOVE) path.count--;
        if (path.count) TC_LAST(path).next++;
    }
    const bool found = path.count && is_end(&s, TC_LAST(path));
    if (found) adopt(&s, path.items);
    TC_RELEASE(path);
    tc_map_free(&tried);
    return found || is_guess;
}
