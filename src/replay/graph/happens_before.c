/* Answers whether one vertex had to pass before another. No exact method is linear on all graphs,
 * so the cheap stages come first, and the last one has a budget. */
#include "replay/graph/happens_before.h"

#include "base/counting_sort.h"
#include "replay/graph/engine.h"

/* An order that takes more waits in a row than this is worth the landmark's two passes. */
enum { FAR = 16 };

/* With so many vertices for each open question, searching costs less than ordering them. */
enum { FEW = 16 };

static size_t budget_cap = SIZE_MAX;

void tc_graph_cap_search(size_t budget) {
    budget_cap = budget;
}

static void set_bit(uint64_t *bits, tc_vertex vertex) {
    bits[vertex / 64] |= UINT64_C(1) << vertex % 64;
}

static uint64_t *find_exits(const tc_graph *graph) {
    uint64_t *is_exit = TC_NEW(uint64_t, graph->vertex_count / 64 + 1);
    for (size_t strand = 0; strand < graph->starts.count; strand++)
        set_bit(is_exit, graph->starts.items[strand]);
    for (tc_vertex vertex = 0; vertex < graph->vertex_count; vertex++)
        if (tc_word(graph->waits, vertex) != TC_NO_WAIT)
            set_bit(is_exit, tc_word(graph->waits, vertex));
    return is_exit;
}

typedef struct {
    size_t count;
    uint64_t widest_gap; /* In depth. */
} open_questions;

/* Each wait leads deeper, so only what is deeper than the exit can follow it. */
static open_questions deny_by_depth(const tc_vertex_order *order, tc_words depths,
                                    tc_questions questions) {
    size_t count = 0;
    uint64_t widest = 0;
#pragma omp parallel for schedule(static) reduction(max : widest) reduction(+ : count)
    for (size_t q = 0; q < questions.count; q++) {
        if (questions.answers[q] != TC_GAVE_UP) continue;
        const tc_vertex exit = tc_exit_after(order, questions.items[q].earlier);
        const bool is_strand_end = exit == order->graph->vertex_count || tc_word(depths, exit) == 1;
        const uint64_t later = tc_word(depths, questions.items[q].later);
        if (is_strand_end || later <= tc_word(depths, exit)) {
            questions.answers[q] = TC_NO;
            continue;
        }
        count++;
        widest = TC_MAX(widest, later - tc_word(depths, exit));
    }
    return (open_questions){count, widest};
}

/* Skips the key that would leave a vertex out of the sort. */
static size_t key_of(uint64_t depth) {
    return depth + (depth >= TC_NONE);
}

/* Each depth is overwritten with the vertex's position. */
static void order_by_depth(const tc_graph *graph, tc_words depths) {
    uint64_t deepest = 0;
    for (uint32_t strand = 0; strand < tc_strand_count(graph); strand++)
        deepest = TC_MAX(deepest, tc_word(depths, graph->starts.items[strand + 1] - 1));
    size_t *starts = TC_NEW(size_t, key_of(deepest) + 3);
    TC_COUNTING_SORT(starts, key_of(deepest) + 1, vertex, graph->vertex_count,
                     key_of(tc_word(depths, vertex)), position,
                     tc_set_word(depths, vertex, position));
    tc_free(starts);
}

/* Turns the depths into positions, and lists each one's predecessors. */
static void order_once(tc_vertex_order *order) {
    if (order->predecessors.items) return;
    const tc_graph *graph = order->graph;
    order_by_depth(graph, order->position_of);
    const tc_words position_of = order->position_of,
                   predecessors = tc_words_new(2 * graph->vertex_count, position_of.is_wide);
#pragma omp parallel for schedule(static)
    for (tc_vertex vertex = 1; vertex < graph->vertex_count; vertex++) {
        const size_t position = tc_word(position_of, vertex);
        tc_set_word(predecessors, 2 * position, tc_word(position_of, vertex - 1));
        tc_set_word(predecessors, 2 * position + 1,
                    tc_word(position_of, tc_word(graph->waits, vertex)));
    }
    order->predecessors = predecessors;
}

static bool any_is_open(tc_questions questions) {
    return memchr(questions.answers, TC_GAVE_UP, questions.count);
}

void tc_graph_answer(tc_graph *graph, const tc_question *questions, size_t count,
                     uint8_t *answers) {
    const tc_questions all = {questions, answers, count, budget_cap};
    if (!tc_answer_directly(graph, all)) return;
    const tc_words depths = tc_find_depths(graph);
    tc_vertex_order order = {graph, depths, .is_exit = find_exits(graph)};
    const open_questions open = deny_by_depth(&order, depths, all);
    const bool are_far = open.widest_gap > FAR;
    if (are_far && open.count < graph->vertex_count / FEW) tc_answer_by_short_search(&order, all);
    if (are_far && any_is_open(all)) {
        order_once(&order);
        tc_answer_by_landmark(&order, all);
    }
    if (any_is_open(all)) tc_answer_by_short_search(&order, all);
    if (any_is_open(all)) {
        order_once(&order);
        tc_graph_free_waits(graph);
        tc_answer_by_spreading(&order, all);
    }
    tc_free(order.predecessors.items);
    tc_free(order.is_exit);
    tc_free(depths.items);
}
