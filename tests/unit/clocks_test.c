/* Clock offsets and drift. timeline.h explains the notation. */
#include "timeline.h"
#include "timing/offsets.h"

#include <stdlib.h>
#include <string.h>

/* `expected` is the finding's cause and its offsets in microseconds, as "clock-offset 1:-5000". */
static void expect_clocks(const char *expected, tc_test_timeline script, unsigned line) {
    tc_test_result *result = tc_test_run_timeline(script);
    const tc_finding *finding = tc_test_finding(result, "receive-before-send");
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fputs(!finding ? "none" : finding->cause ? finding->cause : "no cause", out);
    for (int by_node = 0; finding && by_node <= (script.ranks_per_node > 0); by_node++) {
        const json_t *list = json_object_get(finding->details, by_node ? "nodes" : "offsets");
        for (size_t i = 0; i < json_array_size(list); i++) {
            const json_t *item = json_array_get(list, i);
            if (by_node)
                fprintf(out, " %s", json_string_value(json_object_get(item, "node")));
            else
                fprintf(out, " %d", (int)json_integer_value(json_object_get(item, "rank")));
            fprintf(out, ":%.0f", 1e6 * json_real_value(json_object_get(item, "seconds")));
        }
    }
    fclose(out);
    if (strcmp(text, expected) != 0) printf("\nline %u got: %s\n", line, text);
    CU_assertImplementation(strcmp(text, expected) == 0, line, expected, __FILE__, "", CU_FALSE);
    free(text);
    tc_test_result_free(result);
}

#define CLOCKS(expected, ...)                                                                      \
    expect_clocks(expected, (tc_test_timeline){.ranks = {__VA_ARGS__}}, __LINE__)

static void the_tolerance_makes_a_note(void) {
    TC_EXPECT_RANKS("1001>1; (receive-before-send/clock-offset 1 at 1@1)", "@1001 s1", "r0");
    TC_EXPECT_RANKS("1002>1; receive-before-send/clock-offset 1 at 1@1", "@1002 s1", "r0");
    TC_EXPECT_TIMELINE("2>1; receive-before-send/clock-offset 1 at 1@1", .ranks = {"@2 s1", "r0"},
                       .options.tolerance = -1);
    TC_EXPECT_TIMELINE("1>1", .ranks = {"@1 s1", "r0"}, .options.tolerance = -1);
}

static void an_offset_is_the_middle_of_its_range(void) {
    CLOCKS("clock-offset 1:-5010", "s1 @49 r1", "+5000 @29 r0 @40 s0");
    CLOCKS("clock-offset 1:4990", "s1 @49 r1", "-5000 @29 r0 @40 s0");
}

static void an_open_range_gives_the_least_change(void) {
    CLOCKS("clock-offset 1:4990", "s1", "-5000 @9 r0");
    CLOCKS("clock-offset 1:-4990", "@9 r1", "+5000 s0");
    CLOCKS("none", "s1", "+5000 @9 r0");
}

static void the_largest_set_is_the_reference(void) {
    CLOCKS("clock-offset 0:-5000", "+5000 c0", "c0", "c0");
    CLOCKS("clock-offset 1:5000", "+5000 c0", "c0");
    CLOCKS("clock-offset 2:5000 3:5000", "+5000 c0", "+5000 c0", "c0", "c0");
    CLOCKS("clock-offset 0:-5000 3:7000", "+5000 c0", "c0", "c0", "-7000 c0");
}

static void a_node_is_named_when_its_ranks_agree(void) {
    expect_clocks(
        "clock-offset 2:-5000 3:-5000 node1:-5000",
        (tc_test_timeline){.ranks = {"c0", "c0", "+5000 c0", "+5000 c0"}, .ranks_per_node = 2},
        __LINE__);
    expect_clocks("clock-offset 2:-5000",
                  (tc_test_timeline){.ranks = {"c0", "c0", "+5000 c0", "c0"}, .ranks_per_node = 2},
                  __LINE__);
}

/* The operations are 1 broadcast, 2 gather, 3 gatherv, 4 scatter, 8 all-to-all, 9 its v form,
 * 11 allreduce, 12 reduce and 14 scan. */
static void a_collective_shows_only_what_a_member_depends_on(void) {
    CLOCKS("clock-offset 2:4999", "c1^0", "c1^0", "-5000 c1^0");
    CLOCKS("none", "c1^0", "c1^0", "+5000 c1^0");
    CLOCKS("clock-offset 0:-4999", "+5000 c4^0", "c4^0", "c4^0");
    CLOCKS("clock-offset 2:-4999", "c12^0", "c12^0", "+5000 c12^0");
    CLOCKS("none", "c12^0", "c12^0", "-5000 c12^0");
    CLOCKS("clock-offset 0:4999", "-5000 c2^0", "c2^0", "c2^0");
    CLOCKS("none", "-5000 c3^0", "c3^0", "c3^0");
    CLOCKS("clock-offset 1:-5000", "c11", "+5000 c11", "c11");
    CLOCKS("none", "c11:0", "+5000 c11:0", "c11:0");
    CLOCKS("clock-offset 1:5000", "c8", "-5000 c8", "c8");
    CLOCKS("none", "c9", "-5000 c9", "c9");
    CLOCKS("clock-offset 2:4999", "c14", "c14", "-5000 c14");
    CLOCKS("none", "-5000 c14", "c14", "+5000 c14");
}

static void drift_is_what_no_constants_mend(void) {
    CLOCKS("clock-drift", "c0 @20000 c0", "c0 +5000 @20000 c0");
    CLOCKS("clock-offset 1:-5000", "c0 @20000 c0", "+5000 c0 @20000 c0");
    CLOCKS("clock-drift", "s1 @20009 r1", "@9 r0 +5000 @20000 s0");
}

static void jitter_does_not_turn_an_offset_into_drift(void) {
    CLOCKS("clock-offset 1:-5002", "c0 @20000 c0", "+5000 c0 +4 @20000 c0");
    CLOCKS("clock-drift", "c0 @20000 c0", "+5000 c0 +400 @20000 c0");
}

static void no_offset_mends_a_rank_against_itself(void) {
    CLOCKS("no cause", "@5000 b0 | r0");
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
    for (uint64_t seed = 1; seed <= 5000; seed++) {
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
        const bool has_solution = tc_solve_offsets(&system, 0, offsets, &conflict);
        /* A cycle among helpers alone, which no clock reaches, does not occur in a trace. */
        bool is_right =
            has_solution == floyd_warshall(&system, longest) || system.clocks < system.variables;
        if (floyd_warshall(&system, longest))
            is_right = has_solution && is_good_solution(system.clocks, offsets, longest);
        for (size_t c = 0; c < conflict.count; c++)
            is_right &= longest[conflict.items[c]][conflict.items[c]] > 0;
        if (!is_right) printf("\nseed %u", (unsigned)seed);
        CU_ASSERT(is_right);
        solved += has_solution;
        refused += !has_solution;
        TC_RELEASE(conflict);
        TC_RELEASE(system.list);
    }
    CU_ASSERT(solved > 1000 && refused > 500);
}

TC_TEST_MAIN(TC_TEST(the_tolerance_makes_a_note), TC_TEST(an_offset_is_the_middle_of_its_range),
             TC_TEST(an_open_range_gives_the_least_change),
             TC_TEST(the_largest_set_is_the_reference),
             TC_TEST(a_node_is_named_when_its_ranks_agree),
             TC_TEST(a_collective_shows_only_what_a_member_depends_on),
             TC_TEST(drift_is_what_no_constants_mend),
             TC_TEST(jitter_does_not_turn_an_offset_into_drift),
             TC_TEST(no_offset_mends_a_rank_against_itself),
             TC_TEST(the_solver_agrees_with_floyd_warshall))
