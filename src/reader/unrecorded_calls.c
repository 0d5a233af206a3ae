#include "reader/unrecorded_calls.h"

#include "base/workers.h"
#include "model/calls.h"

/* Where the same call has a record elsewhere, the recorder knows it, and one with none only had
 * MPI_PROC_NULL as its peer. The others each hide a send, a receive or both. */
static void judge_empty_calls(tc_trace *trace, tc_activity *activity, tc_process_facts *facts,
                              const uint64_t *recorded_regions) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < activity->anomaly_count; i++) {
        const tc_anomaly anomaly = activity->anomalies[i];
        const bool is_unknown = anomaly.kind == TC_UNKNOWN_RECORD;
        if (anomaly.kind == TC_UNRECORDED_CALL || is_unknown) {
            const uint32_t region = tc_call_on_path(trace, anomaly.event.path);
            const uint32_t traits =
                region == TC_NONE ? 0 : trace->definitions.regions.items[region].traits;
            const bool is_stated = is_unknown || trace->definitions.recorder->records_everything;
            if (!is_stated && traits & TC_CALL_NULL_PEER &&
                recorded_regions[region / 64] >> region % 64 & 1)
                continue;
            /* Any number of messages may then name the wrong peer. */
            if (traits & TC_CALL_BRIDGES)
                facts->unrecorded_sends = facts->unrecorded_receives = INT32_MAX;
            if (traits & TC_CALL_SENDS) facts->unrecorded_sends += (uint32_t)anomaly.count;
            if (traits & TC_CALL_RECEIVES) facts->unrecorded_receives += (uint32_t)anomaly.count;
        }
        trace->has_unrecorded_calls |= is_unknown || anomaly.kind == TC_UNRECORDED_CALL ||
                                       anomaly.kind == TC_UNRECORDED_COMPLETION;
        activity->anomalies[kept++] = anomaly;
    }
    activity->anomaly_count = kept;
}

static void list_gaps(tc_trace *trace) {
    bool init_is_recorded = false;
    for (uint32_t p = 0; p < trace->own_count; p++)
        init_is_recorded |= trace->activities[p].has_init;
    init_is_recorded = tc_reduce_one(init_is_recorded, TC_GREATEST);
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const tc_activity *own = &trace->activities[p];
        tc_process_facts *facts = &trace->processes.items[p];
        const size_t first = trace->gaps.count;
        /* It ends like the other ranks, but lacks their MPI_Init: its recorder started late. */
        if (init_is_recorded && own->has_finalize && !own->has_init &&
            (!own->gap_count || own->gaps[0].begin > own->first_call.time))
            TC_PUSH(trace->gaps, tc_gap_until(&own->first_call));
        TC_APPEND(trace->gaps, own->gaps, own->gap_count);
        facts->gap_count = (uint32_t)(trace->gaps.count - first);
        if (facts->gap_count)
            facts->collectives_sure_until =
                TC_MIN(facts->collectives_sure_until, trace->gaps.items[first].begin);
    }
}

void tc_find_unrecorded(tc_trace *trace, uint64_t *recorded_regions) {
    tc_reduce(recorded_regions, tc_region_words(&trace->definitions), TC_ANY_BITS);
    for (uint32_t p = 0; p < trace->own_count; p++)
        judge_empty_calls(trace, &trace->activities[p], &trace->processes.items[p],
                          recorded_regions);
    trace->has_unrecorded_calls = tc_reduce_one(trace->has_unrecorded_calls, TC_GREATEST);
    list_gaps(trace);
}
