#include "log_watch.h"

#include "base/text.h"
#include "recorder/log/format.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static tc_watched_log *stream_named(tc_log_watch *watch, const char *name, double seconds) {
    const uint32_t id = tc_map_number(&watch->stream_ids, tc_hash_text(TC_HASH_START, name), 0);
    if (id < watch->streams.count) return &watch->streams.items[id];
    const char *stem = tc_format(&watch->arena, "%.*s", (int)strcspn(name, "."), name);
    TC_PUSH(watch->streams,
            (tc_watched_log){.changed_at = seconds,
                             .process = tc_map_number(&watch->process_ids,
                                                      tc_hash_text(TC_HASH_START, stem), 0)});
    if (watch->processes.count < watch->process_ids.count)
        TC_PUSH(watch->processes, (tc_watched_process){stem, .rank = -1});
    return &TC_LAST(watch->streams);
}

static bool read_start(DIR *folder, const char *name, void *start, size_t size) {
    const int file = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const bool is_read = read(file, start, size) == (ssize_t)size;
    close(file);
    return is_read;
}

static void identify(DIR *folder, tc_watched_process *unknown) {
    char name[NAME_MAX + 1];
    tc_raw_process file;
    snprintf(name, sizeof name, "%s.process", unknown->stem);
    if (!read_start(folder, name, &file, sizeof file)) return;
    char host[sizeof file.host] = "";
    gethostname(host, sizeof host - 1);
    unknown->rank = file.rank;
    unknown->awake.pid = strncmp(host, file.host, sizeof host) == 0 ? file.pid : 0;
}

static void add_waking_times(tc_log_watch *watch, DIR *folder, const tc_map *moved,
                             double watched) {
    for (uint32_t p = 0; p < watch->processes.count; p++) {
        tc_watched_process *known = &watch->processes.items[p];
        if (tc_map_get(moved, p, 0) != TC_NONE) {
            known->awake.seconds = 0;
            continue;
        }
        if (known->rank < 0) identify(folder, known);
        tc_add_waking_time(&known->awake, watched);
    }
}

tc_glance tc_glance_at_logs(tc_log_watch *watch, double seconds, double watched) {
    tc_glance seen = {0};
    DIR *folder = opendir(watch->logs);
    if (!folder) return seen;
    tc_map blocked = {0}, moved = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        tc_raw_tail tail;
        if (!tc_ends_with(entry->d_name, ".tail") || tc_ends_with(entry->d_name, ".0.tail") ||
            !read_start(folder, entry->d_name, &tail, sizeof tail))
            continue;
        tc_watched_log *known = stream_named(watch, entry->d_name, seconds);
        /* A run of failed polls only grows its count. */
        if (known->whole != tail.whole + tail.failed_polls) {
            known->changed_at = seconds;
            tc_map_number(&moved, known->process, 0);
        }
        known->whole = tail.whole + tail.failed_polls;
        seen.bytes += tail.whole;
        if (seconds - known->changed_at < watch->patience) continue;
        seen.stamp += tc_mix(tc_hash_text(known->whole, entry->d_name));
        if (tail.depth) tc_map_number(&blocked, known->process, 0);
    }
    add_waking_times(watch, folder, &moved, watched);
    closedir(folder);
    tc_map_free(&moved);
    seen.blocked_ranks = (uint32_t)blocked.count;
    tc_map_free(&blocked);
    return seen;
}

void tc_log_watch_free(tc_log_watch *watch) {
    tc_map_free(&watch->stream_ids);
    tc_map_free(&watch->process_ids);
    TC_RELEASE(watch->streams);
    TC_RELEASE(watch->processes);
    tc_arena_free(&watch->arena);
}
