#include "match/collectives/surroundings.h"

#include "base/workers.h"

static void share_places(const tc_paths *paths, tc_surroundings *out) {
    uint32_t *places = TC_SCRATCH(out->places, paths->list.count);
    places[TC_EMPTY_PATH] = 0;
    for (size_t i = 1; i < paths->list.count; i++) {
        const tc_path *path = &paths->list.items[i];
        const uint64_t own = tc_mix((uint64_t)path->source << 32 | path->region);
        /* One bit less, so that it is never TC_NONE. */
        places[i] = (uint32_t)(tc_mix(own + places[path->parent & paths->mask]) >> 33);
    }
    TC_SHARE(out->places);
    TC_PUSH(out->first_place, paths->list.count);
    TC_SHARE(out->first_place);
    for (size_t w = 0, first = 0; w < out->first_place.count; w++) {
        const size_t count = out->first_place.items[w];
        out->first_place.items[w] = first;
        first += count;
    }
    out->path_mask = paths->mask;
}

static void share_remarks(const tc_trace *trace, tc_surroundings *out) {
    tc_indices invalid = {0};
    for (uint32_t p = 0; p < trace->own_count; p++)
        for (size_t i = 0; i < trace->activities[p].remarks.count; i++) {
            const tc_remark *remark = &trace->activities[p].remarks.items[i];
            if (remark->kind == TC_MPI_INVALID_ARGUMENT && remark->context != TC_NONE)
                TC_PUSH(invalid, remark->context);
            if (remark->kind != TC_NEIGHBOURS_LISTED) continue;
            const uint64_t destinations = tc_value_of(remark->values, TC_MPI_DESTINATIONS, TC_NONE);
            const uint64_t sources = tc_value_of(remark->values, TC_MPI_SOURCES, TC_NONE);
            TC_PUSH(out->neighbours, (tc_neighbours){remark->event.comm,
                                                     trace->own_first + p,
                                                     {(uint32_t)destinations, (uint32_t)sources}});
        }
    tc_sort_unique(&invalid);
    TC_SHARE(invalid);
    TC_SHARE(out->neighbours);
    for (size_t i = 0; i < invalid.count; i++)
        tc_map_at(&out->invalid_contexts, invalid.items[i], 0, 0);
    for (uint32_t i = 0; i < out->neighbours.count; i++)
        tc_map_at(&out->neighbours_of, out->neighbours.items[i].comm,
                  out->neighbours.items[i].process, i);
    TC_RELEASE(invalid);
}

tc_surroundings tc_share_surroundings(const tc_trace *trace) {
    tc_surroundings surroundings = {0};
    share_places(&trace->paths, &surroundings);
    if (trace->definitions.has_details) share_remarks(trace, &surroundings);
    return surroundings;
}

void tc_surroundings_free(tc_surroundings *surroundings) {
    TC_RELEASE(surroundings->places);
    TC_RELEASE(surroundings->first_place);
    TC_RELEASE(surroundings->neighbours);
    tc_map_free(&surroundings->neighbours_of);
    tc_map_free(&surroundings->invalid_contexts);
}
