/* Follows the epochs of one process, as the origin of its transfers. */
#ifndef TC_MATCH_WINDOWS_EPOCHS_H
#define TC_MATCH_WINDOWS_EPOCHS_H

#include "match/windows/access.h"
#include "match/windows/calls.h"

/* Adds the calls that break MPI's rules for epochs to `faults`, and its transfers to `accesses`. */
void tc_follow_epochs(const tc_trace *trace, uint32_t process, const tc_window_calls *calls,
                      tc_accesses *accesses, tc_window_faults *faults);

#endif
