#include "old_outputs.h"

#include "check/check.h"
#include "output_file.h"

#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

/* A baseline that was to be renewed is worth more than a verdict. */
static bool is_baseline(const tc_options *options, const char *path) {
    return options->check.baseline_path && tc_is_same_file(path, options->check.baseline_path);
}

/* Failures here get no message. The user gets one, and it may be about this very file. */
static void replace(const tc_output_request *request, const tc_report *report) {
    tc_output_file file;
    tc_error ignored;
    if (tc_output_open(request->path, &file, &ignored) == TC_OK) {
        if (request->format) request->format->write(file.stream, report, (tc_style){0});
        if (tc_output_close(&file, &ignored) == TC_OK) return;
    }
    tc_output_discard(request->path);
}

void tc_write_error_verdict(const tc_options *options, const tc_output_request *request,
                            const char *message) {
    if (is_baseline(options, request->path)) return;
    tc_report report = tc_error_report(options->archive, &options->check, message);
    replace(request, &report);
    tc_report_free(&report);
}

static void withdraw(const tc_options *options, const tc_output_request *request,
                     tc_old_outputs *old) {
    if (access(request->path, F_OK) != 0 || tc_is_written_in_place(request->path)) return;
    assert(old->count < TC_LENGTH(old->files));
    old->files[old->count].path = request->path;
    old->files[old->count].descriptor = open(request->path, O_RDONLY | O_CLOEXEC);
    old->count += old->files[old->count].descriptor >= 0;
    tc_write_error_verdict(options, request,
                           "the check has not finished: it is still running, or it was killed or "
                           "crashed");
}

void tc_withdraw_old_outputs(const tc_options *options, tc_old_outputs *old) {
    if (options->command != TC_CHECK) return;
    for (size_t i = 0; i < options->outputs.count; i++)
        withdraw(options, &options->outputs.items[i], old);
    if (options->pairs_path)
        withdraw(options, &(tc_output_request){NULL, options->pairs_path}, old);
}

void tc_restore_old_outputs(const tc_old_outputs *old) {
    for (size_t i = 0; i < old->count; i++) {
        tc_output_file file;
        tc_error ignored;
        if (tc_output_open(old->files[i].path, &file, &ignored) != TC_OK) continue;
        char piece[BUFSIZ];
        for (ssize_t size; (size = read(old->files[i].descriptor, piece, sizeof piece)) > 0;)
            fwrite(piece, 1, (size_t)size, file.stream);
        tc_output_close(&file, &ignored);
    }
}

void tc_close_old_outputs(tc_old_outputs *old) {
    while (old->count)
        close(old->files[--old->count].descriptor);
}
