/* Takes the snapshot of a run's end. */
#ifndef TC_REPLAY_STUCK_RANKS_H
#define TC_REPLAY_STUCK_RANKS_H

#include "match/messages/pairs.h"
#include "replay/stuck/snapshot.h"

/* Every worker calls this. Worker 0 gets the snapshot, and imports the call paths of its events. */
void tc_take_snapshot(tc_trace *trace, const tc_pairs *pairs, tc_snapshot *snapshot);

#endif
