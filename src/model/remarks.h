/* Events that are no send, receive or collective, and that a rule wants to see one by one. Only a
 * recorder that writes details has them, but for a call in progress. */
#ifndef TC_MODEL_REMARKS_H
#define TC_MODEL_REMARKS_H

#include "base/array.h"
#include "model/event.h"
#include "model/names.h"

/* A remark's kind is the tc_name of its event, or one of these. */
typedef enum {
    TC_CALL_IN_PROGRESS =
        TC_NAME_COUNT,    /* The start of a call that never returned. The value is its traits. */
    TC_RANK_ENDING,       /* Its values are the process's properties. */
    TC_NEIGHBOURS_LISTED, /* The making of a communicator with a topology. */
    TC_HANDLE_MADE,       /* These two are OTF2's own records for a communicator or window. */
    TC_HANDLE_FREED,
    TC_FORBIDDEN_CALL,  /* By the level of thread support. The value counts like ones. These come
                           last. */
    TC_OVERLAPPED_CALL, /* Follows a forbidden call: the one of another thread that it overlaps. */
    TC_WINDOW_CREATED,
    TC_WINDOW_PUT, /* The value of these four is the matching id. */
    TC_WINDOW_GET,
    TC_WINDOW_ATOMIC,
    TC_WINDOW_TRANSFER_DONE, /* Only in a wait, a test or a local flush. */
    TC_WINDOW_LOCK,          /* The value is whether it is exclusive. */
    TC_WINDOW_UNLOCK,
    TC_WINDOW_SYNC,       /* A flush, or MPI_Win_sync. */
    TC_WINDOW_GROUP_SYNC, /* The value is the group's index in the definitions' `groups`, or
                             TC_NONE. */
    TC_WINDOW_COLLECTIVE, /* The value is the operation: a fence is a barrier. */
} tc_remark_kind;

typedef struct {
    /* `comm` is also a window. `peer` is a process. A wildcard is TC_NONE. The path is that of
     * `mpi_posted_at` for what was left open or leaked, and otherwise the event's own. */
    tc_event event;
    uint64_t value; /* The event's own. */
    tc_values values;
    uint32_t kind;
    uint32_t context;     /* Of the call that it lies in, or TC_NONE. */
    uint32_t posted_path; /* That of `mpi_posted_at`, or TC_NONE. */
    uint32_t step;        /* The last of its thread before it. A probe has its own. */
    bool names_no_peer;   /* The peer that it names is not in the communicator. */
    bool call_is_invalid; /* Its call has an invalid argument, which is a finding already. */
} tc_remark;

static inline bool tc_is_transfer(const tc_remark *remark) {
    return remark->kind == TC_WINDOW_PUT || remark->kind == TC_WINDOW_GET ||
           remark->kind == TC_WINDOW_ATOMIC;
}

/* When the call of `mpi_posted_at` began, or else the remark's own time. */
static inline uint64_t tc_posting_time(const tc_remark *remark) {
    const uint64_t age = tc_value_of(remark->values, TC_MPI_POSTED_TIME, 0);
    return remark->event.time - TC_MIN(age, remark->event.time);
}

/* For what was left open or leaked: the event, at the time of the call that began it. */
static inline tc_event tc_beginning_of(const tc_remark *remark) {
    tc_event event = remark->event;
    event.time = event.entered = tc_posting_time(remark);
    return event;
}

/* Those of one thread are in order. Threads may be mixed. */
typedef TC_ARRAY(tc_remark) tc_remarks;

#endif
