#include "job.h"

#include "base/text.h"
#include "job_environment.h"
#include "lookout.h"
#include "process_status.h"
#include "recorder/log/format.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* How long the launcher has to end its ranks, on other hosts too, before all is killed. */
enum { GRACE_SECONDS = 3 };

typedef struct {
    pid_t launcher;  /* 0 once it has ended. */
    int status;      /* The launcher's, as a shell gives it. */
    int diary;       /* The raw folder's `run` file. */
    int closings;    /* Tells in which order this host's ranks ended. */
    double deadline; /* For killing, once the job is being ended. Else 0. */
    TC_ARRAY(pid_t) warned;
    tc_lookout *lookout;
} job;

static double seconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* A rank keeps its file open to its end. */
static void note_ended_ranks(const job *run) {
    _Alignas(struct inotify_event) char events[4096];
    for (ssize_t length; (length = read(run->closings, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + length;) {
            const struct inotify_event *event = (const void *)at;
            if (event->len && tc_ends_with(event->name, ".process"))
                dprintf(run->diary, "gone %s\n", event->name);
            at += sizeof *event + event->len;
        }
    }
}

/* Orphans become this process's children, so in time this reaches all that the command started, and
 * nothing else. Each is asked only once, since a second request makes mpirun skip its cleaning up.
 */
static void end_children(job *run) {
    const bool is_late = seconds_on(CLOCK_MONOTONIC) > run->deadline;
    DIR *processes = opendir("/proc");
    if (!processes) return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        const pid_t child = (pid_t)strtol(entry->d_name, NULL, 10);
        if (child <= 0 || tc_process_status_of(child).parent != getpid()) continue;
        bool was_warned = false;
        for (size_t i = 0; i < run->warned.count; i++)
            was_warned |= run->warned.items[i] == child;
        if (is_late || !was_warned) kill(child, is_late ? SIGKILL : SIGTERM);
        if (!was_warned) TC_PUSH(run->warned, child);
    }
    closedir(processes);
}

/* Ends the job. `reason` becomes the detail of each running rank's `timeout`. */
static void stop(job *run, const char *reason) {
    if (run->deadline > 0) return;
    note_ended_ranks(run);
    dprintf(run->diary, "stop %.0f %s\n", seconds_on(CLOCK_REALTIME) * 1e9, reason);
    run->deadline = seconds_on(CLOCK_MONOTONIC) + GRACE_SECONDS;
}

/* Whether any child is left. */
static bool reap(job *run) {
    pid_t child;
    for (int status; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child != run->launcher) continue;
        run->launcher = 0;
        run->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        if (run->deadline <= 0) run->deadline = seconds_on(CLOCK_MONOTONIC) + GRACE_SECONDS;
    }
    return child == 0;
}

/* Called ten times a second while the job runs. Every reason to end a job by itself belongs here.
 */
static void look_at_job(job *run, const tc_job_options *options, double seconds) {
    if (tc_sees_deadlock(run->lookout, seconds)) {
        if (!options->check.quiet)
            fputs("tracecheck-run: ranks are blocked for good, so the run is ended\n", stderr);
        stop(run, "its ranks were blocked for good");
    }
    char reason[80];
    if (options->timeout <= 0 || seconds < options->timeout) return;
    snprintf(reason, sizeof reason, "the time limit of %g s was reached", options->timeout);
    stop(run, reason);
}

static void watch(job *run, const tc_job_options *options, const sigset_t *signals) {
    const double start = seconds_on(CLOCK_MONOTONIC);
    while (reap(run)) {
        if (run->deadline <= 0) look_at_job(run, options, seconds_on(CLOCK_MONOTONIC) - start);
        if (run->deadline > 0) end_children(run);
        const int signal = sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = 100000000});
        if ((signal == SIGUSR1 || signal == SIGUSR2) && run->launcher) {
            kill(run->launcher, signal); /* Launchers pass these on, as to ask for a checkpoint. */
        } else if (signal > 0 && signal != SIGCHLD) {
            char reason[80];
            snprintf(reason, sizeof reason, "tracecheck-run got signal %d (%s)", signal,
                     strsignal(signal));
            stop(run, reason);
        }
        note_ended_ranks(run);
    }
    note_ended_ranks(run);
    dprintf(run->diary, "status %d\n", run->status);
}

/* A signal that the caller ignores, as under nohup, stays ignored. */
static sigset_t signals_to_watch(void) {
    static const int wanted[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < TC_LENGTH(wanted); i++) {
        struct sigaction action;
        if (sigaction(wanted[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, wanted[i]);
    }
    return signals;
}

/* Gives the errno if the command cannot start. The pipe closes when it does start. */
static int launch(job *run, char **command, const sigset_t *mask) {
    int ends[2], failure = 0;
    if (pipe2(ends, O_CLOEXEC) != 0) return errno;
    run->launcher = fork();
    if (run->launcher == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(command[0], command);
        failure = errno;
        _exit(write(ends[1], &failure, sizeof failure) < 0 ? 126 : 127);
    }
    if (run->launcher < 0) failure = errno;
    close(ends[1]);
    if (read(ends[0], &failure, sizeof failure) > 0) waitpid(run->launcher, NULL, 0);
    close(ends[0]);
    return failure;
}

tc_status tc_run_job(const tc_job_options *options, tc_error *err) {
    char logs[PATH_MAX], diary[PATH_MAX + 8];
    snprintf(logs, sizeof logs, "%s/" TC_RAW_FOLDER, options->check.archive);
    snprintf(diary, sizeof diary, "%s/run", logs);
    job run = {.diary = mkdir(logs, 0700) ? -1 : open(diary, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)};
    if (run.diary < 0 || dprintf(run.diary, TC_RAW_HEADING "%d\n", TC_RAW_VERSION) < 0)
        return tc_fail(err, TC_BAD_OUTPUT, "cannot write to `%s`: %s", options->check.archive,
                       strerror(errno));
    run.closings = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    inotify_add_watch(run.closings, logs, IN_CLOSE_WRITE);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const sigset_t signals = signals_to_watch();
    sigset_t original;
    sigprocmask(SIG_BLOCK, &signals, &original);
    tc_status status = tc_set_job_environment(logs, err);
    const int failure = status == TC_OK ? launch(&run, options->command, &original) : 0;
    if (failure)
        status = tc_fail(err, TC_BAD_INPUT, "cannot start `%s`: %s", options->command[0],
                         strerror(failure));
    run.lookout = tc_lookout_new(&options->check);
    if (status == TC_OK) watch(&run, options, &signals);
    tc_lookout_free(run.lookout);
    sigprocmask(SIG_SETMASK, &original, NULL);
    close(run.closings);
    close(run.diary);
    TC_RELEASE(run.warned);
    return status;
}
