/* One pass over the pairs and instances finds what is early and sums the waiting. */
#include "timing/timing.h"

#include "base/workers.h"
#include "timing/clocks.h"
#include "timing/instances.h"

#include <string.h>

typedef struct {
    uint64_t entered, wait;
    uint32_t location;
} late_call;

/* One per thread. */
typedef struct {
    const tc_replay *replay;
    const int64_t *offsets; /* NULL in the first pass, which alone looks for early records. */
    uint64_t early_pairs, early_and_mismatched, early_collectives, worst;
    const tc_run **run_from; /* By sender. */
    TC_ARRAY(late_call) late;
    TC_ARRAY(uint64_t) waits;
} timer;

static bool time_block(timer *t, const tc_block *block, uint64_t *collective_wait) {
    uint64_t *waits = TC_SCRATCH(t->waits, block->member_count);
    memset(waits, 0, block->member_count * sizeof *waits);
    const uint64_t early_before = t->early_collectives;
    for (uint32_t k = 0; k < block->count; k++) {
        const uint64_t early = tc_time_instance(
            t->replay, block, k, &(tc_instance_timer){.offsets = t->offsets, .waits = waits});
        if (t->offsets) continue;
        t->early_collectives += early > 0;
        t->worst = TC_MAX(t->worst, early);
    }
    for (uint32_t m = 0; m < block->member_count; m++) {
#pragma omp atomic
        collective_wait[block->members[m].from] += waits[m];
    }
    return t->early_collectives > early_before;
}

static int by_call(const void *a, const void *b) {
    const late_call *x = a, *y = b;
    return x->entered != y->entered ? TC_COMPARE(x->entered, y->entered)
                                    : TC_COMPARE(x->location, y->location);
}

/* A call that completes several receives waits once, for the last of their sends. */
static uint64_t sum_late_calls(timer *t) {
    TC_SORT(t->late, by_call);
    uint64_t total = 0, longest = 0;
    for (size_t i = 0; i < t->late.count; i++) {
        if (i && by_call(&t->late.items[i - 1], &t->late.items[i])) {
            total += longest;
            longest = 0;
        }
        longest = TC_MAX(longest, t->late.items[i].wait);
    }
    t->late.count = 0;
    return total + longest;
}

static TC_INLINE void note_late(timer *t, late_call call) {
    if (t->late.count && !by_call(&TC_LAST(t->late), &call))
        TC_LAST(t->late).wait = TC_MAX(TC_LAST(t->late).wait, call.wait);
    else
        TC_PUSH(t->late, call);
}

/* `latencies` gets the least latency of each of the inbox's runs. Returns the late-sender time. */
static uint64_t time_inbox(timer *t, const tc_inbox *inbox, int64_t *latencies) {
    tc_index_runs(inbox, t->run_from);
    for (uint32_t r = 0; r < inbox->run_count; r++)
        latencies[r] = TC_NO_LATENCY;
    uint64_t alone = 0;
    for (uint32_t i = 0; i < inbox->receives->count; i++) {
        if (!inbox->partners[i]) continue;
        const tc_record receive = tc_receive_in(inbox, i);
        const tc_run *run = t->run_from[tc_peer_of(receive)];
        const tc_record send = tc_run_at(run, inbox->partners[i] - 1);
        tc_prefetch_after(send);
        const uint64_t began = tc_wait_began_at(receive), completed = tc_completed_at(receive);
        const int64_t latency = tc_difference(completed, tc_started_at(send));
        const int64_t offset = t->offsets ? t->offsets[run->from] - t->offsets[inbox->receiver] : 0;
        const uint64_t wait =
            tc_wait_within(began, completed, tc_difference(tc_posted_at(send), began) + offset);
        if (tc_ending_of(receive) == TC_ENDS_IN_OWN_CALL)
            alone += wait;
        else
            note_late(t, (late_call){began, wait, tc_completion_location(receive)});
        if (t->offsets || tc_is_on_causal_cycle(t->replay, inbox->receiver, receive)) continue;
        int64_t *least = &latencies[run - inbox->runs];
        if (latency < *least) *least = latency; /* Seldom, since other threads write beside it. */
        if (latency >= 0) continue;
        t->early_pairs++;
        t->early_and_mismatched += tc_lengths_differ(send, receive);
        t->worst = TC_MAX(t->worst, (uint64_t)-latency);
    }
    return alone + sum_late_calls(t);
}

static void time_all(const tc_replay *replay, const int64_t *offsets, int64_t *latencies,
                     tc_timing *timing) {
    const tc_pairs *pairs = replay->pairs;
    const tc_collectives *collectives = replay->collectives;
    const size_t processes = replay->trace->processes.count;
    memset(timing->late_sender, 0, processes * sizeof(uint64_t));
    memset(timing->collective_wait, 0, processes * sizeof(uint64_t));
#pragma omp parallel
    {
        timer t = {replay, offsets, .run_from = TC_NEW(const tc_run *, processes)};
#pragma omp for schedule(dynamic) nowait
        for (uint32_t p = 0; p < pairs->inbox_count; p++) {
            const tc_inbox *inbox = &pairs->inboxes[p];
            const uint64_t early_before = t.early_pairs;
            timing->late_sender[inbox->receiver] =
                time_inbox(&t, inbox, latencies + (inbox->runs - pairs->runs.items));
            timing->inbox_is_early[p] |= t.early_pairs > early_before;
        }
#pragma omp for schedule(dynamic) nowait
        for (size_t b = 0; b < collectives->blocks.count; b++)
            timing->block_is_early[b] |=
                time_block(&t, &collectives->blocks.items[b], timing->collective_wait);
#pragma omp critical(tc_timing_totals)
        {
            timing->early_pairs += t.early_pairs;
            timing->early_and_mismatched += t.early_and_mismatched;
            timing->early_collectives += t.early_collectives;
            timing->worst = TC_MAX(timing->worst, t.worst);
        }
        tc_free(t.run_from);
        TC_RELEASE(t.late);
        TC_RELEASE(t.waits);
    }
    tc_reduce(timing->late_sender, processes, TC_SUM);
    tc_reduce(timing->collective_wait, processes, TC_SUM);
}

void tc_analyze_timing(const tc_replay *replay, uint64_t tolerance, tc_timing *timing) {
    const size_t processes = replay->trace->processes.count;
    *timing = (tc_timing){.inbox_is_early = TC_NEW(bool, replay->pairs->inbox_count),
                          .block_is_early = TC_NEW(bool, replay->collectives->blocks.count),
                          .offsets = TC_NEW(int64_t, processes),
                          .late_sender = TC_NEW(uint64_t, processes),
                          .collective_wait = TC_NEW(uint64_t, processes)};
    int64_t *latencies = TC_NEW(int64_t, replay->pairs->runs.count);
    time_all(replay, NULL, latencies, timing);
    timing->early_pairs = tc_reduce_one(timing->early_pairs, TC_SUM);
    timing->early_and_mismatched = tc_reduce_one(timing->early_and_mismatched, TC_SUM);
    timing->early_collectives = tc_reduce_one(timing->early_collectives, TC_SUM);
    timing->worst = tc_reduce_one(timing->worst, TC_GREATEST);
    if (timing->worst && !replay->trace->definitions.guessed)
        tc_explain_clocks(replay, latencies, tolerance, timing);
    if (timing->fault == TC_CLOCK_OFFSET && timing->worst > tolerance)
        time_all(replay, timing->offsets, latencies, timing);
    tc_free(latencies);
}

void tc_timing_free(tc_timing *timing) {
    tc_free(timing->inbox_is_early);
    tc_free(timing->block_is_early);
    tc_free(timing->offsets);
    tc_free(timing->late_sender);
    tc_free(timing->collective_wait);
    TC_RELEASE(timing->drifting);
}
