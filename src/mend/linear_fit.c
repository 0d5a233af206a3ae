/* Finding both a slope and an offset for each clock is a linear program. Here gradient descent on
 * the squared errors first finds slopes that are near enough. With those fixed, the offsets are
 * difference constraints, which are solved exactly. */
#include "mend/linear_fit.h"

#include "timing/offsets.h"

#include <math.h>
#include <string.h>

/* value[to] >= value[from] + need, where a value is its offset plus `place` times its rise. */
typedef struct {
    uint32_t from, to;
    double from_place, to_place, need;
} demand;

typedef struct {
    double offset, rise;
} line;

typedef struct {
    const tc_facts *facts;
    const tc_orderings *orderings;
    demand *demands;
    uint32_t processes, variables; /* The junctions follow the processes. */
    int64_t rounding;
    line *lines;
    bool *is_level;  /* Keeps its rise of 0. */
    bool pins_level; /* The level clocks keep their offsets too. */
} fitter;

static double length_of(const fitter *f, uint32_t process) {
    const tc_span span = tc_span_of(&f->facts->trace, process);
    return (double)(span.last - span.first);
}

static double place_of(const fitter *f, tc_moment moment) {
    if (moment.clock >= f->processes) return 0;
    const uint64_t first = tc_span_of(&f->facts->trace, moment.clock).first;
    return (double)tc_difference(moment.time, first) / length_of(f, moment.clock) - 0.5;
}

static uint32_t variable_of(const fitter *f, tc_map *junctions, tc_moment moment) {
    if (moment.clock < f->processes) return moment.clock;
    return f->processes + tc_map_number(junctions, moment.junction, moment.clock);
}

static void list_demands(fitter *f) {
    tc_map junctions = {0};
    f->demands = TC_NEW(demand, f->orderings->count);
    for (size_t i = 0; i < f->orderings->count; i++) {
        const tc_ordering *o = &f->orderings->items[i];
        const uint32_t from = variable_of(f, &junctions, o->before);
        /* The extra ticks put the fit inside what is feasible, where rounding cannot spoil it. */
        const int64_t need = tc_difference(o->before.time, o->after.time) + 2 * f->rounding + 4;
        f->demands[i] = (demand){from, variable_of(f, &junctions, o->after), place_of(f, o->before),
                                 place_of(f, o->after), (double)need};
    }
    f->variables = f->processes + (uint32_t)junctions.count;
    tc_map_free(&junctions);
}

/* Gives `pulls` the downhill gradient of the squared misses. Returns the worst miss. */
static double find_pulls(const fitter *f, const line *lines, line *pulls, double *squares) {
    memset(pulls, 0, f->variables * sizeof *pulls);
    double worst = *squares = 0;
    for (const demand *d = f->demands; d < f->demands + f->orderings->count; d++) {
        const double miss = lines[d->from].offset + d->from_place * lines[d->from].rise + d->need -
                            lines[d->to].offset - d->to_place * lines[d->to].rise;
        if (miss <= 0) continue;
        worst = TC_MAX(worst, miss);
        *squares += miss * miss;
        pulls[d->from].offset -= miss;
        pulls[d->from].rise -= miss * d->from_place;
        pulls[d->to].offset += miss;
        pulls[d->to].rise += miss * d->to_place;
    }
    return worst;
}

/* Steps that cannot overshoot, even if every demand pulls. */
static line *step_sizes(const fitter *f) {
    line *sizes = TC_NEW(line, f->variables);
    for (size_t i = 0; i < f->orderings->count; i++) {
        sizes[f->demands[i].from].offset++;
        sizes[f->demands[i].to].offset++;
    }
    for (uint32_t v = 0; v < f->variables; v++) {
        const double size = 1 / (3 * TC_MAX(sizes[v].offset, 1));
        const bool is_level = v < f->processes && f->is_level[v];
        sizes[v] = (line){is_level && f->pins_level ? 0 : size,
                          v < f->processes && !is_level ? 2 * size : 0};
    }
    return sizes;
}

/* Clocks that all stand still satisfy any orderings, and the descent heads there when no true lines
 * exist. Real clocks never call for slowing down by several percent on average. */
static bool is_collapsing(const fitter *f) {
    double slopes = 0;
    for (uint32_t p = 0; p < f->processes; p++)
        slopes += f->lines[p].rise / length_of(f, p);
    return slopes / f->processes < -1.0 / 16;
}

/* Nesterov's method, with a restart whenever the momentum points uphill. It ends when the demands
 * are met, or when progress stalls. Returns the sum of the squares that are left. */
static double descend(fitter *f) {
    /* A correction spreads slowly along a chain of ranks, so more ranks get more patience. Once
     * that costs something, it is not spent on a descent that leads nowhere. */
    enum { LOOK_EVERY = 25, CHEAP_WORK = 1 << 22 };
    const uint32_t patience = 200 + 20 * (uint32_t)sqrt(f->processes);
    line *sizes = step_sizes(f), *pulls = TC_NEW(line, f->variables);
    line *ahead = memcpy(TC_NEW(line, f->variables), f->lines, f->variables * sizeof(line));
    double squares, best = INFINITY, at_last_look = INFINITY;
    for (uint32_t stalled = 0, run = 0, step = 1;
         find_pulls(f, ahead, pulls, &squares) > 1 && stalled < patience; stalled++, step++) {
        if (squares < 0.9 * best) best = squares, stalled = 0;
        if (step % LOOK_EVERY == 0) {
            const bool has_settled = fabs(at_last_look - squares) < 1e-9 * squares;
            if ((uint64_t)step * f->orderings->count > CHEAP_WORK &&
                (has_settled || is_collapsing(f)))
                break;
            at_last_look = squares;
        }
        const double momentum = run / (run + 3.0);
        double downhill = 0;
        for (uint32_t v = 0; v < f->variables; v++) {
            const line next = {ahead[v].offset + sizes[v].offset * pulls[v].offset,
                               ahead[v].rise + sizes[v].rise * pulls[v].rise};
            const line moved = {next.offset - f->lines[v].offset, next.rise - f->lines[v].rise};
            downhill += pulls[v].offset * moved.offset + pulls[v].rise * moved.rise;
            ahead[v] =
                (line){next.offset + momentum * moved.offset, next.rise + momentum * moved.rise};
            f->lines[v] = next;
        }
        run = downhill < 0 ? 0 : run + 1;
    }
    memcpy(f->lines, ahead, f->variables * sizeof(line));
    tc_free(sizes);
    tc_free(pulls);
    tc_free(ahead);
    return squares;
}

static int by_value(const void *a, const void *b) {
    return TC_COMPARE(*(const double *)a, *(const double *)b);
}

/* A trace shows only differences in speed. So the median clock is taken to be right, and those that
 * hardly differ from it get no slope. Returns whether they are the majority. */
static bool level_majority(fitter *f) {
    double *slopes = TC_NEW(double, f->processes), steepest = 0;
    for (uint32_t p = 0; p < f->processes; p++)
        slopes[p] = f->lines[p].rise / length_of(f, p);
    tc_sort(slopes, f->processes, sizeof *slopes, by_value);
    const double median = slopes[f->processes / 2];
    for (uint32_t p = 0; p < f->processes; p++) {
        f->lines[p].rise -= median * length_of(f, p);
        steepest = TC_MAX(steepest, fabs(f->lines[p].rise));
    }
    uint32_t level = 0;
    for (uint32_t p = 0; p < f->processes; p++) {
        f->is_level[p] = fabs(f->lines[p].rise) <= steepest / 4;
        if (f->is_level[p]) f->lines[p].rise = 0, level++;
    }
    tc_free(slopes);
    return 2 * level >= f->processes;
}

/* Clocks that run at one speed may well be one clock, so this tries one offset for them all. */
static void pin_level_clocks(fitter *f) {
    const bool *first = memchr(f->is_level, true, f->processes);
    for (uint32_t p = 0; p < f->processes; p++)
        if (f->is_level[p]) f->lines[p].offset = f->lines[first - f->is_level].offset;
    f->pins_level = true;
}

/* A line through a short burst of messages would distort the rest of a long run. */
static bool is_modest(const fitter *f) {
    const double most = 16 * (double)f->facts->timing.worst + 64;
    for (uint32_t p = 0; p < f->processes; p++)
        if (fabs(f->lines[p].rise) > fmin(most, length_of(f, p) / 2)) return false;
    return true;
}

static int64_t bound_of(const fitter *f, const tc_correction *tilted, tc_moment moment, int side) {
    if (moment.clock >= f->processes) return 0;
    const tc_curve curve = tc_curve_of(tilted, moment.clock);
    return tc_offset_at(curve, moment.time) + (tc_is_constant(curve) ? 0 : side * f->rounding);
}

static bool find_offsets(const fitter *f, tc_correction *correction) {
    if (!is_modest(f)) return false;
    tc_correction tilted = {0};
    for (uint32_t p = 0; p < f->processes; p++)
        tc_add_line(&tilted, tc_span_of(&f->facts->trace, p), 0, llrint(f->lines[p].rise));
    tc_constraints system = {.clocks = f->processes, .variables = f->variables};
    for (size_t i = 0; i < f->orderings->count; i++) {
        const tc_ordering *o = &f->orderings->items[i];
        TC_PUSH(system.list, (tc_constraint){f->demands[i].from, f->demands[i].to,
                                             tc_difference(o->before.time, o->after.time) +
                                                 bound_of(f, &tilted, o->before, 1) -
                                                 bound_of(f, &tilted, o->after, -1)});
    }
    int64_t *offsets = TC_NEW(int64_t, f->processes);
    const bool is_solved = tc_solve_offsets(&system, 0, offsets);
    if (is_solved) correction->knots.count = correction->ends.count = 0;
    for (uint32_t p = 0; is_solved && p < f->processes; p++)
        tc_add_line(correction, tc_span_of(&f->facts->trace, p), offsets[p],
                    llrint(f->lines[p].rise));
    tc_free(offsets);
    TC_RELEASE(system.list);
    tc_correction_free(&tilted);
    return is_solved;
}

/* Returns whether any line has a slope. */
static bool start_from(fitter *f, const tc_correction *correction) {
    bool is_sloped = false;
    f->lines = TC_NEW(line, f->variables);
    for (uint32_t p = 0; p < f->processes; p++) {
        const tc_knot *knots = tc_curve_of(correction, p).knots;
        const double rise = (double)(knots[1].offset - knots->offset);
        f->lines[p] = (line){(double)knots->offset + rise / 2, rise};
        is_sloped |= knots[1].offset != knots->offset;
    }
    for (uint32_t v = f->processes; v < f->variables; v++)
        f->lines[v].offset = -(double)TC_DIFFERENCE_LIMIT;
    for (const demand *d = f->demands; d < f->demands + f->orderings->count; d++)
        if (d->to >= f->processes)
            f->lines[d->to].offset =
                fmax(f->lines[d->to].offset,
                     f->lines[d->from].offset + d->need + d->from_place * f->lines[d->from].rise);
    return is_sloped;
}

static void keep_nearest(const fitter *f, tc_correction *correction) {
    correction->knots.count = correction->ends.count = 0;
    for (uint32_t p = 0; p < f->processes; p++)
        tc_add_line(correction, tc_span_of(&f->facts->trace, p),
                    llrint(f->lines[p].offset - f->lines[p].rise / 2), llrint(f->lines[p].rise));
}

static bool find_slopes(fitter *f, bool is_sloped, tc_correction *correction) {
    /* Offsets take what they can first, since they change no duration. */
    memset(f->is_level, true, f->processes);
    const double without_slopes = is_sloped ? INFINITY : descend(f);
    memset(f->is_level, false, f->processes);
    const double with_slopes = descend(f);
    if (!find_offsets(f, correction)) {
        if (with_slopes < without_slopes / 25 && is_modest(f)) keep_nearest(f, correction);
        return false;
    }
    if (!level_majority(f)) return true;
    descend(f);
    if (!find_offsets(f, correction)) return true;
    pin_level_clocks(f);
    if (descend(f) <= (double)f->orderings->count) find_offsets(f, correction);
    return true;
}

bool tc_fit_linear(const tc_facts *facts, const tc_orderings *orderings,
                   tc_correction *correction) {
    const uint32_t processes = (uint32_t)facts->trace.processes.count;
    fitter f = {facts, orderings, .processes = processes,
                .rounding = correction->is_rounded ? TC_USUAL_ROUNDING : 0,
                .is_level = TC_NEW(bool, processes)};
    list_demands(&f);
    const bool is_sloped = start_from(&f, correction);
    const bool is_solved = find_offsets(&f, correction) || find_slopes(&f, is_sloped, correction);
    tc_free(f.demands);
    tc_free(f.lines);
    tc_free(f.is_level);
    return is_solved;
}
