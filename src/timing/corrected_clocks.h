/* Turns each process's timestamps into those of one common clock. */
#ifndef TC_TIMING_CORRECTED_CLOCKS_H
#define TC_TIMING_CORRECTED_CLOCKS_H

#include "base/numbers.h"

/* It has either offsets or a function. Where a pointer to one is NULL, times stay as they are. */
typedef struct {
    const int64_t *offsets; /* By process. */
    int64_t lift;           /* Is added to all of them, so that none is negative. */
    uint64_t (*correct)(const void *context, uint32_t process, uint64_t time);
    const void *context;
} tc_clocks;

/* Borrows `offsets`. */
static inline tc_clocks tc_shifted_clocks(const int64_t *offsets, size_t processes) {
    tc_clocks clocks = {.offsets = offsets};
    for (size_t p = 0; p < processes; p++)
        clocks.lift = TC_MAX(clocks.lift, -offsets[p]);
    return clocks;
}

static TC_INLINE uint64_t tc_common_time(const tc_clocks *clocks, uint32_t process, uint64_t time) {
    if (!clocks) return time;
    if (!clocks->offsets) return clocks->correct(clocks->context, process, time);
    return tc_saturating_add(time, (uint64_t)clocks->offsets[process] + (uint64_t)clocks->lift);
}

#endif
