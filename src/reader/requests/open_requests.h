/* Decides, for each request that never completes, whether the program or the recording is why. */
#ifndef TC_READER_REQUESTS_OPEN_REQUESTS_H
#define TC_READER_REQUESTS_OPEN_REQUESTS_H

#include "model/store.h"
#include "reader/requests/empty_calls.h"
#include "reader/requests/file_requests.h"
#include "reader/requests/pauses.h"

typedef struct {
    const tc_recorder *recorder;
    tc_pauses *pauses;
    tc_empty_calls *empty_calls;
    const tc_map *special_calls; /* By path: the traits that tc_open_request has. */
    const tc_file_requests *file_requests;
    bool has_completions; /* The process has a record of any request's end. */
    tc_store_writer *sends;
    const tc_store *receives, *collectives;
} tc_request_evidence;

/* Reports the requests where that is due, and marks the sends that may have been cancelled. Lists
 * the receives whose envelope is not known, in posting order, and likewise the collectives. */
void tc_explain_open_requests(const tc_request_evidence *evidence, tc_anomalies *anomalies,
                              tc_unknown_receives *unknown, tc_open_collectives *unplaced);

#endif
