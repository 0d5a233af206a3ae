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

/* The tree of derivations is a ring in preorder, around one extra node at depth 0. */
typedef struct {
    uint32_t previous, next, parent;
    uint32_t depth; /* 0 outside the tree. */
    bool is_queued;
} tree_node;

typedef struct {
    tree_node *nodes;
    uint32_t *queue;
    uint32_t size, head, tail;
} derivations;

static void attach(derivations *d, uint32_t node, uint32_t parent) {
    tree_node *nodes = d->nodes;
    nodes[node].previous = nodes[node].parent = parent;
    nodes[node].next = nodes[parent].next;
    nodes[node].depth = nodes[parent].depth + 1;
    nodes[nodes[parent].next].previous = node;
    nodes[parent].next = node;
    if (nodes[node].is_queued) return;
    nodes[node].is_queued = true;
    d->queue[d->tail] = node;
    d->tail = (d->tail + 1) % d->size;
}

/* Takes the node and its subtree out. False if `cause` is among them, which closes a cycle. */
static bool detach(derivations *d, uint32_t node, uint32_t cause) {
    tree_node *nodes = d->nodes;
    if (!nodes[node].depth) return true;
    uint32_t after = nodes[node].next;
    for (; nodes[after].depth > nodes[node].depth; after = nodes[after].next) {
        if (after == cause) return false;
        nodes[after].depth = 0;
    }
    nodes[nodes[node].previous].next = after;
    nodes[after].previous = nodes[node].previous;
    return node != cause;
}

static bool relax(const tc_path_graph *graph, derivations *d, uint32_t from, int64_t *values,
                  tc_indices *cycle) {
    for (size_t e = graph->starts[from]; e < graph->starts[from + 1]; e++) {
        const uint32_t to = graph->edges[e].to;
        const int64_t value = values[from] + graph->edges[e].weight;
        if (value <= values[to] || value < -2 * TC_DIFFERENCE_LIMIT) continue;
        if (value > TC_DIFFERENCE_LIMIT) return false; /* Garbled times. */
        if (!detach(d, to, from)) {
            for (uint32_t at = from; cycle && at != to; at = d->nodes[at].parent)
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
    derivations d = {TC_NEW(tree_node, root + 1), TC_NEW(uint32_t, root + 2), root + 2, 0, 0};
    d.nodes[root].previous = d.nodes[root].next = root;
    for (uint32_t node = 0; node < root; node++)
        if (values[node] != TC_UNBOUNDED) attach(&d, node, root);
    bool holds = true;
    for (; holds && d.head != d.tail; d.head = (d.head + 1) % d.size) {
        const uint32_t node = d.queue[d.head];
        d.nodes[node].is_queued = false;
        if (d.nodes[node].depth) holds = relax(graph, &d, node, values, cycle);
    }
    tc_free(d.nodes);
    tc_free(d.queue);
    return holds;
}
