/* Merges the operations of a process's threads by time. A thread is read only a little ahead of the
 * merge, so its log stays short. */
#ifndef TC_READER_EVENTS_OPERATION_LOGS_H
#define TC_READER_EVENTS_OPERATION_LOGS_H

#include "reader/requests/tracker.h"

/* Starts as {0}. */
typedef struct {
    TC_ARRAY(tc_operation) operations;
    size_t ready; /* Those from here on lie in a call that has not returned yet. */
    size_t next;  /* The first that is not merged yet. */
} tc_operation_log;

TC_OUT_OF_LINE void tc_log_empty_call(tc_operation_log *log, const tc_operation *call);

/* The call that was entered at event `call` has returned. `is_outermost` unless MPI called it. */
static inline void tc_log_return(tc_operation_log *log, uint64_t call, uint64_t time,
                                 bool is_outermost) {
    for (size_t i = log->operations.count;
         i > log->ready && log->operations.items[i - 1].call >= call; i--)
        if (log->operations.items[i - 1].call == call) log->operations.items[i - 1].left = time;
    if (is_outermost) log->ready = log->operations.count;
}

/* Reads more of thread `index` into its log. False when it has no more. */
typedef bool tc_log_filler(void *context, size_t index);

/* Tracks all operations in the order of time. A tie goes to the earlier thread. */
void tc_merge_logs(tc_tracker *tracker, tc_operation_log *logs, size_t count, tc_log_filler *fill,
                   void *context);

#endif
