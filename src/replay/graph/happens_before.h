/* The stages of tc_graph_answer. Each settles some of the questions that are still open. */
#ifndef TC_REPLAY_GRAPH_HAPPENS_BEFORE_H
#define TC_REPLAY_GRAPH_HAPPENS_BEFORE_H

#include "replay/graph/graph.h"

typedef struct {
    const tc_question *items;
    uint8_t *answers; /* TC_GAVE_UP while a question is open. */
    size_t count;
    size_t budget_cap; /* See tc_graph_cap_search. */
} tc_questions;

/* The vertices by depth and then by id, so that each comes after all that it follows. The strands'
 * first vertices take the first positions. A location's vertices have the same positions however
 * the instances are numbered. */
typedef struct {
    const tc_graph *graph;
    tc_words position_of;  /* By vertex. */
    tc_words predecessors; /* Two for each position, so that a pass reads them in a row. */
    uint64_t *is_exit;     /* A bit for each vertex that is waited for, or that begins a strand. */
} tc_vertex_order;

/* The position of the vertex before, in the same strand. */
static inline size_t tc_before(const tc_vertex_order *order, size_t position) {
    return tc_word(order->predecessors, 2 * position);
}

/* The position of the vertex waited for, or 0. */
static inline size_t tc_awaited(const tc_vertex_order *order, size_t position) {
    return tc_word(order->predecessors, 2 * position + 1);
}

/* What follows `vertex` on other strands also follows the vertex that this gives: its own strand's
 * next one that is waited for, or one on the way there. If none is, it may give the strand's end.
 */
static inline tc_vertex tc_exit_after(const tc_vertex_order *order, tc_vertex vertex) {
    enum { MOST_WORDS = 8 };
    for (int word = 0; word < MOST_WORDS; word++, vertex += 64 - vertex % 64) {
        const uint64_t ahead = order->is_exit[vertex / 64] >> vertex % 64;
        if (ahead) return vertex + (tc_vertex)__builtin_ctzll(ahead);
    }
    return vertex;
}

static inline size_t tc_exit_position(const tc_vertex_order *order, tc_vertex vertex) {
    return tc_word(order->position_of, tc_exit_after(order, vertex));
}

/* Gives every question its first answer, and returns how many are open. Those within one location
 * are all settled. The graph need not have been run. */
size_t tc_answer_directly(const tc_graph *graph, tc_questions questions);

/* Proves the orders that lead through the busiest location. */
void tc_answer_by_landmark(const tc_vertex_order *order, tc_questions questions);

/* These two prove and disprove. Each open question's exit must lie before its later vertex. The
 * first needs the graph's waits and no predecessors, and depths will do for its positions. */
void tc_answer_by_short_search(const tc_vertex_order *order, tc_questions questions);
void tc_answer_by_spreading(const tc_vertex_order *order, tc_questions questions);

#endif
