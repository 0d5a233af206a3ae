#ifndef TC_DIAGNOSTICS_OPEN_CALLS_H
#define TC_DIAGNOSTICS_OPEN_CALLS_H

#include "reader/trace.h"

/* Whether the event lies in an MPI call that never returned. */
static inline bool tc_is_in_open_call(const tc_trace *trace, const tc_event *event) {
    if (event->location >= trace->locations.count) return false;
    const uint64_t entered = trace->locations.items[event->location].open_call;
    if (entered) return event->number >= entered;
    /* EZTrace leaves such a call itself as it is ended, and the gap tells that from a return. */
    const uint32_t process = tc_process_of(trace, event->location),
                   gaps = trace->processes.items[process].gap_count;
    const tc_gap *last = gaps ? &tc_gaps_of(trace, process)[gaps - 1] : NULL;
    return last && last->is_inside_call && last->edge.location == event->location &&
           last->edge.number == event->number;
}

#endif
