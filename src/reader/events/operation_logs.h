/* Merges the operations of a process's threads by time. A thread is read only a little ahead of the
 * merge, so its log stays short. */
#ifndef TC_READER_EVENTS_OPERATION_LOGS_H
#define TC_READER_EVENTS_OPERATION_LOGS_H

#include "reader/requests/tracker.h"

/* Until it is merged, the operation's `details` only say whether there are any. */
typedef struct {
    tc_operation operation;
    tc_details details;
} tc_log_entry;

/* Starts as {0}. */
typedef struct {
    TC_ARRAY(tc_log_entry) entries;
    size_t ready; /* Those from here on lie in a call that has not returned yet. */
    size_t next;  /* The first that is not merged yet. */
} tc_operation_log;

/* Field by field, since copying a struct just after it was written stalls the processor. */
static TC_INLINE void tc_log_operation(tc_operation_log *log, const tc_operation *op) {
    TC_RESERVE(log->entries, log->entries.count + 1);
    tc_log_entry *entry = &log->entries.items[log->entries.count++];
    tc_operation *copy = &entry->operation;
    copy->event.number = op->event.number;
    copy->event.time = op->event.time;
    copy->event.entered = op->event.entered;
    copy->event.bytes = op->event.bytes;
    copy->event.location = op->event.location;
    copy->event.path = op->event.path;
    copy->event.comm = op->event.comm;
    copy->event.peer = op->event.peer;
    copy->event.tag = op->event.tag;
    copy->event.reference = op->event.reference;
    copy->event.kind = op->event.kind;
    copy->id = op->id;
    copy->bytes_received = op->bytes_received;
    copy->call = op->call;
    copy->left = op->left;
    copy->traits = op->traits;
    copy->kind = op->kind;
    copy->excuse = op->excuse;
    copy->is_no_message = op->is_no_message;
    copy->details = op->details ? &entry->details : NULL;
    if (op->details) entry->details = *op->details;
}

_Static_assert(sizeof(tc_operation) == sizeof(tc_event) + 40 + sizeof(void *),
               "tc_log_operation names every field");

TC_OUT_OF_LINE void tc_log_empty_call(tc_operation_log *log, const tc_operation *call);

/* The call that was entered at event `call` has returned. `is_outermost` unless MPI called it. */
static inline void tc_log_return(tc_operation_log *log, uint64_t call, uint64_t time,
                                 bool is_outermost) {
    for (size_t i = log->entries.count;
         i > log->ready && log->entries.items[i - 1].operation.call >= call; i--)
        if (log->entries.items[i - 1].operation.call == call)
            log->entries.items[i - 1].operation.left = time;
    if (is_outermost) log->ready = log->entries.count;
}

/* Reads more of thread `index` into its log. False when it has no more. */
typedef bool tc_log_filler(void *context, size_t index);

/* Tracks all operations in the order of time. A tie goes to the earlier thread. */
void tc_merge_logs(tc_tracker *tracker, tc_operation_log *logs, size_t count, tc_log_filler *fill,
                   void *context);

#endif
