/* One sender's messages to one receiver, and the writing of what is decided about them. */
#ifndef TC_MATCH_CONNECTION_H
#define TC_MATCH_CONNECTION_H

#include "match/inbox.h"
#include "match/unseen.h"

#include <assert.h>

typedef struct {
    const tc_trace *trace;
    uint64_t tolerance; /* Of the clocks, in ticks. */
    uint32_t sender, receiver;
    const tc_run *run;
    tc_inbox *inbox; /* It has its results. */
    tc_match_totals *totals;
    const tc_unseen *unseen; /* By process. */
} tc_connection;

/* Both sides of a channel, or of a part of one: places in the run, and positions of receives. */
typedef struct {
    const tc_connection *connection;
    const uint32_t *sends, *receives;
    uint32_t send_count, receive_count;
} tc_channel;

static TC_INLINE tc_record tc_send_at(const tc_channel *channel, uint32_t i) {
    return tc_run_at(channel->connection->run, channel->sends[i]);
}

static TC_INLINE tc_record tc_receive_at(const tc_channel *channel, uint32_t j) {
    return tc_receive_in(channel->connection->inbox, channel->receives[j]);
}

static TC_INLINE bool tc_differ_at(const tc_channel *channel, uint32_t i, uint32_t j) {
    return tc_lengths_differ(tc_send_at(channel, i), tc_receive_at(channel, j));
}

static TC_INLINE tc_result *tc_result_of_send(const tc_channel *channel, uint32_t i) {
    const tc_connection *connection = channel->connection;
    return &connection->inbox->send_results[connection->run->offset + channel->sends[i]];
}

static TC_INLINE tc_result *tc_result_of_receive(const tc_channel *channel, uint32_t j) {
    return &channel->connection->inbox->receive_results[channel->receives[j]];
}

static inline void tc_make_pair(const tc_channel *channel, uint32_t i, uint32_t j, tc_basis basis) {
    const tc_connection *connection = channel->connection;
    assert(!connection->inbox->partners[channel->receives[j]]);
    connection->inbox->partners[channel->receives[j]] = channel->sends[i] + 1;
    tc_result_of_receive(channel, j)->basis = (uint8_t)basis;
    connection->totals->matched++;
    if (!tc_differ_at(channel, i, j)) return;
    connection->totals->mismatched++;
    connection->inbox->is_irregular = true;
}

/* Marks both ends of the pair that receive j is in. */
static inline void tc_mark_pair(const tc_channel *channel, uint32_t j, uint8_t marks) {
    const tc_connection *connection = channel->connection;
    const uint32_t partner = connection->inbox->partners[channel->receives[j]];
    assert(partner);
    connection->inbox->send_results[connection->run->offset + partner - 1].marks |= marks;
    tc_result_of_receive(channel, j)->marks |= marks;
}

/* Gives a record its outcome, or a new one. `unpaired` is the totals of its side. */
static inline void tc_set_outcome(uint64_t *unpaired, tc_result *result, tc_outcome outcome) {
    if (result->outcome != TC_PAIRED) unpaired[result->outcome]--;
    if (outcome != TC_PAIRED) unpaired[outcome]++;
    result->outcome = (uint8_t)outcome;
}

#endif
