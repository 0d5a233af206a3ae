/* Chooses how a channel is paired: numbers first, then a promise, then order or lengths. */
#include "match/messages/matcher.h"

static bool is_unplaced_and_shuffled(tc_channel channel) {
    bool unplaced = false, differs = false;
    for (uint32_t k = 0; k < TC_MIN(channel.send_count, channel.receive_count); k++) {
        unplaced |= channel.receives[k]->after == TC_NONE;
        differs |= tc_lengths_differ(channel.sends[k], channel.receives[k]);
    }
    return unplaced && differs;
}

/* Matching in order is always legal, so the search for deadlocks needs those pairs as well. */
static void note_order(tc_matcher *matcher, tc_channel channel) {
    /* Without a posting the order is a guess, and the pairs that were found are a better one. */
    for (uint32_t j = 0; j < channel.receive_count; j++)
        if (channel.receives[j]->after == TC_NONE) return;
    for (uint32_t i = 0, j = 0; j < channel.receive_count; j++) {
        tc_record *receive = channel.receives[j];
        if (!tc_is_paired(receive->fate)) continue;
        while (!tc_is_paired(channel.sends[i]->fate))
            i++;
        if (matcher->inbox->sends[tc_position_of(matcher, receive)] != channel.sends[i])
            TC_PUSH(matcher->in_order, (tc_pair){channel.sends[i], receive});
        i++;
    }
}

static void count_races(tc_matcher *matcher, tc_channel channel) {
    bool races_earlier = false;
    for (uint32_t k = 0; k < TC_MIN(channel.send_count, channel.receive_count); k++) {
        const bool races_later =
            k + 1 < channel.send_count &&
            (channel.sends[k + 1]->flags & TC_RACES ||
             (k + 1 < channel.receive_count && channel.receives[k + 1]->flags & TC_RACES));
        matcher->totals.could_race += races_earlier || races_later;
        races_earlier = races_later;
    }
}

static uint8_t flags_of(tc_matcher *matcher, tc_channel channel) {
    uint8_t flags = 0;
    matcher->may_be_cancelled = 0;
    for (uint32_t i = 0; i < channel.send_count; i++) {
        flags |= channel.sends[i]->flags;
        matcher->may_be_cancelled += (channel.sends[i]->flags & TC_MAY_BE_CANCELLED) != 0;
    }
    for (uint32_t j = 0; j < channel.receive_count; j++)
        flags |= channel.receives[j]->flags;
    return flags;
}

/* Equal counts show that nothing is lost, unless both sides may have lost records. */
static bool may_lack_records(const tc_matcher *matcher, tc_channel channel) {
    return channel.send_count != channel.receive_count ||
           (tc_endless_gap(matcher->trace, matcher->sender) &&
            tc_endless_gap(matcher->trace, matcher->receiver));
}

static void match_channel(tc_matcher *matcher, tc_channel channel) {
    const uint8_t flags = flags_of(matcher, channel);
    const uint32_t comm = (channel.send_count ? channel.sends : channel.receives)[0]->comm;
    const uint64_t assertions = tc_assertions_of(matcher->trace, comm);
    const bool promised = assertions & TC_PROMISED, unordered = assertions & TC_UNORDERED;
    const bool order_holds = promised || (!unordered && !(flags & TC_RACES));
    tc_channel rest =
        flags & TC_NUMBERED ? tc_match_by_number(matcher, channel, order_holds) : channel;
    /* Races are found by position, which a lost record shifts. Elsewhere tc_align sees to this. */
    if (flags & TC_RACES && may_lack_records(matcher, rest))
        rest = tc_set_aside_unplaced(matcher, rest);
    matcher->may_lack_numbers = rest.sends != channel.sends;
    bool keeps_order = !matcher->may_lack_numbers;
    bool needs_chain = unordered && channel.send_count > 1 && channel.receive_count;

    if (promised) {
        tc_align(matcher, rest, TC_BY_PROMISE);
    } else if (!rest.send_count || !rest.receive_count ||
               rest.send_count + rest.receive_count == 2 ||
               (order_holds && !is_unplaced_and_shuffled(rest))) {
        tc_align(matcher, rest, TC_BY_ORDER);
    } else if (flags & TC_RACES && !unordered) {
        tc_match_races(matcher, rest);
        keeps_order = false;
    } else {
        const size_t chains = matcher->chains.count;
        tc_match_by_length(matcher, rest, unordered ? TC_UNDETERMINED : TC_BY_ORDER,
                           keeps_order ? TC_SETTLES_CHANNEL : 0);
        needs_chain &= chains == matcher->chains.count ||
                       !(TC_LAST(matcher->chains).purpose & TC_SETTLES_CHANNEL);
        keeps_order = false;
    }
    if (flags & TC_RACES && !unordered) count_races(matcher, channel);
    if (!keeps_order) note_order(matcher, channel);
    if (needs_chain) tc_add_chain(matcher, channel, TC_SETTLES_CHANNEL);
}

void tc_match_sender(tc_matcher *matcher, tc_channel all) {
    matcher->sender_holes_used = 0;
    /* With one side empty nothing can pair, so the channels need not be told apart. */
    if ((!all.send_count || !all.receive_count) && !(flags_of(matcher, all) & TC_NUMBERED)) {
        matcher->may_lack_numbers = false;
        tc_align(matcher, all, TC_BY_ORDER);
        return;
    }
    tc_partition_channel(&matcher->channels, all, TC_BY_ENVELOPE);
    for (uint32_t c = 0; c < matcher->channels.count; c++)
        match_channel(matcher, tc_part(&matcher->channels, c));
}

void tc_matcher_free(tc_matcher *matcher) {
    TC_RELEASE(matcher->vague_receives);
    TC_RELEASE(matcher->claims);
    TC_RELEASE(matcher->chains);
    TC_RELEASE(matcher->in_order);
    TC_RELEASE(matcher->skipped_sends);
    TC_RELEASE(matcher->skipped_receives);
    TC_RELEASE(matcher->choices);
    TC_RELEASE(matcher->next_with_number);
    TC_RELEASE(matcher->unnumbered_sends);
    TC_RELEASE(matcher->unnumbered_receives);
    TC_RELEASE(matcher->spare_receives);
    tc_partition_free(&matcher->channels);
    tc_partition_free(&matcher->lengths);
    tc_map_free(&matcher->numbers);
    tc_arena_free(&matcher->arena);
}
