/* Checks one-sided calls: their epochs at the origin, and the bytes that they reach at the target.
 * Only a trace with details has what that takes. The result is the same at any number of threads
 * and workers. */
#ifndef TC_MATCH_WINDOWS_WINDOWS_H
#define TC_MATCH_WINDOWS_WINDOWS_H

#include "match/windows/faults.h"
#include "reader/trace.h"

typedef struct {
    tc_window_fault_list faults; /* On worker 0. */
    const tc_layout **layouts;   /* Of the target's datatype, by context. NULL with no transfers. */
    tc_map strays; /* The call paths and windows of own transfers that lie in no epoch. */
    tc_arena arena;
} tc_windows;

/* Keeps `examples` of like faults. */
void tc_check_windows(const tc_trace *trace, uint32_t examples, tc_windows *windows);
void tc_windows_free(tc_windows *windows);

/* Whether transfers from that place lack an epoch. It is then no further fault that they never
 * complete. */
static inline bool tc_lacks_epoch(const tc_windows *windows, const tc_event *transfer) {
    return tc_map_get(&windows->strays, transfer->path, transfer->comm) != TC_NONE;
}

#endif
