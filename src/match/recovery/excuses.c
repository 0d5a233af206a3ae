#include "match/recovery/excuses.h"

#include "match/recovery/gaps.h"

/* A pending send that a receive with no envelope may have taken, if posted before `deadline`. */
typedef struct {
    tc_record send;
    tc_result *result;
    uint32_t deadline;
} claim;

struct tc_excuses {
    bool has_unknown_receives;
    tc_indices uncertain_receives;
    TC_ARRAY(claim) claims;
    uint64_t excused_by_pauses;

    uint32_t unknown_sends_used; /* Of the current sender. */
    uint32_t cancellable_sends;  /* Of the current channel. */
    bool may_lack_numbers;
};

tc_excuses *tc_excuses_new(void) {
    return TC_NEW(tc_excuses, 1);
}

void tc_excuses_free(tc_excuses *excuses) {
    TC_RELEASE(excuses->uncertain_receives);
    TC_RELEASE(excuses->claims);
    tc_free(excuses);
}

static const tc_unknown_receives *unknown_receives_of(const tc_trace *trace,
                                                      const tc_inbox *inbox) {
    return &trace->activities[inbox->receiver - trace->own_first].unknown_receives;
}

void tc_excuses_begin_receiver(tc_excuses *excuses, const tc_trace *trace, const tc_inbox *inbox) {
    const size_t unknown = unknown_receives_of(trace, inbox)->count;
    excuses->has_unknown_receives =
        unknown || trace->processes.items[inbox->receiver].unrecorded_receives;
    excuses->claims.count = excuses->uncertain_receives.count = excuses->excused_by_pauses = 0;
    if (!unknown && !tc_gap_count(trace, inbox->receiver)) return;
    for (tc_record receive = {inbox->receives, 0}; receive.index < receive.store->count;
         receive.index++)
        if (tc_is_open(receive) || tc_excuse_of(receive) ||
            tc_spanned_gap(trace, inbox->receiver, receive))
            TC_PUSH(excuses->uncertain_receives, receive.index);
}

void tc_excuses_begin_sender(tc_excuses *excuses) {
    excuses->unknown_sends_used = 0;
}

void tc_excuses_begin_channel(tc_excuses *excuses, const tc_channel *channel) {
    excuses->may_lack_numbers = false;
    excuses->cancellable_sends = 0;
    for (uint32_t i = 0; i < channel->send_count; i++)
        excuses->cancellable_sends += tc_may_be_cancelled(tc_send_at(channel, i));
}

void tc_excuse_lost_numbers(tc_excuses *excuses) {
    excuses->may_lack_numbers = true;
}

const tc_indices *tc_uncertain_receives(const tc_excuses *excuses) {
    return &excuses->uncertain_receives;
}

/* The gap of the record's own process that begins after it, or NULL. */
static const tc_gap *own_gap_after(const tc_trace *trace, uint32_t process, tc_record record) {
    return tc_gap_at(trace, process, tc_gaps_ended_by(trace, process, tc_time_of(record)));
}

static tc_excuse excuse_send(tc_excuses *excuses, const tc_channel *channel, uint32_t i,
                             tc_place place) {
    const tc_connection *connection = channel->connection;
    const tc_record send = tc_send_at(channel, i);
    const tc_gap *gap = tc_gap_for_send(connection, send, place, connection->tolerance, 0);
    if (gap) return gap->excuse;
    const bool is_cancelled =
        excuses->cancellable_sends && (tc_may_be_cancelled(send) || place.after == TC_NONE);
    if (!is_cancelled && !excuses->may_lack_numbers) return TC_NO_EXCUSE;
    if (is_cancelled) {
        excuses->cancellable_sends--;
        tc_result_of_send(channel, i)->marks |= TC_TAKEN_AS_CANCELLED;
    }
    gap = own_gap_after(connection->trace, connection->sender, send);
    return gap ? gap->excuse : is_cancelled ? TC_EXCUSE_UNRECORDED : TC_NO_EXCUSE;
}

static tc_outcome outcome_with(const tc_trace *trace, tc_excuse excuse, tc_outcome otherwise) {
    if (trace->definitions.guessed) return tc_unchecked(TC_EXCUSE_DAMAGE);
    return excuse ? tc_unchecked(excuse) : otherwise;
}

void tc_leave_send(tc_excuses *excuses, const tc_channel *channel, uint32_t i, tc_place place,
                   tc_outcome outcome) {
    const tc_connection *connection = channel->connection;
    tc_result *result = tc_result_of_send(channel, i);
    outcome = outcome_with(
        connection->trace,
        tc_is_pending(outcome) ? excuse_send(excuses, channel, i, place) : TC_NO_EXCUSE, outcome);
    tc_set_outcome(connection->totals->unpaired_sends, result, outcome);
    connection->inbox->is_irregular = true;
    excuses->excused_by_pauses += outcome == tc_unchecked(TC_EXCUSE_PAUSED);
    if (excuses->has_unknown_receives && tc_is_pending(outcome))
        TC_PUSH(excuses->claims, (claim){tc_send_at(channel, i), result, place.after});
}

static tc_excuse excuse_receive(tc_excuses *excuses, const tc_connection *connection,
                                tc_record receive, tc_place place) {
    const tc_gap *gap = tc_gap_for_receive(connection, receive, place, connection->tolerance);
    if (!gap && excuses->may_lack_numbers)
        gap = own_gap_after(connection->trace, connection->receiver, receive);
    if (gap) return gap->excuse;
    /* The trace does not say to whom such sends went, so each receiver may count on all of them. */
    const tc_process_facts *sender = &connection->trace->processes.items[connection->sender];
    const uint32_t used = excuses->unknown_sends_used;
    if (used >= (uint64_t)sender->unrecorded_sends + sender->invalid_sends) return TC_NO_EXCUSE;
    excuses->unknown_sends_used++;
    return used < sender->unrecorded_sends ? TC_EXCUSE_UNRECORDED : sender->invalid_excuse;
}

void tc_leave_receive(tc_excuses *excuses, const tc_channel *channel, uint32_t j, tc_place place,
                      tc_outcome outcome) {
    const tc_connection *connection = channel->connection;
    const tc_excuse excuse =
        tc_is_pending(outcome)
            ? excuse_receive(excuses, connection, tc_receive_at(channel, j), place)
            : TC_NO_EXCUSE;
    tc_set_outcome(connection->totals->unpaired_receives, tc_result_of_receive(channel, j),
                   outcome_with(connection->trace, excuse, outcome));
    connection->inbox->is_irregular = true;
}

static int by_urgency(const void *a, const void *b) {
    const claim *x = a, *y = b;
    if (x->deadline != y->deadline) return TC_COMPARE(x->deadline, y->deadline);
    const uint64_t x_time = tc_started_at(x->send), y_time = tc_started_at(y->send);
    if (x_time != y_time) return TC_COMPARE(x_time, y_time);
    const uint32_t x_location = tc_location_of(x->send), y_location = tc_location_of(y->send);
    if (x_location != y_location) return TC_COMPARE(x_location, y_location);
    return TC_COMPARE(tc_event_number(x->send), tc_event_number(y->send));
}

void tc_excuses_end_receiver(tc_excuses *excuses, const tc_trace *trace, tc_inbox *inbox,
                             tc_match_totals *totals) {
    const tc_unknown_receives *unknown = unknown_receives_of(trace, inbox);
    uint32_t unrecorded = trace->processes.items[inbox->receiver].unrecorded_receives;
    TC_SORT(excuses->claims, by_urgency);
    size_t next = 0;
    for (size_t c = 0; c < excuses->claims.count; c++) {
        const claim *pending = &excuses->claims.items[c];
        if (!tc_is_pending(pending->result->outcome)) continue;
        /* A request that ended in a pause took one of the sends that the pause has excused, unless
         * lengths show that it took this one. */
        for (; next < unknown->count && excuses->excused_by_pauses &&
               pending->deadline == TC_NONE && unknown->items[next].excuse == TC_EXCUSE_PAUSED;
             next++)
            excuses->excused_by_pauses--;
        if (unrecorded) {
            unrecorded--;
            tc_set_outcome(totals->unpaired_sends, pending->result,
                           tc_unchecked(TC_EXCUSE_UNRECORDED));
        } else if (next < unknown->count && unknown->items[next].position < pending->deadline) {
            inbox->receive_results[unknown->items[next].position].marks |= TC_TOOK_A_MESSAGE;
            tc_set_outcome(totals->unpaired_sends, pending->result,
                           tc_unchecked(unknown->items[next++].excuse));
        }
    }
}
