/* What the timestamps say once the pairs are known: clock errors, and time lost in waiting. */
#ifndef TC_TIMING_TIMING_H
#define TC_TIMING_TIMING_H

#include "replay/results.h"
#include "timing/corrected_clocks.h"
#include "timing/waiting.h"

typedef enum {
    TC_CLOCKS_UNEXPLAINED, /* Nothing is early, or no shift of whole processes could mend it. */
    TC_CLOCK_OFFSET,
    TC_CLOCK_DRIFT,
} tc_clock_fault;

/* All values are ticks, over all workers, unless they say otherwise. */
typedef struct {
    uint64_t early_pairs, early_and_mismatched, early_collectives;
    uint64_t worst;
    bool *inbox_is_early, *block_is_early; /* This worker's. */

    tc_clock_fault fault;
    int64_t *offsets;    /* By process: what to add to its clock. All 0 but for TC_CLOCK_OFFSET. */
    uint64_t residual;   /* The error that the offsets may leave. */
    tc_indices drifting; /* On worker 0: processes whose clocks no constants reconcile. */

    uint64_t *late_sender, *late_receiver, *collective_wait; /* By process. */
    tc_waitings *waits; /* By own process, if they are kept. Those in probes are not among them. */
    uint32_t wait_list_count;
} tc_timing;

void tc_analyze_timing(const tc_replay *replay, uint64_t tolerance, bool keeps_waits,
                       tc_timing *timing);

/* Whether the offsets count toward the waiting times. */
static inline bool tc_offsets_count(const tc_timing *timing, uint64_t tolerance) {
    return timing->fault == TC_CLOCK_OFFSET && timing->worst > tolerance;
}

/* Measures the waiting anew, by better clocks. */
void tc_measure_waiting(const tc_replay *replay, const tc_clocks *clocks, tc_timing *timing);
void tc_timing_free(tc_timing *timing);

/* A pair on a causal cycle is impossible under any clocks, so it says nothing about them. */
static inline bool tc_is_early(const tc_replay *replay, const tc_inbox *inbox, tc_record send,
                               tc_record receive) {
    return tc_completed_at(receive) < tc_started_at(send) &&
           !tc_is_on_causal_cycle(replay, inbox->receiver, receive) &&
           !tc_send_may_be_unseen(inbox, receive.index);
}

#endif
