#include "recorder/convert/raw.h"
#include "base/map.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_RANKS = 1 << 24, MOST_STREAMS = 1 << 16 };

static int open_stream_file(const tc_raw_rank *rank, uint32_t stream, const char *suffix) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s.%u.%s", rank->stem, stream, suffix);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_at(int file, void *into, uint64_t bytes, uint64_t offset) {
    return !bytes || pread(file, into, bytes, (off_t)offset) == (ssize_t)bytes;
}

static uint64_t size_of(int file) {
    struct stat status;
    return fstat(file, &status) == 0 ? (uint64_t)status.st_size : 0;
}

/* Lays the log and its tail side by side. Gives false if the tail moved on meanwhile. */
static bool map_stream(int older, int newer, tc_log *log) {
    const tc_raw_tail *tail = &log->tail;
    if (!read_at(newer, &log->tail, sizeof *tail, 0)) {
        *log = (tc_log){.is_cut = true};
        return true;
    }
    const uint64_t due = TC_MIN(tail->flushed, tail->whole), logged = TC_MIN(due, size_of(older));
    const uint64_t more =
        logged < due ? 0 : TC_MIN(tail->whole - due, size_of(newer) - sizeof *tail);
    const uint64_t pages = logged - logged % (uint64_t)sysconf(_SC_PAGESIZE);
    log->mapped_bytes = logged + more + 1;
    log->mapped = mmap(NULL, log->mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (log->mapped == MAP_FAILED ||
        mprotect(log->mapped + pages, log->mapped_bytes - pages, PROT_READ | PROT_WRITE) != 0 ||
        (pages &&
         mmap(log->mapped, pages, PROT_READ, MAP_PRIVATE | MAP_FIXED, older, 0) == MAP_FAILED))
        tc_abandon("cannot read a rank's log: %s", strerror(errno));
    const bool is_read = read_at(older, log->mapped + pages, logged - pages, pages) &&
                         read_at(newer, log->mapped + logged, more, sizeof *tail);
    log->at = log->mapped;
    log->end = log->at + (is_read ? logged + more : pages);
    log->is_cut = (uint64_t)(log->end - log->at) < tail->whole;
    tc_raw_tail later;
    return !read_at(newer, &later, sizeof later, 0) || later.flushed == tail->flushed;
}

void tc_log_open(const tc_raw_rank *rank, uint32_t stream, tc_log *log) {
    *log = (tc_log){0};
    for (bool is_steady = false; !is_steady;) {
        tc_log_close(log);
        const int newer = open_stream_file(rank, stream, "tail");
        const int older = open_stream_file(rank, stream, "log");
        is_steady = map_stream(older, newer, log);
        if (older >= 0) close(older);
        if (newer >= 0) close(newer);
    }
}

void tc_log_close(tc_log *log) {
    if (log->mapped) munmap(log->mapped, log->mapped_bytes);
    *log = (tc_log){0};
}

char *tc_get_text(tc_log *log, tc_arena *arena, size_t *length) {
    const size_t count = tc_checked_count(log, tc_get(log));
    char *text = TC_ARENA_NEW(arena, char, count + 1);
    for (size_t i = 0; i < count; i++)
        text[i] = (char)tc_get(log);
    if (length) *length = count;
    return text;
}

static uint64_t hash_of(const char *text) {
    return tc_hash_text(TC_HASH_START, text);
}

static tc_status read_run(const char *folder, tc_raw *raw, tc_map *gone, tc_error *err) {
    const char *path = tc_format(&raw->arena, "%s/run", folder);
    FILE *file = fopen(path, "re");
    if (!file) return tc_fail(err, TC_BAD_INPUT, "cannot read `%s`: %s", path, strerror(errno));
    long version = 0;
    for (char line[256], *rest; fgets(line, sizeof line, file) && (rest = strchr(line, '\n'));) {
        *rest = '\0';
        if (tc_starts_with(line, TC_RAW_HEADING)) {
            version = strtol(line + strlen(TC_RAW_HEADING), NULL, 10);
        } else if (tc_starts_with(line, "gone ")) {
            tc_map_number(gone, hash_of(line + strlen("gone ")), 0);
        } else if (tc_starts_with(line, "status ")) {
            raw->status = (int)strtol(line + strlen("status "), NULL, 10);
        } else if (tc_starts_with(line, "stop ")) {
            raw->stop_time = strtoll(line + strlen("stop "), &rest, 10);
            raw->stop_reason = tc_valid_utf8(&raw->arena, rest + (*rest == ' '));
            raw->gone_before_stop = (uint32_t)gone->count;
        }
    }
    fclose(file);
    if (version < 1) return tc_fail(err, TC_BAD_INPUT, "`%s` is not from tracecheck-run", path);
    if (version <= TC_RAW_VERSION) return TC_OK;
    return tc_fail(err, TC_BAD_INPUT,
                   "`%s` has version %ld of the raw format, which needs a newer tracecheck", folder,
                   version);
}

static bool read_process(const char *path, tc_raw_rank *rank) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const bool is_read = read_at(file, &rank->file, sizeof rank->file, 0);
    rank->is_alive = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    tc_raw_process *process = &rank->file;
    process->host[sizeof process->host - 1] = '\0';
    process->streams = TC_MIN(process->streams, MOST_STREAMS);
    process->rank = TC_MAX(process->rank, 0); /* Without a launcher there is one process. */
    return is_read && process->version && process->streams > 1 &&
           TC_MAX(process->rank, process->size) < MOST_RANKS;
}

static tc_status add_rank(tc_raw *raw, const tc_raw_rank *rank, tc_error *err) {
    while (raw->ranks.count < (size_t)TC_MAX(rank->file.rank + 1, rank->file.size))
        TC_PUSH(raw->ranks, (tc_raw_rank){.gone = TC_NONE});
    tc_raw_rank *place = &raw->ranks.items[rank->file.rank];
    if (place->stem)
        return tc_fail(err, TC_BAD_INPUT,
                       "the command started several MPI jobs, and an archive holds one. Put "
                       "tracecheck-run before each mpirun. MPI_Comm_spawn starts a job too, and "
                       "so does each process under the launcher of another MPI");
    *place = *rank;
    return TC_OK;
}

static const char *first_line(const char *path, tc_arena *arena) {
    char line[2048] = "";
    FILE *file = fopen(path, "re");
    if (!file) return NULL;
    const bool is_read = fgets(line, sizeof line, file);
    fclose(file);
    return is_read ? tc_valid_utf8(arena, line) : NULL;
}

static tc_status list_ranks(const char *folder, tc_raw *raw, const tc_map *gone, tc_error *err) {
    DIR *entries = opendir(folder);
    if (!entries)
        return tc_fail(err, TC_BAD_INPUT, "cannot read `%s`: %s", folder, strerror(errno));
    tc_status status = TC_OK;
    const char *refusal = NULL;
    for (const struct dirent *entry; status == TC_OK && (entry = readdir(entries));) {
        char *path = tc_format(&raw->arena, "%s/%s", folder, entry->d_name);
        if (!refusal && tc_ends_with(path, ".refused")) refusal = first_line(path, &raw->arena);
        tc_raw_rank rank = {.stem = path, .gone = tc_map_get(gone, hash_of(entry->d_name), 0)};
        if (!tc_ends_with(path, ".process") || !read_process(path, &rank)) continue;
        *strrchr(path, '.') = '\0';
        status = add_rank(raw, &rank, err);
    }
    closedir(entries);
    if (status != TC_OK || raw->ranks.count) return status;
    if (refusal) return tc_fail(err, TC_BAD_INPUT, "nothing was recorded: %s", refusal);
    return tc_fail(
        err, TC_BAD_INPUT,
        "nothing was recorded: the command%s started no process that called MPI. A "
        "program that is linked statically to MPI cannot be recorded, and other hosts "
        "must share the folder",
        raw->status > 0 ? tc_format(&raw->arena, " ended with status %d, and", raw->status) : "");
}

static void add_reading(tc_host *host, tc_clock_reading reading) {
    if (!reading.ticks) return;
    if (reading.ticks < host->first.ticks) host->first = reading;
    if (reading.ticks > host->last.ticks) host->last = reading;
}

static void add_readings(tc_host *host, const tc_raw_rank *rank) {
    add_reading(host, rank->file.start);
    for (uint32_t stream = 0; stream < rank->file.streams; stream++) {
        tc_raw_tail tail;
        const int file = open_stream_file(rank, stream, "tail");
        if (file < 0) continue;
        if (read_at(file, &tail, sizeof tail, 0))
            add_reading(host, tail.readings[tail.latest_reading % 2]);
        close(file);
    }
}

/* All ranks of a host get one line from ticks to time, so that their order stays as it was. */
static void fit_clocks(tc_raw *raw) {
    tc_map numbers = {0};
    for (size_t r = 0; r < raw->ranks.count; r++) {
        tc_raw_rank *rank = &raw->ranks.items[r];
        if (!rank->stem) continue;
        rank->host = tc_map_number(&numbers, hash_of(rank->file.host), 0);
        if (rank->host == raw->hosts.count)
            TC_PUSH(raw->hosts, (tc_host){.name = tc_valid_utf8(&raw->arena, rank->file.host),
                                          .first = rank->file.start,
                                          .wall_at_zero = rank->file.wall_at_zero});
        add_readings(&raw->hosts.items[rank->host], rank);
    }
    tc_map_free(&numbers);
    raw->wall_start = INT64_MAX;
    for (size_t h = 0; h < raw->hosts.count; h++) {
        tc_host *host = &raw->hosts.items[h];
        const double ticks = (double)(host->last.ticks - host->first.ticks);
        host->first_ticks = host->first.ticks;
        host->first_time = (int64_t)((uint64_t)host->wall_at_zero + host->first.nanoseconds);
        host->nanoseconds_per_tick =
            ticks > 0 ? (double)(host->last.nanoseconds - host->first.nanoseconds) / ticks : 1;
        raw->wall_start = TC_MIN(raw->wall_start, host->first_time);
    }
    for (size_t h = 0; h < raw->hosts.count; h++)
        raw->hosts.items[h].first_time =
            tc_difference((uint64_t)raw->hosts.items[h].first_time, (uint64_t)raw->wall_start);
    raw->stop_time = tc_difference((uint64_t)raw->stop_time, (uint64_t)raw->wall_start);
    raw->opened_at = tc_difference((uint64_t)raw->opened_at, (uint64_t)raw->wall_start);
}

tc_status tc_raw_open(const char *folder, tc_raw *raw, tc_error *err) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *raw = (tc_raw){.status = -1, .opened_at = now.tv_sec * 1000000000 + now.tv_nsec};
    tc_map gone = {0};
    tc_status status = read_run(folder, raw, &gone, err);
    if (status == TC_OK) status = list_ranks(folder, raw, &gone, err);
    if (status == TC_OK) fit_clocks(raw);
    tc_map_free(&gone);
    return status;
}

void tc_raw_free(tc_raw *raw) {
    TC_RELEASE(raw->ranks);
    TC_RELEASE(raw->hosts);
    tc_arena_free(&raw->arena);
}
