/* Call paths, each stored once as a region under its parent. A path's id depends on which thread
 * met it first, so it may tell paths apart but never order them.
 *
 * Each worker knows only the paths of its own processes, and has its own range of ids. Worker 0,
 * whose ids index `list` directly, imports those that the report shows. */
#ifndef TC_MODEL_PATHS_H
#define TC_MODEL_PATHS_H

#include "base/array.h"
#include "base/map.h"

enum { TC_EMPTY_PATH = 0 };

typedef struct {
    uint32_t parent;
    uint32_t region; /* TC_NONE when it is not defined. */
    uint32_t depth;
    uint32_t source; /* The line at which that function is, or TC_NONE: see contexts.h. */
} tc_path;

typedef struct {
    TC_ARRAY(tc_path) list; /* A parent comes before its children. */
    tc_map index;
    uint32_t first,
        mask; /* An id is `first` plus the path's place in `list`, which `mask` keeps. */
} tc_paths;

void tc_paths_init(tc_paths *paths);
void tc_paths_free(tc_paths *paths);

/* For a path of this worker, while no thread adds one. */
static inline const tc_path *tc_path_at(const tc_paths *paths, uint32_t id) {
    return &paths->list.items[id & paths->mask];
}

/* Safe to call from any thread. */
TC_OUT_OF_LINE uint32_t tc_paths_intern(tc_paths *paths, uint32_t parent, uint32_t region,
                                        uint32_t source);

typedef TC_ARRAY(uint32_t *) tc_path_references;

/* Every worker calls this. Worker 0 gives ids of any worker's paths, and each is replaced by that
 * of the same path in its own table. `references` is released. */
void tc_paths_import(tc_paths *paths, tc_path_references *references);

#endif
