/* Decides, for each request that never completes, whether the program or the recording is why. */
#include "reader/requests/ledger.h"

typedef struct {
    tc_record *record;
    tc_event_kind kind;
    bool is_freed;
} open_request;

typedef TC_ARRAY(open_request) open_requests;

static int by_start(const void *a, const void *b) {
    const tc_record *x = ((const open_request *)a)->record, *y = ((const open_request *)b)->record;
    if (x->time != y->time) return TC_COMPARE(x->time, y->time);
    if (x->location != y->location) return TC_COMPARE(x->location, y->location);
    return TC_COMPARE(x->event, y->event);
}

static int by_time(const void *a, const void *b) {
    return TC_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int by_position(const void *a, const void *b) {
    return TC_COMPARE(((const tc_hole *)a)->position, ((const tc_hole *)b)->position);
}

static void collect(open_requests *open, tc_record *records, size_t count, tc_event_kind kind) {
    for (size_t i = 0; i < count; i++)
        if (records[i].done == TC_NONE && records[i].fate != TC_NO_MESSAGE)
            TC_PUSH(*open, (open_request){&records[i], kind, false});
}

/* MPI_Request_free writes no record. Each call is taken to end the newest request then open. */
static void match_frees(tc_ledger *ledger, open_requests *open) {
    TC_SORT(ledger->frees, by_time);
    tc_indices waiting = {0};
    size_t next = 0;
    for (size_t f = 0; f < ledger->frees.count; f++) {
        while (next < open->count && open->items[next].record->time <= ledger->frees.items[f])
            TC_PUSH(waiting, (uint32_t)next++);
        if (waiting.count) open->items[waiting.items[--waiting.count]].is_freed = true;
    }
    TC_RELEASE(waiting);
}

/* A wait with no record, while a receive that never completes was open, must have completed it
 * silently. Returns the time of the last such wait, or 0. */
static uint64_t report_silent_waits(tc_ledger *ledger, const open_requests *open) {
    uint64_t since = TC_FOREVER, last = 0;
    for (size_t i = 0; i < open->count && since == TC_FOREVER; i++) {
        const open_request *request = &open->items[i];
        if (request->kind == TC_RECEIVE_EVENT && !request->is_freed &&
            !tc_gap_after(ledger, request->record->time))
            since = request->record->time;
    }
    for (size_t i = 0; i < ledger->silent_waits.count; i++) {
        const tc_event *wait = &ledger->silent_waits.items[i];
        if (wait->time < since) continue;
        tc_oddities_add(&ledger->oddities, TC_SILENT_COMPLETION, wait);
        last = TC_MAX(last, wait->time);
    }
    return last;
}

/* Reports the request where that is due, and gives the fate of a send that it may have taken. */
static tc_fate explain(tc_ledger *ledger, const open_request *request, uint64_t last_silent_wait) {
    const uint64_t start = request->record->time;
    if (request->is_freed) return TC_UNCHECKED_UNRECORDED;
    const tc_gap *gap = tc_gap_after(ledger, start);
    if (gap) return gap->excuse;
    if (last_silent_wait && start <= last_silent_wait) return TC_UNCHECKED_UNRECORDED;

    const bool omitted = ledger->definitions->recorder->omits_completions;
    const bool never_records_any = !ledger->completions && ledger->silent_waits.count;
    if (request->kind == TC_SEND_EVENT && (omitted || never_records_any) &&
        start <= ledger->last_silent_completion)
        return TC_UNCHECKED_UNRECORDED;
    const tc_event event = tc_event_of(request->record, request->kind);
    tc_oddities_add(&ledger->oddities, omitted ? TC_SILENT_COMPLETION : TC_OPEN_REQUEST, &event);
    return omitted ? TC_UNCHECKED_UNRECORDED : TC_UNCHECKED_REQUEST;
}

void tc_explain_open_requests(tc_ledger *ledger) {
    open_requests open = {0};
    collect(&open, ledger->sends.items, ledger->sends.count, TC_SEND_EVENT);
    collect(&open, ledger->receives, ledger->receive_count, TC_RECEIVE_EVENT);
    collect(&open, ledger->collectives.items, ledger->collectives.count, TC_COLLECTIVE_EVENT);
    TC_SORT(open, by_start);
    match_frees(ledger, &open);
    const uint64_t last_silent_wait = report_silent_waits(ledger, &open);

    for (size_t i = 0; i < open.count; i++) {
        const open_request *request = &open.items[i];
        tc_record *record = request->record;
        const tc_fate excuse = explain(ledger, request, last_silent_wait);
        tc_forget_wait(record);
        if (request->kind == TC_RECEIVE_EVENT)
            TC_PUSH(ledger->holes, (tc_hole){(uint32_t)(record - ledger->receives), excuse,
                                             request->is_freed, false});
        else if (request->kind == TC_COLLECTIVE_EVENT)
            ledger->facts.collectives_sure_until =
                TC_MIN(ledger->facts.collectives_sure_until, tc_entered(record));
        else if (excuse == TC_UNCHECKED_DAMAGE ||
                 (ledger->last_cancel && record->time <= ledger->last_cancel &&
                  excuse != TC_UNCHECKED_REQUEST))
            record->flags |= TC_MAY_BE_CANCELLED;
    }
    for (uint32_t i = 0; ledger->spoiled_receives && i < ledger->receive_count; i++)
        if (tc_is_unchecked(ledger->receives[i].fate))
            TC_PUSH(ledger->holes, (tc_hole){.position = i, .excuse = ledger->receives[i].fate});
    TC_SORT(ledger->holes, by_position);
    TC_RELEASE(open);
}
