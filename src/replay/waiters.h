/* Finds the records that wait on cycles. The graph does not hold them, so every worker calls these
 * and looks through its own. */
#ifndef TC_REPLAY_WAITERS_H
#define TC_REPLAY_WAITERS_H

#include "replay/results.h"

/* Fills in all of `*found` but its list. Its call paths are imported into worker 0's `paths`. */
void tc_describe_cycles(tc_replay *replay, tc_paths *paths, tc_found_cycles *found);

/* Sets `on_causal_cycle`. */
void tc_mark_causal_cycles(tc_replay *replay);

#endif
