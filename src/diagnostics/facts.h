/* What the analyses found in a trace. The rules turn these facts into findings. */
#ifndef TC_DIAGNOSTICS_FACTS_H
#define TC_DIAGNOSTICS_FACTS_H

#include "match/windows/windows.h"
#include "replay/results.h"
#include "replay/stuck/stuck.h"
#include "timing/timing.h"

typedef struct tc_facts {
    tc_trace trace;
    uint64_t tolerance; /* In ticks. */
    tc_pairs pairs;
    tc_collectives collectives;
    tc_windows windows;
    tc_replay replay;
    tc_timing timing;
    tc_stuck stuck;             /* On worker 0. */
    TC_ARRAY(tc_damage) damage; /* On worker 0, by process. */
} tc_facts;

/* The sends and receives that are unchecked for this reason, over all workers. */
static inline uint64_t tc_count_excused(const tc_facts *facts, tc_excuse excuse) {
    return facts->trace.unchecked[excuse] +
           facts->pairs.totals.unpaired_sends[tc_unchecked(excuse)] +
           facts->pairs.totals.unpaired_receives[tc_unchecked(excuse)];
}

/* Whether gaps of this kind kept a message or a collective from being checked. */
static inline bool tc_gap_excuses(const tc_facts *facts, tc_excuse excuse) {
    return tc_count_excused(facts, excuse) || facts->collectives.excuses >> excuse & 1;
}

#endif
