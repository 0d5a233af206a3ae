/* The findings as markers, after those that the archive has. Readers apply no clock offsets to
 * markers, so their times are corrected here. */
#include "mend/copy.h"

#include "base/text.h"

#include <otf2/otf2.h>
#include <string.h>

enum { MARKER_DEFINITION = 5, MARKER = 6, LONGEST_TEXT = 2000, MOST_RULES = 64 };

static const char group[] = "tracecheck";

typedef struct {
    tc_copy *copy;
    tc_entry_writer writer;
    /* By rule. A rule's markers of an earlier mending give way to its new ones. */
    const tc_finding *worst[MOST_RULES];
    uint64_t ids[MOST_RULES];
    uint64_t defined_rules;
    tc_map replaced_ids;
    uint64_t free_id;
    tc_arena arena;
} marking;

static void define(marking *m, const tc_finding *finding, uint64_t id) {
    m->ids[tc_rule_index(finding->rule)] = id;
    m->defined_rules |= tc_rule_bit(finding->rule);
    tc_put_number(&m->writer, id);
    tc_put_text(&m->writer, group);
    tc_put_text(&m->writer, finding->rule->id);
    tc_put_byte(&m->writer, finding->severity == TC_ERROR     ? OTF2_SEVERITY_HIGH
                            : finding->severity == TC_WARNING ? OTF2_SEVERITY_MEDIUM
                                                              : OTF2_SEVERITY_LOW);
    tc_end_entry(&m->writer, (tc_fields){.kind = MARKER_DEFINITION});
}

static void copy_definition(marking *m, tc_fields entry) {
    tc_fields fields = entry;
    const uint64_t id = tc_take_number(&fields);
    m->free_id = TC_MAX(m->free_id, id + 1);
    const bool is_own = strcmp(tc_take_text(&fields), group) == 0;
    const tc_rule *rule = is_own ? tc_rule_named(tc_take_text(&fields)) : NULL;
    if (rule && m->worst[tc_rule_index(rule)]) {
        define(m, m->worst[tc_rule_index(rule)], id);
        tc_map_number(&m->replaced_ids, id, 0);
    } else {
        tc_end_entry(&m->writer, entry);
    }
}

/* A marker that belongs to no one process stays with the clocks that were right. */
static uint64_t moved(const tc_copy *copy, uint32_t location, uint64_t time) {
    if (location == TC_NONE) return time + (uint64_t)copy->correction.lift;
    const tc_trace *trace = &copy->facts->trace;
    const uint32_t process = tc_process_of(trace, location);
    const tc_span span = tc_span_of(trace, process);
    const int64_t offset = tc_offset_at(tc_curve_of(&copy->correction, process),
                                        TC_MAX(span.first, TC_MIN(time, span.last)));
    return offset < 0 && time < (uint64_t)-offset ? 0 : time + (uint64_t)offset;
}

static void copy_marker(marking *m, tc_fields entry) {
    const uint64_t time = tc_take_number(&entry), duration = tc_take_number(&entry);
    tc_fields fields = entry;
    if (tc_map_get(&m->replaced_ids, tc_take_number(&fields), 0) != TC_NONE) return;
    const uint8_t scope = tc_take_byte(&fields);
    const uint64_t id = tc_take_number(&fields);
    const uint32_t location =
        scope == OTF2_MARKER_SCOPE_LOCATION         ? tc_map_get(&m->copy->index_of_location, id, 0)
        : scope == OTF2_MARKER_SCOPE_LOCATION_GROUP ? tc_map_get(&m->copy->location_in_group, id, 0)
                                                    : TC_NONE;
    const uint64_t start = moved(m->copy, location, time);
    tc_put_number(&m->writer, start);
    tc_put_number(&m->writer, moved(m->copy, location, time + duration) - start);
    tc_end_entry(&m->writer, entry);
}

/* Without an example, or an event in it, the marker lies at the start. */
static void mark(marking *m, const tc_finding *finding, const tc_example *example) {
    const tc_copy *copy = m->copy;
    const bool has_location = example && example->source.location != TC_NONE;
    const bool has_event = has_location && example->source.number;
    const uint64_t time =
        has_event ? moved(copy, example->source.location, example->source.time) : copy->start;
    const char *text = tc_format(
        &m->arena, "%s%s", tc_is_mended(copy, finding) ? "before mending: " : "", finding->message);
    if (has_event && example->action) text = tc_format(&m->arena, "%s [%s]", text, example->action);
    tc_put_number(&m->writer, TC_MAX(copy->start, TC_MIN(time, copy->start + copy->length)));
    tc_put_number(&m->writer, 0);
    tc_put_number(&m->writer, m->ids[tc_rule_index(finding->rule)]);
    tc_put_byte(&m->writer, has_location ? OTF2_MARKER_SCOPE_LOCATION : OTF2_MARKER_SCOPE_GLOBAL);
    tc_put_number(&m->writer, has_location ? example->location : 0);
    tc_put_text(&m->writer,
                tc_valid_utf8(&m->arena, tc_format(&m->arena, "%.*s", LONGEST_TEXT, text)));
    tc_end_entry(&m->writer, (tc_fields){.kind = MARKER});
    m->copy->marker_count++;
}

int tc_write_markers(tc_copy *copy, const tc_report *report) {
    marking m = {.copy = copy};
    tc_entry_file file = tc_load_entries(tc_format(&m.arena, "%s.marker", copy->original->stem),
                                         copy->original->anchor.definition_chunk);
    copy->lost_markers = file.damage != TC_SOUND && file.damage != TC_MISSING;
    m.writer = (tc_entry_writer){.chunk_size = file.chunk_size, .order = file.order};
    const tc_finding *findings = report->findings.items;
    for (size_t i = report->findings.count; i-- > 0;)
        m.worst[tc_rule_index(findings[i].rule)] = &findings[i];

    tc_fields entry;
    for (tc_entry_file rest = file; tc_next_entry(&rest, &entry);)
        if (entry.kind == MARKER_DEFINITION) copy_definition(&m, entry);
    for (size_t i = 0; i < report->findings.count; i++)
        if (!(m.defined_rules & tc_rule_bit(findings[i].rule)))
            define(&m, &findings[i], m.free_id++);
    while (tc_next_entry(&file, &entry)) {
        if (entry.kind == MARKER) copy_marker(&m, entry);
        if (entry.kind > MARKER) tc_end_entry(&m.writer, entry);
    }
    for (size_t i = 0; i < report->findings.count; i++) {
        mark(&m, &findings[i], findings[i].first);
        for (size_t e = 1; e < findings[i].example_count; e++)
            mark(&m, &findings[i], &findings[i].first[e]);
    }
    const int failure =
        tc_save_entries(&m.writer, tc_format(&m.arena, "%s.marker", copy->draft.stem));
    TC_RELEASE(file.bytes);
    tc_map_free(&m.replaced_ids);
    tc_arena_free(&m.arena);
    return failure;
}
