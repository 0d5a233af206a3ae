#include "reader/events/operation_logs.h"

#include <string.h>

/* Of a polling loop's failed tests, only the last one says anything. */
void tc_log_empty_call(tc_operation_log *log, const tc_operation *call) {
    if (log->entries.count > log->next + 1 &&
        TC_LAST(log->entries).operation.kind == TC_OP_EMPTY_CALL &&
        TC_LAST(log->entries).operation.traits & call->traits & TC_CALL_TESTS)
        log->entries.count--;
    tc_log_operation(log, call);
}

/* A call takes its place in posting order when it is entered. */
static uint64_t moment_of(const tc_operation *operation) {
    enum {
        ENDINGS = 1 << TC_OP_END_SEND | 1 << TC_OP_END_RECEIVE | 1 << TC_OP_END_COLLECTIVE |
                  1 << TC_OP_END_TRANSFER | 1 << TC_OP_CANCELLED
    };
    return ENDINGS >> operation->kind & 1 ? operation->event.time : operation->event.entered;
}

typedef struct {
    uint64_t moment;
    size_t thread;
} log_head;

static inline bool comes_first(const log_head *a, const log_head *b) {
    return (a->moment < b->moment) | ((a->moment == b->moment) & (a->thread < b->thread));
}

static inline void sift_down(log_head *heap, size_t count, size_t at) {
    const log_head moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count) child += comes_first(&heap[child + 1], &heap[child]);
        if (comes_first(&moving, &heap[child])) break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

/* Drops what is merged, and reads on until an operation is ready. False if there is none left. */
TC_OUT_OF_LINE static bool refill(tc_operation_log *log, size_t thread, tc_log_filler *fill,
                                  void *context) {
    tc_log_entry *entries = log->entries.items;
    log->entries.count -= log->next;
    log->ready -= log->next;
    if (log->next) memmove(entries, entries + log->next, log->entries.count * sizeof *entries);
    log->next = 0;
    while (!log->ready && fill(context, thread))
        continue;
    if (!log->ready) log->ready = log->entries.count;
    return log->ready;
}

__attribute__((flatten)) void tc_merge_logs(tc_tracker *tracker, tc_operation_log *logs,
                                            size_t count, tc_log_filler *fill, void *context) {
    log_head *heap = TC_NEW(log_head, count);
    size_t active = 0;
    for (size_t t = 0; t < count; t++)
        if (refill(&logs[t], t, fill, context))
            heap[active++] = (log_head){moment_of(&logs[t].entries.items->operation), t};
    for (size_t at = active / 2; at-- > 0;)
        sift_down(heap, active, at);
    while (active) {
        tc_operation_log *log = &logs[heap->thread];
        tc_log_entry *entry = &log->entries.items[log->next++];
        tc_operation *operation = &entry->operation;
        if (operation->details) operation->details = &entry->details;
        tc_track(tracker, operation);
        if (operation->kind == TC_OP_SEND)
            tc_track_return(tracker, operation->event.location, operation->left);
        if (log->next < log->ready || refill(log, heap->thread, fill, context))
            heap->moment = moment_of(&log->entries.items[log->next].operation);
        else
            *heap = heap[--active];
        sift_down(heap, active, 0);
    }
    tc_free(heap);
}
