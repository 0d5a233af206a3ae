/* Lists the gaps in one process's recording, as it is paused, resumed and cut off. */
#ifndef TC_READER_REQUESTS_PAUSES_H
#define TC_READER_REQUESTS_PAUSES_H

#include "reader/trace.h"

typedef struct {
    TC_ARRAY(tc_gap) gaps; /* In the order of time. */
    uint32_t paused_threads;
} tc_pauses;

/* `receives` is how many the process has posted so far. A gap lasts while any thread is paused. */
void tc_pause(tc_pauses *pauses, const tc_event *at, uint32_t receives);
void tc_resume(tc_pauses *pauses, const tc_event *at, uint32_t receives);

/* Notes that nothing was recorded before this event, or from this event on. */
void tc_begin_recording_at(tc_pauses *pauses, const tc_event *first);
void tc_end_recording_at(tc_pauses *pauses, const tc_event *last, uint32_t receives,
                         tc_excuse excuse);

/* The first gap that may hide the end of something begun at `time`, or NULL. */
const tc_gap *tc_gap_after(const tc_pauses *pauses, uint64_t time);

/* The same, for something that has no end in the trace. The gap is marked as its excuse. */
const tc_gap *tc_gap_hiding_end(tc_pauses *pauses, uint64_t time);

static inline bool tc_recording_has_ended(const tc_pauses *pauses) {
    return pauses->gaps.count && TC_LAST(pauses->gaps).end == TC_FOREVER;
}

#endif
