/* The accesses of an epoch are sorted by their bounds. Only where bounds overlap are their runs of
 * bytes walked, in ascending order, by merging them with a heap. */
#include "match/windows/conflicts.h"

#include <string.h>

/* A run of one access, and its repetitions in the later elements. */
typedef struct {
    tc_byte_range run;
    uint64_t left; /* Repetitions after this one. */
    uint32_t access;
} cursor;

/* Those that reach farthest are kept. One would do, if no access ended before its epoch. */
enum { MOST_OPEN_RUNS = 8 };

typedef struct {
    cursor items[MOST_OPEN_RUNS];
    size_t count;
} open_runs;

typedef struct {
    const tc_placed_access *accesses; /* Those whose bounds overlap. */
    TC_ARRAY(cursor) heap;
    TC_ARRAY(bool) is_blamed;
    tc_map clean; /* The patterns that were walked already, since each step repeats them. */
    tc_window_faults *faults;
} sweep;

static bool modes_conflict(tc_access_mode a, tc_access_mode b) {
    return a == TC_WRITES || b == TC_WRITES || (a == TC_READS && b == TC_WRITES_ATOMICALLY) ||
           (b == TC_READS && a == TC_WRITES_ATOMICALLY);
}

static bool comes_first(const cursor *a, const cursor *b) {
    return a->run.begin != b->run.begin ? a->run.begin < b->run.begin : a->access < b->access;
}

static void sift_down(cursor *heap, size_t count, size_t at) {
    const cursor moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_first(&heap[child + 1], &heap[child]);
        if (!comes_first(&heap[child], &moved)) break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static void fill_heap(sweep *s, size_t count) {
    s->heap.count = 0;
    for (uint32_t a = 0; a < count; a++) {
        const tc_placed_access *placed = &s->accesses[a];
        const uint64_t elements = placed->layout->extent ? placed->access->count : 1;
        if (tc_is_contiguous(placed->layout, elements))
            TC_PUSH(s->heap, (cursor){placed->bounds, 0, a});
        else
            for (size_t r = 0; r < placed->layout->run_count; r++)
                TC_PUSH(s->heap, (cursor){tc_lowest_run(placed, r), elements - 1, a});
    }
    for (size_t at = s->heap.count / 2; at-- > 0;)
        sift_down(s->heap.items, s->heap.count, at);
}

static cursor take_run(sweep *s) {
    cursor *top = s->heap.items;
    const cursor taken = *top;
    if (top->left--) {
        const int64_t stride = tc_stride_of(&s->accesses[top->access]);
        top->run = (tc_byte_range){top->run.begin + stride, top->run.end + stride};
    } else {
        *top = s->heap.items[--s->heap.count];
    }
    sift_down(s->heap.items, s->heap.count, 0);
    return taken;
}

static int by_call(const tc_access *a, const tc_access *b) {
    if (a->event.location != b->event.location)
        return TC_COMPARE(a->event.location, b->event.location);
    return TC_COMPARE(a->event.number, b->event.number);
}

/* Blames the later of the two, if they are open at once. Returns whether they are. */
static bool compare_runs(sweep *s, const cursor *a, const cursor *b) {
    const tc_access *x = s->accesses[a->access].access, *y = s->accesses[b->access].access;
    if (x == y || x->done <= y->issued || y->done <= x->issued) return false;
    const bool x_is_later = by_call(x, y) > 0;
    bool *is_blamed = &s->is_blamed.items[x_is_later ? a->access : b->access];
    if (!*is_blamed)
        tc_add_window_fault(s->faults,
                            (tc_window_fault){.kind = TC_CONFLICT,
                                              .at = (x_is_later ? x : y)->event,
                                              .partner = (x_is_later ? y : x)->event,
                                              .bytes = {TC_MAX(a->run.begin, b->run.begin),
                                                        TC_MIN(a->run.end, b->run.end)}});
    *is_blamed = true;
    return true;
}

static void drop_runs_before(open_runs *open, int64_t offset) {
    size_t kept = 0;
    for (size_t i = 0; i < open->count; i++)
        if (open->items[i].run.end > offset) open->items[kept++] = open->items[i];
    open->count = kept;
}

static void keep_run(open_runs *open, const cursor *run) {
    if (open->count < MOST_OPEN_RUNS) {
        open->items[open->count++] = *run;
        return;
    }
    cursor *shortest = open->items;
    for (cursor *at = open->items; at < open->items + open->count; at++)
        if (at->run.end < shortest->run.end) shortest = at;
    if (run->run.end >= shortest->run.end) *shortest = *run;
}

/* Returns whether any conflict. */
static bool walk_runs(sweep *s, size_t count) {
    open_runs open[TC_ACCESS_MODES] = {0};
    bool found = false;
    memset(TC_SCRATCH(s->is_blamed, count), 0, count * sizeof(bool));
    for (fill_heap(s, count); s->heap.count;) {
        const cursor next = take_run(s);
        const tc_access_mode own = s->accesses[next.access].access->mode;
        for (tc_access_mode mode = 0; mode <= TC_WRITES_ATOMICALLY; mode++) {
            drop_runs_before(&open[mode], next.run.begin);
            for (size_t i = 0; modes_conflict(own, mode) && i < open[mode].count; i++)
                found |= compare_runs(s, &next, &open[mode].items[i]);
        }
        keep_run(&open[own], &next);
    }
    return found;
}

/* All that decides whether the accesses conflict, wherever they lie together. */
static uint64_t pattern_of(const tc_placed_access *accesses, size_t count) {
    uint64_t hash = count;
    for (const tc_placed_access *at = accesses; at < accesses + count; at++) {
        const tc_access *access = at->access;
        const uint32_t first = accesses->access->issued;
        hash = tc_mix(hash + (uintptr_t)at->layout);
        hash = tc_mix(hash + (uint64_t)(at->bounds.begin - accesses->bounds.begin));
        hash = tc_mix(hash + access->count) + access->mode;
        hash = tc_mix(tc_mix(hash) + (access->issued - first));
        hash += access->done == TC_NONE ? UINT64_MAX : access->done - first;
    }
    return hash;
}

static void check_overlapping(sweep *s, const tc_placed_access *accesses, size_t count) {
    uint32_t modes = 0;
    for (size_t i = 0; i < count; i++)
        modes |= 1U << accesses[i].access->mode;
    const uint32_t mixed = 1U << TC_READS | 1U << TC_WRITES_ATOMICALLY;
    if (count == 1 || !(modes >> TC_WRITES & 1 || (modes & mixed) == mixed)) return;
    const uint64_t pattern = pattern_of(accesses, count);
    if (tc_map_get(&s->clean, pattern, 0) != TC_NONE) return;
    s->accesses = accesses;
    if (!walk_runs(s, count)) tc_map_number(&s->clean, pattern, 0);
}

/* The epochs of a fence or a post are shared by all origins. */
static int by_epoch(const tc_access *a, const tc_access *b) {
    if (a->event.comm != b->event.comm) return TC_COMPARE(a->event.comm, b->event.comm);
    if (a->synchronization != b->synchronization)
        return TC_COMPARE(a->synchronization, b->synchronization);
    if (a->origin != b->origin && a->synchronization != TC_BY_FENCE &&
        a->synchronization != TC_BY_POST)
        return TC_COMPARE(a->origin, b->origin);
    return TC_COMPARE(a->epoch, b->epoch);
}

static int by_epoch_and_bounds(const void *a, const void *b) {
    const tc_placed_access *x = a, *y = b;
    const int order = by_epoch(x->access, y->access);
    if (order) return order;
    if (x->bounds.begin != y->bounds.begin) return TC_COMPARE(x->bounds.begin, y->bounds.begin);
    return by_call(x->access, y->access);
}

void tc_find_conflicts(tc_placed_access *accesses, size_t count, tc_window_faults *faults) {
    sweep s = {.faults = faults};
    tc_sort(accesses, count, sizeof *accesses, by_epoch_and_bounds);
    for (size_t first = 0, next; first < count; first = next) {
        int64_t reach = accesses[first].bounds.end;
        for (next = first + 1; next < count && accesses[next].bounds.begin < reach &&
                               !by_epoch(accesses[first].access, accesses[next].access);
             next++)
            reach = TC_MAX(reach, accesses[next].bounds.end);
        check_overlapping(&s, &accesses[first], next - first);
    }
    TC_RELEASE(s.heap);
    TC_RELEASE(s.is_blamed);
    tc_map_free(&s.clean);
}
