#include "mend/orderings.h"

#include "base/workers.h"

#define UNCONSTRAINED INT64_MAX

/* Senders share this many places in a stretch, or a sample would grow with ranks times ranks. */
enum { PLACES = 7 };

typedef struct {
    int64_t spare;
    uint32_t index;
} candidate;

/* One per thread. */
typedef struct {
    const tc_correction *correction;
    uint32_t processes, stretches;
    int64_t margin;
    bool allows_for_rounding;
    uint64_t doubtful, passed_over, early_within_process;
    int64_t worst;
    tc_orderings taken, instance;
    candidate tightest[PLACES];
} sampler;

int tc_compare_moments(const void *a, const void *b) {
    const tc_moment *x = a, *y = b;
    if (x->clock != y->clock) return TC_COMPARE(x->clock, y->clock);
    return x->time != y->time ? TC_COMPARE(x->time, y->time) : TC_COMPARE(x->junction, y->junction);
}

static int by_moments(const void *a, const void *b) {
    const tc_ordering *x = a, *y = b;
    const int order = tc_compare_moments(&x->before, &y->before);
    return order ? order : tc_compare_moments(&x->after, &y->after);
}

/* The latest (`side` 1) or earliest (-1) corrected time of a process's moment, from `origin`. */
static int64_t bound_of(const sampler *s, tc_moment moment, uint64_t origin, int side) {
    const tc_curve curve = tc_curve_of(s->correction, moment.clock);
    const bool rounds = s->allows_for_rounding && (curve.count > 2 || !tc_is_constant(curve));
    return tc_difference(moment.time, origin) + tc_offset_at(curve, moment.time) +
           (rounds ? side * tc_rounding_at(curve, moment.time) : 0);
}

static void consider(sampler *s, uint32_t sender, candidate next) {
    s->doubtful += next.spare < 0;
    s->worst = TC_MAX(s->worst, -next.spare);
    if (next.spare >= s->margin) return;
    candidate *best = &s->tightest[sender % PLACES];
    s->passed_over += best->spare != UNCONSTRAINED;
    if (next.spare < best->spare) *best = next;
}

/* Returns the end of the stretch that begins at `first`. */
static uint32_t begin_stretch(sampler *s, uint32_t first, uint32_t count) {
    for (size_t place = 0; place < PLACES; place++)
        s->tightest[place].spare = UNCONSTRAINED;
    return TC_MIN(first + (count - 1) / s->stretches + 1, count);
}

static tc_ordering message_at(const tc_inbox *inbox, uint32_t receiver, uint32_t i) {
    return (tc_ordering){.before = {inbox->sends[i]->time, 0, inbox->receives[i].peer},
                         .after = {inbox->receives[i].time, 0, receiver}};
}

static void sample_inbox(sampler *s, const tc_inbox *inbox, uint32_t receiver) {
    for (uint32_t i = 0; i < inbox->receive_count;) {
        for (const uint32_t end = begin_stretch(s, i, inbox->receive_count); i < end; i++) {
            if (!inbox->sends[i] || inbox->receives[i].marks & TC_ON_CYCLE) continue;
            const tc_ordering message = message_at(inbox, receiver, i);
            if (message.before.clock == receiver)
                s->early_within_process += message.after.time < message.before.time;
            else
                consider(s, message.before.clock,
                         (candidate){bound_of(s, message.after, message.after.time, -1) -
                                         bound_of(s, message.before, message.after.time, 1),
                                     i});
        }
        for (const candidate *best = s->tightest; best < s->tightest + PLACES; best++)
            if (best->spare != UNCONSTRAINED)
                TC_PUSH(s->taken, message_at(inbox, receiver, best->index));
    }
}

/* Lists what leads to a junction before what follows from it. A scan has one for each rank. */
static void list_instance(const sampler *s, const tc_block *block, uint32_t k, tc_orderings *out) {
    const bool is_prefix = tc_is_prefix(block, k);
    for (uint32_t number = 0; number < tc_side_count(block); number++) {
        const tc_side side = tc_side_of(block, number);
        tc_moment junction = {block->members->records[k].time, (uint64_t)k << 32 | number,
                              s->processes + block->id};
        for (uint32_t m = side.begin, giver = side.giver_begin; m < side.end; m++) {
            if (is_prefix && m) {
                const tc_moment previous = junction;
                junction.junction++;
                TC_PUSH(*out, (tc_ordering){previous, junction, false});
            }
            for (; giver < (is_prefix ? m : side.giver_end); giver++) {
                const tc_run *run = tc_member_of(block, giver, is_prefix);
                const tc_moment entered = {tc_entered(&run->records[k]), 0, run->from};
                if (run->records[k].flags & TC_GIVES)
                    TC_PUSH(*out, (tc_ordering){entered, junction, false});
            }
            const tc_run *run = tc_member_of(block, m, is_prefix);
            if (run->records[k].flags & TC_MUST_WAIT)
                TC_PUSH(*out, (tc_ordering){junction, {run->records[k].time, 0, run->from}, false});
        }
    }
}

static int64_t spare_of_instance(sampler *s, const tc_block *block, uint32_t k) {
    s->instance.count = 0;
    list_instance(s, block, k, &s->instance);
    int64_t spare = UNCONSTRAINED, entered = INT64_MIN;
    uint64_t current = 0;
    for (size_t i = 0; i < s->instance.count; i++) {
        const tc_ordering *step = &s->instance.items[i];
        const bool enters = step->before.clock < s->processes;
        const tc_moment *junction = enters ? &step->after : &step->before;
        if (block->is_inter && junction->junction != current) entered = INT64_MIN;
        current = junction->junction;
        if (enters)
            entered = TC_MAX(entered, bound_of(s, step->before, junction->time, 1));
        else if (step->after.clock < s->processes && entered != INT64_MIN)
            spare = TC_MIN(spare, bound_of(s, step->after, junction->time, -1) - entered);
    }
    return spare;
}

/* Leaves out the members that are clear of all others by the margin. */
static void take_instance(sampler *s, const tc_block *block, uint32_t k) {
    s->instance.count = 0;
    list_instance(s, block, k, &s->instance);
    const tc_ordering *steps = s->instance.items, *end = steps + s->instance.count;
    const uint64_t origin = block->members->records[k].time;
    int64_t last_in = -2 * TC_DIFFERENCE_LIMIT, first_out = 2 * TC_DIFFERENCE_LIMIT;
    for (const tc_ordering *step = steps; step < end; step++) {
        if (step->before.clock < s->processes)
            last_in = TC_MAX(last_in, bound_of(s, step->before, origin, 1));
        if (step->after.clock < s->processes)
            first_out = TC_MIN(first_out, bound_of(s, step->after, origin, -1));
    }
    for (const tc_ordering *step = steps; step < end; step++) {
        int64_t spare = INT64_MIN;
        if (step->before.clock < s->processes)
            spare = first_out - bound_of(s, step->before, origin, 1);
        if (step->after.clock < s->processes)
            spare = bound_of(s, step->after, origin, -1) - last_in;
        if (spare < s->margin) TC_PUSH(s->taken, *step);
    }
}

static void sample_block(sampler *s, const tc_block *block) {
    for (uint32_t k = 0; block->is_certain && k < block->count;) {
        for (const uint32_t end = begin_stretch(s, k, block->count); k < end; k++)
            consider(s, 0, (candidate){spare_of_instance(s, block, k), k});
        if (s->tightest->spare != UNCONSTRAINED) take_instance(s, block, s->tightest->index);
    }
}

/* Adds this worker's results to `all`, which holds the settings. */
static void sample_own(const tc_facts *facts, sampler *all) {
    const sampler settings = *all;
#pragma omp parallel
    {
        sampler s = settings;
#pragma omp for schedule(dynamic) nowait
        for (uint32_t p = 0; p < facts->pairs.inbox_count; p++)
            sample_inbox(&s, &facts->pairs.inboxes[p], facts->trace.own_first + p);
#pragma omp for schedule(dynamic) nowait
        for (size_t b = 0; b < facts->collectives.blocks.count; b++)
            sample_block(&s, &facts->collectives.blocks.items[b]);
#pragma omp critical(tc_orderings)
        {
            TC_APPEND(all->taken, s.taken.items, s.taken.count);
            all->doubtful += s.doubtful;
            all->passed_over += s.passed_over;
            all->early_within_process += s.early_within_process;
            all->worst = TC_MAX(all->worst, s.worst);
        }
        TC_RELEASE(s.taken);
        TC_RELEASE(s.instance);
    }
}

static void merge(tc_orderings *orderings, tc_orderings *more) {
    TC_SORT(*more, by_moments);
    tc_orderings all = {0};
    TC_RESERVE(all, orderings->count + more->count);
    for (size_t old = 0, fresh = 0; old < orderings->count || fresh < more->count;) {
        const bool takes_old =
            fresh == more->count || (old < orderings->count &&
                                     by_moments(&orderings->items[old], &more->items[fresh]) <= 0);
        const tc_ordering *next = takes_old ? &orderings->items[old++] : &more->items[fresh++];
        if (!all.count || by_moments(&TC_LAST(all), next)) TC_PUSH(all, *next);
    }
    TC_RELEASE(*orderings);
    *orderings = all;
}

tc_sample tc_sample_orderings(const tc_facts *facts, const tc_correction *correction,
                              uint32_t stretches, int64_t margin, tc_orderings *orderings) {
    sampler all = {correction, (uint32_t)facts->trace.processes.count, stretches, margin,
                   .allows_for_rounding = correction->is_rounded};
    sample_own(facts, &all);
    TC_GATHER(all.taken);
    const size_t known = orderings->count;
    merge(orderings, &all.taken);
    TC_RELEASE(all.taken);
    if (orderings->count >= 1 << 30)
        tc_abandon("correcting the clocks takes more than 2^30 constraints, which is tracecheck's "
                   "limit. Record a shorter run");
    uint64_t sums[] = {all.doubtful, orderings->count - known, all.passed_over};
    tc_reduce(sums, TC_LENGTH(sums), TC_SUM);
    return (tc_sample){sums[0], (int64_t)tc_reduce_one((uint64_t)all.worst, TC_GREATEST), sums[1],
                       !sums[2]};
}

uint64_t tc_count_early(const tc_facts *facts, const tc_correction *correction) {
    sampler all = {correction, (uint32_t)facts->trace.processes.count, 1, .margin = INT64_MIN};
    sample_own(facts, &all);
    return tc_reduce_one(all.doubtful + all.early_within_process, TC_SUM);
}
