#include "replay/waiters.h"

#include "base/workers.h"
#include "replay/waits.h"

typedef struct {
    uint64_t *bits;
    size_t *before; /* By word: the vertices in the words before it. */
    size_t count;
} vertex_set;

/* Gives every worker the set of worker 0's vertices. */
static vertex_set share_vertices(const tc_replay *replay, const tc_vertex *vertices, size_t count) {
    const size_t words = replay->vertex_count / 64 + 1;
    vertex_set set = {TC_NEW(uint64_t, words), TC_NEW(size_t, words), 0};
    for (size_t i = 0; i < count; i++)
        tc_add_vertex(set.bits, vertices[i]);
    tc_reduce(set.bits, words, TC_ANY_BITS);
    for (size_t word = 0; word < words; word++) {
        set.before[word] = set.count;
        set.count += (size_t)__builtin_popcountll(set.bits[word]);
    }
    return set;
}

static size_t place_in(const vertex_set *set, tc_vertex vertex) {
    const uint64_t lower = (UINT64_C(1) << vertex % 64) - 1;
    return set->before[vertex / 64] + (size_t)__builtin_popcountll(set->bits[vertex / 64] & lower);
}

static void free_set(vertex_set *set) {
    tc_free(set->bits);
    tc_free(set->before);
}

typedef struct {
    tc_vertex vertex, partner; /* A partner that never completes is TC_NO_WAIT. */
    tc_record record;
    bool is_guaranteed;
    const tc_remark *probe; /* If that is what waits. `record` is then its receive. */
} waiter;

typedef TC_ARRAY(waiter) waiters;

static tc_vertex vertex_of(const tc_replay *replay, uint32_t process, tc_record record) {
    return tc_step_of(record) == TC_NONE ? TC_NO_WAIT
                                         : replay->first_vertex[process] + tc_step_of(record);
}

static bool holds(const vertex_set *set, tc_vertex vertex) {
    return tc_has_vertex(set->bits, vertex);
}

static void look_in_inbox(const tc_replay *replay, const vertex_set *set, const tc_inbox *inbox,
                          const tc_run **run_from, waiters *found) {
    tc_index_runs(inbox, run_from);
    for (uint32_t i = 0; i < inbox->receives->count; i++) {
        if (!inbox->partners[i]) continue;
        const tc_record receive = tc_receive_in(inbox, i);
        const tc_run *run = run_from[tc_peer_of(receive)];
        const uint32_t k = inbox->partners[i] - 1;
        const tc_vertex of_receive = vertex_of(replay, inbox->receiver, receive),
                        of_send = vertex_of(replay, run->from, tc_run_at(run, k));
        if (holds(set, of_receive))
            TC_PUSH(*found,
                    (waiter){of_receive, of_send, receive,
                             .is_guaranteed = tc_receive_waits(replay, inbox, i) & TC_MUST_WAIT});
        if (holds(set, of_send))
            TC_PUSH(*found,
                    (waiter){of_send, of_receive, tc_run_at(run, k),
                             .is_guaranteed = tc_send_waits(replay, inbox, run, k) & TC_MUST_WAIT});
    }
    const tc_probes *probes = tc_probes_of(replay, inbox);
    for (size_t i = 0; i < probes->count; i++) {
        const tc_probe *probe = &probes->items[i];
        const tc_vertex vertex = replay->first_vertex[inbox->receiver] + probe->remark->step;
        if (!holds(set, vertex)) continue;
        const tc_record receive = tc_receive_in(inbox, probe->receive);
        TC_PUSH(*found, (waiter){vertex, vertex_of(replay, inbox->receiver, receive), receive, true,
                                 probe->remark});
    }
}

/* Only a barrier or an all-to-all operation is sure to wait for any one member. */
static void look_in_block(const tc_replay *replay, const vertex_set *set, const tc_block *block,
                          waiters *found) {
    for (const tc_run *member = block->members; member < block->members + block->member_count;
         member++)
        for (uint32_t k = 0; k < block->count; k++) {
            const tc_record call = tc_run_at(member, k);
            const tc_vertex vertex = vertex_of(replay, member->from, call);
            if (!holds(set, vertex)) continue;
            const tc_pattern pattern = tc_pattern_of(block, k);
            TC_PUSH(*found, (waiter){vertex, TC_NO_WAIT, call,
                                     .is_guaranteed =
                                         (pattern == TC_ALL_WAIT || pattern == TC_ALL_TO_ALL) &&
                                         tc_member_waits(replay, pattern, member->from, call) &
                                             TC_MUST_WAIT});
        }
}

static waiters find_waiters(const tc_replay *replay, const vertex_set *set) {
    waiters all = {0};
#pragma omp parallel
    {
        waiters own = {0};
        const tc_run **run_from = TC_NEW(const tc_run *, replay->trace->processes.count);
#pragma omp for schedule(dynamic) nowait
        for (uint32_t p = 0; p < replay->pairs->inbox_count; p++)
            look_in_inbox(replay, set, &replay->pairs->inboxes[p], run_from, &own);
#pragma omp for schedule(dynamic) nowait
        for (size_t b = 0; b < replay->collectives->blocks.count; b++)
            look_in_block(replay, set, &replay->collectives->blocks.items[b], &own);
#pragma omp critical(tc_waiters)
        TC_APPEND(all, own.items, own.count);
        TC_RELEASE(own);
        tc_free(run_from);
    }
    return all;
}

void tc_mark_causal_cycles(tc_replay *replay) {
    const tc_vertices *vertices = &replay->causal.list.vertices;
    vertex_set set = share_vertices(replay, vertices->items, vertices->count);
    waiters found = find_waiters(replay, &set);
    replay->on_causal_cycle = TC_ARENA_NEW(&replay->arena, uint64_t, replay->vertex_count / 64 + 1);
    for (size_t i = 0; i < found.count; i++) {
        tc_add_vertex(replay->on_causal_cycle, found.items[i].vertex);
        tc_add_vertex(replay->on_causal_cycle, found.items[i].partner);
    }
    TC_RELEASE(found);
    free_set(&set);
}

typedef struct {
    size_t place;
    tc_wait wait;
} described;

/* Gives worker 0 what waits at each of its vertices, in their order. */
static tc_wait *describe_vertices(tc_replay *replay, tc_paths *paths, const tc_vertices *vertices) {
    vertex_set set = share_vertices(replay, vertices->items, vertices->count);
    waiters found = find_waiters(replay, &set);
    TC_ARRAY(described) list = {0};
    described *own = TC_SCRATCH(list, found.count);
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < found.count; i++)
        own[i] = (described){place_in(&set, found.items[i].vertex),
                             {found.items[i].probe ? found.items[i].probe->event
                                                   : tc_event_of(found.items[i].record),
                              found.items[i].is_guaranteed}};
    TC_RELEASE(found);
    TC_GATHER(list);
    tc_path_references references = {0};
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].wait.event.path > paths->mask)
            TC_PUSH(references, &list.items[i].wait.event.path);
    tc_paths_import(paths, &references);
    size_t *index_at = TC_NEW(size_t, set.count);
    for (size_t i = 0; i < list.count; i++)
        index_at[list.items[i].place] = i;
    tc_wait *waits = TC_ARENA_NEW(&replay->arena, tc_wait, vertices->count);
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < vertices->count; i++)
        waits[i] = list.items[index_at[place_in(&set, vertices->items[i])]].wait;
    TC_RELEASE(list);
    tc_free(index_at);
    free_set(&set);
    return waits;
}

static bool comes_before(const tc_trace *trace, const tc_event *a, const tc_event *b) {
    const tc_location *locations = trace->definitions.locations.items;
    return a->location == b->location ? a->number < b->number
                                      : locations[a->location].id < locations[b->location].id;
}

/* Lists the vertices of the first cycle that begins at each call site. */
static void choose_cycles(tc_replay *replay, tc_found_cycles *found, tc_vertices *chosen) {
    const tc_cycles *cycles = &found->list;
    found->first_wait = TC_ARENA_NEW(&replay->arena, size_t, cycles->ends.count);
    tc_map sites = {0};
    TC_ARRAY(size_t) firsts = {0};
    for (size_t c = 0; c < cycles->ends.count; c++) {
        const tc_event *head = &found->heads[c].event;
        const uint32_t site = tc_map_number(&sites, head->path, head->comm);
        found->first_wait[c] = SIZE_MAX;
        if (site >= firsts.count) TC_PUSH(firsts, c);
        if (comes_before(replay->trace, head, &found->heads[firsts.items[site]].event))
            firsts.items[site] = c;
    }
    for (size_t site = 0; site < firsts.count; site++) {
        const size_t c = firsts.items[site];
        found->first_wait[c] = chosen->count;
        TC_APPEND(*chosen, &cycles->vertices.items[tc_cycle_begin(cycles, c)],
                  tc_cycle_length(cycles, c));
    }
    tc_map_free(&sites);
    TC_RELEASE(firsts);
}

void tc_describe_cycles(tc_replay *replay, tc_paths *paths, tc_found_cycles *found) {
    const tc_cycles *cycles = &found->list;
    tc_vertices vertices = {0};
    for (size_t c = 0; c < cycles->ends.count; c++)
        TC_PUSH(vertices, cycles->vertices.items[tc_cycle_begin(cycles, c)]);
    found->heads = describe_vertices(replay, paths, &vertices);
    vertices.count = 0;
    choose_cycles(replay, found, &vertices);
    found->waits = describe_vertices(replay, paths, &vertices);
    found->wait_count = vertices.count;
    TC_RELEASE(vertices);
}
