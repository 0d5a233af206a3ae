#include "replay/stuck/stuck.h"

#include "replay/stuck/dependencies.h"
#include "replay/stuck/near_misses.h"
#include "replay/stuck/ranks.h"

static bool is_in_knot(const tc_wait_graph *graph, uint32_t vertex) {
    return vertex != TC_NONE && graph->vertices.items[vertex].is_in_knot;
}

tc_indices tc_waited_for(const tc_stuck *stuck, const tc_need *need) {
    const tc_wait_graph *graph = &stuck->graph;
    tc_indices processes = {0}, stack = {0};
    if (need->vertex != TC_NONE) TC_PUSH(stack, need->vertex);
    while (stack.count) {
        const uint32_t v = stack.items[--stack.count];
        if (v < stuck->snapshot.ranks.count) {
            TC_PUSH(processes, v);
            continue;
        }
        for (size_t e = graph->first_edge[v]; e < graph->first_edge[v + 1]; e++)
            TC_PUSH(stack, graph->edges.items[e].to);
    }
    TC_RELEASE(stack);
    tc_sort_unique(&processes);
    return processes;
}

/* The first need that holds the call in its knot. */
static uint32_t binding_need(const tc_stuck *stuck, const tc_blocked_call *call) {
    const tc_wait_graph *graph = &stuck->graph;
    const tc_need *needs = stuck->snapshot.needs.items;
    size_t n = call->first_need;
    for (size_t e = graph->first_edge[call->vertex]; e < graph->first_edge[call->vertex + 1]; e++) {
        const tc_wait_edge edge = graph->edges.items[e];
        if (edge.is_remote || !is_in_knot(graph, edge.to)) continue;
        while (needs[n].vertex != edge.to)
            n++;
        break;
    }
    assert(n < call->first_need + call->need_count && is_in_knot(graph, needs[n].vertex));
    return (uint32_t)n;
}

/* Numbers the knots. The calls of one collective that a finished rank will never join are one. */
static void list_members(tc_stuck *stuck) {
    const tc_snapshot *snapshot = &stuck->snapshot;
    const tc_waiter *vertices = stuck->graph.vertices.items;
    uint32_t *circle_sizes = TC_NEW(uint32_t, stuck->graph.vertices.count);
    for (size_t v = 0; v < stuck->graph.vertices.count; v++)
        if (vertices[v].is_stuck) circle_sizes[vertices[v].circle]++;
    tc_map knots = {0};
    for (uint32_t c = 0; c < snapshot->calls.count; c++) {
        const tc_blocked_call *call = &snapshot->calls.items[c];
        if (!is_in_knot(&stuck->graph, call->vertex)) continue;
        const uint32_t n = binding_need(stuck, call), circle = vertices[call->vertex].circle;
        const tc_need *need = &snapshot->needs.items[n];
        const bool is_cycle = circle_sizes[circle] > 1 && vertices[need->vertex].circle == circle;
        const uint32_t knot = !is_cycle && need->kind == TC_NEEDS_MEMBERS
                                  ? tc_map_number(&knots, need->number, need->event.comm)
                                  : tc_map_number(&knots, circle, TC_NONE);
        if (knot == stuck->knots.count)
            TC_PUSH(stuck->knots, (tc_stuck_knot){.cause = TC_KNOT_PEER_FINISHED});
        if (is_cycle) stuck->knots.items[knot].cause = TC_KNOT_CYCLE;
        TC_PUSH(stuck->members, (tc_knot_member){knot, c, n});
    }
    tc_map_free(&knots);
    tc_free(circle_sizes);
}

/* Keeps the knots in which no collective is disputed. */
static void form_knots(tc_stuck *stuck) {
    tc_knot_member *members = stuck->members.items;
    const size_t count = stuck->knots.count;
    size_t *starts = tc_group_by_key(members, stuck->members.count, sizeof *members, count);
    stuck->knots.count = stuck->members.count = 0;
    for (size_t k = 0; k < count; k++) {
        bool is_disputed = false;
        for (size_t m = starts[k]; m < starts[k + 1]; m++)
            is_disputed |= stuck->snapshot.needs.items[members[m].need].is_disputed;
        stuck->hangs_in_mismatch |= is_disputed;
        if (is_disputed) continue;
        tc_stuck_knot knot = {stuck->knots.items[k].cause, stuck->members.count,
                              starts[k + 1] - starts[k], .head = stuck->members.count};
        /* A wildcard also waits for its own rank, which is no circle to speak of. */
        const tc_need *first = &stuck->snapshot.needs.items[members[starts[k]].need];
        if (knot.member_count == 1 && first->kind == TC_NEEDS_SEND && first->event.peer == TC_NONE)
            knot.cause = TC_KNOT_PEER_FINISHED;
        for (size_t m = starts[k]; m < starts[k + 1]; m++)
            members[stuck->members.count++] =
                (tc_knot_member){(uint32_t)stuck->knots.count, members[m].call, members[m].need};
        stuck->knots.items[stuck->knots.count++] = knot;
    }
    tc_free(starts);
}

static bool would_be_stuck_without_threads(const tc_trace *trace, const tc_collectives *collectives,
                                           tc_snapshot *snapshot) {
    bool has_threads = false, is_stuck = false;
    for (size_t p = 0; p < snapshot->ranks.count; p++)
        has_threads |= snapshot->ranks.items[p].has_free_threads;
    if (!has_threads) return false;
    tc_wait_graph graph = tc_find_dependencies(trace, collectives, snapshot, true);
    for (size_t c = 0; c < snapshot->calls.count; c++)
        is_stuck |= is_in_knot(&graph, snapshot->calls.items[c].vertex);
    tc_wait_graph_free(&graph);
    return is_stuck;
}

static void find_knots(const tc_trace *trace, const tc_collectives *collectives, tc_stuck *stuck) {
    const bool would_be_stuck =
        would_be_stuck_without_threads(trace, collectives, &stuck->snapshot);
    stuck->graph = tc_find_dependencies(trace, collectives, &stuck->snapshot, false);
    list_members(stuck);
    stuck->only_threads_remain = would_be_stuck && !stuck->knots.count;
    form_knots(stuck);
    tc_explain_knots(trace, &stuck->snapshot, &stuck->members, &stuck->knots);
}

void tc_find_stuck(tc_trace *trace, const tc_pairs *pairs, const tc_collectives *collectives,
                   tc_stuck *stuck) {
    *stuck = (tc_stuck){0};
    const tc_snapshot *snapshot = &stuck->snapshot;
    tc_take_snapshot(trace, pairs, &stuck->snapshot);
    if (snapshot->calls.count) find_knots(trace, collectives, stuck);
    void *blocks[] = {
        snapshot->ranks.items,    snapshot->calls.items,       snapshot->needs.items,
        snapshot->peers.items,    snapshot->unreceived.items,  snapshot->unserved.items,
        snapshot->progress.items, stuck->graph.vertices.items, stuck->graph.edges.items,
        stuck->graph.first_edge,  stuck->knots.items,          stuck->members.items};
    for (size_t i = 0; i < TC_LENGTH(blocks); i++)
        if (blocks[i]) tc_arena_adopt(&trace->arena, blocks[i]);
}
