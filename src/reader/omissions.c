#include "reader/omissions.h"

#include "base/workers.h"
#include "reader/calls.h"

/* Where the same call has a record elsewhere, the recorder knows it, and a silent one only had
 * MPI_PROC_NULL as its peer. The other silent calls each hide a send, a receive or both. */
static void judge_silent_calls(const tc_trace *trace, tc_activity *activity,
                               tc_process_facts *facts, const uint64_t *recorded_regions) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < activity->oddity_count; i++) {
        const tc_oddity oddity = activity->oddities[i];
        if (oddity.kind == TC_SILENT_CALL) {
            const uint32_t region = tc_call_on_path(trace, oddity.event.path);
            const uint32_t traits =
                region == TC_NONE ? 0 : trace->definitions.regions.items[region].traits;
            if (traits & TC_CALL_NULL_PEER && recorded_regions[region / 64] >> region % 64 & 1)
                continue;
            /* Any number of messages may then name the wrong peer. */
            if (traits & TC_CALL_BRIDGES)
                facts->unrecorded_sends = facts->unrecorded_receives = INT32_MAX;
            if (traits & TC_CALL_SENDS) facts->unrecorded_sends += (uint32_t)oddity.count;
            if (traits & TC_CALL_RECEIVES) facts->unrecorded_receives += (uint32_t)oddity.count;
        }
        activity->oddities[kept++] = oddity;
    }
    activity->oddity_count = kept;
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
            TC_PUSH(trace->gaps,
                    (tc_gap){0, own->first_call.time, 0, TC_UNCHECKED_PAUSED, own->first_call, 0});
        TC_APPEND(trace->gaps, own->gaps, own->gap_count);
        facts->gap_count = (uint32_t)(trace->gaps.count - first);
        if (facts->gap_count)
            facts->collectives_sure_until =
                TC_MIN(facts->collectives_sure_until, trace->gaps.items[first].begin);
    }
}

void tc_find_omissions(tc_trace *trace, uint64_t *recorded_regions) {
    tc_reduce(recorded_regions, tc_region_words(&trace->definitions), TC_ANY_BITS);
    for (uint32_t p = 0; p < trace->own_count; p++)
        judge_silent_calls(trace, &trace->activities[p], &trace->processes.items[p],
                           recorded_regions);
    list_gaps(trace);
}
