#include "run.h"

#include "base/available_memory.h"
#include "base/progress.h"
#include "base/temporary.h"
#include "base/text.h"
#include "base/workers.h"
#include "check/check.h"
#include "communicators.h"
#include "diagnostics/writers/pairs_csv.h"
#include "diagnostics/writers/terminal.h"
#include "help.h"
#include "mend/mend.h"
#include "output_file.h"
#include "raw_folder.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *allocate_json(size_t size) {
    return tc_alloc(size, 1);
}

static void require(tc_status status, const tc_error *err, tc_run_state *state) {
    if (status == TC_OK) return;
    state->is_usage_error = status == TC_BAD_USAGE;
    tc_abandon("%s", err->message);
}

static tc_status write_output(const tc_options *options, size_t index, const tc_report *report,
                              tc_error *err) {
    const tc_output_request *request = &options->outputs.items[index];
    tc_output_file file;
    const tc_status status = tc_output_open(request->path, &file, err);
    if (status != TC_OK) return status;
    request->format->write(file.stream, report, (tc_style){.verbose = options->verbose});
    return tc_output_close(&file, err);
}

static void write_pairs(const tc_options *options, const tc_facts *facts, tc_run_state *state) {
    tc_output_file file = {0};
    tc_error err;
    if (tc_worker_index() == 0)
        require(tc_output_open(options->pairs_path, &file, &err), &err, state);
    tc_write_pairs(file.stream, facts);
    if (file.stream) require(tc_output_close(&file, &err), &err, state);
}

static tc_style style_for(const tc_options *options, FILE *stream) {
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    const bool suits = isatty(fileno(stream)) && !(no_color && *no_color) &&
                       !(terminal && strcmp(terminal, "dumb") == 0);
    return (tc_style){options->color == TC_COLOR_AUTO ? suits : options->color == TC_COLOR_ALWAYS,
                      options->verbose};
}

/* Regular files go first: if one fails, a pipe can still get the verdict `error` in its place. */
static void write_reports(const tc_options *options, const tc_report *report, tc_run_state *state) {
    tc_error err;
    for (int in_place = 0; in_place < 2; in_place++) {
        if (in_place && state->before_terminal) state->before_terminal();
        for (size_t i = 0; i < options->outputs.count; i++) {
            if (state->is_begun[i] ||
                tc_is_written_in_place(options->outputs.items[i].path) != in_place)
                continue;
            state->is_begun[i] = true;
            require(write_output(options, i, report, &err), &err, state);
        }
    }
    options->format->write(stdout, report, style_for(options, stdout));
    require(tc_flush_standard_output(&err), &err, state);
    if (!options->quiet && options->format->write != tc_write_text)
        tc_write_brief(stderr, report, style_for(options, stderr));
}

static void write_remarks(tc_mending *mending) {
    fprintf(stderr, "\nwrote `%s`\n", tc_printable(&mending->arena, mending->anchor_path));
    for (size_t i = 0; i < mending->remarks.count; i++) {
        const tc_mend_note *remark = &mending->remarks.items[i];
        const size_t column = strlen(remark->label) + strlen("  : ");
        fprintf(stderr, "  %s: ", remark->label);
        tc_write_wrapped(stderr, remark->text, column, column);
    }
}

static int check_and_write(const tc_options *options, tc_check *check, tc_run_state *state) {
    tc_error err;
    if (options->mend_folder && tc_worker_index() == 0)
        require(tc_mend_prepare(&check->facts.trace, options->mend_folder, &err), &err, state);
    tc_check_run(check);
    tc_progress_begin(TC_STAGE_WRITING, 0);
    if (options->pairs_path) write_pairs(options, &check->facts, state);
    tc_mending mending = {0};
    /* Before the reports, since standard output stays empty if this fails. */
    if (options->mend_folder)
        require(tc_mend(&check->facts, &check->report, options->mend_folder, &mending, &err), &err,
                state);
    if (tc_worker_index() == 0) write_reports(options, &check->report, state);
    if (mending.anchor_path && !options->quiet) write_remarks(&mending);
    tc_mending_free(&mending);
    return check->report.exit_status;
}

static int list_communicators(tc_check *check, tc_run_state *state) {
    const tc_trace *trace = &check->facts.trace;
    tc_check_read(check);
    if (tc_worker_index()) return 0;
    if (trace->definitions.guessed)
        tc_abandon("`%s` is lost or damaged, so the communicators are not known",
                   trace->archive.definitions_path);
    if (state->before_terminal) state->before_terminal();
    tc_list_communicators(stdout, trace);
    tc_error err;
    require(tc_flush_standard_output(&err), &err, state);
    return 0;
}

int tc_run_check(const tc_options *options, tc_run_state *state) {
    tc_error err;
    tc_memory_set_budget(options->max_memory ? options->max_memory
                                             : tc_available_memory("") / tc_workers_on_host(),
                         options->scratch_folder);
    json_set_alloc_funcs(allocate_json, tc_free); /* Or a failed allocation would drop a field. */
    tc_check check;
    tc_arena arena = {0};
    const char *archive;
    require(tc_archive_to_check(options, &arena, &archive, &err), &err, state);
    const tc_status opened = tc_check_open(archive, &options->check, &check, &err);
    check.report.path = tc_valid_utf8(&check.report.arena, options->archive);
    if (opened == TC_BAD_USAGE) tc_restore_old_outputs(&state->old_outputs);
    tc_close_old_outputs(&state->old_outputs);
    require(opened, &err, state);
    const int status = options->command == TC_LIST_COMMUNICATORS
                           ? list_communicators(&check, state)
                           : check_and_write(options, &check, state);
    tc_check_free(&check);
    if (archive != options->archive) tc_temporaries_remove_all();
    tc_arena_free(&arena);
    return status;
}

int tc_run_help(const tc_options *options) {
    tc_write_help(stdout, options);
    tc_error err;
    if (tc_flush_standard_output(&err) == TC_OK) return 0;
    return tc_report_failure(options, &(tc_run_state){.is_usage_error = true}, err.message);
}

int tc_report_failure(const tc_options *options, tc_run_state *state, const char *message) {
    tc_memory_lift_budget();
    tc_arena arena = {0};
    message = tc_valid_utf8(&arena, message);
    fprintf(stderr, "tracecheck: %s\n", tc_printable(&arena, message));
    state->is_told = true;
    for (size_t i = 0; !state->is_usage_error && i < options->outputs.count; i++) {
        const tc_output_request *request = &options->outputs.items[i];
        if (!state->is_begun[i] || !tc_is_written_in_place(request->path))
            tc_write_error_verdict(options, request, message);
    }
    tc_arena_free(&arena);
    return TC_EXIT_ERROR;
}
