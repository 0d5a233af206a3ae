#include "base/map.h"

#include "base/memory.h"

#include <assert.h>
#include <string.h>

_Static_assert(TC_NONE == 0xffffffff, "a slot is freed by filling it with ones");
_Static_assert(4 * sizeof(tc_map_slot) == 64, "four slots are a cache line");

void tc_map_reset(tc_map *map, size_t expected) {
    size_t size = 16;
    while (size <= expected * 2)
        size *= 2;
    if (size > map->allocated) {
        tc_free(map->slots);
        map->slots = TC_NEW(tc_map_slot, size);
        map->allocated = size;
    }
    memset(map->slots, 0xff, size * sizeof *map->slots);
    map->size = size;
    map->count = 0;
}

void tc_map_grow(tc_map *map) {
    tc_map old = *map;
    *map = (tc_map){0};
    tc_map_reset(map, old.count);
    for (size_t i = 0; i < old.size; i++)
        if (old.slots[i].value != TC_NONE)
            *tc_map_find(map, old.slots[i].key, old.slots[i].subkey) = old.slots[i];
    map->count = old.count;
    assert(map->count * 2 < map->size); /* So every search ends at a free slot. */
    tc_map_free(&old);
}

uint32_t tc_map_take(tc_map *map, uint64_t key, uint32_t subkey) {
    if (!map->count) return TC_NONE;
    const size_t mask = map->size - 1;
    size_t freed = (size_t)(tc_map_find(map, key, subkey) - map->slots);
    const uint32_t value = map->slots[freed].value;
    if (value == TC_NONE) return TC_NONE;
    /* Later keys that probed past the freed slot move into it, so no tombstones pile up. */
    for (size_t at = (freed + 1) & mask; map->slots[at].value != TC_NONE; at = (at + 1) & mask) {
        const size_t home = tc_map_home(map, map->slots[at].key, map->slots[at].subkey);
        if (((at - home) & mask) >= ((at - freed) & mask)) {
            map->slots[freed] = map->slots[at];
            freed = at;
        }
    }
    map->slots[freed].value = TC_NONE;
    map->count--;
    return value;
}

void tc_map_free(tc_map *map) {
    tc_free(map->slots);
    *map = (tc_map){0};
}
