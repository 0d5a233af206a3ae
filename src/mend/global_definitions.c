/* The global definitions, with a new range and event counts, and the anchor that counts them. */
#include "mend/copy.h"

#include "base/text.h"
#include "reader/format/damage_property.h"
#include "reader/format/files.h"

#include <otf2/otf2.h>

enum { CLOCK_PROPERTIES = 5, STRING = 10, LOCATION = 14, LOCATION_PROPERTY = 29, INTER_COMM = 43 };

void tc_require_known(tc_fields entry, bool is_global, const char *path) {
    /* Below the strings, each kind of file has kinds of its own. */
    if (entry.kind <= (is_global ? 8 : 6) || (entry.kind >= STRING && entry.kind <= INTER_COMM))
        return;
    tc_abandon("cannot mend: `%s` has a definition of kind %d, which OTF2 " OTF2_VERSION
               " does not know, so a copy might not stay true. The check works without --mend",
               path, entry.kind);
}

static void fit_range(tc_copy *copy) {
    const tc_trace *trace = &copy->facts->trace;
    const tc_definitions *definitions = &trace->definitions;
    uint64_t first = UINT64_MAX, last = 0;
    for (uint32_t p = 0; p < trace->processes.count; p++) {
        const tc_process_facts *process = &trace->processes.items[p];
        if (!process->events) continue;
        const tc_curve curve = tc_curve_of(&copy->correction, p);
        first = TC_MIN(first, tc_corrected(curve, process->first_time));
        last = TC_MAX(last, tc_corrected(curve, process->last_time));
    }
    bool has_unread_events = false;
    for (size_t i = 0; i < trace->locations.count; i++)
        has_unread_events |= copy->events[i] != trace->locations.items[i].events;
    if (has_unread_events || first > last) {
        first = TC_MIN(first, definitions->start);
        last = TC_MAX(last, tc_saturating_add(definitions->start, definitions->length));
    }
    copy->start = first;
    copy->length = last - first;
}

static void put_range(const tc_copy *copy, tc_fields *entry, tc_entry_writer *writer) {
    const uint64_t resolution = tc_take_number(entry), start = tc_take_number(entry);
    tc_take_number(entry);
    tc_put_number(writer, resolution);
    tc_put_number(writer, copy->start);
    tc_put_number(writer, copy->length);
    if (entry->next == entry->end) return;
    /* Since OTF2 3: the date of the start, in nanoseconds. */
    uint64_t date = tc_take_number(entry);
    const double moved = (double)(tc_difference(copy->start, start) - copy->correction.lift) * 1e9 /
                         (double)TC_MAX(resolution, 1);
    if (date != OTF2_UNDEFINED_TIMESTAMP && moved > -(double)date &&
        TC_MAX(moved, -moved) < (double)TC_DIFFERENCE_LIMIT)
        date += (uint64_t)(int64_t)moved;
    tc_put_number(writer, date);
}

static void put_event_count(tc_copy *copy, tc_fields *entry, tc_entry_writer *writer) {
    tc_fields fields = *entry;
    const uint32_t index = tc_map_get(&copy->index_of_location, tc_take_number(&fields), 0);
    if (index == TC_NONE) return;
    tc_take_number(&fields); /* Its name. */
    tc_take_byte(&fields);   /* Its type. */
    TC_APPEND(writer->fields, entry->next, (size_t)(fields.next - entry->next));
    copy->corrected_counts += tc_take_number(&fields) != copy->events[index];
    tc_put_number(writer, copy->events[index]);
    *entry = fields;
    tc_map_at(&copy->location_in_group, tc_take_number(&fields), 0, index);
}

typedef struct {
    tc_entry_writer *writer;
    const tc_ids *taken;
    uint32_t next_id;
    tc_map ids; /* By the text's hash. */
} new_strings;

static uint32_t string_for(new_strings *strings, const char *text) {
    const uint64_t hash = tc_hash_text(TC_HASH_START, text);
    const uint32_t known = tc_map_get(&strings->ids, hash, 0);
    if (known != TC_NONE) return known;
    while (strings->next_id == OTF2_UNDEFINED_STRING ||
           tc_ids_get(strings->taken, strings->next_id) != TC_NONE)
        strings->next_id++;
    tc_put_number(strings->writer, strings->next_id);
    tc_put_text(strings->writer, text);
    tc_end_entry(strings->writer, (tc_fields){.kind = STRING});
    return *tc_map_at(&strings->ids, hash, 0, strings->next_id++);
}

/* The properties have the form of OTF2 1, which every version reads. */
static void put_damage(const tc_copy *copy, tc_entry_writer *writer, uint32_t free_string) {
    const tc_definitions *definitions = &copy->facts->trace.definitions;
    new_strings strings = {writer, &definitions->string_ids, .next_id = free_string};
    for (size_t i = 0; i < definitions->locations.count; i++) {
        const tc_damage *damage = copy->damage[i];
        if (!damage || damage->was_mended) continue;
        const uint32_t name = string_for(&strings, TC_DAMAGE_PROPERTY);
        const tc_former_damage former = {
            damage->file == TC_IN_EVENTS ? TC_EVENT_FILE : TC_DEFINITION_FILE, damage->cause};
        const uint32_t value = string_for(&strings, tc_damage_property_value(former));
        tc_put_number(writer, definitions->locations.items[i].id);
        tc_put_number(writer, name);
        tc_put_number(writer, value);
        tc_end_entry(writer, (tc_fields){.kind = LOCATION_PROPERTY});
    }
    tc_map_free(&strings.ids);
}

int tc_write_global_definitions(tc_copy *copy) {
    fit_range(copy);
    tc_entry_file file =
        tc_load_entries(copy->original->definitions_path, copy->original->anchor.definition_chunk);
    tc_entry_writer writer = {.chunk_size = file.chunk_size, .order = file.order};
    uint64_t free_string = 0;
    for (tc_fields entry; tc_next_entry(&file, &entry);) {
        tc_fields fields = entry;
        const uint64_t id = tc_take_number(&fields);
        if (entry.kind == STRING) free_string = TC_MAX(free_string, id + 1);
        if (entry.kind == CLOCK_PROPERTIES) put_range(copy, &entry, &writer);
        if (entry.kind == LOCATION) put_event_count(copy, &entry, &writer);
        copy->location_count += entry.kind == LOCATION;
        tc_end_entry(&writer, entry);
    }
    TC_RELEASE(file.bytes);
    put_damage(copy, &writer, (uint32_t)free_string);
    copy->definition_count = writer.entries;
    return tc_save_entries(&writer, copy->draft.definitions_path);
}

static int copy_thumbnails(const tc_copy *copy, uint32_t count) {
    tc_arena arena = {0};
    int failure = 0;
    for (uint32_t i = 0; i < TC_MIN(count, UINT16_MAX) && !failure; i++)
        failure = tc_copy_file(tc_format(&arena, "%s.%u.thumb", copy->original->stem, i),
                               tc_format(&arena, "%s.%u.thumb", copy->draft.stem, i));
    tc_arena_free(&arena);
    return failure;
}

int tc_write_anchor(tc_copy *copy) {
    tc_bytes bytes = {0};
    tc_anchor anchor;
    tc_load_file(copy->original->readable_anchor, &bytes);
    if (tc_parse_anchor(bytes.items, bytes.count, &anchor) != TC_SOUND)
        tc_abandon("`%s` changed while it was read", copy->original->anchor_path);
    tc_set_anchor_counts(bytes.items, copy->location_count, copy->definition_count);
    const tc_snapshot_counts counts = tc_count_snapshots(bytes.items, &anchor);
    copy->drops_snapshots = (counts.snapshots || counts.thumbnails) && !copy->keeps_snapshots;
    int failure = 0;
    if (copy->drops_snapshots)
        tc_forget_snapshots(bytes.items, &anchor);
    else
        failure = copy_thumbnails(copy, counts.thumbnails);
    if (!failure) failure = tc_save_file(copy->draft.anchor_path, &bytes);
    TC_RELEASE(bytes);
    return failure;
}
