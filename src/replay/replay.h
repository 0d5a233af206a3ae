/* Replays the run on its wait graph. The graph lives on worker 0. */
#ifndef TC_REPLAY_REPLAY_H
#define TC_REPLAY_REPLAY_H

#include "replay/results.h"

/* Every worker calls this. The arguments must outlive `*replay`. Worker 0 imports the call paths of
 * cycles. */
void tc_replay_run(tc_trace *trace, const tc_pairs *pairs, const tc_collectives *collectives,
                   tc_replay *replay);
void tc_replay_free(tc_replay *replay);

#endif
