/* Works out what a call in progress waits for. */
#ifndef TC_REPLAY_STUCK_NEEDS_H
#define TC_REPLAY_STUCK_NEEDS_H

#include "replay/stuck/process.h"

/* Adds the process's calls in progress to the snapshot, with their needs. Returns false if one of
 * them may have begun an operation that has no record. */
bool tc_add_blocked_calls(const tc_own_process *own);

/* Adds how many collectives it has begun on each communicator that `is_wanted`. */
void tc_add_collective_progress(const tc_own_process *own, const uint64_t *is_wanted);

#endif
