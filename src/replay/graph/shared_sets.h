/* Sets of small numbers that share their equal parts, so that the sets of many ranks who learn the
 * same cost as much as one. A set is a tree of blocks with a bit for each number at the bottom. It
 * never changes, and no block is stored twice. A store starts as {0}, and serves one thread. */
#ifndef TC_REPLAY_GRAPH_SHARED_SETS_H
#define TC_REPLAY_GRAPH_SHARED_SETS_H

#include "base/array.h"
#include "base/map.h"

/* The index of its top block. */
typedef uint32_t tc_set;

enum { TC_EMPTY_SET = 0, TC_SET_BRANCHES = 8, TC_SET_LEVELS = 9 };

/* 256 bits at the bottom level. Above it, the indices of blocks one level down. */
typedef struct {
    uint32_t parts[TC_SET_BRANCHES];
} tc_set_block;

typedef struct {
    TC_ARRAY(tc_set_block) blocks; /* The first is empty. */
    tc_indices slots;              /* A hash table of the others. */
} tc_set_level;

typedef struct {
    tc_set_level levels[TC_SET_LEVELS];
    uint32_t top;
    tc_map unions;
    /* The blocks made and the unions worked out since the reset. It bounds both time and memory,
     * and does not depend on the order in which the same sets were made. */
    size_t cost;
} tc_set_store;

/* Drops all sets. The next ones hold numbers below `limit`. */
void tc_sets_reset(tc_set_store *store, uint32_t limit);
void tc_sets_free(tc_set_store *store);

tc_set tc_set_with(tc_set_store *store, tc_set set, uint32_t number);
tc_set tc_set_union(tc_set_store *store, tc_set a, tc_set b);
bool tc_set_has(const tc_set_store *store, tc_set set, uint32_t number);

#endif
