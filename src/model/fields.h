/* How a record is packed. Its row holds the low bits of each field. Where a value needs more, the
 * rest lies in a side column of that field. So no value is too large, and a fact that a trace does
 * not have costs nothing. Only record.h and store.h know what the fields mean. */
#ifndef TC_MODEL_FIELDS_H
#define TC_MODEL_FIELDS_H

#include "model/column.h"

typedef enum {
    /* The posting. */
    TC_FIELD_POSTED,      /* When its call was entered, from the store's origin. */
    TC_FIELD_LEAD,        /* From there to its event. */
    TC_FIELD_CALL_LENGTH, /* From there to its call's end. Only kept where threads may overlap. */
    TC_FIELD_EVENT,
    TC_FIELD_THREAD,
    TC_FIELD_PATH,
    TC_FIELD_STEP_BEFORE,

    /* The completion, as it differs from the posting. */
    TC_FIELD_WAIT_START,
    TC_FIELD_WAIT_LENGTH,
    TC_FIELD_EVENT_SPAN,
    TC_FIELD_OTHER_THREAD,
    TC_FIELD_OTHER_PATH,
    TC_FIELD_STEP_SPAN,

    /* The envelope. The peer and the communicator are stored plus 1, so that 0 means none. */
    TC_FIELD_TAG,
    TC_FIELD_BYTES,
    TC_FIELD_PEER,
    TC_FIELD_COMM,
    TC_FIELD_BYTES_RECEIVED,
    TC_FIELD_SEQUENCE_NUMBER,

    /* What only some recorders say. Each is stored plus 1, but for the last two. */
    TC_FIELD_CONTEXT,
    TC_FIELD_BORROWED_CONTEXT, /* Of another call, which has its arguments. */
    TC_FIELD_CAPACITY,
    TC_FIELD_CONTENT,
    TC_FIELD_SEND_BYTES, /* These four are strings with a value for each peer. */
    TC_FIELD_RECEIVE_BYTES,
    TC_FIELD_SEND_SIGNATURES,
    TC_FIELD_RECEIVE_SIGNATURES,
    TC_FIELD_LENGTH_DOUBT,
    TC_FIELD_REQUEST,

    /* The rest always fit the row. */
    TC_SIDE_COLUMN_COUNT,
    TC_FIELD_SEND_MODE = TC_SIDE_COLUMN_COUNT,
    TC_FIELD_IS_NUMBERED,
    TC_FIELD_OVERLAPS,
    TC_FIELD_POSTING_IS_UNKNOWN,
    TC_FIELD_MAY_BE_CANCELLED,
    TC_FIELD_ENDING,
    TC_FIELD_EXCUSE,
    TC_FIELD_IS_NO_MESSAGE,
    TC_FIELD_HAS_LONG_MOMENT, /* One of TC_MOMENT_FIELDS does not fit the row. */
    TC_FIELD_COUNT,
} tc_field;

_Static_assert(TC_SIDE_COLUMN_COUNT <= 32, "a set of side columns is one 32-bit mask");

/* The times and steps. The passes over all pairs read them all, so one bit vouches for them. */
enum {
    TC_MOMENT_FIELDS = 1 << TC_FIELD_POSTED | 1 << TC_FIELD_LEAD | 1 << TC_FIELD_STEP_BEFORE |
                       1 << TC_FIELD_WAIT_START | 1 << TC_FIELD_WAIT_LENGTH |
                       1 << TC_FIELD_STEP_SPAN,
};

enum {
    TC_ENVELOPE_FIELDS =
        1 << TC_FIELD_TAG | 1 << TC_FIELD_BYTES | 1 << TC_FIELD_PEER | 1 << TC_FIELD_COMM
};

typedef struct {
    uint64_t words[4];
} tc_row;

typedef struct {
    uint8_t word, shift, bits;
} tc_field_place;

/* A field that is not listed has no bits in the row. */
static const tc_field_place tc_row_layout[TC_FIELD_COUNT] = {
    [TC_FIELD_POSTED] = {0, 0, 38},
    [TC_FIELD_EVENT] = {0, 38, 26},

    [TC_FIELD_STEP_BEFORE] = {1, 0, 23},
    [TC_FIELD_SEND_MODE] = {1, 23, 2},
    [TC_FIELD_IS_NUMBERED] = {1, 25, 1},
    [TC_FIELD_OVERLAPS] = {1, 26, 1},
    [TC_FIELD_POSTING_IS_UNKNOWN] = {1, 27, 1},
    [TC_FIELD_MAY_BE_CANCELLED] = {1, 28, 1},
    [TC_FIELD_PATH] = {1, 29, 9},
    [TC_FIELD_OTHER_PATH] = {1, 38, 9},
    [TC_FIELD_EVENT_SPAN] = {1, 47, 9},
    [TC_FIELD_STEP_SPAN] = {1, 56, 8},

    [TC_FIELD_PEER] = {2, 0, 14},
    [TC_FIELD_COMM] = {2, 14, 6},
    [TC_FIELD_TAG] = {2, 20, 20},
    [TC_FIELD_BYTES] = {2, 40, 24},

    [TC_FIELD_ENDING] = {3, 0, 3},
    [TC_FIELD_EXCUSE] = {3, 3, 4},
    [TC_FIELD_IS_NO_MESSAGE] = {3, 7, 1},
    [TC_FIELD_HAS_LONG_MOMENT] = {3, 8, 1},
    [TC_FIELD_LEAD] = {3, 9, 13},
    [TC_FIELD_WAIT_START] = {3, 22, 20},
    [TC_FIELD_WAIT_LENGTH] = {3, 42, 22},
};

static TC_INLINE uint64_t tc_row_bits(const tc_row *row, tc_field field) {
    const tc_field_place place = tc_row_layout[field];
    return row->words[place.word] >> place.shift & ((UINT64_C(1) << place.bits) - 1);
}

static TC_INLINE bool tc_is_moment(tc_field field) {
    return field < TC_SIDE_COLUMN_COUNT && TC_MOMENT_FIELDS >> field & 1;
}

#endif
