/* Follows the epochs of one process, as the origin of its transfers. */
#ifndef TC_MATCH_WINDOWS_EPOCHS_H
#define TC_MATCH_WINDOWS_EPOCHS_H

#include "match/windows/access.h"
#include "match/windows/calls.h"

/* Adds the calls that break MPI's rules for epochs to `faults`. `accesses` has room for one for
 * each transfer. One that is not to be checked gets the count 0. */
void tc_follow_epochs(const tc_trace *trace, uint32_t process, const tc_window_calls *calls,
                      tc_access *accesses, tc_window_faults *faults);

#endif
