/* tracecheck-run: records a command, and checks the archive as tracecheck does. */
#include "base/temporary.h"
#include "base/text.h"
#include "job.h"
#include "raw_folder.h"
#include "run.h"
#include "supervisor.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "Usage: tracecheck-run [OPTIONS] COMMAND...\n"
    "\n"
    "Runs an MPI program with a recorder in every rank, writes an OTF2 archive, and checks it:\n"
    "\n"
    "  tracecheck-run mpirun -n 4 ./solver input.cfg\n"
    "\n"
    "The first word that is no option begins the command. The report goes to standard error.\n"
    "\n"
    "  --archive DIR    keep the archive in this new folder (default: a new folder under the\n"
    "                   current one, which is removed after a pass)\n"
    "  --timeout TIME   end the run after TIME, such as 30s, 5m or 2h\n"
    "\n"
    "It also takes the options of tracecheck, but --format. See tracecheck --help.\n"
    "\n"
    "Exit status: 0 pass, 1 fail, 2 nothing was checked, 3 some of it could not be checked.\n";

static tc_status make_folder(tc_options *options, tc_error *err) {
    const bool is_named = options->archive;
    char *name =
        tc_format(&options->arena, "%s", is_named ? options->archive : "tracecheck-XXXXXX");
    const bool is_made = is_named ? mkdir(name, 0700) == 0 : mkdtemp(name) != NULL;
    options->archive = name;
    if (is_made) return TC_OK;
    if (errno == EEXIST)
        return tc_fail(err, TC_BAD_USAGE, "--archive: `%s` exists already, so name a new folder",
                       name);
    return tc_fail(err, TC_BAD_OUTPUT,
                   "cannot make the folder `%s`: %s. Choose another place with --archive", name,
                   strerror(errno));
}

/* Whether any rank left a log, or the archive was made. */
static bool holds_recording(const tc_options *options, tc_arena *arena) {
    glob_t found;
    const bool has_logs =
        glob(tc_format(arena, "%s/*/*.tail", options->archive), 0, NULL, &found) == 0;
    globfree(&found);
    return has_logs || access(tc_format(arena, "%s/traces.otf2", options->archive), F_OK) == 0;
}

static int record_and_check(tc_job_options *job) {
    tc_options *options = &job->check;
    const bool is_named = options->archive;
    tc_run_state state = {0};
    tc_error err;
    tc_status status = make_folder(options, &err);
    if (status == TC_OK) {
        tc_withdraw_old_outputs(options, &state.old_outputs);
        tc_close_old_outputs(&state.old_outputs);
        status = tc_run_job(job, &err);
        if (status != TC_OK) tc_temporary_remove(options->archive);
    }
    /* Only now, since the command would have inherited all three. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    state.is_usage_error = status == TC_BAD_USAGE;
    if (status != TC_OK) return tc_report_failure(options, &state, err.message);
    tc_let_archive_replace_logs();
    const pid_t self = getpid();
    const int exit_status = tc_supervise(options);
    if (getpid() != self || is_named) return exit_status;
    if (exit_status == 0 || !holds_recording(options, &options->arena))
        tc_temporary_remove(options->archive);
    else if (!options->quiet)
        fprintf(stderr, "\nThe recording is kept. To check it again: tracecheck %s\n",
                options->archive);
    return exit_status;
}

int main(int argc, char **argv) {
    (void)argc;
    tc_job_options options;
    tc_error err;
    int status;
    if (tc_parse_job_options(argv, &options, &err) != TC_OK)
        status =
            tc_report_failure(&options.check, &(tc_run_state){.is_usage_error = true}, err.message);
    else if (options.check.command == TC_SHOW_HELP)
        status = fputs(usage, stdout) < 0 ? TC_EXIT_ERROR : 0;
    else
        status = tc_needs_archive(&options.check) ? record_and_check(&options)
                                                  : tc_run_help(&options.check);
    tc_options_free(&options.check);
    return status;
}
