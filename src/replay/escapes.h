/* Finds the waits on buffering cycles from which a run might escape with no buffering. */
#ifndef TC_REPLAY_ESCAPES_H
#define TC_REPLAY_ESCAPES_H

#include "replay/results.h"

/* Sets `escapes`, if the trace would show wildcards. Every worker calls this, after the races are
 * known. */
void tc_find_escapes(tc_replay *replay);

#endif
