/* Follows the nonblocking operations of MPI-IO from their start to their end. */
#ifndef TC_READER_REQUESTS_FILE_REQUESTS_H
#define TC_READER_REQUESTS_FILE_REQUESTS_H

#include "base/map.h"
#include "reader/requests/operation.h"

typedef struct {
    tc_event start;
    uint64_t id;
} tc_file_request;

/* Starts as {0}. */
typedef struct {
    TC_ARRAY(tc_file_request) open; /* In no order. */
    tc_map places;                  /* By id and file handle. */
} tc_file_requests;

TC_OUT_OF_LINE void tc_track_file_request(tc_file_requests *requests, const tc_operation *op);
void tc_file_requests_free(tc_file_requests *requests);

#endif
