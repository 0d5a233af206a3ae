/* Where ranks wait, whose work makes them, and what the length of the run depends on. */
#ifndef TC_WAITS_RESULTS_H
#define TC_WAITS_RESULTS_H

#include "timing/waiting.h"

typedef struct {
    double ticks;
    uint32_t path;
    bool is_before_call; /* It is the work that led up to the MPI call, and not the call. */
    tc_wait_kind kind;   /* Only among the waits. */
    const uint32_t *processes;
    size_t process_count;
} tc_time_row;

typedef TC_ARRAY(tc_time_row) tc_time_rows; /* The largest comes first. */

/* Only worker 0 has any rows. */
typedef struct {
    tc_time_rows waits, delays, critical_path;
    /* With the delays, these two add up to all waiting. */
    double without_partner; /* In probes that show no late send. */
    double without_work;    /* The trace does not show what the late partner did. */
    uint32_t held_up;       /* The processes that wait because of the first delay. */
    tc_arena arena;
} tc_wait_analysis;

#endif
