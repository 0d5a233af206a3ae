/* tracecheck-mpi: the same run, with each MPI rank as one worker. It cannot fork a supervisor, so
 * the workers agree on failures among themselves. */
#include "base/temporary.h"
#include "base/workers.h"
#include "check/crash.h"
#include "mpi_transport.h"
#include "run.h"

#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SPARE_BYTES = 8 << 20 };

/* Open MPI 5 moves a piece of standard output into standard error if both arrive at once. So the
 * summary waits in the buffer until the process exits. */
static void hold_back_standard_error(void) {
    static char buffer[1 << 16];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
}

static tc_options options;
static tc_run_state state = {.before_terminal = hold_back_standard_error};
static const tc_error *failure;
static void *spare_memory; /* Freed to report a failure, which may be a lack of memory. */

/* mpirun ends all ranks once one exits with a failure, so worker 0 must have spoken by then. Only
 * it gives the status, or a launcher might add them up. */
static int finish(int status) {
    if (failure) fflush(stderr);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return tc_worker_index() == 0 ? status : 0;
}

/* Reporting has failed too. The others are waiting in `finish`, so this must get there. */
static void end_without_reports(const tc_error *err) {
    (void)err;
    if (!state.is_told) fprintf(stderr, "tracecheck: %s\n", failure->message);
    tc_temporaries_remove_all();
    _exit(finish(TC_EXIT_ERROR));
}

static void end_with_failure(const tc_error *err) {
    failure = err;
    tc_on_abandon(end_without_reports);
    free(spare_memory);
    tc_temporaries_remove_all();
    if (tc_worker_index() == 0) tc_report_failure(&options, &state, err->message);
    _exit(finish(TC_EXIT_ERROR));
}

/* After a crash nothing can be trusted to reach the others. The launcher ends them when this worker
 * exits, and the alarm ends this one if even cleaning up hangs. The outputs say `error` already. */
static void end_on_signal(int number) {
    signal(number, SIG_DFL);
    alarm(5);
    if (tc_is_crash(number)) {
        char message[512] = "tracecheck: a worker crashed ";
        char *end = stpcpy(message + strlen(message), tc_explain_crash(number));
        *end++ = '\n';
        (void)!write(STDERR_FILENO, message, (size_t)(end - message));
    }
    tc_temporaries_remove_all();
    if (tc_is_crash(number)) _exit(TC_EXIT_ERROR);
    raise(number);
}

/* A signal that the caller ignores, as under nohup, stays ignored. */
static void handle_signals(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction former;
        const bool ends = number == SIGINT || number == SIGTERM || number == SIGHUP;
        if (tc_is_crash(number) ||
            (ends && sigaction(number, NULL, &former) == 0 && former.sa_handler != SIG_IGN))
            sigaction(number, &(struct sigaction){.sa_handler = end_on_signal}, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static int run(char **argv) {
    tc_error err;
    /* Under mpirun, standard output may be a pseudo-terminal even when it goes to a file. */
    if (tc_parse_options(argv, false, &options, &err) != TC_OK) {
        state.is_usage_error = true;
        tc_abandon("%s", err.message);
    }
    if (!tc_needs_archive(&options)) return tc_worker_index() == 0 ? tc_run_help(&options) : 0;
    if (tc_worker_index() == 0) tc_withdraw_old_outputs(&options, &state.old_outputs);
    tc_reduce_one(0, TC_SUM); /* Until then, no worker may crash on the archive. */
    return tc_run_check(&options, &state);
}

int main(int argc, char **argv) {
    int provided;
    /* Any thread may fail and tell the others, but never while another one is in MPI. */
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    handle_signals();
    spare_memory = malloc(SPARE_BYTES);
    tc_mpi_connect(end_with_failure);
    const int status = run(argv);
    tc_reduce_one(0, TC_SUM); /* Worker 0 can still fail while it writes. */
    tc_options_free(&options);
    return finish(status);
}
