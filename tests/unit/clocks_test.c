/* Clock offsets and drift. script.h and outline.h explain the notation. */
#include "outline.h"
#include "timing/drift.h"
#include "timing/offsets.h"

static const tc_test_options no_tolerance = {.tolerance = -1};

/* `outline` is the finding's cause and its offsets in microseconds, as "clock-offset 1:-5000". */
static bool offsets_are(uint32_t ranks_per_node, const char *script, const char *outline) {
    tc_test_result *result = tc_test_check(
        tc_test_script_with((tc_test_setup){.ranks_per_node = ranks_per_node}, script),
        (tc_test_options){0});
    const tc_finding *finding = tc_test_finding(result, "receive-before-send");
    tc_arena arena = {0};
    const char *found = !finding ? "none" : finding->cause ? finding->cause : "no cause";
    for (int by_node = 0; finding && by_node <= (ranks_per_node > 0); by_node++) {
        const json_t *list = json_object_get(finding->details, by_node ? "nodes" : "offsets");
        for (size_t i = 0; i < json_array_size(list); i++) {
            const json_t *item = json_array_get(list, i);
            const char *clock =
                by_node ? json_string_value(json_object_get(item, "node"))
                        : tc_format(&arena, "%d",
                                    (int)json_integer_value(json_object_get(item, "rank")));
            found = tc_format(&arena, "%s %s:%.0f", found, clock,
                              1e6 * json_real_value(json_object_get(item, "seconds")));
        }
    }
    const bool agrees = tc_test_agrees(found, outline);
    tc_arena_free(&arena);
    tc_test_result_free(result);
    return agrees;
}

static bool clocks_are(const char *script, const char *outline) {
    return offsets_are(0, script, outline);
}

static void the_tolerance_makes_a_note(void) {
    CU_ASSERT(tc_test_gives("0: Send 1 at=1001 | 1: Recv 0",
                            "1001>1; (receive-before-send/clock-offset 1 at 1@1)"));
    CU_ASSERT(tc_test_gives("0: Send 1 at=1002 | 1: Recv 0",
                            "1002>1; receive-before-send/clock-offset 1 at 1@1"));
    CU_ASSERT(tc_test_trace_gives(tc_test_script("0: Send 1 at=2 | 1: Recv 0"), no_tolerance,
                                  "2>1; receive-before-send/clock-offset 1 at 1@1"));
    CU_ASSERT(
        tc_test_trace_gives(tc_test_script("0: Send 1 at=1 | 1: Recv 0"), no_tolerance, "1>1"));
}

static void an_offset_is_the_middle_of_its_range(void) {
    CU_ASSERT(clocks_are("0: Send 1; Recv 1 at=49 | 1: Recv 0 skew=5000 at=29; Send 0 at=40",
                         "clock-offset 1:-5010"));
    CU_ASSERT(clocks_are("0: Send 1; Recv 1 at=49 | 1: Recv 0 skew=-5000 at=29; Send 0 at=40",
                         "clock-offset 1:4990"));
}

static void an_open_range_gives_the_least_change(void) {
    CU_ASSERT(clocks_are("0: Send 1 | 1: Recv 0 skew=-5000 at=9", "clock-offset 1:4990"));
    CU_ASSERT(clocks_are("0: Recv 1 at=9 | 1: Send 0 skew=5000", "clock-offset 1:-4990"));
    CU_ASSERT(clocks_are("0: Send 1 | 1: Recv 0 skew=5000 at=9", "none"));
}

static void the_largest_set_is_the_reference(void) {
    CU_ASSERT(clocks_are("0: Barrier skew=5000 | 1: Barrier | 2: Barrier", "clock-offset 0:-5000"));
    CU_ASSERT(clocks_are("0: Barrier skew=5000 | 1: Barrier", "clock-offset 1:5000"));
    CU_ASSERT(clocks_are("0: Barrier skew=5000 | 1: Barrier skew=5000 | 2: Barrier | 3: Barrier",
                         "clock-offset 2:5000 3:5000"));
    CU_ASSERT(clocks_are("0: Barrier skew=5000 | 1: Barrier | 2: Barrier | 3: Barrier skew=-7000",
                         "clock-offset 0:-5000 3:7000"));
}

static void a_node_is_named_when_its_ranks_agree(void) {
    CU_ASSERT(offsets_are(2,
                          "0: Barrier | 1: Barrier | 2: Barrier skew=5000 | 3: Barrier skew=5000",
                          "clock-offset 2:-5000 3:-5000 node1:-5000"));
    CU_ASSERT(offsets_are(2, "0: Barrier | 1: Barrier | 2: Barrier skew=5000 | 3: Barrier",
                          "clock-offset 2:-5000"));
}

static void a_collective_shows_only_what_a_member_depends_on(void) {
    CU_ASSERT(clocks_are("0: Bcast 0 | 1: Bcast 0 | 2: Bcast 0 skew=-5000", "clock-offset 2:4999"));
    CU_ASSERT(clocks_are("0: Bcast 0 | 1: Bcast 0 | 2: Bcast 0 skew=5000", "none"));
    CU_ASSERT(
        clocks_are("0: Scatter 0 skew=5000 | 1: Scatter 0 | 2: Scatter 0", "clock-offset 0:-4999"));
    CU_ASSERT(
        clocks_are("0: Reduce 0 | 1: Reduce 0 | 2: Reduce 0 skew=5000", "clock-offset 2:-4999"));
    CU_ASSERT(clocks_are("0: Reduce 0 | 1: Reduce 0 | 2: Reduce 0 skew=-5000", "none"));
    CU_ASSERT(
        clocks_are("0: Gather 0 skew=-5000 | 1: Gather 0 | 2: Gather 0", "clock-offset 0:4999"));
    CU_ASSERT(clocks_are("0: Gatherv 0 skew=-5000 | 1: Gatherv 0 | 2: Gatherv 0", "none"));
    CU_ASSERT(
        clocks_are("0: Allreduce | 1: Allreduce skew=5000 | 2: Allreduce", "clock-offset 1:-5000"));
    CU_ASSERT(clocks_are(
        "0: Allreduce bytes=0 | 1: Allreduce bytes=0 skew=5000 | 2: Allreduce bytes=0", "none"));
    CU_ASSERT(
        clocks_are("0: Alltoall | 1: Alltoall skew=-5000 | 2: Alltoall", "clock-offset 1:5000"));
    CU_ASSERT(clocks_are("0: Alltoallv | 1: Alltoallv skew=-5000 | 2: Alltoallv", "none"));
    CU_ASSERT(clocks_are("0: Scan | 1: Scan | 2: Scan skew=-5000", "clock-offset 2:4999"));
    CU_ASSERT(clocks_are("0: Scan skew=-5000 | 1: Scan | 2: Scan skew=5000", "none"));
}

static void drift_is_what_no_constants_mend(void) {
    CU_ASSERT(clocks_are("0: Barrier; Barrier at=20000 | 1: Barrier; Barrier skew=5000 at=20000",
                         "clock-drift"));
    CU_ASSERT(clocks_are("0: Barrier; Barrier at=20000 | 1: Barrier skew=5000; Barrier at=20000",
                         "clock-offset 1:-5000"));
    CU_ASSERT(clocks_are("0: Send 1; Recv 1 at=20009 | 1: Recv 0 at=9; Send 0 skew=5000 at=20000",
                         "clock-drift"));
}

typedef enum { RING, HUB, BARRIERS } pattern;

static void meet(tc_test_trace *trace, uint32_t a, uint32_t b, uint32_t at) {
    tc_test_act(tc_test_rank(trace, a), "Sendrecv %u %u at=%u", b, b, at);
    tc_test_act(tc_test_rank(trace, b), "Sendrecv %u %u at=%u", a, a, at);
}

/* `only` is the one rank that drifts, or 0 for all. */
static bool drifting_ranks_are(pattern shape, uint32_t only, const char *expected) {
    enum { RANKS = 41 };
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = RANKS});
    for (uint32_t r = 0; r < RANKS; r++)
        tc_test_rank(trace, r)->drift = !only || r == only ? 0.001 * r : 0;
    for (uint32_t at = 1000; at < 3000000; at += 1000000)
        for (uint32_t r = 0; r < RANKS; r++)
            if (shape == BARRIERS)
                tc_test_act(tc_test_rank(trace, r), "Barrier at=%u", at);
            else if (r)
                meet(trace, shape == HUB ? 0 : r - 1, r, at + 10 * r);
    tc_test_result *result = tc_test_check(trace, no_tolerance);
    const tc_finding *finding = tc_test_finding(result, "receive-before-send");
    const char *ranks =
        finding ? json_string_value(json_object_get(finding->details, "drifting_ranks")) : NULL;
    const bool agrees = tc_test_agrees(ranks ? ranks : "none", expected);
    tc_test_result_free(result);
    return agrees;
}

static void all_clocks_that_drift_are_named(void) {
    for (pattern shape = RING; shape <= BARRIERS; shape++)
        CU_ASSERT(drifting_ranks_are(shape, 0, "0-40"));
    CU_ASSERT(drifting_ranks_are(RING, 7, "6-7"));
    CU_ASSERT(drifting_ranks_are(HUB, 7, "0,7"));
    CU_ASSERT(drifting_ranks_are(BARRIERS, 7, "0,7"));
}

static void jitter_does_not_turn_an_offset_into_drift(void) {
    CU_ASSERT(
        clocks_are("0: Barrier; Barrier at=20000 | 1: Barrier skew=5000; Barrier skew=4 at=20000",
                   "clock-offset 1:-5002"));
    CU_ASSERT(
        clocks_are("0: Barrier; Barrier at=20000 | 1: Barrier skew=5000; Barrier skew=400 at=20000",
                   "clock-drift"));
}

static void no_offset_mends_a_rank_against_itself(void) {
    CU_ASSERT(clocks_are("0: Bsend 0 at=5000 | 0: Recv 0", "no cause"));
}

enum { MOST = 7, NO_PATH = -1000000 };

/* longest[a][b] is the least that value[b] - value[a] can be. False if there is no solution. */
static bool floyd_warshall(const tc_constraints *system, int64_t longest[MOST][MOST]) {
    for (uint32_t a = 0; a < MOST; a++)
        for (uint32_t b = 0; b < MOST; b++)
            longest[a][b] = a == b ? 0 : NO_PATH;
    for (const tc_constraint *c = system->list.items; c < system->list.items + system->list.count;
         c++)
        longest[c->from][c->to] = TC_MAX(longest[c->from][c->to], c->weight);
    for (uint32_t k = 0; k < MOST; k++)
        for (uint32_t a = 0; a < MOST; a++)
            for (uint32_t b = 0; b < MOST; b++)
                if (longest[a][k] != NO_PATH && longest[k][b] != NO_PATH)
                    longest[a][b] = TC_MAX(longest[a][b], longest[a][k] + longest[k][b]);
    for (uint32_t a = 0; a < MOST; a++)
        if (longest[a][a] > 0) return false;
    return true;
}

/* The offsets are a solution, some are 0, and no other clock could have been 0 along with those. */
static bool is_good_solution(uint32_t clocks, const int64_t *offsets, int64_t longest[MOST][MOST]) {
    bool is_good = true;
    for (uint32_t b = 0; b < clocks; b++) {
        bool must_move = false;
        for (uint32_t a = 0; a < clocks; a++) {
            is_good &= offsets[b] - offsets[a] >= longest[a][b];
            must_move |= !offsets[a] && (longest[a][b] > 0 || longest[b][a] > 0);
        }
        is_good &= must_move == (offsets[b] != 0);
    }
    return is_good;
}

static void the_solver_agrees_with_floyd_warshall(void) {
    uint32_t solved = 0, refused = 0;
    for (uint64_t seed = 1; seed <= tc_test_scaled(5000); seed++) {
        uint64_t random = tc_mix(seed);
        tc_constraints system = {.variables = 2 + tc_test_random(&random, MOST - 1)};
        system.clocks = system.variables - tc_test_random(&random, system.variables / 2 + 1);
        int64_t truth[MOST], offsets[MOST] = {0}, longest[MOST][MOST];
        for (uint32_t v = 0; v < MOST; v++)
            truth[v] =
                tc_test_random(&random, 2) ? 0 : (int64_t)tc_test_random(&random, 2000) - 1000;
        for (uint32_t count = 1 + tc_test_random(&random, 20); count > 0; count--) {
            const uint32_t from = tc_test_random(&random, system.variables),
                           to = tc_test_random(&random, system.variables);
            const int64_t latency = (int64_t)tc_test_random(&random, 60) - (seed % 2 ? 0 : 15);
            TC_PUSH(system.list, (tc_constraint){from, to, truth[to] - truth[from] - latency});
        }
        tc_indices conflict = {0};
        const bool has_solution = tc_solve_offsets(&system, 0, offsets);
        tc_find_drifting(&system, 0, &conflict);
        /* A cycle among helpers alone, which no clock reaches, does not occur in a trace. */
        bool is_right =
            has_solution == floyd_warshall(&system, longest) || system.clocks < system.variables;
        if (floyd_warshall(&system, longest))
            is_right = has_solution && is_good_solution(system.clocks, offsets, longest);
        if (floyd_warshall(&system, longest)) is_right &= !conflict.count;
        for (size_t c = 0; c < conflict.count; c++)
            is_right &= longest[conflict.items[c]][conflict.items[c]] > 0;
        is_right &= has_solution || conflict.count || system.clocks < system.variables;
        if (!is_right) printf("\nseed %u", (unsigned)seed);
        CU_ASSERT(is_right);
        solved += has_solution;
        refused += !has_solution;
        TC_RELEASE(conflict);
        TC_RELEASE(system.list);
    }
    CU_ASSERT(solved > tc_test_scaled(1000) && refused > tc_test_scaled(500));
}

TC_TEST_MAIN(TC_TEST(the_tolerance_makes_a_note), TC_TEST(an_offset_is_the_middle_of_its_range),
             TC_TEST(an_open_range_gives_the_least_change),
             TC_TEST(the_largest_set_is_the_reference),
             TC_TEST(a_node_is_named_when_its_ranks_agree),
             TC_TEST(a_collective_shows_only_what_a_member_depends_on),
             TC_TEST(drift_is_what_no_constants_mend), TC_TEST(all_clocks_that_drift_are_named),
             TC_TEST(jitter_does_not_turn_an_offset_into_drift),
             TC_TEST(no_offset_mends_a_rank_against_itself),
             TC_TEST(the_solver_agrees_with_floyd_warshall))
