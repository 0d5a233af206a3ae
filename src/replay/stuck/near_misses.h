/* Finds the knots that come from a send and a receive whose envelopes differ in one field. */
#ifndef TC_REPLAY_STUCK_NEAR_MISSES_H
#define TC_REPLAY_STUCK_NEAR_MISSES_H

#include "reader/trace.h"
#include "replay/stuck/knot.h"
#include "replay/stuck/snapshot.h"

/* Sets the cause, the head and the near miss of each such knot. */
void tc_explain_knots(const tc_trace *trace, const tc_snapshot *snapshot,
                      const tc_knot_members *members, tc_stuck_knots *knots);

#endif
