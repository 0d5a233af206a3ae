/* Merges the operations of a process's threads by time. */
#include "reader/requests/ledger.h"

/* A call takes its place in posting order when it is entered. */
static uint64_t moment_of(const tc_operation *operation) {
    const bool ends = operation->kind == TC_OP_END_SEND || operation->kind == TC_OP_END_RECEIVE ||
                      operation->kind == TC_OP_END_COLLECTIVE ||
                      operation->kind == TC_OP_END_TRANSFER || operation->kind == TC_OP_CANCELLED;
    return ends ? operation->event.time : operation->event.entered;
}

typedef struct {
    uint64_t moment;
    size_t next, end;
} log_cursor;

static inline bool comes_first(const log_cursor *a, const log_cursor *b) {
    return a->moment < b->moment || (a->moment == b->moment && a->next < b->next);
}

static void sift_down(log_cursor *heap, size_t count, size_t at) {
    const log_cursor moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && comes_first(&heap[child + 1], &heap[child])) child++;
        if (comes_first(&moving, &heap[child])) break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

void tc_ledger_apply_logs(tc_ledger *ledger, const tc_operation *log, const size_t *ends,
                          size_t threads) {
    log_cursor *heap = TC_NEW(log_cursor, threads);
    size_t count = 0;
    for (size_t t = 0, start = 0; t < threads; start = ends[t++])
        if (start < ends[t]) heap[count++] = (log_cursor){moment_of(&log[start]), start, ends[t]};
    for (size_t at = count / 2; at-- > 0;)
        sift_down(heap, count, at);
    while (count) {
        tc_ledger_apply(ledger, &log[heap->next++]);
        if (heap->next < heap->end)
            heap->moment = moment_of(&log[heap->next]);
        else
            *heap = heap[--count];
        sift_down(heap, count, 0);
    }
    tc_free(heap);
}
