/* One-sided transfers and locks. */
#include "reader/events/callbacks.h"

typedef struct {
    tc_operation_kind kind;
    uint32_t window, target;
    uint64_t id, bytes;
} one_sided;

static OTF2_CallbackCode submit_one_sided(void *user, uint64_t time, uint64_t number,
                                          one_sided written) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    tc_operation op = tc_scan_operation(scan, written.kind, TC_ONE_SIDED_EVENT, time, number);
    op.id = written.id;
    op.event.bytes = written.bytes;
    /* A lock on all ranks has no target. */
    const bool has_target = !tc_is_null_peer(written.target);
    if (has_target) op.event.peer = written.target;
    const tc_group *peers;
    const bool usable = tc_resolve_comm(&scan->envelopes, &op, written.window, true, &peers) &&
                        (!has_target || tc_resolve_peer(&scan->envelopes, &op, peers));
    if (!op.is_no_message) scan->summary.other_records++;
    if (!usable || (!has_target && written.kind == TC_OP_TRANSFER)) return OTF2_CALLBACK_SUCCESS;
    return tc_scan_submit(scan, &op);
}

static OTF2_CallbackCode on_transfer(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                     uint64_t bytes, uint64_t id) {
    return submit_one_sided(user, time, number,
                            (one_sided){TC_OP_TRANSFER, window, target, id, bytes});
}

static OTF2_CallbackCode on_atomic(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                   OTF2_RmaAtomicType type, uint64_t sent, uint64_t received,
                                   uint64_t id) {
    return on_transfer(location, time, number, user, attributes, window, target, sent, id);
}

static OTF2_CallbackCode on_transfer_end(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint64_t id) {
    return submit_one_sided(user, time, number,
                            (one_sided){TC_OP_END_TRANSFER, window, TC_NONE, id, 0});
}

static OTF2_CallbackCode on_lock(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                 uint64_t id, OTF2_LockType type) {
    return submit_one_sided(user, time, number, (one_sided){TC_OP_LOCK, window, target, id, 0});
}

static OTF2_CallbackCode on_unlock(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                   uint64_t id) {
    return submit_one_sided(user, time, number, (one_sided){TC_OP_UNLOCK, window, target, id, 0});
}

void tc_set_one_sided_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(callbacks, on_transfer);
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(callbacks, on_transfer);
    OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(callbacks, on_atomic);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(callbacks, on_transfer_end);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback(callbacks, on_transfer_end);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteRemoteCallback(callbacks, on_transfer_end);
    OTF2_EvtReaderCallbacks_SetRmaRequestLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetRmaAcquireLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetRmaReleaseLockCallback(callbacks, on_unlock);
}
