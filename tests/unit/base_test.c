/* The tables, memory and text that everything else stands on. */
#include "harness.h"

#include "base/counting_sort.h"
#include "base/map.h"
#include "base/scratch.h"
#include "base/text.h"

#include <string.h>

static void a_map_acts_like_a_plain_table(void) {
    enum { KEYS = 97, SUBKEYS = 3 };
    static const uint64_t strides[] = {1, 4, UINT64_C(1) << 32, UINT64_MAX};
    uint64_t seed = 1;
    tc_map map = {0};
    for (size_t s = 0; s < TC_LENGTH(strides); s++) {
        uint32_t table[KEYS][SUBKEYS];
        memset(table, 0xff, sizeof table);
        size_t count = 0, wrong = 0;
        for (uint32_t step = 0; step < tc_test_scaled(20000); step++) {
            const uint32_t k = tc_test_random(&seed, KEYS), sub = tc_test_random(&seed, SUBKEYS);
            uint32_t *expected = &table[k][sub];
            wrong += tc_map_get(&map, k * strides[s], sub) != *expected;
            count -= *expected != TC_NONE;
            /* Phases of filling and of emptying. */
            if (tc_test_random(&seed, 10) < (step / 1000 % 2 ? 8U : 2U)) {
                wrong += tc_map_take(&map, k * strides[s], sub) != *expected;
                *expected = TC_NONE;
            } else {
                if (*expected == TC_NONE) *expected = step;
                wrong += *tc_map_at(&map, k * strides[s], sub, step) != *expected;
                count++;
            }
            wrong += map.count != count;
        }
        CU_ASSERT_EQUAL(wrong, 0);
        tc_map_reset(&map, s);
    }
    CU_ASSERT_EQUAL(tc_map_number(&map, 50, 0), 0);
    CU_ASSERT_EQUAL(tc_map_number(&map, 7, 0), 1);
    CU_ASSERT_EQUAL(tc_map_number(&map, 50, 0), 0);
    tc_map_free(&map);
}

static void grouping_is_stable_and_keeps_empty_groups(void) {
    enum { KEYS = 9 };
    uint64_t seed = 2;
    for (uint32_t count = 0; count < 60; count++) {
        uint32_t items[60][3], before[60][3];
        for (uint32_t i = 0; i < count; i++)
            memcpy(items[i], (uint32_t[]){tc_test_random(&seed, KEYS), i, ~i}, sizeof *items);
        memcpy(before, items, count * sizeof *items);
        size_t *starts = tc_group_by_key(items, count, sizeof *items, KEYS), next = 0;
        for (uint32_t key = 0; key < KEYS; key++) {
            CU_ASSERT_EQUAL(starts[key], next);
            for (uint32_t i = 0; i < count; i++)
                if (before[i][0] == key)
                    CU_ASSERT(memcmp(items[next++], before[i], sizeof *items) == 0);
        }
        CU_ASSERT_EQUAL(starts[KEYS], count);
        tc_free(starts);
    }
}

static void counting_sort_leaves_out_items_without_a_key(void) {
    static const uint32_t keys[] = {2, TC_NONE, 0, 2, TC_NONE, 0};
    uint8_t starts[] = {9, 9, 9, 9, 9};
    size_t order[] = {9, 9, 9, 9, 9};
    TC_COUNTING_SORT(starts, 3, i, TC_LENGTH(keys), keys[i], place, order[place] = i);
    CU_ASSERT(memcmp(starts, (uint8_t[]){0, 2, 2, 4}, 4) == 0);
    CU_ASSERT(memcmp(order, (size_t[]){2, 5, 0, 3, 9}, sizeof order) == 0);
}

static void sorted_indices_are_unique_and_searchable(void) {
    enum { VALUES = 40 };
    uint64_t seed = 3;
    for (uint32_t count = 0; count < 50; count++) {
        bool is_there[VALUES] = {0};
        tc_indices indices = {0};
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t value = tc_test_random(&seed, VALUES);
            is_there[value] = true;
            TC_PUSH(indices, value);
        }
        tc_sort_unique(&indices);
        size_t so_far = 0;
        for (uint32_t value = 0; value < VALUES; value++) {
            so_far += is_there[value];
            CU_ASSERT_EQUAL(tc_count_at_most(indices.items, indices.count, value), so_far);
        }
        CU_ASSERT_EQUAL(indices.count, so_far);
        TC_RELEASE(indices);
    }
}

static void arena_blocks_are_zeroed_aligned_apart_and_counted(void) {
    enum { BLOCKS = 200, BUDGET = 128 << 20, FITS = 31 << 20 };
    tc_memory_set_budget(BUDGET, "/tmp");
    tc_arena arena = {0}, other = {0};
    uint8_t *blocks[BLOCKS];
    size_t sizes[BLOCKS], wrong = 0, total = 0;
    uint64_t seed = 4;
    for (size_t i = 0; i < BLOCKS; i++) {
        total += sizes[i] = i == 7 ? 3 << 20 : tc_test_random(&seed, 1U << i % 18);
        blocks[i] = tc_arena_alloc(i % 2 ? &arena : &other, sizes[i], 1);
        wrong += (uintptr_t)blocks[i] % 8;
        for (size_t at = 0; at < sizes[i]; at++)
            wrong += blocks[i][at];
        memset(blocks[i], (int)i + 1, sizes[i]);
    }
    tc_arena_merge(&arena, &other);
    for (size_t i = 0; i < BLOCKS; i++)
        for (size_t at = 0; at < sizes[i]; at++)
            wrong += blocks[i][at] != i + 1;
    CU_ASSERT_EQUAL(wrong, 0);
    tc_arena_free(&arena);
    /* A quarter of this budget stays in memory, so the block fits only if the arena's are gone. */
    CU_ASSERT(FITS + total > BUDGET / 4);
    tc_free(tc_alloc(FITS, 1));
    CU_ASSERT_FALSE(tc_scratch_was_used());
    tc_free(tc_alloc(FITS + total, 1));
    CU_ASSERT(tc_scratch_was_used());
    tc_memory_lift_budget();
}

#define BAD "\xef\xbf\xbd"

static void only_invalid_bytes_are_replaced(void) {
    static const char *const cases[][2] = {
        {"", ""},
        {"a\x01\x7f", "a\x01\x7f"},
        {"\xc3\xa9 \xe2\x82\xac \xf4\x8f\xbf\xbf", "\xc3\xa9 \xe2\x82\xac \xf4\x8f\xbf\xbf"},
        {"caf\xe9 x", "caf" BAD " x"},
        {"\x80\xff", BAD BAD},
        {"cut \xe2\x82", "cut " BAD BAD},
        {"overlong \xc0\xaf", "overlong " BAD BAD},
        {"\xe0\x9f\xbf\xf0\x8f\xbf\xbf", BAD BAD BAD BAD BAD BAD BAD},
        {"\xc2\x80\xe0\xa0\x80\xf0\x90\x80\x80", "\xc2\x80\xe0\xa0\x80\xf0\x90\x80\x80"},
        {"\xed\x9f\xbf\xed\xbf\xbf\xee\x80\x80", "\xed\x9f\xbf" BAD BAD BAD "\xee\x80\x80"},
        {"surrogate \xed\xa0\x80", "surrogate " BAD BAD BAD},
        {"too high \xf4\x90\x80\x80", "too high " BAD BAD BAD BAD},
    };
    tc_arena arena = {0};
    for (size_t i = 0; i < TC_LENGTH(cases); i++) {
        CU_ASSERT_STRING_EQUAL(tc_valid_utf8(&arena, cases[i][0]), cases[i][1]);
        CU_ASSERT_STRING_EQUAL(tc_valid_utf8(&arena, tc_format(&arena, "%5000s", cases[i][0])) +
                                   5000 - strlen(cases[i][0]),
                               cases[i][1]);
    }
    tc_arena_free(&arena);
}

static void jansson_accepts_whatever_was_made_valid(void) {
    uint64_t seed = 5;
    tc_arena arena = {0};
    for (uint32_t round = 0; round < 3000; round++) {
        char bytes[6] = "";
        for (size_t i = 0; i + 1 < sizeof bytes; i++)
            bytes[i] = (char)(0x70 + tc_test_random(&seed, i == round % 4 ? 0x90 : 0x50));
        const char *text = tc_valid_utf8(&arena, bytes);
        json_t *before = json_string(bytes), *after = json_string(text);
        CU_ASSERT(after && (strcmp(text, bytes) == 0) == (before != NULL));
        json_decref(before);
        json_decref(after);
    }
    tc_arena_free(&arena);
}

static void arithmetic_on_garbled_times_does_not_wrap(void) {
    CU_ASSERT_EQUAL(tc_difference(3, 5), -2);
    CU_ASSERT_EQUAL(tc_difference(UINT64_MAX, 0), TC_DIFFERENCE_LIMIT);
    CU_ASSERT_EQUAL(tc_difference(0, UINT64_MAX), -TC_DIFFERENCE_LIMIT);
    CU_ASSERT_EQUAL(tc_saturating_add(UINT64_MAX - 2, 1), UINT64_MAX - 1);
    CU_ASSERT_EQUAL(tc_saturating_add(UINT64_MAX - 2, 3), UINT64_MAX);
}

TC_TEST_MAIN(TC_TEST(a_map_acts_like_a_plain_table),
             TC_TEST(grouping_is_stable_and_keeps_empty_groups),
             TC_TEST(counting_sort_leaves_out_items_without_a_key),
             TC_TEST(sorted_indices_are_unique_and_searchable),
             TC_TEST(arena_blocks_are_zeroed_aligned_apart_and_counted),
             TC_TEST(only_invalid_bytes_are_replaced),
             TC_TEST(jansson_accepts_whatever_was_made_valid),
             TC_TEST(arithmetic_on_garbled_times_does_not_wrap))
