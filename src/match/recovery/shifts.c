#include "match/recovery/shifts.h"

#include "match/recovery/gaps.h"

static void break_pair(const tc_channel *channel, uint32_t j) {
    const tc_connection *connection = channel->connection;
    tc_match_totals *totals = connection->totals;
    uint32_t *partner = &connection->inbox->partners[channel->receives[j]];
    const tc_outcome unchecked = tc_unchecked(TC_EXCUSE_UNRECORDED);
    tc_set_outcome(totals->unpaired_sends,
                   &connection->inbox->send_results[connection->run->offset + *partner - 1],
                   unchecked);
    tc_set_outcome(totals->unpaired_receives, tc_result_of_receive(channel, j), unchecked);
    totals->matched--;
    totals->mismatched--;
    *partner = 0;
}

/* Where only receives are hidden, a receive's true send is this one or a later one, and all that is
 * built on the pair still holds. Where only sends are, the lengths would have agreed around them.
 */
void tc_doubt_shifted_pairs(const tc_channel *channel) {
    const tc_connection *connection = channel->connection;
    const uint64_t first_send = connection->unseen[connection->sender].first_send;
    const uint64_t first_receive = connection->unseen[connection->receiver].first_receive;
    const bool both_hide =
        tc_both_hide_calls(connection->unseen, connection->sender, connection->receiver);
    if (!both_hide && (first_send == TC_FOREVER || channel->receive_count <= channel->send_count))
        return;
    for (uint32_t j = 0; j < channel->receive_count; j++) {
        const uint32_t partner = connection->inbox->partners[channel->receives[j]];
        if (!partner) continue;
        const tc_record send = tc_run_at(connection->run, partner - 1),
                        receive = tc_receive_at(channel, j);
        const bool follows_send = tc_started_at(send) >= first_send;
        if (!follows_send && tc_posted_at(receive) < first_receive) continue;
        if (both_hide && tc_lengths_differ(send, receive))
            break_pair(channel, j);
        else
            tc_mark_pair(channel, j, TC_IN_DOUBT | (follows_send ? TC_MAY_BE_UNSEEN : 0));
    }
}

bool tc_was_open_in_pause(const tc_connection *connection, tc_record send) {
    const tc_trace *trace = connection->trace;
    if (!tc_gap_count(trace, connection->sender) || tc_ending_of(send) == TC_ENDS_IN_OWN_CALL)
        return false;
    const tc_gap *gap = tc_gap_at(trace, connection->sender,
                                  tc_gaps_ended_by(trace, connection->sender, tc_started_at(send)));
    return gap && gap->excuse == TC_EXCUSE_PAUSED &&
           (tc_ending_of(send) == TC_NEVER_ENDS || tc_completed_at(send) > gap->begin);
}

void tc_doubt_sends_across_pauses(const tc_channel *channel) {
    if (!tc_gap_count(channel->connection->trace, channel->connection->sender)) return;
    for (uint32_t i = 0; i < channel->send_count; i++)
        if (tc_was_open_in_pause(channel->connection, tc_send_at(channel, i)))
            tc_result_of_send(channel, i)->marks |= TC_IN_DOUBT;
}
