/* What the timestamps say once the pairs are known: clock errors, and time lost in waiting. */
#ifndef TC_TIMING_TIMING_H
#define TC_TIMING_TIMING_H

#include "match/collectives/collectives.h"
#include "match/messages/pairs.h"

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

    uint64_t *late_sender, *collective_wait; /* By process. */
} tc_timing;

/* Offsets count toward the waiting times when the worst error is above `tolerance`. */
void tc_analyze_timing(const tc_trace *trace, const tc_pairs *pairs,
                       const tc_collectives *collectives, uint64_t tolerance, tc_timing *timing);
void tc_timing_free(tc_timing *timing);

/* A pair on a causal cycle is impossible under any clocks, so it says nothing about them. */
static inline bool tc_is_early(const tc_record *send, const tc_record *receive) {
    return receive->time < send->time && !(receive->marks & TC_ON_CYCLE);
}

/* `left` ended before `awaited`, on which it depends, began. */
typedef void tc_early_visitor(void *context, const tc_record *left, const tc_record *awaited);

/* The most by which a member leaves instance k early, or 0. `offsets` and `visit` may be NULL. */
uint64_t tc_instance_earliness(const tc_block *block, uint32_t k, const int64_t *offsets,
                               tc_early_visitor *visit, void *context);

#endif
