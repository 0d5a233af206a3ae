#include "match/messages/channels.h"

#include "match/messages/any_tag.h"
#include "match/messages/numbers.h"
#include "match/messages/unordered.h"
#include "match/recovery/gaps.h"
#include "match/recovery/shifts.h"

struct tc_channel_matcher {
    tc_aligner aligner;
    tc_chain_list chains;
    tc_length_matcher by_length;
    tc_number_table numbers;
    tc_partition channels;
    TC_ARRAY(tc_pairing) in_order;
};

/* A channel that the recorder has merged from several communicators has no one order. */
static bool may_be_merged(const tc_channel *channel) {
    return channel->connection->trace->definitions.recorder->merges_comms;
}

static bool is_unplaced_and_shuffled(const tc_channel *channel) {
    bool unplaced = may_be_merged(channel), differs = false;
    for (uint32_t k = 0; k < TC_MIN(channel->send_count, channel->receive_count); k++) {
        unplaced |= !tc_posting_is_known(tc_receive_at(channel, k));
        /* Even the size of a buffer is a hint. */
        differs |= tc_bytes_of(tc_send_at(channel, k)) != tc_bytes_of(tc_receive_at(channel, k));
    }
    return unplaced && differs;
}

/* Matching in order is always legal, so the search for deadlocks needs those pairs as well. */
static void note_order(tc_channel_matcher *matcher, const tc_channel *channel) {
    const tc_connection *connection = channel->connection;
    /* Without a sure posting the order is a guess, and the pairs that were found are a better one.
     */
    for (uint32_t j = 0; j < channel->receive_count; j++)
        if (!tc_posting_is_known(tc_receive_at(channel, j)) ||
            tc_gap_of_posting(connection, tc_receive_at(channel, j)))
            return;
    for (uint32_t i = 0, j = 0; j < channel->receive_count; j++) {
        const uint32_t partner = connection->inbox->partners[channel->receives[j]];
        if (!partner) continue;
        while (tc_result_of_send(channel, i)->outcome != TC_PAIRED)
            i++;
        if (partner - 1 != channel->sends[i])
            TC_PUSH(matcher->in_order,
                    (tc_pairing){connection->run, channel->sends[i], channel->receives[j]});
        i++;
    }
}

static void count_races(const tc_channel *channel) {
    bool races_earlier = false;
    for (uint32_t k = 0; k < TC_MIN(channel->send_count, channel->receive_count); k++) {
        const bool races_later =
            k + 1 < channel->send_count &&
            (tc_overlaps(tc_send_at(channel, k + 1)) ||
             (k + 1 < channel->receive_count && tc_overlaps(tc_receive_at(channel, k + 1))));
        channel->connection->totals->could_race += races_earlier || races_later;
        races_earlier = races_later;
    }
}

static TC_INLINE bool any_record(const tc_channel *channel, tc_field flag) {
    bool any = false;
    for (uint32_t i = 0; i < channel->send_count; i++)
        any |= tc_field_of(tc_send_at(channel, i), flag) != 0;
    for (uint32_t j = 0; j < channel->receive_count; j++)
        any |= tc_field_of(tc_receive_at(channel, j), flag) != 0;
    return any;
}

static bool has_numbers(const tc_channel *channel) {
    const tc_definitions *definitions = &channel->connection->trace->definitions;
    return (definitions->has_name[TC_SEQUENCE_NUMBER] || definitions->has_number_parameter) &&
           any_record(channel, TC_FIELD_IS_NUMBERED);
}

/* Equal counts show that nothing is lost, unless both sides may have lost records. */
static bool may_lack_records(const tc_channel *channel) {
    const tc_connection *connection = channel->connection;
    return channel->send_count != channel->receive_count ||
           (tc_endless_gap(connection->trace, connection->sender) &&
            tc_endless_gap(connection->trace, connection->receiver));
}

static void match_channel(tc_channel_matcher *matcher, const tc_channel *channel) {
    tc_excuses *excuses = matcher->aligner.excuses;
    const uint32_t comm =
        tc_comm_of(channel->send_count ? tc_send_at(channel, 0) : tc_receive_at(channel, 0));
    const uint64_t assertions = tc_assertions_of(channel->connection->trace, comm);
    const bool promised = assertions & TC_PROMISED, unordered = assertions & TC_UNORDERED;
    const bool has_races = any_record(channel, TC_FIELD_OVERLAPS);
    const bool order_holds = promised || (!unordered && !has_races);
    tc_excuses_begin_channel(excuses, channel);
    tc_channel rest = *channel;
    const bool is_numbered =
        has_numbers(channel) && tc_match_by_number(&matcher->numbers, excuses, &rest, order_holds);
    /* Races are found by position, which a lost record shifts. Elsewhere tc_align sees to this. */
    if (has_races && may_lack_records(&rest)) rest = tc_set_aside_unplaced(excuses, rest);
    if (is_numbered) tc_excuse_lost_numbers(excuses);
    bool keeps_order = !is_numbered;
    bool needs_chain = unordered && channel->send_count > 1 && channel->receive_count;

    if (promised) {
        tc_align(&matcher->aligner, rest, TC_BY_PROMISE);
    } else if (!rest.send_count || !rest.receive_count ||
               rest.send_count + rest.receive_count == 2 ||
               (order_holds && !is_unplaced_and_shuffled(&rest))) {
        tc_align(&matcher->aligner, rest, TC_BY_ORDER);
    } else if (has_races && !unordered) {
        tc_match_races(&matcher->by_length, &rest);
        keeps_order = false;
    } else {
        const bool is_one_chain = tc_match_by_length(
            &matcher->by_length, &rest, unordered ? TC_OVERTAKING_REORDERS : TC_NOTHING_REORDERS,
            is_numbered ? 0 : TC_SETTLES_CHANNEL);
        needs_chain &= is_numbered || !is_one_chain;
        keeps_order = false;
    }
    if (has_races && !unordered) count_races(channel);
    if (!keeps_order && (unordered || !may_be_merged(channel))) note_order(matcher, channel);
    tc_doubt_shifted_pairs(&rest);
    tc_doubt_sends_across_pauses(channel);
    if (needs_chain) tc_add_chain(&matcher->chains, channel, TC_SETTLES_CHANNEL);
}

void tc_match_connection(tc_channel_matcher *matcher, const tc_channel *all) {
    tc_excuses_begin_sender(matcher->aligner.excuses);
    /* With one side empty nothing can pair, so the channels need not be told apart. */
    if ((!all->send_count || !all->receive_count) && !has_numbers(all)) {
        tc_excuses_begin_channel(matcher->aligner.excuses, all);
        tc_align(&matcher->aligner, *all, TC_BY_ORDER);
        return;
    }
    tc_partition_channel(&matcher->channels, all, TC_BY_ENVELOPE);
    for (uint32_t c = 0; c < matcher->channels.count; c++) {
        const tc_channel channel = tc_part(&matcher->channels, c);
        match_channel(matcher, &channel);
    }
    if (all->connection->trace->definitions.has_name[TC_MPI_ANY_TAG])
        tc_add_tag_chains(&matcher->chains, all);
}

void tc_begin_receiver(tc_channel_matcher *matcher, const tc_trace *trace, const tc_inbox *inbox) {
    matcher->chains.chains.count = matcher->in_order.count = 0;
    tc_excuses_begin_receiver(matcher->aligner.excuses, trace, inbox);
}

void tc_end_receiver(tc_channel_matcher *matcher, const tc_trace *trace, tc_inbox *inbox,
                     tc_match_totals *totals) {
    tc_arena *arena = matcher->chains.arena;
    tc_excuses_end_receiver(matcher->aligner.excuses, trace, inbox, totals, arena);
    inbox->chain_count = (uint32_t)matcher->chains.chains.count;
    inbox->chains =
        tc_arena_copy(arena, matcher->chains.chains.items, inbox->chain_count, sizeof(tc_chain));
    inbox->in_order_count = (uint32_t)matcher->in_order.count;
    inbox->in_order =
        tc_arena_copy(arena, matcher->in_order.items, inbox->in_order_count, sizeof(tc_pairing));
    totals->reordered_pairs += inbox->in_order_count;
}

tc_channel_matcher *tc_channel_matcher_new(tc_arena *arena) {
    tc_channel_matcher *matcher = TC_NEW(tc_channel_matcher, 1);
    matcher->aligner.excuses = tc_excuses_new();
    matcher->chains.arena = arena;
    matcher->by_length =
        (tc_length_matcher){.aligner = &matcher->aligner, .chains = &matcher->chains};
    return matcher;
}

void tc_channel_matcher_free(tc_channel_matcher *matcher) {
    tc_excuses_free(matcher->aligner.excuses);
    tc_proposal_free(&matcher->aligner.proposal);
    TC_RELEASE(matcher->chains.chains);
    TC_RELEASE(matcher->chains.sorted);
    tc_partition_free(&matcher->by_length.lengths);
    tc_number_table_free(&matcher->numbers);
    tc_partition_free(&matcher->channels);
    TC_RELEASE(matcher->in_order);
    tc_free(matcher);
}
