/* A record is one send, receive or collective call. The reader writes it, and no later stage
 * changes it: each keeps its own results, by the record's index.
 *
 * A record has two moments. Its posting is the call that starts it. Its completion is the wait for
 * it, in the same call or a later one. The envelope of a send is known from its posting, and that
 * of a receive or collective only from its completion.
 *
 * A step is a point at which a location may have to wait: its start, or a completion. A process
 * numbers its steps from 0, one location after the other. */
#ifndef TC_MODEL_RECORD_H
#define TC_MODEL_RECORD_H

#include "base/array.h"
#include "model/event.h"
#include "model/fields.h"

/* The records of one kind from one process. */
typedef struct {
    tc_row *rows;
    tc_column *columns; /* By field, or NULL while there is none. */
    uint64_t origin;    /* Times count from here. */
    uint32_t count;
    uint32_t side_columns; /* Bits by field. */
    uint32_t first_location, first_path;
    tc_event_kind kind;
} tc_store;

/* A handle. {0} stands for no record. */
typedef struct {
    const tc_store *store;
    uint32_t index;
} tc_record;

typedef enum { TC_SEND_BUFFERED_OR_UNKNOWN, TC_SEND_STANDARD, TC_SEND_SYNCHRONOUS } tc_send_mode;

/* Where a record is completed. */
typedef enum {
    TC_NEVER_ENDS,
    TC_ENDS_IN_OWN_CALL,
    TC_ENDS_IN_WAIT_ALL, /* MPI_Wait or MPI_Waitall. */
    TC_ENDS_IN_WAIT_ANY,
    TC_ENDS_IN_TEST,
    TC_ENDS_IN_OTHER_CALL,
    TC_ENDS_UNSEEN, /* It did end, but the trace does not show where. */
    TC_ENDS_CANCELLED,
} tc_ending;

_Static_assert(TC_ENDS_CANCELLED < 1 << 3 && TC_EXCUSE_COUNT <= 1 << 4, "they must fit the row");

static TC_INLINE uint64_t tc_field_of(tc_record record, tc_field field) {
    const tc_store *store = record.store;
    const uint64_t low = tc_row_bits(&store->rows[record.index], field);
    if (field >= TC_SIDE_COLUMN_COUNT || TC_USUALLY(!(store->side_columns >> field & 1)))
        return low;
    return low | tc_column_get(&store->columns[field], record.index) << tc_row_layout[field].bits;
}

/* Whether no record of the store has a side column for these fields, which are bits. */
static TC_INLINE bool tc_fits_rows(const tc_store *store, uint32_t fields) {
    return !(store->side_columns & fields);
}

/* Whether the times and steps of both lie wholly in their rows. */
static TC_INLINE bool tc_moments_fit_rows(tc_record a, tc_record b) {
    return !(tc_field_of(a, TC_FIELD_HAS_LONG_MOMENT) | tc_field_of(b, TC_FIELD_HAS_LONG_MOMENT));
}

/* A store of just this record's row. Reading from it is much quicker, since the compiler sees that
 * it has no side columns. */
static TC_INLINE tc_store tc_row_alone(tc_record record) {
    return (tc_store){.rows = &record.store->rows[record.index], .origin = record.store->origin};
}

/* No value of this field in the store has more bits. */
static inline uint32_t tc_most_bits(const tc_store *store, tc_field field) {
    return tc_row_layout[field].bits + (store->columns ? 8 * store->columns[field].width : 0);
}

/* Stores are walked in order, but often hundreds of them in turn. That is more than the processor
 * can follow by itself. */
static TC_INLINE void tc_prefetch_after(tc_record record) {
    __builtin_prefetch((const char *)&record.store->rows[record.index] + 6 * sizeof(tc_row));
}

static TC_INLINE void tc_prefetch_before(tc_record record) {
    __builtin_prefetch(&record.store->rows[record.index - TC_MIN(record.index, 4)]);
}

/* For a store that is walked on its own. */
static TC_INLINE void tc_prefetch_far_after(tc_record record) {
    __builtin_prefetch((const char *)&record.store->rows[record.index] + 48 * sizeof(tc_row));
}

/* The envelope. */

/* A process, or TC_NONE. A collective's peer is its root. */
static TC_INLINE uint32_t tc_peer_of(tc_record record) {
    return (uint32_t)tc_field_of(record, TC_FIELD_PEER) - 1;
}

static TC_INLINE uint32_t tc_comm_of(tc_record record) {
    return (uint32_t)tc_field_of(record, TC_FIELD_COMM) - 1;
}

/* A collective's tag is its operation: see collective_calls.h. */
static TC_INLINE uint32_t tc_tag_of(tc_record record) {
    return (uint32_t)tc_field_of(record, TC_FIELD_TAG);
}

/* For a collective, the bytes that this member sent. */
static TC_INLINE uint64_t tc_bytes_of(tc_record record) {
    return tc_field_of(record, TC_FIELD_BYTES);
}

static TC_INLINE uint64_t tc_bytes_received(tc_record collective) {
    return tc_field_of(collective, TC_FIELD_BYTES_RECEIVED);
}

static TC_INLINE bool tc_is_numbered(tc_record record) {
    return tc_field_of(record, TC_FIELD_IS_NUMBERED);
}

static TC_INLINE uint64_t tc_sequence_number(tc_record record) {
    return tc_field_of(record, TC_FIELD_SEQUENCE_NUMBER);
}

/* Why its envelope is of no use, or TC_NO_EXCUSE. */
static TC_INLINE tc_excuse tc_excuse_of(tc_record record) {
    return (tc_excuse)tc_field_of(record, TC_FIELD_EXCUSE);
}

/* The posting. */

static TC_INLINE uint64_t tc_posted_at(tc_record record) {
    return record.store->origin + tc_field_of(record, TC_FIELD_POSTED);
}

/* The time of the posting's own event, within its call. */
static TC_INLINE uint64_t tc_started_at(tc_record record) {
    return tc_posted_at(record) + tc_field_of(record, TC_FIELD_LEAD);
}

/* Only in a process whose threads may overlap. */
static TC_INLINE uint64_t tc_posting_returned_at(tc_record record) {
    return tc_posted_at(record) + tc_field_of(record, TC_FIELD_CALL_LENGTH);
}

static TC_INLINE uint32_t tc_posting_location(tc_record record) {
    return record.store->first_location + (uint32_t)tc_field_of(record, TC_FIELD_THREAD);
}

/* False for a receive of which the trace has only the completion. Its posting then reads as the
 * call that completed it. */
static TC_INLINE bool tc_posting_is_known(tc_record record) {
    return !tc_field_of(record, TC_FIELD_POSTING_IS_UNKNOWN);
}

/* The last step before it was posted, or TC_NONE when that is not known. */
static TC_INLINE uint32_t tc_step_before(tc_record record) {
    return tc_posting_is_known(record) ? (uint32_t)tc_field_of(record, TC_FIELD_STEP_BEFORE)
                                       : TC_NONE;
}

static TC_INLINE tc_send_mode tc_send_mode_of(tc_record send) {
    return (tc_send_mode)tc_field_of(send, TC_FIELD_SEND_MODE);
}

/* Its call overlaps an earlier one on its channel, in another thread. MPI does not order them. */
static TC_INLINE bool tc_overlaps(tc_record record) {
    return tc_field_of(record, TC_FIELD_OVERLAPS);
}

/* The completion. */

static TC_INLINE tc_ending tc_ending_of(tc_record record) {
    return (tc_ending)tc_field_of(record, TC_FIELD_ENDING);
}

/* When the call that completed it was entered. A test waits for nothing, so there it is the same
 * as tc_completed_at. */
static TC_INLINE uint64_t tc_wait_began_at(tc_record record) {
    return tc_posted_at(record) + tc_field_of(record, TC_FIELD_WAIT_START);
}

static TC_INLINE uint64_t tc_wait_length(tc_record record) {
    return tc_field_of(record, TC_FIELD_WAIT_LENGTH);
}

/* For a blocking send, when its call returned. */
static TC_INLINE uint64_t tc_completed_at(tc_record record) {
    return tc_wait_began_at(record) + tc_wait_length(record);
}

static TC_INLINE uint32_t tc_completion_location(tc_record record) {
    const uint64_t thread =
        tc_field_of(record, TC_FIELD_THREAD) ^ tc_field_of(record, TC_FIELD_OTHER_THREAD);
    return record.store->first_location + (uint32_t)thread;
}

/* The step of its completion, or TC_NONE. */
static TC_INLINE uint32_t tc_step_of(tc_record record) {
    const uint32_t span = (uint32_t)tc_field_of(record, TC_FIELD_STEP_SPAN);
    return span ? (uint32_t)tc_field_of(record, TC_FIELD_STEP_BEFORE) + span : TC_NONE;
}

/* A send that never ends, and whose cancellation would not have been recorded. */
static TC_INLINE bool tc_may_be_cancelled(tc_record send) {
    return tc_field_of(send, TC_FIELD_MAY_BE_CANCELLED);
}

/* What only some recorders say. */

/* The context of the call that has its arguments, or TC_NONE. */
static TC_INLINE uint32_t tc_context_of(tc_record record) {
    const uint64_t borrowed = tc_field_of(record, TC_FIELD_BORROWED_CONTEXT);
    return (uint32_t)(borrowed ? borrowed : tc_field_of(record, TC_FIELD_CONTEXT)) - 1;
}

/* The bytes of its buffer where the trace gives them, and otherwise its length. */
static TC_INLINE uint64_t tc_capacity_of(tc_record receive) {
    const uint64_t given = tc_field_of(receive, TC_FIELD_CAPACITY);
    return given ? given - 1 : tc_bytes_of(receive);
}

/* Equal for equal contents on one channel. 0 where it is not known. */
static TC_INLINE uint64_t tc_content_of(tc_record message) {
    return tc_field_of(message, TC_FIELD_CONTENT);
}

enum { TC_UNKNOWN_LENGTH = 1, TC_TRUNCATED_LENGTH };

static TC_INLINE bool tc_length_is_unknown(tc_record receive) {
    return tc_field_of(receive, TC_FIELD_LENGTH_DOUBT);
}

/* The program was told so, and went on. */
static TC_INLINE bool tc_was_truncated(tc_record receive) {
    return tc_field_of(receive, TC_FIELD_LENGTH_DOUBT) == TC_TRUNCATED_LENGTH;
}

enum { TC_PEER_LISTS = TC_FIELD_RECEIVE_SIGNATURES - TC_FIELD_SEND_BYTES + 1 };

/* The index of a string, or TC_NONE. `list` is TC_FIELD_SEND_BYTES or one of its kin. */
static TC_INLINE uint32_t tc_peer_list(tc_record collective, tc_field list) {
    return (uint32_t)tc_field_of(collective, list) - 1;
}

/* The id by which remarks name it, or 0. */
static TC_INLINE uint64_t tc_request_of(tc_record record) {
    return tc_field_of(record, TC_FIELD_REQUEST);
}

/* The record as a whole. */

/* It was cancelled, or its peer is MPI_PROC_NULL, or its communicator is not MPI's. */
static TC_INLINE bool tc_is_no_message(tc_record record) {
    return tc_field_of(record, TC_FIELD_IS_NO_MESSAGE);
}

static TC_INLINE bool tc_is_open(tc_record record) {
    return tc_ending_of(record) == TC_NEVER_ENDS && !tc_is_no_message(record);
}

/* Whether it has an envelope by which it can be matched. Any other receive only holds its place.
 * A collective that never completes has one only if the recorder added it. */
static TC_INLINE bool tc_is_matchable(tc_record record) {
    return !tc_excuse_of(record) && !tc_is_no_message(record) && tc_comm_of(record) != TC_NONE;
}

/* A report shows a record by the event that gives its envelope, or by its posting if none does. */
static TC_INLINE bool tc_is_shown_by_posting(tc_record record) {
    return record.store->kind == TC_SEND_EVENT || tc_ending_of(record) == TC_NEVER_ENDS;
}

/* These four are the fields of tc_event_of. */
static TC_INLINE uint64_t tc_time_of(tc_record record) {
    return tc_is_shown_by_posting(record) ? tc_started_at(record) : tc_completed_at(record);
}

static TC_INLINE uint32_t tc_location_of(tc_record record) {
    return tc_is_shown_by_posting(record) ? tc_posting_location(record)
                                          : tc_completion_location(record);
}

static TC_INLINE uint64_t tc_event_number(tc_record record) {
    return tc_field_of(record, TC_FIELD_EVENT) +
           (tc_is_shown_by_posting(record) ? 0 : tc_field_of(record, TC_FIELD_EVENT_SPAN));
}

/* A nonblocking collective has the path of its start, which names the operation. */
static TC_INLINE uint32_t tc_path_of(tc_record record) {
    const uint64_t change =
        record.store->kind == TC_RECEIVE_EVENT ? tc_field_of(record, TC_FIELD_OTHER_PATH) : 0;
    return record.store->first_path + (uint32_t)(tc_field_of(record, TC_FIELD_PATH) ^ change);
}

/* TC_NO_EVENT for no record. */
tc_event tc_event_of(tc_record record);

#endif
