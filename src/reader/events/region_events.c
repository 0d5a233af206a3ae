/* Enters, leaves and calling contexts. Nothing is kept of them but a stack. */
#include "reader/events/callbacks.h"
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

static TC_INLINE void enter_call(tc_scan *scan, uint32_t traits, uint64_t time, uint64_t number) {
    const bool is_first = !scan->stack.call.event;
    tc_enter_call(&scan->stack, traits, time, number);
    if (!TC_USUALLY(!is_first && !(traits & (TC_CALL_INIT | TC_CALL_FINALIZE))))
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
    TIMED = TC_CALL_PROBES | TC_CALL_INIT | TC_CALL_FINALIZE | TC_CALL_WATCHED,
};

static TC_INLINE void note_recorded_call(tc_scan *scan, uint32_t region) {
    if (scan->stack.call.traits & TC_CALL_OWES_RECORD)
        scan->context->recorded_regions[region / 64] |= UINT64_C(1) << region % 64;
}

static void leave_call(tc_scan *scan, uint64_t time, bool has_returned) {
    const tc_open_call *call = &scan->stack.call;
    if (!has_returned) note_unreturned_call(scan);
    if (call->has_record)
        note_recorded_call(scan, TC_LAST(scan->stack.frames).region);
    else if (has_returned && call->traits & MATTERS_IF_EMPTY)
        note_empty_call(scan, time);
    if (scan->log)
        tc_log_return(scan->log, call->event, time, !scan->stack.outer_calls.count);
    else if (call->traits & TC_RETURN_MATTERS)
        tc_track_return(scan->tracker, scan->location, time);
    if (call->traits & TIMED) time_call(scan, time);
    scan->collective_began = TC_FOREVER;
    tc_leave_call(&scan->stack, time);
}

static TC_INLINE void pop(tc_scan *scan, uint64_t time, bool has_returned) {
    if (scan->stack.call.depth == scan->stack.frames.count) leave_call(scan, time, has_returned);
    scan->stack.frames.count--;
}

/* Unless the region is on top, either the leaves of inner regions are missing, or its enter is. */
TC_OUT_OF_LINE static void leave(tc_scan *scan, uint32_t region, uint64_t time, uint64_t number) {
    enum { FARTHEST_SEARCH = 64 };
    const size_t depth = scan->stack.frames.count, reach = TC_MIN(depth, FARTHEST_SEARCH);
    size_t inner = 0;
    while (inner < reach && scan->stack.frames.items[depth - 1 - inner].region != region)
        inner++;
    if ((inner || !depth) && !scan->was_paused)
        note_region(scan, TC_UNBALANCED_REGION, 0, time, number);
    for (size_t left = inner < reach ? inner + 1 : 0; left; left--)
        pop(scan, time, left == 1);
}

/* The index of the region or calling context with this local id, or TC_NONE. */
TC_OUT_OF_LINE static uint32_t find(tc_scan *scan, OTF2_MappingType type, uint32_t id,
                                    uint64_t time, uint64_t number) {
    const tc_definitions *definitions = scan->definitions;
    id = tc_global_id(&scan->local, type, id);
    const uint32_t index = tc_ids_get(
        type == OTF2_MAPPING_REGION ? &definitions->region_ids : &definitions->context_ids, id);
    if (index == TC_NONE) note_region(scan, TC_UNDEFINED_REGION, id, time, number);
    return index;
}

static uint32_t traits_of(const tc_scan *scan, uint32_t region) {
    uint32_t traits = region == TC_NONE ? 0 : scan->definitions->regions.items[region].traits;
    /* tracecheck-run puts such a call on the communicator that it makes. */
    if (scan->definitions->recorder->records_everything) traits &= ~(uint32_t)TC_CALL_PART_OF_GROUP;
    return traits ? traits | scan->added_traits : 0;
}

TC_OUT_OF_LINE static void remember_path(tc_call_stack *stack, tc_known_region *known) {
    stack->sampled_context = TC_NONE;
    known->path = tc_find_path(stack);
    known->parent =
        stack->frames.count > 1 ? stack->frames.items[stack->frames.count - 2].path : TC_EMPTY_PATH;
}

static TC_INLINE tc_known_region *known_region(tc_scan *scan, uint32_t id) {
    return &scan->known_regions[id % TC_LENGTH(scan->known_regions)];
}

/* Its path is TC_NONE unless the region was last entered from the same place. */
static TC_INLINE tc_frame new_frame(const tc_call_stack *stack, const tc_known_region *known,
                                    uint32_t id) {
    const uint32_t parent = stack->frames.count ? TC_LAST(stack->frames).path : TC_EMPTY_PATH;
    return (tc_frame){id, known->region, parent == known->parent ? known->path : TC_NONE};
}

TC_OUT_OF_LINE static OTF2_CallbackCode enter_slowly(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    tc_call_stack *stack = &scan->stack;
    tc_known_region *known = known_region(scan, id);
    const uint64_t key = scan->own_keys | id;
    if (known->key != key) {
        /* Without definitions there are no names, and so no call paths. */
        if (scan->definitions->guessed) return OTF2_CALLBACK_SUCCESS;
        const uint32_t region = find(scan, OTF2_MAPPING_REGION, id, time, number);
        /* An undefined one is never known, so that each use of it is counted. */
        *known = (tc_known_region){region == TC_NONE ? 0 : key, region, traits_of(scan, region),
                                   TC_NONE, TC_NONE};
    }
    tc_push_frame(stack, new_frame(stack, known, id));
    if (!known->traits) return OTF2_CALLBACK_SUCCESS;
    if (TC_LAST(stack->frames).path == TC_NONE) remember_path(stack, known);
    enter_call(scan, known->traits, time, number);
    return OTF2_CALLBACK_SUCCESS;
}

/* Does all that an enter needs, and only in the usual case. */
static TC_INLINE bool enter_quickly(tc_scan *scan, tc_frame frame, uint32_t traits, uint64_t time,
                                    uint64_t number) {
    tc_call_stack *stack = &scan->stack;
    uint64_t now;
    if (!TC_USUALLY(tc_is_usual_time(scan, time, &now) &&
                    stack->frames.count < stack->frames.capacity))
        return false;
    if (traits && !TC_USUALLY(frame.path != TC_NONE && !stack->call.traits && stack->call.event &&
                              !(traits & (TC_CALL_INIT | TC_CALL_FINALIZE))))
        return false;
    stack->frames.items[stack->frames.count++] = frame;
    scan->times.floor = now;
    if (traits) tc_set_call(stack, traits, frame.path, now, number);
    return true;
}

TC_FREQUENT static OTF2_CallbackCode on_enter(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    tc_scan *scan = user;
    const tc_known_region *known = known_region(scan, id);
    if (TC_USUALLY(
            known->key == (scan->own_keys | id) &&
            enter_quickly(scan, new_frame(&scan->stack, known, id), known->traits, time, number)))
        return OTF2_CALLBACK_SUCCESS;
    return enter_slowly(location, time, number, user, attributes, id);
}

static TC_INLINE bool is_on_top(const tc_call_stack *stack, uint32_t id) {
    return stack->frames.count && TC_LAST(stack->frames).id == id &&
           TC_LAST(stack->frames).region != TC_NONE;
}

TC_OUT_OF_LINE static OTF2_CallbackCode leave_slowly(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (is_on_top(&scan->stack, id))
        pop(scan, time, true);
    else if (!scan->definitions->guessed)
        leave(scan, find(scan, OTF2_MAPPING_REGION, id, time, number), time, number);
    return OTF2_CALLBACK_SUCCESS;
}

TC_OUT_OF_LINE TC_FREQUENT static OTF2_CallbackCode track_return(tc_scan *scan, uint64_t time) {
    tc_track_return(scan->tracker, scan->location, time);
    return OTF2_CALLBACK_SUCCESS;
}

static TC_INLINE bool can_leave_quickly(const tc_scan *scan, uint64_t time, uint64_t *now) {
    const tc_call_stack *stack = &scan->stack;
    return tc_is_usual_time(scan, time, now) &&
           (stack->call.depth != stack->frames.count ||
            (stack->call.has_record && !scan->log && !(stack->call.traits & TIMED) &&
             !stack->outer_calls.count));
}

static TC_INLINE OTF2_CallbackCode leave_quickly(tc_scan *scan, uint64_t now) {
    tc_call_stack *stack = &scan->stack;
    const bool is_call = stack->call.depth == stack->frames.count;
    const uint32_t traits = stack->call.traits,
                   region = stack->frames.items[--stack->frames.count].region;
    scan->times.floor = now;
    if (!is_call) return OTF2_CALLBACK_SUCCESS;
    note_recorded_call(scan, region);
    scan->collective_began = TC_FOREVER;
    tc_leave_outermost_call(stack, now);
    return traits & TC_RETURN_MATTERS ? track_return(scan, now) : OTF2_CALLBACK_SUCCESS;
}

TC_FREQUENT static OTF2_CallbackCode on_leave(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    tc_scan *scan = user;
    uint64_t now;
    if (TC_USUALLY(is_on_top(&scan->stack, id) && can_leave_quickly(scan, time, &now)))
        return leave_quickly(scan, now);
    return leave_slowly(location, time, number, user, attributes, id);
}

/* A sample stands for the time until the next one, or until the next instrumented call. */
static void end_sample(tc_scan *scan, uint64_t time) {
    tc_call_stack *stack = &scan->stack;
    if (stack->sampled_context != TC_NONE && time > scan->sampled_at &&
        scan->definitions->contexts.items[stack->sampled_context].call != TC_NONE)
        stack->mpi_ticks += time - scan->sampled_at;
    stack->sampled_context = TC_NONE;
}

static uint32_t change_context(tc_scan *scan, uint32_t id, uint64_t time, uint64_t number) {
    end_sample(scan, time);
    return find(scan, OTF2_MAPPING_CALLING_CONTEXT, id, time, number);
}

static TC_INLINE tc_known_context *known_context(tc_scan *scan, uint32_t id) {
    return &scan->known_contexts[id % TC_LENGTH(scan->known_contexts)];
}

static TC_INLINE bool needs_no_lookup(tc_scan *scan, uint32_t id) {
    return known_context(scan, id)->key == (scan->own_keys | id) &&
           scan->stack.sampled_context == TC_NONE;
}

TC_OUT_OF_LINE static OTF2_CallbackCode enter_context_slowly(TC_EVENT_PARAMETERS,
                                                             OTF2_CallingContextRef id) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    const uint32_t context = change_context(scan, id, time, number);
    if (context == TC_NONE) return OTF2_CALLBACK_SUCCESS;
    const uint32_t region = scan->definitions->contexts.items[context].region;
    const tc_known_context known = {scan->own_keys | id, context, region, traits_of(scan, region),
                                    tc_path_of_context(scan->stack.finder, context)};
    *known_context(scan, id) = known;
    tc_push_frame(&scan->stack, (tc_frame){TC_NONE, region, known.path});
    if (!known.traits) return OTF2_CALLBACK_SUCCESS;
    scan->call_context = context;
    enter_call(scan, known.traits, time, number);
    return OTF2_CALLBACK_SUCCESS;
}

TC_FREQUENT static OTF2_CallbackCode
on_context_enter(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id, uint32_t unwind_distance) {
    tc_scan *scan = user;
    const tc_known_context *known = known_context(scan, id);
    if (!TC_USUALLY(needs_no_lookup(scan, id) &&
                    enter_quickly(scan, (tc_frame){TC_NONE, known->region, known->path},
                                  known->traits, time, number)))
        return enter_context_slowly(location, time, number, user, attributes, id);
    if (known->traits) scan->call_context = known->context;
    return OTF2_CALLBACK_SUCCESS;
}

TC_OUT_OF_LINE static OTF2_CallbackCode leave_context_slowly(TC_EVENT_PARAMETERS,
                                                             OTF2_CallingContextRef id) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    const uint32_t context = change_context(scan, id, time, number);
    if (context != TC_NONE)
        leave(scan, scan->definitions->contexts.items[context].region, time, number);
    return OTF2_CALLBACK_SUCCESS;
}

TC_FREQUENT static OTF2_CallbackCode on_context_leave(TC_EVENT_PARAMETERS,
                                                      OTF2_CallingContextRef id) {
    tc_scan *scan = user;
    uint64_t now;
    if (TC_USUALLY(needs_no_lookup(scan, id) && scan->stack.frames.count &&
                   TC_LAST(scan->stack.frames).region == known_context(scan, id)->region &&
                   can_leave_quickly(scan, time, &now)))
        return leave_quickly(scan, now);
    return leave_context_slowly(location, time, number, user, attributes, id);
}

static OTF2_CallbackCode on_sample(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id,
                                   uint32_t unwind_distance, OTF2_InterruptGeneratorRef generator) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    const uint32_t context = change_context(scan, id, time, number);
    /* An instrumented call accounts for its own time and path. */
    if (!scan->stack.call.traits) scan->stack.sampled_context = context;
    scan->sampled_at = time;
    return OTF2_CALLBACK_SUCCESS;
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
    end_sample(scan, time);
    if (is_whole && scan->stack.call.traits) remark_on_call_in_progress(scan);
    while (scan->stack.frames.count) {
        if (is_whole && !scan->was_paused && !scan->definitions->recorder->records_everything)
            note_region(scan, TC_UNBALANCED_REGION, (uint32_t)scan->stack.frames.count, time,
                        events);
        pop(scan, time, false);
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

void tc_set_region_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_context_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, on_sample);
}

static TC_INLINE OTF2_CallbackCode log_path(tc_scan *scan, OTF2_CallbackCode code) {
    tc_log_path(&scan->context->trace->path_logs[scan->location], tc_scan_time(scan),
                tc_current_path(&scan->stack));
    return code;
}

static OTF2_CallbackCode log_enter(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    return log_path(user, on_enter(location, time, number, user, attributes, id));
}

static OTF2_CallbackCode log_leave(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    return log_path(user, on_leave(location, time, number, user, attributes, id));
}

static OTF2_CallbackCode log_context_enter(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id,
                                           uint32_t distance) {
    return log_path(user, on_context_enter(location, time, number, user, attributes, id, distance));
}

static OTF2_CallbackCode log_context_leave(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id) {
    return log_path(user, on_context_leave(location, time, number, user, attributes, id));
}

static OTF2_CallbackCode log_sample(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id,
                                    uint32_t distance, OTF2_InterruptGeneratorRef generator) {
    return log_path(user,
                    on_sample(location, time, number, user, attributes, id, distance, generator));
}

void tc_set_path_log_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, log_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, log_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, log_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, log_context_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, log_sample);
}
