/* Compares the searches with plain reachability, on graphs large enough to use up their budgets. */
#include "harness.h"
#include "replay/graph/graph.h"

enum { STRANDS = 60, LENGTH = 40, NODES = STRANDS * LENGTH, QUESTIONS = 2000 };

/* By node and strand: the latest node there that it follows, or 0. */
static uint32_t latest[NODES][STRANDS];

/* The strands grow in a random order, and wait only for nodes that exist by then. */
static void grow(tc_graph *graph, uint64_t *seed, uint32_t hubs) {
    uint32_t ends[STRANDS];
    for (uint32_t strand = 0; strand < STRANDS; strand++) {
        ends[strand] = (uint32_t)tc_graph_add_location(graph, LENGTH);
    }
    tc_graph_clear_waits(graph);
    for (uint32_t left = NODES - STRANDS; left;) {
        const uint32_t strand = tc_test_random(seed, STRANDS),
                       other = tc_test_random(seed, strand < hubs ? STRANDS : hubs);
        if (ends[strand] % LENGTH == LENGTH - 1) continue;
        const uint32_t target = tc_test_random(seed, 3) ? ends[other] : TC_NO_WAIT,
                       node = ++ends[strand];
        tc_graph_set_wait(graph, node, target);
        for (uint32_t s = 0; s < STRANDS; s++)
            latest[node][s] = TC_MAX(latest[node - 1][s], latest[target][s]);
        latest[node][strand] = node;
        left--;
    }
}

static void answers_agree_with_reachability(void) {
    uint64_t seed = 3;
    uint32_t counts[TC_GAVE_UP + 1] = {0}, wrong = 0, unproven = 0;
    for (uint32_t round = 0; round < tc_test_scaled(20); round++) {
        tc_graph graph = {0};
        grow(&graph, &seed, round % 2 ? STRANDS : 5);
        tc_question questions[QUESTIONS];
        uint8_t answers[QUESTIONS];
        for (uint32_t q = 0; q < QUESTIONS; q++) {
            questions[q].earlier = tc_test_random(&seed, NODES) | 1; /* Not a first node. */
            questions[q].later = tc_test_random(&seed, NODES);
        }
        tc_graph_answer(&graph, questions, QUESTIONS, answers);
        for (uint32_t q = 0; q < QUESTIONS; q++) {
            const bool follows =
                latest[questions[q].later][questions[q].earlier / LENGTH] >= questions[q].earlier;
            counts[answers[q]]++;
            wrong += answers[q] == (follows ? TC_NO : TC_YES);
            unproven += follows && answers[q] == TC_GAVE_UP;
        }
        tc_graph_free(&graph);
    }
    printf("%u yes, %u no, %u open, of which %u true ", counts[TC_YES], counts[TC_NO],
           counts[TC_GAVE_UP], unproven);
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(counts[TC_YES] && counts[TC_NO] && counts[TC_GAVE_UP]);
    CU_ASSERT(unproven * 20 <= counts[TC_YES]);
}

TC_TEST_MAIN(TC_TEST(answers_agree_with_reachability))
