#include "reader/requests/open_requests.h"

static int by_start(const void *a, const void *b) {
    const tc_event *x = &((const tc_open_request *)a)->start,
                   *y = &((const tc_open_request *)b)->start;
    if (x->time != y->time) return TC_COMPARE(x->time, y->time);
    if (x->location != y->location) return TC_COMPARE(x->location, y->location);
    return TC_COMPARE(x->number, y->number);
}

static int by_position(const void *a, const void *b) {
    return TC_COMPARE(((const tc_unknown_receive *)a)->position,
                      ((const tc_unknown_receive *)b)->position);
}

/* A blocking call that never returned is no request. */
static void collect(const tc_request_evidence *evidence, const tc_store *store,
                    tc_open_requests *open) {
    for (tc_record record = {store, 0}; record.index < store->count; record.index++) {
        if (!tc_is_open(record) ||
            (!tc_request_of(record) && tc_field_of(record, TC_FIELD_CONTEXT)))
            continue;
        const uint32_t traits = tc_map_get(evidence->special_calls, tc_path_of(record), 0);
        TC_PUSH(*open, (tc_open_request){tc_event_of(record), record,
                                         .traits = traits == TC_NONE ? 0 : traits});
    }
}

/* A wait with no record, while a receive that never completes was open, must have completed it
 * unrecorded. Returns the time of the last such wait, or 0. */
static uint64_t report_empty_waits(const tc_request_evidence *evidence,
                                   const tc_open_requests *open, tc_anomalies *anomalies) {
    uint64_t since = TC_FOREVER, last = 0;
    for (size_t i = 0; i < open->count && since == TC_FOREVER; i++) {
        const tc_open_request *request = &open->items[i];
        if (request->record.store == evidence->receives && !request->is_freed &&
            !tc_gap_after(evidence->pauses, request->start.time))
            since = request->start.time;
    }
    for (size_t i = 0; i < evidence->empty_calls->waits.count; i++) {
        const tc_event *wait = &evidence->empty_calls->waits.items[i];
        if (wait->time < since) continue;
        tc_anomalies_add(anomalies, TC_UNRECORDED_COMPLETION, *wait);
        last = TC_MAX(last, wait->time);
    }
    return last;
}

static bool may_end_unrecorded(const tc_request_evidence *evidence,
                               const tc_open_request *request) {
    const tc_empty_calls *calls = evidence->empty_calls;
    if (evidence->recorder->omits_completions) return true;
    if (!calls->last_wait_or_test || request->start.time > calls->last_wait_or_test) return false;
    /* Score-P 9 has no completion for MPI_Comm_idup through mpi_f08. */
    return request->traits & TC_CALL_STARTS_DUPLICATE ||
           (!evidence->has_completions && calls->waits.count);
}

/* Reports the request where that is due, and gives the excuse of a send that it may have taken. */
static tc_excuse explain(const tc_request_evidence *evidence, const tc_open_request *request,
                         uint64_t last_empty_wait, tc_anomalies *anomalies) {
    if (request->is_freed) return TC_EXCUSE_UNRECORDED;
    const tc_gap *gap = tc_gap_hiding_end(evidence->pauses, request->start.time);
    if (gap) return gap->excuse;
    if (last_empty_wait && request->start.time <= last_empty_wait) return TC_EXCUSE_UNRECORDED;

    const bool is_unrecorded = request->possible_free || may_end_unrecorded(evidence, request);
    tc_anomalies_add(anomalies, is_unrecorded ? TC_UNRECORDED_COMPLETION : TC_OPEN_REQUEST,
                     request->possible_free ? *request->possible_free : request->start);
    return is_unrecorded ? TC_EXCUSE_UNRECORDED : TC_EXCUSE_OPEN_REQUEST;
}

static bool may_be_cancelled(const tc_empty_calls *calls, const tc_open_request *send,
                             tc_excuse excuse) {
    return excuse == TC_EXCUSE_DAMAGE ||
           (calls->last_cancel && send->start.time <= calls->last_cancel &&
            excuse != TC_EXCUSE_OPEN_REQUEST);
}

void tc_explain_open_requests(const tc_request_evidence *evidence, tc_anomalies *anomalies,
                              tc_unknown_receives *unknown, tc_open_collectives *unplaced) {
    tc_open_requests open = {0};
    collect(evidence, &evidence->sends->store, &open);
    collect(evidence, evidence->receives, &open);
    collect(evidence, evidence->collectives, &open);
    for (size_t i = 0; i < evidence->file_requests->open.count; i++)
        TC_PUSH(open, (tc_open_request){.start = evidence->file_requests->open.items[i].start});
    TC_SORT(open, by_start);
    tc_match_frees(evidence->empty_calls, evidence->recorder, &open);
    const uint64_t last_empty_wait = report_empty_waits(evidence, &open, anomalies);

    for (size_t i = 0; i < open.count; i++) {
        const tc_open_request *request = &open.items[i];
        const tc_record record = request->record;
        const tc_excuse excuse = explain(evidence, request, last_empty_wait, anomalies);
        if (record.store == evidence->receives)
            TC_PUSH(*unknown, (tc_unknown_receive){record.index, excuse, request->is_freed});
        else if (record.store == evidence->collectives && !tc_is_matchable(record))
            TC_PUSH(*unplaced,
                    (tc_open_collective){tc_posted_at(record), tc_path_of(record), excuse});
        else if (request->start.kind == TC_SEND_EVENT &&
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
