/* Call paths, each stored once as a region under its parent. A path's index depends on which
 * thread met it first, so it may tell paths apart but never order them. */
#ifndef TC_READER_PATHS_H
#define TC_READER_PATHS_H

#include "reader/definitions/definitions.h"

enum { TC_EMPTY_PATH = 0 };

typedef struct {
    uint32_t parent;
    uint32_t region; /* TC_NONE when it is not defined. */
    uint32_t depth;
} tc_path;

typedef struct {
    TC_ARRAY(tc_path) list; /* A parent comes before its children. */
    tc_map index;
} tc_paths;

/* One thread's recent lookups, which spare it the lock. Starts as {0}. */
enum { TC_PATH_CACHE_SIZE = 4096 };
typedef struct {
    struct {
        uint32_t parent, region, path;
    } slots[TC_PATH_CACHE_SIZE];
} tc_path_cache;

void tc_paths_init(tc_paths *paths);
void tc_paths_free(tc_paths *paths);

/* Safe to call from any thread. */
TC_OUT_OF_LINE uint32_t tc_paths_intern(tc_paths *paths, uint32_t parent, uint32_t region);

static inline uint32_t tc_path_child(tc_paths *paths, tc_path_cache *cache, uint32_t parent,
                                     uint32_t region) {
    const uint32_t at = (parent * 61 + region) % TC_PATH_CACHE_SIZE;
    if (cache->slots[at].parent != parent || cache->slots[at].region != region ||
        cache->slots[at].path == TC_EMPTY_PATH) {
        cache->slots[at].parent = parent;
        cache->slots[at].region = region;
        cache->slots[at].path = tc_paths_intern(paths, parent, region);
    }
    return cache->slots[at].path;
}

/* Gives every worker the same table. Returns the new index of each old one, to be freed. */
uint32_t *tc_paths_unify(tc_paths *paths);

#endif
