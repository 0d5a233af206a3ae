/* Decides which locations form a process, and which rank it is. */
#ifndef TC_READER_DEFINITIONS_PROCESSES_H
#define TC_READER_DEFINITIONS_PROCESSES_H

#include "reader/definitions/written_definitions.h"

/* Fills `processes`, `locations` and `node_names`. Returns the process of each written location,
 * to be freed. */
uint32_t *tc_resolve_processes(tc_written_definitions *written);

#endif
