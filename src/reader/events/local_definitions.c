#include "reader/events/local_definitions.h"

#include <string.h>

static OTF2_CallbackCode on_mapping(void *user, OTF2_MappingType type, const OTF2_IdMap *map) {
    if (type < OTF2_MAPPING_MAX) ((tc_local_definitions *)user)->maps[type] = map;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_offset(void *user, OTF2_TimeStamp time, int64_t offset,
                                   double deviation) {
    (void)deviation;
    tc_local_definitions *local = user;
    if (local->intervals.count) {
        tc_clock_interval *last = &TC_LAST(local->intervals);
        last->end = time;
        last->slope = (double)(int64_t)((uint64_t)offset - (uint64_t)last->offset) /
                      (double)TC_MAX(time - last->begin, 1);
    }
    TC_PUSH(local->intervals, (tc_clock_interval){.begin = time, .offset = offset});
    return OTF2_CALLBACK_SUCCESS;
}

static bool read_file(OTF2_Reader *library, uint64_t location, uint64_t count,
                      tc_local_definitions *local) {
    OTF2_DefReader *file = OTF2_Reader_GetDefReader(library, location);
    if (!file) return false;
    OTF2_DefReaderCallbacks *callbacks = OTF2_DefReaderCallbacks_New();
    OTF2_DefReaderCallbacks_SetMappingTableCallback(callbacks, on_mapping);
    OTF2_DefReaderCallbacks_SetClockOffsetCallback(callbacks, on_offset);
    const bool read =
        OTF2_Reader_RegisterDefCallbacks(library, file, callbacks, local) == OTF2_SUCCESS &&
        OTF2_Reader_ReadLocalDefinitions(library, file, count, &count) == OTF2_SUCCESS;
    OTF2_DefReaderCallbacks_Delete(callbacks);
    OTF2_Reader_CloseDefReader(library, file);
    return read;
}

bool tc_read_local_definitions(OTF2_Reader *library, uint64_t location, uint64_t count,
                               tc_local_definitions *local) {
    memset(local->maps, 0, sizeof local->maps);
    local->intervals.count = 0;
    const bool read = !count || read_file(library, location, count, local);
    /* The last measurement only ends an interval, so a single one is of no effect. */
    if (local->intervals.count) local->intervals.count--;
    if (!local->intervals.count) TC_PUSH(local->intervals, (tc_clock_interval){0});
    TC_LAST(local->intervals).end = UINT64_MAX;
    local->clock = local->intervals.items[0];
    local->next_interval = 1;
    return read;
}

void tc_next_clock_interval(tc_local_definitions *local, uint64_t time) {
    while (time > local->clock.end)
        local->clock = local->intervals.items[local->next_interval++];
}

uint32_t tc_global_id(const tc_local_definitions *local, OTF2_MappingType type, uint32_t id) {
    uint64_t global = id;
    if (local->maps[type]) OTF2_IdMap_GetGlobalIdSave(local->maps[type], id, &global);
    return (uint32_t)global;
}
