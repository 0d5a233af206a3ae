#include "output_file.h"

#include "base/temporary.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool tc_is_written_in_place(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 &&
           (!S_ISREG(status.st_mode) || standard_stream_at(&status) >= 0);
}

static FILE *open_in_place(const char *path) {
    struct stat status;
    const int standard = stat(path, &status) == 0 ? standard_stream_at(&status) : -1;
    return standard >= 0 ? fdopen(dup(standard), "w") : fopen(path, "w");
}

static FILE *open_draft(tc_output_file *file) {
    /* A link keeps pointing at the file that it names. */
    char *real = realpath(file->path, NULL);
    file->target = tc_format(&file->arena, "%s", real ? real : file->path);
    free(real);
    const char *slash = strrchr(file->target, '/');
    char *draft = tc_format(&file->arena, "%.*s.tracecheck-XXXXXX",
                            slash ? (int)(slash + 1 - file->target) : 0, file->target);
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

/* The errno of a failed write may be long gone, and another thread's, so one more write finds it.
 */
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

tc_status tc_flush_standard_output(tc_error *err) {
    const int failure = failure_of(stdout);
    return failure ? tc_fail(err, TC_BAD_OUTPUT, "cannot write to standard output: %s",
                             strerror(failure))
                   : TC_OK;
}
