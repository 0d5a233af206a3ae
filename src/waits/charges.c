/* A charge goes to the waiter's worker. If the cause is another's, it travels on from there with
 * the waiter's profile. That is done in rounds, so that few profiles exist at a time. */
#include "waits/charges.h"

#include "base/workers.h"
#include "match/delivery.h"
#include "waits/search.h"

#include <math.h>
#include <omp.h>

enum { CHARGES_PER_ROUND = 1 << 17, CHARGES_PER_TASK = 512 };

typedef struct {
    uint32_t worker, index;
    size_t entry_count, first_entry;
    tc_charge charge;
} passed_charge;

typedef struct {
    uint32_t worker, place;
    int64_t ticks;
} passed_entry;

typedef struct {
    TC_ARRAY(passed_charge) charges;
    TC_ARRAY(passed_entry) entries; /* Of the charges' profiles, in their order. */
} passed_on;

/* One per thread of this program. */
typedef struct {
    const tc_trace *trace;
    const tc_threads *threads;
    double scale;
    bool lists_main_places;
    tc_profile profile;
    /* By own location: where its last stretch lay as a waiter, and how far off the last guess was
     * for it as a cause. */
    size_t *last_found, *misses;
    tc_sums sums;
    tc_main_places main_places;
    passed_on passed;
    char padding[64];
} spreader;

static void add_cost(spreader *s, uint32_t place, uint32_t process, double cost) {
    tc_add_to_sums(&s->sums,
                   (tc_sum){(uint64_t)(int64_t)(cost * s->scale), place, .process = process});
}

/* The profile holds the waiter's work, as negative. `guess` is a place in the cause's work. */
static void finish(spreader *s, const tc_charge *charge, uint32_t index, size_t guess) {
    const size_t own = charge->cause - s->threads->first_location;
    size_t found = guess + s->misses[own];
    tc_add_stretch(&s->profile, &s->threads->work[own], charge->late, false, &found);
    s->misses[own] = found - guess;
    const tc_profile *profile = &s->profile;
    const uint32_t process = tc_process_of(s->trace, charge->cause);
    uint64_t excess = 0;
    for (size_t i = 0; i < profile->count; i++)
        excess = tc_saturating_add(excess, (uint64_t)TC_MAX(profile->ticks[profile->places[i]], 0));
    if (!excess) add_cost(s, TC_NO_PLACE, process, charge->cost);
    const double per_tick = charge->cost / (double)TC_MAX(excess, 1);
    for (size_t i = 0; i < profile->count; i++) {
        const uint32_t place = profile->places[i];
        const int64_t ticks = profile->ticks[place];
        if (ticks <= 0) continue;
        add_cost(s, place, process, TC_MIN(per_tick * (double)ticks, charge->cost));
        if (s->lists_main_places && (uint64_t)ticks >= excess / 4)
            TC_PUSH(s->main_places, (tc_main_place){index, place, process});
    }
    tc_clear_profile(&s->profile);
}

static void begin(spreader *s, const tc_charge *charge, uint32_t index) {
    if (charge->cost <= 0) return;
    const tc_work *work = s->threads->work;
    const uint32_t waiter = charge->waiter - s->threads->first_location,
                   cause = charge->cause - s->threads->first_location;
    const size_t before = s->last_found[waiter];
    tc_add_stretch(&s->profile, &work[waiter], charge->early, true, &s->last_found[waiter]);
    if (cause < s->threads->own_count) {
        finish(s, charge, index, tc_like_index(before, work[waiter].count, work[cause].count));
        return;
    }
    const tc_profile *profile = &s->profile;
    const uint32_t worker = tc_to_owner(s->trace, tc_process_of(s->trace, charge->cause));
    TC_PUSH(s->passed.charges, (passed_charge){worker, index, profile->count, 0, *charge});
    for (size_t i = 0; i < profile->count; i++)
        TC_PUSH(s->passed.entries,
                (passed_entry){worker, profile->places[i], profile->ticks[profile->places[i]]});
    tc_clear_profile(&s->profile);
}

static void finish_passed(spreader *spreaders, size_t count) {
    passed_on all = {0};
    for (spreader *s = spreaders; s < spreaders + count; s++) {
        TC_APPEND(all.charges, s->passed.charges.items, s->passed.charges.count);
        TC_APPEND(all.entries, s->passed.entries.items, s->passed.entries.count);
        s->passed.charges.count = s->passed.entries.count = 0;
    }
    TC_ROUTE(all.charges);
    TC_ROUTE(all.entries);
    for (size_t i = 1; i < all.charges.count; i++)
        all.charges.items[i].first_entry =
            all.charges.items[i - 1].first_entry + all.charges.items[i - 1].entry_count;
#pragma omp parallel for schedule(dynamic, CHARGES_PER_TASK) if (all.charges.count)
    for (size_t i = 0; i < all.charges.count; i++) {
        spreader *s = &spreaders[omp_get_thread_num()];
        const passed_charge *passed = &all.charges.items[i];
        for (size_t e = passed->first_entry; e < passed->first_entry + passed->entry_count; e++)
            tc_add_ticks(&s->profile, all.entries.items[e].place,
                         (uint64_t)all.entries.items[e].ticks);
        finish(s, &passed->charge, passed->index, 0);
    }
    TC_RELEASE(all.charges);
    TC_RELEASE(all.entries);
}

/* As fine as 64 bits allow for the sum of all costs. */
static double scale_for(const tc_charges *charges) {
    enum { BITS = 61 };
    double total = 0;
    for (size_t i = 0; i < charges->count; i++)
        total += charges->items[i].cost;
    int exponent;
    frexp(TC_MAX(total, 1), &exponent);
    return ldexp(1, BITS - (int)tc_reduce_one((uint64_t)exponent, TC_GREATEST));
}

/* Returns the index that the worker's first charge had. */
static size_t hand_out(const tc_trace *trace, tc_charges *charges) {
    const uint32_t workers = tc_worker_count();
    uint64_t *firsts = TC_NEW(uint64_t, workers);
    size_t *counts = TC_NEW(size_t, workers), end = 0;
    for (uint32_t w = 0; w < workers; w++) {
        firsts[w] = end;
        TC_BISECT(end, charges->count,
                  charges->items[end].waiter < tc_first_location_of(trace, w + 1));
        counts[w] = end - firsts[w];
    }
    charges->items = tc_exchange(charges->items, sizeof *charges->items, counts);
    charges->count = charges->capacity = counts[0];
    tc_reduce(firsts, workers, TC_GREATEST);
    const size_t first = firsts[tc_worker_index()];
    tc_free(counts);
    tc_free(firsts);
    return first;
}

double tc_spread_charges(const tc_trace *trace, const tc_threads *threads, tc_charges *charges,
                         tc_sums *sums, tc_main_places *main_places) {
    const double scale = scale_for(charges);
    const size_t first_index = hand_out(trace, charges), count = (size_t)omp_get_max_threads();
    spreader *spreaders = TC_NEW(spreader, count);
    for (size_t t = 0; t < count; t++)
        spreaders[t] = (spreader){trace,
                                  threads,
                                  scale,
                                  main_places != NULL,
                                  tc_profile_new(threads->place_count),
                                  .last_found = TC_NEW(size_t, threads->own_count),
                                  TC_NEW(size_t, threads->own_count)};
    const size_t most = tc_reduce_one(charges->count, TC_GREATEST);
    for (size_t first = 0; first < most; first += CHARGES_PER_ROUND) {
        const size_t end = TC_MIN(first + CHARGES_PER_ROUND, charges->count);
#pragma omp parallel for schedule(dynamic, CHARGES_PER_TASK)
        for (size_t i = first; i < end; i++)
            begin(&spreaders[omp_get_thread_num()], &charges->items[i],
                  (uint32_t)(first_index + i));
        finish_passed(spreaders, count);
    }
    TC_RELEASE(*charges);
    for (spreader *s = spreaders; s < spreaders + count; s++) {
        tc_merge_sums(sums, &s->sums);
        if (main_places) TC_APPEND(*main_places, s->main_places.items, s->main_places.count);
        tc_profile_free(&s->profile);
        tc_free(s->last_found);
        tc_free(s->misses);
        TC_RELEASE(s->main_places);
        TC_RELEASE(s->passed.charges);
        TC_RELEASE(s->passed.entries);
    }
    tc_free(spreaders);
    return scale;
}
