/* Matches one receiver's messages. The plain cases pair at once, and the rest goes by channel. */
#ifndef TC_MATCH_MESSAGES_RECEIVER_H
#define TC_MATCH_MESSAGES_RECEIVER_H

#include "match/inbox.h"
#include "match/unseen.h"

typedef struct tc_receiver_matcher tc_receiver_matcher;

/* One per thread. The results go into `arena`. `tolerance` is in ticks. */
tc_receiver_matcher *tc_receiver_matcher_new(const tc_trace *trace, const tc_unseen *unseen,
                                             uint64_t tolerance, tc_arena *arena);
void tc_receiver_matcher_free(tc_receiver_matcher *matcher);

/* `inbox` has its runs and its receives, and gets the rest. */
void tc_match_receiver(tc_receiver_matcher *matcher, tc_inbox *inbox, tc_match_totals *totals);

#endif
