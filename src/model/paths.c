#include "model/paths.h"

#include "base/error.h"
#include "base/workers.h"

#include <assert.h>

void tc_paths_init(tc_paths *paths) {
    *paths = (tc_paths){.mask = INT32_MAX};
    while ((paths->mask + UINT64_C(1)) * tc_worker_count() > INT32_MAX + UINT64_C(1))
        paths->mask /= 2;
    paths->first = tc_worker_index() * (paths->mask + 1);
    TC_PUSH(paths->list, (tc_path){TC_NONE, TC_NONE, 0, TC_NONE});
}

void tc_paths_free(tc_paths *paths) {
    TC_RELEASE(paths->list);
    tc_map_free(&paths->index);
}

uint32_t tc_paths_intern(tc_paths *paths, uint32_t parent, uint32_t region, uint32_t source) {
    uint32_t place;
#pragma omp critical(tc_paths)
    {
        place = *tc_map_at(&paths->index, (uint64_t)source << 32 | region, parent & paths->mask,
                           (uint32_t)paths->list.count);
        const uint32_t depth = tc_path_at(paths, parent)->depth + 1;
        if (place == paths->list.count)
            TC_PUSH(paths->list, (tc_path){parent, region, depth, source});
    }
    if (place > paths->mask)
        tc_abandon("the program calls MPI from more than %u different call paths, which is "
                   "tracecheck's limit. Filter its recursive functions out when recording",
                   paths->mask);
    return paths->first + place;
}

typedef struct {
    uint32_t owner, id;
} wanted_path;

typedef struct {
    uint32_t id, parent, region, source;
} exported_path;

typedef TC_ARRAY(exported_path) exported_paths;

/* The wanted paths with their ancestors, each once and after its parent. */
static exported_paths export(const tc_paths *paths, const wanted_path *wanted, size_t count) {
    exported_paths out = {0};
    if (!count) return out;
    bool *is_needed = TC_NEW(bool, paths->list.count);
    is_needed[TC_EMPTY_PATH] = true;
    for (size_t i = 0; i < count; i++)
        for (uint32_t id = wanted[i].id; !is_needed[id & paths->mask];
             id = tc_path_at(paths, id)->parent)
            is_needed[id & paths->mask] = true;
    for (uint32_t place = 1; place < paths->list.count; place++) {
        const tc_path *path = &paths->list.items[place];
        if (is_needed[place])
            TC_PUSH(out, (exported_path){paths->first + place, path->parent, path->region,
                                         path->source});
    }
    tc_free(is_needed);
    return out;
}

static uint32_t own_id(const tc_paths *paths, const tc_map *imported, uint32_t id) {
    if (id <= paths->mask) return id;
    const uint32_t own = id & paths->mask ? tc_map_get(imported, id, 0) : TC_EMPTY_PATH;
    assert(own != TC_NONE);
    return own;
}

void tc_paths_import(tc_paths *paths, tc_path_references *references) {
    assert(tc_worker_index() == 0 || !references->count);
    TC_ARRAY(wanted_path) wanted = {0};
    for (size_t i = 0; i < references->count; i++) {
        const uint32_t id = *references->items[i];
        if (id > paths->mask) TC_PUSH(wanted, (wanted_path){id / (paths->mask + 1), id});
    }
    TC_ROUTE(wanted);
    exported_paths arrived = export(paths, wanted.items, wanted.count);
    TC_GATHER(arrived);
    tc_map imported = {0};
    for (size_t i = 0; i < arrived.count; i++) {
        const exported_path *path = &arrived.items[i];
        tc_map_at(&imported, path->id, 0,
                  tc_paths_intern(paths, own_id(paths, &imported, path->parent), path->region,
                                  path->source));
    }
    for (size_t i = 0; i < references->count; i++)
        *references->items[i] = own_id(paths, &imported, *references->items[i]);
    tc_map_free(&imported);
    TC_RELEASE(arrived);
    TC_RELEASE(wanted);
    TC_RELEASE(*references);
}
