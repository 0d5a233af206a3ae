#include "replay/stuck/wait_graph.h"

/* The edges turned round: each `from` is waited for by its `to`. */
typedef struct {
    TC_ARRAY(tc_wait_edge) edges;
    size_t *first_edge;
} reversed;

static reversed reverse(const tc_wait_graph *graph) {
    reversed back = {0};
    TC_RESERVE(back.edges, graph->edges.count + 1);
    for (size_t e = 0; e < graph->edges.count; e++) {
        const tc_wait_edge edge = graph->edges.items[e];
        TC_PUSH(back.edges, (tc_wait_edge){edge.to, edge.from, edge.is_remote});
    }
    back.first_edge = tc_group_by_key(back.edges.items, back.edges.count, sizeof(tc_wait_edge),
                                      graph->vertices.count);
    return back;
}

/* Returns how many more targets each vertex needs once all that can go on has, which is 0 for
 * those. With `has_rank`, a rank in another circle counts as gone on, and so does what did before.
 */
static uint32_t *release(const tc_wait_graph *graph, const reversed *back, const bool *has_rank) {
    const tc_waiter *vertices = graph->vertices.items;
    uint32_t *lacking = TC_NEW(uint32_t, graph->vertices.count);
    tc_indices free_ones = {0};
    for (uint32_t v = 0; v < graph->vertices.count; v++) {
        const size_t first = graph->first_edge[v], end = graph->first_edge[v + 1];
        lacking[v] = vertices[v].kind == TC_NEEDS_ANY ? 1 : (uint32_t)(end - first);
        if (has_rank && !vertices[v].is_stuck) lacking[v] = 0;
        if (!lacking[v]) TC_PUSH(free_ones, v);
    }
    for (size_t e = 0; has_rank && e < graph->edges.count; e++) {
        const tc_wait_edge edge = graph->edges.items[e];
        const tc_waiter *to = &vertices[edge.to];
        if (!edge.is_remote && lacking[edge.from] && to->is_stuck && has_rank[to->circle] &&
            to->circle != vertices[edge.from].circle && !--lacking[edge.from])
            TC_PUSH(free_ones, edge.from);
    }
    while (free_ones.count) {
        const uint32_t v = free_ones.items[--free_ones.count];
        const bool was_counted = has_rank && vertices[v].is_stuck && has_rank[vertices[v].circle];
        for (size_t e = back->first_edge[v]; e < back->first_edge[v + 1]; e++) {
            const tc_wait_edge edge = back->edges.items[e];
            if (has_rank && edge.is_remote) continue;
            if (was_counted && vertices[edge.to].circle != vertices[v].circle) continue;
            if (lacking[edge.to] && !--lacking[edge.to]) TC_PUSH(free_ones, edge.to);
        }
    }
    TC_RELEASE(free_ones);
    return lacking;
}

/* The stuck vertices, in the order in which a depth-first search leaves them. */
static tc_indices order_by_leaving(const tc_wait_graph *graph) {
    tc_indices order = {0}, stack = {0};
    size_t *next = TC_NEW(size_t, graph->vertices.count); /* The edges followed, plus 1. */
    for (uint32_t root = 0; root < graph->vertices.count; root++) {
        if (next[root] || !graph->vertices.items[root].is_stuck) continue;
        next[root] = 1;
        TC_PUSH(stack, root);
        while (stack.count) {
            const uint32_t v = TC_LAST(stack);
            const size_t e = graph->first_edge[v] + next[v]++ - 1;
            if (e == graph->first_edge[v + 1]) {
                TC_PUSH(order, v);
                stack.count--;
                continue;
            }
            const tc_wait_edge edge = graph->edges.items[e];
            if (edge.is_remote || next[edge.to] || !graph->vertices.items[edge.to].is_stuck)
                continue;
            next[edge.to] = 1;
            TC_PUSH(stack, edge.to);
        }
    }
    tc_free(next);
    TC_RELEASE(stack);
    return order;
}

/* Kosaraju's strongly connected components. Each is named by one of its vertices. */
static void find_circles(tc_wait_graph *graph, const reversed *back, bool *has_rank) {
    tc_waiter *vertices = graph->vertices.items;
    tc_indices order = order_by_leaving(graph), stack = {0};
    while (order.count) {
        const uint32_t root = order.items[--order.count];
        if (vertices[root].circle != TC_NONE) continue;
        vertices[root].circle = root;
        TC_PUSH(stack, root);
        while (stack.count) {
            const uint32_t v = stack.items[--stack.count];
            has_rank[root] |= vertices[v].is_rank;
            for (size_t e = back->first_edge[v]; e < back->first_edge[v + 1]; e++) {
                const tc_wait_edge edge = back->edges.items[e];
                tc_waiter *waiter = &vertices[edge.to];
                if (edge.is_remote || !waiter->is_stuck || waiter->circle != TC_NONE) continue;
                waiter->circle = root;
                TC_PUSH(stack, edge.to);
            }
        }
    }
    TC_RELEASE(order);
    TC_RELEASE(stack);
}

void tc_solve_waits(tc_wait_graph *graph) {
    const size_t count = graph->vertices.count;
    graph->first_edge =
        tc_group_by_key(graph->edges.items, graph->edges.count, sizeof(tc_wait_edge), count);
    reversed back = reverse(graph);
    uint32_t *lacking = release(graph, &back, NULL);
    for (size_t v = 0; v < count; v++) {
        graph->vertices.items[v].is_stuck = lacking[v];
        graph->vertices.items[v].circle = TC_NONE;
    }
    tc_free(lacking);

    bool *has_rank = TC_NEW(bool, count);
    find_circles(graph, &back, has_rank);
    lacking = release(graph, &back, has_rank);
    for (size_t v = 0; v < count; v++)
        graph->vertices.items[v].is_in_knot = lacking[v];
    tc_free(lacking);
    tc_free(has_rank);
    tc_free(back.first_edge);
    TC_RELEASE(back.edges);
}

void tc_wait_graph_free(tc_wait_graph *graph) {
    TC_RELEASE(graph->vertices);
    TC_RELEASE(graph->edges);
    tc_free(graph->first_edge);
    graph->first_edge = NULL;
}
