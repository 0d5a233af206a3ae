/* Compares the wait graph's engine with a naive one that rescans every strand. */
#include "harness.h"
#include "replay/graph/graph.h"

#include <string.h>

enum { STRANDS = 8, LENGTH = 12, VERTICES = STRANDS * LENGTH };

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

TC_TEST_MAIN(TC_TEST(narrow_words_give_the_naive_cycles), TC_TEST(wide_words_give_the_naive_cycles))
