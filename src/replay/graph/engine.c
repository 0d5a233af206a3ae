/* The worklist engine: it walks each strand until a node must wait, and parks the strand there. */
#include "replay/graph/graph.h"

/* Until a node passes, its depth is 0, or this bit and the first strand that is parked on it. */
#define PARKED TC_NODE_LIMIT

typedef struct {
    uint32_t strand, node;
} stuck_at;

typedef struct {
    tc_graph *graph;
    uint32_t *cursors, *next_parked; /* By strand. */
    uint32_t *ready;                 /* A ring, with room for every strand. */
    uint32_t ready_size, ready_head, ready_tail;
    TC_ARRAY(stuck_at) chain; /* Stuck strands, each waiting for the next. */
    uint32_t *place_in_chain; /* By strand, plus 1. */
} engine;

static inline void make_ready(engine *e, uint32_t strand) {
    e->ready[e->ready_tail] = strand;
    if (++e->ready_tail == e->ready_size) e->ready_tail = 0;
}

static inline void advance(engine *e, uint32_t strand) {
    const uint32_t *targets = e->graph->targets, end = e->graph->starts.items[strand + 1];
    uint32_t *depths = e->graph->depths;
    uint32_t node = e->cursors[strand], depth = depths[node - 1];
    for (; node < end; node++) {
        const uint32_t awaited = depths[targets[node]];
        if (awaited - 1 >= PARKED - 1) {
            e->next_parked[strand] = awaited;
            depths[targets[node]] = PARKED | strand;
            break;
        }
        depth = TC_MAX(depth, awaited + 1);
        for (uint32_t parked = depths[node]; parked; parked = e->next_parked[parked & ~PARKED])
            make_ready(e, parked & ~PARKED);
        depths[node] = depth;
    }
    e->cursors[strand] = node;
}

static void drain(engine *e) {
    while (e->ready_head != e->ready_tail) {
        const uint32_t strand = e->ready[e->ready_head];
        if (++e->ready_head == e->ready_size) e->ready_head = 0;
        advance(e, strand);
    }
}

static void shorten_chain(engine *e, size_t length) {
    while (e->chain.count > length)
        e->place_in_chain[e->chain.items[--e->chain.count].strand] = 0;
}

static void extend_chain(engine *e, uint32_t strand) {
    TC_PUSH(e->chain, (stuck_at){strand, e->cursors[strand]});
    e->place_in_chain[strand] = (uint32_t)e->chain.count;
}

/* Follows the waits from the chain's end until they close. Returns where the cycle begins. */
static size_t find_cycle(engine *e, uint32_t first_stuck) {
    if (!e->chain.count) extend_chain(e, first_stuck);
    for (;;) {
        const uint32_t next = tc_strand_of(e->graph, e->graph->targets[TC_LAST(e->chain).node]);
        if (e->place_in_chain[next]) return e->place_in_chain[next] - 1;
        extend_chain(e, next);
    }
}

static void release(engine *e, stuck_at stuck) {
    uint32_t *link = &e->graph->depths[e->graph->targets[stuck.node]];
    while (*link != (PARKED | stuck.strand))
        link = &e->next_parked[*link & ~PARKED];
    *link = e->next_parked[stuck.strand];
    e->graph->targets[stuck.node] = TC_NO_WAIT;
    make_ready(e, stuck.strand);
}

static void break_cycle(engine *e, uint32_t first_stuck, tc_cycles *cycles) {
    const size_t begin = find_cycle(e, first_stuck), length = e->chain.count - begin;
    const stuck_at *cycle = &e->chain.items[begin];
    size_t lowest = 0;
    for (size_t i = 1; i < length; i++)
        if (cycle[i].strand < cycle[lowest].strand) lowest = i;
    for (size_t i = lowest; i < lowest + length; i++) {
        const stuck_at stuck = cycle[i < length ? i : i - length];
        if (stuck.strand < e->graph->location_count) TC_PUSH(cycles->nodes, stuck.node);
    }
    TC_PUSH(cycles->ends, cycles->nodes.count);
    release(e, cycle[lowest]);
    drain(e);
    /* A strand moves only after the one that it waits for, so what is still stuck is a prefix. */
    size_t kept = begin;
    while (kept && e->cursors[e->chain.items[kept - 1].strand] != e->chain.items[kept - 1].node)
        kept--;
    shorten_chain(e, kept);
}

void tc_run_graph(tc_graph *graph, tc_cycles *cycles) {
    const uint32_t strands = tc_strand_count(graph), *starts = graph->starts.items;
    engine e = {.graph = graph,
                .cursors = TC_NEW(uint32_t, strands),
                .next_parked = TC_NEW(uint32_t, strands),
                .ready = TC_NEW(uint32_t, strands + 1),
                .ready_size = strands + 1,
                .place_in_chain = TC_NEW(uint32_t, strands)};
    for (uint32_t strand = 0; strand < strands; strand++) {
        graph->depths[starts[strand]] = 1;
        e.cursors[strand] = starts[strand] + 1;
        make_ready(&e, strand);
    }
    drain(&e);
    for (uint32_t location = 0; location < graph->location_count; location++)
        while (e.cursors[location] < starts[location + 1])
            break_cycle(&e, location, cycles);
    tc_free(e.cursors);
    tc_free(e.next_parked);
    tc_free(e.ready);
    tc_free(e.place_in_chain);
    TC_RELEASE(e.chain);
}

void tc_cycles_free(tc_cycles *cycles) {
    TC_RELEASE(cycles->nodes);
    TC_RELEASE(cycles->ends);
}
