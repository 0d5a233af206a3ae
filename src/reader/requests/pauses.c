#include "reader/requests/pauses.h"

void tc_pause(tc_pauses *pauses, const tc_event *at, uint32_t receives) {
    if (pauses->paused_threads++) return;
    TC_PUSH(pauses->gaps, (tc_gap){.begin = at->time,
                                   .end = TC_FOREVER,
                                   .receives_before = receives,
                                   .excuse = TC_EXCUSE_PAUSED,
                                   .edge = *at});
}

void tc_resume(tc_pauses *pauses, const tc_event *at, uint32_t receives) {
    if (--pauses->paused_threads) return;
    TC_LAST(pauses->gaps).end = at->time;
    TC_LAST(pauses->gaps).receives_by_end = receives;
}

void tc_begin_recording_at(tc_pauses *pauses, const tc_event *first) {
    TC_PUSH(pauses->gaps, tc_gap_until(first));
}

void tc_end_recording_at(tc_pauses *pauses, const tc_event *last, uint32_t receives,
                         tc_excuse excuse) {
    tc_gap gap = {.begin = last->time,
                  .end = TC_FOREVER,
                  .receives_before = receives,
                  .excuse = excuse,
                  .edge = *last};
    while (tc_recording_has_ended(pauses) ||
           (pauses->gaps.count && TC_LAST(pauses->gaps).end > gap.begin)) {
        const tc_gap swallowed = pauses->gaps.items[--pauses->gaps.count];
        gap.begin = TC_MIN(gap.begin, swallowed.begin);
        gap.receives_before = TC_MIN(gap.receives_before, swallowed.receives_before);
    }
    TC_PUSH(pauses->gaps, gap);
}

const tc_gap *tc_gap_after(const tc_pauses *pauses, uint64_t time) {
    size_t g = 0;
    TC_BISECT(g, pauses->gaps.count, pauses->gaps.items[g].end <= time);
    return g < pauses->gaps.count ? &pauses->gaps.items[g] : NULL;
}

const tc_gap *tc_gap_hiding_end(tc_pauses *pauses, uint64_t time) {
    const tc_gap *gap = tc_gap_after(pauses, time);
    if (gap) pauses->gaps.items[gap - pauses->gaps.items].may_hide_completion = true;
    return gap;
}
