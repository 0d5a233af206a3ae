/* Finds the message that each successful probe saw. */
#ifndef TC_REPLAY_PROBES_H
#define TC_REPLAY_PROBES_H

#include "replay/results.h"

/* Sets `probes`, if the trace can have any. */
void tc_place_probes(tc_replay *replay);

/* False for MPI_Iprobe and MPI_Improbe. */
bool tc_probe_blocks(const tc_replay *replay, const tc_probe *probe);

#endif
