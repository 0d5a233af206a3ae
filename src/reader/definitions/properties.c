#include "reader/definitions/properties.h"

#include <string.h>

static uint32_t name_of(const tc_definitions *definitions, uint32_t string) {
#define TEXT(constant, text) text,
    static const char *const names[] = {TC_EACH_NAME(TEXT)};
    for (uint32_t name = 0; name < TC_NAME_COUNT; name++)
        if (strcmp(tc_string_of(definitions, string), names[name]) == 0) return name;
    return TC_NONE;
}

static bool resolve_reference(const tc_ids *ids, uint32_t id, uint64_t *resolved) {
    *resolved = tc_ids_get(ids, id);
    return *resolved < TC_FOREIGN;
}

bool tc_resolve_value(const tc_definitions *definitions, OTF2_Type type, OTF2_AttributeValue value,
                      uint64_t *resolved) {
    switch (type) {
    case OTF2_TYPE_UINT8:
    case OTF2_TYPE_INT8:
        *resolved = value.uint8;
        return true;
    case OTF2_TYPE_UINT16:
    case OTF2_TYPE_INT16:
        *resolved = value.uint16;
        return true;
    case OTF2_TYPE_UINT32:
    case OTF2_TYPE_INT32:
        *resolved = value.uint32;
        return true;
    case OTF2_TYPE_UINT64:
    case OTF2_TYPE_INT64:
        *resolved = value.uint64;
        return true;
    case OTF2_TYPE_STRING:
        return resolve_reference(&definitions->string_ids, value.stringRef, resolved);
    case OTF2_TYPE_COMM:
        return resolve_reference(&definitions->comm_ids, value.commRef, resolved);
    case OTF2_TYPE_RMA_WIN:
        return resolve_reference(&definitions->window_ids, value.rmaWinRef, resolved);
    case OTF2_TYPE_CALLING_CONTEXT:
        return resolve_reference(&definitions->context_ids, value.callingContextRef, resolved);
    default:
        return false;
    }
}

/* Returns whether one of them gives sequence numbers. */
static bool resolve_meanings(const tc_written_definitions *written, tc_def_kind kind,
                             tc_ids *meanings) {
    bool has_numbers = false;
    for (size_t i = 0; i < written->lists[kind].count; i++) {
        const tc_written *definition = &written->lists[kind].items[i];
        const uint32_t name = name_of(written->out, definition->name);
        if (name == TC_NONE) continue;
        tc_ids_set(meanings, definition->id, name);
        written->out->has_name[name] = true;
        has_numbers |= name == TC_SEQUENCE_NUMBER;
    }
    return has_numbers;
}

typedef struct {
    uint32_t owner; /* A process, or the processes' count plus a context. */
    tc_value value;
} owned_value;

static void resolve_properties(tc_written_definitions *written,
                               const uint32_t *process_of_location) {
    tc_definitions *out = written->out;
    const uint32_t processes = (uint32_t)out->processes.count;
    const tc_written_list *locations = &written->lists[TC_DEF_LOCATION];
    tc_map process_of_group = {0};
    for (size_t i = 0; i < locations->count; i++)
        tc_map_at(&process_of_group, locations->items[i].location.group, 0, process_of_location[i]);
    TC_ARRAY(owned_value) found = {0};
    for (size_t i = 0; i < written->properties.count; i++) {
        const tc_written_property *property = &written->properties.items[i];
        const bool of_context = property->owner_kind == TC_DEF_CONTEXT;
        const uint32_t owner = of_context ? tc_ids_get(&out->context_ids, property->owner)
                                          : tc_map_get(&process_of_group, property->owner, 0);
        const uint32_t name = name_of(out, property->name);
        uint64_t value;
        if (owner == TC_NONE || name == TC_NONE ||
            !tc_resolve_value(out, property->type, property->value, &value))
            continue;
        out->has_name[name] = true;
        TC_PUSH(found, (owned_value){owner + (of_context ? processes : 0), {value, name}});
    }
    tc_free(tc_group_by_key(found.items, found.count, sizeof(owned_value),
                            processes + out->contexts.count));
    tc_value *values = TC_ARENA_NEW(&out->arena, tc_value, found.count);
    for (size_t i = 0; i < found.count; i++) {
        const uint32_t owner = found.items[i].owner;
        tc_values *own = owner < processes ? &out->processes.items[owner].properties
                                           : &out->contexts.items[owner - processes].properties;
        values[i] = found.items[i].value;
        if (!own->count++) own->items = &values[i];
    }
    TC_RELEASE(found);
    tc_map_free(&process_of_group);
}

/* For the groups that synchronize on a window. Their members are ranks of the world. */
static void list_groups(tc_written_definitions *written) {
    tc_definitions *out = written->out;
    const tc_written_list *groups = &written->lists[TC_DEF_GROUP];
    for (uint32_t g = 0; g < groups->count; g++) {
        const tc_written *group = &groups->items[g];
        uint32_t *members = TC_ARENA_NEW(&out->arena, uint32_t, group->group.size);
        uint32_t size = 0;
        for (uint32_t m = 0; m < group->group.size; m++)
            if (group->group.members[m] < out->processes.count)
                members[size++] = (uint32_t)group->group.members[m];
        tc_ids_set(&out->group_ids, group->id, g);
        TC_PUSH(out->groups, (tc_group){.size = size, .members = members});
    }
}

void tc_resolve_names(tc_written_definitions *written, const uint32_t *process_of_location) {
    tc_definitions *out = written->out;
    const bool has_number_attribute =
        resolve_meanings(written, TC_DEF_ATTRIBUTE, &out->attribute_meanings);
    out->has_number_parameter =
        resolve_meanings(written, TC_DEF_PARAMETER, &out->parameter_meanings);
    if (written->properties.count) resolve_properties(written, process_of_location);
    for (size_t c = 0; c < out->contexts.count; c++) {
        tc_context *context = &out->contexts.items[c];
        context->has_any_source = tc_value_of(context->properties, TC_MPI_ANY_SOURCE, 0);
        context->has_any_tag = tc_value_of(context->properties, TC_MPI_ANY_TAG, 0);
    }
    out->has_details = out->recorder->records_everything;
    for (int name = TC_DETERMINISTIC_MATCHING + 1; name < TC_NAME_COUNT; name++)
        out->has_details |= out->has_name[name];
    if (out->has_details && written->lists[TC_DEF_WINDOW].count) list_groups(written);
    out->has_attributes = out->has_details || has_number_attribute;
}
