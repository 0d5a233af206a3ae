#include "reader/definitions/written_definitions.h"

#include "base/text.h"
#include "reader/definitions/unused_definitions.h"
#include "reader/format/damage_property.h"
#include "reader/format/library.h"

#include <string.h>

/* libotf2 fixes the callbacks' parameters, and most are of no use here. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

_Static_assert(offsetof(tc_written_definitions, ids) == 0,
               "libotf2 gives all callbacks one pointer, and some take it for the registry");

static void add(tc_written_definitions *written, tc_def_kind kind, tc_written definition) {
    if (tc_define(&written->ids, kind, definition.id)) TC_PUSH(written->lists[kind], definition);
    if (kind != TC_DEF_CONTEXT) tc_refer(&written->ids, TC_DEF_STRING, definition.name);
}

static OTF2_CallbackCode on_clock(void *user, uint64_t resolution, uint64_t start, uint64_t length,
                                  uint64_t realtime) {
    tc_definitions *out = ((tc_written_definitions *)user)->out;
    if (out->has_range) {
        tc_note_flaw(out, TC_REPEATED_ID, "the clock is defined again");
    } else {
        out->has_range = true;
        out->ticks_per_second = resolution;
        out->start = start;
        out->length = length;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *user, OTF2_StringRef id, const char *text) {
    tc_definitions *out = ((tc_written_definitions *)user)->out;
    if (tc_define(user, TC_DEF_STRING, id)) {
        tc_ids_set(&out->string_ids, id, (uint32_t)out->strings.count);
        TC_PUSH(out->strings, tc_arena_copy(&out->arena, text, strlen(text) + 1, 1));
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node(void *user, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                 OTF2_StringRef class_name, OTF2_SystemTreeNodeRef parent) {
    add(user, TC_DEF_NODE, (tc_written){.id = id, .name = name});
    tc_refer(user, TC_DEF_STRING, class_name);
    tc_refer_to_parent(user, parent);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location_group(void *user, OTF2_LocationGroupRef id,
                                           OTF2_StringRef name, OTF2_LocationGroupType type,
                                           OTF2_SystemTreeNodeRef node,
                                           OTF2_LocationGroupRef creator) {
    const bool is_accelerator = type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR;
    add(user, TC_DEF_LOCATION_GROUP,
        (tc_written){id, name, .location_group = {node, creator, is_accelerator}});
    tc_refer(user, TC_DEF_NODE, node);
    tc_refer_to_parent(user, creator);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location(void *user, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group) {
    if (id == OTF2_UNDEFINED_LOCATION) return OTF2_CALLBACK_SUCCESS;
    add(user, TC_DEF_LOCATION, (tc_written){id, name, .location = {group, events}});
    tc_require(user, TC_DEF_LOCATION_GROUP, group);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location_property(void *user, OTF2_LocationRef id, OTF2_StringRef name,
                                              OTF2_Type type, OTF2_AttributeValue value) {
    tc_define_named_property(user, TC_DEF_LOCATION, id, name, type, value);
    tc_definitions *out = ((tc_written_definitions *)user)->out;
    if (type != OTF2_TYPE_STRING || strcmp(tc_string_of(out, name), TC_DAMAGE_PROPERTY) != 0)
        return OTF2_CALLBACK_SUCCESS;
    const uint32_t code = tc_damage_code_of(tc_string_of(out, value.stringRef));
    if (code != TC_NONE) *tc_map_at(&out->former_damage, id, 0, code) = code;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *user, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t line,
                                   uint32_t last_line) {
    add(user, TC_DEF_REGION, (tc_written){id, name, .region = {file, line, paradigm}});
    tc_refer(user, TC_DEF_STRING, canonical_name);
    tc_refer(user, TC_DEF_STRING, description);
    tc_refer(user, TC_DEF_STRING, file);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_group(void *user, OTF2_GroupRef id, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t size, const uint64_t *members) {
    tc_written_definitions *written = user;
    const bool is_world = type == OTF2_GROUP_TYPE_COMM_LOCATIONS;
    const bool is_other = type == OTF2_GROUP_TYPE_REGIONS || type == OTF2_GROUP_TYPE_METRIC;
    const uint64_t *kept = tc_arena_copy(&written->arena, members, size, sizeof *members);
    const bool global_members = flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS;
    add(user,
        is_world   ? TC_DEF_WORLD
        : is_other ? TC_DEF_OTHER_GROUP
                   : TC_DEF_GROUP,
        (tc_written){id, name, .group = {kept, size, type, paradigm, global_members}});
    /* A rank whose location is not defined was not traced, which is a finding of its own. */
    if (is_world && (paradigm == OTF2_PARADIGM_MPI || paradigm == OTF2_PARADIGM_SHMEM))
        return OTF2_CALLBACK_SUCCESS;
    for (uint32_t i = 0; i < size; i++)
        if (is_world || type == OTF2_GROUP_TYPE_LOCATIONS)
            tc_refer(user, TC_DEF_LOCATION, members[i]);
        else if (is_other)
            tc_refer(user, type == OTF2_GROUP_TYPE_REGIONS ? TC_DEF_REGION : TC_DEF_METRIC,
                     members[i]);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_comm(void *user, OTF2_CommRef id, OTF2_StringRef name,
                                 OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags) {
    add(user, TC_DEF_COMM, (tc_written){id, name, .comm = {.group = group}});
    tc_require(user, TC_DEF_GROUP, group);
    tc_refer_to_parent(user, parent);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_intercomm(void *user, OTF2_CommRef id, OTF2_StringRef name,
                                      OTF2_GroupRef group, OTF2_GroupRef other_group,
                                      OTF2_CommRef common, OTF2_CommFlag flags) {
    add(user, TC_DEF_COMM, (tc_written){id, name, .comm = {group, other_group, true}});
    tc_require(user, TC_DEF_GROUP, group);
    tc_require(user, TC_DEF_GROUP, other_group);
    tc_refer_to_parent(user, common);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_window(void *user, OTF2_RmaWinRef id, OTF2_StringRef name,
                                   OTF2_CommRef comm, OTF2_RmaWinFlag flags) {
    add(user, TC_DEF_WINDOW, (tc_written){id, name, .window_comm = comm});
    tc_require(user, TC_DEF_COMM, comm);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context(void *user, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                    OTF2_SourceCodeLocationRef source,
                                    OTF2_CallingContextRef parent) {
    add(user, TC_DEF_CONTEXT, (tc_written){.id = id, .context = {region, parent, source}});
    tc_require(user, TC_DEF_REGION, region);
    tc_refer(user, TC_DEF_SOURCE_LOCATION, source);
    tc_refer_to_parent(user, parent);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_source(void *user, OTF2_SourceCodeLocationRef id, OTF2_StringRef file,
                                   uint32_t line) {
    add(user, TC_DEF_SOURCE_LOCATION, (tc_written){id, file, .source_line = line});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode add_property(tc_written_definitions *written,
                                      tc_written_property property) {
    tc_define_named_property(&written->ids, property.owner_kind, property.owner, property.name,
                             property.type, property.value);
    TC_PUSH(written->properties, property);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_group_property(void *user, OTF2_LocationGroupRef id,
                                           OTF2_StringRef name, OTF2_Type type,
                                           OTF2_AttributeValue value) {
    return add_property(user, (tc_written_property){TC_DEF_LOCATION_GROUP, id, name, type, value});
}

static OTF2_CallbackCode on_context_property(void *user, OTF2_CallingContextRef id,
                                             OTF2_StringRef name, OTF2_Type type,
                                             OTF2_AttributeValue value) {
    return add_property(user, (tc_written_property){TC_DEF_CONTEXT, id, name, type, value});
}

static OTF2_CallbackCode on_attribute(void *user, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type) {
    add(user, TC_DEF_ATTRIBUTE, (tc_written){.id = id, .name = name});
    tc_refer(user, TC_DEF_STRING, description);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_parameter(void *user, OTF2_ParameterRef id, OTF2_StringRef name,
                                      OTF2_ParameterType type) {
    add(user, TC_DEF_PARAMETER, (tc_written){.id = id, .name = name});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_GlobalDefReaderCallbacks *new_callbacks(void) {
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_node);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_location_group);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback(callbacks, on_location_property);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_comm);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks, on_intercomm);
    OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(callbacks, on_window);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(callbacks, on_context);
    OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(callbacks, on_attribute);
    OTF2_GlobalDefReaderCallbacks_SetParameterCallback(callbacks, on_parameter);
    OTF2_GlobalDefReaderCallbacks_SetSourceCodeLocationCallback(callbacks, on_source);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupPropertyCallback(callbacks, on_group_property);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextPropertyCallback(callbacks, on_context_property);
    tc_set_unused_definition_callbacks(callbacks);
    return callbacks;
}

bool tc_written_read(const tc_archive *archive, tc_written_definitions *written) {
    OTF2_Reader *reader = tc_library_open(archive->readable_anchor);
    OTF2_GlobalDefReader *file = reader ? OTF2_Reader_GetGlobalDefReader(reader) : NULL;
    OTF2_GlobalDefReaderCallbacks *callbacks = new_callbacks();
    uint64_t count;
    const bool read =
        file &&
        OTF2_Reader_RegisterGlobalDefCallbacks(reader, file, callbacks, written) == OTF2_SUCCESS &&
        OTF2_Reader_ReadGlobalDefinitions(reader, file, archive->definition_count, &count) ==
            OTF2_SUCCESS;
    if (read)
        tc_check_references(&written->ids);
    else
        tc_library_blame_machine(archive->definitions_path);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    if (reader) OTF2_Reader_Close(reader);
    return read;
}

const tc_written *tc_written_find(const tc_written_definitions *written, tc_def_kind kind,
                                  uint64_t id) {
    const uint32_t index = tc_ids_get(&written->ids.indices[kind], id);
    return index == TC_NONE ? NULL : &written->lists[kind].items[index];
}

const char *tc_written_name(const tc_written_definitions *written, uint32_t string) {
    tc_definitions *out = written->out;
    return tc_valid_utf8(&out->arena, tc_string_of(out, string));
}

const tc_written *tc_written_world(const tc_written_definitions *written, uint8_t paradigm) {
    const tc_written_list *worlds = &written->lists[TC_DEF_WORLD];
    for (size_t i = 0; i < worlds->count; i++)
        if (worlds->items[i].group.paradigm == paradigm) return &worlds->items[i];
    return NULL;
}

const tc_written *tc_written_ranks(const tc_written_definitions *written) {
    const tc_written *mpi = tc_written_world(written, OTF2_PARADIGM_MPI);
    return mpi ? mpi : tc_written_world(written, OTF2_PARADIGM_SHMEM);
}

void tc_written_free(tc_written_definitions *written) {
    for (int kind = 0; kind < TC_DEF_KIND_COUNT; kind++)
        TC_RELEASE(written->lists[kind]);
    TC_RELEASE(written->properties);
    tc_id_registry_free(&written->ids);
    tc_arena_free(&written->arena);
}
