/* Each worker keeps the work of its own threads. Only the waits go to worker 0, which links them
 * and hands back what each stretch of work is charged with. */
#include "waits/analysis.h"

#include "base/workers.h"
#include "waits/costs.h"
#include "waits/critical_path.h"

static void release_lists(tc_timing *timing) {
    for (uint32_t p = 0; p < timing->wait_list_count; p++)
        TC_RELEASE(timing->waits[p]);
}

/* Makes `list` and `waits` those of all locations. Returns the memory that the waits then lie in,
 * unless they stay where they are. */
static tc_waitings gather(tc_threads *threads, tc_timing *timing) {
    tc_waitings all = {0};
    if (tc_worker_count() == 1) return all;
    for (uint32_t p = 0; p < timing->wait_list_count; p++)
        TC_APPEND(all, timing->waits[p].items, timing->waits[p].count);
    release_lists(timing);
    TC_GATHER(all);
    TC_GATHER(threads->list);
    tc_free(threads->waits);
    threads->waits = TC_NEW(const tc_waiting *, threads->list.count);
    for (size_t i = 0, first = 0; i < threads->list.count;
         first += threads->list.items[i++].wait_count)
        if (threads->list.items[i].wait_count) threads->waits[i] = &all.items[first];
    return all;
}

/* Every worker calls this. Worker 0 gets the charges that went largely to its first delay. */
static tc_indices charges_of_first_delay(const tc_time_rows *delays, const tc_main_places *places) {
    tc_indices row = {0}, charges = {0}; /* The row is its place, then its processes. */
    if (delays->count) {
        TC_PUSH(row, tc_place_of(delays->items->path, delays->items->is_before_call));
        TC_APPEND(row, delays->items->processes, delays->items->process_count);
    }
    TC_SHARE(row);
    for (size_t i = 0; row.count && i < places->count; i++) {
        const tc_main_place *found = &places->items[i];
        if (found->place != row.items[0]) continue;
        const size_t at = tc_count_at_most(row.items + 1, row.count - 1, found->process);
        if (at && row.items[at] == found->process) TC_PUSH(charges, found->charge);
    }
    TC_GATHER(charges);
    TC_RELEASE(row);
    return charges;
}

static void find_delays(const tc_trace *trace, const tc_threads *threads,
                        tc_chains_of_waits *chains, tc_wait_analysis *analysis) {
    tc_sums sums = {0};
    tc_main_places places = {0};
    const double scale = tc_spread_charges(trace, threads, &chains->charges, &sums, &places);
    analysis->delays = tc_rows_of(&sums, scale, true, &trace->paths, &analysis->arena);
    analysis->without_work = tc_take_unplaced(&analysis->delays);
    tc_indices charges = charges_of_first_delay(&analysis->delays, &places);
    if (charges.count) analysis->held_up = tc_count_held_up(chains, &charges);
    TC_RELEASE(charges);
    TC_RELEASE(places);
}

void tc_analyze_waits(tc_trace *trace, const tc_pairs *pairs, tc_timing *timing,
                      const tc_clocks *clocks, uint64_t slack, tc_wait_analysis *analysis) {
    *analysis = (tc_wait_analysis){0};
    tc_sums sums = {0};
    tc_threads threads = tc_divide_threads(trace, pairs, timing, clocks, slack, &sums);
    analysis->waits = tc_rows_of(&sums, 1, false, &trace->paths, &analysis->arena);

    tc_waitings gathered = gather(&threads, timing);
    tc_chains_of_waits chains = {0};
    tc_charges critical_path = {0};
    if (tc_worker_index() == 0) {
        chains = tc_link_waits(trace, threads.list.items, threads.waits);
        analysis->without_partner = tc_pass_costs_back(&chains);
        critical_path = tc_find_critical_path(&chains);
    }
    TC_RELEASE(gathered);
    release_lists(timing);

    find_delays(trace, &threads, &chains, analysis);
    tc_chains_free(&chains);
    const double scale = tc_spread_charges(trace, &threads, &critical_path, &sums, NULL);
    analysis->critical_path = tc_rows_of(&sums, scale, false, &trace->paths, &analysis->arena);
    tc_take_unplaced(&analysis->critical_path);
    tc_threads_free(&threads);
}

void tc_wait_analysis_free(tc_wait_analysis *analysis) {
    TC_RELEASE(analysis->waits);
    TC_RELEASE(analysis->delays);
    TC_RELEASE(analysis->critical_path);
    tc_arena_free(&analysis->arena);
}
