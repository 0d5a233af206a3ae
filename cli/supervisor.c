#include "supervisor.h"

#include "base/temporary.h"
#include "check/crash.h"
#include "output_file.h"
#include "progress_bar.h"
#include "run.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    tc_run_state run;
    tc_progress_bar bar;
    tc_temporaries temporaries;
    tc_error failure;
    const char *crash_cause; /* A literal, which lies at the same address in both processes. */
    int exit_status; /* What the child means to exit with. Libraries may exit with their own. */
} shared_state;

static shared_state *shared;

static void free_the_terminal(void) {
    tc_restore_standard_error();
    tc_progress_bar_put_away(&shared->bar);
}

static void leave_failure_to_parent(const tc_error *err) {
    shared->failure = *err;
    _exit(TC_EXIT_ERROR);
}

static struct sigaction former_actions[NSIG];

/* The signal then does what it would have done, such as to give a core file or a sanitizer's
 * report. A fault repeats itself on return. */
static void note_crash(int number, siginfo_t *info, void *context) {
    (void)context;
    sigaction(number, &former_actions[number], NULL);
    alarm(5); /* In case the stack is too broken to walk. */
    shared->crash_cause = tc_explain_crash(number);
    alarm(0);
    if (info->si_code <= 0 || number == SIGTRAP) raise(number);
}

static int work(const tc_options *options, const sigset_t *signals) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, signals, NULL);
    tc_on_abandon(leave_failure_to_parent);
    const struct sigaction on_crash = {.sa_sigaction = note_crash, .sa_flags = SA_SIGINFO};
    for (int number = 1; number < NSIG; number++)
        if (tc_is_crash(number)) sigaction(number, &on_crash, &former_actions[number]);
    tc_withdraw_old_outputs(options, &shared->run.old_outputs);
    tc_progress_report_to(&shared->bar.progress);
    shared->run.before_terminal = free_the_terminal;
    /* libc and the OpenMP runtime print as they die, and the parent says it better. A sanitizer's
     * report must get through. */
#ifndef TC_SANITIZED
    tc_mute_standard_error();
#endif
    return shared->exit_status = tc_run_check(options, &shared->run);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Returns the signal that asked the run to end, or 0. */
static int wait_for(pid_t child, const sigset_t *watched, bool shows_progress, int *status) {
    const struct timespec tick = {.tv_nsec = 100000000};
    const double start = now();
    int interruption = 0;
    while (waitpid(child, status, WNOHANG) == 0) {
        const int signal = sigtimedwait(watched, NULL, &tick);
        if (signal > 0 && signal != SIGCHLD) {
            interruption = signal;
            kill(child, SIGKILL);
        }
        if (shows_progress && now() - start > 1) tc_progress_bar_draw(&shared->bar, now() - start);
    }
    return interruption;
}

static void explain_death(const tc_options *options, int status, tc_error *err) {
    if (!WIFSIGNALED(status))
        tc_fail(err, TC_BAD_INPUT,
                "the check of `%s` could not go on, most likely for lack of memory or threads: "
                "raise the limits of the shell or job (ulimit), or use fewer --threads",
                options->archive);
    else if (WTERMSIG(status) == SIGKILL)
        tc_fail(err, TC_BAD_INPUT,
                "the check of `%s` was killed, most likely for lack of memory: lower "
                "--max-memory, give the job more, or spread the archive over several machines with "
                "tracecheck-mpi",
                options->archive);
    else if (!tc_is_crash(WTERMSIG(status)))
        tc_fail(err, TC_BAD_INPUT, "the check of `%s` was stopped from outside: %s",
                options->archive, strsignal(WTERMSIG(status)));
    else
        tc_fail(err, TC_BAD_INPUT, "the check of `%s` crashed (%s) %s", options->archive,
                strsignal(WTERMSIG(status)),
                shared->crash_cause ? shared->crash_cause : tc_explain_crash(WTERMSIG(status)));
}

/* Batch systems also end jobs with the last four. A signal that the caller ignores, as under nohup,
 * stays ignored. */
static sigset_t signals_to_watch(void) {
    static const int endings[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < TC_LENGTH(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&watched, endings[i]);
    }
    return watched;
}

/* Pipes are left alone, since they could hold up the end. */
static void record_interruption(int signal, const tc_options *options) {
    tc_error err;
    tc_fail(&err, TC_BAD_INPUT, "the check was stopped from outside: %s", strsignal(signal));
    for (size_t i = 0; i < options->outputs.count; i++)
        if (!tc_is_written_in_place(options->outputs.items[i].path))
            tc_write_error_verdict(options, &options->outputs.items[i], err.message);
}

static int cannot_start(const tc_options *options) {
    tc_error err;
    tc_fail(&err, TC_BAD_INPUT, "cannot start the check: %s", strerror(errno));
    return tc_report_failure(options, &(tc_run_state){0}, err.message);
}

int tc_supervise(const tc_options *options) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) return cannot_start(options);
    shared->exit_status = -1;
    tc_temporaries_list_in(&shared->temporaries);
    const sigset_t watched = signals_to_watch();
    sigset_t original;
    sigprocmask(SIG_BLOCK, &watched, &original);
    const pid_t child = fork();
    if (child < 0) return cannot_start(options);
    if (child == 0) return work(options, &original);

    int status = 0;
    const int interruption =
        wait_for(child, &watched, !options->quiet && isatty(STDERR_FILENO), &status);
    free_the_terminal();
    tc_temporaries_remove_all();
    if (interruption) record_interruption(interruption, options);
    sigprocmask(SIG_SETMASK, &original, NULL);
    if (interruption) raise(interruption);
    if (WIFEXITED(status) && WEXITSTATUS(status) == shared->exit_status) return shared->exit_status;
    if (!shared->failure.message[0]) explain_death(options, status, &shared->failure);
    return tc_report_failure(options, &shared->run, shared->failure.message);
}
