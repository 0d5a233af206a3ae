#include "reader/requests/open_requests.h"

#include <stdlib.h>

void tc_note_empty_call(tc_empty_calls *calls, const tc_operation *call) {
    const uint64_t time = call->event.time;
    if (call->traits & TC_CALL_FREES) TC_PUSH(calls->frees, time);
    if (call->traits & TC_CALL_CANCELS) calls->last_cancel = TC_MAX(calls->last_cancel, time);
    if (call->traits & TC_CALL_WAITS) TC_PUSH(calls->waits, call->event);
    if (call->traits & (TC_CALL_WAITS | TC_CALL_TESTS))
        calls->last_wait_or_test = TC_MAX(calls->last_wait_or_test, time);
}

void tc_empty_calls_free(tc_empty_calls *calls) {
    TC_RELEASE(calls->waits);
    TC_RELEASE(calls->frees);
    TC_RELEASE(calls->freed_ids);
    *calls = (tc_empty_calls){0};
}

typedef struct {
    tc_record record;
    uint64_t start;
    bool is_freed;
} open_request;

typedef TC_ARRAY(open_request) open_requests;

static int by_start(const void *a, const void *b) {
    const open_request *x = a, *y = b;
    if (x->start != y->start) return TC_COMPARE(x->start, y->start);
    const uint32_t x_location = tc_location_of(x->record), y_location = tc_location_of(y->record);
    if (x_location != y_location) return TC_COMPARE(x_location, y_location);
    return TC_COMPARE(tc_event_number(x->record), tc_event_number(y->record));
}

static int by_time(const void *a, const void *b) {
    return TC_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int by_position(const void *a, const void *b) {
    return TC_COMPARE(((const tc_unknown_receive *)a)->position,
                      ((const tc_unknown_receive *)b)->position);
}

/* A blocking call that never returned is no request. */
static void collect(open_requests *open, const tc_store *store) {
    for (tc_record record = {store, 0}; record.index < store->count; record.index++)
        if (tc_is_open(record) && (tc_request_of(record) || !tc_field_of(record, TC_FIELD_CONTEXT)))
            TC_PUSH(*open, (open_request){record, tc_started_at(record), false});
}

/* MPI_Request_free writes no record. Each call is taken to end the newest request then open. */
static void match_frees(tc_empty_calls *calls, open_requests *open) {
    TC_SORT(calls->frees, by_time);
    tc_indices waiting = {0};
    size_t next = 0;
    for (size_t f = 0; f < calls->frees.count; f++) {
        while (next < open->count && open->items[next].start <= calls->frees.items[f])
            TC_PUSH(waiting, (uint32_t)next++);
        if (waiting.count) open->items[waiting.items[--waiting.count]].is_freed = true;
    }
    TC_RELEASE(waiting);
    TC_SORT(calls->freed_ids, by_time);
    for (size_t i = 0; calls->freed_ids.count && i < open->count; i++) {
        const uint64_t id = tc_request_of(open->items[i].record);
        open->items[i].is_freed |= bsearch(&id, calls->freed_ids.items, calls->freed_ids.count,
                                           sizeof id, by_time) != NULL;
    }
}

/* A wait with no record, while a receive that never completes was open, must have completed it
 * unrecorded. Returns the time of the last such wait, or 0. */
static uint64_t report_empty_waits(const tc_request_evidence *evidence, const open_requests *open,
                                   tc_anomalies *anomalies) {
    uint64_t since = TC_FOREVER, last = 0;
    for (size_t i = 0; i < open->count && since == TC_FOREVER; i++) {
        const open_request *request = &open->items[i];
        if (request->record.store == evidence->receives && !request->is_freed &&
            !tc_gap_after(evidence->pauses, request->start))
            since = request->start;
    }
    for (size_t i = 0; i < evidence->empty_calls->waits.count; i++) {
        const tc_event *wait = &evidence->empty_calls->waits.items[i];
        if (wait->time < since) continue;
        tc_anomalies_add(anomalies, TC_UNRECORDED_COMPLETION, *wait);
        last = TC_MAX(last, wait->time);
    }
    return last;
}

/* Reports the request where that is due, and gives the excuse of a send that it may have taken. */
static tc_excuse explain(const tc_request_evidence *evidence, const open_request *request,
                         uint64_t last_empty_wait, tc_anomalies *anomalies) {
    if (request->is_freed) return TC_EXCUSE_UNRECORDED;
    const tc_gap *gap = tc_gap_after(evidence->pauses, request->start);
    if (gap) return gap->excuse;
    if (last_empty_wait && request->start <= last_empty_wait) return TC_EXCUSE_UNRECORDED;

    const bool omitted = evidence->recorder->omits_completions;
    const bool never_records_any = !evidence->has_completions && evidence->empty_calls->waits.count;
    if (request->record.store->kind == TC_SEND_EVENT && (omitted || never_records_any) &&
        request->start <= evidence->empty_calls->last_wait_or_test)
        return TC_EXCUSE_UNRECORDED;
    tc_anomalies_add(anomalies, omitted ? TC_UNRECORDED_COMPLETION : TC_OPEN_REQUEST,
                     tc_event_of(request->record));
    return omitted ? TC_EXCUSE_UNRECORDED : TC_EXCUSE_OPEN_REQUEST;
}

static bool may_be_cancelled(const tc_empty_calls *calls, const open_request *send,
                             tc_excuse excuse) {
    return excuse == TC_EXCUSE_DAMAGE || (calls->last_cancel && send->start <= calls->last_cancel &&
                                          excuse != TC_EXCUSE_OPEN_REQUEST);
}

void tc_explain_open_requests(const tc_request_evidence *evidence, tc_anomalies *anomalies,
                              tc_unknown_receives *unknown, tc_open_collectives *unplaced) {
    open_requests open = {0};
    collect(&open, &evidence->sends->store);
    collect(&open, evidence->receives);
    collect(&open, evidence->collectives);
    TC_SORT(open, by_start);
    match_frees(evidence->empty_calls, &open);
    const uint64_t last_empty_wait = report_empty_waits(evidence, &open, anomalies);

    for (size_t i = 0; i < open.count; i++) {
        const open_request *request = &open.items[i];
        const tc_record record = request->record;
        const tc_excuse excuse = explain(evidence, request, last_empty_wait, anomalies);
        if (record.store == evidence->receives)
            TC_PUSH(*unknown, (tc_unknown_receive){record.index, excuse, request->is_freed});
        else if (record.store == evidence->collectives && !tc_is_matchable(record))
            TC_PUSH(*unplaced,
                    (tc_open_collective){tc_posted_at(record), tc_path_of(record), excuse});
        else if (record.store->kind == TC_SEND_EVENT &&
                 may_be_cancelled(evidence->empty_calls, request, excuse))
            tc_add_field(evidence->sends, record.index, TC_FIELD_MAY_BE_CANCELLED, true);
    }
    for (tc_record receive = {evidence->receives, 0}; receive.index < receive.store->count;
         receive.index++)
        if (tc_excuse_of(receive))
            TC_PUSH(*unknown, (tc_unknown_receive){receive.index, tc_excuse_of(receive), false});
    TC_SORT(*unknown, by_position);
    TC_RELEASE(open);
}
