/* Each location's files. Its events stay as they are, since readers apply the offsets. */
#include "mend/copy.h"

#include "reader/format/files.h"

#include <inttypes.h>
#include <stdio.h>

enum { CLOCK_OFFSET = 6 };

typedef struct {
    tc_knots knots;
    TC_ARRAY(uint64_t) deviations; /* The bits of each knot's double. */
} written_offsets;

static tc_entry_file load_definitions(const tc_archive *archive, uint64_t id,
                                      char path[TC_PATH_SIZE]) {
    tc_location_path(archive, id, TC_DEFINITION_FILE, path);
    return tc_load_entries(path, archive->anchor.definition_chunk);
}

static written_offsets read_offsets(tc_entry_file file) {
    written_offsets offsets = {0};
    for (tc_fields entry; tc_next_entry(&file, &entry);) {
        if (entry.kind != CLOCK_OFFSET) continue;
        const uint64_t time = tc_take_fixed(&entry);
        TC_PUSH(offsets.knots, (tc_knot){time, (int64_t)tc_take_number(&entry)});
        TC_PUSH(offsets.deviations, tc_take_fixed(&entry));
    }
    return offsets;
}

static tc_curve curve_of(const written_offsets *offsets) {
    return (tc_curve){offsets->knots.items, offsets->knots.count};
}

static void free_offsets(written_offsets *offsets) {
    TC_RELEASE(offsets->knots);
    TC_RELEASE(offsets->deviations);
}

bool tc_has_sloped_offsets(const tc_trace *trace) {
    bool is_sloped = false;
    for (size_t i = 0; i < trace->locations.count && !is_sloped; i++) {
        char path[TC_PATH_SIZE];
        tc_entry_file file =
            load_definitions(&trace->archive, trace->definitions.locations.items[i].id, path);
        written_offsets offsets = read_offsets(file);
        is_sloped = !tc_is_constant(curve_of(&offsets));
        free_offsets(&offsets);
        TC_RELEASE(file.bytes);
    }
    return is_sloped;
}

static void put_offsets(tc_entry_writer *writer, tc_entry_file file, tc_curve correction) {
    written_offsets old = read_offsets(file);
    tc_knots knots = {0};
    tc_compose(curve_of(&old), correction, &knots);
    for (size_t i = 0, nearest = 0; i < knots.count; i++) {
        while (nearest + 1 < old.knots.count &&
               old.knots.items[nearest + 1].time <= knots.items[i].time)
            nearest++;
        tc_put_fixed(writer, knots.items[i].time);
        tc_put_number(writer, (uint64_t)knots.items[i].offset);
        tc_put_fixed(writer, old.knots.count ? old.deviations.items[nearest] : 0);
        tc_end_entry(writer, (tc_fields){.kind = CLOCK_OFFSET});
    }
    TC_RELEASE(knots);
    free_offsets(&old);
}

static bool lost_definitions(const tc_damage *damage) {
    return damage && damage->file == TC_IN_LOCAL_DEFINITIONS;
}

/* Every location gets the file: where only some have one, the others' count as lost. */
static int write_definitions(const tc_copy *copy, uint32_t index, const tc_location *location) {
    char path[TC_PATH_SIZE];
    tc_entry_file file = load_definitions(copy->original, location->id, path);
    const tc_damage *damage = copy->damage[index];
    /* Garbled entries can crash a reader, and their framing does not show which they are. */
    if (file.damage == TC_CORRUPT ||
        (lost_definitions(damage) && damage->cause == TC_CORRUPT && !damage->was_mended))
        file.left = 0;
    const tc_curve curve = tc_curve_of(&copy->correction, location->process);
    const bool moves = copy->facts->trace.locations.items[index].events &&
                       (curve.knots->offset || !tc_is_constant(curve));
    tc_entry_writer writer = {.chunk_size = file.chunk_size, .order = file.order};
    tc_entry_file rest = file;
    for (tc_fields entry; tc_next_entry(&rest, &entry);) {
        tc_require_known(entry, false, path);
        if (!moves || entry.kind != CLOCK_OFFSET) tc_end_entry(&writer, entry);
    }
    if (moves) put_offsets(&writer, file, curve);
    TC_RELEASE(file.bytes);
    tc_location_path(&copy->draft, location->id, TC_DEFINITION_FILE, path);
    return tc_save_entries(&writer, path);
}

static int write_events(const tc_copy *copy, uint32_t index, uint64_t id) {
    char from[TC_PATH_SIZE], to[TC_PATH_SIZE];
    tc_location_path(copy->original, id, TC_EVENT_FILE, from);
    tc_location_path(&copy->draft, id, TC_EVENT_FILE, to);
    const size_t chunk_size = copy->original->anchor.event_chunk;
    uint64_t *events = &copy->events[index];
    *events = copy->facts->trace.locations.items[index].events;
    if (lost_definitions(copy->damage[index])) {
        /* The check passed over these events, but they are not to be dropped. */
        tc_bytes buffer = {0};
        tc_framing framing;
        const int failure = tc_walk_file(from, TC_EVENT_FILE, chunk_size, &buffer, &framing);
        TC_RELEASE(buffer);
        if (failure) return failure;
        *events = framing.records;
    }
    return *events && !copy->damage[index] ? tc_copy_file(from, to)
                                           : tc_copy_events(from, to, chunk_size, *events);
}

static int copy_snapshots(const tc_copy *copy, uint64_t id) {
    char from[TC_PATH_SIZE], to[TC_PATH_SIZE];
    snprintf(from, sizeof from, "%s/%" PRIu64 ".snap", copy->original->stem, id);
    snprintf(to, sizeof to, "%s/%" PRIu64 ".snap", copy->draft.stem, id);
    return tc_copy_file(from, to);
}

int tc_write_locations(tc_copy *copy) {
    const tc_definitions *definitions = &copy->facts->trace.definitions;
    _Atomic int first_failure = 0;
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < definitions->locations.count; i++) {
        if (first_failure) continue;
        const tc_location *location = &definitions->locations.items[i];
        int failure = write_definitions(copy, (uint32_t)i, location);
        if (!failure) failure = write_events(copy, (uint32_t)i, location->id);
        if (!failure && copy->keeps_snapshots) failure = copy_snapshots(copy, location->id);
        if (failure) first_failure = failure;
    }
    return first_failure;
}
