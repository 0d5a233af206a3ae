/* One pass over the pairs and instances finds what is early, and who waits. A call may wait for
 * several things, so the process that waited sums its waits up afterwards. */
#include "timing/timing.h"

#include "base/workers.h"

#include "timing/clocks.h"
#include "timing/instances.h"
#include "timing/pairs.h"

#include <string.h>

/* One per thread. */
typedef struct {
    tc_pair_timer pairs;
    uint64_t early_collectives, worst;
    TC_ARRAY(uint64_t) waits;
} timer;

static void time_block(timer *t, size_t index, tc_timing *timing) {
    const tc_block *block = &t->pairs.replay->collectives->blocks.items[index];
    uint64_t *waits = TC_SCRATCH(t->waits, block->member_count);
    memset(waits, 0, block->member_count * sizeof *waits);
    const tc_instance_timer how = {t->pairs.clocks, t->pairs.found,
                                   .blocking = timing->waits ? NULL : waits};
    for (uint32_t k = 0; k < block->count; k++) {
        const uint64_t early = tc_time_instance(t->pairs.replay, block, k, &how);
        if (!early || t->pairs.clocks) continue;
        t->early_collectives++;
        t->worst = TC_MAX(t->worst, early);
        timing->block_is_early[index] = true;
    }
    for (uint32_t m = 0; m < block->member_count; m++) {
#pragma omp atomic
        timing->collective_wait[block->members[m].from] += waits[m];
    }
}

static void time_all(timer *t, int64_t *latencies, tc_timing *timing) {
    const tc_pairs *pairs = t->pairs.replay->pairs;
#pragma omp for schedule(dynamic) nowait
    for (uint32_t p = 0; p < pairs->inbox_count; p++) {
        const tc_inbox *inbox = &pairs->inboxes[p];
        const uint64_t early_before = t->pairs.early;
        tc_time_inbox(&t->pairs, inbox,
                      latencies ? latencies + (inbox->runs - pairs->runs.items) : NULL);
        timing->inbox_is_early[p] |= t->pairs.early > early_before;
    }
#pragma omp for schedule(dynamic) nowait
    for (size_t b = 0; b < t->pairs.replay->collectives->blocks.count; b++)
        time_block(t, b, timing);
#pragma omp critical(tc_timing_totals)
    {
        timing->early_pairs += t->pairs.early;
        timing->early_and_mismatched += t->pairs.early_and_mismatched;
        timing->early_collectives += t->early_collectives;
        timing->worst = TC_MAX(timing->worst, TC_MAX(t->worst, t->pairs.worst));
    }
}

static void sum_all(const tc_replay *replay, const tc_wait_lengths *lengths, tc_found_waits *found,
                    tc_timing *timing) {
    const tc_trace *trace = replay->trace;
    const bool has_pairs = replay->pairs->totals.matched;
    tc_waits_by_step by_step = {0};
#pragma omp for schedule(dynamic) nowait
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const uint32_t process = trace->own_first + p;
        uint64_t ticks[TC_WAIT_KINDS] = {0};
        if (timing->waits)
            tc_settle_waits(trace, found, process, &by_step, ticks, &timing->waits[p]);
        else if (has_pairs || tc_count_found_waits(found, process))
            tc_sum_waits(trace, lengths, found, process, ticks);
        timing->late_sender[process] = ticks[TC_LATE_SENDER];
        timing->late_receiver[process] = ticks[TC_LATE_RECEIVER];
        timing->collective_wait[process] += ticks[TC_COLLECTIVE_WAIT];
    }
    TC_RELEASE(by_step.waits);
    TC_RELEASE(by_step.has_wait);
}

static void measure(const tc_replay *replay, const tc_clocks *clocks, int64_t *latencies,
                    tc_timing *timing) {
    const tc_trace *trace = replay->trace;
    uint64_t *sums[] = {timing->late_sender, timing->late_receiver, timing->collective_wait};
    for (size_t i = 0; i < TC_LENGTH(sums); i++)
        memset(sums[i], 0, trace->processes.count * sizeof(uint64_t));
    tc_found_waits found = tc_found_waits_new(trace);
    tc_wait_lengths lengths = timing->waits
                                  ? (tc_wait_lengths){0}
                                  : tc_wait_lengths_new(trace, clocks && !clocks->offsets);
#pragma omp parallel
    {
        timer t = {.pairs = {replay, clocks, lengths, tc_own_wait_lists(&found),
                             .run_from = TC_NEW(const tc_run *, found.processes)}};
        time_all(&t, latencies, timing);
        tc_pair_timer_free(&t.pairs);
        TC_RELEASE(t.waits);
    }
    tc_deliver_waits(trace, &found);
#pragma omp parallel
    sum_all(replay, &lengths, &found, timing);
    tc_free(found.lists);
    tc_wait_lengths_free(&lengths);
    for (size_t i = 0; i < TC_LENGTH(sums); i++)
        tc_reduce(sums[i], trace->processes.count, TC_SUM);
    for (size_t p = 0; p < trace->processes.count; p++)
        timing->late_sender[p] += trace->processes.items[p].call_times.probe_ticks;
}

void tc_measure_waiting(const tc_replay *replay, const tc_clocks *clocks, tc_timing *timing) {
    assert(clocks);
    measure(replay, clocks, NULL, timing);
}

void tc_analyze_timing(const tc_replay *replay, uint64_t tolerance, bool keeps_waits,
                       tc_timing *timing) {
    const size_t processes = replay->trace->processes.count;
    *timing = (tc_timing){.inbox_is_early = TC_NEW(bool, replay->pairs->inbox_count),
                          .block_is_early = TC_NEW(bool, replay->collectives->blocks.count),
                          .offsets = TC_NEW(int64_t, processes),
                          .late_sender = TC_NEW(uint64_t, processes),
                          .late_receiver = TC_NEW(uint64_t, processes),
                          .collective_wait = TC_NEW(uint64_t, processes)};
    if (keeps_waits) {
        timing->wait_list_count = replay->pairs->inbox_count;
        timing->waits = TC_NEW(tc_waitings, timing->wait_list_count);
    }
    int64_t *latencies = TC_NEW(int64_t, replay->pairs->runs.count);
    measure(replay, NULL, latencies, timing);
    timing->early_pairs = tc_reduce_one(timing->early_pairs, TC_SUM);
    timing->early_and_mismatched = tc_reduce_one(timing->early_and_mismatched, TC_SUM);
    timing->early_collectives = tc_reduce_one(timing->early_collectives, TC_SUM);
    timing->worst = tc_reduce_one(timing->worst, TC_GREATEST);
    if (timing->worst && !replay->trace->definitions.guessed)
        tc_explain_clocks(replay, latencies, tolerance, timing);
    tc_free(latencies);
    if (!tc_offsets_count(timing, tolerance)) return;
    const tc_clocks shifted = tc_shifted_clocks(timing->offsets, processes);
    tc_measure_waiting(replay, &shifted, timing);
}

void tc_timing_free(tc_timing *timing) {
    tc_free(timing->inbox_is_early);
    tc_free(timing->block_is_early);
    tc_free(timing->offsets);
    tc_free(timing->late_sender);
    tc_free(timing->late_receiver);
    tc_free(timing->collective_wait);
    for (uint32_t p = 0; p < timing->wait_list_count; p++)
        TC_RELEASE(timing->waits[p]);
    tc_free(timing->waits);
    TC_RELEASE(timing->drifting);
}
