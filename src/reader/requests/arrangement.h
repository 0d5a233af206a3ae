/* Puts a process's records in their lasting order, once it has been read. */
#ifndef TC_READER_REQUESTS_ARRANGEMENT_H
#define TC_READER_REQUESTS_ARRANGEMENT_H

#include "model/store.h"
#include "reader/requests/pauses.h"

/* Receives that completed with no record of their posting. Each was posted in the last gap before
 * its completion, if there is one. */
typedef struct {
    tc_indices indices; /* Where they are, in the order of their completions. */
    tc_indices places;  /* Before which receive each belongs. */
} tc_unposted_receives;

/* Scratch space, reused from process to process. Starts as {0}. */
typedef struct {
    tc_rows rows;
    tc_indices order, run_of_record, starts;
    tc_indices run_of_key; /* By receiver or communicator: its run plus 1, or 0. */
    tc_slices runs;
} tc_arranger;

/* Moves the receives to their places in posting order, and the gaps' positions with them. */
void tc_place_receives(tc_arranger *arranger, tc_store_writer *receives,
                       const tc_unposted_receives *unposted, tc_pauses *pauses);

/* Orders sends by receiver, or collectives by communicator, and otherwise keeps their order. What
 * is not matchable is dropped. Returns the runs, in the arena. */
tc_slices tc_split_into_runs(tc_arranger *arranger, tc_store_writer *records, tc_arena *arena);

void tc_arranger_free(tc_arranger *arranger);

#endif
