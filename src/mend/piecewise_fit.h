/* Corrects each process's clock by a curve of many straight pieces. It runs on worker 0. */
#ifndef TC_MEND_PIECEWISE_FIT_H
#define TC_MEND_PIECEWISE_FIT_H

#include "mend/orderings.h"

/* What one fit passes on to the next, which has more orderings. Starts as {0} with `lines`. */
typedef struct {
    const tc_correction *lines; /* The curves stay as near to these as they can. */
    int steepness[2];           /* The least that may do, when stretching and when shrinking. */
    uint32_t given_up;
} tc_piecewise_state;

/* Replaces `correction` with curves that have a knot at every moment of the orderings. Orderings
 * that no clocks can satisfy are given up, and it fails if too many are. */
bool tc_fit_piecewise(const tc_facts *facts, tc_orderings *orderings, tc_piecewise_state *state,
                      tc_correction *correction);

#endif
