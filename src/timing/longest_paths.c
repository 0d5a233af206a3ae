/* Bellman-Ford with Tarjan's subtree disassembly: when a value rises, all that was derived from it
 * is dropped. That spots a cycle at once, and keeps a chain of ranks from costing its square. */
#include "timing/longest_paths.h"

tc_path_graph tc_path_graph_new(const tc_constraints *system, int64_t slack, bool reversed) {
    tc_path_graph graph = {TC_NEW(tc_constraint, system->list.count), NULL, system->variables};
    for (size_t i = 0; i < system->list.count; i++) {
        const tc_constraint c = system->list.items[i];
        graph.edges[i] = (tc_constraint){reversed ? c.to : c.from, reversed ? c.from : c.to,
                                         c.weight - (c.to < system->clocks ? slack : 0)};
    }
    graph.starts =
        tc_group_by_key(graph.edges, system->list.count, sizeof *graph.edges, graph.size);
    return graph;
}

void tc_path_graph_free(tc_path_graph *graph) {
    tc_free(graph->edges);
    tc_free(graph->starts);
}

/* The tree of derivations is a ring in preorder, around one extra vertex at depth 0. */
typedef struct {
    uint32_t previous, next, parent;
    uint32_t depth; /* 0 outside the tree. */
    bool is_queued;
} tree_vertex;

typedef struct {
    tree_vertex *vertices;
    uint32_t *queue;
    uint32_t size, head, tail;
} derivations;

static void attach(derivations *d, uint32_t vertex, uint32_t parent) {
    tree_vertex *vertices = d->vertices;
    vertices[vertex].previous = vertices[vertex].parent = parent;
    vertices[vertex].next = vertices[parent].next;
    vertices[vertex].depth = vertices[parent].depth + 1;
    vertices[vertices[parent].next].previous = vertex;
    vertices[parent].next = vertex;
    if (vertices[vertex].is_queued) return;
    vertices[vertex].is_queued = true;
    d->queue[d->tail] = vertex;
    d->tail = (d->tail + 1) % d->size;
}

/* Takes the vertex and its subtree out. False if `cause` is among them, which closes a cycle. */
static bool detach(derivations *d, uint32_t vertex, uint32_t cause) {
    tree_vertex *vertices = d->vertices;
    if (!vertices[vertex].depth) return true;
    uint32_t after = vertices[vertex].next;
    for (; vertices[after].depth > vertices[vertex].depth; after = vertices[after].next) {
        if (after == cause) return false;
        vertices[after].depth = 0;
    }
    vertices[vertices[vertex].previous].next = after;
    vertices[after].previous = vertices[vertex].previous;
    return vertex != cause;
}

static bool relax(const tc_path_graph *graph, derivations *d, uint32_t from, int64_t *values,
                  tc_indices *cycle) {
    for (size_t e = graph->starts[from]; e < graph->starts[from + 1]; e++) {
        const uint32_t to = graph->edges[e].to;
        const int64_t value = values[from] + graph->edges[e].weight;
        if (value <= values[to] || value < -2 * TC_DIFFERENCE_LIMIT) continue;
        if (value > TC_DIFFERENCE_LIMIT) return false; /* Garbled times. */
        if (!detach(d, to, from)) {
            for (uint32_t at = from; cycle && at != to; at = d->vertices[at].parent)
                TC_PUSH(*cycle, at);
            if (cycle) TC_PUSH(*cycle, to);
            return false;
        }
        values[to] = value;
        attach(d, to, from);
    }
    return true;
}

bool tc_raise_values(const tc_path_graph *graph, int64_t *values, tc_indices *cycle) {
    const uint32_t root = graph->size;
    derivations d = {TC_NEW(tree_vertex, root + 1), TC_NEW(uint32_t, root + 2), root + 2, 0, 0};
    d.vertices[root].previous = d.vertices[root].next = root;
    for (uint32_t vertex = 0; vertex < root; vertex++)
        if (values[vertex] != TC_UNBOUNDED) attach(&d, vertex, root);
    bool holds = true;
    for (; holds && d.head != d.tail; d.head = (d.head + 1) % d.size) {
        const uint32_t vertex = d.queue[d.head];
        d.vertices[vertex].is_queued = false;
        if (d.vertices[vertex].depth) holds = relax(graph, &d, vertex, values, cycle);
    }
    tc_free(d.vertices);
    tc_free(d.queue);
    return holds;
}
