/* What one event says about communication, with its ids resolved. */
#ifndef TC_READER_REQUESTS_OPERATION_H
#define TC_READER_REQUESTS_OPERATION_H

#include "model/calls.h"
#include "model/record.h"

typedef enum {
    TC_OP_SEND,
    TC_OP_START_SEND,
    TC_OP_END_SEND,
    TC_OP_RECEIVE,
    TC_OP_START_RECEIVE,
    TC_OP_END_RECEIVE,
    TC_OP_COLLECTIVE,
    TC_OP_START_COLLECTIVE,
    TC_OP_END_COLLECTIVE,
    TC_OP_CANCELLED,
    TC_OP_NUMBER,
    TC_OP_REMARK, /* Its id is the remark's index. */
    TC_OP_PAUSE,
    TC_OP_RESUME,
    TC_OP_EMPTY_CALL,         /* A call about requests, with no record inside. */
    TC_OP_START_FILE_REQUEST, /* The event's `reference` is the file's handle. */
    TC_OP_END_FILE_REQUEST,
    TC_OP_TRANSFER,
    TC_OP_END_TRANSFER,
    TC_OP_LOCK,
    TC_OP_UNLOCK,
} tc_operation_kind;

/* What only some recorders say of a record. The numbers are those of its fields. */
typedef struct {
    uint64_t sequence_number, capacity, content;
    uint32_t context;
    uint32_t peer_lists[TC_PEER_LISTS];
    bool is_numbered, has_borrowed_arguments, length_is_unknown, is_truncated;
} tc_details;

typedef struct {
    tc_event event;
    uint64_t id; /* Of the request, transfer or lock. */
    union {
        uint64_t sequence_number; /* In TC_OP_NUMBER. */
        uint64_t bytes_received;  /* Of a collective. */
    };
    uint64_t call;   /* The event at which its call was entered. */
    uint64_t left;   /* When that call was left. Only known in a process with several threads. */
    uint32_t traits; /* Of that call. */
    uint8_t kind;
    uint8_t excuse; /* Why the envelope is of no use, if it is not. */
    bool is_no_message;
    const tc_details
        *details; /* Or NULL. They lie apart, so that the rest can stay in registers. */
} tc_operation;

/* How a call with these traits completes a record. */
static TC_INLINE tc_ending tc_ending_in(uint32_t traits) {
    return traits & TC_CALL_BLOCKS          ? TC_ENDS_IN_OWN_CALL
           : traits & TC_CALL_WAITS_FOR_ALL ? TC_ENDS_IN_WAIT_ALL
           : traits & TC_CALL_WAITS         ? TC_ENDS_IN_WAIT_ANY
           : traits & TC_CALL_TESTS         ? TC_ENDS_IN_TEST
                                            : TC_ENDS_IN_OTHER_CALL;
}

#endif
