#include "match/messages/junk_lengths.h"

#include "base/map.h"
#include "base/workers.h"

static void add_lengths(tc_map *lengths, const tc_run *run) {
    for (uint32_t k = 0; k < run->count; k++)
        if (!k || tc_lengths_differ(tc_run_at(run, k), tc_run_at(run, k - 1)))
            tc_map_at(lengths, tc_bytes_of(tc_run_at(run, k)), 0, 0);
}

static void find_send_lengths(const tc_inbox *inboxes, uint32_t count, tc_map *all) {
    TC_ARRAY(uint64_t) found = {0};
#pragma omp parallel
    {
        tc_map own = {0};
#pragma omp for schedule(guided) nowait
        for (uint32_t p = 0; p < count; p++)
            for (uint32_t r = 0; r < inboxes[p].run_count; r++)
                add_lengths(&own, &inboxes[p].runs[r]);
#pragma omp critical(tc_send_lengths)
        for (size_t i = 0; i < own.size; i++)
            if (own.slots[i].value != TC_NONE) TC_PUSH(found, own.slots[i].key);
        tc_map_free(&own);
    }
    TC_SHARE(found);
    tc_map_reset(all, found.count);
    for (size_t i = 0; i < found.count; i++)
        tc_map_at(all, found.items[i], 0, 0);
    TC_RELEASE(found);
}

static bool is_nearly_all(uint64_t count, uint64_t pairs) {
    return count >= 8 && count * 10 >= pairs * 9;
}

bool tc_lengths_are_junk(const tc_inbox *inboxes, uint32_t count, const tc_match_totals *totals) {
    if (!is_nearly_all(totals->mismatched, totals->matched)) return false;
    tc_map send_lengths = {0};
    find_send_lengths(inboxes, count, &send_lengths);
    uint64_t unheard_of = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : unheard_of)
    for (uint32_t p = 0; p < count; p++)
        for (uint32_t i = 0; i < inboxes[p].receives->count; i++)
            unheard_of +=
                inboxes[p].partners[i] &&
                tc_map_get(&send_lengths, tc_bytes_of(tc_receive_in(&inboxes[p], i)), 0) == TC_NONE;
    tc_map_free(&send_lengths);
    return is_nearly_all(tc_reduce_one(unheard_of, TC_SUM), totals->matched);
}
