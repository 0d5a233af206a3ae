/* Calls that make, describe and free handles. */
#include "recorder/rank/recorder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

MPI_Group tc_world_group;

static int size_of_group(MPI_Group group) {
    int size = 0;
    if (group != MPI_GROUP_NULL) PMPI_Group_size(group, &size);
    return size;
}

/* A process of another job has the rank -1. */
static void put_world_ranks(tc_stream *stream, MPI_Group group, int size) {
    enum { AT_ONCE = 256 };
    int ranks[AT_ONCE], translated[AT_ONCE];
    for (int first = 0; first < size; first += AT_ONCE) {
        const int count = size - first < AT_ONCE ? size - first : AT_ONCE;
        for (int i = 0; i < count; i++)
            ranks[i] = first + i;
        PMPI_Group_translate_ranks(group, count, ranks, tc_world_group, translated);
        for (int i = 0; i < count; i++)
            tc_put(stream, translated[i] == MPI_UNDEFINED ? -1 : translated[i]);
    }
}

static void log_members(tc_stream *stream, const tc_comm_facts *facts, MPI_Group local,
                        MPI_Group remote) {
    tc_put(stream, TC_FACT_MEMBERS);
    tc_put(stream, INT64_C(2) + facts->size + facts->remote_size);
    tc_put(stream, facts->rank);
    tc_put(stream, facts->size);
    put_world_ranks(stream, local, facts->size);
    put_world_ranks(stream, remote, facts->remote_size);
}

void tc_log_group(tc_stream *stream, int rank, MPI_Group group) {
    log_members(stream, &(tc_comm_facts){.rank = rank, .size = size_of_group(group)}, group,
                MPI_GROUP_NULL);
}

static void log_neighbours(tc_stream *stream, MPI_Comm comm, tc_comm_facts *facts) {
    int topology = MPI_UNDEFINED, in = 0, out = 0, is_weighted = 0;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_UNDEFINED) return;
    if (topology == MPI_CART) PMPI_Cartdim_get(comm, &in);
    if (topology == MPI_GRAPH) PMPI_Graph_neighbors_count(comm, facts->rank, &in);
    if (topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors_count(comm, &in, &out, &is_weighted);
    else
        out = in *= topology == MPI_CART ? 2 : 1;
    facts->sources = in;
    facts->destinations = out;
    int *ranks = calloc(2 * ((size_t)in + (size_t)out) + 1, sizeof *ranks);
    if (!ranks) return;
    for (int i = 0; topology == MPI_CART && i < in; i += 2)
        PMPI_Cart_shift(comm, i / 2, 1, &ranks[i], &ranks[i + 1]);
    if (topology == MPI_GRAPH) PMPI_Graph_neighbors(comm, facts->rank, in, ranks);
    if (topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors(comm, in, ranks, ranks + in + out, out, ranks + in,
                                  ranks + in + out + in);
    else
        memcpy(ranks + in, ranks, (size_t)in * sizeof *ranks);
    tc_put(stream, TC_FACT_NEIGHBOURS);
    tc_put(stream, INT64_C(1) + in + out);
    tc_put(stream, in);
    for (int i = 0; i < in + out; i++)
        tc_put(stream, ranks[i] < 0 ? -1 : ranks[i]);
    free(ranks);
}

static bool says_true(MPI_Info info, const char *key) {
    char value[16] = "";
    int is_set = 0;
    PMPI_Info_get(info, key, sizeof value - 1, value, &is_set);
    return is_set && strcasecmp(value, "true") == 0;
}

/* From the program's own info object, since MPI drops the keys that it does not use. */
static void log_hints(tc_invocation *in, tc_object *comm) {
    const tc_object *object = tc_object_of(in, 'i');
    if (!object) return;
    MPI_Info info = TC_HANDLE(MPI_Info, object);
    const int hints =
        (says_true(info, "mpi_assert_allow_overtaking") ? TC_HINT_OVERTAKING : 0) |
        (says_true(info, "scorep_deterministic_matching") ? TC_HINT_DETERMINISTIC : 0);
    if (hints & TC_HINT_OVERTAKING) comm->comm.is_unordered = true;
    if (hints) TC_PUT_FACT(in->stream, TC_FACT_HINTS, hints);
}

static void describe_comm(tc_invocation *in, tc_object *object) {
    tc_comm_facts *facts = &object->comm;
    *facts = (tc_comm_facts){0};
    if (in->call->variant == TC_DUPLICATE) {
        /* The result of MPI_Comm_idup must not be touched yet. */
        const tc_object *parent = tc_object_of(in, 'c');
        if (parent) *facts = parent->comm;
        facts->is_unordered = false;
    } else {
        MPI_Comm comm = TC_HANDLE(MPI_Comm, object);
        MPI_Group local = MPI_GROUP_NULL, remote = MPI_GROUP_NULL;
        int is_inter = 0;
        PMPI_Comm_test_inter(comm, &is_inter);
        PMPI_Comm_rank(comm, &facts->rank);
        PMPI_Comm_group(comm, &local);
        if (is_inter) PMPI_Comm_remote_group(comm, &remote);
        /* In MPICH 5, the group of a grid also has the ranks that found no place in it. */
        PMPI_Comm_size(comm, &facts->size);
        facts->remote_size = size_of_group(remote);
        log_members(in->stream, facts, local, remote);
        PMPI_Group_free(&local);
        if (is_inter)
            PMPI_Group_free(&remote);
        else
            log_neighbours(in->stream, comm, facts);
        /* One that is made from groups has its handler as an argument. */
        tc_catch_errors_of_comm(comm, !tc_has(in, 'c') && !tc_has(in, 'C'));
    }
    log_hints(in, object);
}

static bool is_borrowed(const tc_call *call) {
    return call->variant == TC_BORROWED || call->variant == TC_CONTENTS;
}

static void describe_type(tc_invocation *in, tc_object *object) {
    const tc_object *original = in->call->variant == TC_DUPLICATE ? tc_object_of(in, 't') : NULL;
    tc_measure_type(object);
    tc_type_facts *type = &object->type;
    type->is_committed = original && original->type.is_committed;
    TC_PUT_FACT(in->stream, TC_FACT_TYPE, type->size, type->extent, type->true_lb,
                type->true_extent);
}

static void add_handle(tc_invocation *in, tc_word handle) {
    const tc_handle_kind kind = in->call->kind;
    tc_object *object = tc_find_object(kind, handle);
    if (object && (object->predefined_name || object->id < TC_FIRST_ID)) return;
    const bool is_known = tc_is_usable(object) && is_borrowed(in->call);
    if (is_known)
        object->references++;
    else if (!(object = tc_add_object(kind, handle, false))) {
        tc_stream_fail(in->stream, ENOMEM);
        return;
    }
    TC_PUT_FACT(in->stream, TC_FACT_MADE, kind, object->id);
    if (is_known) return;
    if (kind == TC_COMM) describe_comm(in, object);
    if (kind == TC_DATATYPE) describe_type(in, object);
    if (kind != TC_WINDOW) return;
    tc_catch_errors_of_window(TC_HANDLE(MPI_Win, object));
    if (!object->window) object->window = calloc(1, sizeof *object->window);
    if (object->window) object->window->count = 0;
}

static size_t count_inner_types(const tc_invocation *in) {
    MPI_Datatype type = (MPI_Datatype)in->words[0];
    int combiner = 0;
#if MPI_VERSION >= 4
    MPI_Count integers = 0, addresses = 0, counts = 0, types = 0;
    PMPI_Type_get_envelope_c(type, &integers, &addresses, &counts, &types, &combiner);
#else
    int integers = 0, addresses = 0, types = 0;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
#endif
    return (size_t)types;
}

/* Should the call never return, only this says who else had to make it. */
static void log_future_members(const tc_invocation *in) {
    const tc_object *group = tc_is_running && !tc_has(in, 'U') ? tc_object_of(in, 'u') : NULL;
    int rank = MPI_UNDEFINED;
    if (group) PMPI_Group_rank(TC_HANDLE(MPI_Group, group), &rank);
    if (rank == MPI_UNDEFINED) return;
    tc_log_group(in->stream, rank, TC_HANDLE(MPI_Group, group));
    tc_commit(in->stream);
}

int tc_do_make(tc_invocation *in) {
    if (in->call->variant == TC_AMONG_MEMBERS) log_future_members(in);
    const int code = tc_forward(in->real, in->words);
    if (code != MPI_SUCCESS) return code;
    const size_t count = in->call->variant == TC_CONTENTS ? count_inner_types(in) : 1;
    for (size_t place = 0; in->call->roles[place]; place++) {
        const void *made = in->call->roles[place] == '>' ? (void *)in->words[place] : NULL;
        for (size_t i = 0; made && i < count; i++)
            add_handle(in, tc_handle_in(in->call->kind, made, i));
    }
    if (tc_has(in, 'q')) tc_add_request(in);
    return code;
}

int tc_do_free(tc_invocation *in) {
    tc_object *object = tc_object_of(in, '<');
    const int code = tc_forward(in->real, in->words);
    if (code == MPI_SUCCESS && object && !object->predefined_name) object->references--;
    return code;
}

int tc_do_commit(tc_invocation *in) {
    tc_object *object = tc_object_of(in, '=');
    const int code = tc_forward(in->real, in->words);
    if (code == MPI_SUCCESS && object) object->type.is_committed = true;
    return code;
}

int tc_do_describe(tc_invocation *in) {
    tc_object *comm = tc_object_of(in, 'c');
    const int code = tc_forward(in->real, in->words);
    if (code != MPI_SUCCESS || !comm) return code;
    const char *name = tc_pointer(in, '$');
    if (name) tc_put_named_fact(in->stream, TC_FACT_NAME, NULL, 0, name);
    log_hints(in, comm);
    return code;
}
