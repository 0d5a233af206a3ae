/* One pass over the pairs and instances finds what is early, and who waits. A call may wait for
 * several things, so the process that waited sums its waits up afterwards. */
#include "timing/timing.h"

#include "base/workers.h"
#include "match/pair_walk.h"
#include "timing/clocks.h"
#include "timing/instances.h"
#include "timing/wait_sums.h"

#include <string.h>

/* A thread's latest call that waited for senders, and for how long so far. */
typedef struct {
    uint64_t entered, wait;
} late_call;

/* One per thread. */
typedef struct {
    const tc_replay *replay;
    const tc_clocks *clocks; /* NULL in the first pass, which alone looks for early records. */
    uint64_t early_pairs, early_and_mismatched, early_collectives, worst;
    const tc_run **run_from;  /* By sender. */
    tc_wait_lengths lengths;  /* {0} where whole waits are kept. */
    tc_waitings *found;       /* By process. */
    TC_ARRAY(late_call) late; /* By thread of the receiver. */

    int64_t *latencies; /* By run of the current inbox: the least so far. */
    TC_ARRAY(uint64_t) waits;
} timer;

static void time_block(timer *t, size_t index, tc_timing *timing) {
    const tc_block *block = &t->replay->collectives->blocks.items[index];
    uint64_t *waits = TC_SCRATCH(t->waits, block->member_count);
    memset(waits, 0, block->member_count * sizeof *waits);
    const tc_instance_timer how = {t->clocks, t->found, .blocking = timing->waits ? NULL : waits};
    for (uint32_t k = 0; k < block->count; k++) {
        const uint64_t early = tc_time_instance(t->replay, block, k, &how);
        if (!early || t->clocks) continue;
        t->early_collectives++;
        t->worst = TC_MAX(t->worst, early);
        timing->block_is_early[index] = true;
    }
    for (uint32_t m = 0; m < block->member_count; m++) {
#pragma omp atomic
        timing->collective_wait[block->members[m].from] += waits[m];
    }
}

/* A call that completes several receives waits once, for the last of their sends. */
static TC_INLINE bool prolongs_call(timer *t, tc_record receive, late_call own) {
    late_call *call =
        &t->late.items[tc_completion_location(receive) - receive.store->first_location];
    if (own.wait <= (own.entered == call->entered ? call->wait : 0)) return false;
    *call = own;
    return true;
}

/* How `waiter` waits for its partner to be posted. No wait is longer than its call. It is none
 * unless `until` lies after `began`. */
static TC_INLINE tc_waiting wait_for(const tc_clocks *clocks, tc_record waiter, uint32_t process,
                                     tc_record partner, uint32_t partner_process) {
    const uint64_t posted = tc_common_time(clocks, partner_process, tc_posted_at(partner));
    const uint64_t left = tc_common_time(clocks, process, tc_completed_at(waiter));
    return (tc_waiting){.began = tc_common_time(clocks, process, tc_wait_began_at(waiter)),
                        .until = TC_MIN(posted, left),
                        .cause_time = posted};
}

static TC_INLINE uint64_t length_of(tc_waiting wait) {
    return TC_MAX(wait.until, wait.began) - wait.began;
}

static TC_INLINE void keep(tc_waitings *list, tc_waiting wait, tc_wait_kind kind, tc_record waiter,
                           tc_record partner) {
    TC_PUSH(*list, (tc_waiting){wait.began, wait.until, wait.cause_time,
                                tc_completion_location(waiter), tc_posting_location(partner),
                                tc_step_of(waiter), kind & 0xff, TC_NO_MEETING});
}

/* A send that returned before its receive was posted did not wait for it, unless it must have and
 * the clocks are off. */
static TC_INLINE uint64_t wait_for_receiver(tc_waiting wait, tc_record send, tc_record receive) {
    const tc_send_mode mode = tc_send_mode_of(send);
    if (!tc_posting_is_known(receive) ||
        (mode == TC_SEND_BUFFERED_OR_UNKNOWN && tc_ending_of(send) == TC_ENDS_IN_OWN_CALL))
        return 0;
    return length_of(wait) &
           -(uint64_t)((wait.until == wait.cause_time) | (mode == TC_SEND_SYNCHRONOUS));
}

/* A record with no step is in a call that never returned. */
static TC_INLINE void note_waits(timer *t, const tc_clocks *clocks, tc_wait_lengths lengths,
                                 uint32_t sender, tc_record send, uint32_t receiver,
                                 tc_record receive) {
    const tc_waiting own = wait_for(clocks, receive, receiver, send, sender);
    const tc_waiting other = wait_for(clocks, send, sender, receive, receiver);
    const uint64_t own_length = length_of(own),
                   other_length = wait_for_receiver(other, send, receive);
    const uint32_t own_step = tc_step_of(receive), other_step = tc_step_of(send);
    if (own_step != TC_NONE) {
        if (lengths.first)
            tc_set_wait_length(lengths.words, lengths.first[receiver] + own_step, TC_LATE_SENDER,
                               own_length);
        else if (prolongs_call(t, receive, (late_call){own.began, own_length}))
            keep(&t->found[receiver], own, TC_LATE_SENDER, receive, send);
    }
    if (other_step == TC_NONE) return;
    if (TC_USUALLY(lengths.first && lengths.first[sender] != SIZE_MAX))
        tc_set_wait_length(lengths.words, lengths.first[sender] + other_step, TC_LATE_RECEIVER,
                           other_length);
    else if (other_length)
        keep(&t->found[sender], other, TC_LATE_RECEIVER, send, receive);
}

static TC_INLINE void time_pair(void *context, const tc_inbox *inbox, uint32_t position) {
    timer *t = context;
    const tc_record receive = tc_receive_in(inbox, position);
    const tc_run *run = t->run_from[tc_peer_of(receive)];
    const tc_record send = tc_run_at(run, inbox->partners[position] - 1);
    tc_prefetch_after(send);
    note_waits(t, t->clocks, t->lengths, run->from, send, inbox->receiver, receive);
    if (t->clocks || tc_is_on_causal_cycle(t->replay, inbox->receiver, receive) ||
        tc_send_may_be_unseen(inbox, receive.index))
        return;
    const int64_t latency = tc_difference(tc_completed_at(receive), tc_started_at(send));
    int64_t *least = &t->latencies[run - inbox->runs];
    if (latency < *least) *least = latency; /* Seldom, since other threads write beside it. */
    if (latency >= 0) return;
    t->early_pairs++;
    t->early_and_mismatched += tc_lengths_differ(send, receive);
    t->worst = TC_MAX(t->worst, tc_started_at(send) - tc_completed_at(receive));
}

typedef struct {
    tc_words words;
    const size_t *first;
    size_t first_of_receiver;
    const tc_run *runs;
    const int64_t *latencies;
} plain_timer;

static TC_INLINE bool time_plain_pair(void *context, const tc_run *run, tc_record send,
                                      tc_record receive) {
    const plain_timer *t = context;
    const int64_t latency = (int64_t)(tc_completed_at(receive) - tc_started_at(send));
    const uint32_t own_step = tc_step_of(receive), other_step = tc_step_of(send);
    if (latency < t->latencies[run - t->runs] || latency < 0 || own_step == TC_NONE ||
        other_step == TC_NONE)
        return false;
    const uint64_t own = length_of(wait_for(NULL, receive, 0, send, 0)),
                   other = wait_for_receiver(wait_for(NULL, send, 0, receive, 0), send, receive);
    tc_set_wait_length(t->words, t->first_of_receiver + own_step, TC_LATE_SENDER, own);
    tc_set_wait_length(t->words, t->first[run->from] + other_step, TC_LATE_RECEIVER, other);
    return true;
}

TC_OUT_OF_LINE static uint32_t time_plain_pairs(void *context, const tc_inbox *inbox,
                                                uint32_t position) {
    const timer *t = context;
    const size_t *first = t->lengths.first;
    return tc_walk_quickly(inbox, t->run_from, position, time_plain_pair,
                           &(plain_timer){{t->lengths.words.items, false},
                                          first,
                                          first[inbox->receiver],
                                          inbox->runs,
                                          t->latencies});
}

/* `latencies` gets the least latency of each of the inbox's runs. */
static void time_inbox(timer *t, const tc_inbox *inbox, int64_t *latencies) {
    tc_index_runs(inbox, t->run_from);
    for (uint32_t r = 0; latencies && r < inbox->run_count; r++)
        latencies[r] = TC_NO_LATENCY;
    const uint32_t threads =
        t->replay->trace->definitions.processes.items[inbox->receiver].location_count;
    memset(TC_SCRATCH(t->late, threads), 0, threads * sizeof(late_call));

    const bool is_plain =
        !t->clocks && t->lengths.first && !t->lengths.words.is_wide && tc_worker_count() == 1;
    t->latencies = latencies;
    tc_walk_pairs(inbox, is_plain ? time_plain_pairs : NULL, time_pair, t);
}

static void free_timer(timer *t) {
    tc_free(t->run_from);
    TC_RELEASE(t->late);
    TC_RELEASE(t->waits);
}

static void time_all(timer *t, int64_t *latencies, tc_timing *timing) {
    const tc_pairs *pairs = t->replay->pairs;
#pragma omp for schedule(dynamic) nowait
    for (uint32_t p = 0; p < pairs->inbox_count; p++) {
        const tc_inbox *inbox = &pairs->inboxes[p];
        const uint64_t early_before = t->early_pairs;
        time_inbox(t, inbox, latencies ? latencies + (inbox->runs - pairs->runs.items) : NULL);
        timing->inbox_is_early[p] |= t->early_pairs > early_before;
    }
#pragma omp for schedule(dynamic) nowait
    for (size_t b = 0; b < t->replay->collectives->blocks.count; b++)
        time_block(t, b, timing);
#pragma omp critical(tc_timing_totals)
    {
        timing->early_pairs += t->early_pairs;
        timing->early_and_mismatched += t->early_and_mismatched;
        timing->early_collectives += t->early_collectives;
        timing->worst = TC_MAX(timing->worst, t->worst);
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
    tc_wait_lengths lengths =
        timing->waits ? (tc_wait_lengths){0} : tc_wait_lengths_new(trace, clocks);
#pragma omp parallel
    {
        timer t = {replay, clocks, .run_from = TC_NEW(const tc_run *, found.processes),
                   .lengths = lengths, .found = tc_own_wait_lists(&found)};
        time_all(&t, latencies, timing);
        free_timer(&t);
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
