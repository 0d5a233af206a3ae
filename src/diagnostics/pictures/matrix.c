/* Counts messages and their faults by sender and receiver. */
#include "base/workers.h"
#include "diagnostics/pictures/pictures.h"

/* With more, a cell would be too small for the shape that marks its fault. */
enum { MOST_BINS = 64 };

typedef uint64_t cell[TC_LAYER_COUNT];

static inline void count_faults(uint64_t *counts, uint32_t faults) {
    for (; faults; faults &= faults - 1)
        counts[__builtin_ctz(faults)]++;
}

/* `column` holds the cells of the inbox's bin. A regular inbox costs one step for each sender. */
static void count_inbox(const tc_facts *facts, uint32_t index, bool has_cycles, int shift,
                        cell *column) {
    const tc_inbox *inbox = &facts->pairs.inboxes[index];
    for (const tc_run *run = inbox->runs; run < inbox->runs + inbox->run_count; run++) {
        uint64_t *counts = column[run->from >> shift];
        counts[TC_LAYER_SENDS] += run->count;
        for (uint32_t i = 0; inbox->is_irregular && i < run->count; i++)
            count_faults(counts, tc_faults_of_result(tc_send_result(inbox, run, i)));
    }
    if (!inbox->is_irregular && !inbox->chain_count && !facts->timing.inbox_is_early[index] &&
        !has_cycles)
        return;
    for (uint32_t i = 0; i < inbox->receives->count; i++) {
        const tc_record receive = tc_receive_in(inbox, i);
        if (tc_has_sender(&facts->trace, receive))
            count_faults(column[tc_peer_of(receive) >> shift],
                         tc_faults_of_receive(&facts->replay, inbox, i));
    }
}

tc_matrix tc_collect_matrix(const tc_facts *facts, tc_arena *arena) {
    const tc_trace *trace = &facts->trace;
    const uint32_t width = tc_ranks_per_bin(trace->processes.count, MOST_BINS);
    const uint32_t side = (uint32_t)((trace->processes.count + width - 1) / width);
    const bool has_cycles = tc_reduce_one(facts->replay.causal.list.ends.count, TC_SUM);
    cell *cells = TC_ARENA_NEW(arena, cell, (size_t)side * side);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t bin = 0; bin < side; bin++) {
        const uint32_t end = TC_MIN((bin + 1) * width, trace->own_first + trace->own_count);
        for (uint32_t p = TC_MAX(bin * width, trace->own_first); p < end; p++)
            count_inbox(facts, p - trace->own_first, has_cycles, __builtin_ctz(width),
                        &cells[(size_t)bin * side]);
    }
    tc_reduce((uint64_t *)cells, (size_t)side * side * TC_LAYER_COUNT, TC_SUM);
    return (tc_matrix){side, width, cells};
}
