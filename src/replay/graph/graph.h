/* The wait graph. A strand is a row of nodes that pass one after the other, and a node may also
 * wait for one other node. Each location is a strand. So is each collective instance: its nodes
 * wait for the members in turn, and the members wait for its end. */
#ifndef TC_REPLAY_GRAPH_GRAPH_H
#define TC_REPLAY_GRAPH_GRAPH_H

#include "base/array.h"

/* A strand's first node has always passed, so waiting for node 0 is not waiting. */
enum { TC_NO_WAIT = 0 };
#define TC_NODE_LIMIT (UINT32_C(1) << 31)

typedef struct {
    tc_indices starts; /* By strand, the locations first, with one more entry for the end. */
    uint32_t location_count, node_count;
    uint32_t *targets;
    /* After a run: at least that of the node before, and more than that of the node waited for. */
    uint32_t *depths;
} tc_graph;

static inline uint32_t tc_strand_count(const tc_graph *graph) {
    return (uint32_t)graph->starts.count - 1;
}

static inline uint32_t tc_strand_of(const tc_graph *graph, uint32_t node) {
    return (uint32_t)tc_count_at_most(graph->starts.items, graph->starts.count, node) - 1;
}

/* Each cycle is the nodes at which its locations are stuck. Each waits for the next, and the first
 * is the lowest location's. */
typedef struct {
    tc_indices nodes;
    TC_ARRAY(size_t) ends;
} tc_cycles;

/* Passes every node. When nothing can move, it notes a cycle, drops the wait of its first node and
 * goes on. The cycles and their order do not depend on how the instances are numbered. */
void tc_run_graph(tc_graph *graph, tc_cycles *cycles);
void tc_cycles_free(tc_cycles *cycles);

/* Did node `earlier` have to pass before node `later`? Both belong to locations. */
typedef struct {
    uint32_t earlier, later;
} tc_question;

enum { TC_NO, TC_YES, TC_GAVE_UP };

/* The graph must have been run. The answers are the same at any thread count. */
void tc_answer_questions(const tc_graph *graph, const tc_question *questions, size_t count,
                         uint8_t *answers);

#endif
