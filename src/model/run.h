/* Slices of stores, which is how records are handed from stage to stage and worker to worker. */
#ifndef TC_MODEL_RUN_H
#define TC_MODEL_RUN_H

#include "model/record.h"

/* The matchable records that one process has for one receiver or communicator, in posting order.
 * In its store they lie from `first` on. */
typedef struct {
    uint32_t to, from;
    uint32_t first, count;
    const tc_store *store;
    /* For whoever lists the runs: where this one begins in a longer row, and that row's length. */
    uint32_t offset, total;
} tc_run;

typedef TC_ARRAY(tc_run) tc_runs;

static TC_INLINE tc_record tc_run_at(const tc_run *run, uint32_t k) {
    return (tc_record){run->store, run->first + k};
}

/* The bytes that tc_pack_run writes, a multiple of 8. */
size_t tc_packed_size(const tc_run *run);

/* Copies the run with its records, so that it can travel. Returns the end of what it wrote. */
char *tc_pack_run(const tc_run *run, char *out);

/* The opposite. The run's records stay in `packed`, and its new store is made in the arena. */
char *tc_unpack_run(char *packed, tc_arena *arena, tc_run *run);

#endif
