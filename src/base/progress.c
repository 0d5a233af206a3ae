#include "base/progress.h"

static tc_progress unwatched;
static tc_progress *progress = &unwatched;

void tc_progress_report_to(tc_progress *shared) {
    progress = shared;
}

void tc_progress_begin(tc_stage stage, uint64_t total) {
    progress->done = 0;
    progress->total = total;
    progress->stage = stage;
}

void tc_progress_add(uint64_t done) {
    progress->done += done;
}

tc_stage tc_progress_stage(void) {
    return progress->stage;
}
