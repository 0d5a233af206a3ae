/* Enters and leaves. */
#include "reader/events/callbacks.h"
#include "reader/events/frames.h"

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
        const uint32_t region =
            tc_find_region_or_context(scan, OTF2_MAPPING_REGION, id, time, number);
        /* An undefined one is never known, so that each use of it is counted. */
        *known = (tc_known_region){region == TC_NONE ? 0 : key, region, tc_traits_of(scan, region),
                                   TC_NONE, TC_NONE};
    }
    tc_push_frame(stack, new_frame(stack, known, id));
    if (!known->traits) return OTF2_CALLBACK_SUCCESS;
    if (TC_LAST(stack->frames).path == TC_NONE) remember_path(stack, known);
    tc_scan_enter_call(scan, known->traits, time, number);
    return OTF2_CALLBACK_SUCCESS;
}

TC_FREQUENT static OTF2_CallbackCode on_enter(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    tc_scan *scan = user;
    const tc_known_region *known = known_region(scan, id);
    if (TC_USUALLY(known->key == (scan->own_keys | id) &&
                   tc_enter_quickly(scan, new_frame(&scan->stack, known, id), known->traits, time,
                                    number)))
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
        tc_pop_frame(scan, time, true);
    else if (!scan->definitions->guessed)
        tc_leave_region(scan,
                        tc_find_region_or_context(scan, OTF2_MAPPING_REGION, id, time, number),
                        time, number);
    return OTF2_CALLBACK_SUCCESS;
}

TC_FREQUENT static OTF2_CallbackCode on_leave(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    tc_scan *scan = user;
    uint64_t now;
    if (TC_USUALLY(is_on_top(&scan->stack, id) && tc_can_leave_quickly(scan, time, &now)))
        return tc_leave_quickly(scan, now);
    return leave_slowly(location, time, number, user, attributes, id);
}

static OTF2_CallbackCode log_enter(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    return tc_scan_log_path(user, on_enter(location, time, number, user, attributes, id));
}

static OTF2_CallbackCode log_leave(TC_EVENT_PARAMETERS, OTF2_RegionRef id) {
    return tc_scan_log_path(user, on_leave(location, time, number, user, attributes, id));
}

void tc_set_region_callbacks(OTF2_EvtReaderCallbacks *callbacks, bool logs_paths) {
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, logs_paths ? log_enter : on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, logs_paths ? log_leave : on_leave);
}
