/* Finds the transfers to one target that touch the same bytes in one epoch. */
#ifndef TC_MATCH_WINDOWS_CONFLICTS_H
#define TC_MATCH_WINDOWS_CONFLICTS_H

#include "match/windows/access.h"

/* Each access must have an epoch, and a layout with runs. They are reordered. */
void tc_find_conflicts(tc_placed_access *accesses, size_t count, tc_window_faults *faults);

#endif
