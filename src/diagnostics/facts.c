#include "diagnostics/facts.h"

#include "base/progress.h"
#include "base/workers.h"

void tc_analyze(tc_facts *facts, double tolerance_seconds) {
    tc_trace *trace = &facts->trace;
    const double ticks = tolerance_seconds * (double)trace->definitions.ticks_per_second + 0.5;
    facts->tolerance = (uint64_t)TC_MIN(ticks, (double)TC_DIFFERENCE_LIMIT);
    tc_progress_begin(TC_STAGE_MATCHING, 0);
    tc_match_messages(trace, facts->tolerance, &facts->pairs);
    tc_match_collectives(trace, &facts->collectives);
    /* Replay comes before timing, since a pair on a causal cycle says nothing about the clocks. */
    tc_progress_begin(TC_STAGE_REPLAYING, 0);
    tc_replay_run(trace, &facts->pairs, &facts->collectives, &facts->replay);
    tc_progress_begin(TC_STAGE_TIMING, 0);
    tc_analyze_timing(trace, &facts->pairs, &facts->collectives, facts->tolerance, &facts->timing);
    for (uint32_t p = 0; p < trace->own_count; p++)
        TC_APPEND(facts->damage, trace->activities[p].damage, trace->activities[p].damage_count);
    TC_GATHER(facts->damage);
}

void tc_facts_free(tc_facts *facts) {
    TC_RELEASE(facts->damage);
    tc_timing_free(&facts->timing);
    tc_replay_free(&facts->replay);
    tc_collectives_free(&facts->collectives);
    tc_pairs_free(&facts->pairs);
    tc_trace_free(&facts->trace);
}
