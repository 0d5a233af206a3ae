/* Finds the clock offsets that would leave nothing early, or shows that there are none. */
#ifndef TC_TIMING_CLOCKS_H
#define TC_TIMING_CLOCKS_H

#include "timing/timing.h"

#define TC_NO_LATENCY INT64_MAX

/* `latencies` holds the least latency of each of the pairs' runs. Sets the fault in `timing`, and
 * what goes with it. */
void tc_explain_clocks(const tc_replay *replay, const int64_t *latencies, uint64_t tolerance,
                       tc_timing *timing);

#endif
