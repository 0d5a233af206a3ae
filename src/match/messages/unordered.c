/* Pairs where MPI guarantees no order: by length, and like messages as they complete. */
#include "match/messages/matcher.h"

#include <string.h>

/* What one call completes keeps its posting order. Calls can share their time of entry only if
 * the earlier took no time, so the records made at that very time go by their place. */
static int by_completion(const void *a, const void *b) {
    const tc_record *x = *(tc_record *const *)a, *y = *(tc_record *const *)b;
    const uint64_t entered_x = tc_entered(x), entered_y = tc_entered(y);
    if (entered_x != entered_y) return TC_COMPARE(entered_x, entered_y);
    return x->time == entered_x || y->time == entered_y ? TC_COMPARE(x->done, y->done)
                                                        : TC_COMPARE(x, y);
}

static int by_time(const void *a, const void *b) {
    const tc_record *x = *(tc_record *const *)a, *y = *(tc_record *const *)b;
    return x->time != y->time ? TC_COMPARE(x->time, y->time) : TC_COMPARE(x, y);
}

static bool spans_threads(tc_record *const *records, uint32_t count) {
    for (uint32_t i = 1; i < count; i++)
        if (records[i]->location != records[0]->location) return true;
    return false;
}

/* Under any pairing, the k-th receive to complete does so after the k-th send starts. */
static tc_channel in_completion_order(tc_matcher *matcher, tc_channel channel) {
    tc_record **receives = TC_SCRATCH(matcher->spare_receives, channel.receive_count);
    memcpy(receives, channel.receives, channel.receive_count * sizeof(tc_record *));
    TC_SORT(matcher->spare_receives,
            spans_threads(receives, channel.receive_count) ? by_time : by_completion);
    channel.receives = receives;
    return channel;
}

void tc_add_chain(tc_matcher *matcher, tc_channel channel, uint8_t purpose) {
    if (channel.send_count < 2) return;
    const tc_channel completed = in_completion_order(matcher, channel);
    tc_link *links = TC_ARENA_NEW(&matcher->arena, tc_link,
                                  TC_MIN(channel.send_count, channel.receive_count) + 1);
    uint32_t pairs = 0, posted = 0, count = 0;
    for (uint32_t j = 0; j < channel.receive_count; j++) {
        if (tc_is_paired(completed.receives[j]->fate))
            links[pairs++].receive = completed.receives[j];
        /* With no record of its posting, a receive may have been the first. */
        if (tc_is_paired(channel.receives[j]->fate) && channel.receives[j]->after == TC_NONE)
            links[posted++].posted = channel.receives[j];
    }
    for (uint32_t j = 0; j < channel.receive_count; j++)
        if (tc_is_paired(channel.receives[j]->fate) && channel.receives[j]->after != TC_NONE)
            links[posted++].posted = channel.receives[j];
    /* A send that nobody received could have been received in another's place. */
    for (uint32_t i = 0; i < channel.send_count && count <= pairs; i++)
        if (tc_is_paired(channel.sends[i]->fate) || channel.sends[i]->fate == TC_PENDING)
            links[count++].send = channel.sends[i];
    if (count < 2) return;
    TC_PUSH(matcher->chains, (tc_chain){links, count, purpose});
    matcher->totals.chains += !(purpose & TC_SETTLED_AS_RACE);
}

static void settle_as_race(tc_matcher *matcher, tc_channel like) {
    const size_t chains = matcher->chains.count;
    tc_add_chain(matcher, like, TC_SETTLED_AS_RACE);
    if (chains == matcher->chains.count) return;
    for (uint32_t j = 0; j < like.receive_count; j++) {
        tc_record *receive = like.receives[j];
        if (!tc_is_paired(receive->fate)) continue;
        receive->fate = TC_RACED;
        tc_forget_waits(matcher->inbox->sends[tc_position_of(matcher, receive)], receive);
        matcher->totals.raced++;
    }
}

static void match_like(tc_matcher *matcher, tc_channel like, tc_fate basis, tc_fate doubt,
                       uint8_t purpose) {
    if (doubt == TC_RACED && !spans_threads(like.sends, like.send_count) &&
        !spans_threads(like.receives, like.receive_count))
        doubt = TC_BY_ORDER;
    tc_align(matcher, doubt == TC_BY_ORDER ? like : in_completion_order(matcher, like), basis);
    if (doubt == TC_RACED) settle_as_race(matcher, like);
    if (doubt == TC_UNDETERMINED) tc_add_chain(matcher, like, TC_SETTLES_PAIRS | purpose);
}

/* Lengths are no guide when order alone leaves no more of them unequal than they do. */
static bool lengths_decide(const tc_partition *parts, tc_channel channel) {
    if (parts->count < 2) return false;
    uint32_t can_agree = 0, agree_in_order = 0;
    for (uint32_t p = 0; p < parts->count; p++) {
        const tc_channel like = tc_part(parts, p);
        can_agree += TC_MIN(like.send_count, like.receive_count);
    }
    const uint32_t pairs = TC_MIN(channel.send_count, channel.receive_count);
    for (uint32_t k = 0; can_agree < pairs && k < pairs; k++)
        agree_in_order += !tc_lengths_differ(channel.sends[k], channel.receives[k]);
    return can_agree == pairs || can_agree > agree_in_order;
}

/* What is pending on both sides of one channel is a pair with unequal lengths. */
static void pair_the_rest(tc_matcher *matcher, tc_channel channel) {
    for (uint32_t i = 0, j = 0; j < channel.receive_count; j++) {
        tc_record *receive = channel.receives[j];
        if (!tc_is_pending(receive->fate)) continue;
        while (i < channel.send_count && !tc_is_pending(channel.sends[i]->fate))
            i++;
        if (i == channel.send_count) return;
        tc_set_fate(matcher->totals.unpaired_sends, channel.sends[i], TC_BY_ORDER);
        tc_set_fate(matcher->totals.unpaired_receives, receive, TC_BY_ORDER);
        tc_make_pair(matcher, channel.sends[i], receive, TC_BY_ORDER);
        tc_forget_waits(channel.sends[i], receive);
    }
}

void tc_match_by_length(tc_matcher *matcher, tc_channel channel, tc_fate doubt, uint8_t purpose) {
    tc_partition *parts = &matcher->lengths;
    tc_partition_channel(parts, channel, TC_BY_BYTES);
    if (!lengths_decide(parts, channel)) {
        match_like(matcher, channel, TC_BY_ORDER, doubt, purpose);
        return;
    }
    for (uint32_t p = 0; p < parts->count; p++)
        match_like(matcher, tc_part(parts, p), TC_BY_LENGTH, doubt, 0);
    pair_the_rest(matcher, channel);
}

/* The calls from `first` on that overlap, on either side. The last group takes all that is left. */
static tc_channel race_at(tc_channel channel, uint32_t first) {
    const uint32_t pairs = TC_MIN(channel.send_count, channel.receive_count);
    uint32_t end = first + 1;
    while (end < pairs && (channel.sends[end]->flags | channel.receives[end]->flags) & TC_RACES)
        end++;
    return (tc_channel){channel.sends + first, channel.receives + first,
                        (end == pairs ? channel.send_count : end) - first,
                        (end == pairs ? channel.receive_count : end) - first};
}

static bool has_same_lengths(tc_channel race) {
    uint64_t difference = 0;
    for (uint32_t k = 0; race.send_count == race.receive_count && k < race.send_count; k++)
        difference += tc_mix(tc_bytes_of(race.sends[k])) - tc_mix(tc_bytes_of(race.receives[k]));
    return !difference;
}

void tc_match_races(tc_matcher *matcher, tc_channel channel) {
    const uint32_t pairs = TC_MIN(channel.send_count, channel.receive_count);
    for (uint32_t first = 0; channel.send_count != channel.receive_count && first < pairs;) {
        const tc_channel race = race_at(channel, first);
        first += race.send_count;
        if (has_same_lengths(race)) continue;
        /* A missing record has shifted the races against each other. */
        tc_match_by_length(matcher, channel, TC_BY_ORDER, 0);
        return;
    }
    for (uint32_t first = 0; first < pairs;) {
        const tc_channel race = race_at(channel, first);
        first += race.send_count;
        if (race.send_count + race.receive_count == 2)
            tc_make_pair(matcher, race.sends[0], race.receives[0], TC_BY_ORDER);
        else
            tc_match_by_length(matcher, race, TC_RACED, 0);
    }
}
