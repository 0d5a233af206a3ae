/* Calling contexts and samples, which bring their whole call path. */
#include "reader/events/callbacks.h"
#include "reader/events/frames.h"

static uint32_t change_context(tc_scan *scan, uint32_t id, uint64_t time, uint64_t number) {
    tc_end_sample(scan, time);
    return tc_find_region_or_context(scan, OTF2_MAPPING_CALLING_CONTEXT, id, time, number);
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
    const tc_known_context known = {scan->own_keys | id, context, region,
                                    tc_traits_of(scan, region),
                                    tc_path_of_context(scan->stack.finder, context)};
    *known_context(scan, id) = known;
    tc_push_frame(&scan->stack, (tc_frame){TC_NONE, region, known.path});
    if (!known.traits) return OTF2_CALLBACK_SUCCESS;
    scan->call_context = context;
    tc_scan_enter_call(scan, known.traits, time, number);
    return OTF2_CALLBACK_SUCCESS;
}

TC_FREQUENT static OTF2_CallbackCode
on_context_enter(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id, uint32_t unwind_distance) {
    tc_scan *scan = user;
    const tc_known_context *known = known_context(scan, id);
    if (!TC_USUALLY(needs_no_lookup(scan, id) &&
                    tc_enter_quickly(scan, (tc_frame){TC_NONE, known->region, known->path},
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
        tc_leave_region(scan, scan->definitions->contexts.items[context].region, time, number);
    return OTF2_CALLBACK_SUCCESS;
}

TC_FREQUENT static OTF2_CallbackCode on_context_leave(TC_EVENT_PARAMETERS,
                                                      OTF2_CallingContextRef id) {
    tc_scan *scan = user;
    uint64_t now;
    if (TC_USUALLY(needs_no_lookup(scan, id) && scan->stack.frames.count &&
                   TC_LAST(scan->stack.frames).region == known_context(scan, id)->region &&
                   tc_can_leave_quickly(scan, time, &now)))
        return tc_leave_quickly(scan, now);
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

static OTF2_CallbackCode log_context_enter(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id,
                                           uint32_t distance) {
    return tc_scan_log_path(
        user, on_context_enter(location, time, number, user, attributes, id, distance));
}

static OTF2_CallbackCode log_context_leave(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id) {
    return tc_scan_log_path(user, on_context_leave(location, time, number, user, attributes, id));
}

static OTF2_CallbackCode log_sample(TC_EVENT_PARAMETERS, OTF2_CallingContextRef id,
                                    uint32_t distance, OTF2_InterruptGeneratorRef generator) {
    return tc_scan_log_path(
        user, on_sample(location, time, number, user, attributes, id, distance, generator));
}

void tc_set_context_callbacks(OTF2_EvtReaderCallbacks *callbacks, bool logs_paths) {
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(
        callbacks, logs_paths ? log_context_enter : on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(
        callbacks, logs_paths ? log_context_leave : on_context_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks,
                                                            logs_paths ? log_sample : on_sample);
}
