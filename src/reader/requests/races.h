/* Finds the calls of different threads that overlap on one channel. MPI does not order them. */
#ifndef TC_READER_REQUESTS_RACES_H
#define TC_READER_REQUESTS_RACES_H

#include "model/store.h"

/* The records are in posting order. Those at the ascending indices `skipped` have no posting. */
void tc_mark_overlaps(tc_store_writer *writer, const tc_indices *skipped);

#endif
