/* Compares how many collectives each member of a communicator made, and whether they all agree. */
#include "match/collectives/sequences.h"

#include "base/workers.h"

typedef struct {
    uint32_t key; /* The worker that judges it, and then its communicator. */
    uint32_t comm, process;
    uint32_t total, sure; /* `sure` of its calls come before anything that is unrecorded. */
    uint64_t hash;
} summary;

typedef TC_ARRAY(summary) summaries;

uint32_t tc_majority(const uint32_t *values, size_t count) {
    tc_map votes = {0};
    uint32_t winner = TC_NONE, most = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i] != TC_NONE) ++*tc_map_at(&votes, values[i], 0, 0);
    for (size_t i = 0; i < count; i++) {
        const uint32_t got = values[i] == TC_NONE ? 0 : tc_map_get(&votes, values[i], 0);
        if (got > most) winner = values[i], most = got;
    }
    tc_map_free(&votes);
    return winner;
}

static summary summarize(const tc_trace *trace, const tc_run *run) {
    const uint64_t sure_until = trace->processes.items[run->from].collectives_sure_until;
    summary result = {run->to % tc_worker_count(), run->to, run->from, run->count, 0, 0};
    for (uint32_t i = 0; i < run->count; i++) {
        const tc_record call = tc_run_at(run, i);
        result.hash =
            tc_mix(result.hash + ((uint64_t)tc_peer_of(call) << 32 | tc_tag_of(call)) + 1);
        result.sure += sure_until && tc_posted_at(call) <= sure_until;
    }
    return result;
}

/* Brings each communicator's summaries to one worker. Returns where each one's begin. */
static size_t *collect_summaries(const tc_trace *trace, summaries *all) {
    size_t *first = TC_NEW(size_t, trace->own_count + 1);
    for (uint32_t p = 0; p < trace->own_count; p++)
        first[p + 1] = first[p] + trace->activities[p].collective_runs.count;
    summary *items = TC_SCRATCH(*all, first[trace->own_count]);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const tc_activity *activity = &trace->activities[p];
        for (size_t r = 0; r < activity->collective_runs.count; r++) {
            const tc_run run = tc_run_of(&activity->collectives, trace->own_first + p,
                                         activity->collective_runs.items[r]);
            items[first[p] + r] = summarize(trace, &run);
        }
    }
    tc_free(first);
    TC_ROUTE(*all);
    for (size_t i = 0; i < all->count; i++)
        all->items[i].key = all->items[i].comm;
    return tc_group_by_key(all->items, all->count, sizeof(summary), trace->definitions.comms.count);
}

/* One summary for each traced member, by process. A member that made no call has an empty one. */
static void list_members(const tc_trace *trace, const summary *made, size_t made_count,
                         summaries *members, tc_indices *untraced) {
    const tc_comm *comm = &trace->definitions.comms.items[made->comm];
    tc_indices processes = {0};
    TC_APPEND(processes, comm->group->members, comm->group->size);
    if (comm->other_group && !comm->other_group->is_self)
        TC_APPEND(processes, comm->other_group->members, comm->other_group->size);
    tc_sort_unique(&processes);
    members->count = 0;
    for (size_t i = 0, next = 0; i < processes.count && processes.items[i] != TC_NONE; i++) {
        const uint32_t process = processes.items[i];
        while (next < made_count && made[next].process < process)
            next++;
        if (next < made_count && made[next].process == process)
            TC_PUSH(*members, made[next]);
        else if (tc_is_untraced(trace, process))
            TC_PUSH(*untraced, process);
        else
            TC_PUSH(*members, (summary){.comm = made->comm, .process = process});
    }
    TC_RELEASE(processes);
}

static void limit_to_sure_calls(const tc_trace *trace, const summaries *members,
                                tc_judgement *judgement, tc_collectives *out) {
    uint32_t longest = 0;
    for (size_t i = 0; i < members->count; i++)
        longest = TC_MAX(longest, members->items[i].total);
    for (size_t i = 0; i < members->count; i++) {
        const summary *member = &members->items[i];
        const tc_process_facts *facts = &trace->processes.items[member->process];
        if (facts->collectives_sure_until == TC_FOREVER || member->sure >= longest) continue;
        judgement->limit = TC_MIN(judgement->limit, member->sure);
        if (facts->gap_count)
            out->excuses |= UINT64_C(1) << tc_gaps_of(trace, member->process)->excuse;
    }
}

static void compare_totals(const summaries *members, tc_judgement *judgement, tc_collectives *out) {
    uint32_t *totals = TC_NEW(uint32_t, members->count);
    for (size_t i = 0; i < members->count; i++) {
        totals[i] = TC_MIN(members->items[i].total, judgement->limit);
        judgement->whole = TC_MIN(judgement->whole, totals[i]);
    }
    const uint32_t usual = judgement->usual_total = tc_majority(totals, members->count);
    tc_disagreement uneven = {
        .comm = judgement->comm, .dispute = TC_OTHER_COUNT, .usual_total = usual};
    for (size_t i = 0; i < members->count; i++) {
        if (totals[i] == usual) continue;
        if (!uneven.odd_count++) uneven.odd_total = totals[i];
        uneven.operations =
            TC_MAX(uneven.operations, TC_MAX(totals[i], usual) - TC_MIN(totals[i], usual));
        TC_PUSH(out->odd_ranks, members->items[i].process);
    }
    judgement->is_uneven = uneven.odd_count;
    if (judgement->is_uneven) TC_PUSH(out->disagreements, uneven);
    tc_free(totals);
}

/* One member with no gap shows that nothing is hidden. Gaps at one place hide the same calls. */
static bool gaps_are_staggered(const tc_trace *trace, const summaries *members) {
    bool differ = false;
    for (const summary *m = members->items; m < members->items + members->count; m++) {
        if (trace->processes.items[m->process].collectives_sure_until == TC_FOREVER) return false;
        differ |= m->sure != members->items->sure;
    }
    return differ;
}

static tc_judgement judge(const tc_trace *trace, const summaries *members, tc_collectives *out) {
    enum { RECORDS_PER_BLOCK = 1 << 14, FEWEST_INSTANCES = 16 };
    const summary *first = members->items;
    tc_judgement judgement = {
        .comm = first->comm,
        .whole = first->total,
        .limit = TC_NONE,
        .block_size = (uint32_t)TC_MAX(RECORDS_PER_BLOCK / members->count, FEWEST_INSTANCES),
        .all_agree = true};
    for (size_t i = 1; i < members->count; i++)
        judgement.all_agree &=
            members->items[i].total == first->total && members->items[i].hash == first->hash;
    judgement.may_be_shifted = judgement.all_agree && gaps_are_staggered(trace, members);
    if (judgement.all_agree) return judgement;
    limit_to_sure_calls(trace, members, &judgement, out);
    compare_totals(members, &judgement, out);
    return judgement;
}

static int by_comm(const void *a, const void *b) {
    return TC_COMPARE(((const tc_judgement *)a)->comm, ((const tc_judgement *)b)->comm);
}

void tc_judge_sequences(const tc_trace *trace, tc_collectives *collectives,
                        tc_judgements *judgements) {
    summaries all = {0}, members = {0};
    size_t *starts = collect_summaries(trace, &all);
    for (size_t comm = 0; comm < trace->definitions.comms.count; comm++) {
        if (starts[comm] == starts[comm + 1]) continue;
        list_members(trace, &all.items[starts[comm]], starts[comm + 1] - starts[comm], &members,
                     &collectives->untraced_members);
        if (collectives->untraced_members.count > 2 * trace->processes.count)
            tc_sort_unique(&collectives->untraced_members);
        if (members.count) TC_PUSH(*judgements, judge(trace, &members, collectives));
    }
    tc_free(starts);
    TC_RELEASE(all);
    TC_RELEASE(members);
    TC_SHARE(*judgements);
    TC_SORT(*judgements, by_comm);
    TC_GATHER(collectives->untraced_members);
    tc_sort_unique(&collectives->untraced_members);
    collectives->excuses = tc_reduce_one(collectives->excuses, TC_ANY_BITS);
}
