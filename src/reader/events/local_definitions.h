/* A location's id mappings and clock offsets. libotf2 would apply them too, but it looks them up
 * anew at every event, which takes a sixth of its time. The results here are the same. */
#ifndef TC_READER_EVENTS_LOCAL_DEFINITIONS_H
#define TC_READER_EVENTS_LOCAL_DEFINITIONS_H

#include "base/array.h"

#include <math.h>
#include <otf2/otf2.h>

/* The offset is interpolated between two measurements. The first and last interval reach out. */
typedef struct {
    uint64_t begin, end;
    int64_t offset;
    double slope;
} tc_clock_interval;

typedef struct {
    tc_clock_interval clock; /* The current one. */
    TC_ARRAY(tc_clock_interval) intervals;
    size_t next_interval;
    const OTF2_IdMap *maps[OTF2_MAPPING_MAX]; /* The library's, while it stays open. */
} tc_local_definitions;

/* Reads `count` definitions. `*local` is {0}, or was used before. False if they are garbled. */
bool tc_read_local_definitions(OTF2_Reader *library, uint64_t location, uint64_t count,
                               tc_local_definitions *local);

TC_OUT_OF_LINE uint32_t tc_global_id(const tc_local_definitions *local, OTF2_MappingType type,
                                     uint32_t id);

TC_OUT_OF_LINE void tc_next_clock_interval(tc_local_definitions *local, uint64_t time);

/* For a time that is not past the current interval. */
static TC_INLINE uint64_t tc_corrected(const tc_clock_interval *clock, uint64_t time) {
    const double elapsed = (double)(int64_t)(time - clock->begin);
    return time + (uint64_t)clock->offset + (uint64_t)llrint(clock->slope * elapsed);
}

static TC_INLINE uint64_t tc_global_time(tc_local_definitions *local, uint64_t time) {
    if (!TC_USUALLY(time <= local->clock.end)) tc_next_clock_interval(local, time);
    return tc_corrected(&local->clock, time);
}

#endif
