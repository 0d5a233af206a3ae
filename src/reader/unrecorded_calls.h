/* What a process left unrecorded, where only a look at all processes can tell. */
#ifndef TC_READER_UNRECORDED_CALLS_H
#define TC_READER_UNRECORDED_CALLS_H

#include "reader/trace.h"

/* Counts the messages that the own processes' unrecorded calls hide, and lists their gaps.
 * `recorded_regions` is the set of MPI calls that held a record on this worker. */
void tc_find_unrecorded(tc_trace *trace, uint64_t *recorded_regions);

#endif
