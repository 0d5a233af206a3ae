#include "match/windows/calls.h"

#include "model/collective_calls.h"

#include <string.h>
#include <strings.h>

static bool is_in_call(const tc_trace *trace, const tc_remark *remark, const char *prefix) {
    const uint32_t region = tc_call_on_path(trace, remark->event.path);
    return region != TC_NONE &&
           strncasecmp(trace->definitions.regions.items[region].name, prefix, strlen(prefix)) == 0;
}

/* OTF2 has one record for several calls. */
static tc_window_action action_by_name(const tc_trace *trace, const tc_remark *remark) {
    static const struct {
        const char *name;
        tc_window_action action;
    } calls[] = {{"MPI_Win_flush_local", TC_FLUSHES_LOCALLY},
                 {"MPI_Win_flush", TC_FLUSHES},
                 {"MPI_Win_start", TC_STARTS},
                 {"MPI_Win_complete", TC_COMPLETES},
                 {"MPI_Win_post", TC_POSTS},
                 {"MPI_Win_wait", TC_WAITS},
                 {"MPI_Win_test", TC_WAITS}};
    for (size_t i = 0; i < TC_LENGTH(calls); i++)
        if (is_in_call(trace, remark, calls[i].name)) return calls[i].action;
    return TC_WINDOW_CALL_NONE;
}

static tc_window_action action_of(const tc_trace *trace, const tc_remark *remark) {
    switch (remark->kind) {
    case TC_WINDOW_CREATED:
        return TC_CREATES;
    case TC_MPI_WINDOW_ATTACH:
        return TC_ATTACHES;
    case TC_MPI_WINDOW_DETACH:
        return TC_DETACHES;
    case TC_WINDOW_PUT:
    case TC_WINDOW_GET:
    case TC_WINDOW_ATOMIC:
        return remark->event.peer == TC_NONE ? TC_WINDOW_CALL_NONE : TC_TRANSFERS;
    case TC_WINDOW_TRANSFER_DONE:
        return TC_ENDS_TRANSFER;
    case TC_WINDOW_LOCK:
        return TC_LOCKS;
    case TC_WINDOW_UNLOCK:
        return TC_UNLOCKS;
    case TC_WINDOW_SYNC:
    case TC_WINDOW_GROUP_SYNC:
        return action_by_name(trace, remark);
    case TC_WINDOW_COLLECTIVE:
        return remark->value == TC_COLLECTIVE_BARRIER          ? TC_FENCES
               : remark->value == TC_COLLECTIVE_DESTROY_HANDLE ? TC_FREES
                                                               : TC_WINDOW_CALL_NONE;
    default:
        return TC_WINDOW_CALL_NONE;
    }
}

static int by_time(const void *a, const void *b) {
    const tc_event *x = &((const tc_window_call *)a)->remark->event,
                   *y = &((const tc_window_call *)b)->remark->event;
    if (x->time != y->time) return TC_COMPARE(x->time, y->time);
    if (x->location != y->location) return TC_COMPARE(x->location, y->location);
    return TC_COMPARE(x->number, y->number);
}

tc_window_calls tc_list_window_calls(const tc_trace *trace, uint32_t process) {
    const tc_remarks *remarks = &trace->activities[process - trace->own_first].remarks;
    tc_window_calls calls = {0};

    bool has_threads = false;
    for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++) {
        const tc_event *event = &at->event;

        const tc_window_action action = action_of(trace, at);
        if (!action || event->comm == TC_NONE ||
            trace->definitions.comms.items[event->comm].is_shmem)
            continue;

        TC_PUSH(calls, (tc_window_call){at, action});
        has_threads |= event->location != calls.items->remark->event.location;
    }
    if (has_threads) TC_SORT(calls, by_time);

    return calls;
}

bool tc_call_asserts(const tc_definitions *definitions, const tc_remark *call, const char *mode) {
    const tc_values properties = tc_context_at(definitions, call->context)->properties;
    return strstr(tc_text_of(definitions, properties, TC_MPI_ASSERTIONS), mode);
}

bool tc_transfer_has_request(const tc_trace *trace, const tc_remark *transfer) {
    return is_in_call(trace, transfer, "MPI_R");
}
