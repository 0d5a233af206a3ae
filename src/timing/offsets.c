#include "timing/offsets.h"

#include <string.h>

typedef struct {
    tc_path_graph forward, backward;
    uint32_t clocks;
    int64_t *lowest, *negated_highest; /* Each variable's range, given the clocks that are set. */
} solver;

/* `values` is NULL where all the set clocks are 0. */
static bool bound(const solver *s, bool from_below, const bool *is_set, const int64_t *values) {
    int64_t *bounds = from_below ? s->lowest : s->negated_highest;
    for (uint32_t v = 0; v < s->forward.size; v++) {
        const bool given = v < s->clocks && is_set[v];
        bounds[v] = !given ? TC_UNBOUNDED : !values ? 0 : from_below ? values[v] : -values[v];
    }
    return tc_raise_values(from_below ? &s->forward : &s->backward, bounds, NULL);
}

/* The candidates that no other candidate pushes need no offset between them. This adds those to
 * the reference, and goes on with the clocks that can still join it. Returns its size. */
static uint32_t grow_reference(const solver *s, bool *candidates, bool from_below,
                               bool *reference) {
    enum { MOST_ROUNDS = 8 };
    memset(reference, 0, s->clocks * sizeof *reference);
    uint32_t size = 0;
    bool has_candidates = true;
    for (int round = 0; has_candidates && round < MOST_ROUNDS; round++) {
        bound(s, from_below, candidates, NULL);
        const int64_t *pushed = from_below ? s->lowest : s->negated_highest;
        for (uint32_t c = 0; c < s->clocks; c++)
            if (candidates[c] && pushed[c] == 0) reference[c] = true, size++;
        bound(s, true, reference, NULL);
        bound(s, false, reference, NULL);
        has_candidates = false;
        for (uint32_t c = 0; c < s->clocks; c++) {
            candidates[c] = !reference[c] && s->lowest[c] <= 0 && s->negated_highest[c] <= 0;
            has_candidates |= candidates[c];
        }
    }
    return size;
}

static int by_value(const void *a, const void *b) {
    return TC_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Tries the clocks that are furthest behind, those furthest ahead, and several bands between. `lag`
 * is how far each clock must rise when none may fall. */
static void choose_reference(const solver *s, const int64_t *lag, bool *best) {
    enum { BANDS = 12 };
    const uint32_t clocks = s->clocks;
    int64_t *sorted = memcpy(TC_NEW(int64_t, clocks), lag, clocks * sizeof *lag);
    tc_sort(sorted, clocks, sizeof *sorted, by_value);
    bool *candidates = TC_NEW(bool, clocks), *reference = TC_NEW(bool, clocks);
    uint32_t best_size = 0;
    int64_t tried = -1;
    for (uint32_t band = 0; band <= BANDS; band++) {
        const int64_t least = band ? sorted[(uint64_t)(band - 1) * clocks / BANDS] : 0;
        if (band && (least == tried || (band > 1 && clocks > BANDS && best_size > clocks / 4 * 3)))
            continue;
        tried = band ? least : -1;
        for (uint32_t c = 0; c < clocks; c++)
            candidates[c] = lag[c] >= least;
        const uint32_t size = grow_reference(s, candidates, band > 0, reference);
        if (size > best_size || (size == best_size && memcmp(reference, best, clocks) > 0)) {
            best_size = size;
            memcpy(best, reference, clocks);
        }
    }
    tc_free(sorted);
    tc_free(candidates);
    tc_free(reference);
}

/* The mean of two solutions is a solution. Each step is bounded anew by what is set before it. */
static void assign(const solver *s, bool *is_set, int64_t *offsets) {
    enum { MIDDLE, ONLY_FROM_BELOW, THE_REST };
    for (int step = MIDDLE; step <= THE_REST; step++) {
        bound(s, true, is_set, offsets);
        bound(s, false, is_set, offsets);
        for (uint32_t c = 0; c < s->clocks; c++) {
            const bool has_low = s->lowest[c] != TC_UNBOUNDED;
            const bool has_high = s->negated_highest[c] != TC_UNBOUNDED;
            if (is_set[c] || (step == MIDDLE && !(has_low && has_high)) ||
                (step == ONLY_FROM_BELOW && !has_low))
                continue;
            is_set[c] = true;
            if (step == MIDDLE)
                offsets[c] = s->lowest[c] + (-s->negated_highest[c] - s->lowest[c]) / 2;
            else if (step == ONLY_FROM_BELOW)
                offsets[c] = s->lowest[c];
            else
                offsets[c] = has_high ? TC_MIN(-s->negated_highest[c], 0) : 0;
        }
    }
}

bool tc_solve_offsets(const tc_constraints *system, int64_t slack, int64_t *offsets) {
    solver s = {tc_path_graph_new(system, slack, false), tc_path_graph_new(system, slack, true),
                system->clocks, TC_NEW(int64_t, system->variables),
                TC_NEW(int64_t, system->variables)};
    bool *is_set = memset(TC_NEW(bool, s.clocks), true, s.clocks);
    const bool solvable = bound(&s, true, is_set, NULL);
    if (solvable) {
        memcpy(offsets, s.lowest, s.clocks * sizeof *offsets);
        choose_reference(&s, offsets, is_set);
        memset(offsets, 0, s.clocks * sizeof *offsets);
        assign(&s, is_set, offsets);
    }
    tc_free(is_set);
    tc_free(s.lowest);
    tc_free(s.negated_highest);
    tc_path_graph_free(&s.forward);
    tc_path_graph_free(&s.backward);
    return solvable;
}
