#include "match/messages/chains.h"

#include <stdlib.h>
#include <string.h>

bool tc_sends_span_threads(const tc_channel *channel) {
    for (uint32_t i = 1; i < channel->send_count; i++)
        if (tc_posting_location(tc_send_at(channel, i)) !=
            tc_posting_location(tc_send_at(channel, 0)))
            return true;
    return false;
}

bool tc_receives_span_threads(const tc_channel *channel) {
    for (uint32_t j = 1; j < channel->receive_count; j++)
        if (tc_completion_location(tc_receive_at(channel, j)) !=
            tc_completion_location(tc_receive_at(channel, 0)))
            return true;
    return false;
}

/* What one call completes keeps its posting order. Calls can share their time of entry only if
 * the earlier took no time, so the records made at that very time go by their steps. */
static int by_call(const void *a, const void *b, void *receives) {
    const tc_record x = {receives, *(const uint32_t *)a}, y = {receives, *(const uint32_t *)b};
    const uint64_t x_began = tc_wait_began_at(x), y_began = tc_wait_began_at(y);
    if (x_began != y_began) return TC_COMPARE(x_began, y_began);
    return tc_wait_length(x) && tc_wait_length(y) ? TC_COMPARE(x.index, y.index)
                                                  : TC_COMPARE(tc_step_of(x), tc_step_of(y));
}

static int by_time(const void *a, const void *b, void *receives) {
    const tc_record x = {receives, *(const uint32_t *)a}, y = {receives, *(const uint32_t *)b};
    const uint64_t x_time = tc_completed_at(x), y_time = tc_completed_at(y);
    return x_time != y_time ? TC_COMPARE(x_time, y_time) : TC_COMPARE(x.index, y.index);
}

tc_channel tc_in_completion_order(tc_chain_list *list, tc_channel channel) {
    void *store = (void *)channel.connection->inbox->receives;
    int (*compare)(const void *, const void *, void *) =
        tc_receives_span_threads(&channel) ? by_time : by_call;
    uint32_t in_order = 1;
    while (in_order < channel.receive_count &&
           compare(&channel.receives[in_order - 1], &channel.receives[in_order], store) <= 0)
        in_order++;
    if (in_order >= channel.receive_count) return channel;
    uint32_t *sorted = TC_SCRATCH(list->sorted, channel.receive_count);
    memcpy(sorted, channel.receives, channel.receive_count * sizeof *sorted);
    qsort_r(sorted, channel.receive_count, sizeof *sorted, compare, store);
    channel.receives = sorted;
    return channel;
}

static bool is_paired(const tc_channel *channel, uint32_t j) {
    return tc_result_of_receive(channel, j)->outcome == TC_PAIRED;
}

void tc_list_chain(tc_chain_list *list, const tc_connection *connection, const tc_link *links,
                   uint32_t count, uint8_t purpose) {
    const uint32_t first_link =
        list->chains.count ? TC_LAST(list->chains).first_link + TC_LAST(list->chains).count : 0;
    TC_PUSH(list->chains, (tc_chain){connection->run, links, count, first_link, purpose});
    connection->totals->chains += !(purpose & TC_SETTLED_AS_RACE);
}

bool tc_add_chain(tc_chain_list *list, const tc_channel *channel, uint8_t purpose) {
    if (channel->send_count < 2) return false;
    const tc_channel completed = tc_in_completion_order(list, *channel);
    tc_link *links =
        TC_ARENA_NEW(list->arena, tc_link, TC_MIN(channel->send_count, channel->receive_count) + 1);
    uint32_t pairs = 0, posted = 0, count = 0;
    for (uint32_t j = 0; j < channel->receive_count; j++) {
        if (is_paired(&completed, j)) links[pairs++].receive = completed.receives[j];
        /* With no record of its posting, a receive may have been the first. */
        if (is_paired(channel, j) && !tc_posting_is_known(tc_receive_at(channel, j)))
            links[posted++].posted = channel->receives[j];
    }
    for (uint32_t j = 0; j < channel->receive_count; j++)
        if (is_paired(channel, j) && tc_posting_is_known(tc_receive_at(channel, j)))
            links[posted++].posted = channel->receives[j];
    links[pairs].receive = links[pairs].posted = TC_NONE;
    /* A send that nobody received could have been received in another's place. */
    for (uint32_t i = 0; i < channel->send_count && count <= pairs; i++) {
        const tc_outcome outcome = tc_result_of_send(channel, i)->outcome;
        if (outcome == TC_PAIRED || outcome == TC_PENDING) links[count++].send = channel->sends[i];
    }
    if (count < 2) return false;
    tc_list_chain(list, channel->connection, links, count, purpose);
    return true;
}
