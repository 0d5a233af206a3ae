/* Tries constants, then a linear fit, then a piecewise one. Few of the orderings in a run decide
 * its correction, so worker 0 solves for a sample, and the workers add those that the solution
 * still breaks. */
#include "mend/find_correction.h"

#include "base/workers.h"
#include "mend/linear_fit.h"
#include "mend/piecewise_fit.h"

enum { LINE_ROUNDS = 20, ROUNDS_WITHOUT_MARGIN = 16 };

static void use_constants(const tc_facts *facts, tc_correction *correction) {
    correction->knots.count = correction->ends.count = 0;
    for (uint32_t p = 0; p < facts->trace.processes.count; p++)
        tc_add_line(correction, tc_span_of(&facts->trace, p), facts->timing.offsets[p], 0);
}

static bool share(bool is_solved, tc_correction *correction) {
    if (!tc_reduce_one(is_solved, TC_GREATEST)) return false;
    if (tc_worker_index()) correction->knots.count = correction->ends.count = 0;
    TC_SHARE(correction->knots);
    TC_SHARE(correction->ends);
    return true;
}

static uint32_t stretches_in(int round) {
    return UINT32_C(8) << TC_MIN(2 * round, 28);
}

static bool try_linear(const tc_facts *facts, tc_orderings *orderings, tc_correction *correction) {
    tc_sample_orderings(facts, correction, stretches_in(0), INT64_MAX, orderings);
    for (int round = 0; round < LINE_ROUNDS; round++) {
        if (!share(!tc_worker_index() && tc_fit_linear(facts, orderings, correction), correction))
            return false;
        if (!tc_sample_orderings(facts, correction, stretches_in(round / 8), 0, orderings).doubtful)
            return true;
    }
    return false;
}

/* Late rounds also add orderings that hold by less than a margin. It grows until it takes in all of
 * them, so the rounds come to an end. */
static bool try_piecewise(const tc_facts *facts, tc_orderings *orderings,
                          tc_correction *correction) {
    tc_correction lines = {0};
    TC_APPEND(lines.knots, correction->knots.items, correction->knots.count);
    TC_APPEND(lines.ends, correction->ends.items, correction->ends.count);
    tc_piecewise_state state = {.lines = &lines};
    bool is_solved = false;
    int64_t margin = 0;
    for (int round = 0;
         !is_solved &&
         share(!tc_worker_index() && tc_fit_piecewise(facts, orderings, &state, correction),
               correction);
         round++) {
        const tc_sample sample =
            tc_sample_orderings(facts, correction, stretches_in(round), margin, orderings);
        is_solved = !sample.doubtful || (!sample.fresh && sample.is_complete);
        if (round >= ROUNDS_WITHOUT_MARGIN)
            margin = TC_MIN(TC_MAX(2 * margin, sample.worst + 1), TC_DIFFERENCE_LIMIT);
    }
    tc_correction_free(&lines);
    return is_solved;
}

/* Times are unsigned, and some recorders start theirs at 0. */
static void lift_above_zero(tc_correction *correction) {
    for (size_t i = 0; i < correction->knots.count; i++) {
        const tc_knot knot = correction->knots.items[i];
        correction->lift = TC_MAX(correction->lift, -(tc_difference(knot.time, 0) + knot.offset));
    }
    for (size_t i = 0; i < correction->knots.count; i++)
        correction->knots.items[i].offset += correction->lift;
}

static tc_correction_kind kind_of(const tc_correction *correction) {
    tc_correction_kind kind = TC_UNCHANGED;
    for (uint32_t p = 0; p < correction->ends.count; p++) {
        const tc_curve curve = tc_curve_of(correction, p);
        if (!tc_is_constant(curve)) kind = TC_MAX(kind, curve.count > 2 ? TC_PIECEWISE : TC_LINEAR);
        if (curve.knots->offset) kind = TC_MAX(kind, TC_CONSTANT);
    }
    return kind;
}

void tc_find_correction(const tc_facts *facts, bool is_rounded, tc_correction *correction) {
    *correction = (tc_correction){.is_rounded = is_rounded};
    use_constants(facts, correction);
    if (facts->timing.worst && (facts->timing.fault != TC_CLOCK_OFFSET || facts->timing.residual)) {
        tc_orderings orderings = {0};
        if (!try_linear(facts, &orderings, correction) &&
            !try_piecewise(facts, &orderings, correction))
            use_constants(facts, correction);
        TC_RELEASE(orderings);
        correction->still_early = tc_count_early(facts, correction);
    }
    lift_above_zero(correction);
    correction->kind = kind_of(correction);
}
