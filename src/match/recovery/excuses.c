#include "match/recovery/excuses.h"

#include "match/recovery/gaps.h"
#include "match/recovery/shifts.h"

/* A pending send that a receive with no envelope may have taken, if posted before `deadline`. */
typedef struct {
    tc_record send;
    tc_result *result;
    uint32_t deadline;
} claim;

/* The first record that an excuse went to, and the first that is unlike it. */
typedef struct {
    tc_record records[2];
} excused;

struct tc_excuses {
    bool has_unknown_receives;
    tc_indices uncertain_receives;
    TC_ARRAY(claim) claims;
    uint64_t excused_by_pauses;
    TC_ARRAY(tc_stand_in) stand_ins;

    uint32_t unknown_sends_used; /* Of the current sender. */
    excused excused_receives;    /* Likewise. */
    uint32_t cancellable_sends;  /* Of the current channel. */
    bool has_unseen_cancel;      /* Not all of those owe it to a pause. */
    bool may_lack_numbers;
};

tc_excuses *tc_excuses_new(void) {
    return TC_NEW(tc_excuses, 1);
}

void tc_excuses_free(tc_excuses *excuses) {
    TC_RELEASE(excuses->uncertain_receives);
    TC_RELEASE(excuses->claims);
    TC_RELEASE(excuses->stand_ins);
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
    excuses->stand_ins.count = 0;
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
    excuses->excused_receives = (excused){0};
}

static bool are_alike(const tc_trace *trace, tc_record a, tc_record b) {
    return tc_tag_of(a) == tc_tag_of(b) && tc_comm_of(a) == tc_comm_of(b) &&
           tc_path_of(a) == tc_path_of(b) &&
           tc_process_of(trace, tc_location_of(a)) == tc_process_of(trace, tc_location_of(b));
}

static void note_excused(const tc_trace *trace, excused *so_far, tc_record record) {
    tc_record *first = &so_far->records[0], *second = &so_far->records[1];
    if (!first->store)
        *first = record;
    else if (!second->store && !are_alike(trace, *first, record))
        *second = record;
}

/* For a record that stays pending only because the excuses have run out. */
static void find_stand_in(tc_excuses *excuses, const tc_trace *trace, const excused *so_far,
                          tc_record record, tc_result *result) {
    if (!so_far->records[0].store) return;
    const tc_record other = so_far->records[are_alike(trace, so_far->records[0], record)];
    if (!other.store) return;
    result->marks |= TC_HAS_STAND_IN;
    TC_PUSH(excuses->stand_ins, (tc_stand_in){record, other, result});
}

static bool may_be_cancelled(const tc_connection *connection, tc_record send) {
    return tc_may_be_cancelled(send) || tc_was_open_in_pause(connection, send);
}

void tc_excuses_begin_channel(tc_excuses *excuses, const tc_channel *channel) {
    excuses->may_lack_numbers = false;
    excuses->has_unseen_cancel = false;
    excuses->cancellable_sends = 0;
    const tc_connection *connection = channel->connection;
    if (!tc_gap_count(connection->trace, connection->sender) &&
        !connection->trace->processes.items[connection->sender].has_requests)
        return;
    for (uint32_t i = 0; i < channel->send_count; i++) {
        excuses->cancellable_sends += may_be_cancelled(channel->connection, tc_send_at(channel, i));
        excuses->has_unseen_cancel |= tc_may_be_cancelled(tc_send_at(channel, i));
    }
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
    const tc_gap *gap = tc_gap_count(connection->trace, connection->receiver)
                            ? tc_gap_for_send(connection, send, place, connection->tolerance, 0)
                            : NULL;
    if (gap) return gap->excuse;
    const bool is_cancelled = excuses->cancellable_sends &&
                              (may_be_cancelled(connection, send) || place.after == TC_NONE);
    if (!is_cancelled && !excuses->may_lack_numbers) return TC_NO_EXCUSE;
    excuses->cancellable_sends -= is_cancelled;
    gap = own_gap_after(connection->trace, connection->sender, send);
    /* Among like sends, the one that is left over need not be the one that was open. */
    if (!gap && is_cancelled && !excuses->has_unseen_cancel)
        gap = tc_gaps_of(connection->trace, connection->sender);
    if (gap) return gap->excuse;
    if (is_cancelled) tc_result_of_send(channel, i)->marks |= TC_TAKEN_AS_CANCELLED;
    return is_cancelled ? TC_EXCUSE_UNRECORDED : TC_NO_EXCUSE;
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
    note_excused(connection->trace, &excuses->excused_receives, receive);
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
    if (tc_is_pending(tc_result_of_receive(channel, j)->outcome))
        find_stand_in(excuses, connection->trace, &excuses->excused_receives,
                      tc_receive_at(channel, j), tc_result_of_receive(channel, j));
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
                             tc_match_totals *totals, tc_arena *arena) {
    excused excused_sends = {0};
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
        if (tc_is_pending(pending->result->outcome))
            find_stand_in(excuses, trace, &excused_sends, pending->send, pending->result);
        else
            note_excused(trace, &excused_sends, pending->send);
    }
    inbox->stand_in_count = (uint32_t)excuses->stand_ins.count;
    inbox->stand_ins =
        tc_arena_copy(arena, excuses->stand_ins.items, inbox->stand_in_count, sizeof(tc_stand_in));
}
