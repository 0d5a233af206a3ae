/* Where a process's gaps in recording lie, against a time or a place in its posting order. */
#ifndef TC_MATCH_RECOVERY_GAPS_H
#define TC_MATCH_RECOVERY_GAPS_H

#include "reader/trace.h"

static inline uint32_t tc_gap_count(const tc_trace *trace, uint32_t process) {
    return trace->processes.items[process].gap_count;
}

/* NULL for an index that the process does not have. */
static inline const tc_gap *tc_gap_at(const tc_trace *trace, uint32_t process, uint32_t index) {
    return index < tc_gap_count(trace, process) ? &tc_gaps_of(trace, process)[index] : NULL;
}

/* The last gap, if recording never resumed. Otherwise NULL. */
static inline const tc_gap *tc_endless_gap(const tc_trace *trace, uint32_t process) {
    const tc_gap *last = tc_gap_at(trace, process, tc_gap_count(trace, process) - 1);
    return last && last->end == TC_FOREVER ? last : NULL;
}

/* Recording resumed, or other threads went on after one's file ended. */
static inline bool tc_records_past_gap(const tc_trace *trace, uint32_t process) {
    const tc_process_facts *facts = &trace->processes.items[process];
    if (!facts->gap_count || trace->definitions.guessed) return false;
    const tc_gap *first = tc_gaps_of(trace, process);
    return first->end != TC_FOREVER ||
           (first->excuse != TC_EXCUSE_STOPPED && first->begin < facts->last_time);
}

/* How many of the process's gaps lie before this receive position, or end by this time. */
uint32_t tc_gaps_before_position(const tc_trace *trace, uint32_t process, uint32_t position);
uint32_t tc_gaps_ended_by(const tc_trace *trace, uint32_t process, uint64_t time);

bool tc_is_in_gap(const tc_trace *trace, uint32_t process, uint64_t time);

#endif
