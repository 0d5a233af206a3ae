#include "replay/graph/shared_sets.h"

#include <assert.h>
#include <string.h>

/* Below this level, a union costs less to redo than to remember. */
enum { FIRST_REMEMBERED_LEVEL = 2, LEAST_SLOTS = 64 };

/* One part of a block at this level covers 2 to the power of this many numbers. */
static uint32_t shift_at(uint32_t level) {
    return 5 + 3 * level;
}

_Static_assert(TC_SET_BRANCHES == 1 << 3 && 5 + 3 * TC_SET_LEVELS == 32,
               "the levels cover all numbers of 32 bits");

static uint32_t part_of(uint32_t number, uint32_t level) {
    return (number >> shift_at(level)) % TC_SET_BRANCHES;
}

static bool are_equal(const tc_set_block *a, const tc_set_block *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

/* The slot that holds the block, or else the free one where it belongs. */
static uint32_t *slot_for(const tc_set_level *level, const tc_set_block *block) {
    uint64_t hash = 0;
    for (int i = 0; i < TC_SET_BRANCHES; i += 2) {
        hash = (hash ^ hash >> 29) + ((uint64_t)block->parts[i + 1] << 32 | block->parts[i]);
        hash *= UINT64_C(0x9e3779b97f4a7c15);
    }
    for (size_t at = tc_mix(hash);; at++) {
        uint32_t *slot = &level->slots.items[at & (level->slots.count - 1)];
        if (!*slot || are_equal(&level->blocks.items[*slot], block)) return slot;
    }
}

static TC_OUT_OF_LINE void size_slots(tc_set_level *level, size_t expected) {
    size_t size = LEAST_SLOTS;
    while (size < 4 * expected)
        size *= 2;
    uint32_t *slots = TC_SCRATCH(level->slots, size);
    memset(slots, 0, size * sizeof *slots);
    for (uint32_t i = 1; i < level->blocks.count; i++)
        *slot_for(level, &level->blocks.items[i]) = i;
}

static uint32_t store_block(tc_set_store *store, uint32_t height, const tc_set_block *block) {
    tc_set_level *level = &store->levels[height];
    if (2 * level->blocks.count >= level->slots.count) size_slots(level, level->blocks.count);
    uint32_t *slot = slot_for(level, block);
    if (!*slot) {
        *slot = (uint32_t)level->blocks.count;
        TC_PUSH(level->blocks, *block);
        store->cost++;
    }
    return *slot;
}

void tc_sets_reset(tc_set_store *store, uint32_t limit) {
    store->top = 0;
    while ((uint64_t)TC_SET_BRANCHES << shift_at(store->top) < limit)
        store->top++;
    for (uint32_t height = 0; height <= store->top; height++) {
        tc_set_level *level = &store->levels[height];
        const size_t last_count = level->blocks.count;
        level->blocks.count = 0;
        TC_PUSH(level->blocks, (tc_set_block){0});
        size_slots(level, last_count);
    }
    tc_map_reset(&store->unions, store->unions.count);
    store->cost = 0;
}

void tc_sets_free(tc_set_store *store) {
    for (uint32_t height = 0; height < TC_SET_LEVELS; height++) {
        TC_RELEASE(store->levels[height].blocks);
        TC_RELEASE(store->levels[height].slots);
    }
    tc_map_free(&store->unions);
}

static uint32_t add(tc_set_store *store, uint32_t height, uint32_t index, uint32_t number) {
    tc_set_block block = store->levels[height].blocks.items[index];
    uint32_t *part = &block.parts[part_of(number, height)];
    *part = height ? add(store, height - 1, *part, number) : *part | UINT32_C(1) << number % 32;
    return store_block(store, height, &block);
}

tc_set tc_set_with(tc_set_store *store, tc_set set, uint32_t number) {
    return add(store, store->top, set, number);
}

static uint32_t unite_blocks(tc_set_store *store, uint32_t height, uint32_t a, uint32_t b);

static inline uint32_t unite(tc_set_store *store, uint32_t height, uint32_t a, uint32_t b) {
    if (a == b || a == TC_EMPTY_SET || b == TC_EMPTY_SET) return a | b;
    if (height < FIRST_REMEMBERED_LEVEL) return unite_blocks(store, height, a, b);
    const uint64_t pair = (uint64_t)TC_MIN(a, b) << 32 | TC_MAX(a, b);
    const uint32_t known = tc_map_get(&store->unions, pair, height);
    if (known != TC_NONE) return known;
    store->cost++;
    return *tc_map_at(&store->unions, pair, height, unite_blocks(store, height, a, b));
}

static uint32_t unite_blocks(tc_set_store *store, uint32_t height, uint32_t a, uint32_t b) {
    /* These stay in place, since uniting the parts adds only to lower levels. */
    const tc_set_block *left = &store->levels[height].blocks.items[a],
                       *right = &store->levels[height].blocks.items[b];
    tc_set_block both;
    for (int i = 0; i < TC_SET_BRANCHES; i++)
        both.parts[i] = height ? unite(store, height - 1, left->parts[i], right->parts[i])
                               : left->parts[i] | right->parts[i];
    if (are_equal(&both, left)) return a;
    return are_equal(&both, right) ? b : store_block(store, height, &both);
}

tc_set tc_set_union(tc_set_store *store, tc_set a, tc_set b) {
    return unite(store, store->top, a, b);
}

bool tc_set_has(const tc_set_store *store, tc_set set, uint32_t number) {
    uint32_t part = set;
    for (uint32_t height = store->top + 1; height-- > 0;)
        part = store->levels[height].blocks.items[part].parts[part_of(number, height)];
    return part >> number % 32 & 1;
}
