/* Each moment gets an offset of its own. A limit on the slope between a clock's neighbouring
 * moments is a difference constraint like the orderings, and a search finds the gentlest limit that
 * has a solution. Against its line, every curve either only rises, which stretches durations, or
 * only falls, which shrinks them. That keeps curves from zigzagging. */
#include "mend/piecewise_fit.h"

#include "timing/longest_paths.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

typedef enum { STRETCH, SHRINK } manner;

/* A slope is at most 2 to the power of (steepness - FULL_SLOPE). */
enum { FULL_SLOPE = 32, ANY_SLOPE = 92, MOST_GIVEN_UP = 1000 };

typedef struct {
    const tc_facts *facts;
    tc_orderings *orderings;
    const tc_correction *lines;
    int64_t *on_line;            /* By moment of a process: its line's offset. */
    TC_ARRAY(tc_moment) moments; /* The variables. */
    uint32_t own_moments;        /* Those of processes, which come first. */
    tc_constraint *demands;      /* By ordering. */
} problem;

static uint32_t variable_of(const problem *p, const tc_moment *moment) {
    const tc_moment *found =
        bsearch(moment, p->moments.items, p->moments.count, sizeof *moment, tc_compare_moments);
    return (uint32_t)(found - p->moments.items);
}

static void lay_out(problem *p) {
    const tc_ordering *orderings = p->orderings->items;
    for (size_t i = 0; i < p->orderings->count; i++) {
        TC_PUSH(p->moments, orderings[i].before);
        TC_PUSH(p->moments, orderings[i].after);
    }
    TC_SORT(p->moments, tc_compare_moments);
    tc_moment *moments = p->moments.items;
    size_t kept = 0;
    for (size_t i = 0; i < p->moments.count; i++) {
        if (kept && !tc_compare_moments(&moments[kept - 1], &moments[i])) continue;
        p->own_moments += moments[i].clock < p->facts->trace.processes.count;
        moments[kept++] = moments[i];
    }
    p->moments.count = kept;
    p->on_line = TC_NEW(int64_t, p->own_moments);
    for (uint32_t v = 0; v < p->own_moments; v++)
        p->on_line[v] = tc_offset_at(tc_curve_of(p->lines, moments[v].clock), moments[v].time);
    p->demands = TC_NEW(tc_constraint, p->orderings->count);
    for (size_t i = 0; i < p->orderings->count; i++)
        p->demands[i] = (tc_constraint){
            variable_of(p, &orderings[i].before), variable_of(p, &orderings[i].after),
            tc_difference(orderings[i].before.time, orderings[i].after.time)};
}

static bool follows_on(const problem *p, uint32_t v) {
    return v && v < p->own_moments && p->moments.items[v].clock == p->moments.items[v - 1].clock;
}

/* Shrinking is solved as stretching, on the reversed graph and with the offsets negated. The
 * weights of the edges between a clock's neighbouring moments are left to limit_slopes. */
static tc_path_graph build_graph(const problem *p, manner how) {
    tc_constraints system = {.variables = (uint32_t)p->moments.count};
    TC_RESERVE(system.list, p->orderings->count + 2 * (size_t)p->own_moments);
    for (size_t i = 0; i < p->orderings->count; i++)
        if (!p->orderings->items[i].is_given_up) TC_PUSH(system.list, p->demands[i]);
    for (uint32_t v = 0; v < p->own_moments; v++) {
        if (!follows_on(p, v)) continue;
        TC_PUSH(system.list, (tc_constraint){v - 1, v, 0});
        TC_PUSH(system.list, (tc_constraint){v, v - 1, 0});
    }
    const tc_path_graph graph = tc_path_graph_new(&system, 0, how == SHRINK);
    TC_RELEASE(system.list);
    return graph;
}

static void limit_slopes(const problem *p, manner how, int steepness, tc_path_graph *graph) {
    const double slope = ldexp(1, steepness - FULL_SLOPE);
    for (uint32_t v = 0; v < p->own_moments; v++) {
        if (!follows_on(p, v)) continue;
        /* A moment's last edges lead to the one before it and to the one after it. */
        tc_constraint *forward = &graph->edges[graph->starts[v] - 1];
        tc_constraint *back = &graph->edges[graph->starts[v + 1] - 1 - follows_on(p, v + 1)];
        assert(forward->to == v && back->to == v - 1);
        const int64_t gap = tc_difference(p->moments.items[v].time, p->moments.items[v - 1].time);
        const int64_t most = (int64_t)TC_MIN(slope * (double)gap, (double)TC_DIFFERENCE_LIMIT);
        const int64_t rise = p->on_line[v] - p->on_line[v - 1];
        /* A coarse timer can show one tick for a reply on one rank, and none on the other. */
        const int64_t least = how == SHRINK ? rise - most : gap == 1 ? -1 : rise;
        (how == SHRINK ? back : forward)->weight = TC_MAX(least, -gap);
        (how == SHRINK ? forward : back)->weight = -rise - (how == STRETCH ? most : 0);
    }
}

/* Gives `offsets` the solution that is nearest to the lines, if there is one. */
static bool solve(const problem *p, manner how, int steepness, tc_path_graph *graph,
                  int64_t *offsets, tc_indices *cycle) {
    limit_slopes(p, how, steepness, graph);
    const int64_t sign = how == SHRINK ? -1 : 1;
    for (uint32_t v = 0; v < p->moments.count; v++)
        offsets[v] = v < p->own_moments ? sign * p->on_line[v] : TC_UNBOUNDED;
    const bool is_solved = tc_raise_values(graph, offsets, cycle);
    for (uint32_t v = 0; v < p->own_moments; v++)
        offsets[v] *= sign;
    return is_solved;
}

/* More orderings never allow a gentler slope, so the search goes on from the last one. Shrinking
 * stops at a half, since events that fall on one tick lose their order across threads. */
static int64_t *solve_gently(const problem *p, manner how, int *steepness) {
    int high = how == STRETCH ? ANY_SLOPE : FULL_SLOPE - 1;
    tc_path_graph graph = build_graph(p, how);
    int64_t *best = NULL, *trial = NULL;
    for (int next = *steepness; *steepness <= high; next = (*steepness + high) / 2) {
        if (!trial) trial = TC_NEW(int64_t, p->moments.count);
        if (!solve(p, how, next, &graph, trial, NULL)) {
            *steepness = next + 1;
            continue;
        }
        int64_t *const steeper = best;
        best = trial;
        trial = steeper;
        high = next - 1;
    }
    tc_free(trial);
    tc_path_graph_free(&graph);
    return best;
}

static double change_of_durations(const problem *p, const int64_t *offsets) {
    if (!offsets) return INFINITY;
    double sum = 0;
    for (uint32_t v = 0; v < p->own_moments; v++)
        if (follows_on(p, v)) sum += fabs((double)(offsets[v] - offsets[v - 1]));
    return sum;
}

static int64_t *solve_one_way(const problem *p, tc_piecewise_state *state) {
    int64_t *stretched = solve_gently(p, STRETCH, &state->steepness[STRETCH]);
    int64_t *shrunk = solve_gently(p, SHRINK, &state->steepness[SHRINK]);
    const bool shrinks = change_of_durations(p, shrunk) < change_of_durations(p, stretched);
    tc_free(shrinks ? stretched : shrunk);
    return shrinks ? shrunk : stretched;
}

/* Gives up the ordering that is earliest among those between the cycle's moments. */
static bool break_cycle(const problem *p, const tc_indices *cycle) {
    bool *is_on_cycle = TC_NEW(bool, p->moments.count);
    for (size_t i = 0; i < cycle->count; i++)
        is_on_cycle[cycle->items[i]] = true;
    const tc_constraint *worst = NULL;
    for (const tc_constraint *d = p->demands; d < p->demands + p->orderings->count; d++)
        if (is_on_cycle[d->from] && is_on_cycle[d->to] && (!worst || d->weight > worst->weight) &&
            !p->orderings->items[d - p->demands].is_given_up)
            worst = d;
    tc_free(is_on_cycle);
    if (worst) p->orderings->items[worst - p->demands].is_given_up = true;
    return worst;
}

/* Stretching satisfies any orderings that have no cycle. */
static bool break_cycles(const problem *p, tc_piecewise_state *state) {
    int64_t *offsets = TC_NEW(int64_t, p->moments.count);
    bool is_solved = false;
    tc_indices cycle = {0};
    for (; state->given_up <= MOST_GIVEN_UP; state->given_up++) {
        cycle.count = 0;
        tc_path_graph graph = build_graph(p, STRETCH);
        is_solved = solve(p, STRETCH, ANY_SLOPE, &graph, offsets, &cycle);
        tc_path_graph_free(&graph);
        if (is_solved || !break_cycle(p, &cycle)) break;
    }
    TC_RELEASE(cycle);
    tc_free(offsets);
    *state = (tc_piecewise_state){p->lines, .given_up = state->given_up};
    return is_solved;
}

/* A curve runs parallel to its line before its first moment and after its last. */
static void draw_curves(const problem *p, const int64_t *offsets, tc_correction *correction) {
    const tc_moment *moments = p->moments.items;
    correction->knots.count = correction->ends.count = 0;
    for (uint32_t process = 0, v = 0; process < p->facts->trace.processes.count; process++) {
        const tc_knot *line = tc_curve_of(p->lines, process).knots;
        const bool has_moments = v < p->own_moments && moments[v].clock == process;
        int64_t from_line = has_moments ? offsets[v] - p->on_line[v] : 0;
        if (!has_moments || line->time < moments[v].time)
            TC_PUSH(correction->knots, (tc_knot){line->time, line->offset + from_line});
        for (; v < p->own_moments && moments[v].clock == process; v++) {
            TC_PUSH(correction->knots, (tc_knot){moments[v].time, offsets[v]});
            from_line = offsets[v] - p->on_line[v];
        }
        if (line[1].time > TC_LAST(correction->knots).time)
            TC_PUSH(correction->knots, (tc_knot){line[1].time, line[1].offset + from_line});
        TC_PUSH(correction->ends, correction->knots.count);
    }
}

bool tc_fit_piecewise(const tc_facts *facts, tc_orderings *orderings, tc_piecewise_state *state,
                      tc_correction *correction) {
    problem p = {.facts = facts, .orderings = orderings, .lines = state->lines};
    lay_out(&p);
    int64_t *offsets = solve_one_way(&p, state);
    if (!offsets && break_cycles(&p, state)) offsets = solve_one_way(&p, state);
    const bool is_solved = offsets;
    if (is_solved) draw_curves(&p, offsets, correction);
    tc_free(offsets);
    tc_free(p.on_line);
    tc_free(p.demands);
    TC_RELEASE(p.moments);
    return is_solved;
}
