/* The longest chain of work through the run. */
#ifndef TC_WAITS_CRITICAL_PATH_H
#define TC_WAITS_CRITICAL_PATH_H

#include "waits/chains.h"

/* Its stretches, each charged with its own length, ordered by location. */
tc_charges tc_find_critical_path(const tc_chains_of_waits *chains);

#endif
