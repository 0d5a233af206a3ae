/* Moves runs of records to the workers that need them. */
#ifndef TC_MATCH_DELIVERY_H
#define TC_MATCH_DELIVERY_H

#include "reader/trace.h"

typedef uint32_t tc_destination(const tc_trace *trace, uint32_t to);

/* The worker that owns process `to`. */
uint32_t tc_to_owner(const tc_trace *trace, uint32_t to);

/* Replaces `runs` with those that all workers have for this one, in the order of the workers. A run
 * that stays keeps its records where they are. The others' records go into `arena`. */
void tc_deliver(const tc_trace *trace, tc_runs *runs, tc_destination *destination, tc_arena *arena);

#endif
