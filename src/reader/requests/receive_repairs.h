/* Puts right what some recorders write of a receive before its message has arrived. */
#ifndef TC_READER_REQUESTS_RECEIVE_REPAIRS_H
#define TC_READER_REQUESTS_RECEIVE_REPAIRS_H

#include "model/store.h"
#include "reader/archive/recorders.h"

/* The receives in `stamped_early` bear the time at which their call began. They are taken to
 * complete when it returned, and the list is emptied. */
TC_OUT_OF_LINE void tc_complete_at_return(tc_store_writer *receives, tc_indices *stamped_early,
                                          uint64_t returned);

/* Marks the lengths that are those of buffers as unknown. */
void tc_doubt_buffer_lengths(tc_store_writer *receives, tc_receive_kinds which);

#endif
