/* Chooses how each channel is paired: numbers first, then a promise, then order or lengths. */
#ifndef TC_MATCH_MESSAGES_CHANNELS_H
#define TC_MATCH_MESSAGES_CHANNELS_H

#include "match/connection.h"

typedef struct tc_channel_matcher tc_channel_matcher;

/* One per thread. What outlasts a receiver goes into `arena`. */
tc_channel_matcher *tc_channel_matcher_new(tc_arena *arena);
void tc_channel_matcher_free(tc_channel_matcher *matcher);

void tc_begin_receiver(tc_channel_matcher *matcher, const tc_trace *trace, const tc_inbox *inbox);

/* Decides every record of one connection. `all` holds them, on whatever channels. */
void tc_match_connection(tc_channel_matcher *matcher, const tc_channel *all);

void tc_end_receiver(tc_channel_matcher *matcher, const tc_trace *trace, tc_inbox *inbox,
                     tc_match_totals *totals);

#endif
