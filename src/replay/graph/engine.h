/* What the graph's other files need of the engine. */
#ifndef TC_REPLAY_GRAPH_ENGINE_H
#define TC_REPLAY_GRAPH_ENGINE_H

#include "replay/graph/graph.h"

/* Whether 4 bytes are too few for what the engine keeps in a vertex's word. */
bool tc_needs_wide_words(const tc_graph *graph);

/* Runs the graph and keeps its waits, but for those dropped on cycles. Gives each vertex's depth,
 * to be freed: 1 for a strand's first, at least that of the vertex before, and more than that of
 * the vertex waited for. */
tc_words tc_find_depths(tc_graph *graph);

#endif
