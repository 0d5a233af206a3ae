/* Divides the reading among workers and threads, by the sizes of the files. */
#ifndef TC_READER_WORKLOAD_H
#define TC_READER_WORKLOAD_H

#include "reader/trace.h"

/* The bytes of each process's event files, to be freed. Each worker asks the file system for a
 * share. */
uint64_t *tc_measure_processes(const tc_trace *trace);

/* Gives each worker a block of neighbouring ranks, since those exchange most of the messages. */
void tc_share_out_processes(tc_trace *trace, const uint64_t *bytes);

/* Lowers the number of threads where starting them would take longer than the check. */
void tc_spare_threads(const tc_trace *trace, const uint64_t *bytes);

#endif
