/* Follows one-sided transfers and locks from their start to their end. */
#ifndef TC_READER_REQUESTS_ONE_SIDED_H
#define TC_READER_REQUESTS_ONE_SIDED_H

#include "reader/requests/operation.h"
#include "reader/requests/pauses.h"

typedef struct {
    tc_event event;
    uint32_t next; /* The earlier one with the same id. */
    bool is_open, is_lock;
} tc_one_sided_entry;

/* Starts as {0}. */
typedef struct {
    TC_ARRAY(tc_one_sided_entry) entries;
    tc_map transfers, locks; /* The latest entry with each id. */
} tc_one_sided;

TC_OUT_OF_LINE void tc_track_one_sided(tc_one_sided *state, const tc_operation *operation);

/* Reports what is still open and could not have ended in a gap, and empties `state`. */
void tc_close_one_sided(tc_one_sided *state, tc_pauses *pauses, tc_anomalies *anomalies);

#endif
