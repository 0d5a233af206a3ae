/* The times of one collective instance: who leaves too early, and who waits for the last. */
#ifndef TC_TIMING_INSTANCES_H
#define TC_TIMING_INSTANCES_H

#include "replay/results.h"

/* `left` ended before `awaited`, on which it depends, began. */
typedef void tc_early_visitor(void *context, tc_record left, tc_record awaited);

typedef struct {
    const int64_t *offsets;  /* By process: what to add to its clock. May be NULL. */
    uint64_t *waits;         /* By member: gets the time that it waits added. May be NULL. */
    tc_early_visitor *visit; /* May be NULL. */
    void *context;
} tc_instance_timer;

/* Returns the most by which a member leaves instance k early, or 0. */
uint64_t tc_time_instance(const tc_replay *replay, const tc_block *block, uint32_t k,
                          const tc_instance_timer *timer);

/* No wait is longer than its call. */
static TC_INLINE uint64_t tc_wait_within(uint64_t entered, uint64_t left, int64_t wait) {
    return (uint64_t)TC_MAX(TC_MIN(wait, tc_difference(left, entered)), 0);
}

#endif
