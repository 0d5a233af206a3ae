/* Finds the pending sends and receives that would pair but for their tag, communicator or peer. */
#ifndef TC_MATCH_MESSAGES_NEAR_MISSES_H
#define TC_MATCH_MESSAGES_NEAR_MISSES_H

#include "match/inbox.h"
#include "reader/trace.h"

typedef enum { TC_OTHER_TAG, TC_OTHER_COMM, TC_OTHER_SENDER, TC_OTHER_RECEIVER } tc_near_difference;

typedef struct {
    tc_record send, receive;
    tc_near_difference difference;
} tc_near_miss;

/* A pending record that was moved to its sender's worker, and found no near miss there. */
typedef struct {
    tc_record record;
    tc_outcome outcome;
} tc_stray;

typedef struct {
    TC_ARRAY(tc_near_miss) list;
    TC_ARRAY(tc_stray) strays;
} tc_near_misses;

/* What it lists becomes TC_PENDING_ELSEWHERE in its inbox. Every worker calls this, with its own
 * inboxes and the totals over all. */
void tc_find_near_misses(const tc_trace *trace, const tc_inbox *inboxes,
                         const tc_match_totals *totals, tc_arena *arena, tc_near_misses *found);
void tc_near_misses_free(tc_near_misses *found);

#endif
