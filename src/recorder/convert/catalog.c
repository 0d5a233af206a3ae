#include "recorder/convert/catalog.h"
#include "base/text.h"

#include <string.h>

const tc_name_definition tc_names[TC_NAME_COUNT] = {
#define ATTRIBUTE(name, text, type) {text, OTF2_TYPE_##type, false},
#define EVENT(name, text, type) {text, OTF2_TYPE_##type, true},
#include "recorder/convert/names.def"
};

static uint32_t add_string(tc_catalog *catalog, const char *text) {
    /* A definition must fit into one chunk of the archive. */
    enum { LONGEST = 1 << 20 };
    const size_t length = text ? strlen(text) : 0;
    if (!length || length > LONGEST) return 0;
    const uint32_t id =
        tc_map_number(&catalog->string_ids, tc_hash_text(TC_HASH_START, text), (uint32_t)length);
    if (id == catalog->strings.count)
        TC_PUSH(catalog->strings, tc_arena_copy(&catalog->arena, text, length + 1, 1));
    return id;
}

void tc_catalog_init(tc_catalog *catalog) {
    *catalog = (tc_catalog){.lock = PTHREAD_MUTEX_INITIALIZER};
    tc_map_number(&catalog->string_ids, 0, 0);
    TC_PUSH(catalog->strings, "");
    TC_PUSH(catalog->first_frames, 0);
}

void tc_catalog_free(tc_catalog *catalog) {
    for (size_t i = 0; i < catalog->modules.count; i++)
        tc_module_close(&catalog->modules.items[i]);
    TC_RELEASE(catalog->strings);
    TC_RELEASE(catalog->regions);
    TC_RELEASE(catalog->sources);
    TC_RELEASE(catalog->contexts);
    TC_RELEASE(catalog->groups);
    TC_RELEASE(catalog->modules);
    TC_RELEASE(catalog->frames);
    TC_RELEASE(catalog->first_frames);
    TC_RELEASE(catalog->scopes);
    tc_map *maps[] = {&catalog->string_ids,  &catalog->region_ids, &catalog->source_ids,
                      &catalog->context_ids, &catalog->group_ids,  &catalog->module_ids,
                      &catalog->address_ids, &catalog->contents,   &catalog->scope_ids};
    for (size_t i = 0; i < TC_LENGTH(maps); i++)
        tc_map_free(maps[i]);
    tc_arena_free(&catalog->arena);
}

uint32_t tc_catalog_string(tc_catalog *catalog, const char *text) {
    pthread_mutex_lock(&catalog->lock);
    const uint32_t id = add_string(catalog, text);
    pthread_mutex_unlock(&catalog->lock);
    return id;
}

uint32_t tc_catalog_module(tc_catalog *catalog, const char *path, const char *build_id,
                           size_t length) {
    pthread_mutex_lock(&catalog->lock);
    const uint32_t id = tc_map_number(&catalog->module_ids,
                                      tc_hash_text(tc_hash_text(TC_HASH_START, path), build_id), 0);
    if (id == catalog->modules.count)
        TC_PUSH(catalog->modules,
                (tc_module){.path = tc_format(&catalog->arena, "%s", path),
                            .build_id = tc_arena_copy(&catalog->arena, build_id, length + 1, 1),
                            .build_id_length = length});
    pthread_mutex_unlock(&catalog->lock);
    return id;
}

const tc_rank_group *tc_catalog_group(tc_catalog *catalog, const int64_t *ranks, size_t count) {
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++)
        hash = tc_mix(hash + 1) + (uint64_t)ranks[i];
    pthread_mutex_lock(&catalog->lock);
    const uint32_t index = tc_map_number(&catalog->group_ids, hash, (uint32_t)count);
    if (index == catalog->groups.count) {
        tc_rank_group *made =
            tc_arena_alloc(&catalog->arena, 1, sizeof *made + count * sizeof *ranks);
        *made = (tc_rank_group){TC_FIRST_GROUP + index, (uint32_t)count, hash};
        memcpy(made->members, ranks, count * sizeof *ranks);
        TC_PUSH(catalog->groups, made);
    }
    const tc_rank_group *group = catalog->groups.items[index];
    pthread_mutex_unlock(&catalog->lock);
    return group;
}

uint32_t tc_catalog_content(tc_catalog *catalog, uint64_t digest, uint32_t channel) {
    pthread_mutex_lock(&catalog->lock);
    const uint32_t number = tc_map_number(&catalog->contents, digest, channel);
    pthread_mutex_unlock(&catalog->lock);
    return number;
}

static uint32_t add_region(tc_catalog *catalog, tc_region_entry region) {
    const uint32_t id = tc_map_number(
        &catalog->region_ids, (uint64_t)region.name << 32 | region.file, region.call != NULL);
    if (id == catalog->regions.count) TC_PUSH(catalog->regions, region);
    return id;
}

static uint32_t add_source(tc_catalog *catalog, const char *file, uint32_t line) {
    if (!file || !line) return OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
    const tc_source_entry source = {add_string(catalog, file), line};
    const uint32_t id = tc_map_number(&catalog->source_ids, source.file, line);
    if (id == catalog->sources.count) TC_PUSH(catalog->sources, source);
    return id;
}

static const tc_context *add_context(tc_catalog *catalog, tc_context like) {
    uint64_t key = (uint64_t)like.region << 32 | like.source;
    for (size_t i = 0; i < TC_PROPERTY_COUNT; i++)
        key = tc_mix(key) + like.properties[i];
    like.id = tc_map_number(&catalog->context_ids, key, like.parent ? like.parent->id : TC_NONE);
    like.depth = like.parent ? like.parent->depth + 1 : 1;
    if (like.id == catalog->contexts.count)
        TC_PUSH(catalog->contexts, tc_arena_copy(&catalog->arena, &like, 1, sizeof like));
    return catalog->contexts.items[like.id];
}

const tc_variables *tc_catalog_variables(tc_catalog *catalog, uint32_t module, uint64_t offset) {
    pthread_mutex_lock(&catalog->lock);
    const uint32_t id = tc_map_number(&catalog->scope_ids, offset, module);
    if (id == catalog->scopes.count) {
        const tc_variables found =
            tc_variables_at(&catalog->modules.items[module], offset, &catalog->arena);
        TC_PUSH(catalog->scopes, tc_arena_copy(&catalog->arena, &found, 1, sizeof found));
    }
    const tc_variables *variables = catalog->scopes.items[id];
    pthread_mutex_unlock(&catalog->lock);
    return variables;
}

const tc_context *tc_catalog_frame(tc_catalog *catalog, const tc_context *caller, uint32_t module,
                                   uint64_t offset) {
    pthread_mutex_lock(&catalog->lock);
    const uint32_t address = tc_map_number(&catalog->address_ids, offset, module);
    if (address + 1 == catalog->first_frames.count) {
        tc_resolve_address(&catalog->modules.items[module], offset, &catalog->arena,
                           &catalog->frames);
        TC_PUSH(catalog->first_frames, (uint32_t)catalog->frames.count);
    }
    const uint32_t *range = &catalog->first_frames.items[address];
    for (uint32_t i = range[0]; i < range[1]; i++) {
        const tc_source_frame *frame = &catalog->frames.items[i];
        const tc_region_entry region = {add_string(catalog, frame->function),
                                        add_string(catalog, frame->function_file),
                                        frame->function_line, NULL};
        /* A profiling tool's MPI_Send would pass for the call itself. */
        if (tc_call_named(frame->function)) continue;
        caller = add_context(catalog,
                             (tc_context){.parent = caller,
                                          .region = add_region(catalog, region),
                                          .source = add_source(catalog, frame->file, frame->line)});
    }
    pthread_mutex_unlock(&catalog->lock);
    return caller;
}

const tc_context *tc_catalog_call(tc_catalog *catalog, const tc_context *caller,
                                  const tc_call *call, const uint32_t *properties) {
    pthread_mutex_lock(&catalog->lock);
    tc_context like = {.parent = caller,
                       .region = add_region(
                           catalog, (tc_region_entry){add_string(catalog, call->name), 0, 0, call}),
                       .source = caller ? caller->source : OTF2_UNDEFINED_SOURCE_CODE_LOCATION};
    memcpy(like.properties, properties, sizeof like.properties);
    const tc_context *context = add_context(catalog, like);
    pthread_mutex_unlock(&catalog->lock);
    return context;
}

static OTF2_RegionRole role_of(const tc_call *call) {
    switch (call ? call->action : TC_DOES_NOTHING) {
    case TC_DOES_MESSAGE:
    case TC_DOES_PROBE:
    case TC_DOES_MATCHED_RECEIVE:
        return OTF2_REGION_ROLE_POINT2POINT;
    case TC_DOES_COLLECTIVE:
        return call->variant == TC_BARRIER ? OTF2_REGION_ROLE_BARRIER : OTF2_REGION_ROLE_COLL_OTHER;
    case TC_DOES_TRANSFER:
    case TC_DOES_SYNCHRONIZE:
        return OTF2_REGION_ROLE_RMA;
    case TC_DOES_FILE_ACCESS:
        return OTF2_REGION_ROLE_FILE_IO;
    default:
        return OTF2_REGION_ROLE_FUNCTION;
    }
}

static void write_contexts(const tc_catalog *catalog, const uint32_t *names,
                           OTF2_GlobalDefWriter *out) {
    for (uint32_t id = 0; id < catalog->contexts.count; id++) {
        const tc_context *context = catalog->contexts.items[id];
        OTF2_GlobalDefWriter_WriteCallingContext(out, id, context->region, context->source,
                                                 context->parent ? context->parent->id
                                                                 : OTF2_UNDEFINED_CALLING_CONTEXT);
        for (size_t i = 0; i < TC_WILDCARDS; i++)
            if (context->properties[i])
                OTF2_GlobalDefWriter_WriteCallingContextProperty(
                    out, id, names[i], OTF2_TYPE_STRING,
                    (OTF2_AttributeValue){.stringRef = context->properties[i]});
        for (unsigned bit = 0; bit < 2; bit++)
            if (context->properties[TC_WILDCARDS] >> bit & 1)
                OTF2_GlobalDefWriter_WriteCallingContextProperty(out, id, names[TC_WILDCARDS + bit],
                                                                 OTF2_TYPE_UINT8,
                                                                 (OTF2_AttributeValue){.uint8 = 1});
    }
}

void tc_write_catalog(tc_catalog *catalog, OTF2_GlobalDefWriter *out) {
    static const char *const properties[] = {
        "mpi_send_signature", "mpi_send_type",        "mpi_receive_signature",
        "mpi_receive_type",   "mpi_target_signature", "mpi_target_type",
        "mpi_target_layout",  "mpi_operator",         "mpi_assertions",
        "mpi_any_source",     "mpi_any_tag"};
    uint32_t property_names[TC_LENGTH(properties)], names[TC_NAME_COUNT];
    for (size_t i = 0; i < TC_LENGTH(properties); i++)
        property_names[i] = add_string(catalog, properties[i]);
    for (size_t i = 0; i < TC_NAME_COUNT; i++)
        names[i] = catalog->is_used[i] ? add_string(catalog, tc_names[i].text) : 0;
    for (uint32_t id = 0; id < catalog->strings.count; id++)
        OTF2_GlobalDefWriter_WriteString(out, id, catalog->strings.items[id]);
    /* Tools expect ids without gaps, so an unused name is defined as the empty one. */
    for (uint32_t i = 0; i < TC_NAME_COUNT; i++)
        if (!tc_names[i].is_event)
            OTF2_GlobalDefWriter_WriteAttribute(out, i, names[i], 0, tc_names[i].type);
        else
            OTF2_GlobalDefWriter_WriteParameter(out, i - TC_EVENT_UNRECORDED, names[i],
                                                tc_names[i].type == OTF2_TYPE_STRING
                                                    ? OTF2_PARAMETER_TYPE_STRING
                                                    : OTF2_PARAMETER_TYPE_UINT64);
    for (uint32_t id = 0; id < catalog->regions.count; id++) {
        const tc_region_entry *region = &catalog->regions.items[id];
        OTF2_GlobalDefWriter_WriteRegion(
            out, id, region->name, region->name, 0, role_of(region->call),
            region->call ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_SAMPLING, OTF2_REGION_FLAG_NONE,
            region->file ? region->file : OTF2_UNDEFINED_STRING, region->line, 0);
    }
    for (uint32_t id = 0; id < catalog->sources.count; id++)
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(out, id, catalog->sources.items[id].file,
                                                     catalog->sources.items[id].line);
    write_contexts(catalog, property_names, out);
}
