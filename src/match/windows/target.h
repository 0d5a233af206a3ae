/* Checks the transfers that reach one process against its windows, and against each other. */
#ifndef TC_MATCH_WINDOWS_TARGET_H
#define TC_MATCH_WINDOWS_TARGET_H

#include "match/windows/access.h"
#include "match/windows/calls.h"

typedef struct {
    const tc_trace *trace;
    const tc_layout *const *layouts; /* By context. */
    uint32_t process;
    const tc_window_calls *calls; /* Its own. */
    tc_access *accesses;
    size_t access_count;
} tc_target;

void tc_check_target(const tc_target *target, tc_window_faults *faults);

#endif
