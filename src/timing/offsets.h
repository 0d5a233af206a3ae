/* Solves difference constraints for one offset per clock. */
#ifndef TC_TIMING_OFFSETS_H
#define TC_TIMING_OFFSETS_H

#include "base/array.h"

/* value[to] >= value[from] + weight */
typedef struct {
    uint32_t from, to;
    int64_t weight;
} tc_constraint;

typedef struct {
    TC_ARRAY(tc_constraint) list;
    uint32_t clocks, variables; /* The clocks come first. The other variables are only helpers. */
} tc_constraints;

/* Each constraint on a clock may be missed by `slack`. The largest set of clocks that need no
 * offset between them gets 0. Another clock gets the middle of its range, or the least change where
 * that is open on one side. With no solution, `conflict` gets clocks that cannot be reconciled. */
bool tc_solve_offsets(const tc_constraints *system, int64_t slack, int64_t *offsets,
                      tc_indices *conflict);

#endif
