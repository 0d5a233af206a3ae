#include "match/messages/unordered.h"

static void settle_as_race(tc_length_matcher *matcher, const tc_channel *like) {
    if (!tc_add_chain(matcher->chains, like, TC_SETTLED_AS_RACE)) return;
    for (uint32_t j = 0; j < like->receive_count; j++) {
        tc_result *result = tc_result_of_receive(like, j);
        if (result->outcome != TC_PAIRED) continue;
        result->basis = TC_RACED;
        tc_mark_pair(like, j, TC_IN_DOUBT);
        like->connection->totals->raced++;
    }
}

/* Returns whether it left a chain for replay. */
static bool match_like(tc_length_matcher *matcher, const tc_channel *like, tc_basis basis,
                       tc_reordering reordering, uint8_t purpose) {
    if (reordering == TC_THREADS_REORDER && !tc_sends_span_threads(like) &&
        !tc_receives_span_threads(like))
        reordering = TC_NOTHING_REORDERS;
    tc_align(matcher->aligner,
             reordering == TC_NOTHING_REORDERS ? *like
                                               : tc_in_completion_order(matcher->chains, *like),
             basis);
    if (reordering == TC_THREADS_REORDER) settle_as_race(matcher, like);
    return reordering == TC_OVERTAKING_REORDERS &&
           tc_add_chain(matcher->chains, like, TC_SETTLES_PAIRS | purpose);
}

/* Lengths are no guide when order alone leaves no more of them unequal than they do. Those that
 * may be the size of a buffer are one only if they explain everything. */
static bool lengths_decide(const tc_partition *parts, const tc_channel *channel) {
    if (parts->count < 2) return false;
    uint32_t can_agree = 0, agree_in_order = 0;
    for (uint32_t p = 0; p < parts->count; p++) {
        const tc_channel like = tc_part(parts, p);
        can_agree += TC_MIN(like.send_count, like.receive_count);
    }
    const uint32_t pairs = TC_MIN(channel->send_count, channel->receive_count);
    if (can_agree == pairs) return true;
    for (uint32_t j = 0; j < channel->receive_count; j++)
        if (tc_length_is_unknown(tc_receive_at(channel, j))) return false;
    for (uint32_t k = 0; k < pairs; k++)
        agree_in_order += !tc_differ_at(channel, k, k);
    return can_agree > agree_in_order;
}

/* What is pending on both sides of one channel is a pair with unequal lengths. */
static void pair_the_rest(const tc_channel *channel) {
    tc_match_totals *totals = channel->connection->totals;
    for (uint32_t i = 0, j = 0; j < channel->receive_count; j++) {
        if (!tc_is_pending(tc_result_of_receive(channel, j)->outcome)) continue;
        while (i < channel->send_count && !tc_is_pending(tc_result_of_send(channel, i)->outcome))
            i++;
        if (i == channel->send_count) return;
        tc_set_outcome(totals->unpaired_sends, tc_result_of_send(channel, i), TC_PAIRED);
        tc_set_outcome(totals->unpaired_receives, tc_result_of_receive(channel, j), TC_PAIRED);
        tc_make_pair(channel, i, j, TC_BY_ORDER);
        tc_mark_pair(channel, j, TC_IN_DOUBT);
    }
}

/* Only where every receive has what some send had. A buffer may have changed while it was sent. */
static bool contents_decide(tc_partition *parts, const tc_channel *channel) {
    if (!channel->connection->trace->definitions.has_name[TC_MPI_CONTENT]) return false;
    tc_partition_channel(parts, channel, TC_BY_CONTENTS);
    for (uint32_t p = 0; p < parts->count; p++) {
        const tc_channel like = tc_part(parts, p);
        if (like.receive_count > like.send_count || !tc_content_of(tc_send_at(&like, 0)))
            return false;
    }
    return true;
}

bool tc_match_by_length(tc_length_matcher *matcher, const tc_channel *channel,
                        tc_reordering reordering, uint8_t purpose) {
    tc_partition *parts = &matcher->lengths;
    const bool by_contents = contents_decide(parts, channel);
    if (by_contents && parts->count == 1)
        return match_like(matcher, channel, TC_BY_CONTENT, reordering, purpose);
    if (!by_contents) tc_partition_channel(parts, channel, TC_BY_BYTES);
    if (!by_contents && !lengths_decide(parts, channel))
        return match_like(matcher, channel, TC_BY_ORDER, reordering, purpose);
    for (uint32_t p = 0; p < parts->count; p++) {
        const tc_channel like = tc_part(parts, p);
        match_like(matcher, &like, by_contents ? TC_BY_CONTENT : TC_BY_LENGTH, reordering, 0);
    }
    pair_the_rest(channel);
    return false;
}

/* The calls from `first` on that overlap, on either side. The last group takes all that is left. */
static tc_channel race_at(const tc_channel *channel, uint32_t first) {
    const uint32_t pairs = TC_MIN(channel->send_count, channel->receive_count);
    uint32_t end = first + 1;
    while (end < pairs &&
           (tc_overlaps(tc_send_at(channel, end)) || tc_overlaps(tc_receive_at(channel, end))))
        end++;
    return (tc_channel){channel->connection, channel->sends + first, channel->receives + first,
                        (end == pairs ? channel->send_count : end) - first,
                        (end == pairs ? channel->receive_count : end) - first};
}

static bool has_same_lengths(const tc_channel *race) {
    uint64_t difference = 0;
    for (uint32_t k = 0; race->send_count == race->receive_count && k < race->send_count; k++)
        difference +=
            tc_mix(tc_bytes_of(tc_send_at(race, k))) - tc_mix(tc_bytes_of(tc_receive_at(race, k)));
    return !difference;
}

void tc_match_races(tc_length_matcher *matcher, const tc_channel *channel) {
    const uint32_t pairs = TC_MIN(channel->send_count, channel->receive_count);
    for (uint32_t first = 0; channel->send_count != channel->receive_count && first < pairs;) {
        const tc_channel race = race_at(channel, first);
        first += race.send_count;
        if (has_same_lengths(&race)) continue;
        /* A missing record has shifted the races against each other. */
        tc_match_by_length(matcher, channel, TC_NOTHING_REORDERS, 0);
        return;
    }
    for (uint32_t first = 0; first < pairs;) {
        const tc_channel race = race_at(channel, first);
        first += race.send_count;
        if (race.send_count + race.receive_count == 2)
            tc_make_pair(&race, 0, 0, TC_BY_ORDER);
        else
            tc_match_by_length(matcher, &race, TC_THREADS_REORDER, 0);
    }
}
