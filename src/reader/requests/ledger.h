/* Turns one process's operations into records. Requests belong to the process, so the operations
 * of all its threads come here, in the order of time. */
#ifndef TC_READER_REQUESTS_LEDGER_H
#define TC_READER_REQUESTS_LEDGER_H

#include "reader/requests/requests.h"
#include "reader/trace.h"

typedef enum {
    TC_OP_SEND,
    TC_OP_START_SEND,
    TC_OP_END_SEND,
    TC_OP_RECEIVE,
    TC_OP_START_RECEIVE,
    TC_OP_END_RECEIVE,
    TC_OP_COLLECTIVE,
    TC_OP_START_COLLECTIVE,
    TC_OP_END_COLLECTIVE,
    TC_OP_CANCELLED,
    TC_OP_NUMBER,
    TC_OP_PAUSE,
    TC_OP_RESUME,
    TC_OP_SILENT_CALL, /* A wait, test, free or cancel with no record inside. */
    TC_OP_TRANSFER,
    TC_OP_END_TRANSFER,
    TC_OP_LOCK,
    TC_OP_UNLOCK,
} tc_operation_kind;

typedef struct {
    tc_event event;
    uint64_t id;       /* Of the request, transfer or lock. */
    uint64_t sequence; /* With TC_NUMBERED, or in TC_OP_NUMBER. */
    uint64_t call;     /* The event at which its call was entered. */
    uint64_t left;     /* When that call was left. Only known in a process with several threads. */
    uint32_t traits;   /* Of that call. */
    uint8_t fate, flags;
    uint8_t kind;
} tc_operation;

typedef struct {
    uint64_t call, numbering_call;
    uint32_t node, node_at_call;
    tc_record_list unnumbered; /* What the last call wrote, for the parameters that follow it. */
    size_t next_to_number;
    bool is_paused;
} tc_thread_state;

/* When a record's posting call ran, and where. */
typedef struct {
    uint64_t entered, left;
    uint32_t location;
} tc_call_span;
typedef TC_ARRAY(tc_call_span) tc_call_spans;

typedef struct {
    tc_event event;
    uint32_t next; /* The earlier one with the same id. */
    bool is_open, is_lock;
} tc_one_sided;

/* One per reading thread. Its buffers are reused from process to process. */
typedef struct {
    const tc_definitions *definitions;
    tc_arena arena;
    tc_oddities oddities;
    uint64_t unchecked[TC_FATE_COUNT];
    bool has_number_parameter;

    tc_process_facts facts; /* A copy, or threads would fight over the lines of the shared array. */
    uint32_t first_location;
    bool is_threaded;
    TC_ARRAY(tc_thread_state) threads;
    size_t thread_count;

    tc_records sends, collectives;
    tc_record *receives;
    uint32_t receive_count;
    tc_records unplaced; /* Completed receives with no record of their posting. */
    tc_indices unplaced_at;
    size_t unplaced_room;
    tc_call_spans send_spans, receive_spans;

    tc_requests requests;
    size_t open_requests, spoiled_receives, completions;
    size_t open_sharers;
    tc_record_list finished_sharers;
    TC_ARRAY(tc_event) silent_waits;
    TC_ARRAY(uint64_t) frees;
    uint64_t last_silent_completion, last_cancel;

    TC_ARRAY(tc_gap) gaps;
    uint32_t paused_threads;
    TC_ARRAY(tc_hole) holes;

    TC_ARRAY(tc_one_sided) one_sided;
    size_t open_one_sided;
    tc_map transfers, locks;

    tc_map channels;
    uint32_t *run_of; /* By receiver or communicator: its run plus 1, or 0. */
    tc_runs runs;
} tc_ledger;

/* `of_kind` counts the process's records as the files number them, and bounds what may follow. */
void tc_ledger_begin(tc_ledger *ledger, uint32_t process, const tc_location_facts *locations,
                     const uint64_t *of_kind, bool is_threaded);

typedef void tc_applier(tc_ledger *ledger, const tc_operation *operation);
extern tc_applier *const tc_appliers[]; /* By tc_operation_kind. */

static inline void tc_ledger_apply(tc_ledger *ledger, const tc_operation *operation) {
    tc_appliers[operation->kind](ledger, operation);
}

/* `log` holds one thread's operations after the other's, and thread t's end at ends[t]. Applies
 * them in the order of time. A tie goes to the earlier thread. */
void tc_ledger_apply_logs(tc_ledger *ledger, const tc_operation *log, const size_t *ends,
                          size_t threads);

/* Notes that nothing was recorded from this event on. */
void tc_ledger_end_at(tc_ledger *ledger, const tc_event *last, tc_fate excuse);

/* The location's last send, completed receive or collective, or TC_NO_EVENT. */
tc_event tc_ledger_last_communication(const tc_ledger *ledger, uint32_t location);

/* Moves the process's records into `activity`. They live in the ledger's arena. */
void tc_ledger_close(tc_ledger *ledger, uint32_t process, tc_activity *activity);
void tc_ledger_free(tc_ledger *ledger);

/* The steps of applying and closing that have files of their own. */
void tc_apply_one_sided(tc_ledger *ledger, const tc_operation *operation);
void tc_close_one_sided(tc_ledger *ledger);
void tc_mark_races(tc_ledger *ledger, tc_record *records, const tc_call_spans *spans);
void tc_explain_open_requests(tc_ledger *ledger);

/* The first gap that may hide the end of something begun at `time`, or NULL. */
const tc_gap *tc_gap_after(const tc_ledger *ledger, uint64_t time);

#endif
