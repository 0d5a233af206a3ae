/* Where one thread was in the program at each moment. Only --waits asks for it. */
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
    char padding[104];                /* Threads fill neighbouring logs at the same time. */
} tc_path_log;

/* A path that lasts no time is dropped, and time that runs backward stands still. */
static TC_INLINE void tc_log_path(tc_path_log *log, uint64_t time, uint32_t path) {
    if (log->changes.count && time <= TC_LAST(log->changes).time)
        TC_LAST(log->changes).path = path;
    else
        TC_PUSH(log->changes, (tc_path_change){time, path});
}

#endif
