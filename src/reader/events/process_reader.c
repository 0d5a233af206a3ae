#include "reader/events/process_reader.h"

#include "base/progress.h"
#include "reader/events/former_damage.h"
#include "reader/events/scan.h"
#include "reader/format/library.h"

/* One reader's cost is quadratic in the locations that it has opened. */
enum { LOCATIONS_PER_READER = 64, EVENTS_PER_BATCH = 1 << 20 };

typedef struct {
    tc_framing events;
    tc_damage damage;
    uint64_t local_definitions;
} surveyed_location;

struct tc_process_reader {
    tc_scan scan;
    tc_ledger ledger;
    bool needs_mappings;
    OTF2_Reader *library;
    uint32_t locations_opened;
    OTF2_EvtReaderCallbacks *callbacks;
    tc_bytes buffer;
    TC_ARRAY(surveyed_location) surveyed;
    TC_ARRAY(tc_damage) damage;
    TC_ARRAY(size_t) log_ends;
};

tc_process_reader *tc_process_reader_new(tc_trace *trace, uint32_t examples, bool needs_mappings) {
    const tc_definitions *definitions = &trace->definitions;
    tc_process_reader *reader = TC_NEW(tc_process_reader, 1);
    reader->needs_mappings = needs_mappings;
    reader->ledger.definitions = definitions;
    reader->ledger.oddities.keep = TC_MAX(examples, 1);
    reader->ledger.has_number_parameter = definitions->has_number_parameter;
    tc_scan_init(&reader->scan, trace, &reader->ledger);
    reader->callbacks = OTF2_EvtReaderCallbacks_New();
    tc_set_region_callbacks(reader->callbacks);
    tc_set_message_callbacks(reader->callbacks);
    tc_set_collective_callbacks(reader->callbacks);
    tc_set_one_sided_callbacks(reader->callbacks);
    tc_set_other_callbacks(reader->callbacks);
    return reader;
}

static void walk(tc_process_reader *reader, uint64_t id, tc_file_kind kind, tc_framing *framing) {
    const tc_archive *archive = &reader->scan.trace->archive;
    char path[TC_PATH_SIZE];
    tc_location_path(archive, id, kind, path);
    const uint64_t chunk =
        kind == TC_EVENT_FILE ? archive->anchor.event_chunk : archive->anchor.definition_chunk;
    const int failure = tc_walk_file(path, kind, chunk, &reader->buffer, framing);
    if (failure) tc_abandon_unreadable(path, failure);
}

static tc_damage damage_of(tc_damaged_file file, const tc_framing *framing) {
    return (tc_damage){file, framing->damage, framing->whole_bytes,
                       .file_bytes = framing->file_bytes};
}

static void survey(tc_process_reader *reader, const tc_location *location, surveyed_location *out) {
    const tc_trace *trace = reader->scan.trace;
    tc_framing *events = &out->events;
    walk(reader, location->id, TC_EVENT_FILE, events);
    /* A recorder need not write a file for a location with no events. */
    if (events->damage == TC_MISSING && trace->definitions.declares_events &&
        !location->declared_events)
        events->damage = TC_SOUND;
    out->damage = damage_of(TC_IN_EVENTS, events);
    tc_recall_damage(&trace->definitions, location->id, &out->damage, events);
    out->local_definitions = 0;
    if (tc_archive_is_unfinished(&trace->archive)) out->damage.cause = TC_UNFINISHED;
    if (!events->records || !reader->needs_mappings) return;
    tc_framing local;
    walk(reader, location->id, TC_DEFINITION_FILE, &local);
    if (local.damage == TC_SOUND) {
        out->local_definitions = local.records;
    } else if (!trace->definitions.guessed) {
        /* Unmapped ids would give wrong pairs. */
        out->damage = damage_of(TC_IN_LOCAL_DEFINITIONS, &local);
        *events = (tc_framing){.file_bytes = events->file_bytes};
    }
}

static OTF2_Reader *library_for(tc_process_reader *reader, uint64_t location) {
    const tc_archive *archive = &reader->scan.trace->archive;
    if (reader->locations_opened++ % LOCATIONS_PER_READER == 0) {
        if (reader->library) OTF2_Reader_Close(reader->library);
        reader->library = tc_library_open(archive->readable_anchor);
        if (!reader->library || OTF2_Reader_OpenDefFiles(reader->library) != OTF2_SUCCESS ||
            OTF2_Reader_OpenEvtFiles(reader->library) != OTF2_SUCCESS) {
            tc_library_blame_machine(archive->anchor_path);
            tc_abandon("`%s` changed while it was read. Check it when the run has ended",
                       archive->anchor_path);
        }
    }
    OTF2_Reader_SelectLocation(reader->library, location);
    return reader->library;
}

static bool read_mappings(OTF2_Reader *library, uint64_t location, uint64_t count) {
    if (!count) return true;
    OTF2_DefReader *file = OTF2_Reader_GetDefReader(library, location);
    if (!file) return false;
    const bool read =
        OTF2_Reader_ReadLocalDefinitions(library, file, count, &count) == OTF2_SUCCESS;
    OTF2_Reader_CloseDefReader(library, file);
    return read;
}

/* Asks for exactly the events that the framing showed to be whole. Returns how many it got. */
static uint64_t decode(tc_process_reader *reader, OTF2_Reader *library, uint64_t location,
                       const surveyed_location *surveyed) {
    const tc_framing *framing = &surveyed->events;
    OTF2_EvtReader *file = OTF2_Reader_GetEvtReader(library, location);
    if (!file) return 0;
    OTF2_Reader_RegisterEvtCallbacks(library, file, reader->callbacks, &reader->scan);
    /* The library would look for mappings and clock offsets anew at every event. */
    OTF2_EvtReader_ApplyMappingTables(file, surveyed->local_definitions > 0);
    OTF2_EvtReader_ApplyClockOffsets(file, surveyed->local_definitions > 0);
    uint64_t total = 0;
    for (bool more = true; more && total < framing->records;) {
        const uint64_t wanted = TC_MIN(framing->records - total, EVENTS_PER_BATCH);
        uint64_t got = 0;
        const OTF2_ErrorCode result = OTF2_Reader_ReadLocalEvents(library, file, wanted, &got);
        total += got - (result == OTF2_ERROR_INTERRUPTED_BY_CALLBACK);
        more = result == OTF2_SUCCESS && got == wanted;
        tc_progress_add(
            (uint64_t)((double)framing->file_bytes * (double)got / (double)framing->records));
    }
    OTF2_Reader_CloseEvtReader(library, file);
    return total;
}

static uint64_t read_events(tc_process_reader *reader, uint64_t id, surveyed_location *surveyed) {
    if (!surveyed->events.records) return 0;
    OTF2_Reader *library = library_for(reader, id);
    const bool mapped = read_mappings(library, id, surveyed->local_definitions);
    const uint64_t events = mapped ? decode(reader, library, id, surveyed) : 0;
    if (events == surveyed->events.records) return events;
    char path[TC_PATH_SIZE];
    tc_location_path(&reader->scan.trace->archive, id, mapped ? TC_EVENT_FILE : TC_DEFINITION_FILE,
                     path);
    tc_library_blame_machine(path);
    /* The framing held and the contents did not, so the place is known only as an event. */
    tc_framing framing;
    walk(reader, id, mapped ? TC_EVENT_FILE : TC_DEFINITION_FILE, &framing);
    surveyed->damage = (tc_damage){.file = mapped ? TC_IN_EVENTS : TC_IN_LOCAL_DEFINITIONS,
                                   .cause = TC_CORRUPT,
                                   .file_bytes = framing.file_bytes};
    return events;
}

static void read_location(tc_process_reader *reader, uint32_t location, surveyed_location *surveyed,
                          tc_location_facts *location_facts) {
    tc_scan *scan = &reader->scan;
    tc_process_facts *facts = &reader->ledger.facts;
    tc_scan_begin_location(scan, location, surveyed->events.of_kind);
    const uint64_t events =
        read_events(reader, scan->definitions->locations.items[location].id, surveyed);
    location_facts->events = events;
    location_facts->damage = surveyed->damage.cause;
    if (surveyed->damage.cause != TC_SOUND) {
        surveyed->damage.last = tc_scan_event(scan, TC_OTHER_EVENT, tc_scan_time(scan), events);
        TC_PUSH(reader->damage, surveyed->damage);
    }
    tc_scan_end_location(scan, events, surveyed->damage.cause == TC_SOUND);
    TC_PUSH(reader->log_ends, scan->log.count);
    if (!events) return;
    /* A thread that never calls MPI would only dilute the rank's share of time in it. */
    if (!facts->events || scan->mpi_ticks) facts->total_ticks += scan->last_time - scan->first_time;
    facts->events += events;
    facts->mpi_ticks += scan->mpi_ticks;
    facts->first_time = TC_MIN(facts->first_time, scan->first_time);
    facts->last_time = TC_MAX(facts->last_time, scan->last_time);
}

static uint64_t completions_in(const uint64_t *of_kind) {
    return of_kind[TC_KIND_SEND] + of_kind[TC_KIND_ISEND_COMPLETE] + of_kind[TC_KIND_RECV] +
           of_kind[TC_KIND_IRECV] + of_kind[TC_KIND_COLLECTIVE_END] +
           of_kind[TC_KIND_RMA_COLLECTIVE_END] + of_kind[TC_KIND_COLLECTIVE_COMPLETE];
}

static uint64_t operations_in(const uint64_t *of_kind) {
    uint64_t count = completions_in(of_kind) + of_kind[TC_KIND_ISEND] +
                     of_kind[TC_KIND_IRECV_REQUEST] + of_kind[TC_KIND_REQUEST_CANCELLED] +
                     of_kind[TC_KIND_COLLECTIVE_REQUEST] + of_kind[TC_KIND_MEASUREMENT_ON_OFF];
    for (int kind = TC_KIND_FIRST_RMA_OPERATION; kind <= TC_KIND_LAST_RMA_OPERATION; kind++)
        count += of_kind[kind];
    return count;
}

static void begin_process(tc_process_reader *reader, uint32_t process,
                          tc_location_facts *locations) {
    tc_trace *trace = reader->scan.trace;
    const tc_process *defined = &trace->definitions.processes.items[process];
    surveyed_location *surveyed = TC_SCRATCH(reader->surveyed, defined->location_count);
    uint64_t of_kind[TC_KIND_COLLECTIVE_COMPLETE + 1] = {0}, nodes = 0;
    uint32_t communicating = 0;
    for (uint32_t t = 0; t < defined->location_count; t++) {
        survey(reader, &trace->definitions.locations.items[defined->first_location + t],
               &surveyed[t]);
        const uint64_t *counted = surveyed[t].events.of_kind;
        for (size_t kind = 0; kind < TC_LENGTH(of_kind); kind++)
            of_kind[kind] += counted[kind];
        /* A damaged thread may have communicated in the part that is lost. */
        communicating += operations_in(counted) > 0 || surveyed[t].damage.cause != TC_SOUND;
        locations[t].first_node = (uint32_t)nodes;
        locations[t].node_count = (uint32_t)completions_in(counted) + 1;
        nodes += locations[t].node_count;
    }
    const uint64_t operations = operations_in(of_kind);
    if (operations >= 1 << 30)
        tc_abandon("rank %u has more than 2^30 communication records, which is tracecheck's limit. "
                   "Record a shorter run",
                   process);
    tc_scan *scan = &reader->scan;
    scan->process = process;
    scan->activity = &trace->activities[process - trace->own_first];
    scan->last_call = (tc_event){.comm = TC_NONE, .peer = TC_NONE, .kind = TC_OTHER_EVENT};
    scan->log.count = reader->log_ends.count = reader->damage.count = 0;
    if (communicating > 1) TC_RESERVE(scan->log, operations);
    tc_ledger_begin(&reader->ledger, process, locations, of_kind, communicating > 1);
}

/* Notes where the process's recording ends before the process did. */
static void end_process(tc_process_reader *reader, uint32_t process) {
    tc_ledger *ledger = &reader->ledger;
    tc_activity *activity = reader->scan.activity;
    for (size_t i = 0; i < reader->damage.count; i++) {
        tc_damage *damage = &reader->damage.items[i];
        damage->last_communication = tc_ledger_last_communication(ledger, damage->last.location);
        tc_ledger_end_at(ledger, &damage->last, TC_UNCHECKED_DAMAGE);
    }
    const tc_process *defined = &ledger->definitions->processes.items[process];
    const tc_event nothing = {.location =
                                  defined->location_count ? defined->first_location : TC_NONE,
                              .comm = TC_NONE,
                              .peer = TC_NONE,
                              .kind = TC_OTHER_EVENT};
    const bool has_ended = ledger->gaps.count && TC_LAST(ledger->gaps).end == TC_FOREVER;
    if (ledger->definitions->guessed)
        tc_ledger_end_at(ledger, &nothing, TC_UNCHECKED_DAMAGE);
    else if (!has_ended && !ledger->facts.events)
        tc_ledger_end_at(ledger, &nothing, TC_UNCHECKED_UNTRACED);
    else if (!has_ended && activity->has_init && !activity->has_finalize)
        tc_ledger_end_at(ledger, &reader->scan.last_call, TC_UNCHECKED_STOPPED);
    activity->damage = tc_arena_copy(&ledger->arena, reader->damage.items, reader->damage.count,
                                     sizeof(tc_damage));
    activity->damage_count = (uint32_t)reader->damage.count;
    tc_ledger_close(ledger, process, activity);
}

void tc_read_process(tc_process_reader *reader, uint32_t process) {
    tc_trace *trace = reader->scan.trace;
    const tc_process *processes = trace->definitions.processes.items;
    const uint32_t first = processes[process].first_location;
    tc_location_facts *locations =
        &trace->locations.items[first - processes[trace->own_first].first_location];
    begin_process(reader, process, locations);
    for (uint32_t t = 0; t < processes[process].location_count; t++)
        read_location(reader, first + t, &reader->surveyed.items[t], &locations[t]);
    if (reader->ledger.is_threaded)
        tc_ledger_apply_logs(&reader->ledger, reader->scan.log.items, reader->log_ends.items,
                             reader->log_ends.count);
    end_process(reader, process);
    trace->processes.items[process - trace->own_first] = reader->ledger.facts;
}

void tc_process_reader_finish(tc_process_reader *reader, uint64_t *recorded_regions) {
    tc_scan *scan = &reader->scan;
    tc_arena_merge(&scan->trace->arena, &reader->ledger.arena);
#pragma omp critical(tc_reader_totals)
    {
        for (int fate = 0; fate < TC_FATE_COUNT; fate++)
            scan->trace->unchecked[fate] += reader->ledger.unchecked[fate];
        for (size_t word = 0; word < tc_region_words(scan->definitions); word++)
            recorded_regions[word] |= scan->recorded_regions[word];
    }
    if (reader->library) OTF2_Reader_Close(reader->library);
    OTF2_EvtReaderCallbacks_Delete(reader->callbacks);
    tc_ledger_free(&reader->ledger);
    tc_scan_free(scan);
    TC_RELEASE(reader->buffer);
    TC_RELEASE(reader->surveyed);
    TC_RELEASE(reader->damage);
    TC_RELEASE(reader->log_ends);
    tc_free(reader);
}
