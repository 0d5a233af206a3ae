/* Splits a channel by envelope, length or contents, in linear time and without changing any order.
 */
#ifndef TC_MATCH_MESSAGES_PARTITION_H
#define TC_MATCH_MESSAGES_PARTITION_H

#include "match/connection.h"

/* Starts as {0}, and is reused from channel to channel. */
typedef struct {
    const tc_connection *connection;
    tc_map keys;
    tc_indices part_of, send_starts, receive_starts, sends, receives;
    uint32_t count;
} tc_partition;

typedef enum { TC_BY_ENVELOPE, TC_BY_BYTES, TC_BY_CONTENTS } tc_partition_key;

void tc_partition_channel(tc_partition *partition, const tc_channel *whole, tc_partition_key key);
tc_channel tc_part(const tc_partition *partition, uint32_t index);
void tc_partition_free(tc_partition *partition);

#endif
