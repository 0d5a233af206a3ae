#include "reader/definitions/written_definitions.h"

#include "base/text.h"
#include "reader/archive/former_damage.h"
#include "reader/format/library.h"

#include <string.h>

/* libotf2 fixes the callbacks' parameters, and most are of no use here. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static OTF2_CallbackCode add(void *user, tc_written_kind kind, tc_written definition) {
    tc_written_definitions *written = user;
    if (tc_written_find(written, kind, definition.id)) {
        written->out->flaws[TC_REPEATED_ID]++;
    } else {
        tc_ids_set(&written->ids[kind], definition.id, (uint32_t)written->lists[kind].count);
        TC_PUSH(written->lists[kind], definition);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_clock(void *user, uint64_t resolution, uint64_t start, uint64_t length,
                                  uint64_t realtime) {
    tc_definitions *out = ((tc_written_definitions *)user)->out;
    if (out->has_range) {
        out->flaws[TC_REPEATED_ID]++;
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
    if (tc_ids_get(&out->string_ids, id) != TC_NONE) {
        out->flaws[TC_REPEATED_ID]++;
    } else {
        tc_ids_set(&out->string_ids, id, (uint32_t)out->strings.count);
        TC_PUSH(out->strings, tc_arena_copy(&out->arena, text, strlen(text) + 1, 1));
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node(void *user, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                 OTF2_StringRef class_name, OTF2_SystemTreeNodeRef parent) {
    return add(user, TC_WRITTEN_NODE, (tc_written){.id = id, .name = name});
}

static OTF2_CallbackCode on_location_group(void *user, OTF2_LocationGroupRef id,
                                           OTF2_StringRef name, OTF2_LocationGroupType type,
                                           OTF2_SystemTreeNodeRef node,
                                           OTF2_LocationGroupRef creator) {
    const bool is_accelerator = type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR;
    return add(user, TC_WRITTEN_LOCATION_GROUP,
               (tc_written){id, name, .location_group = {node, creator, is_accelerator}});
}

static OTF2_CallbackCode on_location(void *user, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group) {
    if (id == OTF2_UNDEFINED_LOCATION) return OTF2_CALLBACK_SUCCESS;
    return add(user, TC_WRITTEN_LOCATION, (tc_written){id, name, .location = {group, events}});
}

static OTF2_CallbackCode on_location_property(void *user, OTF2_LocationRef id, OTF2_StringRef name,
                                              OTF2_Type type, OTF2_AttributeValue value) {
    if (type == OTF2_TYPE_STRING)
        tc_note_former_damage(((tc_written_definitions *)user)->out, id, name, value.stringRef);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *user, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t line,
                                   uint32_t last_line) {
    return add(user, TC_WRITTEN_REGION, (tc_written){id, name, .region = {file, line, paradigm}});
}

static OTF2_CallbackCode on_group(void *user, OTF2_GroupRef id, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t size, const uint64_t *members) {
    if (type == OTF2_GROUP_TYPE_REGIONS || type == OTF2_GROUP_TYPE_METRIC)
        return OTF2_CALLBACK_SUCCESS;
    tc_written_definitions *written = user;
    const bool is_world = type == OTF2_GROUP_TYPE_COMM_LOCATIONS;
    if (tc_written_find(written, is_world ? TC_WRITTEN_GROUP : TC_WRITTEN_WORLD, id))
        written->out->flaws[TC_REPEATED_ID]++;
    const uint64_t *kept = tc_arena_copy(&written->arena, members, size, sizeof *members);
    const bool global_members = flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS;
    return add(user, is_world ? TC_WRITTEN_WORLD : TC_WRITTEN_GROUP,
               (tc_written){id, name, .group = {kept, size, type, paradigm, global_members}});
}

static OTF2_CallbackCode on_comm(void *user, OTF2_CommRef id, OTF2_StringRef name,
                                 OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags) {
    return add(user, TC_WRITTEN_COMM,
               (tc_written){id, name, .comm = {.group = group, .parent = parent}});
}

static OTF2_CallbackCode on_intercomm(void *user, OTF2_CommRef id, OTF2_StringRef name,
                                      OTF2_GroupRef group, OTF2_GroupRef other_group,
                                      OTF2_CommRef common, OTF2_CommFlag flags) {
    return add(user, TC_WRITTEN_COMM,
               (tc_written){id, name, .comm = {group, other_group, common, true}});
}

static OTF2_CallbackCode on_window(void *user, OTF2_RmaWinRef id, OTF2_StringRef name,
                                   OTF2_CommRef comm, OTF2_RmaWinFlag flags) {
    return add(user, TC_WRITTEN_WINDOW, (tc_written){id, name, .window_comm = comm});
}

static OTF2_CallbackCode on_context(void *user, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                    OTF2_SourceCodeLocationRef source,
                                    OTF2_CallingContextRef parent) {
    return add(user, TC_WRITTEN_CONTEXT, (tc_written){.id = id, .context = {region, parent}});
}

static OTF2_CallbackCode on_attribute(void *user, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type) {
    return add(user, TC_WRITTEN_ATTRIBUTE, (tc_written){.id = id, .name = name});
}

static OTF2_CallbackCode on_parameter(void *user, OTF2_ParameterRef id, OTF2_StringRef name,
                                      OTF2_ParameterType type) {
    return add(user, TC_WRITTEN_PARAMETER, (tc_written){.id = id, .name = name});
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
    if (!read) tc_library_blame_machine(archive->definitions_path);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    if (reader) OTF2_Reader_Close(reader);
    return read;
}

const tc_written *tc_written_find(const tc_written_definitions *written, tc_written_kind kind,
                                  uint64_t id) {
    const uint32_t index = tc_ids_get(&written->ids[kind], id);
    return index == TC_NONE ? NULL : &written->lists[kind].items[index];
}

const char *tc_written_name(const tc_written_definitions *written, uint32_t string) {
    tc_definitions *out = written->out;
    const uint32_t index = tc_ids_get(&out->string_ids, string);
    if (index == TC_NONE && string != OTF2_UNDEFINED_STRING) out->flaws[TC_DANGLING_REFERENCE]++;
    return index == TC_NONE ? "" : tc_valid_utf8(&out->arena, out->strings.items[index]);
}

const tc_written *tc_written_world(const tc_written_definitions *written, uint8_t paradigm) {
    const tc_written_list *worlds = &written->lists[TC_WRITTEN_WORLD];
    for (size_t i = 0; i < worlds->count; i++)
        if (worlds->items[i].group.paradigm == paradigm) return &worlds->items[i];
    return NULL;
}

const tc_written *tc_written_ranks(const tc_written_definitions *written) {
    const tc_written *mpi = tc_written_world(written, OTF2_PARADIGM_MPI);
    return mpi ? mpi : tc_written_world(written, OTF2_PARADIGM_SHMEM);
}

void tc_written_free(tc_written_definitions *written) {
    for (int kind = 0; kind < TC_WRITTEN_KIND_COUNT; kind++) {
        TC_RELEASE(written->lists[kind]);
        tc_ids_free(&written->ids[kind]);
    }
    tc_arena_free(&written->arena);
}
