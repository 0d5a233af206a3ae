/* Pairs by sequence number. */
#ifndef TC_MATCH_MESSAGES_NUMBERS_H
#define TC_MATCH_MESSAGES_NUMBERS_H

#include "match/recovery/excuses.h"

/* Scratch space. Starts as {0}. */
typedef struct {
    tc_map first_with;
    tc_indices next_with, unnumbered_sends, unnumbered_receives;
    TC_ARRAY(bool) is_paired;
} tc_number_table;

/* Pairs the numbered records, and leaves those in `*channel` that need other means. False if only
 * one side has numbers, which are then of no use. */
bool tc_match_by_number(tc_number_table *table, tc_excuses *excuses, tc_channel *channel,
                        bool order_holds);
void tc_number_table_free(tc_number_table *table);

#endif
