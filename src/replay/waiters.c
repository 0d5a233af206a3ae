/* Finds the records that wait at given nodes. The graph does not hold them, so each worker looks
 * through its own. */
#include "base/workers.h"
#include "replay/waits.h"

typedef struct {
    uint64_t *bits;
    uint32_t *before; /* By word: the nodes in the words before it. */
    uint32_t count;
} node_set;

/* Gives every worker the set of worker 0's nodes. */
static node_set share_nodes(const tc_replay *replay, const tc_vertex *nodes, size_t count) {
    const size_t words = replay->vertex_count / 64 + 1;
    node_set set = {TC_NEW(uint64_t, words), TC_NEW(uint32_t, words), 0};
    for (size_t i = 0; i < count; i++)
        set.bits[nodes[i] / 64] |= UINT64_C(1) << nodes[i] % 64;
    tc_reduce(set.bits, words, TC_ANY_BITS);
    for (size_t word = 0; word < words; word++) {
        set.before[word] = set.count;
        set.count += (uint32_t)__builtin_popcountll(set.bits[word]);
    }
    return set;
}

static uint32_t place_in(const node_set *set, tc_vertex node) {
    const uint64_t lower = (UINT64_C(1) << node % 64) - 1;
    return set->before[node / 64] + (uint32_t)__builtin_popcountll(set->bits[node / 64] & lower);
}

typedef struct {
    uint32_t node;
    tc_event_kind kind;
    tc_record *record, *partner;
} waiter;

typedef TC_ARRAY(waiter) waiters;

static void consider(const node_set *set, uint32_t base, waiter candidate, waiters *found) {
    const tc_record *record = candidate.record;
    if (record->done == TC_NONE) return;
    candidate.node = base + record->done;
    if (set->bits[candidate.node / 64] >> candidate.node % 64 & 1) TC_PUSH(*found, candidate);
}

static waiters find_waiters(const tc_replay *replay, const node_set *set) {
    waiters all = {0};
#pragma omp parallel
    {
        waiters own = {0};
#pragma omp for schedule(dynamic) nowait
        for (uint32_t p = 0; p < replay->pairs->inbox_count; p++) {
            const tc_inbox *inbox = &replay->pairs->inboxes[p];
            const uint32_t base = replay->first_node[replay->trace->own_first + p];
            for (uint32_t i = 0; i < inbox->receive_count; i++) {
                tc_record *send = inbox->sends[i], *receive = &inbox->receives[i];
                if (!send) continue;
                consider(set, base, (waiter){0, TC_RECEIVE_EVENT, receive, send}, &own);
                consider(set, replay->first_node[receive->peer],
                         (waiter){0, TC_SEND_EVENT, send, receive}, &own);
            }
        }
#pragma omp for schedule(guided) nowait
        for (size_t r = 0; r < replay->collectives->runs.count; r++) {
            const tc_run *run = &replay->collectives->runs.items[r];
            for (uint32_t k = 0; k < run->count; k++)
                consider(set, replay->first_node[run->from],
                         (waiter){0, TC_COLLECTIVE_EVENT, &run->records[k], NULL}, &own);
        }
#pragma omp critical(tc_waiters)
        TC_APPEND(all, own.items, own.count);
        TC_RELEASE(own);
    }
    return all;
}

static void take_out(tc_record *record) {
    record->marks |= TC_ON_CYCLE;
    tc_forget_wait(record);
}

void tc_take_cycles_out(const tc_replay *replay, const tc_cycles *cycles) {
    const node_set set = share_nodes(replay, cycles->vertices.items, cycles->vertices.count);
    waiters found = find_waiters(replay, &set);
    for (size_t i = 0; i < found.count; i++) {
        take_out(found.items[i].record);
        if (found.items[i].partner) take_out(found.items[i].partner);
    }
    TC_RELEASE(found);
    tc_free(set.bits);
    tc_free(set.before);
}

typedef struct {
    uint32_t place;
    tc_wait wait;
} described;

/* Of a collective, only a barrier or an all-to-all operation is sure to wait for any one member. */
static tc_wait wait_of(const waiter *found) {
    const tc_pattern pattern = tc_collective_pattern(found->record->tag);
    const bool waits_for_any =
        found->kind != TC_COLLECTIVE_EVENT || pattern == TC_ALL_WAIT || pattern == TC_ALL_TO_ALL;
    return (tc_wait){tc_event_of(found->record, found->kind),
                     found->record->flags & TC_MUST_WAIT && waits_for_any};
}

tc_wait *tc_describe_nodes(const tc_replay *replay, const tc_vertex *nodes, size_t count) {
    const node_set set = share_nodes(replay, nodes, count);
    waiters found = find_waiters(replay, &set);
    TC_ARRAY(described) list = {0};
    described *own = TC_SCRATCH(list, found.count);
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < found.count; i++)
        own[i] = (described){place_in(&set, found.items[i].node), wait_of(&found.items[i])};
    TC_RELEASE(found);
    TC_GATHER(list);
    uint32_t *index_at = TC_NEW(uint32_t, set.count);
    for (size_t i = 0; i < list.count; i++)
        index_at[list.items[i].place] = (uint32_t)i;
    tc_wait *waits = TC_NEW(tc_wait, count);
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < count; i++)
        waits[i] = list.items[index_at[place_in(&set, nodes[i])]].wait;
    TC_RELEASE(list);
    tc_free(index_at);
    tc_free(set.bits);
    tc_free(set.before);
    return waits;
}
