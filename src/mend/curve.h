/* What is added to a clock over time: straight between knots, and straight on past the outer ones.
 * The arithmetic is that of libotf2's reader for ClockOffset entries, to the tick. */
#ifndef TC_MEND_CURVE_H
#define TC_MEND_CURVE_H

#include "base/array.h"

typedef struct {
    uint64_t time;
    int64_t offset;
} tc_knot;

/* Times ascend. With fewer than two knots, nothing is added. */
typedef struct {
    const tc_knot *knots;
    size_t count;
} tc_curve;

typedef TC_ARRAY(tc_knot) tc_knots;

int64_t tc_offset_at(tc_curve curve, uint64_t time);
bool tc_is_constant(tc_curve curve);

static inline uint64_t tc_corrected(tc_curve curve, uint64_t time) {
    return time + (uint64_t)tc_offset_at(curve, time);
}

/* Gives `out` the one curve that does what `first` and then `second` do. It is exact if either is
 * constant, and at the knots of `second`. Elsewhere it may be off by tc_rounding_at. */
void tc_compose(tc_curve first, tc_curve second, tc_knots *out);
int64_t tc_rounding_at(tc_curve second, uint64_t time);

/* That bound, where the slope is below 1. */
enum { TC_USUAL_ROUNDING = 3 };

#endif
