#include "match/windows/windows.h"

#include "base/workers.h"
#include "match/delivery.h"
#include "match/windows/epochs.h"
#include "match/windows/target.h"

typedef struct {
    tc_window_calls calls;
    size_t transfers, first_access;
    tc_window_faults faults;
} process_work;

static void parse_layouts(const tc_definitions *definitions, tc_windows *windows) {
    windows->layouts =
        TC_ARENA_NEW(&windows->arena, const tc_layout *, definitions->contexts.count);
    tc_map first_uses = {0};
    for (uint32_t c = 0; c < definitions->contexts.count; c++) {
        const uint64_t string =
            tc_value_of(definitions->contexts.items[c].properties, TC_MPI_TARGET_LAYOUT, TC_NONE);
        if (string == TC_NONE) continue;
        const uint32_t first = *tc_map_at(&first_uses, string, 0, c);
        windows->layouts[c] =
            first == c ? tc_parse_layout(&windows->arena, tc_string_at(definitions, string))
                       : windows->layouts[first];
    }
    tc_map_free(&first_uses);
}

static void note_strays(const tc_window_fault_list *faults, tc_map *strays) {
    for (const tc_window_fault *at = faults->items; at < faults->items + faults->count; at++)
        if (at->kind == TC_NO_EPOCH || at->kind == TC_OTHER_TARGET ||
            at->kind == TC_FALSE_NO_SUCCEED)
            tc_map_number(strays, at->at.path, at->at.comm);
}

/* Gives each worker the accesses to its processes. Those to own process p begin at starts[p]. */
static size_t *send_to_targets(const tc_trace *trace, tc_accesses *all) {
    for (size_t i = 0; i < all->count; i++)
        all->items[i].key = tc_to_owner(trace, all->items[i].event.peer);
    TC_ROUTE(*all);
    for (size_t i = 0; i < all->count; i++)
        all->items[i].key = all->items[i].event.peer - trace->own_first;
    return tc_group_by_key(all->items, all->count, sizeof(tc_access), trace->own_count);
}

/* Gives the accesses that the own processes are the origins of. */
static tc_accesses follow_origins(const tc_trace *trace, process_work *work) {
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < trace->own_count; p++) {
        work[p].calls = tc_list_window_calls(trace, trace->own_first + p);
        for (size_t i = 0; i < work[p].calls.count; i++)
            work[p].transfers += work[p].calls.items[i].action == TC_TRANSFERS;
    }
    size_t total = 0;
    for (uint32_t p = 0; p < trace->own_count; total += work[p++].transfers)
        work[p].first_access = total;
    tc_accesses all = {0};
    tc_access *accesses = TC_SCRATCH(all, total);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < trace->own_count; p++)
        tc_follow_epochs(trace, trace->own_first + p, &work[p].calls,
                         &accesses[work[p].first_access], &work[p].faults);
    return all;
}

static bool has_windows(const tc_definitions *definitions) {
    for (size_t c = 0; definitions->has_details && c < definitions->comms.count; c++)
        if (definitions->comms.items[c].is_window) return true;
    return false;
}

void tc_check_windows(const tc_trace *trace, uint32_t examples, tc_windows *windows) {
    *windows = (tc_windows){0};
    if (!has_windows(&trace->definitions)) return;
    parse_layouts(&trace->definitions, windows);
    process_work *work = TC_NEW(process_work, trace->own_count);
    for (uint32_t p = 0; p < trace->own_count; p++)
        work[p].faults.keep = TC_MAX(examples, 1);
    tc_accesses accesses = follow_origins(trace, work);
    for (uint32_t p = 0; p < trace->own_count; p++)
        note_strays(&work[p].faults.list, &windows->strays);

    size_t *starts = send_to_targets(trace, &accesses);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < trace->own_count; p++)
        if (starts[p + 1] > starts[p])
            tc_check_target(&(tc_target){trace, windows->layouts, trace->own_first + p,
                                         &work[p].calls, &accesses.items[starts[p]],
                                         starts[p + 1] - starts[p]},
                            &work[p].faults);
    for (uint32_t p = 0; p < trace->own_count; p++) {
        TC_APPEND(windows->faults, work[p].faults.list.items, work[p].faults.list.count);
        TC_RELEASE(work[p].calls);
        TC_RELEASE(work[p].faults.list);
        tc_map_free(&work[p].faults.latest);
    }
    TC_GATHER(windows->faults);
    TC_RELEASE(accesses);
    tc_free(starts);
    tc_free(work);
}

void tc_windows_free(tc_windows *windows) {
    TC_RELEASE(windows->faults);
    tc_map_free(&windows->strays);
    tc_arena_free(&windows->arena);
}
