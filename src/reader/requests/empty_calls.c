#include "reader/requests/empty_calls.h"

#include "reader/requests/shared_handle.h"

#include <stdlib.h>

/* Whether `call` is entered as soon as the call with the event `earlier` has returned. */
static bool follows(const tc_event *call, const tc_event *earlier) {
    return call->location == earlier->location && call->number - earlier->number == 2;
}

static void note_free(tc_empty_calls *calls, const tc_event *call, bool is_any_open) {
    if (calls->last_null_start.kind && follows(call, &calls->last_null_start)) return;
    const bool may_be_of_persistent = calls->persistent_requests > 0;
    calls->persistent_requests -= may_be_of_persistent;
    if (!is_any_open) return;
    if (calls->frees.count)
        TC_LAST(calls->frees).is_before_another = follows(call, &TC_LAST(calls->frees).event);
    TC_PUSH(calls->frees, (tc_free_call){*call, may_be_of_persistent, false});
}

void tc_note_empty_call(tc_empty_calls *calls, const tc_operation *call,
                        const tc_recorder *recorder, bool is_any_open) {
    const uint64_t time = call->event.time;
    if (call->traits & TC_CALL_MAKES_PERSISTENT) calls->persistent_requests++;
    if (call->traits & TC_CALL_STARTS) calls->last_null_start = call->event;
    if (call->traits & TC_CALL_FREES) note_free(calls, &call->event, is_any_open);
    if (!is_any_open) return;
    if (call->traits & TC_CALL_CANCELS) calls->last_cancel = TC_MAX(calls->last_cancel, time);
    if (call->traits & (TC_CALL_WAITS | TC_CALL_TESTS))
        calls->last_wait_or_test = TC_MAX(calls->last_wait_or_test, time);
    if (call->traits & TC_CALL_WAITS && !recorder->records_completions)
        TC_PUSH(calls->waits, call->event);
}

void tc_empty_calls_free(tc_empty_calls *calls) {
    TC_RELEASE(calls->waits);
    TC_RELEASE(calls->frees);
    TC_RELEASE(calls->spare_frees);
    TC_RELEASE(calls->freed_ids);
    *calls = (tc_empty_calls){0};
}

static int by_time(const void *a, const void *b) {
    const tc_event *x = &((const tc_free_call *)a)->event, *y = &((const tc_free_call *)b)->event;
    if (x->time != y->time) return TC_COMPARE(x->time, y->time);
    if (x->location != y->location) return TC_COMPARE(x->location, y->location);
    return TC_COMPARE(x->number, y->number);
}

static int by_value(const void *a, const void *b) {
    return TC_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The requests that are open at a free, as the frees are walked in order. */
typedef struct {
    tc_open_requests *open;
    uint32_t traits; /* That each must have. */
    size_t next;
    tc_indices waiting;
} candidates;

static tc_open_request *take_newest(candidates *among, const tc_free_call *call) {
    for (; among->next < among->open->count; among->next++) {
        const tc_open_request *request = &among->open->items[among->next];
        if (request->start.time > call->event.time) break;
        if ((request->traits & among->traits) == among->traits)
            TC_PUSH(among->waiting, (uint32_t)among->next);
    }
    while (among->waiting.count) {
        tc_open_request *request =
            &among->open->items[among->waiting.items[--among->waiting.count]];
        if (!request->is_freed) return request;
    }
    return NULL;
}

/* Each free ends the newest request then open: a persistent one if one is yet to be freed. Keeps
 * the frees that seem to be of idle persistent requests. Returns how many of those cannot be,
 * because a later free is needed for that request. */
static size_t match_plain_frees(tc_empty_calls *calls, tc_open_requests *open) {
    candidates all = {.open = open},
               persistent = {.open = open, .traits = TC_CALL_STARTS_PERSISTENT};
    size_t kept = 0, surplus = 0;
    for (size_t f = 0; f < calls->frees.count; f++) {
        const tc_free_call call = calls->frees.items[f];
        tc_open_request *request =
            take_newest(call.may_be_of_persistent ? &persistent : &all, &call);
        if (request) {
            request->is_freed = true;
            surplus += !call.may_be_of_persistent && request->traits & TC_CALL_STARTS_PERSISTENT;
        } else if (call.may_be_of_persistent) {
            calls->frees.items[kept++] = call;
        } else {
            TC_PUSH(calls->spare_frees, call.event);
        }
    }
    calls->frees.count = kept;
    TC_RELEASE(all.waiting);
    TC_RELEASE(persistent.waiting);
    return surplus;
}

/* A program need not free its persistent requests. So the count is no proof where it leaves some
 * out anyway, or where a lone free comes right after the request's start. */
static void match_other_frees(const tc_empty_calls *calls, tc_open_requests *open, size_t surplus) {
    candidates all = {.open = open};
    for (size_t f = 0; f < calls->frees.count; f++) {
        const tc_free_call *call = &calls->frees.items[f];
        tc_open_request *request = take_newest(&all, call);
        if (!request) continue;
        if (surplus) {
            surplus--;
            request->is_freed = true;
        } else if (calls->persistent_requests ||
                   (follows(&call->event, &request->start) && !call->is_before_another)) {
            request->possible_free = &call->event;
        }
    }
    TC_RELEASE(all.waiting);
}

/* With a shared handle, the freed send may have got a later one's completion, which leaves that one
 * open in its place. */
static void match_spare_frees(const tc_empty_calls *calls, tc_open_requests *open) {
    for (size_t i = 0, next = 0; i < open->count && next < calls->spare_frees.count; i++) {
        tc_open_request *request = &open->items[i];
        if (request->start.kind == TC_SEND_EVENT && !request->is_freed && !request->possible_free &&
            tc_may_share_handle(request->record))
            request->possible_free = &calls->spare_frees.items[next++];
    }
}

void tc_match_frees(tc_empty_calls *calls, const tc_recorder *recorder, tc_open_requests *open) {
    TC_SORT(calls->frees, by_time);
    match_other_frees(calls, open, match_plain_frees(calls, open));
    if (recorder->shares_send_handle) match_spare_frees(calls, open);
    TC_SORT(calls->freed_ids, by_value);
    for (size_t i = 0; calls->freed_ids.count && i < open->count; i++) {
        if (!open->items[i].record.store) continue;
        const uint64_t id = tc_request_of(open->items[i].record);
        open->items[i].is_freed |= bsearch(&id, calls->freed_ids.items, calls->freed_ids.count,
                                           sizeof id, by_value) != NULL;
    }
}
