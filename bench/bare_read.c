/* The floor for any checker: reads every event of an archive with libotf2, in parallel, and does
 * nothing with it. It opens and reuses readers as tracecheck does. */
#include "base/array.h"
#include "reader/format/library.h"

#include <inttypes.h>
#include <stdio.h>

enum { LOCATIONS_PER_READER = 64 };

typedef TC_ARRAY(uint64_t) location_ids;

static OTF2_CallbackCode on_location(void *user, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group) {
    (void)name, (void)type, (void)events, (void)group;
    TC_PUSH(*(location_ids *)user, id);
    return OTF2_CALLBACK_SUCCESS;
}

static location_ids list_locations(OTF2_Reader *reader) {
    location_ids ids = {0};
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, &ids);
    uint64_t count;
    OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    return ids;
}

static uint64_t read_location(OTF2_Reader *reader, uint64_t id) {
    uint64_t count = 0;
    OTF2_Reader_SelectLocation(reader, id);
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, id);
    OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count);
    OTF2_Reader_CloseDefReader(reader, definitions);
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, id);
    OTF2_Reader_ReadAllLocalEvents(reader, events, &count);
    OTF2_Reader_CloseEvtReader(reader, events);
    return count;
}

int main(int argc, char **argv) {
    tc_library_prepare();
    OTF2_Reader *first = argc == 2 ? tc_library_open(argv[1]) : NULL;
    if (!first) {
        fputs("usage: bare-read ANCHOR\n", stderr);
        return 2;
    }
    location_ids ids = list_locations(first);
    OTF2_Reader_Close(first);
    uint64_t events = 0;
#pragma omp parallel reduction(+ : events)
    {
        OTF2_Reader *reader = NULL;
        size_t opened = 0;
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < ids.count; i++) {
            if (opened++ % LOCATIONS_PER_READER == 0) {
                if (reader) OTF2_Reader_Close(reader);
                reader = tc_library_open(argv[1]);
                OTF2_Reader_OpenDefFiles(reader);
                OTF2_Reader_OpenEvtFiles(reader);
            }
            events += read_location(reader, ids.items[i]);
        }
        if (reader) OTF2_Reader_Close(reader);
    }
    printf("%" PRIu64 "\n", events);
    TC_RELEASE(ids);
    return 0;
}
