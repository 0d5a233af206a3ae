/* The times of the pairs: which are received too early, and which end waits for the other. */
#ifndef TC_TIMING_PAIRS_H
#define TC_TIMING_PAIRS_H

#include "replay/results.h"
#include "timing/corrected_clocks.h"
#include "timing/wait_sums.h"

/* A thread's latest call that waited for senders, and for how long so far. */
typedef struct {
    uint64_t entered, wait;
} tc_late_call;

/* One per thread. */
typedef struct {
    const tc_replay *replay;
    const tc_clocks *clocks; /* NULL in the first pass, which alone looks for early records. */
    tc_wait_lengths lengths; /* {0} where whole waits are kept. */
    tc_waitings *found;      /* By process: the waits that `lengths` has no place for. */
    const tc_run **run_from; /* Room for every sender. */

    uint64_t early, early_and_mismatched, worst;
    TC_ARRAY(tc_late_call) late; /* By thread of the receiver. */
    int64_t *latencies;          /* Of the current inbox. */
} tc_pair_timer;

/* In the first pass, `latencies` gets the least latency of each of the inbox's runs. */
void tc_time_inbox(tc_pair_timer *t, const tc_inbox *inbox, int64_t *latencies);
void tc_pair_timer_free(tc_pair_timer *t);

#endif
