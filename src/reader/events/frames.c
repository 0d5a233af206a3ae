#include "reader/events/frames.h"

#include "reader/events/details.h"

TC_OUT_OF_LINE static void note_region(tc_scan *scan, tc_anomaly_kind kind, uint32_t id,
                                       uint64_t time, uint64_t number) {
    if (scan->definitions->guessed) return;
    tc_event *kept =
        tc_anomalies_add(&scan->context->anomalies, kind, (tc_event){.location = scan->location});
    if (!kept) return;
    *kept = tc_scan_event(scan, TC_OTHER_EVENT, time, number);
    kept->reference = id;
}

TC_OUT_OF_LINE static void note_first_or_last_call(tc_scan *scan, uint64_t time, uint64_t number) {
    tc_location_summary *summary = &scan->summary;
    summary->has_init |= (scan->stack.call.traits & TC_CALL_INIT) != 0;
    summary->has_finalize |= (scan->stack.call.traits & TC_CALL_FINALIZE) != 0;
    if (!summary->first_call.kind || time < summary->first_call.time)
        summary->first_call = tc_scan_event(scan, TC_OTHER_EVENT, time, number);
}

void tc_scan_enter_call(tc_scan *scan, uint32_t traits, uint64_t time, uint64_t number) {
    const bool is_first = !scan->stack.call.event;
    tc_enter_call(&scan->stack, traits, time, number);
    if (is_first || traits & (TC_CALL_INIT | TC_CALL_FINALIZE))
        note_first_or_last_call(scan, time, number);
}

TC_OUT_OF_LINE static void note_empty_call(tc_scan *scan, uint64_t time) {
    const tc_recorder *recorder = scan->definitions->recorder;
    if (recorder->records_everything) return;
    const tc_open_call *call = &scan->stack.call;
    tc_operation operation =
        tc_scan_operation(scan, TC_OP_EMPTY_CALL, TC_OTHER_EVENT, time, call->event);
    const bool is_unrecorded = call->traits & (TC_CALL_OWES_RECORD | TC_CALL_BRIDGES);
    if (!is_unrecorded || call->traits & TC_CALL_MAKES_PERSISTENT) {
        if (scan->log)
            tc_log_empty_call(scan->log, &operation);
        else
            tc_track(scan->tracker, &operation);
    }
    if (!is_unrecorded) return;
    if (call->traits & TC_CALL_BRIDGES && !recorder->mistakes_intercomms) return;
    if (call->traits & TC_CALL_EXCHANGES && recorder->records_exchanges) return;
    operation.event.time = call->entered;
    tc_anomalies_add(&scan->context->anomalies, TC_UNRECORDED_CALL, operation.event);
}

TC_OUT_OF_LINE static void time_call(tc_scan *scan, uint64_t left) {
    const tc_open_call *call = &scan->stack.call;
    tc_call_times *times = &scan->summary.call_times;
    if (scan->stack.outer_calls.count || left < call->entered) return;
    if (call->traits & TC_CALL_WATCHED)
        TC_PUSH(scan->context->watched_calls,
                (tc_watched_call){call->entered, left, call->event, scan->location, call->path});
    if (!(call->traits & (TC_CALL_PROBES | TC_CALL_INIT | TC_CALL_FINALIZE))) return;
    *(call->traits & TC_CALL_PROBES ? &times->probe_ticks : &times->startup_ticks) +=
        left - call->entered;
    if (call->traits & TC_CALL_INIT) times->init_left = left;
    if (call->traits & TC_CALL_FINALIZE) times->finalize_entered = call->entered;
}

/* Inner calls are left first. A leave may also be missing for another reason: it fell in a pause,
 * or the run went on to its end. */
TC_OUT_OF_LINE static void note_unreturned_call(tc_scan *scan) {
    const tc_open_call *call = &scan->stack.call;
    tc_location_summary *summary = &scan->summary;
    if (call->event < TC_MAX(summary->unreturned_call.number, scan->switched_at) ||
        call->traits & TC_CALL_FINALIZE ||
        (summary->has_finalize && !scan->stack.outer_calls.count))
        return;
    summary->unreturned_call = tc_scan_event(scan, TC_OTHER_EVENT, call->entered, call->event);
}

enum {
    MATTERS_IF_EMPTY = TC_CALL_OWES_RECORD | TC_CALL_WAITS | TC_CALL_TESTS | TC_CALL_FREES |
                       TC_CALL_CANCELS | TC_CALL_BRIDGES | TC_CALL_STARTS |
                       TC_CALL_MAKES_PERSISTENT,
};

static void leave_call(tc_scan *scan, uint64_t time, bool has_returned) {
    const tc_open_call *call = &scan->stack.call;
    if (!has_returned) note_unreturned_call(scan);
    if (call->has_record)
        tc_note_recorded_call(scan, TC_LAST(scan->stack.frames).region);
    else if (has_returned && call->traits & MATTERS_IF_EMPTY)
        note_empty_call(scan, time);
    if (scan->log)
        tc_log_return(scan->log, call->event, time, !scan->stack.outer_calls.count);
    else if (call->traits & TC_RETURN_MATTERS)
        tc_track_return(scan->tracker, scan->location, time);
    if (call->traits & TC_TIMED_CALLS) time_call(scan, time);
    scan->collective_began = TC_FOREVER;
    tc_leave_call(&scan->stack, time);
}

void tc_pop_frame(tc_scan *scan, uint64_t time, bool has_returned) {
    if (scan->stack.call.depth == scan->stack.frames.count) leave_call(scan, time, has_returned);
    scan->stack.frames.count--;
}

void tc_leave_region(tc_scan *scan, uint32_t region, uint64_t time, uint64_t number) {
    enum { FARTHEST_SEARCH = 64 };
    const size_t depth = scan->stack.frames.count, reach = TC_MIN(depth, FARTHEST_SEARCH);
    size_t inner = 0;
    while (inner < reach && scan->stack.frames.items[depth - 1 - inner].region != region)
        inner++;
    if ((inner || !depth) && !scan->was_paused)
        note_region(scan, TC_UNBALANCED_REGION, 0, time, number);
    for (size_t left = inner < reach ? inner + 1 : 0; left; left--)
        tc_pop_frame(scan, time, left == 1);
}

uint32_t tc_find_region_or_context(tc_scan *scan, OTF2_MappingType type, uint32_t id, uint64_t time,
                                   uint64_t number) {
    const tc_definitions *definitions = scan->definitions;
    id = tc_global_id(&scan->local, type, id);
    const uint32_t index = tc_ids_get(
        type == OTF2_MAPPING_REGION ? &definitions->region_ids : &definitions->context_ids, id);
    if (index == TC_NONE) note_region(scan, TC_UNDEFINED_REGION, id, time, number);
    return index;
}

uint32_t tc_traits_of(const tc_scan *scan, uint32_t region) {
    uint32_t traits = region == TC_NONE ? 0 : scan->definitions->regions.items[region].traits;
    /* tracecheck-run puts such a call on the communicator that it makes. */
    if (scan->definitions->recorder->records_everything) traits &= ~(uint32_t)TC_CALL_PART_OF_GROUP;
    return traits ? traits | scan->added_traits : 0;
}

TC_FREQUENT OTF2_CallbackCode tc_scan_return(tc_scan *scan, uint64_t time) {
    tc_track_return(scan->tracker, scan->location, time);
    return OTF2_CALLBACK_SUCCESS;
}

void tc_end_sample(tc_scan *scan, uint64_t time) {
    tc_call_stack *stack = &scan->stack;
    if (stack->sampled_context != TC_NONE && time > scan->sampled_at &&
        scan->definitions->contexts.items[stack->sampled_context].call != TC_NONE)
        stack->mpi_ticks += time - scan->sampled_at;
    stack->sampled_context = TC_NONE;
}

static void remark_on_call_in_progress(tc_scan *scan) {
    tc_event start =
        tc_scan_event(scan, TC_OTHER_EVENT, scan->stack.call.entered, scan->stack.call.event);
    start.path = scan->stack.call.path;
    tc_add_remark(scan, TC_CALL_IN_PROGRESS, start, scan->stack.call.traits, NULL);
}

void tc_scan_end_location(tc_scan *scan, uint64_t events, bool is_whole) {
    tc_location_summary *summary = &scan->summary;
    const uint64_t time = tc_scan_time(scan);
    summary->last_time = TC_MAX(summary->last_time, time);
    if (!is_whole) summary->last_event = tc_scan_event(scan, TC_OTHER_EVENT, time, events);
    if (is_whole && !scan->was_paused && scan->stack.call.traits)
        summary->open_call = scan->stack.call.event;
    tc_end_sample(scan, time);
    if (is_whole && scan->stack.call.traits) remark_on_call_in_progress(scan);
    while (scan->stack.frames.count) {
        if (is_whole && !scan->was_paused && !scan->definitions->recorder->records_everything)
            note_region(scan, TC_UNBALANCED_REGION, (uint32_t)scan->stack.frames.count, time,
                        events);
        tc_pop_frame(scan, time, false);
    }
    const tc_open_call *call = &scan->stack.call;
    if (summary->unreturned_call.number < call->event) summary->unreturned_call = (tc_event){0};
    summary->mpi_ticks = scan->stack.mpi_ticks;
    if (call->event)
        summary->last_call = (tc_event){.number = call->event,
                                        .time = call->entered,
                                        .location = scan->location,
                                        .path = call->path,
                                        .comm = TC_NONE,
                                        .peer = TC_NONE,
                                        .kind = TC_OTHER_EVENT};
}
