/* The times of one collective instance: who leaves too early, and who waits for whom. */
#ifndef TC_TIMING_INSTANCES_H
#define TC_TIMING_INSTANCES_H

#include "replay/results.h"
#include "timing/corrected_clocks.h"
#include "timing/waiting.h"

/* `left` ended before `awaited`, on which it depends, began. */
typedef void tc_early_visitor(void *context, tc_record left, tc_record awaited);

/* Any of the pointers may be NULL. */
typedef struct {
    const tc_clocks *clocks;
    tc_waitings *found; /* By process: gets the waits. Without it, none are looked for. */
    uint64_t *blocking; /* By member: gets the time in blocking calls added, in place of those. */
    tc_early_visitor *visit;
    void *context;
} tc_instance_timer;

/* Returns the most by which a member leaves instance k early, or 0. */
uint64_t tc_time_instance(const tc_replay *replay, const tc_block *block, uint32_t k,
                          const tc_instance_timer *timer);

#endif
