#include "mend/curve.h"

#include <math.h>

/* The knot that begins the piece for `time`. A knot's own time belongs to the piece before it. */
static const tc_knot *piece_for(tc_curve curve, uint64_t time) {
    size_t i = 0;
    TC_BISECT(i, curve.count - 2, time > curve.knots[i + 1].time);
    return &curve.knots[i];
}

static double slope_of(const tc_knot *piece) {
    return (double)(int64_t)((uint64_t)piece[1].offset - (uint64_t)piece->offset) /
           (double)(piece[1].time - piece->time);
}

int64_t tc_offset_at(tc_curve curve, uint64_t time) {
    if (curve.count < 2) return 0;
    const tc_knot *piece = piece_for(curve, time);
    if (piece[1].offset == piece->offset) return piece->offset;
    const double since =
        time >= piece->time ? (double)(time - piece->time) : -(double)(piece->time - time);
    const double rise = rint(slope_of(piece) * since), limit = (double)TC_DIFFERENCE_LIMIT;
    return (int64_t)((uint64_t)piece->offset +
                     (uint64_t)(int64_t)TC_MAX(-limit, TC_MIN(rise, limit)));
}

bool tc_is_constant(tc_curve curve) {
    for (size_t i = 1; i < curve.count; i++)
        if (curve.knots[i].offset != curve.knots->offset) return false;
    return true;
}

int64_t tc_rounding_at(tc_curve second, uint64_t time) {
    const tc_knot *piece = piece_for(second, time);
    if (time == piece->time || time == piece[1].time) return 0;
    return TC_USUAL_ROUNDING + (int64_t)TC_MAX(slope_of(piece), 0);
}

/* The first reading of the clock that the curve takes to `time` or later. */
static uint64_t first_reading(tc_curve curve, uint64_t time) {
    const uint64_t guess = time - (uint64_t)curve.knots->offset;
    uint64_t low = guess, high = guess;
    for (uint64_t step = 1; step && low && (int64_t)(tc_corrected(curve, low) - time) >= 0;
         step *= 2)
        low -= TC_MIN(step, low);
    for (uint64_t step = 1; step && (int64_t)(tc_corrected(curve, high) - time) < 0; step *= 2)
        high = tc_saturating_add(high, step);
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if ((int64_t)(tc_corrected(curve, middle) - time) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int by_time(const void *a, const void *b) {
    return TC_COMPARE(((const tc_knot *)a)->time, ((const tc_knot *)b)->time);
}

static void place_knots(tc_curve first, tc_curve second, tc_knots *out) {
    const bool is_flat = tc_is_constant(second);
    if (first.count > 1 && (is_flat || !tc_is_constant(first))) {
        TC_APPEND(*out, first.knots, first.count);
        /* Rounding can take several readings to one time. A knot at each end makes all exact. */
        for (size_t i = 0; !is_flat && i < second.count; i++) {
            const uint64_t time = second.knots[i].time;
            TC_PUSH(*out, (tc_knot){.time = first_reading(first, time)});
            TC_PUSH(*out, (tc_knot){.time = TC_MAX(first_reading(first, time + 1), 1) - 1});
        }
        return;
    }
    const uint64_t shift = (uint64_t)tc_offset_at(first, 0);
    for (size_t i = 0; i < second.count; i++) {
        const tc_knot *knot = &second.knots[i];
        if (!i || i + 1 == second.count || !tc_is_constant((tc_curve){knot - 1, 3}))
            TC_PUSH(*out, (tc_knot){.time = knot->time - shift});
    }
}

void tc_compose(tc_curve first, tc_curve second, tc_knots *out) {
    out->count = 0;
    place_knots(first, second, out);
    TC_SORT(*out, by_time);
    size_t kept = 0;
    for (size_t i = 0; i < out->count; i++) {
        const uint64_t time = out->items[i].time;
        if (kept && out->items[kept - 1].time == time) continue;
        out->items[kept++] =
            (tc_knot){time, (int64_t)(tc_corrected(second, tc_corrected(first, time)) - time)};
    }
    out->count = kept;
}
