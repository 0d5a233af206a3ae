/* One own process while its part of the snapshot is taken. */
#ifndef TC_REPLAY_STUCK_PROCESS_H
#define TC_REPLAY_STUCK_PROCESS_H

#include "match/inbox.h"
#include "reader/trace.h"
#include "replay/stuck/snapshot.h"

typedef struct {
    const tc_trace *trace;
    const tc_definitions *definitions;
    const tc_activity *activity;
    const tc_inbox *inbox;
    uint32_t process;
    tc_snapshot *snapshot;
} tc_own_process;

/* The name of the innermost MPI call on one of this worker's paths, or "". */
static inline const char *tc_name_of_call(const tc_trace *trace, uint32_t path) {
    const uint32_t region = tc_call_on_path(trace, path);
    return region == TC_NONE ? "" : trace->definitions.regions.items[region].name;
}

/* Whether the remark lies inside that call, which never returned. */
static inline bool tc_lies_in(const tc_remark *remark, const tc_event *call) {
    return remark->event.location == call->location && remark->event.number > call->number;
}

#endif
