/* Decides, for each request that never completes, whether the program or the recording is why. */
#ifndef TC_READER_REQUESTS_OPEN_REQUESTS_H
#define TC_READER_REQUESTS_OPEN_REQUESTS_H

#include "model/store.h"
#include "reader/requests/operation.h"
#include "reader/requests/pauses.h"

/* The calls that left no record, made while a request was open. Starts as {0}. */
typedef struct {
    TC_ARRAY(tc_event) waits;
    TC_ARRAY(uint64_t) frees;
    TC_ARRAY(uint64_t) freed_ids; /* Where the recorder names them. */
    uint64_t last_wait_or_test, last_cancel;
} tc_empty_calls;

TC_OUT_OF_LINE void tc_note_empty_call(tc_empty_calls *calls, const tc_operation *call);
void tc_empty_calls_free(tc_empty_calls *calls);

typedef struct {
    const tc_recorder *recorder;
    const tc_pauses *pauses;
    tc_empty_calls *empty_calls;
    bool has_completions; /* The process has a record of any request's end. */
    tc_store_writer *sends;
    const tc_store *receives, *collectives;
} tc_request_evidence;

/* Reports the requests where that is due, and marks the sends that may have been cancelled. Lists
 * the receives whose envelope is not known, in posting order, and likewise the collectives. */
void tc_explain_open_requests(const tc_request_evidence *evidence, tc_anomalies *anomalies,
                              tc_unknown_receives *unknown, tc_open_collectives *unplaced);

#endif
