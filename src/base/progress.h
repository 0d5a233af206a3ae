/* How far the run has come. The analysis only counts: whoever watches decides what to draw. */
#ifndef TC_BASE_PROGRESS_H
#define TC_BASE_PROGRESS_H

#include <stdint.h>

typedef enum {
    TC_STAGE_OPENING,
    TC_STAGE_READING,
    TC_STAGE_MATCHING,
    TC_STAGE_REPLAYING,
    TC_STAGE_TIMING,
    TC_STAGE_DIAGNOSING,
    TC_STAGE_WRITING,
} tc_stage;

typedef struct {
    _Atomic tc_stage stage;
    _Atomic uint64_t done, total; /* `total` is 0 in a stage that does not count its work. */
} tc_progress;

/* Progress goes to `shared` from now on, which another process may watch. */
void tc_progress_report_to(tc_progress *shared);
void tc_progress_begin(tc_stage stage, uint64_t total);
void tc_progress_add(uint64_t done);
tc_stage tc_progress_stage(void);

#endif
