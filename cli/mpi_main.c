/* tracecheck-mpi: the same run, with each MPI rank as one worker. It cannot fork a supervisor, so
 * the workers agree on failures among themselves. */
#include "base/temporary.h"
#include "base/workers.h"
#include "mpi_transport.h"
#include "run.h"

#include <mpi.h>
#include <signal.h>
#include <unistd.h>

static tc_options options;
static tc_run_state state;

/* mpirun ends all ranks once one exits with a failure, so worker 0 must have spoken by then. Only
 * it gives the status, or a launcher might add them up. */
static int finish(int status) {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return tc_worker_index() == 0 ? status : 0;
}

static void end_with_failure(const tc_error *err) {
    tc_temporaries_remove_all();
    if (tc_worker_index() == 0) tc_report_failure(&options, &state, err->message);
    _exit(finish(TC_EXIT_ERROR));
}

/* After a crash nothing can be trusted to reach the others. The launcher ends them when this worker
 * exits, and the alarm ends this one if even cleaning up hangs. */
static void end_on_signal(int number) {
    static const char message[] = "tracecheck: a worker crashed, most likely on a garbled file: "
                                  "copy the archive again, or record again\n";
    const bool is_crash = number != SIGINT && number != SIGTERM;
    signal(number, SIG_DFL);
    alarm(5);
    tc_temporaries_remove_all();
    if (is_crash && write(STDERR_FILENO, message, sizeof message - 1)) _exit(TC_EXIT_ERROR);
    raise(number);
}

static void handle_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
    for (size_t i = 0; i < TC_LENGTH(endings); i++)
        sigaction(endings[i], &(struct sigaction){.sa_handler = end_on_signal}, NULL);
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
    return tc_run_check(&options, &state);
}

int main(int argc, char **argv) {
    int provided;
    /* Any thread may fail and tell the others, but never while another one is in MPI. */
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    handle_signals();
    tc_mpi_connect(end_with_failure);
    const int status = run(argv);
    tc_reduce_one(0, TC_SUM); /* Worker 0 can still fail while it writes. */
    tc_options_free(&options);
    return finish(status);
}
