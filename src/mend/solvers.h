/* The two ways to satisfy a set of orderings. Both run on worker 0, and replace the curves in
 * `correction` if they succeed. */
#ifndef TC_MEND_SOLVERS_H
#define TC_MEND_SOLVERS_H

#include "mend/orderings.h"

/* One straight line for each process, starting from the lines in `correction`. A failure leaves the
 * nearest lines there, if they explain most of the error. */
bool tc_fit_lines(const tc_facts *facts, const tc_orderings *orderings, tc_correction *correction);

/* What one fit passes on to the next, which has more orderings. */
typedef struct {
    const tc_correction *lines; /* What is bent. */
    int steepness[2];
    uint32_t given_up;
} tc_bender;

/* A knot at every moment. Orderings that no clocks satisfy are given up. Fails if too many are. */
bool tc_fit_bends(const tc_facts *facts, tc_orderings *orderings, tc_bender *bender,
                  tc_correction *correction);

/* Gives the next process a line that starts at `offset`. */
static inline void tc_add_line(tc_correction *correction, tc_span span, int64_t offset,
                               int64_t rise) {
    TC_PUSH(correction->knots, (tc_knot){span.first, offset});
    TC_PUSH(correction->knots, (tc_knot){span.last, offset + rise});
    TC_PUSH(correction->ends, correction->knots.count);
}

#endif
