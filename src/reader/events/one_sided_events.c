/* One-sided transfers and locks. */
#include "reader/events/callbacks.h"
#include "reader/events/details.h"

#include <string.h>

typedef struct {
    tc_operation_kind kind;
    uint32_t window, target;
    uint64_t id, bytes;
    tc_remark_kind remark;
    uint64_t remark_value;
    const OTF2_AttributeList *attributes;
} one_sided;

/* Any other call that completes a transfer has a remark of its own, which says as much. */
static bool completes_only_locally(const tc_scan *scan, const tc_operation *op) {
    if (op->traits & (TC_CALL_WAITS | TC_CALL_TESTS) || !op->traits) return true;
    const uint32_t region = scan->stack.frames.items[scan->stack.call.depth - 1].region;
    return strcasestr(scan->definitions->regions.items[region].name, "flush_local");
}

static OTF2_CallbackCode submit_one_sided(void *user, uint64_t time, uint64_t number,
                                          one_sided written) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    const bool had_record = scan->stack.call.has_record;
    tc_operation op = tc_scan_operation(scan, written.kind, TC_ONE_SIDED_EVENT, time, number);
    op.id = written.id;
    op.event.bytes = written.bytes;
    /* A lock on all ranks has no target. */
    const bool has_target = !tc_is_null_peer(written.target);
    if (has_target) op.event.peer = written.target;
    const tc_group *peers;
    const bool usable = tc_resolve_comm(&scan->envelopes, &op, written.window, true, &peers) &&
                        (!has_target || tc_resolve_peer(&scan->envelopes, &op, peers));
    /* A copy to or from a GPU says nothing of the MPI call that it is made in. */
    if (op.is_no_message) scan->stack.call.has_record = had_record;
    if (usable && scan->definitions->has_details &&
        (written.kind != TC_OP_END_TRANSFER || completes_only_locally(scan, &op)))
        tc_add_remark(scan, written.remark, op.event, written.remark_value, written.attributes);
    if (written.kind == TC_OP_REMARK) return OTF2_CALLBACK_SUCCESS;
    if (!op.is_no_message) scan->summary.other_records++;
    if (!usable || (!has_target && written.kind == TC_OP_TRANSFER)) return OTF2_CALLBACK_SUCCESS;
    return tc_scan_submit(scan, &op);
}

static OTF2_CallbackCode on_put(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                uint64_t bytes, uint64_t id) {
    return submit_one_sided(
        user, time, number,
        (one_sided){TC_OP_TRANSFER, window, target, id, bytes, TC_WINDOW_PUT, id, attributes});
}

static OTF2_CallbackCode on_get(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                uint64_t bytes, uint64_t id) {
    return submit_one_sided(
        user, time, number,
        (one_sided){TC_OP_TRANSFER, window, target, id, bytes, TC_WINDOW_GET, id, attributes});
}

static OTF2_CallbackCode on_atomic(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                   OTF2_RmaAtomicType type, uint64_t sent, uint64_t received,
                                   uint64_t id) {
    return submit_one_sided(
        user, time, number,
        (one_sided){TC_OP_TRANSFER, window, target, id, sent, TC_WINDOW_ATOMIC, id, attributes});
}

static OTF2_CallbackCode on_transfer_end(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint64_t id) {
    return submit_one_sided(
        user, time, number,
        (one_sided){TC_OP_END_TRANSFER, window, TC_NONE, id, 0, TC_WINDOW_TRANSFER_DONE, id, NULL});
}

static OTF2_CallbackCode on_lock(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                 uint64_t id, OTF2_LockType type) {
    return submit_one_sided(user, time, number,
                            (one_sided){TC_OP_LOCK, window, target, id, 0, TC_WINDOW_LOCK,
                                        type == OTF2_LOCK_EXCLUSIVE, NULL});
}

static OTF2_CallbackCode on_unlock(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                   uint64_t id) {
    return submit_one_sided(
        user, time, number,
        (one_sided){TC_OP_UNLOCK, window, target, id, 0, TC_WINDOW_UNLOCK, 0, NULL});
}

/* These three say nothing unless the recorder gives details. */

static OTF2_CallbackCode on_create(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window) {
    return submit_one_sided(
        user, time, number,
        (one_sided){TC_OP_REMARK, window, TC_NONE, 0, 0, TC_WINDOW_CREATED, 0, attributes});
}

static OTF2_CallbackCode on_sync(TC_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                 OTF2_RmaSyncType type) {
    return submit_one_sided(
        user, time, number,
        (one_sided){TC_OP_REMARK, window, target, 0, 0, TC_WINDOW_SYNC, 0, NULL});
}

static OTF2_CallbackCode on_group_sync(TC_EVENT_PARAMETERS, OTF2_RmaSyncLevel level,
                                       OTF2_RmaWinRef window, OTF2_GroupRef id) {
    const tc_scan *scan = user;
    const uint32_t group = tc_ids_get(&scan->definitions->group_ids,
                                      tc_global_id(&scan->local, OTF2_MAPPING_GROUP, id));
    return submit_one_sided(
        user, time, number,
        (one_sided){TC_OP_REMARK, window, TC_NONE, 0, 0, TC_WINDOW_GROUP_SYNC, group, NULL});
}

void tc_set_window_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetRmaWinCreateCallback(callbacks, on_create);
    OTF2_EvtReaderCallbacks_SetRmaSyncCallback(callbacks, on_sync);
    OTF2_EvtReaderCallbacks_SetRmaGroupSyncCallback(callbacks, on_group_sync);
}

void tc_set_one_sided_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(callbacks, on_put);
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(callbacks, on_get);
    OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(callbacks, on_atomic);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(callbacks, on_transfer_end);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback(callbacks, on_transfer_end);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteRemoteCallback(callbacks, on_transfer_end);
    OTF2_EvtReaderCallbacks_SetRmaRequestLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetRmaAcquireLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetRmaReleaseLockCallback(callbacks, on_unlock);
}
