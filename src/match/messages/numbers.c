#include "match/messages/numbers.h"

/* Leaves the table giving each number's first record, and the next one with the same number.
 * Returns how many records have one. */
static uint32_t index_numbers(tc_number_table *table, const tc_channel *channel, bool of_sends) {
    const tc_connection *connection = channel->connection;
    const uint32_t count = of_sends ? channel->send_count : channel->receive_count;
    uint32_t *next = TC_SCRATCH(table->next_with, count), numbered = 0;
    tc_map_reset(&table->first_with, count);
    for (uint32_t i = count; i-- > 0;) {
        const tc_record record = of_sends ? tc_send_at(channel, i) : tc_receive_at(channel, i);
        if (!tc_is_numbered(record)) continue;
        numbered++;
        uint32_t *first = tc_map_at(&table->first_with, tc_sequence_number(record), 0, i);
        next[i] = *first == i ? TC_NONE : *first;
        *first = i;
        if (next[i] == TC_NONE) continue;
        (of_sends ? tc_result_of_send(channel, next[i]) : tc_result_of_receive(channel, next[i]))
            ->marks |= TC_DUPLICATE;
        connection->totals->duplicates++;
        connection->inbox->is_irregular = true;
    }
    return numbered;
}

static uint32_t take_number(tc_number_table *table, uint64_t number) {
    const uint32_t first = tc_map_take(&table->first_with, number, 0);
    if (first != TC_NONE && table->next_with.items[first] != TC_NONE)
        tc_map_at(&table->first_with, number, 0, table->next_with.items[first]);
    return first;
}

bool tc_match_by_number(tc_number_table *table, tc_excuses *excuses, tc_channel *channel,
                        bool order_holds) {
    const tc_connection *connection = channel->connection;
    const uint32_t numbered_receives = index_numbers(table, channel, false);
    if (!index_numbers(table, channel, true) || !numbered_receives) return false;

    uint32_t *sends = TC_SCRATCH(table->unnumbered_sends, channel->send_count);
    uint32_t *receives = TC_SCRATCH(table->unnumbered_receives, channel->receive_count);
    tc_channel rest = {connection, sends, receives, 0, 0};
    bool *is_paired = TC_SCRATCH(table->is_paired, channel->send_count);
    for (uint32_t i = 0; i < channel->send_count; i++)
        is_paired[i] = false;
    uint32_t latest_sent = 0;
    for (uint32_t j = 0; j < channel->receive_count; j++) {
        const tc_record receive = tc_receive_at(channel, j);
        if (!tc_is_numbered(receive)) {
            receives[rest.receive_count++] = channel->receives[j];
            continue;
        }
        const uint32_t i = take_number(table, tc_sequence_number(receive));
        if (i == TC_NONE) {
            tc_leave_receive(excuses, channel, j, TC_ANYWHERE, TC_PENDING);
            continue;
        }
        is_paired[i] = true;
        tc_make_pair(channel, i, j, TC_BY_SEQUENCE);
        /* Its place in posting order may be a guess. */
        if (!tc_posting_is_known(receive) || tc_gap_of_posting(connection, receive)) continue;
        if (i < latest_sent && order_holds) {
            tc_result_of_receive(channel, j)->marks |= TC_OVERTAKEN;
            connection->totals->overtaken++;
            connection->inbox->is_irregular = true;
        }
        latest_sent = TC_MAX(latest_sent, i);
    }
    for (uint32_t i = 0; i < channel->send_count; i++) {
        if (!tc_is_numbered(tc_send_at(channel, i)))
            sends[rest.send_count++] = channel->sends[i];
        else if (!is_paired[i])
            tc_leave_send(excuses, channel, i, TC_ANYWHERE, TC_PENDING);
    }
    *channel = rest;
    return true;
}

void tc_number_table_free(tc_number_table *table) {
    tc_map_free(&table->first_with);
    TC_RELEASE(table->next_with);
    TC_RELEASE(table->unnumbered_sends);
    TC_RELEASE(table->unnumbered_receives);
    TC_RELEASE(table->is_paired);
}
