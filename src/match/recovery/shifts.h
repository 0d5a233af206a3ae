/* Marks the pairs that may be wrong because of a record that the trace lacks. */
#ifndef TC_MATCH_RECOVERY_SHIFTS_H
#define TC_MATCH_RECOVERY_SHIFTS_H

#include "match/connection.h"

/* Whether both ends made calls with no record. Then even equal counts prove nothing. */
static inline bool tc_both_hide_calls(const tc_unseen *unseen, uint32_t sender, uint32_t receiver) {
    return unseen[sender].first_send != TC_FOREVER && unseen[receiver].first_receive != TC_FOREVER;
}

/* For a channel that was paired without sequence numbers. */
void tc_doubt_shifted_pairs(const tc_channel *channel);

/* Whether the send's request was open when recording paused. It may have been cancelled there, and
 * its id may have gone to another request. */
bool tc_was_open_in_pause(const tc_connection *connection, tc_record send);

/* The waits of such sends may be those of others. */
void tc_doubt_sends_across_pauses(const tc_channel *channel);

#endif
