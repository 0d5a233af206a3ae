/* Sees from the ends of a running job's logs which ranks stand still, and for how long. */
#ifndef TC_CLI_LOG_WATCH_H
#define TC_CLI_LOG_WATCH_H

#include "base/array.h"
#include "base/map.h"
#include "waking_time.h"

typedef struct {
    uint64_t whole;
    double changed_at;
    uint32_t process;
} tc_watched_log;

typedef struct {
    const char *stem;
    int32_t rank;         /* -1 until it is known. */
    tc_waking_time awake; /* Since one of its logs last grew. */
} tc_watched_process;

/* Starts with only the first two set. */
typedef struct {
    const char *logs;
    double patience; /* A log stands still once it has not grown for so many seconds. */
    tc_map stream_ids, process_ids;
    TC_ARRAY(tc_watched_log) streams;
    TC_ARRAY(tc_watched_process) processes;
    tc_arena arena;
} tc_log_watch;

typedef struct {
    uint64_t stamp; /* It stays the same while the same logs stand still at the same places. */
    uint64_t bytes;
    uint32_t blocked_ranks; /* Those with a thread that stands still in a call. */
} tc_glance;

/* `seconds` is the job's age, and `watched` the part of it since the last glance that counts toward
 * the ranks' waking time. */
tc_glance tc_glance_at_logs(tc_log_watch *watch, double seconds, double watched);
void tc_log_watch_free(tc_log_watch *watch);

#endif
