/* Resolves communicators and windows down to the processes that they hold. */
#ifndef TC_READER_DEFINITIONS_COMMUNICATORS_H
#define TC_READER_DEFINITIONS_COMMUNICATORS_H

#include "reader/definitions/written_definitions.h"

/* Fills `comms`, `comm_ids` and `window_ids`. */
void tc_resolve_comms(tc_written_definitions *written, const uint32_t *process_of_location);

#endif
