/* Traces each wait back to the work that caused it. The result is the same at any number of threads
 * and workers. */
#ifndef TC_WAITS_ANALYSIS_H
#define TC_WAITS_ANALYSIS_H

#include "timing/timing.h"
#include "waits/results.h"

/* Every worker calls this. It uses up the trace's path logs and the waits that `timing` kept.
 * `clocks` are those by which the waits were measured, and `slack` is the error that they leave. */
void tc_analyze_waits(tc_trace *trace, const tc_pairs *pairs, tc_timing *timing,
                      const tc_clocks *clocks, uint64_t slack, tc_wait_analysis *analysis);
void tc_wait_analysis_free(tc_wait_analysis *analysis);

#endif
