/* Pairs sends with receives. A message belongs to the worker that owns its receiver. The result is
 * the same at any number of threads and workers. */
#ifndef TC_MATCH_MESSAGES_PAIRS_H
#define TC_MATCH_MESSAGES_PAIRS_H

#include "match/messages/near_misses.h"

typedef struct {
    tc_inbox *inboxes; /* Of the own processes. */
    uint32_t inbox_count;
    tc_near_misses near_misses;
    tc_match_totals totals; /* Over all workers. */
    bool lengths_are_junk;  /* The recorded receive lengths mean nothing. */
    tc_runs runs;
    tc_arena arena;
} tc_pairs;

/* Borrows the records of `trace`, which must outlive `*pairs`. `tolerance` is in ticks. A record
 * with no partner is a result, not a failure. */
void tc_match_messages(const tc_trace *trace, uint64_t tolerance, tc_pairs *pairs);
void tc_pairs_free(tc_pairs *pairs);

#endif
