/* Brings each receiver its sends, and matches the receivers in parallel. */
#include "match/messages/pairs.h"

#include "base/workers.h"
#include "match/delivery.h"
#include "match/messages/junk_lengths.h"
#include "match/messages/receiver.h"

#include <string.h>

static void number_sends(tc_run *runs, size_t count) {
    uint64_t total = 0;
    for (size_t r = 0; r < count; total += runs[r++].count)
        runs[r].offset = (uint32_t)total;
    if (count) tc_require_record_count(runs->to, total);
    for (size_t r = 0; r < count; r++)
        runs[r].total = (uint32_t)total;
}

/* They are listed by receiver at once. Where all send to all, a second copy to sort them would
 * take half as much memory as the records. */
static void list_own_runs(const tc_trace *trace, tc_runs *runs) {
    size_t *next = TC_NEW(size_t, trace->processes.count + 1);
    for (uint32_t p = 0; p < trace->own_count; p++)
        for (size_t r = 0; r < trace->activities[p].send_runs.count; r++)
            next[trace->activities[p].send_runs.items[r].key + 1]++;
    for (size_t p = 0; p < trace->processes.count; p++)
        next[p + 1] += next[p];
    tc_run *items = TC_SCRATCH(*runs, next[trace->processes.count]);
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const tc_activity *activity = &trace->activities[p];
        for (size_t r = 0; r < activity->send_runs.count; r++) {
            const tc_slice slice = activity->send_runs.items[r];
            items[next[slice.key]++] = tc_run_of(&activity->sends, trace->own_first + p, slice);
        }
    }
    tc_free(next);
}

static void fill_inboxes(const tc_trace *trace, tc_pairs *pairs) {
    list_own_runs(trace, &pairs->runs);
    tc_deliver(trace, &pairs->runs, tc_to_owner, &pairs->arena);
    size_t *starts = tc_group_by_key(pairs->runs.items, pairs->runs.count, sizeof(tc_run),
                                     trace->own_first + trace->own_count);
    pairs->inbox_count = trace->own_count;
    pairs->inboxes = TC_ARENA_NEW(&pairs->arena, tc_inbox, trace->own_count);
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const size_t *start = &starts[trace->own_first + p];
        number_sends(pairs->runs.items + start[0], start[1] - start[0]);
        pairs->inboxes[p] = (tc_inbox){.receiver = trace->own_first + p,
                                       .runs = pairs->runs.items + start[0],
                                       .run_count = (uint32_t)(start[1] - start[0]),
                                       .receives = &trace->activities[p].receives};
    }
    tc_free(starts);
}

enum { TOTAL_COUNT = sizeof(tc_match_totals) / sizeof(uint64_t) };

static void add_totals(uint64_t *sums, const tc_match_totals *totals) {
    uint64_t own[TOTAL_COUNT];
    memcpy(own, totals, sizeof own);
    for (size_t i = 0; i < TOTAL_COUNT; i++) {
#pragma omp atomic
        sums[i] += own[i];
    }
}

void tc_match_messages(const tc_trace *trace, uint64_t tolerance, tc_pairs *pairs) {
    *pairs = (tc_pairs){0};
    fill_inboxes(trace, pairs);
    uint64_t sums[TOTAL_COUNT] = {0};
    tc_unseen *unseen = tc_find_unseen(trace);
#pragma omp parallel
    {
        tc_arena arena = {0};
        tc_match_totals totals = {0};
        tc_receiver_matcher *matcher = tc_receiver_matcher_new(trace, unseen, tolerance, &arena);
#pragma omp for schedule(dynamic) nowait
        for (uint32_t p = 0; p < trace->own_count; p++) {
            tc_inbox inbox = pairs->inboxes[p]; /* Other threads are writing its neighbours. */
            tc_match_receiver(matcher, &inbox, &totals);
            pairs->inboxes[p] = inbox;
        }
        tc_receiver_matcher_free(matcher);
        tc_arena_merge(&pairs->arena, &arena);
        add_totals(sums, &totals);
    }
    tc_free(unseen);
    tc_reduce(sums, TOTAL_COUNT, TC_SUM);
    memcpy(&pairs->totals, sums, sizeof sums);
    tc_find_near_misses(trace, pairs->inboxes, &pairs->totals, &pairs->arena, &pairs->near_misses);
    pairs->lengths_are_junk =
        tc_lengths_are_junk(pairs->inboxes, pairs->inbox_count, &pairs->totals);
}

void tc_pairs_free(tc_pairs *pairs) {
    tc_near_misses_free(&pairs->near_misses);
    TC_RELEASE(pairs->runs);
    tc_arena_free(&pairs->arena);
}
