/* Collective records, on communicators and on windows. */
#include "reader/collective_calls.h"
#include "reader/events/scan.h"

typedef struct {
    OTF2_CollectiveOp operation;
    uint32_t comm, root;
    uint64_t sent, received;
    bool on_window;
} collective;

static void resolve_root(tc_scan *scan, tc_operation *op, uint32_t root, const tc_group *peers) {
    if (root == OTF2_COLLECTIVE_ROOT_SELF) {
        op->event.peer = scan->process;
    } else if (root != OTF2_COLLECTIVE_ROOT_NONE && root != OTF2_COLLECTIVE_ROOT_THIS_GROUP) {
        op->event.peer = root;
        if (tc_scan_peer(scan, op, peers)) return;
        /* It still holds its place among the communicator's collectives. */
        op->event.peer = TC_NONE;
        op->fate = TC_BY_ORDER;
    }
}

/* A member that moves no bytes may skip the operation, so nothing is guaranteed of it. */
static uint8_t role_of(const tc_scan *scan, const tc_operation *op, collective written) {
    const uint8_t gives = written.sent || written.received ? TC_GIVES : 0;
    const uint8_t needs = written.received ? TC_MUST_WAIT : 0;
    const bool is_root = op->event.peer == scan->process;
    switch (tc_collective_pattern(op->event.tag)) {
    case TC_ALL_WAIT:
        return TC_GIVES | TC_MUST_WAIT;
    case TC_FROM_ROOT:
        return is_root ? TC_GIVES : needs;
    case TC_TO_ROOT:
        return is_root ? needs : gives;
    case TC_ALL_TO_ALL:
    case TC_PREFIX:
        return gives | needs;
    default:
        return 0;
    }
}

static uint32_t neighbourhood_bit(const tc_operation *op) {
    return op->traits & TC_CALL_NEIGHBOURS ? TC_AMONG_NEIGHBOURS : 0;
}

static OTF2_CallbackCode submit_collective(tc_scan *scan, tc_operation *op, collective written) {
    op->event.tag = written.operation | neighbourhood_bit(op);
    op->event.bytes = written.sent;
    const tc_group *peers;
    const tc_comm *comm = tc_scan_comm(scan, op, written.comm, written.on_window, &peers);
    if (op->fate != TC_NO_MESSAGE || scan->definitions->guessed)
        scan->ledger->facts.other_records++;
    if (!comm) return tc_scan_submit(scan, op);
    if (tc_collective_has_root(written.operation)) resolve_root(scan, op, written.root, peers);
    /* MPI_Win_fence is recorded as a barrier, but need not act as one. */
    const bool is_fence = comm->is_window && !comm->is_shmem;
    /* A test, or a wait for any of several, waits for no more than MPI guarantees. */
    const bool may_wait = op->kind == TC_OP_COLLECTIVE || op->traits & TC_CALL_WAITS_FOR_ALL;
    op->flags = (may_wait ? TC_MAY_WAIT : 0) | (is_fence ? 0 : role_of(scan, op, written));
    if (comm->group->is_self || op->traits & TC_CALL_PART_OF_GROUP) op->fate = TC_NO_MESSAGE;
    return tc_scan_submit(scan, op);
}

static OTF2_CallbackCode on_begin(TC_EVENT_PARAMETERS) {
    tc_scan_at(user, time, number)->collective_began = time;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode end_collective(tc_scan *scan, int kind, uint64_t time, uint64_t number,
                                        collective written) {
    if (!tc_scan_expects(scan, kind)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_scan_begin(scan, &op, TC_OP_COLLECTIVE, TC_COLLECTIVE_EVENT, time, number);
    const uint64_t began = scan->collective_began;
    scan->collective_began = TC_FOREVER;
    /* EZTrace ends a few of its nonblocking collectives this way, and loses the others. */
    if (op.traits & (TC_CALL_WAITS | TC_CALL_TESTS)) return OTF2_CALLBACK_SUCCESS;
    if (!op.traits && began != TC_FOREVER) op.event.entered = began;
    return submit_collective(scan, &op, written);
}

static OTF2_CallbackCode on_end(TC_EVENT_PARAMETERS, OTF2_CollectiveOp operation, OTF2_CommRef comm,
                                uint32_t root, uint64_t sent, uint64_t received) {
    return end_collective(tc_scan_at(user, time, number), TC_KIND_COLLECTIVE_END, time, number,
                          (collective){operation, comm, root, sent, received, false});
}

static OTF2_CallbackCode on_window_end(TC_EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                       OTF2_RmaSyncLevel level, OTF2_RmaWinRef window,
                                       uint32_t root, uint64_t sent, uint64_t received) {
    return end_collective(tc_scan_at(user, time, number), TC_KIND_RMA_COLLECTIVE_END, time, number,
                          (collective){operation, window, root, sent, received, true});
}

static OTF2_CallbackCode on_request(TC_EVENT_PARAMETERS, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, time, number);
    if (!tc_scan_expects(scan, TC_KIND_COLLECTIVE_REQUEST)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_scan_begin(scan, &op, TC_OP_START_COLLECTIVE, TC_COLLECTIVE_EVENT, time, number);
    op.id = request;
    op.fate = TC_OPEN;
    op.event.tag = TC_NONBLOCKING | neighbourhood_bit(&op);
    scan->ledger->facts.other_records++;
    return tc_scan_submit(scan, &op);
}

static OTF2_CallbackCode on_complete(TC_EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                     OTF2_CommRef comm, uint32_t root, uint64_t sent,
                                     uint64_t received, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, time, number);
    if (!tc_scan_expects(scan, TC_KIND_COLLECTIVE_COMPLETE)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_scan_begin(scan, &op, TC_OP_END_COLLECTIVE, TC_COLLECTIVE_EVENT, time, number);
    op.id = request;
    return submit_collective(scan, &op, (collective){operation, comm, root, sent, received, false});
}

void tc_set_collective_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, on_begin);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_end);
    OTF2_EvtReaderCallbacks_SetRmaCollectiveBeginCallback(callbacks, on_begin);
    OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback(callbacks, on_window_end);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on_complete);
}
