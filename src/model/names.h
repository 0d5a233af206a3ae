/* The names under which a trace says what OTF2 has no record for. docs/recording.md gives their
 * meanings. A name may be that of an attribute, of an event or of a property. */
#ifndef TC_MODEL_NAMES_H
#define TC_MODEL_NAMES_H

#include "base/numbers.h"

/* clang-format off */
#define TC_EACH_NAME(X) \
    X(TC_SEQUENCE_NUMBER, "mpi_sequence_number") \
    X(TC_ALLOW_OVERTAKING, "mpi_assert_allow_overtaking") \
    X(TC_DETERMINISTIC_MATCHING, "scorep_deterministic_matching") \
    X(TC_MPI_SEND_SIGNATURE, "mpi_send_signature") \
    X(TC_MPI_RECEIVE_SIGNATURE, "mpi_receive_signature") \
    X(TC_MPI_TARGET_SIGNATURE, "mpi_target_signature") \
    X(TC_MPI_SEND_TYPE, "mpi_send_type") \
    X(TC_MPI_RECEIVE_TYPE, "mpi_receive_type") \
    X(TC_MPI_TARGET_TYPE, "mpi_target_type") \
    X(TC_MPI_TARGET_LAYOUT, "mpi_target_layout") \
    X(TC_MPI_OPERATOR, "mpi_operator") \
    X(TC_MPI_ANY_SOURCE, "mpi_any_source") \
    X(TC_MPI_ANY_TAG, "mpi_any_tag") \
    X(TC_MPI_ASSERTIONS, "mpi_assertions") \
    X(TC_MPI_ARGUMENTS_AT, "mpi_arguments_at") \
    X(TC_MPI_UNRECORDED, "mpi_unrecorded") \
    X(TC_MPI_ERROR, "mpi_error") \
    X(TC_MPI_FAILED_POLLS, "mpi_failed_polls") \
    X(TC_MPI_PROBE, "mpi_probe") \
    X(TC_MPI_CAPACITY, "mpi_capacity") \
    X(TC_MPI_TRUNCATED, "mpi_truncated") \
    X(TC_MPI_LENGTH_UNKNOWN, "mpi_length_unknown") \
    X(TC_MPI_CONTENT, "mpi_content") \
    X(TC_MPI_HINTS, "mpi_hints") \
    X(TC_MPI_COMMUNICATOR, "mpi_communicator") \
    X(TC_MPI_PEER, "mpi_peer") \
    X(TC_MPI_TAG, "mpi_tag") \
    X(TC_MPI_OPEN_PROBE, "mpi_open_probe") \
    X(TC_MPI_OPEN_RECEIVE, "mpi_open_receive") \
    X(TC_MPI_SEND_BYTES, "mpi_send_bytes") \
    X(TC_MPI_RECEIVE_BYTES, "mpi_receive_bytes") \
    X(TC_MPI_SEND_SIGNATURES, "mpi_send_signatures") \
    X(TC_MPI_RECEIVE_SIGNATURES, "mpi_receive_signatures") \
    X(TC_MPI_SOURCES, "mpi_sources") \
    X(TC_MPI_DESTINATIONS, "mpi_destinations") \
    X(TC_MPI_OPEN_COLLECTIVE, "mpi_open_collective") \
    X(TC_MPI_WINDOW, "mpi_window") \
    X(TC_MPI_OPERATION, "mpi_operation") \
    X(TC_MPI_ROOT, "mpi_root") \
    X(TC_MPI_SENT, "mpi_sent") \
    X(TC_MPI_RECEIVED, "mpi_received") \
    X(TC_MPI_WINDOW_BYTES, "mpi_window_bytes") \
    X(TC_MPI_DISPLACEMENT_UNIT, "mpi_displacement_unit") \
    X(TC_MPI_WINDOW_ATTACH, "mpi_window_attach") \
    X(TC_MPI_WINDOW_DETACH, "mpi_window_detach") \
    X(TC_MPI_DISPLACEMENT, "mpi_displacement") \
    X(TC_MPI_TARGET_COUNT, "mpi_target_count") \
    X(TC_MPI_INVALID_ARGUMENT, "mpi_invalid_argument") \
    X(TC_MPI_ARGUMENT, "mpi_argument") \
    X(TC_MPI_OUTSIDE_LIFETIME, "mpi_outside_lifetime") \
    X(TC_MPI_BUFFER_OVERLAP, "mpi_buffer_overlap") \
    X(TC_MPI_POSTED_AT, "mpi_posted_at") \
    X(TC_MPI_POSTED_TIME, "mpi_posted_time") \
    X(TC_MPI_BUFFER_MODIFIED, "mpi_buffer_modified") \
    X(TC_MPI_AWAITED_REQUEST, "mpi_awaited_request") \
    X(TC_MPI_OPEN_REQUEST, "mpi_open_request") \
    X(TC_MPI_LEAKED_HANDLE, "mpi_leaked_handle") \
    X(TC_MPI_COUNT, "mpi_count") \
    X(TC_MPI_FREED_REQUEST, "mpi_freed_request") \
    X(TC_MPI_IN_CALLBACK, "mpi_in_callback") \
    X(TC_MPI_THREAD_REQUIRED, "mpi_thread_required") \
    X(TC_MPI_THREAD_PROVIDED, "mpi_thread_provided") \
    X(TC_MPI_ENDING, "mpi_ending") \
    X(TC_MPI_ENDING_DETAIL, "mpi_ending_detail") \
    X(TC_MPI_ENDING_ERROR, "mpi_ending_error") \
    X(TC_MPI_ENDING_CODE, "mpi_ending_code") \
    X(TC_MPI_ENDING_AT, "mpi_ending_at")
/* clang-format on */

#define TC_NAME_CONSTANT(constant, text) constant,
typedef enum { TC_EACH_NAME(TC_NAME_CONSTANT) TC_NAME_COUNT } tc_name;

static inline bool tc_is_assertion(uint32_t name) {
    return name == TC_ALLOW_OVERTAKING || name == TC_DETERMINISTIC_MATCHING;
}

/* A string is its index in the definitions' strings, and so are a communicator, a window and a
 * context in theirs.  */
typedef struct {
    uint64_t value;
    tc_name name;
} tc_value;

typedef struct {
    const tc_value *items;
    uint32_t count;
} tc_values;

static inline uint64_t tc_value_of(tc_values values, tc_name name, uint64_t otherwise) {
    for (uint32_t i = 0; i < values.count; i++)
        if (values.items[i].name == name) return values.items[i].value;
    return otherwise;
}

#endif
