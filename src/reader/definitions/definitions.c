#include "reader/definitions/definitions.h"

#include <inttypes.h>
#include <string.h>

void tc_note_flaw(tc_definitions *definitions, tc_flaw flaw, const char *format, ...) {
    const uint64_t earlier = definitions->flaws[flaw]++;
    if (earlier >= TC_FLAW_EXAMPLES) return;
    va_list arguments;
    va_start(arguments, format);
    definitions->flaw_examples[flaw][earlier] =
        tc_format_list(&definitions->arena, format, arguments);
    va_end(arguments);
}

void tc_compare_event_count(tc_definitions *definitions, size_t location, uint64_t events) {
    const tc_location *declared = &definitions->locations.items[location];
    if (events != declared->declared_events)
        tc_note_flaw(definitions, TC_WRONG_EVENT_COUNT,
                     "location %" PRIu64 " declares %" PRIu64 " and has %" PRIu64, declared->id,
                     declared->declared_events, events);
}

static int by_process_then_id(const void *a, const void *b) {
    const tc_location *x = a, *y = b;
    return x->process != y->process ? TC_COMPARE(x->process, y->process) : TC_COMPARE(x->id, y->id);
}

void tc_index_locations(tc_definitions *definitions) {
    if (TC_MAX(definitions->locations.count, definitions->processes.count) >= TC_INDEX_LIMIT)
        tc_abandon("the archive has more than %d locations or ranks, which is tracecheck's limit. "
                   "Record fewer threads",
                   TC_INDEX_LIMIT - 1);
    TC_SORT(definitions->locations, by_process_then_id);
    for (size_t i = 0; i < definitions->locations.count; i++)
        definitions->processes.items[definitions->locations.items[i].process].location_count++;
    uint32_t first = 0;
    for (size_t p = 0; p < definitions->processes.count; p++) {
        definitions->processes.items[p].first_location = first;
        first += definitions->processes.items[p].location_count;
    }
}

/* The key under which `comm_names` has the name, or would get it. Names with one hash differ in the
 * subkey. */
static tc_map_slot find_name(const tc_definitions *definitions, const char *name) {
    for (tc_map_slot slot = {.key = tc_hash_text(TC_HASH_START, name)};; slot.subkey++) {
        slot.value = tc_map_get(&definitions->comm_names, slot.key, slot.subkey);
        if (slot.value == TC_NONE || strcmp(definitions->comms.items[slot.value].name, name) == 0)
            return slot;
    }
}

void tc_index_comm_names(tc_definitions *definitions) {
    uint32_t *next = TC_SCRATCH(definitions->namesakes, definitions->comms.count);
    for (uint32_t i = (uint32_t)definitions->comms.count; i-- > 0;) {
        const tc_comm *comm = &definitions->comms.items[i];
        next[i] = TC_NONE;
        if (comm->is_window || !*comm->name) continue;
        const tc_map_slot slot = find_name(definitions, comm->name);
        next[i] = slot.value;
        *tc_map_at(&definitions->comm_names, slot.key, slot.subkey, i) = i;
    }
}

uint32_t tc_first_comm_named(const tc_definitions *definitions, const char *name) {
    return find_name(definitions, name).value;
}

void tc_definitions_free(tc_definitions *definitions) {
    tc_map_free(&definitions->former_damage);
    tc_map_free(&definitions->comm_names);
    TC_RELEASE(definitions->namesakes);
    tc_ids *ids[] = {&definitions->string_ids,         &definitions->region_ids,
                     &definitions->context_ids,        &definitions->comm_ids,
                     &definitions->window_ids,         &definitions->group_ids,
                     &definitions->attribute_meanings, &definitions->parameter_meanings};
    for (size_t i = 0; i < TC_LENGTH(ids); i++)
        tc_ids_free(ids[i]);
    TC_RELEASE(definitions->processes);
    TC_RELEASE(definitions->locations);
    TC_RELEASE(definitions->node_names);
    TC_RELEASE(definitions->regions);
    TC_RELEASE(definitions->contexts);
    TC_RELEASE(definitions->sources);
    TC_RELEASE(definitions->comms);
    TC_RELEASE(definitions->groups);
    TC_RELEASE(definitions->strings);
    tc_arena_free(&definitions->arena);
}
