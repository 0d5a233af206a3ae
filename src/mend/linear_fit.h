/* Corrects each process's clock by one straight line. It runs on worker 0. */
#ifndef TC_MEND_LINEAR_FIT_H
#define TC_MEND_LINEAR_FIT_H

#include "mend/orderings.h"

/* Starts from the lines in `correction`, and replaces them with ones that satisfy the orderings. If
 * there are none, it fails, but still leaves the nearest lines if they explain most of the error.
 */
bool tc_fit_linear(const tc_facts *facts, const tc_orderings *orderings, tc_correction *correction);

#endif
