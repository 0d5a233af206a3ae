/* What the callbacks of all kinds of events share, while they read one location. */
#ifndef TC_READER_EVENTS_SCAN_H
#define TC_READER_EVENTS_SCAN_H

#include "reader/events/call_stack.h"
#include "reader/events/envelopes.h"
#include "reader/events/operation_logs.h"
#include "reader/thread_levels.h"

/* libotf2 fixes the callbacks' parameters, and most callbacks need only some. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define TC_EVENT_PARAMETERS                                                                        \
    OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t number, void *user,                   \
        OTF2_AttributeList *attributes

/* For the callbacks of frequent events. The tracker is inlined into them. They take only the usual
 * case, and hand any other to a function with the same parameters, so that they need no stack. */
#define TC_FREQUENT __attribute__((flatten))

/* What one reading thread keeps from location to location. */
typedef struct {
    tc_trace *trace;
    tc_tracker *tracker;
    tc_path_finder *finder;
    tc_anomalies anomalies;         /* Of the current process. */
    tc_remarks remarks;             /* Likewise. */
    tc_watched_calls watched_calls; /* Likewise. */
    uint64_t *recorded_regions;     /* Bits: the MPI calls that held a record at least once. */
    tc_map declared;                /* The string parameters that were seen already. */
    tc_arena arena;
} tc_scan_context;

/* What a location's events show, apart from its operations. */
typedef struct {
    uint64_t first_time, last_time, mpi_ticks;
    tc_call_times call_times;
    uint64_t other_records; /* One-sided, and collective but for those about handles. */
    uint64_t open_call;     /* As in tc_location_facts. */
    tc_event first_call, last_call, last_event;
    tc_event unreturned_call; /* The MPI call that it ended in, but for MPI_Finalize. */
    bool has_init, has_finalize;
} tc_location_summary;

/* Checks that time runs forward, and within the declared range. */
typedef struct {
    uint64_t floor; /* No event is due before this time. TC_FOREVER sends the next the slow way. */
    uint64_t earliest, latest; /* The range, with its tick of slack. */
    uint64_t previous;         /* The last time that went the slow way. */
} tc_time_check;

/* All that an enter needs to know of a region, in one place. */
typedef struct {
    uint64_t key; /* The location plus 1, above the id that it writes. */
    uint32_t region, traits;
    uint32_t parent, path; /* Its path when it was last entered, under this parent. */
} tc_known_region;

typedef struct {
    uint64_t key; /* As a region's. */
    uint32_t context, region, traits, path;
} tc_known_context;

typedef struct {
    uint64_t key; /* Likewise. */
    uint32_t name;
} tc_known_attribute;

typedef struct {
    tc_time_check times;
    tc_call_stack stack;
    tc_envelope_reader envelopes;
    tc_local_definitions local;

    tc_scan_context *context;
    const tc_definitions *definitions;
    tc_tracker *tracker;
    tc_operation_log *log; /* Takes the operations in place of the tracker, unless it is NULL. */
    uint32_t location;
    uint32_t call_context; /* Of the MPI call that was entered last, or TC_NONE. */
    uint64_t
        *expected;     /* By kind: the events that the framing promised and that are yet to come. */
    uint64_t own_keys; /* The upper half of its keys in the three tables below. */
    uint64_t collective_began, sampled_at;
    uint64_t switched_at; /* The last event that switched recording off or on. */

    bool was_paused, resumes_at_next_event;
    uint32_t added_traits; /* Those that each MPI call of this location gets. */
    tc_location_summary summary;
    tc_known_attribute known_attributes[64];
    tc_known_context known_contexts[256];
    tc_known_region known_regions[1024];
} tc_scan;

/* `*scan` is all zero, or was used before. Its local definitions are read next. */
void tc_scan_begin_location(tc_scan *scan, tc_scan_context *context, uint32_t location,
                            uint64_t *expected, tc_operation_log *log);
void tc_scan_free(tc_scan *scan);

TC_OUT_OF_LINE void tc_scan_odd_time(tc_scan *scan, uint64_t time, uint64_t number);

static TC_INLINE bool tc_is_in_order(const tc_time_check *times, uint64_t time) {
    return time >= times->floor && time <= times->latest;
}

/* Whether tc_scan_at would only move the floor to `*global`. */
static TC_INLINE bool tc_is_usual_time(const tc_scan *scan, uint64_t time, uint64_t *global) {
    *global = tc_corrected(&scan->local.clock, time);
    return time <= scan->local.clock.end && tc_is_in_order(&scan->times, *global);
}

/* Every callback begins here. Turns `*time` into the archive's, and checks it. */
static TC_INLINE tc_scan *tc_scan_at(void *user, uint64_t *time, uint64_t number) {
    tc_scan *scan = user;
    *time = tc_global_time(&scan->local, *time);
    if (TC_USUALLY(tc_is_in_order(&scan->times, *time)))
        scan->times.floor = *time;
    else
        tc_scan_odd_time(scan, *time, number);
    return scan;
}

/* The time of the event that was read last. */
static inline uint64_t tc_scan_time(const tc_scan *scan) {
    return scan->times.floor == TC_FOREVER ? scan->times.previous : scan->times.floor;
}

/* Field by field, since copying a struct just after it was written stalls the processor. */
static TC_INLINE void tc_set_event(tc_scan *scan, tc_event *event, tc_event_kind kind,
                                   uint64_t time, uint64_t number) {
    event->path = tc_current_path(&scan->stack);
    event->number = number;
    event->time = time;
    event->entered = scan->stack.call.traits ? scan->stack.call.entered : time;
    event->bytes = 0;
    event->location = scan->location;
    event->comm = event->peer = event->tag = TC_NONE;
    event->reference = 0;
    event->kind = kind;
}

static inline tc_event tc_scan_event(tc_scan *scan, tc_event_kind kind, uint64_t time,
                                     uint64_t number) {
    tc_event event;
    tc_set_event(scan, &event, kind, time, number);
    return event;
}

/* Begins the operation for an event, within the current call. */
static TC_INLINE void tc_begin_operation(tc_scan *scan, tc_operation *op, tc_operation_kind kind,
                                         tc_event_kind event_kind, uint64_t time, uint64_t number) {
    tc_open_call *call = &scan->stack.call;
    tc_set_event(scan, &op->event, event_kind, time, number);
    if (event_kind != TC_OTHER_EVENT) call->has_record = true;
    op->id = op->bytes_received = 0;
    op->call = call->traits ? call->event : number;
    op->left = time;
    op->traits = call->traits;
    op->kind = (uint8_t)kind;
    op->excuse = TC_NO_EXCUSE;
    op->is_no_message = false;
    op->details = NULL;
}

/* The same, for rare events. */
static inline tc_operation tc_scan_operation(tc_scan *scan, tc_operation_kind kind,
                                             tc_event_kind event_kind, uint64_t time,
                                             uint64_t number) {
    tc_operation op = {0};
    tc_begin_operation(scan, &op, kind, event_kind, time, number);
    return op;
}

static TC_INLINE OTF2_CallbackCode tc_scan_submit(tc_scan *scan, const tc_operation *operation) {
    tc_operation_log *log = scan->log;
    if (TC_USUALLY(!log)) {
        tc_track(scan->tracker, operation);
    } else {
        tc_log_operation(log, operation);
        if (!scan->stack.call.traits) log->ready = log->entries.count;
    }
    return OTF2_CALLBACK_SUCCESS;
}

/* Whether an event of this kind, at this time, can take the quick way: it lies right in an MPI
 * call, and the framing has promised it. If so, it is taken as read, and `*time` is the archive's.
 */
static TC_INLINE bool tc_begin_quickly(tc_scan *scan, int kind, uint64_t *time) {
    uint64_t global;
    if (!TC_USUALLY(scan->stack.call.depth == scan->stack.frames.count && scan->stack.call.traits &&
                    tc_is_usual_time(scan, *time, &global) && scan->expected[kind]))
        return false;
    scan->expected[kind]--;
    scan->times.floor = *time = global;
    return true;
}

/* False when libotf2 decodes more events of a kind than the framing held, as in a garbled file. */
static TC_INLINE bool tc_scan_expects(tc_scan *scan, int kind) {
    return TC_USUALLY(scan->expected[kind]-- > 0);
}

#endif
