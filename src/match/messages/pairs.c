/* Brings each receiver its sends, and pairs the plain cases at once. The rest goes by channel. */
#include "base/workers.h"
#include "match/delivery.h"
#include "match/messages/matcher.h"

#include <string.h>

/* One sender's messages to the current receiver. */
typedef struct {
    tc_record *next, *end;
    uint32_t taken; /* Bits: the sends after `next` that are paired already. */
    uint32_t sender, receive_count, first_receive;
    uint64_t last_number;
    bool is_hard;
} stream;

typedef struct {
    tc_matcher matcher;
    bool has_assertions;
    uint32_t *stream_of; /* By sender: its stream plus 1, or 0. */
    TC_ARRAY(stream) streams;
    tc_record_list sends, receives;
} receiver_state;

static stream *add_stream(receiver_state *state, const tc_run *run) {
    const tc_trace *trace = state->matcher.trace;
    const bool is_hard =
        !run->count || tc_records_past_gap(trace, run->from) || tc_records_past_gap(trace, run->to);
    TC_PUSH(state->streams, (stream){.next = run->records,
                                     .end = run->count ? run->records + run->count : NULL,
                                     .sender = run->from,
                                     .is_hard = is_hard});
    state->stream_of[run->from] = (uint32_t)state->streams.count;
    return &TC_LAST(state->streams);
}

/* The first unpaired send with the receive's envelope, if it is among the next few. */
static inline tc_record *take_send(stream *from, const tc_record *receive) {
    const uint32_t reach = (uint32_t)TC_MIN(from->end - from->next, 31);
    for (uint32_t k = 0; k < reach; k++) {
        tc_record *send = from->next + k;
        if (send->tag != receive->tag || send->comm != receive->comm || from->taken >> k & 1)
            continue;
        from->taken |= 1U << k;
        const int paired = __builtin_ctz(~from->taken);
        from->next += paired;
        from->taken >>= paired;
        return send;
    }
    return NULL;
}

/* Numbers that agree with the order, and that only rise, need no table. */
static bool numbers_are_plain(stream *from, const tc_record *send, const tc_record *receive) {
    if (!(send->flags & receive->flags & TC_NUMBERED)) return false;
    const uint64_t number = send->wide->sequence, last = from->last_number;
    from->last_number = number + 1;
    return number == receive->wide->sequence && number >= last && number != UINT64_MAX;
}

static inline bool pair_plainly(const receiver_state *state, stream *from, tc_record *receive,
                                tc_record **partner) {
    tc_record *send = take_send(from, receive);
    if (!send || tc_lengths_differ(send, receive)) return false;
    const uint8_t flags = send->flags | receive->flags;
    if (state->has_assertions && state->matcher.trace->assertions[receive->comm]) return false;
    if (flags & TC_RACES) return false;
    if (flags & TC_NUMBERED) {
        if (!numbers_are_plain(from, send, receive)) return false;
        receive->fate = TC_BY_SEQUENCE;
    }
    *partner = send;
    tc_prefetch_after(send);
    return true;
}

/* Redoes, channel by channel, the senders with which anything was out of the ordinary. */
static void match_hard_streams(receiver_state *state, size_t receive_count) {
    tc_matcher *matcher = &state->matcher;
    tc_inbox *inbox = matcher->inbox;
    tc_record **receives = TC_SCRATCH(state->receives, receive_count);
    for (uint32_t i = 0; receive_count && i < inbox->receive_count; i++) {
        tc_record *receive = &inbox->receives[i];
        if (!tc_is_paired(receive->fate)) continue;
        stream *from = &state->streams.items[state->stream_of[receive->peer] - 1];
        if (!from->is_hard) continue;
        receives[from->first_receive++] = receive;
        receive->fate = TC_BY_ORDER;
        inbox->sends[i] = NULL;
    }
    for (size_t s = 0; s < state->streams.count; s++) {
        const stream *from = &state->streams.items[s];
        if (!from->is_hard) continue;
        const uint32_t send_count = s < inbox->run_count ? inbox->runs[s].count : 0;
        tc_record **sends = TC_SCRATCH(state->sends, send_count);
        for (uint32_t i = 0; i < send_count; i++)
            sends[i] = &inbox->runs[s].records[i];
        matcher->sender = from->sender;
        tc_match_sender(matcher,
                        (tc_channel){sends, receives + from->first_receive - from->receive_count,
                                     send_count, from->receive_count});
    }
}

static void match_receiver(receiver_state *state, tc_activity *activity) {
    tc_matcher *matcher = &state->matcher;
    tc_inbox *inbox = matcher->inbox;
    inbox->sends = TC_ARENA_NEW(&matcher->arena, tc_record *, inbox->receive_count);
    state->streams.count = 0;
    for (uint32_t r = 0; r < inbox->run_count; r++)
        add_stream(state, &inbox->runs[r]);
    for (uint32_t i = 0; i < inbox->receive_count; i++) {
        tc_record *receive = &inbox->receives[i];
        if (receive->fate != TC_BY_ORDER) continue;
        const uint32_t known = state->stream_of[receive->peer];
        stream *from = known ? &state->streams.items[known - 1]
                             : add_stream(state, &(tc_run){.from = receive->peer});
        from->receive_count++;
        if (!from->is_hard) from->is_hard = !pair_plainly(state, from, receive, &inbox->sends[i]);
    }

    size_t hard_receives = 0, hard_streams = 0;
    for (size_t s = 0; s < state->streams.count; s++) {
        stream *from = &state->streams.items[s];
        from->is_hard |= from->next != from->end;
        from->first_receive = (uint32_t)hard_receives;
        hard_streams += from->is_hard;
        if (from->is_hard)
            hard_receives += from->receive_count;
        else
            matcher->totals.matched += from->receive_count;
    }
    if (hard_streams) {
        const uint64_t paused = matcher->totals.unpaired_sends[TC_UNCHECKED_PAUSED];
        matcher->claims.count = matcher->chains.count = matcher->in_order.count = 0;
        matcher->receiver_has_holes =
            activity->hole_count ||
            matcher->trace->processes.items[matcher->receiver].unrecorded_receives;
        tc_list_vague_receives(matcher, activity);
        match_hard_streams(state, hard_receives);
        tc_fill_holes(matcher, activity,
                      matcher->totals.unpaired_sends[TC_UNCHECKED_PAUSED] - paused);
        inbox->chain_count = (uint32_t)matcher->chains.count;
        inbox->chains = tc_arena_copy(&matcher->arena, matcher->chains.items, inbox->chain_count,
                                      sizeof(tc_chain));
        inbox->in_order_count = (uint32_t)matcher->in_order.count;
        inbox->in_order = tc_arena_copy(&matcher->arena, matcher->in_order.items,
                                        inbox->in_order_count, sizeof(tc_pair));
        matcher->totals.reordered_pairs += inbox->in_order_count;
    }
    for (size_t s = 0; s < state->streams.count; s++)
        state->stream_of[state->streams.items[s].sender] = 0;
}

enum { TOTAL_COUNT = sizeof(tc_match_totals) / sizeof(uint64_t) };

static void finish_thread(receiver_state *state, tc_pairs *pairs, uint64_t *totals) {
    tc_matcher *matcher = &state->matcher;
    uint64_t own[TOTAL_COUNT];
    memcpy(own, &matcher->totals, sizeof own);
    for (size_t i = 0; i < TOTAL_COUNT; i++) {
#pragma omp atomic
        totals[i] += own[i];
    }
    tc_arena_merge(&pairs->arena, &matcher->arena);
    tc_matcher_free(matcher);
    tc_free(state->stream_of);
    TC_RELEASE(state->streams);
    TC_RELEASE(state->sends);
    TC_RELEASE(state->receives);
}

static void fill_inboxes(const tc_trace *trace, tc_pairs *pairs) {
    size_t run_count = 0;
    for (uint32_t p = 0; p < trace->own_count; p++)
        run_count += trace->activities[p].send_run_count;
    TC_RESERVE(pairs->runs, run_count);
    for (uint32_t p = 0; p < trace->own_count; p++)
        TC_APPEND(pairs->runs, trace->activities[p].send_runs, trace->activities[p].send_run_count);
    tc_deliver(trace, &pairs->runs, tc_to_owner, &pairs->arena);
    TC_RESERVE(pairs->runs, 1);
    size_t *starts = tc_group_by_key(pairs->runs.items, pairs->runs.count, sizeof(tc_run),
                                     trace->own_first + trace->own_count);
    pairs->inbox_count = trace->own_count;
    pairs->inboxes = TC_ARENA_NEW(&pairs->arena, tc_inbox, trace->own_count);
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const size_t *start = &starts[trace->own_first + p];
        pairs->inboxes[p] = (tc_inbox){.runs = pairs->runs.items + start[0],
                                       .run_count = (uint32_t)(start[1] - start[0]),
                                       .receives = trace->activities[p].receives,
                                       .receive_count = trace->activities[p].receive_count};
    }
    tc_free(starts);
}

void tc_match_messages(tc_trace *trace, uint64_t tolerance, tc_pairs *pairs) {
    *pairs = (tc_pairs){0};
    fill_inboxes(trace, pairs);
    bool has_assertions = false;
    for (size_t comm = 0; comm < trace->definitions.comms.count; comm++)
        has_assertions |= trace->assertions[comm] != 0;
    uint64_t totals[TOTAL_COUNT] = {0};
#pragma omp parallel
    {
        receiver_state state = {.matcher = {.trace = trace, .tolerance = tolerance},
                                .has_assertions = has_assertions,
                                .stream_of = TC_NEW(uint32_t, trace->processes.count)};
#pragma omp for schedule(dynamic) nowait
        for (uint32_t p = 0; p < trace->own_count; p++) {
            tc_inbox inbox =
                pairs->inboxes[p]; /* Its neighbours are being written by other threads. */
            state.matcher.inbox = &inbox;
            state.matcher.receiver = trace->own_first + p;
            match_receiver(&state, &trace->activities[p]);
            pairs->inboxes[p] = inbox;
        }
        finish_thread(&state, pairs, totals);
    }
    tc_reduce(totals, TOTAL_COUNT, TC_SUM);
    memcpy(&pairs->totals, totals, sizeof totals);
    tc_find_near_misses(trace, pairs);
    pairs->lengths_are_junk = tc_lengths_are_junk(pairs);
}

void tc_pairs_free(tc_pairs *pairs) {
    TC_RELEASE(pairs->near_misses);
    TC_RELEASE(pairs->stray_sends);
    TC_RELEASE(pairs->stray_receives);
    TC_RELEASE(pairs->runs);
    tc_arena_free(&pairs->arena);
}
