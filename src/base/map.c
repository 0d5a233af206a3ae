#include "base/map.h"

#include "base/memory.h"

#include <string.h>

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
    tc_map_free(&old);
}

uint32_t tc_map_take(tc_map *map, uint64_t key, uint32_t subkey) {
    if (!map->count) return TC_NONE;
    const size_t mask = map->size - 1;
    size_t hole = (size_t)(tc_map_find(map, key, subkey) - map->slots);
    const uint32_t value = map->slots[hole].value;
    if (value == TC_NONE) return TC_NONE;
    /* Later keys that probed past the hole move into it, so no tombstones pile up. */
    for (size_t at = (hole + 1) & mask; map->slots[at].value != TC_NONE; at = (at + 1) & mask) {
        const size_t home = tc_map_home(map, map->slots[at].key, map->slots[at].subkey);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = TC_NONE;
    map->count--;
    return value;
}

void tc_map_free(tc_map *map) {
    tc_free(map->slots);
    *map = (tc_map){0};
}
