#include "match/messages/receiver.h"

#include "match/messages/channels.h"
#include "match/pair_walk.h"
#include "match/recovery/gaps.h"
#include "match/recovery/shifts.h"

/* One sender's messages to the current receiver. */
typedef struct {
    const tc_run *run;
    tc_row *rows;       /* Of the sends, if their envelopes fit the rows and it is not hard. */
    uint32_t next, end; /* `next` is its first unpaired send. */
    uint32_t taken;     /* Bits: the sends after `next` that are paired already. */
    uint32_t sender, receive_count, first_receive;
    bool is_hard;
    uint64_t last_number;
} stream;

struct tc_receiver_matcher {
    const tc_trace *trace;
    const tc_unseen *unseen;
    uint64_t tolerance;
    tc_arena *arena;
    bool has_assertions;
    uint32_t *stream_of; /* By sender: its stream plus 1, or 0. */
    TC_ARRAY(stream) streams;
    tc_indices sends, receives;
    tc_channel_matcher *channels;
};

tc_receiver_matcher *tc_receiver_matcher_new(const tc_trace *trace, const tc_unseen *unseen,
                                             uint64_t tolerance, tc_arena *arena) {
    tc_receiver_matcher *matcher = TC_NEW(tc_receiver_matcher, 1);
    *matcher = (tc_receiver_matcher){trace,
                                     unseen,
                                     tolerance,
                                     arena,
                                     .stream_of = TC_NEW(uint32_t, trace->processes.count),
                                     .channels = tc_channel_matcher_new(arena)};
    for (size_t comm = 0; comm < trace->definitions.comms.count; comm++)
        matcher->has_assertions |= trace->assertions[comm] != 0;
    return matcher;
}

void tc_receiver_matcher_free(tc_receiver_matcher *matcher) {
    tc_channel_matcher_free(matcher->channels);
    tc_free(matcher->stream_of);
    TC_RELEASE(matcher->streams);
    TC_RELEASE(matcher->sends);
    TC_RELEASE(matcher->receives);
    tc_free(matcher);
}

TC_OUT_OF_LINE static stream *add_stream(tc_receiver_matcher *matcher, const tc_inbox *inbox,
                                         uint32_t sender, const tc_run *run) {
    const bool is_hard = !run->count || tc_records_past_gap(matcher->trace, sender) ||
                         tc_records_past_gap(matcher->trace, inbox->receiver) ||
                         tc_both_hide_calls(matcher->unseen, sender, inbox->receiver);
    TC_PUSH(
        matcher->streams,
        (stream){run,
                 !is_hard && tc_fits_rows(run->store, TC_ENVELOPE_FIELDS) ? run->store->rows : NULL,
                 run->first, run->first + run->count, .sender = sender, .is_hard = is_hard});
    matcher->stream_of[sender] = (uint32_t)matcher->streams.count;
    return &TC_LAST(matcher->streams);
}

/* The first unpaired send with the receive's envelope, if it is among the next few. */
static TC_INLINE uint32_t find_send(const stream *from, const tc_store *sends, tc_record receive) {
    const uint32_t tag = tc_tag_of(receive), comm = tc_comm_of(receive);
    for (uint32_t k = 0; from->next + k < from->end && k < 31; k++) {
        const tc_record send = {sends, from->next + k};
        if (tc_tag_of(send) == tag && tc_comm_of(send) == comm && !(from->taken >> k & 1))
            return send.index;
    }
    return TC_NONE;
}

static TC_INLINE void take_send(stream *from, tc_record send, uint32_t *partner) {
    const uint32_t taken = from->taken | 1U << (send.index - from->next);
    const int paired = __builtin_ctz(~taken);
    from->next += (uint32_t)paired;
    from->taken = taken >> paired;
    *partner = send.index - from->run->first + 1;
    tc_prefetch_after(send);
}

static TC_INLINE bool is_plain_pair(tc_record send, tc_record receive) {
    return tc_bytes_of(send) == tc_bytes_of(receive) && !tc_overlaps(send) && !tc_overlaps(receive);
}

static size_t count_sends(const tc_inbox *inbox) {
    return inbox->run_count ? inbox->runs[0].total : 0;
}

static bool any_is_marked(const tc_result *results, size_t count) {
    uint8_t marks = 0;
    for (size_t i = 0; i < count; i++)
        marks |= results[i].marks;
    return marks;
}

static void make_room_for_results(const tc_receiver_matcher *matcher, tc_inbox *inbox) {
    if (inbox->receive_results) return;
    inbox->receive_results = TC_ARENA_NEW(matcher->arena, tc_result, inbox->receives->count);
    inbox->send_results = TC_ARENA_NEW(matcher->arena, tc_result, count_sends(inbox));
}

/* Numbers that agree with the order, and that only rise, need no table. */
static bool numbers_are_plain(stream *from, tc_record send, tc_record receive) {
    if (!tc_is_numbered(send) || !tc_is_numbered(receive)) return false;
    const uint64_t number = tc_sequence_number(send), last = from->last_number;
    from->last_number = number + 1;
    return number == tc_sequence_number(receive) && number >= last && number != UINT64_MAX;
}

static TC_INLINE bool pair_plainly(const tc_receiver_matcher *matcher, tc_inbox *inbox,
                                   stream *from, tc_record receive) {
    const tc_record send = {from->run->store, find_send(from, from->run->store, receive)};
    if (send.index == TC_NONE || !is_plain_pair(send, receive)) return false;
    if (matcher->has_assertions && matcher->trace->assertions[tc_comm_of(receive)]) return false;
    if (tc_is_numbered(send) || tc_is_numbered(receive)) {
        if (!numbers_are_plain(from, send, receive)) return false;
        make_room_for_results(matcher, inbox);
        inbox->receive_results[receive.index].basis = TC_BY_SEQUENCE;
    }
    take_send(from, send, &inbox->partners[receive.index]);
    return true;
}

/* The same from the rows alone, for as long as that will do. Returns where it stopped. */
TC_OUT_OF_LINE static uint32_t pair_quickly(const tc_receiver_matcher *matcher,
                                            const tc_inbox *inbox, uint32_t position) {
    const tc_store receives = {.rows = inbox->receives->rows, .count = inbox->receives->count};
    const uint32_t *stream_of = matcher->stream_of;
    stream *streams = matcher->streams.items;
    uint32_t *partners = inbox->partners;
    for (; position < receives.count; position++) {
        const tc_record receive = {&receives, position};
        tc_prefetch_far_after(receive);
        if (!TC_USUALLY(tc_is_matchable(receive) && stream_of[tc_peer_of(receive)])) break;
        stream *from = &streams[stream_of[tc_peer_of(receive)] - 1];
        if (!TC_USUALLY(from->rows)) break;
        const tc_store sends = {.rows = from->rows};
        const tc_record send = {&sends, find_send(from, &sends, receive)};
        if (!TC_USUALLY(send.index != TC_NONE && is_plain_pair(send, receive) &&
                        !tc_is_numbered(send) && !tc_is_numbered(receive)))
            break;
        from->receive_count++;
        take_send(from, send, &partners[position]);
    }
    return position;
}

static TC_INLINE void pair_slowly(tc_receiver_matcher *matcher, tc_inbox *inbox,
                                  tc_record receive) {
    static const tc_run no_sends;
    if (!tc_is_matchable(receive)) return;
    const uint32_t sender = tc_peer_of(receive), known = matcher->stream_of[sender];
    stream *from =
        known ? &matcher->streams.items[known - 1] : add_stream(matcher, inbox, sender, &no_sends);
    from->receive_count++;
    if (from->is_hard || pair_plainly(matcher, inbox, from, receive)) return;
    from->is_hard = true;
    from->rows = NULL;
}

/* Redoes, channel by channel, the senders with which anything was out of the ordinary. */
static void match_hard_streams(tc_receiver_matcher *matcher, tc_inbox *inbox, size_t receive_count,
                               tc_match_totals *totals) {
    make_room_for_results(matcher, inbox);
    uint32_t *receives = TC_SCRATCH(matcher->receives, receive_count);
    for (tc_record receive = {inbox->receives, 0};
         receive_count && receive.index < receive.store->count; receive.index++) {
        if (!tc_is_matchable(receive)) continue;
        stream *from = &matcher->streams.items[matcher->stream_of[tc_peer_of(receive)] - 1];
        if (!from->is_hard) continue;
        receives[from->first_receive++] = receive.index;
        inbox->receive_results[receive.index] = (tc_result){0};
        inbox->partners[receive.index] = 0;
    }
    tc_begin_receiver(matcher->channels, matcher->trace, inbox);
    for (size_t s = 0; s < matcher->streams.count; s++) {
        const stream *from = &matcher->streams.items[s];
        if (!from->is_hard) continue;
        while (matcher->sends.count <= from->run->count)
            TC_PUSH(matcher->sends, (uint32_t)matcher->sends.count);
        const tc_connection connection = {matcher->trace,  matcher->tolerance, from->sender,
                                          inbox->receiver, from->run,          inbox,
                                          totals,          matcher->unseen};
        tc_match_connection(matcher->channels,
                            &(tc_channel){&connection, matcher->sends.items,
                                          receives + from->first_receive - from->receive_count,
                                          from->run->count, from->receive_count});
    }
    tc_end_receiver(matcher->channels, matcher->trace, inbox, totals);
    inbox->has_marks =
        receive_count && (any_is_marked(inbox->receive_results, inbox->receives->count) ||
                          any_is_marked(inbox->send_results, count_sends(inbox)));
}

void tc_match_receiver(tc_receiver_matcher *matcher, tc_inbox *inbox, tc_match_totals *totals) {
    const tc_store *receives = inbox->receives;
    inbox->partners = TC_ARENA_NEW(matcher->arena, uint32_t, receives->count);
    matcher->streams.count = 0;
    for (uint32_t r = 0; r < inbox->run_count; r++)
        add_stream(matcher, inbox, inbox->runs[r].from, &inbox->runs[r]);
    const bool may_be_quick =
        !matcher->has_assertions && tc_fits_rows(receives, TC_ENVELOPE_FIELDS);
    for (uint32_t position = 0; position < receives->count;) {
        const uint32_t stop = may_be_quick ? pair_quickly(matcher, inbox, position) : position;
        const uint32_t end = tc_end_of_slow_way(position, stop, receives->count);
        for (position = stop; position < end; position++)
            pair_slowly(matcher, inbox, (tc_record){receives, position});
    }

    size_t hard_receives = 0, hard_streams = 0;
    for (size_t s = 0; s < matcher->streams.count; s++) {
        stream *from = &matcher->streams.items[s];
        from->is_hard |= from->next != from->end;
        from->first_receive = (uint32_t)hard_receives;
        hard_streams += from->is_hard;
        if (from->is_hard)
            hard_receives += from->receive_count;
        else
            totals->matched += from->receive_count;
    }
    if (hard_streams) match_hard_streams(matcher, inbox, hard_receives, totals);
    for (size_t s = 0; s < matcher->streams.count; s++)
        matcher->stream_of[matcher->streams.items[s].sender] = 0;
}
