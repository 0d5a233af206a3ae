/* Adds to the records what only some recorders say. */
#ifndef TC_READER_REQUESTS_DETAILS_H
#define TC_READER_REQUESTS_DETAILS_H

#include "model/remarks.h"
#include "model/store.h"
#include "reader/requests/operation.h"

/* For each event of a record that is closed. `request` is its id, or 0. */
TC_OUT_OF_LINE void tc_add_details(tc_store_writer *writer, uint32_t index,
                                   const tc_details *details, uint64_t request);

/* Gives a collective that never completed the envelope that the remark has for it. */
void tc_add_open_envelope(tc_store_writer *collectives, uint32_t index, const tc_remark *remark);

/* The blocking send in this call, if there is one, has no completion after all. */
void tc_undo_completion(tc_store_writer *sends, const tc_event *call_in_progress);

#endif
