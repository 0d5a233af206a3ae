#include "mend/orderings.h"

#include "base/workers.h"
#include "replay/instances.h"

#define UNCONSTRAINED INT64_MAX

/* Senders share this many places in a stretch, or a sample would grow with ranks times ranks. */
enum { PLACES = 7 };

typedef struct {
    int64_t spare;
    uint32_t index;
} candidate;

/* One per thread. */
typedef struct {
    const tc_replay *replay;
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

static tc_ordering message_at(const tc_inbox *inbox, uint32_t i) {

    const tc_record receive = tc_receive_in(inbox, i);
    return (tc_ordering){.before = {tc_started_at(tc_send_of(inbox, i)), 0, tc_peer_of(receive)},
                         .after = {tc_completed_at(receive), 0, inbox->receiver}};
}

static void sample_inbox(sampler *s, const tc_inbox *inbox) {
    for (uint32_t i = 0; i < inbox->receives->count;) {
        for (const uint32_t end = begin_stretch(s, i, inbox->receives->count); i < end; i++) {
            if (!inbox->partners[i] ||
                tc_is_on_causal_cycle(s->replay, inbox->receiver, tc_receive_in(inbox, i)))
                continue;
            const tc_ordering message = message_at(inbox, i);
            if (message.before.clock == inbox->receiver)
                s->early_within_process += message.after.time < message.before.time;
            else
                consider(s, message.before.clock,
                         (candidate){bound_of(s, message.after, message.after.time, -1) -
                                         bound_of(s, message.before, message.after.time, 1),
                                     i});
        }
        for (const candidate *best = s->tightest; best < s->tightest + PLACES; best++)
            if (best->spare != UNCONSTRAINED) TC_PUSH(s->taken, message_at(inbox, best->index));
    }
}

typedef struct {
    tc_orderings *out;
    tc_moment junction;
    uint32_t left_to_enter; /* In a scan. */
} instance_lister;

static void begin_side(void *context, tc_side side) {
    instance_lister *lister = context;
    lister->junction.junction = (lister->junction.junction & ~(uint64_t)UINT32_MAX) | side.number;
    lister->left_to_enter = side.is_prefix ? side.end - side.begin : 0;
}

static void enter(void *context, tc_member member, bool gives) {
    instance_lister *lister = context;
    if (lister->left_to_enter) {
        if (!--lister->left_to_enter) return; /* Nobody waits for the highest rank. */
        const tc_moment previous = lister->junction;
        lister->junction.junction++;
        TC_PUSH(*lister->out, (tc_ordering){previous, lister->junction, false});
    }
    const tc_moment entered = {tc_posted_at(member.call), 0, member.process};
    if (gives) TC_PUSH(*lister->out, (tc_ordering){entered, lister->junction, false});
}

static void leave(void *context, tc_member member, unsigned waits) {
    instance_lister *lister = context;
    const tc_moment left = {tc_time_of(member.call), 0, member.process};
    if (waits & TC_MUST_WAIT) TC_PUSH(*lister->out, (tc_ordering){lister->junction, left, false});
}

/* Lists what leads to a junction before what follows from it. A scan has one for each rank. */
static void list_instance(const sampler *s, const tc_block *block, uint32_t k, tc_orderings *out) {
    instance_lister lister = {
        out, {tc_time_of(tc_call_of(block, 0, k)), (uint64_t)k << 32, s->processes + block->id}, 0};
    tc_walk_instance(s->replay, block, k, (tc_instance_visitor){begin_side, enter, leave}, &lister);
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
    const uint64_t origin = tc_time_of(tc_call_of(block, 0, k));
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
            sample_inbox(&s, &facts->pairs.inboxes[p]);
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
    sampler all = {&facts->replay, correction, (uint32_t)facts->trace.processes.count,
                   stretches,      margin,     .allows_for_rounding = correction->is_rounded};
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
    sampler all = {&facts->replay, correction, (uint32_t)facts->trace.processes.count, 1,
                   .margin = INT64_MIN};
    sample_own(facts, &all);
    return tc_reduce_one(all.doubtful + all.early_within_process, TC_SUM);
}
