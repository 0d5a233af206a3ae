#include "recorder/convert/convert.h"
#include "base/text.h"
#include "recorder/convert/endings.h"

#include <limits.h>
#include <omp.h>
#include <otf2/OTF2_Pthread_Locks.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool tc_is_raw_folder(const char *folder) {
    char run[PATH_MAX], anchor[PATH_MAX];
    snprintf(run, sizeof run, "%s/" TC_RAW_FOLDER "/run", folder);
    snprintf(anchor, sizeof anchor, "%s/traces.otf2", folder);
    return access(run, F_OK) == 0 && access(anchor, F_OK) != 0;
}

typedef struct {
    uint32_t rank, name;
    OTF2_Type type;
    OTF2_AttributeValue value;
} rank_property;

/* The communicators or the windows of all ranks, each once, in the order of the lowest rank. */
typedef struct {
    tc_map ids;
    tc_local_comms all;
} unified;

typedef struct {
    tc_raw raw;
    tc_catalog catalog;
    OTF2_Archive *archive;
    tc_rank_result *results;
    unified comms, windows;
    TC_ARRAY(rank_property) properties;
} conversion;

static OTF2_ErrorCode note_failure(void *user, const char *file, uint64_t line,
                                   const char *function, OTF2_ErrorCode code, const char *format,
                                   va_list arguments) {
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    /* The library goes on writing to a file that it has lost, and crashes. */
    if (code > OTF2_SUCCESS)
        tc_abandon("cannot write the archive in `%s`: %s. The logs are kept", (const char *)user,
                   OTF2_Error_GetDescription(code));
    return code;
}

static OTF2_FlushType always_flush(void *user, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final) {
    (void)user, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

typedef struct {
    bool is_taken;
    uint64_t bytes[];
} chunk;

/* A writer gets one chunk, so it writes each out while that is still in the cache. */
static void *give_chunk(void *user, OTF2_FileType type, OTF2_LocationRef location, void **own,
                        uint64_t size) {
    (void)user, (void)type, (void)location;
    if (!*own) *own = calloc(1, sizeof(chunk) + size);
    chunk *only = *own;
    if (!only || only->is_taken) return NULL;
    only->is_taken = true;
    return only->bytes;
}

static void take_chunk_back(void *user, OTF2_FileType type, OTF2_LocationRef location, void **own,
                            bool is_final) {
    (void)user, (void)type, (void)location;
    if (*own) ((chunk *)*own)->is_taken = false;
    if (!is_final) return;
    free(*own);
    *own = NULL;
}

static void open_archive(conversion *c, const char *into) {
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    static const OTF2_MemoryCallbacks memory = {give_chunk, take_chunk_back};
    const uint64_t definition_chunk = c->raw.ranks.count > 200000 ? OTF2_CHUNK_SIZE_MAX : 2 << 20;
    c->archive = OTF2_Archive_Open(into, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                   definition_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(c->archive, &flushing, NULL);
    OTF2_Archive_SetMemoryCallbacks(c->archive, &memory, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(c->archive);
    OTF2_Pthread_Archive_SetLockingCallbacks(c->archive, NULL);
    OTF2_Archive_SetCreator(c->archive, "tracecheck-run " TC_VERSION);
}

static void write_events(conversion *c, uint32_t threads) {
    const size_t count = c->raw.ranks.count;
    int64_t *everyone = TC_ARENA_NEW(&c->raw.arena, int64_t, count);
    for (size_t rank = 0; rank < count; rank++)
        everyone[rank] = (int64_t)rank;
    const tc_rank_group *world = tc_catalog_group(&c->catalog, everyone, count);
    OTF2_Archive_OpenEvtFiles(c->archive);
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(threads ? (int)threads : omp_get_max_threads())
    for (size_t rank = 0; rank < count; rank++)
        tc_convert_process(&c->raw, (uint32_t)rank, world, &c->catalog, c->archive,
                           &c->results[rank]);
    OTF2_Archive_CloseEvtFiles(c->archive);
}

/* NULL where the process's indices are the archive's ids already. */
static OTF2_IdMap *unify(unified *into, const tc_local_comms *own) {
    uint32_t *ids = TC_NEW(uint32_t, own->count + 1);
    for (size_t i = 0; i < own->count; i++) {
        tc_local_comm *comm = own->items[i];
        ids[i] = tc_map_number(&into->ids, comm->key, 0);
        if (ids[i] == into->all.count) TC_PUSH(into->all, comm);
        if (!into->all.items[ids[i]]->name) into->all.items[ids[i]]->name = comm->name;
    }
    OTF2_IdMap *map = own->count ? OTF2_IdMap_CreateFromUint32Array(own->count, ids, true) : NULL;
    tc_free(ids);
    return map;
}

static void write_mappings(conversion *c) {
    OTF2_Archive_OpenDefFiles(c->archive);
    for (size_t rank = 0; rank < c->raw.ranks.count; rank++) {
        const tc_rank_result *result = &c->results[rank];
        OTF2_IdMap *comms = unify(&c->comms, &result->comms),
                   *windows = unify(&c->windows, &result->windows);
        for (size_t thread = 0; thread < result->events.count; thread++) {
            OTF2_DefWriter *out =
                OTF2_Archive_GetDefWriter(c->archive, tc_location_id(rank, thread));
            if (comms) OTF2_DefWriter_WriteMappingTable(out, OTF2_MAPPING_COMM, comms);
            if (windows) OTF2_DefWriter_WriteMappingTable(out, OTF2_MAPPING_RMA_WIN, windows);
            OTF2_Archive_CloseDefWriter(c->archive, out);
        }
        if (comms) OTF2_IdMap_Free(comms);
        if (windows) OTF2_IdMap_Free(windows);
    }
    OTF2_Archive_CloseDefFiles(c->archive);
}

static void add_property(conversion *c, uint32_t rank, const char *name, OTF2_Type type,
                         OTF2_AttributeValue value) {
    TC_PUSH(c->properties,
            (rank_property){rank, tc_catalog_string(&c->catalog, name), type, value});
}

static void add_text(conversion *c, uint32_t rank, const char *name, const char *text) {
    if (text)
        add_property(c, rank, name, OTF2_TYPE_STRING,
                     (OTF2_AttributeValue){.stringRef = tc_catalog_string(&c->catalog, text)});
}

static const char *level_name(int64_t level) {
    static const char *const names[] = {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED",
                                        "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"};
    return (uint64_t)level < TC_LENGTH(names) ? names[level] : NULL;
}

static void list_properties(conversion *c) {
    const tc_ending *endings = tc_judge_endings(&c->raw, c->results, &c->raw.arena);
    for (uint32_t rank = 0; rank < c->raw.ranks.count; rank++) {
        const tc_rank_result *result = &c->results[rank];
        const tc_ending *ending = &endings[rank];
        add_text(c, rank, "mpi_thread_required", level_name(result->required_level));
        add_text(c, rank, "mpi_thread_provided", level_name(result->provided_level));
        if (!ending->cause) continue;
        add_text(c, rank, "mpi_ending", ending->cause);
        add_text(c, rank, "mpi_ending_detail", ending->detail);
        add_text(c, rank, "mpi_ending_error", result->last.error);
        if (ending->has_code)
            add_property(c, rank, "mpi_ending_code", OTF2_TYPE_INT64,
                         (OTF2_AttributeValue){.int64 = ending->code});
        if (result->last.context)
            add_property(c, rank, "mpi_ending_at", OTF2_TYPE_CALLING_CONTEXT,
                         (OTF2_AttributeValue){.callingContextRef = result->last.context->id});
    }
}

/* Strings come first in the file. So this runs twice: with no writer it only adds them. */
static void write_locations(conversion *c, OTF2_GlobalDefWriter *out) {
    const uint32_t machine = tc_catalog_string(&c->catalog, "machine"),
                   node = tc_catalog_string(&c->catalog, "node");
    if (out)
        OTF2_GlobalDefWriter_WriteSystemTreeNode(out, 0, machine, machine,
                                                 OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t host = 0; host < c->raw.hosts.count; host++) {
        const uint32_t name = tc_catalog_string(&c->catalog, c->raw.hosts.items[host].name);
        if (out) OTF2_GlobalDefWriter_WriteSystemTreeNode(out, host + 1, name, node, 0);
    }
    for (uint32_t rank = 0; rank < c->raw.ranks.count; rank++) {
        const tc_raw_rank *source = &c->raw.ranks.items[rank];
        const uint32_t name =
            tc_catalog_string(&c->catalog, tc_format(&c->raw.arena, "MPI Rank %u", rank));
        if (out)
            OTF2_GlobalDefWriter_WriteLocationGroup(
                out, rank, name, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                source->stem ? source->host + 1 : 0, OTF2_UNDEFINED_LOCATION_GROUP);
        for (size_t thread = 0; thread < c->results[rank].events.count; thread++) {
            const uint32_t title =
                tc_catalog_string(&c->catalog, tc_format(&c->raw.arena, "Thread %zu", thread));
            if (out)
                OTF2_GlobalDefWriter_WriteLocation(out, tc_location_id(rank, thread), title,
                                                   OTF2_LOCATION_TYPE_CPU_THREAD,
                                                   c->results[rank].events.items[thread], rank);
        }
    }
}

static void write_group(OTF2_GlobalDefWriter *out, uint32_t id, OTF2_GroupType type, uint32_t size,
                        const uint64_t *members) {
    OTF2_GlobalDefWriter_WriteGroup(out, id, 0, type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, size,
                                    members);
}

static void write_comms(const conversion *c, OTF2_GlobalDefWriter *out) {
    const tc_rank_group *world = c->catalog.groups.items[0];
    write_group(out, TC_LOCATIONS_GROUP, OTF2_GROUP_TYPE_COMM_LOCATIONS, world->size,
                world->members);
    write_group(out, TC_SELF_GROUP, OTF2_GROUP_TYPE_COMM_SELF, 0, NULL);
    for (size_t i = 0; i < c->catalog.groups.count; i++) {
        const tc_rank_group *group = c->catalog.groups.items[i];
        write_group(out, group->id, OTF2_GROUP_TYPE_COMM_GROUP, group->size, group->members);
    }
    for (uint32_t id = 0; id < c->comms.all.count; id++) {
        const tc_local_comm *comm = c->comms.all.items[id];
        const uint32_t parent =
            comm->parent ? tc_map_get(&c->comms.ids, comm->parent->key, 0) : OTF2_UNDEFINED_COMM;
        if (comm->remote)
            OTF2_GlobalDefWriter_WriteInterComm(out, id, comm->name, comm->local->id,
                                                comm->remote->id, OTF2_UNDEFINED_COMM,
                                                OTF2_COMM_FLAG_NONE);
        else
            OTF2_GlobalDefWriter_WriteComm(out, id, comm->name,
                                           comm->local ? comm->local->id : TC_SELF_GROUP, parent,
                                           OTF2_COMM_FLAG_NONE);
    }
    for (uint32_t id = 0; id < c->windows.all.count; id++)
        OTF2_GlobalDefWriter_WriteRmaWin(
            out, id, 0, tc_map_get(&c->comms.ids, c->windows.all.items[id]->parent->key, 0),
            OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
}

static void write_definitions(conversion *c) {
    list_properties(c);
    write_locations(c, NULL);
    uint64_t last_time = 0;
    for (size_t rank = 0; rank < c->raw.ranks.count; rank++)
        last_time = TC_MAX(last_time, c->results[rank].last_time);
    OTF2_GlobalDefWriter *out = OTF2_Archive_GetGlobalDefWriter(c->archive);
    OTF2_GlobalDefWriter_WriteClockProperties(out, 1000000000, 0, last_time + 1,
                                              (uint64_t)c->raw.wall_start);
    tc_write_catalog(&c->catalog, out);
    write_locations(c, out);
    write_comms(c, out);
    for (size_t i = 0; i < c->properties.count; i++) {
        const rank_property *property = &c->properties.items[i];
        OTF2_GlobalDefWriter_WriteLocationGroupProperty(out, property->rank, property->name,
                                                        property->type, property->value);
    }
}

static void free_conversion(conversion *c) {
    for (size_t rank = 0; c->results && rank < c->raw.ranks.count; rank++) {
        TC_RELEASE(c->results[rank].events);
        TC_RELEASE(c->results[rank].comms);
        TC_RELEASE(c->results[rank].windows);
        tc_arena_free(&c->results[rank].arena);
    }
    TC_RELEASE(c->comms.all);
    TC_RELEASE(c->windows.all);
    TC_RELEASE(c->properties);
    tc_map_free(&c->comms.ids);
    tc_map_free(&c->windows.ids);
    tc_catalog_free(&c->catalog);
    tc_raw_free(&c->raw);
}

tc_status tc_convert(const char *folder, const char *into, uint32_t threads, uint32_t *hosts,
                     tc_error *err) {
    char logs[PATH_MAX];
    snprintf(logs, sizeof logs, "%s/" TC_RAW_FOLDER, folder);
    conversion c = {0};
    tc_catalog_init(&c.catalog);
    const tc_status status = tc_raw_open(logs, &c.raw, err);
    if (status == TC_OK) {
        unsetenv("DEBUGINFOD_URLS"); /* Or libdw would ask a server about the program. */
        const OTF2_ErrorCallback former = OTF2_Error_RegisterCallback(note_failure, (void *)into);
        c.results = TC_ARENA_NEW(&c.raw.arena, tc_rank_result, c.raw.ranks.count);
        open_archive(&c, into);
        write_events(&c, threads);
        write_mappings(&c);
        write_definitions(&c);
        OTF2_Archive_Close(c.archive);
        OTF2_Error_RegisterCallback(former, NULL);
        *hosts = (uint32_t)c.raw.hosts.count;
    }
    free_conversion(&c);
    return status;
}
