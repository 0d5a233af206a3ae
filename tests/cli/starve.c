/* Linked into tracecheck-mpi, this refuses worker 0 all memory once it begins the report. */
#include "base/progress.h"
#include "base/workers.h"

void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *starved_calloc(size_t count, size_t size) __asm__("__wrap_calloc");

__attribute__((used)) void *starved_calloc(size_t count, size_t size) {
    const bool is_starved = tc_worker_index() == 0 && tc_progress_stage() == TC_STAGE_WRITING;
    return is_starved ? NULL : real_calloc(count, size);
}
