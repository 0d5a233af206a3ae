/* One pass over the pairs and instances finds what is early and sums the waiting. */
#include "timing/timing.h"

#include "base/workers.h"
#include "timing/clocks.h"

#include <string.h>

static int64_t offset_of(const int64_t *offsets, uint32_t process) {
    return offsets ? offsets[process] : 0;
}

uint64_t tc_instance_earliness(const tc_block *block, uint32_t k, const int64_t *offsets,
                               tc_early_visitor *visit, void *context) {
    const uint64_t origin = block->members->records[k].time;
    const bool is_prefix = tc_is_prefix(block, k);
    int64_t worst = 0;
    for (uint32_t s = 0; block->is_certain && s < tc_side_count(block); s++) {
        const tc_side side = tc_side_of(block, s);
        const tc_record *last = NULL;
        int64_t last_entered = INT64_MIN;
        for (uint32_t m = side.begin, giver = side.giver_begin; m < side.end; m++) {
            for (; giver < (is_prefix ? m : side.giver_end); giver++) {
                const tc_run *run = tc_member_of(block, giver, is_prefix);
                const int64_t entered = tc_difference(tc_entered(&run->records[k]), origin) +
                                        offset_of(offsets, run->from);
                if (!(run->records[k].flags & TC_GIVES) || entered <= last_entered) continue;
                last = &run->records[k];
                last_entered = entered;
            }
            const tc_run *run = tc_member_of(block, m, is_prefix);
            const tc_record *call = &run->records[k];
            const int64_t left = tc_difference(call->time, origin) + offset_of(offsets, run->from);
            if (left >= last_entered || !(call->flags & TC_MUST_WAIT) || call == last) continue;
            worst = TC_MAX(worst, last_entered - left);
            if (visit) visit(context, call, last);
        }
    }
    return (uint64_t)worst;
}

/* No wait is longer than its call. */
static inline uint64_t wait_within(const tc_record *call, int64_t wait) {
    const int64_t duration = tc_difference(call->time, tc_entered(call));
    return (uint64_t)TC_MAX(TC_MIN(wait, duration), 0);
}

static void add_collective_waits(const tc_block *block, uint32_t k, const int64_t *offsets,
                                 uint64_t *waits) {
    const tc_record *first = &block->members->records[k];
    if (first->tag & TC_NONBLOCKING || !tc_collective_gathers_all(first->tag)) return;
    for (uint32_t s = 0; s < tc_side_count(block); s++) {
        const tc_side side = tc_side_of(block, s);
        int64_t last = -4 * TC_DIFFERENCE_LIMIT;
        for (const tc_run *run = block->members + side.giver_begin;
             run < block->members + side.giver_end; run++)
            last = TC_MAX(last, tc_difference(tc_entered(&run->records[k]), first->time) +
                                    offset_of(offsets, run->from));
        for (uint32_t m = side.begin; m < side.end; m++) {
            const tc_record *call = &block->members[m].records[k];
            waits[m] += wait_within(call, last - tc_difference(tc_entered(call), first->time) -
                                              offset_of(offsets, block->members[m].from));
        }
    }
}

typedef struct {
    uint64_t entered, wait;
    uint32_t location;
} late_call;

/* One per thread. */
typedef struct {
    const int64_t *offsets; /* NULL in the first pass, which alone looks for early records. */
    uint64_t early_pairs, early_and_mismatched, early_collectives, worst;
    uint32_t *run_of; /* By sender. */
    TC_ARRAY(late_call) late;
    TC_ARRAY(uint64_t) waits;
} timer;

static bool time_block(timer *t, const tc_block *block, uint64_t *collective_wait) {
    uint64_t *waits = TC_SCRATCH(t->waits, block->member_count);
    memset(waits, 0, block->member_count * sizeof *waits);
    const uint64_t early_before = t->early_collectives;
    for (uint32_t k = 0; k < block->count; k++) {
        add_collective_waits(block, k, t->offsets, waits);
        const uint64_t early = t->offsets ? 0 : tc_instance_earliness(block, k, NULL, NULL, NULL);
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

static inline void note_late(timer *t, const tc_record *receive, uint64_t wait) {
    const late_call call = {tc_entered(receive), wait, receive->location};
    if (t->late.count && !by_call(&TC_LAST(t->late), &call))
        TC_LAST(t->late).wait = TC_MAX(TC_LAST(t->late).wait, wait);
    else
        TC_PUSH(t->late, call);
}

/* `latencies` gets the least latency of each of the inbox's runs. Returns the late-sender time. */
static uint64_t time_inbox(timer *t, const tc_inbox *inbox, uint32_t receiver, int64_t *latencies) {
    for (uint32_t r = 0; r < inbox->run_count; r++) {
        t->run_of[inbox->runs[r].from] = r;
        latencies[r] = TC_NO_LATENCY;
    }
    uint64_t alone = 0;
    for (uint32_t i = 0; i < inbox->receive_count; i++) {
        const tc_record *send = inbox->sends[i], *receive = &inbox->receives[i];
        if (!send) continue;
        tc_prefetch_after(send);
        const uint64_t wait = wait_within(
            receive, tc_difference(tc_entered(send), tc_entered(receive)) +
                         offset_of(t->offsets, receive->peer) - offset_of(t->offsets, receiver));
        if (receive->flags & TC_ALONE_IN_CALL)
            alone += wait;
        else if (wait)
            note_late(t, receive, wait);
        if (t->offsets || receive->marks & TC_ON_CYCLE) continue;
        const int64_t latency = tc_difference(receive->time, send->time);
        int64_t *least = &latencies[t->run_of[receive->peer]];
        if (latency < *least) *least = latency; /* Seldom, since other threads write beside it. */
        if (latency >= 0) continue;
        t->early_pairs++;
        t->early_and_mismatched += tc_lengths_differ(send, receive);
        t->worst = TC_MAX(t->worst, (uint64_t)-latency);
    }
    return alone + sum_late_calls(t);
}

static void time_all(const tc_trace *trace, const tc_pairs *pairs,
                     const tc_collectives *collectives, const int64_t *offsets, int64_t *latencies,
                     tc_timing *timing) {
    const size_t processes = trace->processes.count;
    memset(timing->late_sender, 0, processes * sizeof(uint64_t));
    memset(timing->collective_wait, 0, processes * sizeof(uint64_t));
#pragma omp parallel
    {
        timer t = {.offsets = offsets, .run_of = TC_NEW(uint32_t, processes)};
#pragma omp for schedule(dynamic) nowait
        for (uint32_t p = 0; p < pairs->inbox_count; p++) {
            const tc_inbox *inbox = &pairs->inboxes[p];
            const uint64_t early_before = t.early_pairs;
            timing->late_sender[trace->own_first + p] = time_inbox(
                &t, inbox, trace->own_first + p, latencies + (inbox->runs - pairs->runs.items));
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
        tc_free(t.run_of);
        TC_RELEASE(t.late);
        TC_RELEASE(t.waits);
    }
    tc_reduce(timing->late_sender, processes, TC_SUM);
    tc_reduce(timing->collective_wait, processes, TC_SUM);
}

void tc_analyze_timing(const tc_trace *trace, const tc_pairs *pairs,
                       const tc_collectives *collectives, uint64_t tolerance, tc_timing *timing) {
    const size_t processes = trace->processes.count;
    *timing = (tc_timing){.inbox_is_early = TC_NEW(bool, pairs->inbox_count),
                          .block_is_early = TC_NEW(bool, collectives->blocks.count),
                          .offsets = TC_NEW(int64_t, processes),
                          .late_sender = TC_NEW(uint64_t, processes),
                          .collective_wait = TC_NEW(uint64_t, processes)};
    int64_t *latencies = TC_NEW(int64_t, pairs->runs.count);
    time_all(trace, pairs, collectives, NULL, latencies, timing);
    timing->early_pairs = tc_reduce_one(timing->early_pairs, TC_SUM);
    timing->early_and_mismatched = tc_reduce_one(timing->early_and_mismatched, TC_SUM);
    timing->early_collectives = tc_reduce_one(timing->early_collectives, TC_SUM);
    timing->worst = tc_reduce_one(timing->worst, TC_GREATEST);
    if (timing->worst && !trace->definitions.guessed)
        tc_explain_clocks(trace, pairs, collectives, latencies, tolerance, timing);
    if (timing->fault == TC_CLOCK_OFFSET && timing->worst > tolerance)
        time_all(trace, pairs, collectives, timing->offsets, latencies, timing);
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
