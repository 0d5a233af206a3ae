/* Decides which receives and probes from MPI_ANY_SOURCE could have got another message. */
#ifndef TC_REPLAY_RACES_H
#define TC_REPLAY_RACES_H

#include "replay/results.h"

/* Sets `wildcards`, if the trace has any. Every worker calls this. */
void tc_find_races(tc_replay *replay);

#endif
