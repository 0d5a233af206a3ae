/* The calls about requests that left no record, and which open requests the frees among them end.
 */
#ifndef TC_READER_REQUESTS_EMPTY_CALLS_H
#define TC_READER_REQUESTS_EMPTY_CALLS_H

#include "reader/archive/recorders.h"
#include "reader/requests/operation.h"

typedef struct {
    tc_event event;
    bool may_be_of_persistent; /* More were made than freed before it. */
    bool is_before_another;
} tc_free_call;

/* Starts as {0}. The lists have only calls that were made while a request was open. */
typedef struct {
    TC_ARRAY(tc_event) waits;
    TC_ARRAY(tc_free_call) frees;
    TC_ARRAY(tc_event) spare_frees; /* Those that found no request to end. */
    TC_ARRAY(uint64_t) freed_ids;   /* Where the recorder names them. */
    uint64_t last_wait_or_test, last_cancel;
    uint64_t persistent_requests; /* Made, less freed. */
    tc_event last_null_start;     /* Of a request on MPI_PROC_NULL. */
} tc_empty_calls;

void tc_note_empty_call(tc_empty_calls *calls, const tc_operation *call,
                        const tc_recorder *recorder, bool is_any_open);
void tc_empty_calls_free(tc_empty_calls *calls);

/* A request that has no end in the trace. */
typedef struct {
    tc_event start;
    tc_record record; /* None for a request of MPI-IO. */
    uint32_t traits;  /* Of its call, if that starts a persistent request or a duplicate. */
    bool is_freed;
    const tc_event *possible_free; /* Either of this request or of another. */
} tc_open_request;

typedef TC_ARRAY(tc_open_request) tc_open_requests;

/* Sets the last two fields of the requests, which are in the order of their starts. */
void tc_match_frees(tc_empty_calls *calls, const tc_recorder *recorder, tc_open_requests *open);

#endif
