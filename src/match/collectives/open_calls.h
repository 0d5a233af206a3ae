/* A nonblocking collective that never completes has no communicator in most traces, so any of its
 * process's sequences may lack it. */
#ifndef TC_MATCH_COLLECTIVES_OPEN_CALLS_H
#define TC_MATCH_COLLECTIVES_OPEN_CALLS_H

#include "match/collectives/collectives.h"

/* Where that may have shifted the members against each other, takes their later nonblocking calls
 * out of `runs`. The blocking calls of members are always comparable among themselves. `runs` has
 * those of the own processes, by process. Every worker calls this. */
void tc_set_aside_shifted_calls(const tc_trace *trace, tc_runs *runs, tc_collectives *collectives);

#endif
