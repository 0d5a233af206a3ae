/* Proves which calls in progress can never complete, and finds the knots among them. A run in which
 * every rank ended well costs nothing. The result is the same at any number of workers. */
#ifndef TC_REPLAY_STUCK_STUCK_H
#define TC_REPLAY_STUCK_STUCK_H

#include "match/collectives/collectives.h"
#include "match/messages/pairs.h"
#include "replay/stuck/knot.h"
#include "replay/stuck/snapshot.h"
#include "replay/stuck/wait_graph.h"

typedef struct {
    tc_snapshot snapshot;
    tc_wait_graph graph;
    tc_stuck_knots knots;
    tc_knot_members members;
    bool hangs_in_mismatch;   /* Ranks are stuck in collectives on which they disagree. */
    bool only_threads_remain; /* There would be a knot, but for threads that may still call MPI. */
} tc_stuck;

/* Every worker calls this, and worker 0 gets the result, with the call paths of its events. It lies
 * in the trace's arena. */
void tc_find_stuck(tc_trace *trace, const tc_pairs *pairs, const tc_collectives *collectives,
                   tc_stuck *stuck);

static inline bool tc_hangs_for_good(const tc_stuck *stuck) {
    return stuck->knots.count || stuck->hangs_in_mismatch;
}

static inline bool tc_call_is_stuck(const tc_stuck *stuck, const tc_blocked_call *call) {
    return call->vertex != TC_NONE && stuck->graph.vertices.items[call->vertex].is_stuck;
}

/* The processes that a need waits for, in ascending order. To be released. */
tc_indices tc_waited_for(const tc_stuck *stuck, const tc_need *need);

#endif
