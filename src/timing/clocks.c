/* Turns latencies and instances into constraints for worker 0. Most instances say what others said
 * already, so it starts from a sample and adds those that the solution still leaves early. */
#include "timing/clocks.h"

#include "base/workers.h"
#include "replay/instances.h"
#include "timing/drift.h"
#include "timing/instances.h"
#include "timing/offsets.h"

#include <string.h>

enum { SAMPLED_MEMBERS = 4096, CAREFUL_ROUNDS = 4, MOST_ROUNDS = 32 };

/* Variables past the processes stand for moments within one instance, and count from there. */
typedef struct {
    uint32_t block;
    bool begins_instance;
    tc_constraint constraint;
} parcel;

typedef TC_ARRAY(parcel) parcels;

typedef struct {
    const tc_replay *replay;
    const tc_collectives *collectives;
    uint32_t processes, block_limit;
    parcels fresh;
    tc_constraints system; /* On worker 0. */
} explainer;

typedef struct {
    parcels *out;
    uint32_t block, processes;
    uint64_t origin;
    uint32_t moment; /* By which all givers so far have entered. A scan has one after each rank. */
    bool is_prefix;
} instance_lister;

static void add_constraint(instance_lister *in, tc_constraint constraint) {
    TC_PUSH(*in->out, (parcel){in->block, false, constraint});
}

static void begin_side(void *context, tc_side side) {
    instance_lister *in = context;
    in->moment = in->processes + side.number;
    in->is_prefix = side.is_prefix;
}

static void add_entry(void *context, tc_member member, bool gives) {
    instance_lister *in = context;
    in->moment += in->is_prefix;
    if (gives)
        add_constraint(in, (tc_constraint){member.process, in->moment,
                                           tc_difference(tc_posted_at(member.call), in->origin)});
    if (in->is_prefix) add_constraint(in, (tc_constraint){in->moment - 1, in->moment, 0});
}

static void add_exit(void *context, tc_member member, unsigned waits) {
    instance_lister *in = context;
    if (waits & TC_MUST_WAIT)
        add_constraint(in,
                       (tc_constraint){in->moment, member.process,
                                       -tc_difference(tc_completed_at(member.call), in->origin)});
}

static void add_instance(const explainer *e, parcels *out, const tc_block *block, uint32_t k) {
    const size_t first = out->count;
    instance_lister in = {out, block->id, e->processes,
                          .origin = tc_completed_at(tc_call_of(block, 0, k))};
    tc_walk_instance(e->replay, block, k, (tc_instance_visitor){begin_side, add_entry, add_exit},
                     &in);
    if (out->count > first) out->items[first].begins_instance = true;
}

/* Hands the fresh constraints to worker 0, in an order that no worker count changes. */
static void submit(explainer *e) {
    TC_GATHER(e->fresh);
    tc_free(tc_group_by_key(e->fresh.items, e->fresh.count, sizeof(parcel), e->block_limit));
    uint32_t shift = 0;
    for (size_t i = 0; i < e->fresh.count; i++) {
        tc_constraint constraint = e->fresh.items[i].constraint;
        if (e->fresh.items[i].begins_instance) shift = e->system.variables - e->processes;
        if (constraint.from >= e->processes) constraint.from += shift;
        if (constraint.to >= e->processes) constraint.to += shift;
        e->system.variables =
            TC_MAX(e->system.variables, TC_MAX(constraint.from, constraint.to) + 1);
        TC_PUSH(e->system.list, constraint);
    }
    e->fresh.count = 0;
}

/* False when a process is early against itself, which no offset mends. */
static bool add_messages(explainer *e, const tc_pairs *pairs, const int64_t *latencies) {
    bool is_mendable = true;
    for (size_t r = 0; r < pairs->runs.count; r++) {
        const tc_run *run = &pairs->runs.items[r];
        if (run->from == run->to)
            is_mendable &= latencies[r] >= 0;
        else if (latencies[r] != TC_NO_LATENCY)
            TC_PUSH(e->fresh, (parcel){0, false, {run->from, run->to, -latencies[r]}});
    }
    submit(e);
    return tc_reduce_one(is_mendable, TC_LEAST);
}

static void add_sample(explainer *e) {
    const tc_block *blocks = e->collectives->blocks.items;
    uint64_t members = 0;
    for (size_t b = 0; b < e->collectives->blocks.count; b++)
        members += (uint64_t)blocks[b].count * blocks[b].member_count;
    const uint64_t stride = tc_reduce_one(members, TC_SUM) / SAMPLED_MEMBERS + 1;
    for (size_t b = 0; b < e->collectives->blocks.count; b++)
        for (uint32_t k = 0; blocks[b].is_certain && k < blocks[b].count; k++)
            if (tc_mix((uint64_t)blocks[b].comm << 32 | (blocks[b].first + k)) % stride == 0)
                add_instance(e, &e->fresh, &blocks[b], k);
    submit(e);
}

/* Adds each block's worst instance, or all early ones. Returns whether there were any. */
static bool add_early_instances(explainer *e, const tc_timing *timing, bool all) {
    const tc_clocks clocks = tc_shifted_clocks(timing->offsets, e->processes);
#pragma omp parallel for schedule(dynamic)
    for (size_t b = 0; b < e->collectives->blocks.count; b++) {
        const tc_block *block = &e->collectives->blocks.items[b];
        parcels own = {0};
        uint64_t worst = timing->residual;
        uint32_t worst_at = TC_NONE;
        for (uint32_t k = 0; k < block->count; k++) {
            const uint64_t early =
                tc_time_instance(e->replay, block, k, &(tc_instance_timer){.clocks = &clocks});
            if (early > worst && all) add_instance(e, &own, block, k);
            if (early > worst && !all) worst = early, worst_at = k;
        }
        if (worst_at != TC_NONE) add_instance(e, &own, block, worst_at);
#pragma omp critical(tc_constraints)
        TC_APPEND(e->fresh, own.items, own.count);
        TC_RELEASE(own);
    }
    const bool any = tc_reduce_one(e->fresh.count, TC_SUM) > 0;
    submit(e);
    return any;
}

static bool solve(explainer *e, tc_timing *timing) {
    memset(timing->offsets, 0, e->processes * sizeof *timing->offsets);
    const bool solved = tc_worker_index() ||
                        tc_solve_offsets(&e->system, (int64_t)timing->residual, timing->offsets);
    tc_reduce((uint64_t *)timing->offsets, e->processes, TC_ANY_BITS);
    return tc_reduce_one(solved, TC_LEAST);
}

static bool find_offsets(explainer *e, tc_timing *timing) {
    for (int round = 0; round < MOST_ROUNDS && solve(e, timing); round++)
        if (!add_early_instances(e, timing, round >= CAREFUL_ROUNDS)) return true;
    memset(timing->offsets, 0, e->processes * sizeof *timing->offsets);
    return false;
}

void tc_explain_clocks(const tc_replay *replay, const int64_t *latencies, uint64_t tolerance,
                       tc_timing *timing) {
    const tc_collectives *collectives = replay->collectives;
    const uint32_t processes = (uint32_t)replay->trace->processes.count;
    const uint64_t last_block = collectives->blocks.count ? TC_LAST(collectives->blocks).id : 0;
    explainer e = {.replay = replay,
                   .collectives = collectives,
                   .processes = processes,
                   .block_limit = (uint32_t)tc_reduce_one(last_block, TC_GREATEST) + 1,
                   .system = {.clocks = processes, .variables = processes}};
    if (add_messages(&e, replay->pairs, latencies)) {
        add_sample(&e);
        bool found = find_offsets(&e, timing);
        /* The jitter of healthy clocks must not make a plain offset look like drift. */
        const uint64_t jitter = TC_MIN(tolerance, timing->worst / 100);
        if (!found && timing->worst > tolerance && jitter) {
            timing->residual = jitter;
            found = find_offsets(&e, timing);
        }
        timing->fault = found ? TC_CLOCK_OFFSET : TC_CLOCK_DRIFT;
        if (!found && tc_worker_index() == 0)
            tc_find_drifting(&e.system, (int64_t)timing->residual, &timing->drifting);
    }
    TC_RELEASE(e.fresh);
    TC_RELEASE(e.system.list);
}
