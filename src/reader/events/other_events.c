/* Pauses, requests of MPI-IO, records of unknown kinds, and the records of which only the time is
 * checked. */
#include "reader/events/callbacks.h"

static OTF2_CallbackCode on_switch(TC_EVENT_PARAMETERS, OTF2_MeasurementMode mode) {
    const uint64_t previous = tc_scan_time(user);
    tc_scan *scan = tc_scan_at(user, &time, number);
    const bool follows_switch = scan->was_paused && scan->switched_at + 1 == number;
    scan->was_paused = true;
    scan->switched_at = number;
    /* Score-P stamps both ends of a rewound region with its start. */
    if (mode != OTF2_MEASUREMENT_OFF && follows_switch && time == previous) {
        scan->resumes_at_next_event = true;
        scan->times.previous = time;
        scan->times.floor = TC_FOREVER;
        return OTF2_CALLBACK_SUCCESS;
    }
    const tc_operation op =
        tc_scan_operation(scan, mode == OTF2_MEASUREMENT_OFF ? TC_OP_PAUSE : TC_OP_RESUME,
                          TC_OTHER_EVENT, time, number);
    return tc_scan_submit(scan, &op);
}

/* The I/O of other libraries, also of those that MPI calls, lies in regions of their own. */
static OTF2_CallbackCode submit_file_request(void *user, tc_operation_kind kind, uint64_t time,
                                             uint64_t number, OTF2_IoHandleRef handle,
                                             uint64_t id) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (scan->stack.call.depth != scan->stack.frames.count) return OTF2_CALLBACK_SUCCESS;
    scan->stack.call.has_record = true;
    tc_operation op = tc_scan_operation(scan, kind, TC_OTHER_EVENT, time, number);
    op.id = id;
    op.event.reference = tc_global_id(&scan->local, OTF2_MAPPING_IO_HANDLE, handle);
    return tc_scan_submit(scan, &op);
}

static OTF2_CallbackCode on_io_issued(TC_EVENT_PARAMETERS, OTF2_IoHandleRef handle, uint64_t id) {
    return submit_file_request(user, TC_OP_START_FILE_REQUEST, time, number, handle, id);
}

static OTF2_CallbackCode on_io_complete(TC_EVENT_PARAMETERS, OTF2_IoHandleRef handle,
                                        uint64_t bytes, uint64_t id) {
    return submit_file_request(user, TC_OP_END_FILE_REQUEST, time, number, handle, id);
}

static OTF2_CallbackCode on_io_cancelled(TC_EVENT_PARAMETERS, OTF2_IoHandleRef handle,
                                         uint64_t id) {
    return submit_file_request(user, TC_OP_END_FILE_REQUEST, time, number, handle, id);
}

/* MPI's records lie in its calls, so one elsewhere is no loss. */
static OTF2_CallbackCode on_unknown(TC_EVENT_PARAMETERS) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    tc_open_call *call = &scan->stack.call;
    if (!call->traits || call->has_unknown_record) return OTF2_CALLBACK_SUCCESS;
    call->has_record = call->has_unknown_record = true;
    tc_anomalies_add(&scan->context->anomalies, TC_UNKNOWN_RECORD,
                     tc_scan_event(scan, TC_OTHER_EVENT, time, number));
    return OTF2_CALLBACK_SUCCESS;
}

/* Each kind with its own parameters, since C allows no call through another function type. */
#define WITH_NOTHING
#define WITH(...) , __VA_ARGS__
#define TIMED_EVENTS(X)                                                                            \
    X(BufferFlush, WITH(OTF2_TimeStamp a))                                                         \
    X(MpiRequestTest, WITH(uint64_t a))                                                            \
    X(OmpFork, WITH(uint32_t a))                                                                   \
    X(OmpJoin, WITH_NOTHING)                                                                       \
    X(OmpAcquireLock, WITH(uint32_t a, uint32_t b))                                                \
    X(OmpReleaseLock, WITH(uint32_t a, uint32_t b))                                                \
    X(OmpTaskCreate, WITH(uint64_t a))                                                             \
    X(OmpTaskSwitch, WITH(uint64_t a))                                                             \
    X(OmpTaskComplete, WITH(uint64_t a))                                                           \
    X(Metric, WITH(uint32_t a, uint8_t b, const OTF2_Type *c, const OTF2_MetricValue *d))          \
    X(ParameterInt, WITH(uint32_t a, int64_t b))                                                   \
    X(RmaGroupSync, WITH(OTF2_RmaSyncLevel a, uint32_t b, uint32_t c))                             \
    X(RmaTryLock, WITH(uint32_t a, uint32_t b, uint64_t c, OTF2_LockType d))                       \
    X(RmaSync, WITH(uint32_t a, uint32_t b, OTF2_RmaSyncType c))                                   \
    X(RmaWaitChange, WITH(uint32_t a))                                                             \
    X(RmaOpTest, WITH(uint32_t a, uint64_t b))                                                     \
    X(ThreadFork, WITH(OTF2_Paradigm a, uint32_t b))                                               \
    X(ThreadJoin, WITH(OTF2_Paradigm a))                                                           \
    X(ThreadTeamBegin, WITH(uint32_t a))                                                           \
    X(ThreadTeamEnd, WITH(uint32_t a))                                                             \
    X(ThreadAcquireLock, WITH(OTF2_Paradigm a, uint32_t b, uint32_t c))                            \
    X(ThreadReleaseLock, WITH(OTF2_Paradigm a, uint32_t b, uint32_t c))                            \
    X(ThreadTaskCreate, WITH(uint32_t a, uint32_t b, uint32_t c))                                  \
    X(ThreadTaskSwitch, WITH(uint32_t a, uint32_t b, uint32_t c))                                  \
    X(ThreadTaskComplete, WITH(uint32_t a, uint32_t b, uint32_t c))                                \
    X(ThreadCreate, WITH(uint32_t a, uint64_t b))                                                  \
    X(ThreadBegin, WITH(uint32_t a, uint64_t b))                                                   \
    X(ThreadWait, WITH(uint32_t a, uint64_t b))                                                    \
    X(ThreadEnd, WITH(uint32_t a, uint64_t b))                                                     \
    X(IoCreateHandle,                                                                              \
      WITH(uint32_t a, OTF2_IoAccessMode b, OTF2_IoCreationFlag c, OTF2_IoStatusFlag d))           \
    X(IoDestroyHandle, WITH(uint32_t a))                                                           \
    X(IoDuplicateHandle, WITH(uint32_t a, uint32_t b, OTF2_IoStatusFlag c))                        \
    X(IoSeek, WITH(uint32_t a, int64_t b, OTF2_IoSeekOption c, uint64_t d))                        \
    X(IoChangeStatusFlags, WITH(uint32_t a, OTF2_IoStatusFlag b))                                  \
    X(IoDeleteFile, WITH(OTF2_IoParadigmRef a, uint32_t b))                                        \
    X(IoOperationBegin,                                                                            \
      WITH(uint32_t a, OTF2_IoOperationMode b, OTF2_IoOperationFlag c, uint64_t d, uint64_t e))    \
    X(IoOperationTest, WITH(uint32_t a, uint64_t b))                                               \
    X(IoAcquireLock, WITH(uint32_t a, OTF2_LockType b))                                            \
    X(IoReleaseLock, WITH(uint32_t a, OTF2_LockType b))                                            \
    X(IoTryLock, WITH(uint32_t a, OTF2_LockType b))                                                \
    X(ProgramBegin, WITH(uint32_t a, uint32_t b, const uint32_t *c))                               \
    X(ProgramEnd, WITH(int64_t a))

#define DEFINE_CALLBACK(kind, parameters)                                                          \
    static OTF2_CallbackCode on_##kind(TC_EVENT_PARAMETERS parameters) {                           \
        tc_scan_at(user, &time, number);                                                           \
        return OTF2_CALLBACK_SUCCESS;                                                              \
    }
TIMED_EVENTS(DEFINE_CALLBACK)

void tc_set_other_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_switch);
    OTF2_EvtReaderCallbacks_SetIoOperationIssuedCallback(callbacks, on_io_issued);
    OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback(callbacks, on_io_complete);
    OTF2_EvtReaderCallbacks_SetIoOperationCancelledCallback(callbacks, on_io_cancelled);
    OTF2_EvtReaderCallbacks_SetUnknownCallback(callbacks, on_unknown);
#define SET_CALLBACK(kind, parameters)                                                             \
    OTF2_EvtReaderCallbacks_Set##kind##Callback(callbacks, on_##kind);
    TIMED_EVENTS(SET_CALLBACK)
}
