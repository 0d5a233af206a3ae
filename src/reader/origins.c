#include "reader/origins.h"

#include "base/workers.h"

static tc_origin origin_at(uint32_t location, uint32_t path) {
    return (uint64_t)~location << 32 | path;
}

void tc_note_origin(tc_origin *origin, uint32_t location, uint32_t path) {
    tc_origin known = __atomic_load_n(origin, __ATOMIC_RELAXED);
    while (location < tc_origin_location(known) &&
           !__atomic_compare_exchange_n(origin, &known, origin_at(location, path), false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

void tc_gather_origins(tc_origin *origins, size_t count, tc_paths *paths) {
    if (tc_worker_count() == 1) return;
    tc_reduce(origins, count, TC_GREATEST);
    const size_t wanted = tc_worker_index() ? 0 : count;
    uint32_t *ids = TC_NEW(uint32_t, wanted);
    tc_path_references references = {0};
    for (size_t i = 0; i < wanted; i++) {
        ids[i] = tc_origin_path(origins[i]);
        TC_PUSH(references, &ids[i]);
    }
    tc_paths_import(paths, &references);
    for (size_t i = 0; i < wanted; i++)
        origins[i] = origin_at(tc_origin_location(origins[i]), ids[i]);
    tc_free(ids);
}
