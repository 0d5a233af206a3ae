#include "reader/events/handle_events.h"

void tc_note_handle(tc_scan *scan, tc_remark_kind kind, uint32_t comm, uint64_t time,
                    uint64_t number) {
    const tc_definitions *definitions = scan->definitions;
    const uint32_t traits = scan->stack.call.traits;
    /* What MPI_Init makes, or a recorder outside any call, is not the program's to free. */
    if (comm >= TC_FOREIGN || tc_would_show(definitions, TC_MPI_LEAKED_HANDLE) ||
        definitions->comms.items[comm].is_shmem ||
        (kind == TC_HANDLE_MADE && (!traits || traits & TC_CALL_INIT)))
        return;
    tc_remark remark = {tc_scan_event(scan, TC_OTHER_EVENT, time, number), .kind = kind,
                        .context = TC_NONE, .posted_path = TC_NONE};
    remark.event.comm = comm;
    TC_PUSH(scan->context->remarks, remark);
}

static OTF2_CallbackCode on_comm_destroy(TC_EVENT_PARAMETERS, OTF2_CommRef id) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    id = tc_global_id(&scan->local, OTF2_MAPPING_COMM, id);
    tc_note_handle(scan, TC_HANDLE_FREED, tc_ids_get(&scan->definitions->comm_ids, id), time,
                   number);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode note_window(tc_scan *scan, tc_remark_kind kind, uint32_t id, uint64_t time,
                                     uint64_t number) {
    id = tc_global_id(&scan->local, OTF2_MAPPING_RMA_WIN, id);
    tc_note_handle(scan, kind, tc_ids_get(&scan->definitions->window_ids, id), time, number);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_window_create(TC_EVENT_PARAMETERS, OTF2_RmaWinRef id) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    return note_window(scan, TC_HANDLE_MADE, id, time, number);
}

static OTF2_CallbackCode on_window_destroy(TC_EVENT_PARAMETERS, OTF2_RmaWinRef id) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    return note_window(scan, TC_HANDLE_FREED, id, time, number);
}

void tc_set_handle_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetCommDestroyCallback(callbacks, on_comm_destroy);
    OTF2_EvtReaderCallbacks_SetRmaWinCreateCallback(callbacks, on_window_create);
    OTF2_EvtReaderCallbacks_SetRmaWinDestroyCallback(callbacks, on_window_destroy);
}
