/* Type signatures, against writing them out byte by byte. */
#include "harness.h"

#include "base/text.h"
#include "model/signatures.h"

#include <string.h>

static tc_type_agreement agreement(const char *a, const char *b, uint64_t bytes) {
    tc_signature_cache cache = {0};
    const tc_type_agreement found = tc_compare_signatures(&cache, a, b, bytes).agreement;
    tc_signature_cache_free(&cache);
    return found;
}

static const struct {
    const char *name;
    uint32_t size;
} types[] = {{"MPI_INT", 4}, {"MPI_CHAR", 1}, {"MPI_FLOAT", 4}, {"MPI_BYTE", 1}};
enum { UNTYPED = 3 };

typedef TC_ARRAY(uint8_t) letters;

/* Mostly of one type, so that two of them agree for a while. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static const char *random_list(tc_arena *arena, uint64_t *seed, uint32_t depth, letters *out) {
    const char *text = "";
    for (uint32_t left = 1 + tc_test_random(seed, 3); left > 0; left--) {
        const uint32_t count = tc_test_random(seed, 4);
        letters unit = {0};
        const char *what;
        if (depth && tc_test_random(seed, 2)) {
            what = tc_format(arena, "(%s)", random_list(arena, seed, depth - 1, &unit));
        } else {
            const uint32_t type = tc_test_random(seed, 3) ? 0 : tc_test_random(seed, 4);
            what = tc_format(arena, "%s:%u", types[type].name, types[type].size);
            for (uint32_t i = 0; i < types[type].size; i++)
                TC_PUSH(unit, (uint8_t)type);
        }
        for (size_t i = 0; i < count * unit.count; i++)
            TC_PUSH(*out, unit.items[i % unit.count]);
        TC_RELEASE(unit);
        text = tc_format(arena, "%s%s%u*%s", text, *text ? " " : "", count, what);
    }
    return text;
}

static tc_type_comparison compare_naively(const letters *a, const letters *b, uint64_t bytes) {
    if (!a->count || !b->count) return (tc_type_comparison){.agreement = TC_TYPES_UNKNOWN};
    for (uint64_t at = 0; at < bytes; at++) {
        const uint8_t x = a->items[at % a->count], y = b->items[at % b->count];
        if (x != y && x != UNTYPED && y != UNTYPED)
            return (tc_type_comparison){TC_TYPES_DIFFER, at, types[x].name, types[y].name};
    }
    return (tc_type_comparison){.agreement = TC_TYPES_AGREE};
}

static void random_signatures_compare_as_when_written_out(void) {
    uint64_t seed = 1;
    tc_arena arena = {0};
    tc_signature_cache cache = {0};
    uint32_t wrong = 0, seen[3] = {0};
    for (uint32_t round = 0; round < tc_test_scaled(2000); round++) {
        letters a = {0}, b = {0};
        const char *first = random_list(&arena, &seed, 3, &a);
        const char *second = random_list(&arena, &seed, 3, &b);
        for (uint32_t most = 4; most < 1000; most *= 6) {
            const uint64_t bytes = 1 + tc_test_random(&seed, most);
            const tc_type_comparison got = tc_compare_signatures(&cache, first, second, bytes),
                                     wanted = compare_naively(&a, &b, bytes);
            seen[wanted.agreement]++;
            wrong += got.agreement != wanted.agreement ||
                     (got.agreement == TC_TYPES_DIFFER &&
                      (got.offset != wanted.offset || strcmp(got.first, wanted.first) != 0 ||
                       strcmp(got.second, wanted.second) != 0));
        }
        TC_RELEASE(a);
        TC_RELEASE(b);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(seen[TC_TYPES_AGREE] > 500 && seen[TC_TYPES_DIFFER] > 500);
    tc_signature_cache_free(&cache);
    tc_arena_free(&arena);
}

static void huge_counts_are_not_written_out(void) {
    const char *pairs = "1000000000000*(1*MPI_INT:4 1*MPI_CHAR:1) 1*MPI_FLOAT:4";
    const char *shifted = "1*MPI_INT:4 1000000*(1000000*(1*MPI_CHAR:1 1*MPI_INT:4))";
    tc_signature_cache cache = {0};
    const tc_type_comparison found = tc_compare_signatures(&cache, pairs, shifted, UINT64_MAX);
    CU_ASSERT_EQUAL_FATAL(found.agreement, TC_TYPES_DIFFER);
    CU_ASSERT_EQUAL(found.offset, 5000000000000);
    CU_ASSERT_STRING_EQUAL(found.first, "MPI_FLOAT");
    CU_ASSERT_STRING_EQUAL(found.second, "MPI_INT");
    CU_ASSERT_FALSE(tc_signatures_differ(&cache, pairs, shifted, found.offset));
    tc_signature_cache_free(&cache);
}

static void untyped_bytes_match_anything(void) {
    const char *mixed = "1*MPI_INT:4 3*MPI_CHAR:1";
    CU_ASSERT_EQUAL(agreement("1*MPI_BYTE:1", mixed, UINT64_MAX), TC_TYPES_AGREE);
    CU_ASSERT_EQUAL(agreement(mixed, "1*MPI_PACKED:1", UINT64_MAX), TC_TYPES_AGREE);
    CU_ASSERT_EQUAL(agreement("1*MPI_INT:4 3*MPI_BYTE:1", mixed, UINT64_MAX), TC_TYPES_AGREE);
    CU_ASSERT_EQUAL(agreement("4*MPI_BYTE:1 1*MPI_INT:4", mixed, 8), TC_TYPES_DIFFER);
}

static void two_names_of_one_type_agree(void) {
    CU_ASSERT_EQUAL(agreement("1*MPI_LONG_LONG_INT:8", "1*MPI_LONG_LONG:8", 8), TC_TYPES_AGREE);
    CU_ASSERT_EQUAL(agreement("1*MPI_LONG:8", "1*MPI_LONG_LONG:8", 8), TC_TYPES_DIFFER);
}

static void bad_text_is_unknown(void) {
    const char *const bad[] = {NULL,
                               "",
                               ";",
                               "MPI_INT",
                               "1*MPI_INT",
                               "1*:4",
                               "1*(1*MPI_INT:4",
                               "1*()",
                               "1*MPI_INT:4)",
                               "-1*MPI_INT:4",
                               "0*MPI_INT:4",
                               "99999999999999999999*MPI_INT:4",
                               "4000000000*(4000000000*MPI_INT:4)"};
    for (size_t i = 0; i < TC_LENGTH(bad); i++)
        CU_ASSERT_EQUAL(agreement(bad[i], "1*MPI_CHAR:1", 8), TC_TYPES_UNKNOWN);
    CU_ASSERT_EQUAL(agreement("1*MPI_INT:4;1*MPI_CHAR:1;", "2*MPI_INT:4", 80), TC_TYPES_AGREE);
}

static void deep_nesting_is_compared_or_unknown(void) {
    tc_arena arena = {0};
    const char *text = "1*MPI_INT:4";
    for (uint32_t depth = 1; depth <= 1200; depth++) {
        text = tc_format(&arena, "1*(%s)", text);
        if (depth == 900) CU_ASSERT_EQUAL(agreement(text, "1*MPI_CHAR:1", 8), TC_TYPES_DIFFER);
    }
    CU_ASSERT_EQUAL(agreement(text, "1*MPI_CHAR:1", 8), TC_TYPES_UNKNOWN);
    tc_arena_free(&arena);
}

TC_TEST_MAIN(TC_TEST(random_signatures_compare_as_when_written_out),
             TC_TEST(huge_counts_are_not_written_out), TC_TEST(untyped_bytes_match_anything),
             TC_TEST(two_names_of_one_type_agree), TC_TEST(bad_text_is_unknown),
             TC_TEST(deep_nesting_is_compared_or_unknown))
