#include "reader/requests/arrangement.h"

#include "base/counting_sort.h"

static uint32_t count_below(const tc_indices *ascending, uint32_t bound) {
    return bound ? (uint32_t)tc_count_at_most(ascending->items, ascending->count, bound - 1) : 0;
}

/* How many receives lie before the one that is now at `position`. Those that move to just that
 * place count if they were posted in the gap that the position ends. */
static uint32_t moved_position(const tc_unposted_receives *unposted, uint32_t position,
                               bool ends_gap) {
    return position - count_below(&unposted->indices, position) +
           count_below(&unposted->places, position + ends_gap);
}

void tc_place_receives(tc_arranger *arranger, tc_store_writer *receives,
                       const tc_unposted_receives *unposted, tc_pauses *pauses) {
    if (!unposted->indices.count || !pauses->gaps.count) return;
    const uint32_t count = receives->store.count, *indices = unposted->indices.items;
    uint32_t *order = TC_SCRATCH(arranger->order, count);
    for (size_t i = 0, placed = 0, passed = 0, filled = 0; i < count; i++) {
        while (placed < unposted->places.count && unposted->places.items[placed] <= i)
            order[filled++] = indices[placed++];
        if (passed < unposted->indices.count && indices[passed] == i)
            passed++;
        else
            order[filled++] = (uint32_t)i;
    }
    tc_store_reorder(receives, order, count, &arranger->rows);
    for (size_t g = 0; g < pauses->gaps.count; g++) {
        tc_gap *gap = &pauses->gaps.items[g];
        gap->receives_before =
            moved_position(unposted, gap->receives_before, gap->end == TC_FOREVER);
        gap->receives_by_end = moved_position(unposted, gap->receives_by_end, true);
    }
}

/* Numbers the runs in the order in which they first appear. Returns whether the records already lie
 * run by run, with nothing between. */
static bool number_runs(tc_arranger *arranger, const tc_store *store, uint32_t *run_of_record) {
    const bool by_comm = store->kind == TC_COLLECTIVE_EVENT;
    tc_indices *run_of_key = &arranger->run_of_key;
    bool is_in_order = true;
    arranger->runs.count = 0;
    for (uint32_t i = 0; i < store->count; i++) {
        const tc_record record = {store, i};
        run_of_record[i] = TC_NONE;
        if (tc_is_matchable(record)) {
            const uint32_t key = by_comm ? tc_comm_of(record) : tc_peer_of(record);
            while (run_of_key->count <= key)
                TC_PUSH(*run_of_key, 0);
            if (!run_of_key->items[key]) {
                TC_PUSH(arranger->runs, (tc_slice){.key = key, .first = i});
                run_of_key->items[key] = (uint32_t)arranger->runs.count;
            }
            run_of_record[i] = run_of_key->items[key] - 1;
        }
        is_in_order &= run_of_record[i] + UINT64_C(1) == arranger->runs.count;
    }
    return is_in_order;
}

tc_slices tc_split_into_runs(tc_arranger *arranger, tc_store_writer *records, tc_arena *arena) {
    const uint32_t count = records->store.count;
    uint32_t *run_of_record = TC_SCRATCH(arranger->run_of_record, count);
    const bool is_in_order = number_runs(arranger, &records->store, run_of_record);
    tc_slice *runs = arranger->runs.items;
    const size_t run_count = arranger->runs.count;
    if (!is_in_order) {
        uint32_t *order = TC_SCRATCH(arranger->order, count);
        uint32_t *starts = TC_SCRATCH(arranger->starts, run_count + 2);
        TC_COUNTING_SORT(starts, run_count, i, count, run_of_record[i], place,
                         order[place] = (uint32_t)i);
        tc_store_reorder(records, order, starts[run_count], &arranger->rows);
        for (size_t r = 0; r < run_count; r++)
            runs[r].first = starts[r];
    }
    for (size_t r = 0; r < run_count; r++) {
        runs[r].count =
            (r + 1 < run_count ? runs[r + 1].first : records->store.count) - runs[r].first;
        arranger->run_of_key.items[runs[r].key] = 0;
    }
    return (tc_slices){tc_arena_copy(arena, runs, run_count, sizeof *runs), run_count, 0};
}

void tc_arranger_free(tc_arranger *arranger) {
    TC_RELEASE(arranger->rows);
    TC_RELEASE(arranger->order);
    TC_RELEASE(arranger->run_of_record);
    TC_RELEASE(arranger->starts);
    TC_RELEASE(arranger->run_of_key);
    TC_RELEASE(arranger->runs);
}
