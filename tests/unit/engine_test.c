/* Compares the wait graph's engine with a naive one that rescans every strand. */
#include "harness.h"
#include "replay/graph/graph.h"

#include <string.h>

/* So few strands that every cycle is short. */
enum { STRANDS = TC_SHORT_CYCLE, LENGTH = 12, VERTICES = STRANDS * LENGTH };

typedef struct {
    tc_vertex targets[VERTICES], cursors[STRANDS];
} naive_graph;

static bool is_done(const naive_graph *naive, uint32_t strand) {
    return naive->cursors[strand] == (strand + 1) * LENGTH;
}

static uint32_t awaited_strand(const naive_graph *naive, uint32_t strand) {
    return (uint32_t)(naive->targets[naive->cursors[strand]] / LENGTH);
}

static void pass_what_can(naive_graph *naive) {
    for (uint32_t round = 0; round < VERTICES; round++)
        for (uint32_t s = 0; s < STRANDS; s++)
            if (!is_done(naive, s) &&
                naive->targets[naive->cursors[s]] < naive->cursors[awaited_strand(naive, s)])
                naive->cursors[s]++;
}

static void break_cycle(naive_graph *naive, uint32_t stuck, tc_cycles *cycles) {
    uint32_t lowest = STRANDS;
    for (uint32_t step = 0; step < 2 * STRANDS; step++, stuck = awaited_strand(naive, stuck))
        if (step >= STRANDS) lowest = TC_MIN(lowest, stuck);
    stuck = lowest;
    do
        TC_PUSH(cycles->vertices, naive->cursors[stuck]);
    while ((stuck = awaited_strand(naive, stuck)) != lowest);
    TC_PUSH(cycles->ends, cycles->vertices.count);
    naive->targets[naive->cursors[lowest]] = TC_NO_WAIT;
}

static tc_cycles run_naively(naive_graph naive) {
    tc_cycles cycles = {0};
    for (uint32_t s = 0; s < STRANDS; s++)
        naive.cursors[s] = s * LENGTH + 1;
    for (uint32_t s = 0; s < STRANDS; s++)
        for (pass_what_can(&naive); !is_done(&naive, s); pass_what_can(&naive))
            break_cycle(&naive, s, &cycles);
    return cycles;
}

static bool are_same(const tc_cycles *a, const tc_cycles *b) {
    if (a->ends.count != b->ends.count || a->vertices.count != b->vertices.count) return false;
    return !a->ends.count ||
           (!memcmp(a->ends.items, b->ends.items, a->ends.count * sizeof(size_t)) &&
            !memcmp(a->vertices.items, b->vertices.items, a->vertices.count * sizeof(tc_vertex)));
}

/* With few distinct targets, many strands park on one vertex. */
static void compare_on_random_graphs(bool is_wide) {
    uint64_t seed = 11, found = 0, wrong = 0;
    tc_graph graph = {.waits.is_wide = is_wide};
    for (uint32_t s = 0; s < STRANDS; s++)
        tc_graph_add_location(&graph, LENGTH);
    for (uint32_t round = 0; round < tc_test_scaled(500); round++) {
        naive_graph naive = {0};
        const uint32_t spacing = 1 + round % 17;
        tc_graph_clear_waits(&graph);
        for (tc_vertex vertex = 0; vertex < VERTICES; vertex++) {
            if (vertex % LENGTH == 0 || tc_test_random(&seed, 3) == 0) continue;
            naive.targets[vertex] = tc_test_random(&seed, VERTICES) / spacing * spacing;
            tc_graph_set_wait(&graph, vertex, naive.targets[vertex]);
        }
        tc_cycles cycles = {0}, expected = run_naively(naive);
        tc_graph_run(&graph, &cycles);
        wrong += !are_same(&cycles, &expected);
        found += cycles.ends.count;
        tc_cycles_free(&cycles);
        tc_cycles_free(&expected);
    }
    CU_ASSERT_EQUAL(graph.waits.is_wide, is_wide);
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(found > 500);
    tc_graph_free(&graph);
}

static void narrow_words_give_the_naive_cycles(void) {
    compare_on_random_graphs(false);
}

static void wide_words_give_the_naive_cycles(void) {
    compare_on_random_graphs(true);
}

/* Vertex k of a rank sends to the k-th rank after it, and vertex `ranks` - 1 + k receives from the
 * k-th before it. */
static void link_all_to_all(tc_graph *graph, uint32_t ranks, const bool *is_dropped) {
    const uint32_t length = 2 * ranks - 1;
    tc_graph_clear_waits(graph);
    for (uint32_t rank = 0; rank < ranks; rank++)
        for (uint32_t k = 1; k < ranks; k++) {
            const tc_vertex send = rank * length + k,
                            receive = (rank + k) % ranks * length + ranks - 1 + k;
            if (!is_dropped[send]) tc_graph_set_wait(graph, send, receive - 1);
            if (!is_dropped[receive]) tc_graph_set_wait(graph, receive, send - 1);
        }
}

static void all_to_all_lists_each_wait_a_few_times(void) {
    enum { RANKS = 200 };
    tc_graph graph = {0};
    for (uint32_t rank = 0; rank < RANKS; rank++)
        tc_graph_add_location(&graph, 2 * RANKS - 1);
    bool *is_listed = TC_NEW(bool, graph.vertex_count);
    tc_cycles cycles = {0}, left = {0};
    link_all_to_all(&graph, RANKS, is_listed);
    tc_graph_run(&graph, &cycles);
    CU_ASSERT_FATAL(cycles.ends.count > 0);
    CU_ASSERT_EQUAL(cycles.ends.items[0], RANKS);
    CU_ASSERT(cycles.vertices.count <= 3 * graph.vertex_count);

    /* No wait was dropped without being listed. */
    for (size_t i = 0; i < cycles.vertices.count; i++)
        is_listed[cycles.vertices.items[i]] = true;
    link_all_to_all(&graph, RANKS, is_listed);
    tc_graph_run(&graph, &left);
    CU_ASSERT_EQUAL(left.ends.count, 0);
    tc_free(is_listed);
    tc_cycles_free(&cycles);
    tc_cycles_free(&left);
    tc_graph_free(&graph);
}

/* All ranks first send to the next. Rank 0 does so three times. */
static size_t cycles_in_ring(uint32_t ranks) {
    enum { SENDS = 3, RECEIVE = SENDS + 1, ROW = RECEIVE + 1 };
    tc_graph graph = {0};
    for (uint32_t rank = 0; rank < ranks; rank++)
        tc_graph_add_location(&graph, ROW);
    tc_graph_clear_waits(&graph);
    for (uint32_t rank = 0; rank < ranks; rank++)
        for (uint32_t send = 1; send <= (rank ? 1 : SENDS); send++)
            tc_graph_set_wait(&graph, rank * ROW + send, (rank + 1) % ranks * ROW + RECEIVE);
    tc_cycles cycles = {0};
    tc_graph_run(&graph, &cycles);
    const size_t count = cycles.ends.count;
    tc_cycles_free(&cycles);
    tc_graph_free(&graph);
    return count;
}

static void only_a_short_cycle_is_found_a_third_time(void) {
    CU_ASSERT_EQUAL(cycles_in_ring(TC_SHORT_CYCLE), 3);
    CU_ASSERT_EQUAL(cycles_in_ring(TC_SHORT_CYCLE + 1), 2);
}

TC_TEST_MAIN(TC_TEST(all_to_all_lists_each_wait_a_few_times),
             TC_TEST(only_a_short_cycle_is_found_a_third_time),
             TC_TEST(narrow_words_give_the_naive_cycles), TC_TEST(wide_words_give_the_naive_cycles))
