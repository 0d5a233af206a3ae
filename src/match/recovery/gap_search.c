/* The walk in walk.c guesses how many records each gap hides. A wrong guess must not become a
 * finding, so where it leaves a fault this searches for a reading that leaves none. */
#include "match/messages/matcher.h"

typedef enum { PAIR, SKIP_SEND, SKIP_RECEIVE, NO_MOVE } move;

/* Before send i and receive j. */
typedef struct {
    uint32_t i, j;
    uint32_t skipped; /* The sends that were stepped over since the last receive. */
    move next;
} state;

typedef struct {
    tc_matcher *matcher;
    tc_channel channel;
    uint64_t horizon; /* The last completion of a receive that may have been posted in a gap. */
} search;

static const tc_gap *receiver_gap_at(const tc_matcher *matcher, uint32_t index) {
    return tc_gap_at(matcher->trace, matcher->receiver, index);
}

/* Where a request is open over a gap, its id may have been used anew, and then the completion is
 * another receive's. */
static const tc_gap *spanned_gap(const tc_matcher *matcher, uint32_t position) {
    const tc_gap *gap = receiver_gap_at(
        matcher, tc_gaps_before_position(matcher->trace, matcher->receiver, position));
    const tc_record *receive = &matcher->inbox->receives[position];
    if (!gap || receive->fate == TC_OPEN) return NULL;
    return receive->time > (gap->end == TC_FOREVER ? gap->begin : gap->end) ? gap : NULL;
}

const tc_gap *tc_gap_of_posting(const tc_matcher *matcher, const tc_record *receive) {
    const tc_trace *trace = matcher->trace;
    if (!tc_records_past_gap(trace, matcher->receiver)) return NULL;
    if (receive->after != TC_NONE) return spanned_gap(matcher, tc_position_of(matcher, receive));
    const uint32_t ended = tc_gaps_ended_by(trace, matcher->receiver, receive->time);
    const tc_gap *gap = receiver_gap_at(matcher, ended);
    return gap && gap->begin < receive->time ? gap : receiver_gap_at(matcher, ended - 1);
}

void tc_list_vague_receives(tc_matcher *matcher, const tc_activity *activity) {
    matcher->vague_receives.count = 0;
    if (!tc_gap_count(matcher->trace, matcher->receiver) && !activity->hole_count) return;
    for (uint32_t position = 0; position < activity->receive_count; position++) {
        const uint8_t fate = activity->receives[position].fate;
        if (fate == TC_OPEN || tc_is_unchecked(fate) || spanned_gap(matcher, position))
            TC_PUSH(matcher->vague_receives, position);
    }
}

/* What the send becomes if it is stepped over here, or TC_PENDING if nothing explains that. */
static tc_fate excuse_send(const search *s, state at) {
    const tc_matcher *matcher = s->matcher;
    const uint64_t time = s->channel.sends[at.i]->time;
    const uint32_t from = at.j ? tc_position_of(matcher, s->channel.receives[at.j - 1]) : 0;
    const uint32_t to = at.j < s->channel.receive_count
                            ? tc_position_of(matcher, s->channel.receives[at.j])
                            : TC_NONE;
    const tc_gap *gap = receiver_gap_at(
        matcher, tc_gaps_before_position(matcher->trace, matcher->receiver, to) - 1);
    if (gap && time <= TC_MAX(gap->end, s->horizon) &&
        (!at.j || gap->end == TC_FOREVER ||
         TC_MAX(gap->receives_before, gap->receives_by_end) > from))
        return gap->excuse;

    /* The next receive got a later message, so this one was sent before that completed. */
    if (to != TC_NONE && time > s->channel.receives[at.j]->time) return TC_PENDING;
    const tc_indices *vague = &matcher->vague_receives;
    const size_t index =
        (from ? tc_count_at_most(vague->items, vague->count, from - 1) : 0) + at.skipped;
    if (index >= vague->count || vague->items[index] > to) return TC_PENDING;
    gap = spanned_gap(matcher, vague->items[index]);
    return !gap ? TC_PENDING_LOST : time <= gap->end ? gap->excuse : TC_PENDING;
}

static tc_fate excuse_receive(const search *s, state at) {
    const tc_record *receive = s->channel.receives[at.j];
    const tc_place place = {at.i ? s->channel.sends[at.i - 1] : NULL,
                            at.i < s->channel.send_count ? s->channel.sends[at.i] : NULL};
    const tc_gap *gap = tc_gap_for_receive(s->matcher, receive, place, 0);
    if (!gap) gap = tc_gap_of_posting(s->matcher, receive);
    return gap ? gap->excuse : TC_PENDING;
}

static bool fit(const tc_record *send, const tc_record *receive) {
    return send->time <= receive->time && !tc_lengths_differ(send, receive);
}

/* TC_NOT_SKIPPED for a pair, and TC_PENDING for a move that is not allowed. */
static tc_fate outcome_of(const search *s, state at) {
    const bool has_send = at.i < s->channel.send_count,
               has_receive = at.j < s->channel.receive_count;
    if (at.next == SKIP_SEND) return has_send ? excuse_send(s, at) : TC_PENDING;
    if (at.next == SKIP_RECEIVE) return has_receive ? excuse_receive(s, at) : TC_PENDING;
    return has_send && has_receive && fit(s->channel.sends[at.i], s->channel.receives[at.j])
               ? (tc_fate)TC_NOT_SKIPPED
               : TC_PENDING;
}

static state after_move(state at) {
    return (state){at.i + (at.next != SKIP_RECEIVE), at.j + (at.next != SKIP_SEND),
                   at.next == SKIP_SEND ? at.skipped + 1 : 0, PAIR};
}

static bool is_end(const search *s, state at) {
    return at.i == s->channel.send_count && at.j == s->channel.receive_count;
}

/* Excuses what it can of the walk's reading. False if a fault remains. */
static bool review_walk(const search *s) {
    uint8_t *sends = s->matcher->skipped_sends.items,
            *receives = s->matcher->skipped_receives.items;
    bool is_sound = true, needs_hole = false, skips_receive = false;
    for (state at = {0}; !is_end(s, at); at = after_move(at)) {
        uint8_t *fate = NULL;
        if (at.i < s->channel.send_count && sends[at.i] != TC_NOT_SKIPPED)
            at.next = SKIP_SEND, fate = &sends[at.i];
        else if (at.j < s->channel.receive_count && receives[at.j] != TC_NOT_SKIPPED)
            at.next = SKIP_RECEIVE, fate = &receives[at.j];
        skips_receive |= at.next == SKIP_RECEIVE;
        if (fate && tc_is_unchecked(*fate)) continue;
        const uint8_t outcome = (uint8_t)outcome_of(s, at);
        is_sound &= outcome != TC_PENDING;
        needs_hole |= outcome == TC_PENDING_LOST;
        if (fate && tc_is_unchecked(outcome)) *fate = outcome;
    }
    /* Other channels may need the hole, and the two leftovers may be a pair. */
    return is_sound && !(needs_hole && skips_receive);
}

static void adopt(const search *s, const state *path) {
    tc_matcher *matcher = s->matcher;
    for (; !is_end(s, *path); path++) {
        const uint8_t fate = (uint8_t)outcome_of(s, *path);
        if (path->next != SKIP_RECEIVE) matcher->skipped_sends.items[path->i] = fate;
        if (path->next != SKIP_SEND) matcher->skipped_receives.items[path->j] = fate;
        if (path->next == PAIR) matcher->choices.items[path->j] = path->i;
    }
}

/* Another thread wrote it, so its place among the hidden records is not known. */
static bool has_record_in_gap(const search *s) {
    const tc_matcher *matcher = s->matcher;
    for (uint32_t i = 0; i < s->channel.send_count; i++)
        if (tc_is_in_gap(matcher->trace, matcher->sender, s->channel.sends[i]->time)) return true;
    for (uint32_t j = 0; j < s->channel.receive_count; j++)
        if (tc_is_in_gap(matcher->trace, matcher->receiver, s->channel.receives[j]->time))
            return true;
    return false;
}

/* Depth first, and pairs first. The budget keeps a channel with a real fault linear. */
bool tc_blame_gaps(tc_matcher *matcher, tc_channel channel) {
    search s = {matcher, channel, 0};
    for (uint32_t j = 0; j < channel.receive_count; j++)
        if (tc_gap_of_posting(matcher, channel.receives[j]))
            s.horizon = TC_MAX(s.horizon, channel.receives[j]->time);
    const bool is_guess = s.horizon || has_record_in_gap(&s);
    if (review_walk(&s)) return is_guess;
    TC_ARRAY(state) path = {0};
    tc_map tried = {0};
    TC_PUSH(path, (state){0});
    for (uint64_t budget = 16 * ((uint64_t)channel.send_count + channel.receive_count) + 16384;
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
