/* Random programs, stopped at some moment, against a search of all the ways to go on. */
#include "details.h"
#include "hanging_model.h"
#include "harness.h"

typedef struct {
    uint32_t stuck, in_findings; /* Ranks, as bits. */
    uint32_t deadlocks, other_faults;
} verdict;

static verdict check(const char *script) {
    tc_test_result *result =
        tc_test_check(tc_test_script_with((tc_test_setup){.creator = TC_TEST_OWN_RECORDER}, script),
                      (tc_test_options){0});
    const tc_facts *facts = &result->check.facts;
    verdict found = {0};
    for (size_t c = 0; c < facts->stuck.snapshot.calls.count; c++) {
        const tc_blocked_call *call = &facts->stuck.snapshot.calls.items[c];
        if (tc_call_is_stuck(&facts->stuck, call))
            found.stuck |= 1U << tc_process_of(&facts->trace, call->event.location);
    }
    for (size_t i = 0; i < result->report.findings.count; i++) {
        const tc_finding *finding = &result->report.findings.items[i];
        found.other_faults += finding->rule == &tc_rule_aborted_run ||
                              finding->rule->family == TC_PENDINGS ||
                              finding->rule->family == TC_COVERAGE;
        if (finding->rule != &tc_rule_deadlock) continue;
        found.deadlocks++;
        for (size_t r = 0; r < finding->rank_count; r++)
            found.in_findings |= 1U << finding->rank_list[r];
    }
    tc_test_result_free(result);
    return found;
}

/* Returns in how many runs a deadlock is reported. */
static uint32_t compare(tc_stop stop, uint32_t rounds) {
    uint32_t reported = 0;
    for (uint64_t seed = 0; seed < rounds; seed++) {
        tc_arena arena = {0};
        const tc_stopped_run run = tc_stop_random_program(seed * 3 + stop, stop, &arena);
        const verdict found = check(run.script);
        const bool is_real = !(found.stuck & ~run.doomed) && !(found.in_findings & ~found.stuck);
        const bool is_one_fault =
            found.stuck ? found.deadlocks && !found.other_faults : !found.deadlocks;
        const bool is_whole = stop != TC_STOP_AT_REST || found.stuck == run.blocked;
        if (!is_real || !is_one_fault || !is_whole)
            printf("\n    seed %llu: blocked %x, doomed %x, stuck %x, %u other findings\n    %s",
                   (unsigned long long)seed, run.blocked, run.doomed, found.stuck,
                   found.other_faults, run.script);
        tc_arena_free(&arena);
        CU_ASSERT_FATAL(is_real && is_one_fault && is_whole);
        reported += found.deadlocks > 0;
    }
    return reported;
}

static void at_rest_every_blocked_rank_is_reported(void) {
    const uint32_t rounds = tc_test_scaled(200), reported = compare(TC_STOP_AT_REST, rounds);
    CU_ASSERT(reported > rounds / 5 && reported < rounds);
}

static void no_rank_that_a_slow_one_could_free_is_reported(void) {
    const uint32_t rounds = tc_test_scaled(200);
    CU_ASSERT(compare(TC_STOP_COMPUTING, rounds) > rounds / 20);
}

static void at_any_moment_only_what_no_mpi_could_finish_is_reported(void) {
    const uint32_t rounds = tc_test_scaled(200);
    CU_ASSERT(compare(TC_STOP_SUDDENLY, rounds) > rounds / 50);
}

TC_TEST_MAIN(TC_TEST(at_rest_every_blocked_rank_is_reported),
             TC_TEST(no_rank_that_a_slow_one_could_free_is_reported),
             TC_TEST(at_any_moment_only_what_no_mpi_could_finish_is_reported))
