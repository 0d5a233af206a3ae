/* One pass over the pairs and instances finds what is early and sums the waiting. Waits that may
 * share a call with another kind are set aside, and settled afterwards by the process that waited.
 */
#include "timing/timing.h"

#include "base/workers.h"
#include "timing/clocks.h"
#include "timing/instances.h"

#include <string.h>

/* A thread's latest call that waited for senders, and for how long so far. */
typedef struct {
    uint64_t entered, wait;
} late_call;

/* What the first pass leaves of an inbox, so that its late senders are quickly found again. */
typedef struct {
    uint64_t
        *prolongs; /* Bits by receive: its send made a call wait longer. NULL while none does. */
    bool is_out_of_order; /* A receive came up after its call had been summed, so the sum is wrong.
                           */
} late_senders;

/* One per thread. */
typedef struct {
    const tc_replay *replay;
    const tc_clocks *clocks; /* NULL in the first pass, which alone looks for early records. */
    uint64_t early_pairs, early_and_mismatched, early_collectives, worst;
    const tc_run **run_from;  /* By sender. */
    tc_waitings *found;       /* By process. */
    TC_ARRAY(late_call) late; /* By thread of the receiver. */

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

/* A call that completes several receives waits once, for the last of their sends. Returns what this
 * one adds. */
static TC_INLINE uint64_t add_to_call(timer *t, late_senders *late, tc_record receive,
                                      late_call own) {
    late_call *call =
        &t->late.items[tc_completion_location(receive) - receive.store->first_location];
    late->is_out_of_order |= own.entered < call->entered;
    const uint64_t before = own.entered == call->entered ? call->wait : 0;
    if (own.wait <= before) return 0;
    *call = own;
    if (!late->prolongs) late->prolongs = TC_NEW(uint64_t, receive.store->count / 64 + 1);
    late->prolongs[receive.index / 64] |= UINT64_C(1) << receive.index % 64;
    return own.wait - before;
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

static TC_INLINE void set_aside(tc_waitings *list, tc_waiting wait, tc_wait_kind kind,
                                tc_record waiter, tc_record partner) {
    if (tc_step_of(waiter) == TC_NONE) return; /* Its call never returned. */
    TC_PUSH(*list, (tc_waiting){wait.began, wait.until, wait.cause_time,
                                tc_completion_location(waiter), tc_posting_location(partner),
                                tc_step_of(waiter), kind & 0xff, TC_NO_MEETING});
}

/* A send that returned before its receive was posted did not wait for it, unless it must have and
 * the clocks are off. */
static TC_INLINE bool waits_for_receiver(tc_waiting wait, tc_record send, tc_record receive) {
    const tc_send_mode mode = tc_send_mode_of(send);
    return (wait.until == wait.cause_time || mode == TC_SEND_SYNCHRONOUS) &&
           wait.until > wait.began && tc_posting_is_known(receive) &&
           (mode != TC_SEND_BUFFERED_OR_UNKNOWN || tc_ending_of(send) != TC_ENDS_IN_OWN_CALL);
}

/* `latencies` gets the least latency of each of the inbox's runs. Returns the late-sender time. */
static TC_INLINE uint64_t time_inbox(timer *t, const tc_clocks *clocks, const tc_inbox *inbox,
                                     late_senders *late, int64_t *latencies) {
    tc_index_runs(inbox, t->run_from);
    for (uint32_t r = 0; !clocks && r < inbox->run_count; r++)
        latencies[r] = TC_NO_LATENCY;
    const uint32_t threads =
        t->replay->trace->definitions.processes.items[inbox->receiver].location_count;
    memset(TC_SCRATCH(t->late, threads), 0, threads * sizeof(late_call));

    uint64_t total = 0;
    for (uint32_t i = 0; i < inbox->receives->count; i++) {
        if (!inbox->partners[i]) continue;
        const tc_record receive = tc_receive_in(inbox, i);
        const tc_run *run = t->run_from[tc_peer_of(receive)];
        const tc_record send = tc_run_at(run, inbox->partners[i] - 1);
        tc_prefetch_after(send);
        const uint64_t completed = tc_completed_at(receive), started = tc_started_at(send);
        const tc_waiting own = wait_for(clocks, receive, inbox->receiver, send, run->from);
        const tc_waiting other = wait_for(clocks, send, run->from, receive, inbox->receiver);
        const uint64_t wait = TC_MAX(own.until, own.began) - own.began;
        if (wait) total += add_to_call(t, late, receive, (late_call){own.began, wait});
        if (waits_for_receiver(other, send, receive))
            set_aside(&t->found[run->from], other, TC_LATE_RECEIVER, send, receive);
        if (clocks || tc_is_on_causal_cycle(t->replay, inbox->receiver, receive) ||
            tc_send_may_be_unseen(inbox, receive.index))
            continue;
        const int64_t latency = tc_difference(completed, started);
        int64_t *least = &latencies[run - inbox->runs];
        if (latency < *least) *least = latency; /* Seldom, since other threads write beside it. */
        if (latency >= 0) continue;
        t->early_pairs++;
        t->early_and_mismatched += tc_lengths_differ(send, receive);
        t->worst = TC_MAX(t->worst, started - completed);
    }
    return total;
}

static void list_late_senders(timer *t, const tc_inbox *inbox, const uint64_t *prolongs) {
    tc_index_runs(inbox, t->run_from);
    for (uint32_t word = 0; word <= inbox->receives->count / 64; word++)
        for (uint64_t bits = prolongs[word]; bits; bits &= bits - 1) {
            const tc_record receive =
                tc_receive_in(inbox, 64 * word + (uint32_t)__builtin_ctzll(bits));
            const tc_run *run = t->run_from[tc_peer_of(receive)];
            const tc_record send = tc_run_at(run, inbox->partners[receive.index] - 1);
            tc_prefetch_after(send);
            set_aside(&t->found[inbox->receiver],
                      wait_for(t->clocks, receive, inbox->receiver, send, run->from),
                      TC_LATE_SENDER, receive, send);
        }
}

static timer new_timer(const tc_replay *replay, const tc_clocks *clocks,
                       const tc_found_waits *found) {
    return (timer){replay, clocks, .run_from = TC_NEW(const tc_run *, found->processes),
                   .found = tc_own_wait_lists(found)};
}

static void free_timer(timer *t) {
    tc_free(t->run_from);
    TC_RELEASE(t->late);
    TC_RELEASE(t->waits);
}

static void time_all(timer *t, int64_t *latencies, late_senders *late, tc_timing *timing) {
    const tc_pairs *pairs = t->replay->pairs;
#pragma omp for schedule(dynamic) nowait
    for (uint32_t p = 0; p < pairs->inbox_count; p++) {
        const tc_inbox *inbox = &pairs->inboxes[p];
        const uint64_t early_before = t->early_pairs;
        late_senders own = {0};
        timing->late_sender[inbox->receiver] =
            t->clocks
                ? time_inbox(t, t->clocks, inbox, &own, NULL)
                : time_inbox(t, NULL, inbox, &own, latencies + (inbox->runs - pairs->runs.items));
        late[p] = own;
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

static void settle_all(timer *t, tc_found_waits *found, const late_senders *late,
                       tc_timing *timing) {
    const tc_pairs *pairs = t->replay->pairs;
    tc_waits_by_step by_step = {0};
#pragma omp for schedule(dynamic) nowait
    for (uint32_t p = 0; p < pairs->inbox_count; p++) {
        const uint32_t process = pairs->inboxes[p].receiver;
        tc_waitings *kept = timing->waits ? &timing->waits[p] : NULL;
        if (kept) kept->count = 0;
        if (late[p].prolongs &&
            (kept || late[p].is_out_of_order || tc_count_found_waits(found, process)))
            list_late_senders(t, &pairs->inboxes[p], late[p].prolongs);
        tc_free(late[p].prolongs);
        if (!tc_count_found_waits(found, process)) continue;
        uint64_t ticks[TC_WAIT_KINDS] = {0};
        tc_settle_waits(t->replay->trace, found, process, &by_step, ticks, kept);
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
    late_senders *late = TC_NEW(late_senders, replay->pairs->inbox_count);
#pragma omp parallel
    {
        timer t = new_timer(replay, clocks, &found);
        time_all(&t, latencies, late, timing);
        free_timer(&t);
    }
    tc_deliver_waits(trace, &found);
#pragma omp parallel
    {
        timer t = new_timer(replay, clocks, &found);
        settle_all(&t, &found, late, timing);
        free_timer(&t);
    }
    tc_free(found.lists);
    tc_free(late);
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
