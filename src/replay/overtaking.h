/* Settles the messages that MPI may match in any order. Nothing crosses a link of a chain if all
 * earlier receives are served before its send starts. A pair between two such links is certain. */
#ifndef TC_REPLAY_OVERTAKING_H
#define TC_REPLAY_OVERTAKING_H

#include "replay/results.h"

/* A mark of a receive, beside those in results.h. Nothing proves or disproves that its message
 * could be overtaken. */
enum { TC_ORDER_IS_UNKNOWN = 1 << 4 };

/* Fills in `orders` and their totals. Every worker calls this. */
void tc_settle_chains(tc_replay *replay);

#endif
