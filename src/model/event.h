/* Any one event, with no pointer in it, so that it can travel to worker 0 as an example. */
#ifndef TC_MODEL_EVENT_H
#define TC_MODEL_EVENT_H

#include "base/numbers.h"

#define TC_FOREVER UINT64_MAX

typedef enum {
    TC_NO_EVENT,
    TC_SEND_EVENT,
    TC_RECEIVE_EVENT,
    TC_COLLECTIVE_EVENT,
    TC_ONE_SIDED_EVENT,
    TC_OTHER_EVENT,
} tc_event_kind;

typedef struct {
    uint64_t number, time;
    uint64_t entered; /* When its MPI call began. */
    uint64_t bytes;
    uint32_t location, path;
    uint32_t comm, peer, tag; /* TC_NONE where it has none. An invalid peer stays as written. */
    uint32_t reference;       /* An id that is not defined, or the depth of a region never left. */
    tc_event_kind kind;
} tc_event;

/* Why the trace cannot say what became of a message. */
typedef enum {
    TC_NO_EXCUSE,
    TC_EXCUSE_DAMAGE,
    TC_EXCUSE_UNTRACED,
    TC_EXCUSE_PAUSED,
    TC_EXCUSE_STOPPED,
    TC_EXCUSE_UNRECORDED,
    TC_EXCUSE_OPEN_REQUEST,
    TC_EXCUSE_INVALID_RANK,
    TC_EXCUSE_INVALID_TAG,
    TC_EXCUSE_UNDEFINED_COMM,
    TC_EXCUSE_COUNT,
} tc_excuse;

#endif
