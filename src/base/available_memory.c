#include "base/available_memory.h"

#include "base/numbers.h"
#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number on the first line that begins with `label`. UINT64_MAX if there is none. */
static uint64_t number_in(const char *path, const char *label, uint64_t unit) {
    FILE *file = fopen(path, "re");
    if (!file) return UINT64_MAX;
    uint64_t number = UINT64_MAX;
    for (char line[128], *end; fgets(line, sizeof line, file);) {
        if (!tc_starts_with(line, label)) continue;
        const uint64_t found = strtoull(line + strlen(label), &end, 10);
        if (end > line + strlen(label)) number = found * unit;
        break;
    }
    fclose(file);
    return number;
}

/* In a container the groups nearest to the process may not be visible, and the top one is its own.
 */
static uint64_t least_limit(tc_arena *arena, const char *mount, const char *group,
                            const char *name) {
    uint64_t least = UINT64_MAX;
    for (char *folder = tc_format(arena, "%s/", group), *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        const uint64_t limit = number_in(tc_format(arena, "%s%s/%s", mount, folder, name), "", 1);
        least = TC_MIN(least, limit);
    }
    return least;
}

/* A line is ID:CONTROLLERS:GROUP. Version 2 of control groups names no controllers. */
static uint64_t limit_of_line(tc_arena *arena, const char *root, char *line) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":"), *group = strsep(&line, "\n");
    if (!group) return UINT64_MAX;
    const char *mount = tc_format(arena, "%s/sys/fs/cgroup/%s", root, controllers);
    if (strstr(controllers, "memory"))
        return least_limit(arena, mount, group, "memory.limit_in_bytes");
    if (*controllers) return UINT64_MAX;
    const uint64_t killed_at = least_limit(arena, mount, group, "memory.max");
    const uint64_t slowed_at = least_limit(arena, mount, group, "memory.high");
    return TC_MIN(killed_at, slowed_at);
}

uint64_t tc_available_memory(const char *root) {
    tc_arena arena = {0};
    uint64_t least = number_in(tc_format(&arena, "%s/proc/meminfo", root), "MemAvailable:", 1024);
    FILE *groups = fopen(tc_format(&arena, "%s/proc/self/cgroup", root), "re");
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        const uint64_t limit = limit_of_line(&arena, root, line);
        least = TC_MIN(least, limit);
    }
    if (groups) fclose(groups);
    tc_arena_free(&arena);
    return least;
}
