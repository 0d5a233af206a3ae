/* A graph of waits in which a vertex needs all of its targets, or any one of them. Each pass takes
 * time in proportion to its size. It starts as {0}. */
#ifndef TC_REPLAY_STUCK_WAIT_GRAPH_H
#define TC_REPLAY_STUCK_WAIT_GRAPH_H

#include "base/array.h"

#include <assert.h>

/* With no edges, the first can go on and the second cannot. */
typedef enum { TC_NEEDS_ALL, TC_NEEDS_ANY } tc_waiter_kind;

typedef struct {
    uint8_t kind;
    bool is_rank; /* One that has not finished. */
    bool is_stuck;
    bool is_in_knot; /* It would be stuck even if every rank outside its circle went on. */
    uint32_t circle; /* Stuck vertices that wait for each other share it. */
} tc_waiter;

typedef struct {
    uint32_t from, to;
    bool is_remote; /* It is not what `from` waits for, but might set it free all the same. */
} tc_wait_edge;

typedef struct {
    TC_ARRAY(tc_waiter) vertices;
    TC_ARRAY(tc_wait_edge) edges; /* Once it is solved, by `from`. */
    size_t *first_edge;           /* By vertex, with one more entry for the end. */
} tc_wait_graph;

static inline uint32_t tc_add_waiter(tc_wait_graph *graph, tc_waiter_kind kind) {
    TC_PUSH(graph->vertices, (tc_waiter){.kind = (uint8_t)kind});
    return (uint32_t)graph->vertices.count - 1;
}

static inline void tc_add_wait(tc_wait_graph *graph, uint32_t from, uint32_t to) {
    TC_PUSH(graph->edges, (tc_wait_edge){from, to, false});
}

static inline void tc_add_remote_wait(tc_wait_graph *graph, uint32_t from, uint32_t to) {
    assert(graph->vertices.items[from].kind == TC_NEEDS_ANY);
    TC_PUSH(graph->edges, (tc_wait_edge){from, to, true});
}

/* Fills in the results of every vertex. Nothing can be added afterwards. */
void tc_solve_waits(tc_wait_graph *graph);

void tc_wait_graph_free(tc_wait_graph *graph);

#endif
