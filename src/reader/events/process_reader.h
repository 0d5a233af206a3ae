/* Reads whole processes, one after the other. Each thread has its own. */
#ifndef TC_READER_EVENTS_PROCESS_READER_H
#define TC_READER_EVENTS_PROCESS_READER_H

#include "reader/trace.h"

typedef struct tc_process_reader tc_process_reader;

/* Where `needs_mappings`, a location that lacks its local definitions is not read. */
tc_process_reader *tc_process_reader_new(tc_trace *trace, uint32_t examples, bool needs_mappings);

/* Fills the process's activity and facts, and the facts of its locations. */
void tc_read_process(tc_process_reader *reader, uint32_t process);

/* Hands the records and totals to the trace, sets the bits of the MPI regions that held a record,
 * and frees the reader. */
void tc_process_reader_finish(tc_process_reader *reader, uint64_t *recorded_regions);

#endif
