/* Solves difference constraints for one offset per clock. */
#ifndef TC_TIMING_OFFSETS_H
#define TC_TIMING_OFFSETS_H

#include "timing/longest_paths.h"

/* Each constraint on a clock may be missed by `slack`. The largest set of clocks that need no
 * offset between them gets 0. Another clock gets the middle of its range, or the least change where
 * that is open on one side. False when there is no solution. */
bool tc_solve_offsets(const tc_constraints *system, int64_t slack, int64_t *offsets);

#endif
