/* Where each communicator was made, which is all that tells one without a name from another. */
#ifndef TC_READER_ORIGINS_H
#define TC_READER_ORIGINS_H

#include "model/paths.h"

/* By communicator: the call on the lowest location that made it, or 0 where the trace has none. */
typedef uint64_t tc_origin;

/* Safe to call from any thread. */
void tc_note_origin(tc_origin *origin, uint32_t location, uint32_t path);

/* Every worker calls this. Afterwards worker 0 has all origins, with paths of its own table. */
void tc_gather_origins(tc_origin *origins, size_t count, tc_paths *paths);

/* The location is stored inverted, so that the greatest value wins and 0 is none. */
static inline uint32_t tc_origin_location(tc_origin origin) {
    return ~(uint32_t)(origin >> 32);
}

static inline uint32_t tc_origin_path(tc_origin origin) {
    return (uint32_t)origin;
}

#endif
