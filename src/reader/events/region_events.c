/* Enters, leaves and calling contexts. Nothing is kept of them but a stack. */
#include "reader/events/scan.h"

TC_OUT_OF_LINE static void note_region(tc_scan *scan, tc_oddity_kind kind, uint32_t id,
                                       uint64_t time, uint64_t number) {
    if (scan->definitions->guessed) return;
    const tc_event like = {.location = scan->location};
    tc_event *kept = tc_oddities_add(&scan->ledger->oddities, kind, &like);
    if (!kept) return;
    *kept = tc_scan_event(scan, TC_OTHER_EVENT, time, number);
    kept->reference = id;
}

TC_OUT_OF_LINE static void note_landmark(tc_scan *scan, uint64_t time, uint64_t number) {
    if (scan->call.traits & TC_CALL_INIT) scan->activity->has_init = true;
    if (scan->call.traits & TC_CALL_FINALIZE) scan->activity->has_finalize = true;
    tc_event *first = &scan->activity->first_call;
    if (!first->kind || time < first->time)
        *first = tc_scan_event(scan, TC_OTHER_EVENT, time, number);
}

/* The call that was entered last is still in `call` after it has returned. */
static void note_last_call(tc_scan *scan) {
    const tc_open_call *call = &scan->call;
    if (!call->event || call->entered < scan->last_call.time) return;
    scan->last_call.time = call->entered;
    scan->last_call.number = call->event;
    scan->last_call.location = scan->location;
    scan->last_call.path = call->path;
}

static inline void enter_call(tc_scan *scan, uint32_t traits, uint64_t time, uint64_t number) {
    tc_open_call *call = &scan->call;
    const bool is_first = !call->event;
    if (call->traits) TC_PUSH(scan->outer_calls, *call);
    call->entered = time;
    call->event = number;
    call->depth = scan->stack.count;
    call->first_logged = scan->log.count;
    call->traits = traits;
    call->has_record = false;
    call->path = TC_LAST(scan->stack).path;
    if (is_first || traits & (TC_CALL_INIT | TC_CALL_FINALIZE)) note_landmark(scan, time, number);
}

TC_OUT_OF_LINE static void note_silence(tc_scan *scan, const tc_open_call *call, uint64_t time) {
    tc_operation operation;
    tc_scan_begin(scan, &operation, TC_OP_SILENT_CALL, TC_OTHER_EVENT, time, call->event);
    if (call->traits & TC_CALL_BRIDGES && !scan->definitions->recorder->mistakes_intercomms) return;
    if (!(call->traits & (TC_CALL_OWES_RECORD | TC_CALL_BRIDGES))) {
        tc_scan_submit(scan, &operation);
    } else if (!(call->traits & TC_CALL_EXCHANGES &&
                 scan->definitions->recorder->records_exchanges)) {
        operation.event.time = call->entered;
        tc_oddities_add(&scan->ledger->oddities, TC_SILENT_CALL, &operation.event);
    }
}

static inline void leave_call(tc_scan *scan, uint64_t time, bool has_returned) {
    enum {
        SILENCE_MATTERS = TC_CALL_OWES_RECORD | TC_CALL_WAITS | TC_CALL_TESTS | TC_CALL_FREES |
                          TC_CALL_CANCELS | TC_CALL_BRIDGES
    };
    tc_open_call *call = &scan->call;
    const uint32_t region = TC_LAST(scan->stack).region;
    if (call->has_record) {
        if (call->traits & TC_CALL_OWES_RECORD)
            scan->recorded_regions[region / 64] |= UINT64_C(1) << region % 64;
        for (size_t i = call->first_logged; i < scan->log.count; i++)
            if (scan->log.items[i].call == call->event) scan->log.items[i].left = time;
    } else if (has_returned && call->traits & SILENCE_MATTERS) {
        note_silence(scan, call, time);
    }
    scan->collective_began = TC_FOREVER;
    if (scan->outer_calls.count) {
        TC_LAST(scan->outer_calls).has_record |= call->has_record;
        *call = scan->outer_calls.items[--scan->outer_calls.count];
        return;
    }
    if (time > call->entered) scan->mpi_ticks += time - call->entered;
    call->traits = 0;
    call->depth = SIZE_MAX;
}

TC_OUT_OF_LINE static void deepen_stack(tc_scan *scan) {
    if (scan->stack.count >= TC_DEPTH_LIMIT)
        tc_abandon("calls nest more than %d deep, which is tracecheck's limit. Filter the "
                   "recursive functions out when recording",
                   TC_DEPTH_LIMIT);
    TC_RESERVE(scan->stack, scan->stack.count + 1);
    scan->stack.capacity = TC_MIN(scan->stack.capacity, TC_DEPTH_LIMIT);
}

static inline tc_frame *push(tc_scan *scan, uint32_t id, uint32_t region, uint32_t path) {
    if (scan->stack.count == scan->stack.capacity) deepen_stack(scan);
    tc_frame *frame = &scan->stack.items[scan->stack.count++];
    frame->id = id;
    frame->region = region;
    frame->path = path;
    return frame;
}

static uint32_t traits_of(const tc_scan *scan, uint32_t region) {
    return region == TC_NONE ? 0 : scan->definitions->regions.items[region].traits;
}

static inline void pop(tc_scan *scan, uint64_t time, bool has_returned) {
    if (scan->call.depth == scan->stack.count) leave_call(scan, time, has_returned);
    scan->stack.count--;
}

/* Either the leaves of inner regions are missing, or this region's enter is. */
static void leave_out_of_turn(tc_scan *scan, uint32_t region, uint64_t time, uint64_t number) {
    enum { FARTHEST_SEARCH = 64 };
    if (!scan->was_paused) note_region(scan, TC_UNBALANCED_REGION, 0, time, number);
    for (size_t inner = 1; inner < TC_MIN(scan->stack.count, FARTHEST_SEARCH); inner++) {
        if (scan->stack.items[scan->stack.count - 1 - inner].region != region) continue;
        while (inner--)
            pop(scan, time, false);
        pop(scan, time, true);
        return;
    }
}

TC_OUT_OF_LINE static void leave(tc_scan *scan, uint32_t region, uint64_t time, uint64_t number) {
    if (scan->stack.count && TC_LAST(scan->stack).region == region)
        pop(scan, time, true);
    else
        leave_out_of_turn(scan, region, time, number);
}

static inline uint32_t find(tc_scan *scan, const tc_ids *ids, uint32_t id, uint64_t time,
                            uint64_t number) {
    const uint32_t index = tc_ids_get(ids, id);
    if (index == TC_NONE) note_region(scan, TC_UNDEFINED_REGION, id, time, number);
    return index;
}

TC_OUT_OF_LINE static void look_up_region(tc_scan *scan, tc_known_region *known, uint32_t id,
                                          uint64_t time, uint64_t number) {
    const uint32_t region = find(scan, &scan->definitions->region_ids, id, time, number);
    /* An undefined one is never known, so that each use of it is counted. */
    const uint64_t key = region == TC_NONE ? 0 : id + UINT64_C(1);
    *known = (tc_known_region){key, region, traits_of(scan, region), TC_NONE, TC_NONE};
}

static OTF2_CallbackCode on_enter(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    tc_scan *scan = tc_scan_at(user, time, number);
    tc_known_region *known = &scan->known_regions[id % TC_LENGTH(scan->known_regions)];
    if (known->key != id + UINT64_C(1)) {
        /* Without definitions there are no names, and so no call paths. */
        if (scan->definitions->guessed) return OTF2_CALLBACK_SUCCESS;
        look_up_region(scan, known, id, time, number);
    }
    const uint32_t parent = scan->stack.count ? TC_LAST(scan->stack).path : TC_EMPTY_PATH;
    tc_frame *frame =
        push(scan, id, known->region, parent == known->parent ? known->path : TC_NONE);
    if (!known->traits) return OTF2_CALLBACK_SUCCESS;
    if (frame->path == TC_NONE) {
        scan->sampled_context = TC_NONE;
        known->path = tc_scan_resolve_path(scan);
        known->parent = scan->stack.count > 1 ? frame[-1].path : TC_EMPTY_PATH;
    }
    enter_call(scan, known->traits, time, number);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    tc_scan *scan = tc_scan_at(user, time, number);
    if (scan->stack.count && TC_LAST(scan->stack).id == id &&
        TC_LAST(scan->stack).region != TC_NONE)
        pop(scan, time, true);
    else if (!scan->definitions->guessed)
        leave(scan, find(scan, &scan->definitions->region_ids, id, time, number), time, number);
    return OTF2_CALLBACK_SUCCESS;
}

/* A sample stands for the time until the next one, or until the next instrumented call. */
static void end_sample(tc_scan *scan, uint64_t time) {
    if (scan->sampled_context != TC_NONE && time > scan->sampled_at &&
        scan->definitions->contexts.items[scan->sampled_context].call != TC_NONE)
        scan->mpi_ticks += time - scan->sampled_at;
    scan->sampled_context = TC_NONE;
}

static uint32_t change_context(tc_scan *scan, uint32_t id, uint64_t time, uint64_t number) {
    end_sample(scan, time);
    return find(scan, &scan->definitions->context_ids, id, time, number);
}

static OTF2_CallbackCode on_context_enter(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id,
                                          uint32_t unwind_distance) {
    tc_scan *scan = tc_scan_at(user, time, number);
    const uint32_t context = change_context(scan, id, time, number);
    if (context == TC_NONE) return OTF2_CALLBACK_SUCCESS;
    scan->sampled_context = context;
    const uint32_t path = tc_scan_resolve_path(scan);
    scan->sampled_context = TC_NONE;
    const uint32_t region = scan->definitions->contexts.items[context].region;
    push(scan, TC_NONE, region, path);
    if (traits_of(scan, region)) enter_call(scan, traits_of(scan, region), time, number);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context_leave(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id) {
    tc_scan *scan = tc_scan_at(user, time, number);
    const uint32_t context = change_context(scan, id, time, number);
    if (context != TC_NONE)
        leave(scan, scan->definitions->contexts.items[context].region, time, number);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_sample(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id,
                                   uint32_t unwind_distance, OTF2_InterruptGeneratorRef generator) {
    tc_scan *scan = tc_scan_at(user, time, number);
    const uint32_t context = change_context(scan, id, time, number);
    /* An instrumented call accounts for its own time and path. */
    if (!scan->call.traits) scan->sampled_context = context;
    scan->sampled_at = time;
    return OTF2_CALLBACK_SUCCESS;
}

void tc_scan_end_location(tc_scan *scan, uint64_t events, bool is_whole) {
    const uint64_t time = tc_scan_time(scan);
    scan->last_time = TC_MAX(scan->last_time, time);
    end_sample(scan, time);
    while (scan->stack.count) {
        if (is_whole && !scan->was_paused)
            note_region(scan, TC_UNBALANCED_REGION, (uint32_t)scan->stack.count, time, events);
        pop(scan, time, false);
    }
    note_last_call(scan);
}

void tc_set_region_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_context_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, on_sample);
}
