/* The records of each MPI call, as Score-P writes them. */
#include "builder_state.h"

#include "base/text.h"
#include "details.h"
#include "model/collective_calls.h"

OTF2_TimeStamp tc_test_stamp(tc_test_thread *thread) {
    tc_test_trace *trace = thread->trace;
    const uint64_t time = TC_TEST_EPOCH + thread->now +
                          (uint64_t)(thread->skew + (int64_t)(thread->drift * (double)thread->now));
    trace->earliest = TC_MIN(trace->earliest, time);
    trace->latest = TC_MAX(trace->latest, time);
    thread->events++;
    return time;
}

#define PUT(thread, kind, attributes, ...)                                                         \
    ((thread)->is_muted ? (void)0                                                                  \
                        : tc_test_require(OTF2_EvtWriter_##kind(                                   \
                              (thread)->writer, attributes, tc_test_stamp(thread), __VA_ARGS__)))

void tc_test_enter(tc_test_thread *thread, const char *region) {
    if (!thread->trace->has_contexts)
        PUT(thread, Enter, NULL, tc_test_region(thread->trace, region));
    else if (tc_starts_with(region, "MPI_"))
        PUT(thread, CallingContextEnter, NULL,
            thread->context = tc_test_call_context(thread, region), 1);
    else
        thread->function = region;
}

void tc_test_leave(tc_test_thread *thread, const char *region) {
    if (!thread->trace->has_contexts)
        PUT(thread, Leave, NULL, tc_test_region(thread->trace, region));
    else if (tc_starts_with(region, "MPI_"))
        PUT(thread, CallingContextLeave, NULL, thread->context);
    else
        thread->function = NULL;
}

static const char *open_call(tc_test_thread *thread, const char *call, const char *otherwise) {
    tc_test_enter(thread, call ? call : otherwise);
    return call ? call : otherwise;
}

static void pass_time(tc_test_thread *thread) {
    thread->now += TC_TEST_CALL_TIME;
}

void tc_test_call(tc_test_thread *thread, const char *region) {
    tc_test_enter(thread, region);
    pass_time(thread);
    tc_test_leave(thread, region);
}

/* Also notes the position of the record that follows. */
static OTF2_AttributeList *number_of(tc_test_thread *thread, const tc_test_message *message) {
    tc_test_trace *trace = thread->trace;
    thread->last_message_event = thread->events + 1;
    if (!message->is_numbered) return trace->attribute_list;
    const uint32_t attribute =
        tc_test_named(trace, TC_TEST_ATTRIBUTES, "mpi_sequence_number", OTF2_TYPE_UINT64);
    tc_test_require(
        OTF2_AttributeList_AddUint64(trace->attribute_list, attribute, message->number));
    return trace->attribute_list;
}

void tc_test_put_send(tc_test_thread *thread, tc_test_message message) {
    OTF2_AttributeList *list = thread->is_muted ? NULL : number_of(thread, &message);
    PUT(thread, MpiSend, list, message.peer, message.comm, message.tag, message.bytes);
}

void tc_test_put_recv(tc_test_thread *thread, tc_test_message message) {
    OTF2_AttributeList *list = thread->is_muted ? NULL : number_of(thread, &message);
    PUT(thread, MpiRecv, list, message.peer, message.comm, message.tag, message.bytes);
}

void tc_test_put_isend_complete(tc_test_thread *thread, uint64_t request) {
    PUT(thread, MpiIsendComplete, NULL, request);
}

void tc_test_put_irecv(tc_test_thread *thread, tc_test_message message) {
    OTF2_AttributeList *list = thread->is_muted ? NULL : number_of(thread, &message);
    PUT(thread, MpiIrecv, list, message.peer, message.comm, message.tag, message.bytes,
        message.request);
}

void tc_test_send(tc_test_thread *thread, tc_test_message message) {
    const char *call = open_call(thread, message.call, "MPI_Send");
    tc_test_put_send(thread, message);
    pass_time(thread);
    tc_test_leave(thread, call);
}

void tc_test_recv(tc_test_thread *thread, tc_test_message message) {
    const char *call = open_call(thread, message.call, "MPI_Recv");
    pass_time(thread);
    tc_test_put_recv(thread, message);
    tc_test_leave(thread, call);
}

void tc_test_sendrecv(tc_test_thread *thread, tc_test_message send, tc_test_message receive) {
    const char *call = open_call(thread, send.call, "MPI_Sendrecv");
    tc_test_put_send(thread, send);
    pass_time(thread);
    tc_test_put_recv(thread, receive);
    tc_test_leave(thread, call);
}

void tc_test_isend(tc_test_thread *thread, tc_test_message message) {
    const char *call = open_call(thread, message.call, "MPI_Isend");
    OTF2_AttributeList *list = thread->is_muted ? NULL : number_of(thread, &message);
    PUT(thread, MpiIsend, list, message.peer, message.comm, message.tag, message.bytes,
        message.request);
    pass_time(thread);
    tc_test_leave(thread, call);
}

void tc_test_irecv(tc_test_thread *thread, uint64_t request) {
    tc_test_enter(thread, "MPI_Irecv");
    PUT(thread, MpiIrecvRequest, NULL, request);
    pass_time(thread);
    tc_test_leave(thread, "MPI_Irecv");
}

void tc_test_wait_send(tc_test_thread *thread, uint64_t request) {
    tc_test_enter(thread, "MPI_Wait");
    pass_time(thread);
    tc_test_put_isend_complete(thread, request);
    tc_test_leave(thread, "MPI_Wait");
}

void tc_test_wait_recv(tc_test_thread *thread, tc_test_message message) {
    const char *call = open_call(thread, message.call, "MPI_Wait");
    pass_time(thread);
    tc_test_put_irecv(thread, message);
    tc_test_leave(thread, call);
}

void tc_test_cancel(tc_test_thread *thread, uint64_t request) {
    tc_test_call(thread, "MPI_Cancel");
    tc_test_enter(thread, "MPI_Wait");
    pass_time(thread);
    PUT(thread, MpiRequestCancelled, NULL, request);
    tc_test_leave(thread, "MPI_Wait");
}

static const char *call_of(OTF2_CollectiveOp operation, bool blocks) {
    static const char *const names[][2] = {
        [OTF2_COLLECTIVE_OP_BARRIER] = {"MPI_Ibarrier", "MPI_Barrier"},
        [OTF2_COLLECTIVE_OP_BCAST] = {"MPI_Ibcast", "MPI_Bcast"},
        [OTF2_COLLECTIVE_OP_GATHER] = {"MPI_Igather", "MPI_Gather"},
        [OTF2_COLLECTIVE_OP_SCATTER] = {"MPI_Iscatter", "MPI_Scatter"},
        [OTF2_COLLECTIVE_OP_ALLREDUCE] = {"MPI_Iallreduce", "MPI_Allreduce"},
        [OTF2_COLLECTIVE_OP_REDUCE] = {"MPI_Ireduce", "MPI_Reduce"},
        [OTF2_COLLECTIVE_OP_SCAN] = {"MPI_Iscan", "MPI_Scan"},
    };
    if (operation < TC_LENGTH(names) && names[operation][0]) return names[operation][blocks];
    return blocks ? "MPI_Alltoall" : "MPI_Ialltoall";
}

static uint32_t root_of(const tc_test_collective *collective) {
    return tc_collective_has_root(collective->operation) ? collective->root
                                                         : OTF2_COLLECTIVE_ROOT_NONE;
}

static bool sums_over_peers(const tc_test_trace *trace) {
    const char *creator = trace->setup.creator;
    return trace->has_contexts || (creator && tc_starts_with(creator, "Score-P"));
}

/* `comm->size` if the thread is no member. */
static uint64_t rank_in(const tc_test_comm_definition *comm, const tc_test_thread *thread) {
    if (thread->rank < comm->size && comm->members[thread->rank] == thread->rank)
        return thread->rank;
    uint64_t rank = 0;
    while (rank < comm->size && comm->members[rank] != thread->rank)
        rank++;
    return rank;
}

/* How many peers it sends to, and receives from: see docs/recording.md. */
static tc_test_sizes count_peers(const tc_test_thread *thread, const tc_test_collective *call) {
    const tc_test_comm_definition *comms = thread->trace->comms.items, *comm = &comms[call->comm];
    const bool is_inter = comm->is_inter;
    if (is_inter)
        comm = &comms[comm->sides[rank_in(&comms[comm->sides[0]], thread) <
                                  comms[comm->sides[0]].size]];
    const uint64_t n = comm->size, rank = rank_in(comm, thread);
    const bool is_root = call->root == (is_inter ? OTF2_COLLECTIVE_ROOT_SELF : rank);
    const uint64_t all = is_root ? n : 0, one = !is_inter || call->root < n;
    switch (call->operation) {
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return (tc_test_sizes){all, one};
    case OTF2_COLLECTIVE_OP_SCAN:
        return (tc_test_sizes){n - rank, rank + 1};
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return (tc_test_sizes){n - rank - 1, rank};
    default:
        return tc_collective_has_root(call->operation) ? (tc_test_sizes){one, all}
                                                       : (tc_test_sizes){n, n};
    }
}

tc_test_sizes tc_test_sizes_of(const tc_test_thread *thread, const tc_test_collective *call) {
    if (call->has_sums) return call->sizes;
    if (call->is_empty || call->operation == OTF2_COLLECTIVE_OP_BARRIER) return (tc_test_sizes){0};
    const tc_test_sizes each = call->sizes.sent ? call->sizes : (tc_test_sizes){8, 8};
    if (!sums_over_peers(thread->trace) || call->comm >= thread->trace->comms.count) return each;
    const tc_test_sizes peers = count_peers(thread, call);
    return (tc_test_sizes){each.sent * peers.sent, each.received * peers.received};
}

void tc_test_put_collective_begin(tc_test_thread *thread) {
    if (!thread->is_muted)
        tc_test_require(
            OTF2_EvtWriter_MpiCollectiveBegin(thread->writer, NULL, tc_test_stamp(thread)));
}

void tc_test_put_collective_end(tc_test_thread *thread, tc_test_collective collective) {
    const tc_test_sizes sizes = tc_test_sizes_of(thread, &collective);
    PUT(thread, MpiCollectiveEnd, thread->trace->attribute_list, collective.operation,
        collective.comm, root_of(&collective), sizes.sent, sizes.received);
}

void tc_test_collect(tc_test_thread *thread, tc_test_collective collective) {
    const char *call = open_call(thread, collective.call, call_of(collective.operation, true));
    tc_test_put_collective_begin(thread);
    pass_time(thread);
    tc_test_put_collective_end(thread, collective);
    tc_test_leave(thread, call);
}

void tc_test_start_collective(tc_test_thread *thread, tc_test_collective collective) {
    const char *call = open_call(thread, collective.call, call_of(collective.operation, false));
    PUT(thread, NonBlockingCollectiveRequest, NULL, collective.request);
    pass_time(thread);
    tc_test_leave(thread, call);
}

void tc_test_wait_collective(tc_test_thread *thread, tc_test_collective collective) {
    tc_test_enter(thread, "MPI_Wait");
    pass_time(thread);
    const tc_test_sizes sizes = tc_test_sizes_of(thread, &collective);
    PUT(thread, NonBlockingCollectiveComplete, NULL, collective.operation, collective.comm,
        root_of(&collective), sizes.sent, sizes.received, collective.request);
    tc_test_leave(thread, "MPI_Wait");
}

void tc_test_pause(tc_test_thread *thread) {
    PUT(thread, MeasurementOnOff, NULL, OTF2_MEASUREMENT_OFF);
    thread->is_muted = true;
}

void tc_test_resume(tc_test_thread *thread) {
    thread->is_muted = false;
    PUT(thread, MeasurementOnOff, NULL, OTF2_MEASUREMENT_ON);
}

void tc_test_declare_by_attribute(tc_test_thread *thread, uint32_t comm, const char *name,
                                  const char *value) {
    tc_test_trace *trace = thread->trace;
    tc_test_require(OTF2_AttributeList_AddStringRef(
        trace->attribute_list, tc_test_named(trace, TC_TEST_ATTRIBUTES, name, OTF2_TYPE_STRING),
        tc_test_string(trace, value)));
    PUT(thread, CommCreate, trace->attribute_list, comm);
}

void tc_test_declare_by_parameter(tc_test_thread *thread, const char *comm_name, const char *name) {
    const uint32_t parameter =
        tc_test_named(thread->trace, TC_TEST_PARAMETERS, name, OTF2_PARAMETER_TYPE_STRING);
    PUT(thread, ParameterString, NULL, parameter, tc_test_string(thread->trace, comm_name));
}

void tc_test_number_by_parameter(tc_test_thread *thread, uint64_t number) {
    PUT(thread, ParameterUnsignedInt, NULL,
        tc_test_named(thread->trace, TC_TEST_PARAMETERS, "mpi_sequence_number",
                      OTF2_PARAMETER_TYPE_UINT64),
        number);
}
