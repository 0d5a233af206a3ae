#include "waits/sums.h"

#include "base/workers.h"

#include <stdlib.h>

/* A process has little of a place's time below this part of the most that one has. */
enum { LITTLE = 5 };

void tc_merge_sums(tc_sums *into, tc_sums *from) {
#pragma omp critical(tc_sums)
    TC_APPEND(into->list, from->list.items, from->list.count);
    TC_RELEASE(from->list);
    tc_map_free(&from->index);
}

static int by_row(const tc_sum *x, const tc_sum *y) {
    return x->place != y->place ? TC_COMPARE(x->place, y->place) : TC_COMPARE(x->kind, y->kind);
}

static int by_row_and_process(const void *a, const void *b) {
    const tc_sum *x = a, *y = b;
    return by_row(x, y) ? by_row(x, y) : TC_COMPARE(x->process, y->process);
}

static void join_equal_sums(tc_sums *sums) {
    TC_SORT(sums->list, by_row_and_process);
    tc_sum *items = sums->list.items;
    size_t kept = 0;
    for (size_t i = 0; i < sums->list.count; i++)
        if (kept && !by_row_and_process(&items[kept - 1], &items[i]))
            items[kept - 1].amount = tc_saturating_add(items[kept - 1].amount, items[i].amount);
        else
            items[kept++] = items[i];
    sums->list.count = kept;
}

/* Of the sums whose amounts lie from `least` to `most`. */
static tc_time_row row_of(const tc_sum *sums, size_t count, uint64_t least, uint64_t most,
                          tc_arena *arena) {
    uint32_t *processes = TC_ARENA_NEW(arena, uint32_t, count);
    tc_time_row row = {0, sums->place / 2, sums->place % 2, (tc_wait_kind)sums->kind, processes, 0};
    for (size_t i = 0; i < count; i++) {
        if (sums[i].amount < least || sums[i].amount > most) continue;
        row.ticks += (double)sums[i].amount;
        processes[row.process_count++] = sums[i].process;
    }
    return row;
}

/* The ids of paths differ from run to run, so these stand in for them where rows tie. */
static uint64_t *stable_keys_of(const tc_paths *paths) {
    uint64_t *keys = TC_NEW(uint64_t, paths->list.count);
    for (size_t i = 1; i < paths->list.count; i++) {
        const tc_path *path = &paths->list.items[i];
        keys[i] = tc_mix(tc_mix(keys[path->parent & paths->mask] + 1) ^
                         ((uint64_t)path->region << 32 | path->source));
    }
    return keys;
}

static int largest_first(const void *a, const void *b, void *context) {
    const tc_time_row *x = a, *y = b;
    const uint64_t *keys = context;
    if (x->ticks != y->ticks) return TC_COMPARE(y->ticks, x->ticks);
    if (*x->processes != *y->processes) return TC_COMPARE(*x->processes, *y->processes);
    if (x->path != y->path) return TC_COMPARE(keys[x->path], keys[y->path]);
    return x->kind != y->kind ? TC_COMPARE(x->kind, y->kind)
                              : TC_COMPARE(x->is_before_call, y->is_before_call);
}

tc_time_rows tc_rows_of(tc_sums *sums, double scale, bool splits, const tc_paths *paths,
                        tc_arena *arena) {
    join_equal_sums(sums);
    TC_GATHER(sums->list);
    join_equal_sums(sums);
    tc_time_rows rows = {0};
    const tc_sum *items = sums->list.items;
    for (size_t first = 0, end = 0; first < sums->list.count; first = end) {
        uint64_t most = 0;
        for (; end < sums->list.count && !by_row(&items[first], &items[end]); end++)
            most = TC_MAX(most, items[end].amount);
        const uint64_t little = splits ? most / LITTLE : 0;
        for (int is_rest = 0; is_rest <= (little > 0); is_rest++) {
            tc_time_row row = row_of(&items[first], end - first, is_rest ? 1 : little + 1,
                                     is_rest ? little : most, arena);
            row.ticks /= scale;
            if (row.process_count) TC_PUSH(rows, row);
        }
    }
    TC_RELEASE(sums->list);
    tc_map_free(&sums->index);
    uint64_t *keys = stable_keys_of(paths);
    if (rows.count) qsort_r(rows.items, rows.count, sizeof *rows.items, largest_first, keys);
    tc_free(keys);
    return rows;
}

double tc_take_unplaced(tc_time_rows *rows) {
    double ticks = 0;
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].path == TC_EMPTY_PATH)
            ticks += rows->items[i].ticks;
        else
            rows->items[kept++] = rows->items[i];
    rows->count = kept;
    return ticks;
}
