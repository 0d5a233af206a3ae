/* A hash table from a 96-bit key to an index. Starts as {0}. */
#ifndef TC_BASE_MAP_H
#define TC_BASE_MAP_H

#include "base/numbers.h"

#include <assert.h>

typedef struct {
    uint64_t key;
    uint32_t subkey;
    uint32_t value; /* TC_NONE in a free slot. */
} tc_map_slot;

typedef struct {
    tc_map_slot *slots;
    size_t count, size, allocated;
} tc_map;

/* Empties the map. The cost follows `expected`, not what the map once held. */
void tc_map_reset(tc_map *map, size_t expected);
void tc_map_grow(tc_map *map);
void tc_map_free(tc_map *map);

/* Four neighbouring keys share a cache line, since ids and tags mostly count up. */
static inline size_t tc_map_home(const tc_map *map, uint64_t key, uint32_t subkey) {
    const uint64_t hash = tc_mix((key >> 2) + subkey * UINT64_C(0xd6e8feb86659fd93));
    return (size_t)(hash << 2 | ((key + (hash >> 62)) & 3)) & (map->size - 1);
}

static inline tc_map_slot *tc_map_find(const tc_map *map, uint64_t key, uint32_t subkey) {
    for (size_t at = tc_map_home(map, key, subkey);; at = (at + 1) & (map->size - 1)) {
        tc_map_slot *slot = &map->slots[at];
        if (slot->value == TC_NONE || (slot->key == key && slot->subkey == subkey)) return slot;
    }
}

/* TC_NONE when the key is absent. */
static inline uint32_t tc_map_get(const tc_map *map, uint64_t key, uint32_t subkey) {
    return map->count ? tc_map_find(map, key, subkey)->value : TC_NONE;
}

/* The key's value, to read or to set. A new key gets `fresh`. No value may be TC_NONE. */
static inline uint32_t *tc_map_at(tc_map *map, uint64_t key, uint32_t subkey, uint32_t fresh) {
    if (map->count * 2 >= map->size) tc_map_grow(map);
    tc_map_slot *slot = tc_map_find(map, key, subkey);
    if (slot->value == TC_NONE) {
        assert(fresh != TC_NONE);
        *slot = (tc_map_slot){key, subkey, fresh};
        map->count++;
    }
    return &slot->value;
}

/* Numbers the keys from 0, in the order in which they first appear. */
static inline uint32_t tc_map_number(tc_map *map, uint64_t key, uint32_t subkey) {
    return *tc_map_at(map, key, subkey, (uint32_t)map->count);
}

/* Removes the key and gives its value, or TC_NONE. */
uint32_t tc_map_take(tc_map *map, uint64_t key, uint32_t subkey);

#endif
