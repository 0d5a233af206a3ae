/* Finds the simplest correction of the clocks that leaves nothing early. */
#ifndef TC_MEND_FIND_CORRECTION_H
#define TC_MEND_FIND_CORRECTION_H

#include "mend/correction.h"

/* Every worker calls this, and gets the same result. */
void tc_find_correction(const tc_facts *facts, bool is_rounded, tc_correction *correction);

#endif
