#include "reader/paths.h"

#include "base/workers.h"

void tc_paths_init(tc_paths *paths) {
    *paths = (tc_paths){0};
    TC_PUSH(paths->list, (tc_path){TC_NONE, TC_NONE, 0});
}

void tc_paths_free(tc_paths *paths) {
    TC_RELEASE(paths->list);
    tc_map_free(&paths->index);
}

uint32_t tc_paths_intern(tc_paths *paths, uint32_t parent, uint32_t region) {
    uint32_t index;
#pragma omp critical(tc_paths)
    {
        index = *tc_map_at(&paths->index, region, parent, (uint32_t)paths->list.count);
        if (index == paths->list.count)
            TC_PUSH(paths->list, (tc_path){parent, region, paths->list.items[parent].depth + 1});
    }
    if (index >= TC_INDEX_LIMIT)
        tc_abandon("the program calls MPI from more than %d different call paths, which is "
                   "tracecheck's limit. Filter its recursive functions out when recording",
                   TC_INDEX_LIMIT - 1);
    return index;
}

uint32_t *tc_paths_unify(tc_paths *paths) {
    tc_paths all = *paths;
    const size_t own_count = all.list.count;
    TC_SHARE(all.list);
    tc_paths_init(paths);
    uint32_t *own = TC_NEW(uint32_t, own_count), *renamed = TC_NEW(uint32_t, all.list.count);
    size_t start = 0;
    /* Each worker's list begins with the empty path, the only one that has no parent. */
    for (size_t i = 0, workers_begun = 0; i < all.list.count; i++) {
        const tc_path path = all.list.items[i];
        if (path.parent == TC_NONE) {
            start = i;
            workers_begun++;
            continue;
        }
        renamed[i] = tc_paths_intern(paths, renamed[start + path.parent], path.region);
        if (workers_begun - 1 == tc_worker_index()) own[i - start] = renamed[i];
    }
    tc_free(renamed);
    tc_paths_free(&all);
    return own;
}
