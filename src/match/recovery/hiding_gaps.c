#include "match/recovery/hiding_gaps.h"

#include "match/recovery/gaps.h"

static bool ends_before_position(const tc_gap *gap, uint32_t position) {
    return gap->end != TC_FOREVER && TC_MAX(gap->receives_before, gap->receives_by_end) <= position;
}

const tc_gap *tc_gap_for_send(const tc_connection *connection, tc_record send, tc_place place,
                              uint64_t tolerance, uint64_t horizon) {
    const tc_trace *trace = connection->trace;
    if (!tc_gap_count(trace, connection->receiver)) return NULL;
    const tc_gap *gaps = tc_gaps_of(trace, connection->receiver);
    const uint64_t time = tc_started_at(send);
    const size_t end = tc_gaps_before_position(trace, connection->receiver, place.after);
    size_t first = time <= horizon ? 0
                                   : tc_gaps_ended_by(trace, connection->receiver,
                                                      time - TC_MIN(time, tolerance + 1));
    if (first < end && place.before != TC_NONE) {
        TC_BISECT(first, end, ends_before_position(&gaps[first], place.before));
    }
    return first < end ? &gaps[first] : NULL;
}

const tc_gap *tc_gap_for_receive(const tc_connection *connection, tc_record receive, tc_place place,
                                 uint64_t tolerance) {
    const tc_trace *trace = connection->trace;
    const uint32_t count = tc_gap_count(trace, connection->sender);
    if (!count) return NULL;
    const uint32_t index =
        place.before == TC_NONE
            ? 0
            : tc_gaps_ended_by(trace, connection->sender,
                               tc_started_at(tc_run_at(connection->run, place.before)));
    if (index == count) return NULL;
    const tc_gap *gaps = tc_gaps_of(trace, connection->sender), *gap = &gaps[index],
                 *last = &gaps[count - 1];
    if (place.after != TC_NONE &&
        gap->begin > tc_started_at(tc_run_at(connection->run, place.after)))
        return NULL;
    if (tc_saturating_add(tc_completed_at(receive), tolerance) >= gap->begin) return gap;
    /* Clocks may be off by any amount, and damage must never fail the gate. */
    return last->excuse == TC_EXCUSE_DAMAGE && (gap == last || place.after == TC_NONE) ? last
                                                                                       : NULL;
}

const tc_gap *tc_spanned_gap(const tc_trace *trace, uint32_t receiver, tc_record receive) {
    const tc_gap *gap =
        tc_gap_at(trace, receiver, tc_gaps_before_position(trace, receiver, receive.index));
    if (!gap || tc_is_open(receive)) return NULL;
    return tc_completed_at(receive) > (gap->end == TC_FOREVER ? gap->begin : gap->end) ? gap : NULL;
}

const tc_gap *tc_gap_of_posting(const tc_connection *connection, tc_record receive) {
    const tc_trace *trace = connection->trace;
    const uint32_t receiver = connection->receiver;
    if (!tc_records_past_gap(trace, receiver)) return NULL;
    if (tc_posting_is_known(receive)) return tc_spanned_gap(trace, receiver, receive);
    const uint32_t ended = tc_gaps_ended_by(trace, receiver, tc_completed_at(receive));
    const tc_gap *gap = tc_gap_at(trace, receiver, ended);
    return gap && gap->begin < tc_completed_at(receive) ? gap
                                                        : tc_gap_at(trace, receiver, ended - 1);
}
