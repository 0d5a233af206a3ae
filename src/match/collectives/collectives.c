/* Cuts the members' sequences into blocks, and brings each block to its worker. */
#include "base/workers.h"
#include "match/collectives/open_calls.h"
#include "match/collectives/sequences.h"
#include "match/delivery.h"

static uint32_t to_block_owner(const tc_trace *trace, uint32_t block) {
    (void)trace;
    return block % tc_worker_count();
}

static tc_runs list_own_runs(const tc_trace *trace) {
    tc_runs runs = {0};
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const tc_activity *activity = &trace->activities[p];
        for (size_t r = 0; r < activity->collective_runs.count; r++)
            TC_PUSH(runs, tc_run_of(&activity->collectives, trace->own_first + p,
                                    activity->collective_runs.items[r]));
    }
    return runs;
}

static uint32_t block_count_of(const tc_judgement *judgement) {
    return (judgement->reach + judgement->block_size - 1) / judgement->block_size;
}

/* Slices overlap, so that calls which have changed places lie in one block. */
static void slice(const tc_run *run, uint32_t end, const tc_judgement *judgement,
                  tc_collectives *out) {
    for (uint32_t first = 0, block = judgement->first_block; first < end;
         first += judgement->block_size)
        TC_PUSH(out->runs, (tc_run){block++, run->from, run->first + first,
                                    TC_MIN(judgement->block_size + TC_SWAP_REACH, end - first),
                                    run->store, first, TC_MIN(run->count, judgement->limit)});
    if (end < run->count && !judgement->is_uneven)
        TC_PUSH(out->uncompared,
                (tc_uncompared){tc_run_at(run, end), run->count - end, judgement->excuse});
}

typedef struct {
    uint32_t rank, index;
} ranked;

static int by_rank(const void *a, const void *b) {
    return TC_COMPARE(((const ranked *)a)->rank, ((const ranked *)b)->rank);
}

static void arrange_members(tc_block *block, tc_run *members, const tc_comm *comm,
                            tc_arena *arena) {
    block->members = members;
    block->is_inter = comm->other_group != NULL;
    block->is_mpi_window = comm->is_window && !comm->is_shmem;
    if (block->is_inter) {
        for (uint32_t m = 0; m < block->member_count; m++)
            members[m].to = tc_group_rank(comm->group, members[m].from) == TC_NONE;
        size_t *starts = tc_group_by_key(members, block->member_count, sizeof *members, 2);
        block->first_group_size = (uint32_t)starts[1];
        tc_free(starts);
    } else if (comm->group->sorted) {
        ranked *order = TC_NEW(ranked, block->member_count);
        for (uint32_t m = 0; m < block->member_count; m++)
            order[m] = (ranked){tc_group_rank(comm->group, members[m].from), m};
        tc_sort(order, block->member_count, sizeof *order, by_rank);
        uint32_t *indices = TC_ARENA_NEW(arena, uint32_t, block->member_count);
        for (uint32_t m = 0; m < block->member_count; m++)
            indices[m] = order[m].index;
        block->by_rank = indices;
        tc_free(order);
    }
}

static void form_blocks(const tc_trace *trace, const tc_unseen *unseen, const tc_runs *runs,
                        tc_judgements *judgements, const tc_judgement **judgement_of,
                        tc_collectives *out) {
    uint32_t block_count = 0;
    for (size_t v = 0; v < judgements->count; v++) {
        judgements->items[v].first_block = block_count;
        block_count += block_count_of(&judgements->items[v]);
        judgement_of[judgements->items[v].comm] = &judgements->items[v];
    }
    for (size_t r = 0; r < runs->count; r++) {
        const tc_run *run = &runs->items[r];
        const tc_judgement *judgement = judgement_of[run->to];
        if (judgement) slice(run, tc_compared_calls(trace, unseen, judgement, run), judgement, out);
    }
    tc_deliver(trace, &out->runs, to_block_owner, &out->arena);
    size_t *starts = tc_group_by_key(out->runs.items, out->runs.count, sizeof(tc_run), block_count);
    for (uint32_t id = 0; id < block_count; id++) {
        if (starts[id] == starts[id + 1]) continue;
        tc_run *members = &out->runs.items[starts[id]];
        const tc_judgement *judgement = judgement_of[tc_comm_of(tc_run_at(members, 0))];
        const uint32_t left = judgement->whole - TC_MIN(judgement->whole, members->offset);
        tc_block block = {.id = id,
                          .comm = judgement->comm,
                          .is_certain = !judgement->may_be_shifted,
                          .first = members->offset,
                          .count = TC_MIN(judgement->block_size, left),
                          .member_count = (uint32_t)(starts[id + 1] - starts[id])};
        arrange_members(&block, members, &trace->definitions.comms.items[block.comm], &out->arena);
        TC_PUSH(out->blocks, block);
    }
    tc_free(starts);
}

static void compare_blocks(const tc_trace *trace, const tc_judgement **judgement_of,
                           tc_collectives *out) {
    tc_surroundings surroundings = tc_share_surroundings(trace);
#pragma omp parallel
    {
        tc_comparer comparer = {.trace = trace, .surroundings = &surroundings};
#pragma omp for schedule(dynamic) nowait
        for (size_t b = 0; b < out->blocks.count; b++)
            tc_compare_instances(&comparer, &out->blocks.items[b],
                                 judgement_of[out->blocks.items[b].comm]);
#pragma omp critical(tc_disagreements)
        {
            TC_APPEND(out->disagreements, comparer.found.items, comparer.found.count);
            TC_APPEND(out->odd_ranks, comparer.odd_ranks.items, comparer.odd_ranks.count);
            out->excuses |= comparer.excuses;
        }
        tc_comparer_free(&comparer);
    }
    tc_surroundings_free(&surroundings);
    out->excuses = tc_reduce_one(out->excuses, TC_ANY_BITS);
}

/* Among like calls a skipped one shows only at the end, so one disagreement puts all of a
 * communicator's instances in doubt. From where a shift shows, they are no instances at all. */
static void distrust_disputed(const tc_trace *trace, tc_collectives *out) {
    const uint64_t undisputed = UINT64_MAX, unshifted = UINT32_MAX;
    const size_t comms = trace->definitions.comms.count;
    uint64_t *usable = TC_NEW(uint64_t, comms);
    for (size_t comm = 0; comm < comms; comm++)
        usable[comm] = undisputed;
    for (size_t i = 0; i < out->disagreements.count; i++) {
        const tc_disagreement *entry = &out->disagreements.items[i];
        if (entry->dispute > TC_SHIFT_BEGINS) continue;
        usable[entry->comm] = TC_MIN(usable[entry->comm],
                                     entry->dispute == TC_SHIFT_BEGINS ? entry->number : unshifted);
    }
    tc_reduce(usable, comms, TC_LEAST);
    for (size_t comm = 0; comm < comms; comm++)
        out->has_disputes |= usable[comm] != undisputed;
    for (size_t b = 0; b < out->blocks.count; b++) {
        tc_block *block = &out->blocks.items[b];
        const uint64_t end = usable[block->comm];
        block->is_certain &= end == undisputed;
        block->count = (uint32_t)TC_MIN(block->count, end - TC_MIN(end, block->first));
    }
    tc_free(usable);
}

void tc_match_collectives(const tc_trace *trace, tc_collectives *collectives) {
    *collectives = (tc_collectives){0};
    tc_judgements judgements = {0};
    const tc_judgement **judgement_of =
        TC_NEW(const tc_judgement *, trace->definitions.comms.count);
    tc_unseen *unseen = tc_find_unseen(trace);
    tc_runs runs = list_own_runs(trace);
    tc_set_aside_shifted_calls(trace, &runs, collectives);
    tc_judge_sequences(trace, unseen, &runs, collectives, &judgements);
    form_blocks(trace, unseen, &runs, &judgements, judgement_of, collectives);
    TC_RELEASE(runs);
    tc_free(unseen);
    compare_blocks(trace, judgement_of, collectives);
    distrust_disputed(trace, collectives);
    tc_settle_disagreements(collectives);
    tc_free(judgement_of);
    TC_RELEASE(judgements);
}

void tc_collectives_free(tc_collectives *collectives) {
    TC_RELEASE(collectives->blocks);
    TC_RELEASE(collectives->disagreements);
    TC_RELEASE(collectives->odd_ranks);
    TC_RELEASE(collectives->untraced_members);
    TC_RELEASE(collectives->uncompared);
    TC_RELEASE(collectives->runs);
    tc_arena_free(&collectives->arena);
}
