/* Collective events, on communicators and on windows. */
#include "model/collective_calls.h"
#include "reader/events/callbacks.h"
#include "reader/events/details.h"

_Static_assert((int)TC_COLLECTIVE_BARRIER == OTF2_COLLECTIVE_OP_BARRIER &&
                   (int)TC_COLLECTIVE_ALLREDUCE == OTF2_COLLECTIVE_OP_ALLREDUCE &&
                   (int)TC_COLLECTIVE_DESTROY_AND_DEALLOCATE ==
                       OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE,
               "operations are numbered as OTF2 numbers them");

typedef struct {
    OTF2_CollectiveOp operation;
    uint32_t comm, root;
    uint64_t sent, received;
    bool on_window;
    const OTF2_AttributeList *attributes;
} collective;

static void resolve_root(tc_envelope_reader *envelopes, tc_operation *op, uint32_t root,
                         const tc_group *peers) {
    if (root == OTF2_COLLECTIVE_ROOT_SELF) {
        op->event.peer = envelopes->process;
    } else if (root != OTF2_COLLECTIVE_ROOT_NONE && root != OTF2_COLLECTIVE_ROOT_THIS_GROUP) {
        op->event.peer = root;
        if (tc_resolve_peer(envelopes, op, peers)) return;
        /* It still holds its place among the communicator's collectives. */
        op->event.peer = TC_NONE;
        op->excuse = TC_NO_EXCUSE;
    }
}

/* Score-P writes these also for MPI_Init and MPI_Finalize. */
static bool is_about_handles(OTF2_CollectiveOp operation) {
    return operation >= OTF2_COLLECTIVE_OP_CREATE_HANDLE &&
           operation <= OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE;
}

static uint32_t neighbourhood_bit(const tc_operation *op) {
    return op->traits & TC_CALL_NEIGHBOURS ? TC_AMONG_NEIGHBOURS : 0;
}

static TC_INLINE void put_operation(tc_operation *op, collective written) {
    op->event.tag = written.operation | (op->kind == TC_OP_COLLECTIVE ? neighbourhood_bit(op) : 0);
    op->event.bytes = written.sent;
    op->bytes_received = written.received;
}

static OTF2_CallbackCode submit_collective(tc_scan *scan, tc_operation *op, collective written) {
    put_operation(op, written);
    tc_details details;
    op->details = tc_take_details(scan, written.attributes, &details);
    const tc_group *peers;
    const tc_comm *comm =
        tc_resolve_comm(&scan->envelopes, op, written.comm, written.on_window, &peers);
    if ((!op->is_no_message || scan->definitions->guessed) && !is_about_handles(written.operation))
        scan->summary.other_records++;
    if (!comm) return tc_scan_submit(scan, op);
    if (tc_collective_has_root(written.operation))
        resolve_root(&scan->envelopes, op, written.root, peers);
    if (written.on_window && op->details)
        tc_add_remark(scan, TC_WINDOW_COLLECTIVE, op->event, written.operation, NULL);
    op->is_no_message = comm->group->is_self || op->traits & TC_CALL_PART_OF_GROUP;
    return tc_scan_submit(scan, op);
}

static OTF2_CallbackCode on_begin(TC_EVENT_PARAMETERS) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    scan->collective_began = time;
    return OTF2_CALLBACK_SUCCESS;
}

TC_OUT_OF_LINE static OTF2_CallbackCode end_collective(void *user, int kind, uint64_t time,
                                                       uint64_t number, collective written) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (!tc_scan_expects(scan, kind)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_begin_operation(scan, &op, TC_OP_COLLECTIVE, TC_COLLECTIVE_EVENT, time, number);
    const uint64_t began = scan->collective_began;
    scan->collective_began = TC_FOREVER;
    /* EZTrace ends a few of its nonblocking collectives this way, and loses the others. */
    if (op.traits & (TC_CALL_WAITS | TC_CALL_TESTS)) return OTF2_CALLBACK_SUCCESS;
    if (!op.traits && began != TC_FOREVER) op.event.entered = began;
    return submit_collective(scan, &op, written);
}

TC_FREQUENT static OTF2_CallbackCode on_end(TC_EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                            OTF2_CommRef comm, uint32_t root, uint64_t sent,
                                            uint64_t received) {
    tc_scan *scan = user;
    const collective written = {operation, comm, root, sent, received, false, attributes};
    const bool has_root = tc_collective_has_root(operation);
    const uint32_t peer = tc_known_peer(&scan->envelopes, comm, has_root ? root : 0);
    if (!TC_USUALLY(
            peer != TC_NONE &&
            !(scan->stack.call.traits & (TC_CALL_WAITS | TC_CALL_TESTS | TC_CALL_PART_OF_GROUP)) &&
            tc_begin_quickly(scan, TC_KIND_COLLECTIVE_END, &time)))
        return end_collective(user, TC_KIND_COLLECTIVE_END, time, number, written);
    tc_operation op;
    tc_begin_operation(scan, &op, TC_OP_COLLECTIVE, TC_COLLECTIVE_EVENT, time, number);
    put_operation(&op, written);
    op.event.comm = tc_known_comm_at(&scan->envelopes, comm)->comm;
    op.event.peer = has_root ? peer : TC_NONE;
    scan->collective_began = TC_FOREVER;
    scan->summary.other_records += !is_about_handles(operation);
    tc_details details;
    op.details = tc_take_details(scan, attributes, &details);
    return tc_scan_submit(scan, &op);
}

static OTF2_CallbackCode on_window_end(TC_EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                       OTF2_RmaSyncLevel level, OTF2_RmaWinRef window,
                                       uint32_t root, uint64_t sent, uint64_t received) {
    return end_collective(user, TC_KIND_RMA_COLLECTIVE_END, time, number,
                          (collective){operation, window, root, sent, received, true, attributes});
}

static OTF2_CallbackCode on_request(TC_EVENT_PARAMETERS, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (!tc_scan_expects(scan, TC_KIND_COLLECTIVE_REQUEST)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_begin_operation(scan, &op, TC_OP_START_COLLECTIVE, TC_COLLECTIVE_EVENT, time, number);
    op.id = request;
    tc_details details;
    op.details = tc_take_details(scan, attributes, &details);
    op.traits |= tc_borrowed_traits(scan, op.details);
    op.event.tag = TC_NONBLOCKING | neighbourhood_bit(&op);
    scan->summary.other_records += !(op.traits & TC_CALL_STARTS_DUPLICATE);
    return tc_scan_submit(scan, &op);
}

static OTF2_CallbackCode on_complete(TC_EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                     OTF2_CommRef comm, uint32_t root, uint64_t sent,
                                     uint64_t received, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (!tc_scan_expects(scan, TC_KIND_COLLECTIVE_COMPLETE)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_begin_operation(scan, &op, TC_OP_END_COLLECTIVE, TC_COLLECTIVE_EVENT, time, number);
    op.id = request;
    return submit_collective(
        scan, &op, (collective){operation, comm, root, sent, received, false, attributes});
}

void tc_set_collective_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, on_begin);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_end);
    OTF2_EvtReaderCallbacks_SetRmaCollectiveBeginCallback(callbacks, on_begin);
    OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback(callbacks, on_window_end);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on_complete);
}
