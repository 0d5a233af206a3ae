/* The state of reading one location's events, shared by the files that hold the callbacks. */
#ifndef TC_READER_EVENTS_SCAN_H
#define TC_READER_EVENTS_SCAN_H

#include "reader/calls.h"
#include "reader/requests/ledger.h"

#include <otf2/otf2.h>

/* libotf2 fixes the callbacks' parameters, and most callbacks need only some. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define TC_EVENT_PARAMETERS                                                                        \
    OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t number, void *user,                   \
        OTF2_AttributeList *attributes

enum { TC_DEPTH_LIMIT = 1000000 };

typedef struct {
    uint32_t id, region;
    uint32_t path; /* TC_NONE until a record needs it. */
} tc_frame;

/* All that an enter needs to know of a region, in one place. `key` is its id plus 1. */
typedef struct {
    uint64_t key;
    uint32_t region, traits;
    uint32_t parent, path; /* Its path when it was last entered, under this parent. */
} tc_known_region;

/* An MPI call that has not returned. Outside of any, the traits are 0 and the depth is none. */
typedef struct {
    uint64_t entered, event;
    size_t depth, first_logged;
    uint32_t traits, path;
    bool has_record;
} tc_open_call;

typedef struct {
    tc_trace *trace;
    const tc_definitions *definitions;
    tc_ledger *ledger;
    tc_path_cache path_cache;
    tc_known_region known_regions[1024];
    uint32_t *context_paths;
    uint64_t *recorded_regions; /* Bits: the MPI calls that held a record at least once. */
    uint64_t earliest, latest;  /* The declared range, with its tick of slack. */
    tc_map declared;            /* The string parameters that were seen already. */

    /* The threads of a process are read one after the other, and merged from here. */
    TC_ARRAY(tc_operation) log;
    tc_activity *activity;
    uint32_t process;
    tc_event last_call;
    uint32_t known_comm_id, known_comm; /* The last that this process could use, and its peers. */
    const tc_group *known_peers;

    uint32_t location;
    uint64_t *budget; /* By kind: the records that the framing promised and that are yet to come. */
    uint64_t floor;   /* No event is due before this time. */
    uint64_t first_time, last_time, previous_time;
    TC_ARRAY(tc_frame) stack;
    tc_open_call call;
    /* A callback of the program may call MPI from within MPI. */
    TC_ARRAY(tc_open_call) outer_calls;
    uint64_t collective_began;
    uint32_t sampled_context;
    uint64_t sampled_at, mpi_ticks;
    bool was_paused;
} tc_scan;

/* `*scan` is all zero. */
void tc_scan_init(tc_scan *scan, tc_trace *trace, tc_ledger *ledger);
void tc_scan_free(tc_scan *scan);

void tc_scan_begin_location(tc_scan *scan, uint32_t location, uint64_t *budget);
void tc_scan_end_location(tc_scan *scan, uint64_t events, bool is_whole);

void tc_set_region_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void tc_set_message_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void tc_set_collective_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void tc_set_one_sided_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void tc_set_other_callbacks(OTF2_EvtReaderCallbacks *callbacks);

TC_OUT_OF_LINE void tc_scan_odd_time(tc_scan *scan, uint64_t time, uint64_t number);
TC_OUT_OF_LINE uint32_t tc_scan_resolve_path(tc_scan *scan);

/* Every callback begins here. */
static inline tc_scan *tc_scan_at(void *user, uint64_t time, uint64_t number) {
    tc_scan *scan = user;
    if (time < scan->floor || time > scan->latest)
        tc_scan_odd_time(scan, time, number);
    else
        scan->floor = time;
    return scan;
}

/* The time of the event that was read last. */
static inline uint64_t tc_scan_time(const tc_scan *scan) {
    return scan->floor == TC_FOREVER ? scan->previous_time : scan->floor;
}

static inline void tc_scan_describe(tc_scan *scan, tc_event *event, tc_event_kind kind,
                                    uint64_t time, uint64_t number) {
    const tc_open_call *call = &scan->call;
    event->number = number;
    event->time = time;
    event->entered = call->traits ? call->entered : time;
    event->bytes = 0;
    event->location = scan->location;
    event->path = call->depth == scan->stack.count ? call->path : tc_scan_resolve_path(scan);
    event->comm = event->peer = event->tag = TC_NONE;
    event->reference = 0;
    event->kind = kind;
}

static inline tc_event tc_scan_event(tc_scan *scan, tc_event_kind kind, uint64_t time,
                                     uint64_t number) {
    tc_event event;
    tc_scan_describe(scan, &event, kind, time, number);
    return event;
}

/* Begins the operation for a record, within the current call. It is filled in place, since clearing
 * and copying one cost as much as libotf2 takes to decode the record. */
static inline void tc_scan_begin(tc_scan *scan, tc_operation *operation, tc_operation_kind kind,
                                 tc_event_kind event_kind, uint64_t time, uint64_t number) {
    if (event_kind != TC_OTHER_EVENT) scan->call.has_record = true;
    tc_scan_describe(scan, &operation->event, event_kind, time, number);
    operation->id = operation->sequence = 0;
    operation->call = scan->call.traits ? scan->call.event : number;
    operation->left = time;
    operation->traits = scan->call.traits;
    operation->fate = TC_BY_ORDER;
    operation->flags = 0;
    operation->kind = (uint8_t)kind;
}

static inline OTF2_CallbackCode tc_scan_submit(tc_scan *scan, const tc_operation *operation) {
    if (scan->ledger->is_threaded)
        TC_PUSH(scan->log, *operation);
    else
        tc_ledger_apply(scan->ledger, operation);
    return OTF2_CALLBACK_SUCCESS;
}

/* False when libotf2 decodes more records of a kind than the framing held, as in a garbled file. */
static inline bool tc_scan_expects(tc_scan *scan, int kind) {
    return scan->budget[kind]-- > 0;
}

/* Looks up the operation's communicator or window. Where it cannot be used, this sets the fate,
 * notes the oddity and gives NULL. Otherwise `*peers` is the group that ranks refer to. */
const tc_comm *tc_scan_comm(tc_scan *scan, tc_operation *operation, uint32_t id, bool is_window,
                            const tc_group **peers);

/* Turns the event's peer from a rank among `peers` into a process, or notes the oddity. */
bool tc_scan_peer(tc_scan *scan, tc_operation *operation, const tc_group *peers);

static inline bool tc_is_null_peer(uint32_t peer) {
    return peer >= UINT32_MAX - 1;
}

#endif
