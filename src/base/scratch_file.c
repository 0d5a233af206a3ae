#include "base/scratch_file.h"

#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool is_in_memory(const char *folder) {
    struct statfs status;
    return statfs(folder, &status) == 0 &&
           (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC);
}

static const char *default_folder(tc_error *err) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    if (!is_in_memory(folder)) return folder;
    if (!is_in_memory("/var/tmp")) return "/var/tmp";
    tc_fail(err, TC_BAD_OUTPUT, "scratch files in `%s` would be in memory too", folder);
    return NULL;
}

static int open_nameless(const char *folder) {
    int descriptor = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor >= 0) return descriptor;
    /* NFS and most parallel file systems lack O_TMPFILE. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.tracecheck-XXXXXX", folder);
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0) unlink(path);
    return descriptor;
}

/* The kernel caches a file in pieces as large as the writes that made them, and a page fault maps a
 * whole piece. Left alone it picks 4 KiB, which takes too many faults, or up to 2 MiB, which fills
 * the budget with a few dozen. A huge file is left alone, or its zeros would reach the disk. */
static int cache_in_pieces(int descriptor, size_t size) {
    enum { PIECE = 64 << 10, HUGE_FILE = 1 << 30 };
    static char zeros[PIECE];
    for (size_t at = 0; at < size && size < HUGE_FILE; at += PIECE)
        if (pwrite(descriptor, zeros, TC_MIN(PIECE, size - at), (off_t)at) < 0) return errno;
    return 0;
}

void *tc_map_scratch_file(const char *folder, size_t size, tc_error *err) {
    if (!folder) folder = default_folder(err);
    if (!folder) return NULL;
    const int descriptor = open_nameless(folder);
    /* The room is set aside now, or a full disk would be a SIGBUS later. */
    int problem = descriptor < 0 ? errno : posix_fallocate(descriptor, 0, (off_t)size);
    if (!problem) problem = cache_in_pieces(descriptor, size);
    void *start =
        problem ? NULL : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED) problem = errno;
    if (descriptor >= 0) close(descriptor);
    if (!problem) return start;
    tc_fail(err, TC_BAD_OUTPUT, "a scratch file in `%s` failed: %s%s", folder, strerror(problem),
            problem == ENOMEM ? " (see ulimit -v)" : "");
    return NULL;
}
