/* Pauses, and the records of which only the time is checked. */
#include "reader/events/callbacks.h"

static OTF2_CallbackCode on_switch(TC_EVENT_PARAMETERS, OTF2_MeasurementMode mode) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    scan->was_paused = true;
    const tc_operation op =
        tc_scan_operation(scan, mode == OTF2_MEASUREMENT_OFF ? TC_OP_PAUSE : TC_OP_RESUME,
                          TC_OTHER_EVENT, time, number);
    return tc_scan_submit(scan, &op);
}

/* Each kind with its own parameters, since C allows no call through another function type. */
#define WITH_NOTHING
#define WITH(...) , __VA_ARGS__
#define TIMED_EVENTS(X)                                                                            \
    X(Unknown, WITH_NOTHING)                                                                       \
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
    X(RmaWinCreate, WITH(uint32_t a))                                                              \
    X(RmaWinDestroy, WITH(uint32_t a))                                                             \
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
    X(IoOperationIssued, WITH(uint32_t a, uint64_t b))                                             \
    X(IoOperationComplete, WITH(uint32_t a, uint64_t b, uint64_t c))                               \
    X(IoOperationCancelled, WITH(uint32_t a, uint64_t b))                                          \
    X(IoAcquireLock, WITH(uint32_t a, OTF2_LockType b))                                            \
    X(IoReleaseLock, WITH(uint32_t a, OTF2_LockType b))                                            \
    X(IoTryLock, WITH(uint32_t a, OTF2_LockType b))                                                \
    X(ProgramBegin, WITH(uint32_t a, uint32_t b, const uint32_t *c))                               \
    X(ProgramEnd, WITH(int64_t a))                                                                 \
    X(CommDestroy, WITH(uint32_t a))

#define DEFINE_CALLBACK(kind, parameters)                                                          \
    static OTF2_CallbackCode on_##kind(TC_EVENT_PARAMETERS parameters) {                           \
        tc_scan_at(user, &time, number);                                                           \
        return OTF2_CALLBACK_SUCCESS;                                                              \
    }
TIMED_EVENTS(DEFINE_CALLBACK)

void tc_set_other_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_switch);
#define SET_CALLBACK(kind, parameters)                                                             \
    OTF2_EvtReaderCallbacks_Set##kind##Callback(callbacks, on_##kind);
    TIMED_EVENTS(SET_CALLBACK)
}
