#include "reader/events/location_files.h"

#include "base/progress.h"
#include "reader/events/callbacks.h"
#include "reader/events/former_damage.h"
#include "reader/events/frames.h"
#include "reader/events/handle_events.h"
#include "reader/format/library.h"

/* One reader's cost is quadratic in the locations that it has opened. */
enum { LOCATIONS_PER_READER = 64 };

struct tc_decoder {
    const tc_trace *trace;
    bool needs_mappings;
    OTF2_Reader *library;
    uint32_t locations_opened, locations_open;
    OTF2_EvtReaderCallbacks *callbacks;
    tc_bytes buffer;
};

tc_decoder *tc_decoder_new(const tc_trace *trace, bool needs_mappings) {
    tc_decoder *decoder = TC_NEW(tc_decoder, 1);
    *decoder = (tc_decoder){trace, needs_mappings, .callbacks = OTF2_EvtReaderCallbacks_New()};
    tc_set_region_callbacks(decoder->callbacks, trace->path_logs);
    tc_set_context_callbacks(decoder->callbacks, trace->path_logs);
    tc_set_message_callbacks(decoder->callbacks);
    tc_set_declaration_callbacks(decoder->callbacks);
    tc_set_collective_callbacks(decoder->callbacks);
    tc_set_one_sided_callbacks(decoder->callbacks);
    tc_set_other_callbacks(decoder->callbacks);
    tc_set_handle_callbacks(decoder->callbacks);
    if (trace->definitions.has_details) tc_set_window_callbacks(decoder->callbacks);
    return decoder;
}

void tc_decoder_free(tc_decoder *decoder) {
    if (decoder->library) OTF2_Reader_Close(decoder->library);
    OTF2_EvtReaderCallbacks_Delete(decoder->callbacks);
    TC_RELEASE(decoder->buffer);
    tc_free(decoder);
}

void tc_decoder_start_over(tc_decoder *decoder) {
    decoder->locations_opened = LOCATIONS_PER_READER;
}

static void walk(tc_decoder *decoder, uint64_t id, tc_file_kind kind, tc_framing *framing) {
    const tc_archive *archive = &decoder->trace->archive;
    char path[TC_PATH_SIZE];
    tc_location_path(archive, id, kind, path);
    const uint64_t chunk =
        kind == TC_EVENT_FILE ? archive->anchor.event_chunk : archive->anchor.definition_chunk;
    const int failure = tc_walk_file(path, kind, chunk, &decoder->buffer, framing);
    if (failure) tc_abandon_unreadable(path, failure);
}

_Noreturn static void abandon_changed(const char *path) {
    tc_abandon("`%s` changed while it was read. Check it when the run or the copy has ended", path);
}

/* libotf2 reads on past a cut, and what it then decodes would pass for the program's faults. */
static void require_unchanged(const tc_decoder *decoder, const tc_location_files *files) {
    for (tc_file_kind kind = TC_EVENT_FILE; kind <= TC_DEFINITION_FILE; kind++) {
        if (kind == TC_DEFINITION_FILE && !files->local_definitions) continue;
        char path[TC_PATH_SIZE];
        tc_location_path(&decoder->trace->archive, files->id, kind, path);
        if (tc_file_state(path) != files->states[kind]) abandon_changed(path);
    }
}

static tc_damage damage_of(tc_damaged_file file, const tc_framing *framing) {
    return (tc_damage){file, framing->damage, framing->whole_bytes,
                       .file_bytes = framing->file_bytes};
}

void tc_survey_location(tc_decoder *decoder, uint32_t location, tc_location_files *files) {
    const tc_trace *trace = decoder->trace;
    const tc_location *defined = &trace->definitions.locations.items[location];
    tc_framing *events = &files->events;
    files->id = defined->id;
    files->local_definitions = files->events_read = 0;
    files->decoder = NULL;
    walk(decoder, defined->id, TC_EVENT_FILE, events);
    files->states[TC_EVENT_FILE] = events->state;
    /* A recorder need not write a file for a location with no events. */
    if (events->damage == TC_MISSING && trace->definitions.declares_events &&
        !defined->declared_events)
        events->damage = TC_SOUND;
    files->damage = damage_of(TC_IN_EVENTS, events);
    tc_recall_damage(&trace->definitions, defined->id, &files->damage, events);
    if (tc_archive_is_unfinished(&trace->archive)) files->damage.cause = TC_UNFINISHED;
    if (!events->records || !decoder->needs_mappings) return;
    tc_framing local;
    walk(decoder, defined->id, TC_DEFINITION_FILE, &local);
    if (local.damage == TC_SOUND) {
        files->local_definitions = local.records;
        files->states[TC_DEFINITION_FILE] = local.state;
    } else if (!trace->definitions.guessed) {
        /* Unmapped ids would give wrong pairs. */
        files->damage = damage_of(TC_IN_LOCAL_DEFINITIONS, &local);
        *events = (tc_framing){.file_bytes = events->file_bytes};
    }
}

static void reopen_library(tc_decoder *decoder) {
    const tc_archive *archive = &decoder->trace->archive;
    if (decoder->library) OTF2_Reader_Close(decoder->library);
    decoder->locations_opened = 0;
    decoder->library = tc_library_open(archive->readable_anchor);
    if (decoder->library && OTF2_Reader_OpenDefFiles(decoder->library) == OTF2_SUCCESS &&
        OTF2_Reader_OpenEvtFiles(decoder->library) == OTF2_SUCCESS)
        return;
    tc_library_blame_machine(archive->anchor_path);
    abandon_changed(archive->anchor_path);
}

/* The framing held and the contents did not, so the place is known only as an event. */
static void note_garbled(tc_decoder *decoder, tc_location_files *files, tc_file_kind kind) {
    char path[TC_PATH_SIZE];
    tc_location_path(&decoder->trace->archive, files->id, kind, path);
    tc_library_blame_machine(path);
    tc_framing framing;
    walk(decoder, files->id, kind, &framing);
    files->damage =
        (tc_damage){.file = kind == TC_EVENT_FILE ? TC_IN_EVENTS : TC_IN_LOCAL_DEFINITIONS,
                    .cause = TC_CORRUPT,
                    .file_bytes = framing.file_bytes};
}

void tc_open_location(tc_decoder *decoder, tc_location_files *files, tc_scan *scan) {
    if (!files->events.records) return;
    if (!decoder->library ||
        (decoder->locations_opened >= LOCATIONS_PER_READER && !decoder->locations_open))
        reopen_library(decoder);
    OTF2_Reader *library = decoder->library;
    decoder->locations_opened++;
    OTF2_Reader_SelectLocation(library, files->id);
    const bool is_mapped =
        tc_read_local_definitions(library, files->id, files->local_definitions, &scan->local);
    files->decoder = is_mapped ? OTF2_Reader_GetEvtReader(library, files->id) : NULL;
    if (!files->decoder) {
        note_garbled(decoder, files, is_mapped ? TC_EVENT_FILE : TC_DEFINITION_FILE);
        return;
    }
    decoder->locations_open++;
    OTF2_Reader_RegisterEvtCallbacks(library, files->decoder, decoder->callbacks, scan);
    OTF2_EvtReader_ApplyMappingTables(files->decoder, false);
    OTF2_EvtReader_ApplyClockOffsets(files->decoder, false);
}

/* Never asks for more events than the framing showed to be whole. Returns whether more are left. */
static bool decode(tc_decoder *decoder, tc_location_files *files, uint64_t wanted) {
    const tc_framing *framing = &files->events;
    uint64_t got = 0;
    wanted = TC_MIN(wanted, framing->records - files->events_read);
    const OTF2_ErrorCode result =
        OTF2_Reader_ReadLocalEvents(decoder->library, files->decoder, wanted, &got);
    files->events_read += got - (result == OTF2_ERROR_INTERRUPTED_BY_CALLBACK);
    tc_progress_add(
        (uint64_t)((double)framing->file_bytes * (double)got / (double)framing->records));
    return result == OTF2_SUCCESS && got == wanted && files->events_read < framing->records;
}

bool tc_decode_events(tc_decoder *decoder, tc_location_files *files, tc_scan *scan,
                      uint64_t wanted) {
    if (files->decoder) {
        if (decode(decoder, files, wanted)) return true;
        OTF2_Reader_CloseEvtReader(decoder->library, files->decoder);
        files->decoder = NULL;
        decoder->locations_open--;
        if (files->events_read < files->events.records) note_garbled(decoder, files, TC_EVENT_FILE);
    }
    require_unchanged(decoder, files);
    tc_scan_end_location(scan, files->events_read, files->damage.cause == TC_SOUND);
    return false;
}
