/* The state of reading one location's events, shared by the files that hold the callbacks. */
#ifndef TC_READER_SCAN_H
#define TC_READER_SCAN_H

#include "reader/calls.h"
#include "reader/ledger.h"

#include <otf2/otf2.h>

/* libotf2 fixes the callbacks' parameters, and most callbacks need only some. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define TC_EVENT_PARAMETERS                                                                        \
    OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t number, void *user,                   \
        OTF2_AttributeList *attributes

enum { TC_DEPTH_LIMIT = 1000000 };

typedef struct {
    uint32_t region;
    uint32_t path; /* TC_NONE until a record needs it. */
} tc_frame;

/* An MPI call that has not returned. */
typedef struct {
    uint64_t entered, event;
    size_t depth, first_logged;
    uint32_t traits;
    bool has_record;
} tc_open_call;

typedef struct {
    tc_trace *trace;
    const tc_definitions *definitions;
    tc_ledger *ledger;
    tc_path_cache path_cache;
    uint32_t *context_paths;
    uint64_t *recorded_regions; /* Bits: the MPI calls that held a record at least once. */
    uint64_t earliest, latest;  /* The declared range, with its tick of slack. */
    tc_map declared;            /* The string parameters that were seen already. */

    /* The threads of a process are read one after the other, and merged from here. */
    TC_ARRAY(tc_operation) log;
    tc_activity *activity;
    uint32_t process;
    tc_event last_call;

    uint32_t location;
    uint64_t *budget; /* By kind: the records that the framing promised and that are yet to come. */
    uint64_t floor;   /* No event is due before this time. */
    uint64_t first_time, last_time, previous_time;
    TC_ARRAY(tc_frame) stack;
    TC_ARRAY(tc_open_call) calls;
    uint64_t collective_began;
    uint32_t sampled_context;
    uint64_t sampled_at, mpi_ticks;
    bool was_paused;
} tc_scan;

void tc_scan_begin_location(tc_scan *scan, uint32_t location, uint64_t *budget);
void tc_scan_end_location(tc_scan *scan, uint64_t events, bool is_whole);

void tc_set_region_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void tc_set_message_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void tc_set_collective_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void tc_set_other_callbacks(OTF2_EvtReaderCallbacks *callbacks);

void tc_scan_odd_time(tc_scan *scan, uint64_t time, uint64_t number);
uint32_t tc_scan_resolve_path(tc_scan *scan);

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

static inline tc_event tc_scan_event(tc_scan *scan, tc_event_kind kind, uint64_t time,
                                     uint64_t number) {
    return (tc_event){.number = number,
                      .time = time,
                      .entered = scan->calls.count ? TC_LAST(scan->calls).entered : time,
                      .location = scan->location,
                      .path = tc_scan_resolve_path(scan),
                      .comm = TC_NONE,
                      .peer = TC_NONE,
                      .tag = TC_NONE,
                      .kind = kind};
}

/* Begins the operation for a record, within the current call. */
static inline tc_operation tc_scan_operation(tc_scan *scan, tc_operation_kind kind,
                                             tc_event_kind event_kind, uint64_t time,
                                             uint64_t number) {
    tc_open_call *call = scan->calls.count ? &TC_LAST(scan->calls) : NULL;
    if (call && event_kind != TC_OTHER_EVENT) call->has_record = true;
    return (tc_operation){.event = tc_scan_event(scan, event_kind, time, number),
                          .call = call ? call->event : number,
                          .left = time,
                          .traits = call ? call->traits : 0,
                          .kind = (uint8_t)kind};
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
 * notes the oddity and gives NULL. Otherwise `*peers` is the group in which peers have their ranks.
 */
const tc_comm *tc_scan_comm(tc_scan *scan, tc_operation *operation, uint32_t id, bool is_window,
                            const tc_group **peers);

/* Turns the event's peer from a rank among `peers` into a process, or notes the oddity. */
bool tc_scan_peer(tc_scan *scan, tc_operation *operation, const tc_group *peers);

static inline bool tc_is_null_peer(uint32_t peer) {
    return peer >= UINT32_MAX - 1;
}

#endif
