#include "recorder/rank/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    TAIL_BYTES = 128 << 10,
    LONGEST_INTEGER = 10,
    ROOM = TC_INTEGERS_AT_ONCE * LONGEST_INTEGER,
    TICKS_BETWEEN_READINGS = 1 << 24
};

tc_raw_process *tc_process_file;
bool tc_has_cycle_counter;
static char stem[PATH_MAX];

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t tc_nanoseconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

/* The best of three, since the thread may be interrupted between the two clocks. */
static tc_clock_reading read_both_clocks(void) {
    tc_clock_reading best = {0};
    uint64_t shortest = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        const uint64_t before = tc_ticks(), nanoseconds = tc_nanoseconds();
        const uint64_t span = tc_ticks() - before;
        if (span >= shortest) continue;
        shortest = span;
        best = (tc_clock_reading){before + span / 2, nanoseconds};
    }
    return best;
}

void tc_read_clocks(tc_stream *stream) {
    tc_raw_tail *tail = stream->tail;
    const uint32_t spare = !tail->latest_reading;
    tail->readings[spare] = read_both_clocks();
    atomic_thread_fence(memory_order_release);
    tail->latest_reading = spare;
    stream->next_reading = tail->readings[spare].ticks + TICKS_BETWEEN_READINGS;
}

/* The kernel keeps time by the counter only where it is steady, and the same on all cores. */
static bool kernel_trusts_counter(void) {
    char name[8] = "";
    const int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                          O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const bool is_counter = read(file, name, sizeof name - 1) > 0 && strcmp(name, "tsc\n") == 0;
    close(file);
    return is_counter;
}

/* Writing past the limit would kill the program with SIGXFSZ. */
static bool exceeds_file_limit(uint64_t bytes) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur;
}

/* The blocks are allocated first, or a full disk would be a SIGBUS later. The file stays open,
 * since a network file system writes a mapping back when the process's end closes it. */
static void *map_new_file(const char *path, size_t bytes) {
    const int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return NULL;
    int failure = exceeds_file_limit(bytes) ? EFBIG : posix_fallocate(file, 0, (off_t)bytes);
    void *mapped =
        failure ? MAP_FAILED : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped != MAP_FAILED) {
        flock(file, LOCK_SH | LOCK_NB); /* It tells the converter that the process is alive. */
        return mapped;
    }
    if (!failure) failure = errno;
    close(file);
    unlink(path);
    errno = failure;
    return NULL;
}

static void forget_process_file(void) {
    tc_process_file = NULL;
}

/* Until MPI has started, only the launcher can tell. */
static int32_t first_number_among(const char *const *variables) {
    for (; *variables; variables++) {
        const char *value = getenv(*variables);
        if (value) return (int32_t)strtol(value, NULL, 10);
    }
    return -1;
}

bool tc_open_process_file(const char *name) {
    static const char *const ranks[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                        "SLURM_PROCID", NULL};
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_NTASKS", NULL};
    char path[PATH_MAX + 32];
    snprintf(stem, sizeof stem, "%s", name);
    snprintf(path, sizeof path, "%s.process", stem);
    tc_raw_process *file = map_new_file(path, sizeof *file);
    if (!file) return false;
    tc_has_cycle_counter = kernel_trusts_counter();
    file->rank = first_number_among(ranks);
    file->size = first_number_among(sizes);
    file->start = read_both_clocks();
    file->wall_at_zero = (int64_t)(read_clock(CLOCK_REALTIME) - tc_nanoseconds());
    gethostname(file->host, sizeof file->host - 1);
    file->pid = getpid();
    atomic_thread_fence(memory_order_release);
    file->version = TC_RAW_VERSION;
    tc_process_file = file;
    pthread_atfork(NULL, NULL, forget_process_file);
    return true;
}

bool tc_stream_open(tc_stream *stream) {
    char path[PATH_MAX + 32];
    stream->index = __atomic_fetch_add(&tc_process_file->streams, 1, __ATOMIC_RELAXED);
    snprintf(path, sizeof path, "%s.%u.tail", stem, stream->index);
    stream->tail = map_new_file(path, TAIL_BYTES);
    if (!stream->tail) return false;
    stream->at = stream->begin = (uint8_t *)(stream->tail + 1);
    stream->limit = (uint8_t *)stream->tail + TAIL_BYTES - ROOM;
    return true;
}

void tc_stream_fail(tc_stream *stream, int failure) {
    typedef struct {
        tc_raw_tail tail;
        uint8_t bytes[2 * ROOM];
    } sink;
    static _Thread_local sink nowhere;
    stream->tail->failure = (uint32_t)failure;
    /* The stream may pass to another thread, so it should not keep this one's memory. */
    sink *spare = calloc(1, sizeof *spare);
    stream->tail = spare ? &spare->tail : &nowhere.tail;
    stream->tail->failure = (uint32_t)failure;
    stream->at = stream->begin = (uint8_t *)(stream->tail + 1);
    stream->limit = stream->begin + sizeof nowhere.bytes - ROOM;
}

/* The log is opened each time, since a program may close descriptors that it does not know. */
static int append(const tc_stream *stream) {
    if (exceeds_file_limit(tc_place(stream))) return EFBIG;
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s.%u.log", stem, stream->index);
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0) return errno;
    int failure = 0;
    for (const uint8_t *from = stream->begin; from < stream->at && !failure;) {
        const ssize_t written = pwrite(file, from, (size_t)(stream->at - from),
                                       (off_t)stream->tail->flushed + (from - stream->begin));
        if (written > 0)
            from += written;
        else if (errno != EINTR)
            failure = errno;
    }
    return close(file) && !failure ? errno : failure;
}

void tc_flush(tc_stream *stream) {
    const int error = errno;
    const int failure = stream->tail->failure ? 0 : append(stream);
    if (failure) tc_stream_fail(stream, failure);
    stream->tail->flushed = tc_place(stream);
    atomic_thread_fence(memory_order_release);
    stream->at = stream->begin;
    errno = error;
}

void tc_rewind(tc_stream *stream, uint64_t place) {
    tc_raw_tail *tail = stream->tail;
    if (tail->failure) return;
    tail->whole = place;
    atomic_thread_fence(memory_order_release);
    if (place < tail->flushed) tail->flushed = place;
    stream->at = stream->begin + (place - tail->flushed);
}

static void put_characters(tc_stream *stream, const unsigned char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        tc_put(stream, text[i]);
}

void tc_put_text(tc_stream *stream, const void *text, size_t length) {
    tc_put(stream, (int64_t)length);
    put_characters(stream, text, length);
}

static inline void put_values(tc_stream *stream, tc_record_kind kind, const int64_t *values,
                              size_t count, size_t more) {
    tc_put(stream, kind);
    tc_put(stream, (int64_t)(count + more));
    for (size_t i = 0; i < count; i++)
        tc_put(stream, values[i]);
}

void tc_put_fact(tc_stream *stream, tc_record_kind kind, const int64_t *values, size_t count) {
    put_values(stream, kind, values, count, 0);
}

void tc_put_named_fact(tc_stream *stream, tc_record_kind kind, const int64_t *values, size_t count,
                       const char *name) {
    put_values(stream, kind, values, count, strlen(name));
    put_characters(stream, (const unsigned char *)name, strlen(name));
}
