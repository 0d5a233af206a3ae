#include "output_file.h"

#include "base/temporary.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int muted_standard_error = -1;

void tc_mute_standard_error(void) {
    const int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (sink < 0) return;
    muted_standard_error = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (muted_standard_error >= 0) dup2(sink, STDERR_FILENO);
    close(sink);
}

void tc_restore_standard_error(void) {
    if (muted_standard_error < 0) return;
    dup2(muted_standard_error, STDERR_FILENO);
    close(muted_standard_error);
    muted_standard_error = -1;
}

/* /dev/stdout may lead to a regular file, which must not be replaced under the shell's feet. */
static int standard_stream_at(const struct stat *status) {
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        struct stat own;
        if (fstat(descriptor, &own) == 0 && own.st_dev == status->st_dev &&
            own.st_ino == status->st_ino)
            return descriptor;
    }
    return -1;
}

bool tc_is_same_file(const char *path, const char *other) {
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool tc_is_written_in_place(const char *path) {
    tc_restore_standard_error(); /* The path may lead there. */
    struct stat status;
    return stat(path, &status) == 0 &&
           (!S_ISREG(status.st_mode) || standard_stream_at(&status) >= 0);
}

static FILE *open_in_place(const char *path) {
    struct stat status;
    const int standard = stat(path, &status) == 0 ? standard_stream_at(&status) : -1;
    return standard >= 0 ? fdopen(dup(standard), "w") : fopen(path, "w");
}

static char *beside(tc_arena *arena, const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    return tc_format(arena, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static const char *follow_links(tc_arena *arena, const char *path) {
    enum { MOST_LINKS = 40 };
    for (int links = 0; links < MOST_LINKS; links++) {
        char target[PATH_MAX + 1] = "";
        if (readlink(path, target, PATH_MAX) < 0) return path;
        path = beside(arena, *target == '/' ? "" : path, target);
    }
    errno = ELOOP;
    return NULL;
}

static FILE *open_draft(tc_output_file *file) {
    file->target = follow_links(&file->arena, file->path);
    if (!file->target) return NULL;
    char *draft = beside(&file->arena, file->target, ".tracecheck-XXXXXX");
    const int descriptor = mkstemp(draft);
    if (descriptor < 0) return NULL;
    file->draft = draft;
    tc_temporary_add(draft);
    const mode_t mask = umask(0);
    umask(mask);
    struct stat old;
    fchmod(descriptor, stat(file->target, &old) == 0 ? old.st_mode & 0777 : 0666 & ~mask);
    return fdopen(descriptor, "w");
}

static tc_status finish(tc_output_file *file, int failure, tc_error *err) {
    if (file->draft) (failure ? tc_temporary_remove : tc_temporary_forget)(file->draft);
    tc_arena_free(&file->arena);
    if (!failure) return TC_OK;
    return tc_fail(err, TC_BAD_OUTPUT, "cannot write `%s`: %s%s", file->path, strerror(failure),
                   failure == ENOENT ? ". Create its folder first" : "");
}

tc_status tc_output_open(const char *path, tc_output_file *file, tc_error *err) {
    *file = (tc_output_file){.path = path};
    file->stream = tc_is_written_in_place(path) ? open_in_place(path) : open_draft(file);
    return file->stream ? TC_OK : finish(file, errno, err);
}

/* The errno of a failed write may be gone, or another thread's, so one more write finds it. */
static int failure_of(FILE *stream) {
    if (ferror(stream)) fputc('\n', stream);
    return fflush(stream) != 0 ? errno : ferror(stream) ? EIO : 0;
}

tc_status tc_output_close(tc_output_file *file, tc_error *err) {
    int failure = failure_of(file->stream);
    if (fclose(file->stream) != 0 && !failure) failure = errno;
    if (!failure && file->draft && rename(file->draft, file->target) != 0) failure = errno;
    return finish(file, failure, err);
}

void tc_output_discard(const char *path) {
    if (tc_is_written_in_place(path)) return;
    tc_arena arena = {0};
    const char *target = follow_links(&arena, path);
    if (target && unlink(target) != 0) (void)!truncate(target, 0);
    tc_arena_free(&arena);
}

tc_status tc_flush_standard_output(tc_error *err) {
    const int failure = failure_of(stdout);
    return failure ? tc_fail(err, TC_BAD_OUTPUT, "cannot write to standard output: %s",
                             strerror(failure))
                   : TC_OK;
}
