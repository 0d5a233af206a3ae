/* The worklist engine: it walks each strand until a vertex must wait, and parks the strand there.
 *
 * A vertex's whole state is one word. Below the vertex count, that is its target. From there on,
 * it names the last strand that parked on the vertex, which keeps the word that it displaced. With
 * the top bit set, the vertex has passed, and the other bits are its depth if that is wanted. */
#include "replay/graph/engine.h"

#include <string.h>

/* For a function whose flags are constants at each call, so that each call gets its own loop. */
#define SPECIALIZED static inline __attribute__((always_inline))

typedef struct {
    tc_vertex cursor;        /* The first vertex that has not passed. */
    tc_vertex awaited;       /* What the cursor waits for, once the strand has parked. */
    uint64_t displaced;      /* The word of `awaited` before that. */
    uint32_t displacer;      /* The strand that parked there next, if one did. */
    uint32_t place_in_chain; /* Plus 1. */
} strand_state;

typedef struct {
    uint32_t strand;
    tc_vertex vertex;
} stuck_at;

typedef struct {
    tc_graph *graph;
    tc_words words;
    bool
        keeps_depths; /* Then `words` is a copy of the waits, and otherwise the waits themselves. */
    strand_state *strands;
    uint32_t *ready; /* A ring, with room for every strand. */
    size_t ready_mask, ready_head, ready_tail;
    TC_ARRAY(stuck_at) chain; /* Stuck strands, each waiting for the next. */
    TC_ARRAY(stuck_at) cycle; /* The one that is being broken. */
    tc_vertex *last_on_cycle; /* By location. */
} engine;

static inline uint64_t passed_bit(bool is_wide) {
    return UINT64_C(1) << (is_wide ? 63 : 31);
}

bool tc_needs_wide_words(const tc_graph *graph) {
    return graph->vertex_count + tc_strand_count(graph) >= passed_bit(false);
}

static inline void make_ready(engine *e, uint32_t strand) {
    e->ready[e->ready_tail++ & e->ready_mask] = strand;
}

SPECIALIZED void advance(engine *e, uint32_t strand, tc_vertex end, tc_vertex first_parked,
                         bool is_wide, bool keeps_depths) {
    const tc_words words = {e->words.items, is_wide};
    const uint64_t passed = passed_bit(is_wide);
    strand_state *strands = e->strands, *own = &strands[strand];
    tc_vertex vertex = own->cursor;
    /* Strands take turns, and they are more than the processor can follow by itself. */
    tc_prefetch_word(words, vertex + 32);
    uint64_t mark = keeps_depths ? tc_word(words, vertex - 1) : passed;
    for (; vertex < end; vertex++) {
        const uint64_t word = tc_word(words, vertex);
        tc_vertex target = word;
        /* The strands parked here are queued on the way, and stay queued only if it passes. */
        size_t tail = e->ready_tail;
        for (; target >= first_parked; target = strands[target - first_parked].displaced)
            e->ready[tail++ & e->ready_mask] = (uint32_t)(target - first_parked);
        const uint64_t awaited = tc_word(words, target);
        if (awaited < passed) {
            own->awaited = target;
            own->displaced = awaited;
            if (awaited >= first_parked) strands[awaited - first_parked].displacer = strand;
            tc_set_word(words, target, first_parked + strand);
            break;
        }
        if (keeps_depths) mark = TC_MAX(mark, awaited + 1);
        tc_set_word(words, vertex, mark);
        e->ready_tail = tail;
    }
    own->cursor = vertex;
}

SPECIALIZED void drain_as(engine *shared, bool is_wide, bool keeps_depths) {
    engine e = *shared; /* A copy can stay in registers. */
    const tc_vertex *starts = e.graph->starts.items, first_parked = e.graph->vertex_count;
    while (e.ready_head != e.ready_tail) {
        const uint32_t strand = e.ready[e.ready_head++ & e.ready_mask];
        advance(&e, strand, starts[strand + 1], first_parked, is_wide, keeps_depths);
    }
    shared->ready_head = shared->ready_tail = 0;
}

static void drain(engine *e) {
    if (e->words.is_wide)
        drain_as(e, true, e->keeps_depths);
    else if (e->keeps_depths)
        drain_as(e, false, true);
    else
        drain_as(e, false, false);
}

static void shorten_chain(engine *e, size_t length) {
    while (e->chain.count > length)
        e->strands[e->chain.items[--e->chain.count].strand].place_in_chain = 0;
}

static void extend_chain(engine *e, uint32_t strand) {
    TC_PUSH(e->chain, (stuck_at){strand, e->strands[strand].cursor});
    e->strands[strand].place_in_chain = (uint32_t)e->chain.count;
}

/* Follows the waits from the chain's end until they close. Returns where the cycle begins. */
static size_t find_cycle(engine *e, uint32_t first_stuck) {
    if (!e->chain.count) extend_chain(e, first_stuck);
    for (;;) {
        const uint32_t next = tc_strand_of(e->graph, e->strands[TC_LAST(e->chain).strand].awaited);
        if (e->strands[next].place_in_chain) return e->strands[next].place_in_chain - 1;
        extend_chain(e, next);
    }
}

static void unpark(engine *e, uint32_t strand) {
    const tc_vertex first_parked = e->graph->vertex_count;
    const strand_state *own = &e->strands[strand];
    if (tc_word(e->words, own->awaited) == first_parked + strand)
        tc_set_word(e->words, own->awaited, own->displaced);
    else
        e->strands[own->displacer].displaced = own->displaced;
    if (own->displaced >= first_parked)
        e->strands[own->displaced - first_parked].displacer = own->displacer;
}

/* Drops the wait at which the strand is stuck. */
static void release(engine *e, uint32_t strand) {
    const tc_vertex first_parked = e->graph->vertex_count, vertex = e->strands[strand].cursor;
    unpark(e, strand);
    uint64_t word = tc_word(e->words, vertex);
    if (word < first_parked) {
        tc_set_word(e->words, vertex, TC_NO_WAIT);
    } else {
        while (e->strands[word - first_parked].displaced >= first_parked)
            word = e->strands[word - first_parked].displaced;
        e->strands[word - first_parked].displaced = TC_NO_WAIT;
    }
    if (e->keeps_depths) tc_graph_set_wait(e->graph, vertex, TC_NO_WAIT);
    make_ready(e, strand);
}

static bool has_moved(const engine *e, stuck_at stuck) {
    return e->strands[stuck.strand].cursor != stuck.vertex;
}

/* Lists the locations' vertices on the chain from `begin`, starting at the lowest location. */
static void list_cycle(engine *e, size_t begin) {
    const stuck_at *chain = e->chain.items;
    size_t lowest = begin;
    for (size_t i = begin; i < e->chain.count; i++)
        if (chain[i].strand < chain[lowest].strand) lowest = i;
    e->cycle.count = 0;
    size_t i = lowest;
    do {
        if (chain[i].strand < e->graph->location_count) TC_PUSH(e->cycle, chain[i]);
        if (++i == e->chain.count) i = begin;
    } while (i != lowest);
}

static void break_cycle(engine *e, uint32_t first_stuck, tc_cycles *cycles) {
    const size_t begin = find_cycle(e, first_stuck);
    list_cycle(e, begin);
    assert(e->cycle.count); /* Instances never wait for each other in a circle. */
    bool repeats = false;
    for (size_t i = 0; i < e->cycle.count; i++) {
        const stuck_at stuck = e->cycle.items[i];
        repeats |= e->last_on_cycle[stuck.strand] == stuck.vertex;
        e->last_on_cycle[stuck.strand] = stuck.vertex;
        if (cycles) TC_PUSH(cycles->vertices, stuck.vertex);
    }
    if (cycles) TC_PUSH(cycles->ends, cycles->vertices.count);
    const size_t released = repeats && e->cycle.count > TC_SHORT_CYCLE ? e->cycle.count : 1;
    for (size_t i = 0; i < released; i++)
        release(e, e->cycle.items[i].strand);
    drain(e);
    /* A strand moves only after the one that it waits for, so what is still stuck is a prefix. */
    size_t kept = begin;
    while (kept && has_moved(e, e->chain.items[kept - 1]))
        kept--;
    shorten_chain(e, kept);
}

static void run(engine e, tc_cycles *cycles) {
    const uint32_t strands = tc_strand_count(e.graph);
    const tc_vertex *starts = e.graph->starts.items;
    while (e.ready_mask < strands)
        e.ready_mask = 2 * e.ready_mask + 1;
    e.ready = TC_NEW(uint32_t, e.ready_mask + 1);
    e.strands = TC_NEW(strand_state, strands);
    e.last_on_cycle = TC_NEW(tc_vertex, e.graph->location_count);
    for (uint32_t strand = 0; strand < strands; strand++) {
        tc_set_word(e.words, starts[strand], passed_bit(e.words.is_wide) | 1);
        e.strands[strand].cursor = starts[strand] + 1;
        make_ready(&e, strand);
    }
    drain(&e);
    for (uint32_t location = 0; location < e.graph->location_count; location++)
        while (e.strands[location].cursor < starts[location + 1])
            break_cycle(&e, location, cycles);
    tc_free(e.strands);
    tc_free(e.ready);
    tc_free(e.last_on_cycle);
    TC_RELEASE(e.chain);
    TC_RELEASE(e.cycle);
}

void tc_graph_run(tc_graph *graph, tc_cycles *cycles) {
    run((engine){.graph = graph, .words = graph->waits}, cycles);
}

tc_words tc_find_depths(tc_graph *graph) {
    const bool is_wide = graph->waits.is_wide;
    const tc_words depths = tc_words_new(graph->vertex_count, is_wide);
    memcpy(depths.items, graph->waits.items, graph->vertex_count * tc_word_size(is_wide));
    run((engine){.graph = graph, .words = depths, .keeps_depths = true}, NULL);
#pragma omp parallel for schedule(static)
    for (tc_vertex vertex = 0; vertex < graph->vertex_count; vertex++)
        tc_set_word(depths, vertex, tc_word(depths, vertex) - passed_bit(is_wide));
    return depths;
}

void tc_cycles_free(tc_cycles *cycles) {
    TC_RELEASE(cycles->vertices);
    TC_RELEASE(cycles->ends);
}
