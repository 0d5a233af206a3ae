/* Entering and leaving a function or an MPI call, whether the trace has regions or calling
 * contexts. Nothing is kept of them but a stack. */
#ifndef TC_READER_EVENTS_FRAMES_H
#define TC_READER_EVENTS_FRAMES_H

#include "reader/events/scan.h"

/* The index of the region or calling context with this local id, or TC_NONE. */
uint32_t tc_find_region_or_context(tc_scan *scan, OTF2_MappingType type, uint32_t id, uint64_t time,
                                   uint64_t number);
uint32_t tc_traits_of(const tc_scan *scan, uint32_t region);

/* The frame on top, whose path is known, is an MPI call. */
void tc_scan_enter_call(tc_scan *scan, uint32_t traits, uint64_t time, uint64_t number);
void tc_pop_frame(tc_scan *scan, uint64_t time, bool has_returned);

/* Unless the region is on top, either the leaves of inner regions are missing, or its enter is. */
void tc_leave_region(tc_scan *scan, uint32_t region, uint64_t time, uint64_t number);

/* A sample stands for the time until the next one, or until the next instrumented call. */
void tc_end_sample(tc_scan *scan, uint64_t time);

/* After the location's last event: leaves what is still entered, and completes the summary. */
void tc_scan_end_location(tc_scan *scan, uint64_t events, bool is_whole);

/* The quick ways, which call nothing but at their very end. */

enum { TC_TIMED_CALLS = TC_CALL_PROBES | TC_CALL_INIT | TC_CALL_FINALIZE | TC_CALL_WATCHED };

TC_OUT_OF_LINE OTF2_CallbackCode tc_scan_return(tc_scan *scan, uint64_t time);

static TC_INLINE void tc_note_recorded_call(tc_scan *scan, uint32_t region) {
    if (scan->stack.call.traits & TC_CALL_OWES_RECORD)
        scan->context->recorded_regions[region / 64] |= UINT64_C(1) << region % 64;
}

/* False, with nothing changed, unless this is the usual case. */
static TC_INLINE bool tc_enter_quickly(tc_scan *scan, tc_frame frame, uint32_t traits,
                                       uint64_t time, uint64_t number) {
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

static TC_INLINE bool tc_can_leave_quickly(const tc_scan *scan, uint64_t time, uint64_t *now) {
    const tc_call_stack *stack = &scan->stack;
    return tc_is_usual_time(scan, time, now) &&
           (stack->call.depth != stack->frames.count ||
            (stack->call.has_record && !scan->log && !(stack->call.traits & TC_TIMED_CALLS) &&
             !stack->outer_calls.count));
}

static TC_INLINE OTF2_CallbackCode tc_leave_quickly(tc_scan *scan, uint64_t now) {
    tc_call_stack *stack = &scan->stack;
    const bool is_call = stack->call.depth == stack->frames.count;
    const uint32_t traits = stack->call.traits,
                   region = stack->frames.items[--stack->frames.count].region;
    scan->times.floor = now;
    if (!is_call) return OTF2_CALLBACK_SUCCESS;
    tc_note_recorded_call(scan, region);
    scan->collective_began = TC_FOREVER;
    tc_leave_outermost_call(stack, now);
    return traits & TC_RETURN_MATTERS ? tc_scan_return(scan, now) : OTF2_CALLBACK_SUCCESS;
}

/* For --waits, after each callback that changes the stack. */
static TC_INLINE OTF2_CallbackCode tc_scan_log_path(tc_scan *scan, OTF2_CallbackCode code) {
    tc_log_path(&scan->context->trace->path_logs[scan->location], tc_scan_time(scan),
                tc_current_path(&scan->stack),
                scan->stack.call.traits || scan->stack.sampled_context != TC_NONE);
    return code;
}

#endif
