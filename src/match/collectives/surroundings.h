/* What comparing collectives needs to know beyond their records. Only a process's own worker has
 * read it, so it is shared. */
#ifndef TC_MATCH_COLLECTIVES_SURROUNDINGS_H
#define TC_MATCH_COLLECTIVES_SURROUNDINGS_H

#include "reader/trace.h"

typedef struct {
    uint32_t comm, process;
    uint32_t lists[2]; /* The strings of its destinations and of its sources, or TC_NONE. */
} tc_neighbours;

typedef struct {
    TC_ARRAY(uint32_t) places; /* A hash of each call path, worker by worker. */
    TC_ARRAY(size_t) first_place;
    uint32_t path_mask;
    TC_ARRAY(tc_neighbours) neighbours;
    tc_map neighbours_of;    /* By communicator and process. */
    tc_map invalid_contexts; /* Calls with an argument that MPI forbids. */
} tc_surroundings;

/* Every worker calls this. */
tc_surroundings tc_share_surroundings(const tc_trace *trace);
void tc_surroundings_free(tc_surroundings *surroundings);

/* Equal for calls from one place in the program, whichever workers read them. */
static inline uint32_t tc_place_of(const tc_surroundings *surroundings, tc_record call) {
    const uint32_t path = tc_path_of(call), mask = surroundings->path_mask;
    return surroundings->places
        .items[surroundings->first_place.items[path >> __builtin_popcount(mask)] + (path & mask)];
}

/* Its numbers then mean nothing, and another rule reports it. */
static inline bool tc_is_invalid_call(const tc_surroundings *surroundings, tc_record call) {
    return tc_map_get(&surroundings->invalid_contexts, tc_context_of(call), 0) != TC_NONE;
}

#endif
