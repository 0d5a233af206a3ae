/* Turns a snapshot into a graph of who waits for whom.
 *
 * Vertex p says whether process p may still begin an MPI call. Whatever is in doubt may go on, so
 * that what is left stuck is proven so.
 *
 * MPI must wait for some things, such as a receive's message. For others it only may: a standard
 * send can be buffered, and most collectives let a rank leave early. Such a call counts as blocked
 * only once it has hung, and only if nobody who has a part in it can do anything more. */
#ifndef TC_REPLAY_STUCK_DEPENDENCIES_H
#define TC_REPLAY_STUCK_DEPENDENCIES_H

#include "match/collectives/collectives.h"
#include "replay/stuck/snapshot.h"
#include "replay/stuck/wait_graph.h"

/* A call has hung when it has lasted this long, and longer for each byte that it may be moving. */
#define TC_HANG_SECONDS 1.0
#define TC_SLOWEST_BYTES_PER_SECOND 50e6

/* Returns the solved graph, and sets the vertices of the snapshot's calls and needs. With
 * `ignores_threads`, no thread begins to call MPI while another of its process is blocked. */
tc_wait_graph tc_find_dependencies(const tc_trace *trace, const tc_collectives *collectives,
                                   tc_snapshot *snapshot, bool ignores_threads);

#endif
