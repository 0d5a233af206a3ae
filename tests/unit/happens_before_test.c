/* Compares the answers about order with plain reachability on random graphs, and with what is known
 * of the ways in which programs make thousands of ranks wait for each other. */
#include "harness.h"
#include "replay/graph/graph.h"

#include <omp.h>
#include <string.h>

typedef struct {
    uint32_t count[TC_GAVE_UP + 1];
} tally;

static tally tally_of(const uint8_t *answers, size_t count) {
    tally all = {0};
    for (size_t q = 0; q < count; q++)
        all.count[answers[q]]++;
    return all;
}

typedef struct {
    uint32_t ranks, length, hubs;
    uint32_t questions;
    bool is_wide;
} random_setup;

/* The strands grow in a random order, and wait only for vertices that exist by then. */
static void grow(tc_graph *graph, random_setup setup, uint64_t *seed, tc_vertices *grown) {
    tc_vertex *ends = TC_NEW(tc_vertex, setup.ranks);
    for (uint32_t rank = 0; rank < setup.ranks; rank++)
        ends[rank] = tc_graph_add_location(graph, setup.length);
    tc_graph_clear_waits(graph);
    while (grown->count < graph->vertex_count - setup.ranks) {
        const uint32_t rank = tc_test_random(seed, setup.ranks),
                       other = tc_test_random(seed, rank < setup.hubs ? setup.ranks : setup.hubs);
        if (ends[rank] + 1 == graph->starts.items[rank + 1]) continue;
        tc_graph_set_wait(graph, ends[rank] + 1,
                          tc_test_random(seed, 3) ? ends[other] : TC_NO_WAIT);
        TC_PUSH(*grown, ++ends[rank]);
    }
    tc_free(ends);
}

/* With one vector clock for each vertex. */
static bool *reachability(const tc_graph *graph, random_setup setup, const tc_vertices *grown,
                          const tc_question *questions) {
    uint8_t *clocks = TC_NEW(uint8_t, graph->vertex_count * setup.ranks);
    for (size_t i = 0; i < grown->count; i++) {
        const tc_vertex vertex = grown->items[i];
        uint8_t *own = &clocks[vertex * setup.ranks];
        const uint8_t *before = own - setup.ranks,
                      *awaited = &clocks[tc_word(graph->waits, vertex) * setup.ranks];
        for (uint32_t rank = 0; rank < setup.ranks; rank++)
            own[rank] = TC_MAX(before[rank], awaited[rank]);
        own[vertex / setup.length] = (uint8_t)(vertex % setup.length);
    }
    bool *follows = TC_NEW(bool, setup.questions);
    for (uint32_t q = 0; q < setup.questions; q++)
        follows[q] =
            clocks[questions[q].later * setup.ranks + questions[q].earlier / setup.length] >=
            questions[q].earlier % setup.length;
    tc_free(clocks);
    return follows;
}

/* Gives the answers, to be freed, once it has checked that none is wrong. */
static uint8_t *answer_random_questions(random_setup setup, uint64_t seed) {
    tc_graph graph = {.waits.is_wide = setup.is_wide};
    tc_vertices grown = {0};
    grow(&graph, setup, &seed, &grown);
    tc_question *questions = TC_NEW(tc_question, setup.questions);
    for (uint32_t q = 0; q < setup.questions; q++) {
        questions[q].earlier = grown.items[tc_test_random(&seed, (uint32_t)grown.count)];
        questions[q].later = tc_test_random(&seed, (uint32_t)graph.vertex_count);
    }
    bool *follows = reachability(&graph, setup, &grown, questions);
    uint8_t *answers = TC_NEW(uint8_t, setup.questions);
    tc_graph_answer(&graph, questions, setup.questions, answers);
    uint32_t wrong = 0;
    for (uint32_t q = 0; q < setup.questions; q++)
        wrong += answers[q] == (follows[q] ? TC_NO : TC_YES);
    CU_ASSERT_EQUAL(wrong, 0);
    tc_free(follows);
    tc_free(questions);
    TC_RELEASE(grown);
    tc_graph_free(&graph);
    return answers;
}

static void small_graphs_are_answered_exactly(void) {
    for (uint32_t round = 0; round < tc_test_scaled(20); round++) {
        const random_setup setup = {60, 40, round % 2 ? 60 : 5, 2000, .is_wide = round % 4 < 2};
        uint8_t *answers = answer_random_questions(setup, 3 + round);
        const tally found = tally_of(answers, setup.questions);
        CU_ASSERT(found.count[TC_YES] && found.count[TC_NO] && !found.count[TC_GAVE_UP]);
        tc_free(answers);
    }
}

/* Random traffic leaves the sets nothing to share, so the first attempts run out of budget. */
static void random_traffic_is_answered_in_parts(void) {
    const random_setup setup = {700, 60, 700, 200000, .is_wide = true};
    uint8_t *answers = answer_random_questions(setup, 5);
    CU_ASSERT_EQUAL(tally_of(answers, setup.questions).count[TC_GAVE_UP], 0);
    tc_free(answers);
}

static void the_search_gives_up_alike_on_any_threads(void) {
    const random_setup setup = {200, 40, 200, .questions = 20000};
    const int threads = omp_get_max_threads();
    tc_graph_cap_search(20);
    omp_set_num_threads(1);
    uint8_t *alone = answer_random_questions(setup, 5);
    omp_set_num_threads(3);
    uint8_t *together = answer_random_questions(setup, 5);
    omp_set_num_threads(threads);
    tc_graph_cap_search(SIZE_MAX);
    CU_ASSERT_EQUAL(memcmp(alone, together, setup.questions), 0);
    CU_ASSERT(tally_of(alone, setup.questions).count[TC_GAVE_UP] > 0);
    tc_free(alone);
    tc_free(together);
}

enum { RANKS = 4096, MOST_VERTICES = 64, STEPS = 2 };

/* Each step has one exchange of messages, and then the waits that are tried. */
typedef struct {
    tc_vertex latest[RANKS];     /* By rank. */
    TC_ARRAY(tc_question) waits; /* Of `later` for `earlier`. */
    tc_graph graph;
    bool numbers_backward; /* The instances of one collective call. */
} program;

static void wait_for(program *p, uint32_t rank, tc_vertex target) {
    TC_PUSH(p->waits, (tc_question){target, ++p->latest[rank]});
    assert(p->latest[rank] % MOST_VERTICES);
}

/* Every rank receives at once, from the rank that is `shift` on and has the bits `flip` flipped. */
static void trade(program *p, uint32_t shift, uint32_t flip) {
    tc_vertex sent[RANKS];
    memcpy(sent, p->latest, sizeof sent);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        wait_for(p, rank, sent[((rank + shift) ^ flip) % RANKS]);
}

typedef enum { ALLREDUCE, REDUCE, BCAST } operation;

/* On each line of `count` ranks that are `stride` apart. */
static void collect(program *p, operation kind, uint32_t stride, uint32_t count, uint32_t lines) {
    for (uint32_t i = 0; i < lines; i++) {
        const uint32_t line = p->numbers_backward ? lines - 1 - i : i;
        const uint32_t root = line / stride * stride * count + line % stride;
        const uint32_t givers = kind == BCAST ? 1 : count, takers = kind == REDUCE ? 1 : count;
        tc_vertex vertex = tc_graph_add_instance(&p->graph, 1 + givers);
        for (uint32_t m = 0; m < givers; m++)
            TC_PUSH(p->waits, (tc_question){p->latest[root + m * stride], ++vertex});
        for (uint32_t m = 0; m < takers; m++)
            wait_for(p, root + m * stride, vertex);
    }
}

static void rows(program *p) {
    collect(p, ALLREDUCE, 1, 64, 64);
}

static void columns(program *p) {
    collect(p, ALLREDUCE, 64, 64, 64);
}

static void rows_then_columns(program *p) {
    rows(p);
    columns(p);
}

static void columns_then_rows(program *p) {
    columns(p);
    rows(p);
}

static void three_axes(program *p) {
    for (uint32_t stride = RANKS / 16; stride; stride /= 16)
        collect(p, ALLREDUCE, stride, 16, RANKS / 16);
}

static void reduce_then_bcast(program *p) {
    collect(p, REDUCE, 1, RANKS, 1);
    collect(p, BCAST, 1, RANKS, 1);
}

static void nodes_then_leaders(program *p) {
    collect(p, REDUCE, 1, 16, RANKS / 16);
    collect(p, ALLREDUCE, 16, RANKS / 16, 1);
    collect(p, BCAST, 1, 16, RANKS / 16);
}

static void tree(program *p) {
    for (uint32_t child = RANKS - 1; child; child--)
        wait_for(p, (child - 1) / 2, p->latest[child]);
    for (uint32_t child = 1; child < RANKS; child++)
        wait_for(p, child, p->latest[(child - 1) / 2]);
}

static void butterfly(program *p) {
    for (uint32_t bit = RANKS / 2; bit; bit /= 2)
        trade(p, 0, bit);
}

static void dissemination(program *p) {
    for (uint32_t distance = 1; distance < RANKS; distance *= 2)
        trade(p, distance, 0);
}

/* Even and odd ranks never meet. */
static void butterfly_without_last_round(program *p) {
    for (uint32_t bit = RANKS / 2; bit > 1; bit /= 2)
        trade(p, 0, bit);
}

static void bcast_then_reduce(program *p) {
    collect(p, BCAST, 1, RANKS, 1);
    collect(p, REDUCE, 1, RANKS, 1);
}

static void halo(program *p) {
    for (uint32_t distance = 1; distance < RANKS / 8; distance *= 8)
        trade(p, distance, 0);
}

/* Asks for each message whether it is received before its sender's next step. */
static tally ask_after(void (*end_step)(program *p)) {
    enum { TO_SENDER = 1365 };
    program *p = TC_NEW(program, 1);
    TC_ARRAY(tc_question) questions = {0};
    for (uint32_t rank = 0; rank < RANKS; rank++)
        p->latest[rank] = tc_graph_add_location(&p->graph, MOST_VERTICES);
    for (uint32_t step = 0; step < STEPS; step++) {
        trade(p, TO_SENDER, 0);
        for (uint32_t rank = 0; rank < RANKS; rank++)
            TC_PUSH(questions, (tc_question){.earlier = p->latest[rank]});
        end_step(p);
        for (uint32_t rank = 0; rank < RANKS; rank++)
            questions.items[step * RANKS + rank].later = p->latest[(rank + TO_SENDER) % RANKS];
    }
    tc_graph_clear_waits(&p->graph);
    for (size_t i = 0; i < p->waits.count; i++)
        tc_graph_set_wait(&p->graph, p->waits.items[i].later, p->waits.items[i].earlier);
    uint8_t answers[STEPS * RANKS];
    tc_graph_answer(&p->graph, questions.items, questions.count, answers);
    TC_RELEASE(questions);
    TC_RELEASE(p->waits);
    tc_graph_free(&p->graph);
    tc_free(p);
    return tally_of(answers, sizeof answers);
}

static void every_way_to_wait_for_all_is_proven(void) {
    CU_ASSERT_EQUAL(ask_after(rows_then_columns).count[TC_YES], STEPS * RANKS);
    CU_ASSERT_EQUAL(ask_after(columns_then_rows).count[TC_YES], STEPS * RANKS);
    CU_ASSERT_EQUAL(ask_after(three_axes).count[TC_YES], STEPS * RANKS);
    CU_ASSERT_EQUAL(ask_after(reduce_then_bcast).count[TC_YES], STEPS * RANKS);
    CU_ASSERT_EQUAL(ask_after(nodes_then_leaders).count[TC_YES], STEPS * RANKS);
    CU_ASSERT_EQUAL(ask_after(tree).count[TC_YES], STEPS * RANKS);
    CU_ASSERT_EQUAL(ask_after(butterfly).count[TC_YES], STEPS * RANKS);
    CU_ASSERT_EQUAL(ask_after(dissemination).count[TC_YES], STEPS * RANKS);
}

static void a_missing_order_is_proven_missing(void) {
    CU_ASSERT_EQUAL(ask_after(rows).count[TC_NO], STEPS * RANKS);
    CU_ASSERT_EQUAL(ask_after(columns).count[TC_NO], STEPS * RANKS);
    CU_ASSERT_EQUAL(ask_after(butterfly_without_last_round).count[TC_NO], STEPS * RANKS);
    CU_ASSERT_EQUAL(ask_after(halo).count[TC_NO], STEPS * RANKS);
    /* Only the root's messages are in order: the one it receives, and the one it sends. */
    CU_ASSERT_EQUAL(ask_after(bcast_then_reduce).count[TC_NO], STEPS * (RANKS - 2));
}

static void rows_then_columns_numbered_backward(program *p) {
    p->numbers_backward = true;
    rows_then_columns(p);
}

static void the_search_gives_up_alike_however_instances_are_numbered(void) {
    uint32_t partly_answered = 0;
    for (size_t budget = 64; budget < 1024; budget += budget / 2) {
        tc_graph_cap_search(budget);
        const tally forward = ask_after(rows_then_columns),
                    backward = ask_after(rows_then_columns_numbered_backward);
        CU_ASSERT_EQUAL(forward.count[TC_YES], backward.count[TC_YES]);
        CU_ASSERT_EQUAL(forward.count[TC_NO], 0);
        partly_answered += forward.count[TC_YES] && forward.count[TC_GAVE_UP];
    }
    tc_graph_cap_search(SIZE_MAX);
    CU_ASSERT(partly_answered);
}

TC_TEST_MAIN(TC_TEST(small_graphs_are_answered_exactly),
             TC_TEST(random_traffic_is_answered_in_parts),
             TC_TEST(the_search_gives_up_alike_on_any_threads),
             TC_TEST(the_search_gives_up_alike_however_instances_are_numbered),
             TC_TEST(every_way_to_wait_for_all_is_proven),
             TC_TEST(a_missing_order_is_proven_missing))
