/* The rules about one-sided calls: their epochs, their ranges, their types and their conflicts. */
#include "outline.h"
#include "window_script.h"

#include <string.h>

static bool yields(const char *script, const char *outline) {
    return tc_test_trace_yields(tc_test_window_script(script), (tc_test_options){0}, outline);
}

/* Ranks 0 to 2 make these calls between two fences, on windows of 10 integers. */
static bool fenced(const char *first, const char *second, const char *outline) {
    tc_arena arena = {0};
    const bool agrees = yields(tc_format(&arena,
                                         "0: Win_create 40 4; Win_fence; %s; Win_fence | 1: "
                                         "Win_create 40 4; Win_fence; %s; Win_fence |"
                                         "2: Win_create 40 4; Win_fence; Win_fence",
                                         first, second),
                               outline);
    tc_arena_free(&arena);
    return agrees;
}

/* Rank 0 makes these calls, and ranks 1 and 2 only have windows. */
static bool alone(const char *calls, const char *outline) {
    tc_arena arena = {0};
    const bool agrees =
        yields(tc_format(&arena, "0: Win_create 40 4; %s | 1: Win_create 40 4 | 2: Win_create 40 4",
                         calls),
               outline);
    tc_arena_free(&arena);
    return agrees;
}

/* Every other integer, and the same with an extent of one integer. */
#define STRIDED " mpi_target_layout=12+0+12+0+4+8+4"
#define COLUMN " mpi_target_layout=4+0+24+0+4+20+4"

static void an_access_must_lie_in_the_targets_window(void) {
    CU_ASSERT(fenced("Put 2 8 2", "", ""));
    CU_ASSERT(fenced("Put 2 8 3", "", "access-out-of-range 1 on 0"));
    CU_ASSERT(fenced("Get 2 7 1 8" STRIDED, "", ""));
    CU_ASSERT(fenced("Get 2 8 1 8" STRIDED, "", "access-out-of-range 1 on 0"));
    CU_ASSERT(fenced("Put 2 1 2 8 mpi_target_layout=-4+0+4+0+4", "", ""));
    CU_ASSERT(fenced("Put 2 0 2 8 mpi_target_layout=-4+0+4+0+4", "", "access-out-of-range 1 on 0"));
    CU_ASSERT(fenced("Put 2 99 0", "", ""));
    CU_ASSERT(fenced("Put 2 4611686018427387904", "", "access-out-of-range 1 on 0"));
    CU_ASSERT(fenced("Put 2 99 mpi_target_layout=junk", "", ""));
}

static void the_unit_and_the_size_are_the_targets(void) {
    CU_ASSERT(
        yields("0: Win_create 4 8; Win_lock 1; Put 1 8; Win_unlock 1 | 1: Win_create 12 1", ""));
    CU_ASSERT(yields("0: Win_create 99 1; Win_lock 1; Put 1 8; Win_unlock 1 | 1: Win_create 12 2",
                     "access-out-of-range 1 on 0"));
}

static bool dynamic(const char *transfer, const char *target, const char *outline) {
    tc_arena arena = {0};
    const bool agrees = yields(
        tc_format(
            &arena,
            "0: Win_create; Wait; Wait; Wait; Win_lock 1; %s; Win_unlock 1 | 1: Win_create; %s",
            transfer, target),
        outline);
    tc_arena_free(&arena);
    return agrees;
}

static void a_dynamic_window_has_what_is_attached(void) {
    static const char missed[] = "access-out-of-range/not-attached 1 on 0";
    CU_ASSERT(dynamic("Put 1 1004 2", "Win_attach 1000 12", ""));
    CU_ASSERT(dynamic("Put 1 1004 3", "Win_attach 1000 12", missed));
    CU_ASSERT(dynamic("Put 1 1004 3", "Win_attach 1000 12; Win_attach 1012 4", ""));
    CU_ASSERT(dynamic("Put 1 1000 1 8" STRIDED, "Win_attach 1000 4; Win_attach 1008 4", ""));
    CU_ASSERT(dynamic("Put 1 1000 2 16" STRIDED, "Win_attach 1000 4; Win_attach 1008 8", missed));
    CU_ASSERT(dynamic("Put 1 1000", "Win_attach 1000 4; Win_detach 1000",
                      "access-out-of-range/detached 1 on 0"));
    CU_ASSERT(dynamic("Put 1 1000", "Win_attach 1000 4; Win_detach 1000; Win_attach 1000 4", ""));
    CU_ASSERT(dynamic("Put 1 1000",
                      "Win_attach 1000 4; Wait; Wait; Wait; Wait; Wait; Win_detach 1000", ""));
}

static void a_transfer_needs_an_epoch(void) {
    CU_ASSERT(alone("Win_lock 1; Put 1 0; Win_unlock 1", ""));
    CU_ASSERT(alone("Put 1 0", "epoch-violation/no-epoch 1 on 0"));
    CU_ASSERT(alone("Put 1 0; Win_flush 1; Win_unlock 1", "epoch-violation/no-epoch 1 on 0"));
    CU_ASSERT(alone("Win_lock 1; Win_unlock 1; Get 1 0", "epoch-violation/no-epoch 1 on 0"));
    CU_ASSERT(alone("Win_lock 1; Put 2 0; Win_unlock 1", "epoch-violation/other-target 1 on 0"));
    CU_ASSERT(alone("Win_lock_all; Rput 2 0; Wait; Win_unlock_all", ""));
    CU_ASSERT(alone("Win_start 1 2; Put 2 0; Win_complete", ""));
    CU_ASSERT(alone("Win_start 1; Put 2 0; Win_complete", "epoch-violation/other-target 1 on 0"));
    CU_ASSERT(fenced("Rput 2 0; Wait", "", "epoch-violation/not-locked 1 on 0"));
}

static void epochs_begin_and_end_in_turn(void) {
    static const char overlap[] = "epoch-violation/overlap 1 on 0",
                      not_begun[] = "epoch-violation/not-begun 1 on 0";
    CU_ASSERT(alone("Win_lock 1; Win_lock 2; Win_flush_all; Win_unlock 1; Win_unlock 2", ""));
    CU_ASSERT(alone("Win_lock 1; Win_lock 1; Win_unlock 1; Win_unlock 1", overlap));
    CU_ASSERT(alone("Win_lock 1; Win_lock_all; Win_unlock_all; Win_unlock 1", overlap));
    CU_ASSERT(alone("Win_start 1; Win_lock 2; Win_unlock 2; Win_complete", overlap));
    CU_ASSERT(alone("Win_post 1; Win_start 1; Put 1 0; Win_complete; Win_wait", ""));
    CU_ASSERT(alone("Win_lock 1; Win_unlock 1; Win_unlock 1", not_begun));
    CU_ASSERT(alone("Win_lock 1; Win_flush 2; Win_unlock 1", not_begun));
    CU_ASSERT(alone("Win_post 1; Win_lock 1; Win_unlock 1; Win_complete; Win_wait", not_begun));
    CU_ASSERT(fenced("Win_lock 2; Put 2 0; Win_unlock 2", "", ""));
    CU_ASSERT(fenced("Put 2 0; Win_lock 1; Win_unlock 1", "", overlap));
    CU_ASSERT(yields("0: Win_create 4 1; Win_lock 0; Win_fence; Win_unlock 0", overlap));
    CU_ASSERT(yields("0: Win_create 4 1; Win_fence; Win_post 0; Win_wait; Win_free", ""));
    CU_ASSERT(yields("0: Win_create 4 1; Win_fence; Win_post 0; Win_free",
                     "epoch-violation/not-ended 1 on 0"));
}

#define ASSERTS(mode) " mpi_assertions=MPI_MODE_" mode

static void an_assertion_must_hold(void) {
    CU_ASSERT(yields("0: Win_create 4 1; Win_fence" ASSERTS(
                         "NOPRECEDE") "; Put 0 0; Win_fence" ASSERTS("NOSUCCEED"),
                     ""));
    CU_ASSERT(yields("0: Win_create 4 1; Win_fence; Put 0 0; Win_fence" ASSERTS("NOPRECEDE"),
                     "epoch-violation/false-noprecede 1 on 0"));
    CU_ASSERT(yields("0: Win_create 4 1; Win_fence" ASSERTS("NOSUCCEED") "; Put 0 0; Win_fence",
                     "epoch-violation/false-nosucceed 1 on 0"));
    CU_ASSERT(yields("0: Win_create 4 1; Win_start 1; Get 1 0; Win_complete |"
                     "1: Win_create 4 1; Win_post 0" ASSERTS("NOPUT") "; Win_wait",
                     ""));
    CU_ASSERT(yields("0: Win_create 4 1; Win_start 1; Put 1 0; Win_complete |"
                     "1: Win_create 4 1; Win_post 0" ASSERTS("NOPUT") "; Win_wait",
                     "epoch-violation/false-noput 1 on 0"));
}

static void transfers_of_one_epoch_must_not_share_a_written_byte(void) {
    static const char conflict[] = "access-conflict 1 on 1";
    CU_ASSERT(fenced("Put 2 0 2", "Put 2 2 2", ""));
    CU_ASSERT(fenced("Put 2 0 3", "Put 2 2 2", conflict));
    CU_ASSERT(fenced("Put 2 0 3", "Put 0 2 2", ""));
    CU_ASSERT(fenced("Put 2 0 3 8", "Put 2 2 2", ""));
    CU_ASSERT(fenced("Get 2 0", "Get 2 0", ""));
    CU_ASSERT(fenced("Accumulate 2 0", "Accumulate 2 0", ""));
    CU_ASSERT(fenced("Accumulate 2 0", "Get 2 0", conflict));
    CU_ASSERT(fenced("Get_accumulate 2 0 mpi_operator=MPI_NO_OP", "Get 2 0", ""));
    CU_ASSERT(fenced("Put 2 0 2 16" COLUMN, "Put 2 2 3 24" COLUMN, ""));
    CU_ASSERT(fenced("Put 2 0 3 24" COLUMN, "Put 2 2 3 24" COLUMN, conflict));
}

static void a_post_is_one_epoch_for_all_its_origins(void) {
#define ORIGINS                                                                                    \
    "0: Win_create 4 1; Win_start 2; Put 2 0; Win_complete | 1: Win_create 4 1; Win_start 2; Put " \
    "2 0; Win_complete |"
    CU_ASSERT(yields(ORIGINS "2: Win_create 4 1; Win_post 0; Win_wait; Win_post 1; Win_wait", ""));
    CU_ASSERT(
        yields(ORIGINS "2: Win_create 4 1; Win_post 0 1; Win_wait", "access-conflict 1 on 1"));
}

static void under_a_lock_a_flush_orders_transfers(void) {
    static const char conflict[] = "access-conflict 1 on 0";
    CU_ASSERT(alone("Win_lock 1; Put 1 0; Win_flush 1; Get 1 0; Win_unlock 1", ""));
    CU_ASSERT(alone("Win_lock 1; Put 1 0; Win_flush_local 1; Get 1 0; Win_unlock 1", conflict));
    CU_ASSERT(alone("Win_lock_all; Put 1 0; Win_flush 2; Get 1 0; Win_unlock_all", conflict));
    CU_ASSERT(alone("Win_lock_all; Put 1 0; Win_flush_all; Get 1 0; Win_unlock_all", ""));
    CU_ASSERT(alone("Win_lock 1; Rget 1 0; Wait; Put 1 0; Win_unlock 1", ""));
    CU_ASSERT(alone("Win_lock 1; Rget 1 0; Put 1 0; Wait; Win_unlock 1", conflict));
    CU_ASSERT(yields("0: Win_create 4 1; Win_lock 0; Put 0 0; Win_unlock 0 | 1: Win_create 4 1; "
                     "Win_lock 0; Put 0 0; Win_unlock 0",
                     ""));
}

#define INTS(side) " mpi_" side "_signature=1*MPI_INT:4"
#define FLOATS(side) " mpi_" side "_signature=1*MPI_FLOAT:4"

static void origin_and_target_must_have_one_signature(void) {
    static const char mistyped[] = "type-mismatch/signature 1 on 0",
                      truncated[] = "type-mismatch/truncated 1 on 0";
    CU_ASSERT(fenced("Put 2 0" INTS("send") INTS("target"), "", ""));
    CU_ASSERT(fenced("Put 2 0" INTS("send") FLOATS("target"), "", mistyped));
    CU_ASSERT(fenced("Get 2 0" INTS("receive") FLOATS("target"), "", mistyped));
    CU_ASSERT(
        fenced("Get_accumulate 2 0" INTS("send") FLOATS("receive") INTS("target"), "", mistyped));
    CU_ASSERT(fenced("Put 2 0 2 4", "Get 2 4 2 12", ""));
    CU_ASSERT(fenced("Put 2 0 2 12", "", truncated));
    CU_ASSERT(fenced("Get 2 0 2 4", "", truncated));
}

enum { WINDOW_BYTES = 128, ORIGIN_COUNT = 3 };

/* Gives the statement, and marks the bytes that it touches. */
static const char *random_transfer(tc_arena *arena, uint64_t *seed, const char *verb,
                                   bool *touched) {
    const uint32_t first = 1 + tc_test_random(seed, 3), gap = 1 + tc_test_random(seed, 12),
                   second = 1 + tc_test_random(seed, 2), count = 1 + tc_test_random(seed, 3),
                   place = 32 + tc_test_random(seed, 40);
    const int extent = (int)tc_test_random(seed, 33) - 16;
    for (uint32_t element = 0; element < count; element++)
        for (uint32_t at = 0; at < first + gap + second; at++)
            touched[(int)(place + at) + (int)element * extent] |= at < first || at >= first + gap;
    return tc_format(arena, "%s 0 %u %u %u mpi_target_layout=%d+0+%u+0+%u+%u+%u", verb, place,
                     count, count * (first + second), extent, first + gap + second, first,
                     first + gap, second);
}

static void random_transfers_conflict_as_their_bytes_do(void) {
    static const char *const verbs[] = {"Put", "Get", "Accumulate"};
    uint64_t seed = 1;
    uint32_t wrong = 0, clean = 0;
    const uint32_t rounds = tc_test_scaled(150);
    for (uint32_t round = 0; round < rounds; round++) {
        tc_arena arena = {0};
        bool touched[ORIGIN_COUNT][WINDOW_BYTES] = {0};
        uint32_t kinds[ORIGIN_COUNT], expected = 0, found = 0;
        const char *script = "";
        for (uint32_t rank = 0; rank < ORIGIN_COUNT; rank++) {
            kinds[rank] = tc_test_random(&seed, 3);
            script = tc_format(&arena, "%s%s%u: Win_create %d 1; Win_fence; %s; Win_fence", script,
                               rank ? "|" : "", rank, WINDOW_BYTES,
                               random_transfer(&arena, &seed, verbs[kinds[rank]], touched[rank]));
            for (uint32_t other = 0; other < rank; other++)
                for (uint32_t at = 0;
                     at < WINDOW_BYTES && (kinds[rank] != kinds[other] || !kinds[rank]); at++)
                    expected |= (uint32_t)(touched[rank][at] && touched[other][at]) << rank;
        }
        tc_test_result *result =
            tc_test_check(tc_test_window_script(script), (tc_test_options){.threads = 2});
        for (size_t i = 0; i < result->report.findings.count; i++) {
            const tc_finding *finding = &result->report.findings.items[i];
            wrong += strcmp(finding->rule->id, "access-conflict") != 0;
            for (size_t r = 0; r < finding->rank_count; r++)
                found |= 1U << finding->rank_list[r];
        }
        wrong += found != expected;
        clean += !expected;
        tc_test_result_free(result);
        tc_arena_free(&arena);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(clean > rounds / 5 && clean < rounds - rounds / 5);
}

TC_TEST_MAIN(TC_TEST(an_access_must_lie_in_the_targets_window),
             TC_TEST(the_unit_and_the_size_are_the_targets),
             TC_TEST(a_dynamic_window_has_what_is_attached), TC_TEST(a_transfer_needs_an_epoch),
             TC_TEST(epochs_begin_and_end_in_turn), TC_TEST(an_assertion_must_hold),
             TC_TEST(transfers_of_one_epoch_must_not_share_a_written_byte),
             TC_TEST(a_post_is_one_epoch_for_all_its_origins),
             TC_TEST(under_a_lock_a_flush_orders_transfers),
             TC_TEST(origin_and_target_must_have_one_signature),
             TC_TEST(random_transfers_conflict_as_their_bytes_do))
