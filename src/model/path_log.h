/* Where one thread was in the program at each moment. Only --waits asks for it.
 *
 * Threads meet only in MPI calls, so the order of the functions between two calls does not matter.
 * Where they are many, each path is listed once, with all its time. */
#ifndef TC_MODEL_PATH_LOG_H
#define TC_MODEL_PATH_LOG_H

#include "base/array.h"

/* The thread is on this call path from `time` until the next change. */
typedef struct __attribute__((packed, aligned(4))) {
    uint64_t time;
    uint32_t path;
} tc_path_change;

typedef struct {
    TC_ARRAY(tc_path_change) changes; /* Times ascend strictly. */
    size_t settled;                   /* The changes before this one stay as they are. */
    char padding[96];                 /* Threads fill neighbouring logs at the same time. */
} tc_path_log;

enum { TC_FEWEST_CONDENSED = 16, TC_MOST_CONDENSED = 4096 };

/* Condenses the changes that are not settled, but for the last. */
TC_OUT_OF_LINE void tc_condense_path_log(tc_path_log *log);

/* A path that lasts no time is dropped, and time that runs backward stands still. */
static TC_INLINE void tc_log_path(tc_path_log *log, uint64_t time, uint32_t path,
                                  bool may_be_in_mpi) {
    if (log->changes.count && time <= TC_LAST(log->changes).time)
        TC_LAST(log->changes).path = path;
    else
        TC_PUSH(log->changes, (tc_path_change){time, path});
    const size_t loose = log->changes.count - log->settled;
    if (!may_be_in_mpi && loose < TC_MOST_CONDENSED) return;
    if (loose > TC_FEWEST_CONDENSED) tc_condense_path_log(log);
    log->settled = log->changes.count;
}

#endif
