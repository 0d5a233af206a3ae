/* The compact record that is kept of each send, receive and collective call. */
#ifndef TC_READER_RECORD_H
#define TC_READER_RECORD_H

#include "reader/definitions/definitions.h"

/* What became of a record. A send keeps TC_BY_ORDER when it is paired: its receive says how. */
typedef enum {
    TC_BY_ORDER,
    TC_BY_SEQUENCE,
    TC_BY_LENGTH,
    TC_BY_PROMISE,
    TC_UNDETERMINED, /* Paired, but overtaking allows another partner. */
    TC_RACED,        /* Paired, but racing threads allow another partner. */

    TC_PENDING,
    TC_PENDING_LOST,      /* Lengths or times show that its partner's record is missing here. */
    TC_PENDING_ELSEWHERE, /* Listed among the near misses or the strays. */

    TC_UNCHECKED_DAMAGE,
    TC_UNCHECKED_UNTRACED,
    TC_UNCHECKED_PAUSED,
    TC_UNCHECKED_STOPPED,
    TC_UNCHECKED_UNRECORDED,
    TC_UNCHECKED_REQUEST,
    TC_UNCHECKED_RANK,
    TC_UNCHECKED_TAG,
    TC_UNCHECKED_COMM,

    TC_OPEN,       /* A request that has not completed. It only holds a place in posting order. */
    TC_NO_MESSAGE, /* Cancelled, or for MPI_PROC_NULL. */
    TC_FATE_COUNT,
} tc_fate;

static inline bool tc_is_paired(uint8_t fate) {
    return fate < TC_PENDING;
}

static inline bool tc_is_pending(uint8_t fate) {
    return fate == TC_PENDING || fate == TC_PENDING_LOST;
}

static inline bool tc_is_unchecked(uint8_t fate) {
    return fate >= TC_UNCHECKED_DAMAGE && fate < TC_OPEN;
}

/* `flags`: what the reader saw. */
enum {
    TC_EXTENDED = 1 << 0,
    TC_NUMBERED = 1 << 1,
    TC_RACES = 1 << 2,     /* Its call overlaps an earlier one on its channel, in another thread. */
    TC_MUST_WAIT = 1 << 3, /* MPI guarantees that it completes after its partners start. */
    TC_MAY_WAIT = 1 << 4,  /* MPI is allowed to make it wait for them. */
    TC_GIVES = 1 << 5,     /* A collective call whose start others must wait for. */
    TC_ALONE_IN_CALL = 1 << 5,    /* A receive whose call completes no other. */
    TC_MAY_BE_CANCELLED = 1 << 6, /* A send whose cancellation would not have been recorded. */
    TC_SHARES_HANDLE = 1 << 7,
};

/* `marks`: what the analysis found. */
enum {
    TC_COULD_OVERTAKE = 1 << 0,
    TC_NOT_PROVEN = 1 << 1, /* The search for an order ran out of budget. */
    TC_ON_CYCLE = 1 << 2,
    TC_OVERTAKEN = 1 << 3,
    TC_DUPLICATE = 1 << 4,
    TC_REORDERED = 1 << 5,
};

/* A collective record's `tag` is its OTF2_CollectiveOp, with these bits above it. */
enum { TC_NONBLOCKING = 1 << 8, TC_AMONG_NEIGHBOURS = 1 << 9 };

/* The `peer` of a collective record that names no root. */
enum { TC_NO_ROOT = TC_INDEX_LIMIT };

typedef struct {
    uint64_t entered, bytes, sequence;
} tc_extension;

/* A node is a point at which a location may have to wait: a completion, or the location's start.
 * A process numbers its nodes from 0, one location after the other. */
typedef struct {
    uint64_t time;
    union {
        struct {
            uint32_t lead, bytes; /* `lead` is the time since its call was entered. */
        } narrow;
        tc_extension *wide; /* With TC_EXTENDED. */
    };
    uint64_t event : 40, path : 24;
    uint32_t comm : 24;
    uint8_t fate;
    uint32_t peer : 24; /* A process. */
    uint8_t flags;
    uint32_t location : 24;
    uint8_t marks;
    uint32_t tag;
    uint32_t after; /* The last node before it was posted, or TC_NONE when that is not recorded. */
    uint32_t done;  /* The node of its completion, or TC_NONE. */
} tc_record;

/* Arrays of records are walked in order, but often hundreds of them in turn. That is more than the
 * processor can follow by itself. */
static inline void tc_prefetch_after(const tc_record *record) {
    __builtin_prefetch((const char *)record + 4 * sizeof *record);
}

static inline uint64_t tc_bytes_of(const tc_record *record) {
    return record->flags & TC_EXTENDED ? record->wide->bytes : record->narrow.bytes;
}

static inline uint64_t tc_entered(const tc_record *record) {
    return record->flags & TC_EXTENDED ? record->wide->entered : record->time - record->narrow.lead;
}

/* Keeps the record's own wait out of the wait graph. */
static inline void tc_forget_wait(tc_record *record) {
    record->flags &= (uint8_t) ~(TC_MUST_WAIT | TC_MAY_WAIT);
}

typedef TC_ARRAY(tc_record) tc_records;
typedef TC_ARRAY(tc_record *) tc_record_list;

/* The records that one process has for one receiver or communicator, in posting order. */
typedef struct {
    uint32_t to, from;
    uint32_t count;
    uint32_t first, total; /* For a slice of a longer run: where it begins, and that run's count. */
    tc_record *records;
} tc_run;

typedef TC_ARRAY(tc_run) tc_runs;

typedef enum {
    TC_NO_EVENT,
    TC_SEND_EVENT,
    TC_RECEIVE_EVENT,
    TC_COLLECTIVE_EVENT,
    TC_ONE_SIDED_EVENT,
    TC_OTHER_EVENT,
} tc_event_kind;

/* Any one event, with no pointer in it, so that it can travel to worker 0 as an example. */
typedef struct {
    uint64_t number, time, entered, bytes;
    uint32_t location, path;
    uint32_t comm, peer, tag; /* TC_NONE where it has none. An invalid peer stays as written. */
    uint32_t reference;       /* An id that is not defined, or the depth of a region never left. */
    tc_event_kind kind;
} tc_event;

static inline tc_event tc_event_of(const tc_record *record, tc_event_kind kind) {
    return (tc_event){.number = record->event,
                      .time = record->time,
                      .entered = tc_entered(record),
                      .bytes = tc_bytes_of(record),
                      .location = record->location,
                      .path = record->path,
                      .comm = record->comm == TC_INDEX_LIMIT ? TC_NONE : record->comm,
                      .peer = record->peer == TC_INDEX_LIMIT ? TC_NONE : record->peer,
                      .tag = record->tag,
                      .kind = kind};
}

#endif
