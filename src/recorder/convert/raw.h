/* Reads a raw folder, whether its processes have ended, were killed, or still run. */
#ifndef TC_RECORDER_CONVERT_RAW_H
#define TC_RECORDER_CONVERT_RAW_H
#include "base/array.h"
#include "base/error.h"
#include "recorder/log/format.h"

typedef struct {
    const char *name;
    uint64_t first_ticks;
    int64_t first_time; /* In the archive. */
    double nanoseconds_per_tick;
    tc_clock_reading first, last;
    int64_t wall_at_zero;
} tc_host;

typedef struct {
    const char *stem; /* NULL for a rank that was not recorded. */
    tc_raw_process file;
    uint32_t host;
    uint32_t gone; /* Its place among those that tracecheck-run saw end, or TC_NONE. */
    bool is_alive;
} tc_raw_rank;

typedef struct {
    TC_ARRAY(tc_raw_rank) ranks;
    TC_ARRAY(tc_host) hosts;
    int64_t wall_start;
    const char *stop_reason; /* Why tracecheck-run ended the run, or NULL. */
    int64_t stop_time;       /* In the archive. */
    int64_t opened_at;       /* Likewise. Its logs are read after that. */
    uint32_t gone_before_stop;
    int status; /* The command's, or -1 if tracecheck-run did not see it end. */
    tc_arena arena;
} tc_raw;

/* Free `*raw` in either case. */
tc_status tc_raw_open(const char *folder, tc_raw *raw, tc_error *err);
void tc_raw_free(tc_raw *raw);

static inline uint64_t tc_time_of(const tc_host *host, uint64_t ticks) {
    const double time = (double)host->first_time +
                        (double)(int64_t)(ticks - host->first_ticks) * host->nanoseconds_per_tick;
    return time > 0 && time < 0x1p62 ? (uint64_t)(int64_t)time : 0;
}

typedef struct {
    const uint8_t *at, *end;
    uint8_t *mapped;
    size_t mapped_bytes;
    tc_raw_tail tail;
    bool is_cut; /* Some of what was written is missing or garbled. */
} tc_log;

/* A stream that cannot be read is empty and cut. */
void tc_log_open(const tc_raw_rank *rank, uint32_t stream, tc_log *log);
void tc_log_close(tc_log *log);

static inline void tc_log_give_up(tc_log *log) {
    log->at = log->end;
    log->is_cut = true;
}

static inline int64_t tc_get(tc_log *log) {
    uint64_t bits = 0;
    for (unsigned shift = 0; log->at < log->end && shift < 64; shift += 7) {
        const uint8_t byte = *log->at++;
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return (int64_t)(bits >> 1 ^ -(bits & 1));
    }
    tc_log_give_up(log);
    return 0;
}

/* A count of values that follow, or 0 if so many cannot. */
static inline size_t tc_checked_count(tc_log *log, int64_t count) {
    if (count >= 0 && count <= log->end - log->at) return (size_t)count;
    tc_log_give_up(log);
    return 0;
}

/* Ends the text with a zero. `length` may be NULL. */
char *tc_get_text(tc_log *log, tc_arena *arena, size_t *length);

#endif
