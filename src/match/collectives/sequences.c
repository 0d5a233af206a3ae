/* Compares how many collectives each member of a communicator made, and whether they all agree. */
#include "match/collectives/sequences.h"

#include "base/workers.h"

typedef struct {
    uint32_t key; /* The worker that judges it, and then its communicator. */
    uint32_t comm, process;
    uint32_t total;
    uint32_t sure;          /* Its calls before the first gap, or record that was of no use. */
    uint32_t before_unseen; /* Those before the first collective call with no record. */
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

static uint32_t calls_until(const tc_run *run, uint64_t time) {
    size_t k = 0;
    TC_BISECT(k, run->count, time && tc_posted_at(tc_run_at(run, (uint32_t)k)) <= time);
    return (uint32_t)k;
}

static summary count_calls(const tc_trace *trace, const tc_unseen *unseen, const tc_run *run) {
    return (summary){run->to % tc_worker_count(),
                     run->to,
                     run->from,
                     run->count,
                     calls_until(run, trace->processes.items[run->from].collectives_sure_until),
                     calls_until(run, unseen[run->from].first_collective),
                     0};
}

static uint64_t hash_calls(const tc_run *run) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < run->count; i++) {
        const tc_record call = tc_run_at(run, i);
        /* A sum, so that no call waits for the hash of the one before. */
        hash +=
            tc_mix(tc_mix(i + UINT64_C(1)) + ((uint64_t)tc_peer_of(call) << 32 | tc_tag_of(call)));
    }
    return hash;
}

/* Brings each communicator's summaries to one worker. Returns where each one's begin. */
static size_t *collect_summaries(const tc_trace *trace, const tc_unseen *unseen,
                                 const tc_runs *runs, summaries *all) {
    summary *items = TC_SCRATCH(*all, runs->count);
#pragma omp parallel for schedule(guided)
    for (size_t r = 0; r < runs->count; r++) {
        items[r] = count_calls(trace, unseen, &runs->items[r]);
        items[r].hash = hash_calls(&runs->items[r]);
    }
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

static bool has_lost_count(const tc_trace *trace, uint32_t process) {
    return trace->processes.items[process].collectives_sure_until != TC_FOREVER;
}

static tc_excuse excuse_of(const tc_trace *trace, const tc_unseen *unseen, uint32_t process) {
    if (trace->processes.items[process].gap_count) return tc_gaps_of(trace, process)->excuse;
    return unseen[process].has_invalid_collective ? TC_EXCUSE_UNDEFINED_COMM : TC_EXCUSE_UNRECORDED;
}

static uint32_t sure_calls(const summary *member, const tc_judgement *judgement) {
    return judgement->counts_unseen ? TC_MIN(member->sure, member->before_unseen) : member->sure;
}

/* Mostly all members make a call with no record together, and then it shifts nothing. */
static bool unseen_calls_may_shift(const tc_unseen *unseen, const summaries *members,
                                   uint32_t longest) {
    bool all_have_one = true, together = true, one_is_short = false;
    for (const summary *m = members->items; m < members->items + members->count; m++) {
        const bool has_one = unseen[m->process].first_collective != TC_FOREVER;
        all_have_one &= has_one;
        together &= m->before_unseen == members->items->before_unseen;
        one_is_short |= has_one && m->total < longest;
    }
    return one_is_short || (all_have_one && !together);
}

/* Past the limit, those that are still sure can be compared among themselves. */
static void limit_to_sure_calls(const tc_trace *trace, const tc_unseen *unseen,
                                const summaries *members, tc_judgement *judgement,
                                tc_collectives *out) {
    uint32_t longest = 0, most_sure = 0;
    for (size_t i = 0; i < members->count; i++)
        longest = TC_MAX(longest, members->items[i].total);
    judgement->counts_unseen = unseen_calls_may_shift(unseen, members, longest);
    judgement->reach = 0;
    for (const summary *m = members->items; m < members->items + members->count; m++) {
        const uint32_t sure = sure_calls(m, judgement);
        judgement->reach = TC_MAX(judgement->reach, TC_MIN(sure, most_sure));
        most_sure = TC_MAX(most_sure, sure);
        const bool has_unseen =
            judgement->counts_unseen && unseen[m->process].first_collective != TC_FOREVER;
        if (!(has_unseen || has_lost_count(trace, m->process)) || sure >= longest) continue;
        const tc_excuse excuse = excuse_of(trace, unseen, m->process);
        if (sure < judgement->limit) judgement->limit = sure, judgement->excuse = excuse;
        out->excuses |= UINT64_C(1) << excuse;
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
    if (judgement->is_uneven) {
        TC_PUSH(out->disagreements, uneven);
        judgement->reach = judgement->whole + 1; /* The first call that only some members made. */
    }
    tc_free(totals);
}

/* One member with no gap shows that nothing is hidden. Gaps at one place hide the same calls. */
static void weigh_gaps(const tc_trace *trace, const tc_unseen *unseen, const summaries *members,
                       tc_judgement *judgement, tc_collectives *out) {
    const summary *least = members->items;
    bool differ = false;
    for (const summary *m = members->items; m < members->items + members->count; m++) {
        if (!has_lost_count(trace, m->process)) return;
        differ |= m->sure != members->items->sure;
        if (m->sure < least->sure) least = m;
    }
    judgement->limit = least->sure;
    judgement->excuse = excuse_of(trace, unseen, least->process);
    judgement->may_be_shifted = differ;
    if (differ) out->excuses |= UINT64_C(1) << judgement->excuse;
}

uint32_t tc_compared_calls(const tc_trace *trace, const tc_unseen *unseen,
                           const tc_judgement *judgement, const tc_run *run) {
    if (judgement->all_agree) return run->count;
    const summary member = count_calls(trace, unseen, run);
    return TC_MIN(sure_calls(&member, judgement), judgement->reach);
}

static tc_judgement judge(const tc_trace *trace, const tc_unseen *unseen, const summaries *members,
                          tc_collectives *out) {
    enum { RECORDS_PER_BLOCK = 1 << 14, FEWEST_INSTANCES = 16 };
    const summary *first = members->items;
    tc_judgement judgement = {
        .comm = first->comm,
        .whole = first->total,
        .limit = TC_NONE,
        .reach = first->total,
        .block_size = (uint32_t)TC_MAX(RECORDS_PER_BLOCK / members->count, FEWEST_INSTANCES),
        .all_agree = true};
    for (size_t i = 1; i < members->count; i++)
        judgement.all_agree &=
            members->items[i].total == first->total && members->items[i].hash == first->hash;
    if (judgement.all_agree) {
        weigh_gaps(trace, unseen, members, &judgement, out);
        return judgement;
    }
    if (trace->definitions.recorder->merges_groups) {
        judgement.limit = judgement.whole = judgement.reach = 0;
        judgement.excuse = TC_EXCUSE_UNRECORDED;
        out->excuses |= UINT64_C(1) << judgement.excuse;
        return judgement;
    }
    limit_to_sure_calls(trace, unseen, members, &judgement, out);
    compare_totals(members, &judgement, out);
    return judgement;
}

static int by_comm(const void *a, const void *b) {
    return TC_COMPARE(((const tc_judgement *)a)->comm, ((const tc_judgement *)b)->comm);
}

void tc_judge_sequences(const tc_trace *trace, const tc_unseen *unseen, const tc_runs *runs,
                        tc_collectives *collectives, tc_judgements *judgements) {
    summaries all = {0}, members = {0};
    size_t *starts = collect_summaries(trace, unseen, runs, &all);
    for (size_t comm = 0; comm < trace->definitions.comms.count; comm++) {
        if (starts[comm] == starts[comm + 1]) continue;
        list_members(trace, &all.items[starts[comm]], starts[comm + 1] - starts[comm], &members,
                     &collectives->untraced_members);
        if (collectives->untraced_members.count > 2 * trace->processes.count)
            tc_sort_unique(&collectives->untraced_members);
        if (members.count) TC_PUSH(*judgements, judge(trace, unseen, &members, collectives));
    }
    tc_free(starts);
    TC_RELEASE(all);
    TC_RELEASE(members);
    TC_SHARE(*judgements);
    TC_SORT(*judgements, by_comm);
    TC_GATHER(collectives->untraced_members);
    tc_sort_unique(&collectives->untraced_members);
}
