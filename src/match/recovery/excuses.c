/* Decides whether an unpaired record is pending, or whether its partner may be unrecorded. */
#include "match/messages/matcher.h"

/* The gap of the record's own process that begins after it, or NULL. */
static const tc_gap *own_gap_after(const tc_trace *trace, uint32_t process,
                                   const tc_record *record) {
    return tc_gap_at(trace, process, tc_gaps_ended_by(trace, process, record->time));
}

/* The receiver's gap in which the send's receive may lie: one at its place on the channel, that
 * ends after the send. */
static const tc_gap *gap_for_send(const tc_matcher *matcher, const tc_record *send,
                                  tc_place place) {
    const tc_trace *trace = matcher->trace;
    const uint32_t count = tc_gap_count(trace, matcher->receiver);
    if (!count) return NULL;
    const uint64_t earliest = send->time - TC_MIN(send->time, matcher->tolerance + 1);
    uint32_t index = tc_gaps_ended_by(trace, matcher->receiver, earliest);
    if (place.before)
        index = TC_MAX(index, tc_gaps_before_position(trace, matcher->receiver,
                                                      tc_position_of(matcher, place.before)));
    const tc_gap *gap = &tc_gaps_of(trace, matcher->receiver)[TC_MIN(index, count - 1)];
    if (index >= count && gap->end != TC_FOREVER) return NULL;
    return !place.after || gap->receives_before <= tc_position_of(matcher, place.after) ? gap
                                                                                        : NULL;
}

const tc_gap *tc_gap_for_receive(const tc_matcher *matcher, const tc_record *receive,
                                 tc_place place, uint64_t tolerance) {
    const tc_trace *trace = matcher->trace;
    const uint32_t index =
        place.before ? tc_gaps_ended_by(trace, matcher->sender, place.before->time) : 0;
    if (index == tc_gap_count(trace, matcher->sender)) return NULL;
    const tc_gap *gaps = tc_gaps_of(trace, matcher->sender), *gap = &gaps[index];
    if (place.after && gap->begin > place.after->time) return NULL;
    /* Clocks may be off by any amount, and damage must never fail the gate. */
    const tc_gap *last = &gaps[tc_gap_count(trace, matcher->sender) - 1];
    if (tc_saturating_add(receive->time, tolerance) >= gap->begin) return gap;
    return last->excuse == TC_UNCHECKED_DAMAGE && (gap == last || !place.after) ? last : NULL;
}

void tc_leave_send(tc_matcher *matcher, tc_record *send, tc_place place, tc_fate fate) {
    const tc_gap *gap = tc_is_pending((uint8_t)fate) ? gap_for_send(matcher, send, place) : NULL;
    if (gap) {
        fate = gap->excuse;
    } else if (tc_is_pending((uint8_t)fate) && matcher->may_be_cancelled &&
               (send->flags & TC_MAY_BE_CANCELLED || !place.after)) {
        matcher->may_be_cancelled--;
        send->flags |= TC_MAY_BE_CANCELLED;
        gap = own_gap_after(matcher->trace, matcher->sender, send);
        fate = gap ? gap->excuse : TC_UNCHECKED_UNRECORDED;
    } else if (tc_is_pending((uint8_t)fate) && matcher->may_lack_numbers) {
        gap = own_gap_after(matcher->trace, matcher->sender, send);
        if (gap) fate = gap->excuse;
    }
    if (matcher->trace->definitions.guessed) fate = TC_UNCHECKED_DAMAGE;
    tc_set_fate(matcher->totals.unpaired_sends, send, fate);
    matcher->inbox->is_irregular = true;
    if (matcher->receiver_has_holes && tc_is_pending((uint8_t)fate))
        TC_PUSH(matcher->claims,
                (tc_claim){send, place.after ? tc_position_of(matcher, place.after) : TC_NONE});
}

static tc_fate excuse_receive(tc_matcher *matcher, const tc_record *receive, tc_place place,
                              tc_fate fate) {
    const tc_gap *gap = tc_gap_for_receive(matcher, receive, place, matcher->tolerance);
    if (!gap && matcher->may_lack_numbers)
        gap = own_gap_after(matcher->trace, matcher->receiver, receive);
    if (gap) return gap->excuse;
    /* The trace does not say to whom such sends went, so each receiver may count on all of them. */
    const tc_process_facts *sender = &matcher->trace->processes.items[matcher->sender];
    const uint32_t used = matcher->sender_holes_used;
    if (used >= (uint64_t)sender->unrecorded_sends + sender->invalid_sends) return fate;
    matcher->sender_holes_used++;
    return used < sender->unrecorded_sends ? TC_UNCHECKED_UNRECORDED : sender->invalid_excuse;
}

void tc_leave_receive(tc_matcher *matcher, tc_record *receive, tc_place place, tc_fate fate) {
    if (tc_is_pending((uint8_t)fate)) fate = excuse_receive(matcher, receive, place, fate);
    if (matcher->trace->definitions.guessed) fate = TC_UNCHECKED_DAMAGE;
    tc_set_fate(matcher->totals.unpaired_receives, receive, fate);
    matcher->inbox->is_irregular = true;
}

static int by_urgency(const void *a, const void *b) {
    const tc_claim *x = a, *y = b;
    if (x->deadline != y->deadline) return TC_COMPARE(x->deadline, y->deadline);
    if (x->send->time != y->send->time) return TC_COMPARE(x->send->time, y->send->time);
    if (x->send->location != y->send->location)
        return TC_COMPARE(x->send->location, y->send->location);
    return TC_COMPARE(x->send->event, y->send->event);
}

void tc_fill_holes(tc_matcher *matcher, tc_activity *activity, uint64_t excused_by_pauses) {
    uint32_t unrecorded = matcher->trace->processes.items[matcher->receiver].unrecorded_receives;
    TC_SORT(matcher->claims, by_urgency);
    uint32_t next = 0;
    for (size_t c = 0; c < matcher->claims.count; c++) {
        const tc_claim *claim = &matcher->claims.items[c];
        if (!tc_is_pending(claim->send->fate)) continue;
        /* A request that ended in a pause took one of the sends that the pause has excused, unless
         * lengths show that it took this one. */
        for (; next < activity->hole_count && excused_by_pauses && claim->deadline == TC_NONE &&
               activity->holes[next].excuse == TC_UNCHECKED_PAUSED;
             next++)
            excused_by_pauses--;
        if (unrecorded) {
            unrecorded--;
            tc_set_fate(matcher->totals.unpaired_sends, claim->send, TC_UNCHECKED_UNRECORDED);
        } else if (next < activity->hole_count &&
                   activity->holes[next].position < claim->deadline) {
            activity->holes[next].took_message = true;
            tc_set_fate(matcher->totals.unpaired_sends, claim->send,
                        activity->holes[next++].excuse);
        }
    }
}
