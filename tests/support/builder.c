/* The archive and its definitions. The calls are in calls.c. */
#include "builder_state.h"

#include "base/temporary.h"
#include "base/text.h"
#include "details.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

void tc_test_require(OTF2_ErrorCode result) {
    if (result == OTF2_SUCCESS) return;
    fprintf(stderr, "the trace builder failed: %s\n", OTF2_Error_GetDescription(result));
    abort();
}

static OTF2_FlushType always_flush(void *user, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final) {
    (void)user, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

OTF2_Archive *tc_test_open_archive(const char *folder, uint64_t event_chunk,
                                   uint64_t definition_chunk) {
    static const OTF2_FlushCallbacks flush = {always_flush, NULL};
    OTF2_Archive *archive =
        OTF2_Archive_Open(folder, "traces", OTF2_FILEMODE_WRITE, event_chunk, definition_chunk,
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    tc_test_require(OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL));
    tc_test_require(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    tc_test_require(OTF2_Archive_OpenEvtFiles(archive));
    return archive;
}

tc_test_trace *tc_test_trace_new(tc_test_setup setup) {
    tc_test_trace *trace = TC_NEW(tc_test_trace, 1);
    trace->is_temporary = !setup.folder;
    if (trace->is_temporary) {
        const char *parent = getenv("TMPDIR");
        setup.folder =
            mkdtemp(tc_format(&trace->arena, "%s/trace-XXXXXX", parent ? parent : "/tmp"));
    }
    if (!setup.chunk_size) setup.chunk_size = OTF2_CHUNK_SIZE_MIN;
    if (!setup.ranks_per_node) setup.ranks_per_node = setup.ranks;
    trace->setup = setup;
    trace->has_contexts = setup.creator && tc_starts_with(setup.creator, TC_TEST_OWN_RECORDER);
    trace->earliest = trace->latest = TC_TEST_EPOCH;
    trace->first_threads = TC_ARENA_NEW(&trace->arena, tc_test_thread *, setup.ranks);
    trace->thread_counts = TC_ARENA_NEW(&trace->arena, uint32_t, setup.ranks);
    /* The list of all ranks must fit one chunk, and so must a mapping. */
    const uint64_t definition_chunk =
        OTF2_CHUNK_SIZE_MIN * (1 + TC_MAX(setup.ranks, setup.mapped_ids) / 25000);
    trace->archive = tc_test_open_archive(setup.folder, setup.chunk_size, definition_chunk);
    if (setup.creator) tc_test_require(OTF2_Archive_SetCreator(trace->archive, setup.creator));
    trace->attribute_list = OTF2_AttributeList_New();
    tc_test_string(trace, "");
    tc_test_comm(trace, "MPI_COMM_WORLD", setup.ranks, NULL);
    return trace;
}

const char *tc_test_file(tc_test_trace *trace, const char *name) {
    return tc_format(&trace->arena, "%s/%s", trace->setup.folder, name);
}

static tc_test_thread *add_thread(tc_test_trace *trace, uint32_t rank) {
    tc_test_thread *thread = TC_ARENA_NEW(&trace->arena, tc_test_thread, 1);
    const uint64_t id = rank + ((uint64_t)trace->thread_counts[rank]++ << 32);
    *thread =
        (tc_test_thread){trace, OTF2_Archive_GetEvtWriter(trace->archive, id), id, .rank = rank};
    TC_PUSH(trace->threads, thread);
    return thread;
}

tc_test_thread *tc_test_rank(tc_test_trace *trace, uint32_t rank) {
    if (!trace->first_threads[rank]) trace->first_threads[rank] = add_thread(trace, rank);
    return trace->first_threads[rank];
}

tc_test_thread *tc_test_new_thread(tc_test_trace *trace, uint32_t rank) {
    tc_test_rank(trace, rank);
    return add_thread(trace, rank);
}

void tc_test_end_thread(tc_test_thread *thread) {
    if (thread->writer)
        tc_test_require(OTF2_Archive_CloseEvtWriter(thread->trace->archive, thread->writer));
    thread->writer = NULL;
}

uint32_t tc_test_string(tc_test_trace *trace, const char *text) {
    const uint32_t id = tc_map_number(&trace->string_ids, tc_hash_text(TC_HASH_START, text), 0);
    if (id == trace->strings.count) TC_PUSH(trace->strings, tc_format(&trace->arena, "%s", text));
    return id;
}

uint32_t tc_test_named(tc_test_trace *trace, tc_test_named_kind kind, const char *name,
                       uint32_t type) {
    const uint32_t string = tc_test_string(trace, name), fresh = (uint32_t)trace->named[kind].count;
    const uint32_t id = *tc_map_at(&trace->named_ids, string, kind, fresh);
    if (id == fresh) TC_PUSH(trace->named[kind], (tc_test_definition){string, type, 0, 0});
    return id;
}

uint32_t tc_test_region(tc_test_trace *trace, const char *name) {
    return tc_test_named(trace, TC_TEST_REGIONS, name, strncasecmp(name, "MPI_", 4) == 0);
}

static uint32_t add_comm(tc_test_trace *trace, const char *name, tc_test_comm_definition comm) {
    comm.name = tc_test_string(trace, name);
    TC_PUSH(trace->comms, comm);
    return (uint32_t)trace->comms.count - 1;
}

uint32_t tc_test_comm(tc_test_trace *trace, const char *name, uint32_t size,
                      const uint64_t *ranks) {
    uint64_t *members = TC_ARENA_NEW(&trace->arena, uint64_t, size);
    for (uint32_t i = 0; i < size; i++)
        members[i] = ranks ? ranks[i] : i;
    return add_comm(trace, name, (tc_test_comm_definition){.members = members, .size = size});
}

uint32_t tc_test_self_comm(tc_test_trace *trace) {
    return add_comm(trace, "MPI_COMM_SELF", (tc_test_comm_definition){0});
}

uint32_t tc_test_intercomm(tc_test_trace *trace, const char *name, uint32_t comm, uint32_t other) {
    return add_comm(trace, name,
                    (tc_test_comm_definition){.is_inter = true, .sides = {comm, other}});
}

uint32_t tc_test_window(tc_test_trace *trace, const char *name, uint32_t comm) {
    return tc_test_named(trace, TC_TEST_WINDOWS, name, comm);
}

uint32_t tc_test_context(tc_test_trace *trace, const char *region, uint32_t parent) {
    const tc_test_definition context = {0, tc_test_region(trace, region), parent, 0};
    TC_PUSH(trace->named[TC_TEST_CONTEXTS], context);
    return (uint32_t)trace->named[TC_TEST_CONTEXTS].count - 1;
}

void tc_test_on_definitions(tc_test_trace *trace,
                            void (*write)(tc_test_trace *trace, OTF2_GlobalDefWriter *writer)) {
    trace->more_definitions = write;
}

void tc_test_on_local_definitions(tc_test_trace *trace,
                                  void (*write)(uint64_t location, OTF2_DefWriter *writer)) {
    trace->local_definitions = write;
}

static void write_locations(tc_test_trace *trace, OTF2_GlobalDefWriter *writer,
                            uint32_t first_node_name) {
    const tc_test_setup *setup = &trace->setup;
    for (uint32_t node = 0; node * setup->ranks_per_node < setup->ranks; node++)
        tc_test_require(OTF2_GlobalDefWriter_WriteSystemTreeNode(
            writer, node, first_node_name + node, 0, OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    for (uint32_t rank = 0; rank < setup->ranks; rank++)
        tc_test_require(OTF2_GlobalDefWriter_WriteLocationGroup(
            writer, rank, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, rank / setup->ranks_per_node,
            OTF2_UNDEFINED_LOCATION_GROUP));
    for (size_t i = 0; i < trace->threads.count; i++) {
        const tc_test_thread *thread = trace->threads.items[i];
        tc_test_require(OTF2_GlobalDefWriter_WriteLocation(
            writer, thread->id, 0, OTF2_LOCATION_TYPE_CPU_THREAD,
            thread->declared_events ? thread->declared_events : thread->events, thread->rank));
    }
}

/* Group 0 lists the locations, and communicator c has group c + 1. */
static void write_comms(const tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    tc_test_require(OTF2_GlobalDefWriter_WriteGroup(
        writer, 0, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
        trace->setup.ranks, trace->comms.items->members));
    for (uint32_t id = 0; id < trace->comms.count; id++) {
        const tc_test_comm_definition *comm = &trace->comms.items[id];
        tc_test_require(OTF2_GlobalDefWriter_WriteGroup(
            writer, id + 1, 0,
            comm->members ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_SELF,
            OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, comm->size, comm->members));
        tc_test_require(comm->is_inter ? OTF2_GlobalDefWriter_WriteInterComm(
                                             writer, id, comm->name, comm->sides[0] + 1,
                                             comm->sides[1] + 1, TC_TEST_WORLD, OTF2_COMM_FLAG_NONE)
                                       : OTF2_GlobalDefWriter_WriteComm(writer, id, comm->name,
                                                                        id + 1, OTF2_UNDEFINED_COMM,
                                                                        OTF2_COMM_FLAG_NONE));
    }
}

static OTF2_ErrorCode write_named(OTF2_GlobalDefWriter *writer, tc_test_named_kind kind,
                                  uint32_t id, tc_test_definition d, uint32_t source_file) {
    switch (kind) {
    case TC_TEST_REGIONS:
        return OTF2_GlobalDefWriter_WriteRegion(
            writer, id, d.name, d.name, 0, OTF2_REGION_ROLE_FUNCTION,
            d.type ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_COMPILER, OTF2_REGION_FLAG_NONE,
            d.type ? 0 : source_file, d.type ? 0 : 10 * (id + 1), 0);
    case TC_TEST_ATTRIBUTES:
        return OTF2_GlobalDefWriter_WriteAttribute(writer, id, d.name, 0, (OTF2_Type)d.type);
    case TC_TEST_PARAMETERS:
        return OTF2_GlobalDefWriter_WriteParameter(writer, id, d.name, (OTF2_ParameterType)d.type);
    case TC_TEST_WINDOWS:
        return OTF2_GlobalDefWriter_WriteRmaWin(writer, id, d.name, d.type, OTF2_RMA_WIN_FLAG_NONE);
    default:
        return OTF2_GlobalDefWriter_WriteCallingContext(writer, id, d.type, d.line - 1, d.parent);
    }
}

static void write_definitions(tc_test_trace *trace) {
    const tc_test_setup *setup = &trace->setup;
    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(trace->archive);
    tc_test_require(OTF2_GlobalDefWriter_WriteClockProperties(
        writer, 1000000000, trace->earliest,
        setup->declared_length ? setup->declared_length : trace->latest - trace->earliest,
        setup->date ? setup->date : OTF2_UNDEFINED_TIMESTAMP));
    const uint32_t source_file = tc_test_string(trace, "src/solver.c");
    const uint32_t first_node_name = (uint32_t)trace->strings.count;
    for (uint32_t node = 0; node * setup->ranks_per_node < setup->ranks; node++)
        tc_test_string(trace, tc_format(&trace->arena, "node%u", node));
    for (uint32_t id = 0; id < trace->strings.count; id++)
        tc_test_require(OTF2_GlobalDefWriter_WriteString(writer, id, trace->strings.items[id]));
    write_locations(trace, writer, first_node_name);
    write_comms(trace, writer);
    for (tc_test_named_kind kind = 0; kind < TC_TEST_NAMED_KINDS; kind++)
        for (uint32_t id = 0; id < trace->named[kind].count; id++)
            tc_test_require(
                write_named(writer, kind, id, trace->named[kind].items[id], source_file));
    tc_test_write_details(trace, writer, source_file);
    if (trace->more_definitions) trace->more_definitions(trace, writer);
}

const char *tc_test_finish(tc_test_trace *trace) {
    if (trace->archive) {
        for (uint32_t rank = 0; rank < trace->setup.ranks; rank++)
            tc_test_rank(trace, rank);
        for (size_t i = 0; i < trace->threads.count; i++)
            tc_test_end_thread(trace->threads.items[i]);
        tc_test_require(OTF2_Archive_CloseEvtFiles(trace->archive));
        tc_test_require(OTF2_Archive_OpenDefFiles(trace->archive));
        for (size_t i = 0; i < trace->threads.count; i++) {
            OTF2_DefWriter *writer =
                OTF2_Archive_GetDefWriter(trace->archive, trace->threads.items[i]->id);
            if (trace->local_definitions)
                trace->local_definitions(trace->threads.items[i]->id, writer);
            tc_test_require(OTF2_Archive_CloseDefWriter(trace->archive, writer));
        }
        tc_test_require(OTF2_Archive_CloseDefFiles(trace->archive));
        write_definitions(trace);
        tc_test_require(OTF2_Archive_Close(trace->archive));
        trace->archive = NULL;
    }
    return tc_test_file(trace, "traces.otf2");
}

void tc_test_trace_free(tc_test_trace *trace) {
    tc_test_finish(trace);
    if (trace->is_temporary) tc_temporary_remove(trace->setup.folder);
    OTF2_AttributeList_Delete(trace->attribute_list);
    for (int kind = 0; kind < TC_TEST_NAMED_KINDS; kind++)
        TC_RELEASE(trace->named[kind]);
    TC_RELEASE(trace->threads);
    TC_RELEASE(trace->strings);
    TC_RELEASE(trace->comms);
    tc_map_free(&trace->string_ids);
    tc_map_free(&trace->named_ids);
    tc_map_free(&trace->context_ids);
    TC_RELEASE(trace->properties);
    TC_RELEASE(trace->next_call);
    tc_arena_free(&trace->arena);
    tc_free(trace);
}
