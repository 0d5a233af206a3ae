/* Names the clocks that keep a system of constraints from having a solution. */
#ifndef TC_TIMING_DRIFT_H
#define TC_TIMING_DRIFT_H

#include "timing/longest_paths.h"

/* Gives `drifting` the clocks in ascending order. The others have a solution among themselves. */
void tc_find_drifting(const tc_constraints *system, int64_t slack, tc_indices *drifting);

#endif
