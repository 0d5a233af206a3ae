/* Pairs by sequence number. */
#include "match/messages/matcher.h"

/* Leaves the table giving each number's first record, and `next` the following one with the same
 * number. Returns how many records have one. */
static uint32_t index_numbers(tc_matcher *matcher, tc_record *const *records, uint32_t count) {
    uint32_t *next = TC_SCRATCH(matcher->next_with_number, count), numbered = 0;
    tc_map_reset(&matcher->numbers, count);
    for (uint32_t i = count; i-- > 0;) {
        if (!(records[i]->flags & TC_NUMBERED)) continue;
        numbered++;
        uint32_t *first = tc_map_at(&matcher->numbers, records[i]->wide->sequence, 0, i);
        next[i] = *first == i ? TC_NONE : *first;
        *first = i;
        if (next[i] == TC_NONE) continue;
        records[next[i]]->marks |= TC_DUPLICATE;
        matcher->totals.duplicates++;
        matcher->inbox->is_irregular = true;
    }
    return numbered;
}

static uint32_t take_number(tc_matcher *matcher, uint64_t number) {
    const uint32_t first = tc_map_take(&matcher->numbers, number, 0);
    if (first != TC_NONE && matcher->next_with_number.items[first] != TC_NONE)
        tc_map_at(&matcher->numbers, number, 0, matcher->next_with_number.items[first]);
    return first;
}

tc_channel tc_match_by_number(tc_matcher *matcher, tc_channel channel, bool order_holds) {
    const uint32_t numbered_receives =
        index_numbers(matcher, channel.receives, channel.receive_count);
    const uint32_t numbered_sends = index_numbers(matcher, channel.sends, channel.send_count);
    if (!numbered_receives || !numbered_sends) return channel;

    matcher->may_lack_numbers = false;
    tc_record **sends = TC_SCRATCH(matcher->unnumbered_sends, channel.send_count);
    tc_record **receives = TC_SCRATCH(matcher->unnumbered_receives, channel.receive_count);
    tc_channel rest = {sends, receives, 0, 0};
    uint8_t *is_paired = TC_SCRATCH(matcher->skipped_sends, channel.send_count);
    for (uint32_t i = 0; i < channel.send_count; i++)
        is_paired[i] = false;
    uint32_t latest_sent = 0;
    for (uint32_t j = 0; j < channel.receive_count; j++) {
        tc_record *receive = channel.receives[j];
        if (!(receive->flags & TC_NUMBERED)) {
            receives[rest.receive_count++] = receive;
            continue;
        }
        const uint32_t i = take_number(matcher, receive->wide->sequence);
        if (i == TC_NONE) {
            tc_leave_receive(matcher, receive, (tc_place){0}, TC_PENDING);
            continue;
        }
        is_paired[i] = true;
        tc_make_pair(matcher, channel.sends[i], receive, TC_BY_SEQUENCE);
        /* Its place in posting order may be a guess. */
        if (receive->after == TC_NONE || tc_gap_of_posting(matcher, receive)) continue;
        if (i < latest_sent && order_holds) {
            receive->marks |= TC_OVERTAKEN;
            matcher->totals.overtaken++;
            matcher->inbox->is_irregular = true;
        }
        latest_sent = TC_MAX(latest_sent, i);
    }
    for (uint32_t i = 0; i < channel.send_count; i++) {
        if (!(channel.sends[i]->flags & TC_NUMBERED))
            sends[rest.send_count++] = channel.sends[i];
        else if (!is_paired[i])
            tc_leave_send(matcher, channel.sends[i], (tc_place){0}, TC_PENDING);
    }
    return rest;
}
