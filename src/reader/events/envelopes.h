/* Turns the communicator and the peer that an event names into indices, and notes those that cannot
 * be. */
#ifndef TC_READER_EVENTS_ENVELOPES_H
#define TC_READER_EVENTS_ENVELOPES_H

#include "reader/anomalies.h"
#include "reader/definitions/definitions.h"
#include "reader/events/local_definitions.h"
#include "reader/requests/operation.h"

/* A communicator that the location could use, as written and as resolved. All zero for none. */
typedef struct {
    uint32_t id, comm, size;
    const uint32_t *members; /* Its peers. */
} tc_known_comm;

/* For one location. */
typedef struct {
    const tc_definitions *definitions;
    const tc_local_definitions *local;
    tc_anomalies *anomalies;
    uint32_t process;
    uint32_t known_tags; /* Tags below it need no second look. */
    tc_known_comm known_comms[32];
} tc_envelope_reader;

static inline bool tc_is_null_peer(uint32_t peer) {
    return peer >= UINT32_MAX - 1;
}

/* Looks up the operation's communicator or window. Where it cannot be used, this says so in the
 * operation and gives NULL. Otherwise `*peers` is the group that ranks refer to. */
const tc_comm *tc_resolve_comm(tc_envelope_reader *reader, tc_operation *operation, uint32_t id,
                               bool is_window, const tc_group **peers);

/* Turns the event's peer from a rank among `peers` into a process. False if there is none. */
bool tc_resolve_peer(tc_envelope_reader *reader, tc_operation *operation, const tc_group *peers);

TC_OUT_OF_LINE void tc_look_up_envelope(tc_envelope_reader *reader, tc_operation *operation,
                                        uint32_t comm);

static TC_INLINE const tc_known_comm *tc_known_comm_at(const tc_envelope_reader *reader,
                                                       uint32_t id) {
    return &reader->known_comms[id % TC_LENGTH(reader->known_comms)];
}

/* The process of this rank, or TC_NONE if that needs a closer look. */
static TC_INLINE uint32_t tc_known_peer(const tc_envelope_reader *reader, uint32_t comm,
                                        uint32_t rank) {
    const tc_known_comm *known = tc_known_comm_at(reader, comm);
    return TC_USUALLY(known->id == comm && rank < known->size) ? known->members[rank] : TC_NONE;
}

/* Does both for a send or receive, whose event has the peer and the tag as written. */
static TC_INLINE void tc_resolve_envelope(tc_envelope_reader *reader, tc_operation *operation,
                                          uint32_t comm) {
    tc_event *event = &operation->event;
    const uint32_t peer = tc_known_peer(reader, comm, event->peer);
    if (TC_USUALLY(peer != TC_NONE && event->tag < reader->known_tags)) {
        event->comm = tc_known_comm_at(reader, comm)->comm;
        event->peer = peer;
        return;
    }
    tc_look_up_envelope(reader, operation, comm);
}

#endif
