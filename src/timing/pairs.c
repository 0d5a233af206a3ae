#include "timing/pairs.h"

#include "base/workers.h"
#include "match/pair_walk.h"
#include "timing/clocks.h"

#include <string.h>

/* A call that completes several receives waits once, for the last of their sends. */
static TC_INLINE bool prolongs_call(tc_pair_timer *t, tc_record receive, tc_late_call own) {
    tc_late_call *call =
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
static TC_INLINE void note_waits(tc_pair_timer *t, uint32_t sender, tc_record send,
                                 uint32_t receiver, tc_record receive) {
    const tc_clocks *clocks = t->clocks;
    const tc_wait_lengths lengths = t->lengths;
    const tc_waiting own = wait_for(clocks, receive, receiver, send, sender);
    const tc_waiting other = wait_for(clocks, send, sender, receive, receiver);
    const uint64_t own_length = length_of(own),
                   other_length = wait_for_receiver(other, send, receive);
    const uint32_t own_step = tc_step_of(receive), other_step = tc_step_of(send);
    if (own_step != TC_NONE) {
        if (lengths.first)
            tc_set_wait_length(lengths.words, lengths.first[receiver] + own_step, TC_LATE_SENDER,
                               own_length);
        else if (prolongs_call(t, receive, (tc_late_call){own.began, own_length}))
            keep(&t->found[receiver], own, TC_LATE_SENDER, receive, send);
    }
    if (other_step == TC_NONE) return;
    if (TC_USUALLY(lengths.first && lengths.first[sender] != SIZE_MAX))
        tc_set_wait_length(lengths.words, lengths.first[sender] + other_step, TC_LATE_RECEIVER,
                           other_length);
    else if (other_length)
        keep(&t->found[sender], other, TC_LATE_RECEIVER, send, receive);
}

/* Returns whether the pair is early. `least` is the least latency of its run. */
static TC_INLINE bool note_latency(tc_pair_timer *t, int64_t *least, tc_record send,
                                   tc_record receive) {
    const int64_t latency = tc_difference(tc_completed_at(receive), tc_started_at(send));
    if (latency < *least) *least = latency; /* Seldom, since other threads write beside it. */
    if (latency >= 0) return false;
    t->early++;
    t->worst = TC_MAX(t->worst, tc_started_at(send) - tc_completed_at(receive));
    return true;
}

static TC_INLINE void time_pair(void *context, const tc_inbox *inbox, uint32_t position) {
    tc_pair_timer *t = context;
    const tc_record receive = tc_receive_in(inbox, position);
    const tc_run *run = t->run_from[tc_peer_of(receive)];
    const tc_record send = tc_run_at(run, inbox->partners[position] - 1);
    tc_prefetch_after(send);
    note_waits(t, run->from, send, inbox->receiver, receive);
    if (t->clocks || tc_is_on_causal_cycle(t->replay, inbox->receiver, receive) ||
        tc_send_may_be_unseen(inbox, receive.index))
        return;
    if (note_latency(t, &t->latencies[run - inbox->runs], send, receive))
        t->early_and_mismatched += tc_lengths_differ(send, receive);
}

/* All that the quick way needs. */
typedef struct {
    tc_words words;
    const size_t *first;
    size_t first_of_receiver;
    uint32_t receiver;
    const tc_clocks *clocks;
    /* Without it, a pair that is early, or quicker than one before, takes the slow way. */
    tc_pair_timer *latency_timer;
    const tc_run *runs;
    int64_t *latencies;
} plain_timer;

static TC_INLINE bool time_plain_pair(void *context, const tc_run *run, tc_record send,
                                      tc_record receive) {
    const plain_timer *t = context;
    const uint32_t own_step = tc_step_of(receive), other_step = tc_step_of(send);
    if (own_step == TC_NONE || other_step == TC_NONE) return false;
    const int64_t latency = (int64_t)(tc_completed_at(receive) - tc_started_at(send));
    if (!t->clocks && !TC_USUALLY(latency >= t->latencies[run - t->runs] && latency >= 0)) {
        if (!t->latency_timer) return false;
        note_latency(t->latency_timer, &t->latencies[run - t->runs], send, receive);
    }
    const uint64_t own = length_of(wait_for(t->clocks, receive, t->receiver, send, run->from)),
                   other = wait_for_receiver(
                       wait_for(t->clocks, send, run->from, receive, t->receiver), send, receive);
    tc_set_wait_length(t->words, t->first_of_receiver + own_step, TC_LATE_SENDER, own);
    tc_set_wait_length(t->words, t->first[run->from] + other_step, TC_LATE_RECEIVER, other);
    return true;
}

static TC_INLINE uint32_t time_pairs_by(const tc_clocks *clocks, tc_pair_timer *t,
                                        const tc_inbox *inbox, uint32_t position) {
    const size_t *first = t->lengths.first;
    const bool is_regular =
        !inbox->is_irregular && !inbox->has_marks && !t->replay->on_causal_cycle;
    return tc_walk_quickly(inbox, t->run_from, position, time_plain_pair,
                           &(plain_timer){{t->lengths.words.items, false},
                                          first,
                                          first[inbox->receiver],
                                          inbox->receiver,
                                          clocks,
                                          is_regular ? t : NULL,
                                          inbox->runs,
                                          t->latencies});
}

TC_OUT_OF_LINE static uint32_t time_plain_pairs(void *context, const tc_inbox *inbox,
                                                uint32_t position) {
    return time_pairs_by(NULL, context, inbox, position);
}

TC_OUT_OF_LINE static uint32_t time_shifted_pairs(void *context, const tc_inbox *inbox,
                                                  uint32_t position) {
    const tc_clocks clocks = *((tc_pair_timer *)context)->clocks;
    return clocks.offsets ? time_pairs_by(&clocks, context, inbox, position) : position;
}

void tc_time_inbox(tc_pair_timer *t, const tc_inbox *inbox, int64_t *latencies) {
    assert(t->clocks || latencies);
    tc_index_runs(inbox, t->run_from);
    for (uint32_t r = 0; latencies && r < inbox->run_count; r++)
        latencies[r] = TC_NO_LATENCY;
    const uint32_t threads =
        t->replay->trace->definitions.processes.items[inbox->receiver].location_count;
    memset(TC_SCRATCH(t->late, threads), 0, threads * sizeof(tc_late_call));

    const bool is_plain = t->lengths.first && !t->lengths.words.is_wide && tc_worker_count() == 1;
    t->latencies = latencies;
    tc_walk_pairs(inbox,
                  !is_plain   ? NULL
                  : t->clocks ? time_shifted_pairs
                              : time_plain_pairs,
                  time_pair, t);
}

void tc_pair_timer_free(tc_pair_timer *t) {
    tc_free(t->run_from);
    TC_RELEASE(t->late);
}
