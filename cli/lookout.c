#include "lookout.h"

#include "base/available_memory.h"
#include "base/temporary.h"
#include "base/text.h"
#include "check/check.h"
#include "log_watch.h"
#include "recorder/convert/convert.h"
#include "recorder/log/format.h"
#include "replay/stuck/dependencies.h"

#include <fcntl.h>

#include <linux/magic.h>
#include <signal.h>

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

/* A job that goes on spends at most one part in so many on being watched. Where all of its ranks
 * stand still in MPI, a check takes little from them. */
enum { REST_WHILE_BUSY = 50, REST_WHILE_STILL = 4 };

#define GLANCE_SECONDS 0.2
#define CHECK_SECONDS_PER_BYTE 20e-9

/* NFS shows what another host has put in a mapped file only once that host writes it back. */
#define NFS_DELAY_SECONDS 60.0

typedef struct {
    bool is_stuck;
    uint32_t hosts;
    double cpu_seconds;
} answer;

struct tc_lookout {
    const tc_options *options;
    const char *scratch;
    bool is_on_nfs;
    tc_log_watch watch;
    double last_glance, next_glance;
    uint64_t stamp;
    double stamped_at;

    int answers;                     /* A pipe from the child, or -1. */
    double began_at, ended_at, cost; /* Of the latest check. */
    tc_arena arena;
};

static double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

tc_lookout *tc_lookout_new(const tc_options *options) {
    tc_lookout *lookout = TC_NEW(tc_lookout, 1);
    *lookout = (tc_lookout){.options = options, .answers = -1};
    const char *logs = tc_format(&lookout->arena, "%s/" TC_RAW_FOLDER, options->archive);
    /* One glance more, so that the first check mostly succeeds even for a large message. */
    lookout->watch = (tc_log_watch){logs, .patience = TC_HANG_SECONDS + GLANCE_SECONDS};
    lookout->scratch = tc_format(&lookout->arena, "%s/so-far", logs);
    struct statfs system;
    lookout->is_on_nfs = statfs(logs, &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
    return lookout;
}

/* Where the proof rests on how long a call has lasted, the ranks that it takes to be stuck or
 * finished must have been able to run for that long. */
static bool were_awake(const tc_lookout *lookout, const tc_stuck *stuck) {
    const tc_snapshot *snapshot = &stuck->snapshot;
    double needed = 0;
    for (size_t c = 0; c < snapshot->calls.count; c++)
        if (tc_call_is_stuck(stuck, &snapshot->calls.items[c]))
            needed = TC_MAX(needed, snapshot->calls.items[c].hang_seconds);
    for (size_t p = 0; p < lookout->watch.processes.count; p++) {
        const tc_watched_process *known = &lookout->watch.processes.items[p];
        if ((size_t)known->rank < snapshot->ranks.count &&
            stuck->graph.vertices.items[known->rank].is_stuck && known->awake.seconds < needed)
            return false;
    }
    return true;
}

static answer check_logs(const tc_lookout *lookout) {
    const tc_options *options = lookout->options;
    tc_check_settings settings = tc_default_settings();
    settings.declarations = options->check.declarations;
    settings.threads = options->check.threads;
    /* The job needs its memory too. */
    tc_memory_set_budget(options->max_memory ? options->max_memory : tc_available_memory("") / 4,
                         options->scratch_folder);
    answer found = {0};
    tc_error err;
    tc_check check;
    tc_temporary_remove(lookout->scratch);
    if (mkdir(lookout->scratch, 0700) == 0 &&
        tc_convert(options->archive, lookout->scratch, settings.threads, &found.hosts, &err) ==
            TC_OK &&
        tc_check_open(lookout->scratch, &settings, &check, &err) == TC_OK) {
        tc_check_run(&check);
        found.is_stuck =
            tc_hangs_for_good(&check.facts.stuck) && were_awake(lookout, &check.facts.stuck);
    }
    tc_temporary_remove(lookout->scratch);
    found.cpu_seconds = cpu_seconds();
    return found;
}

/* Whatever goes wrong in the child proves nothing, and must not disturb the job. */
static void begin_check(tc_lookout *lookout, double seconds) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return;
    lookout->began_at = seconds;
    if (fork() != 0) {
        close(ends[1]);
        lookout->answers = ends[0];
        return;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    const answer found = check_logs(lookout);
    _exit(write(ends[1], &found, sizeof found) < 0);
}

static bool end_check(tc_lookout *lookout, double seconds) {
    answer found = {.cpu_seconds = seconds - lookout->began_at};
    if (read(lookout->answers, &found, sizeof found) < 0) return false;
    close(lookout->answers);
    lookout->answers = -1;
    lookout->ended_at = seconds;
    lookout->cost = found.cpu_seconds;
    return found.is_stuck && (found.hosts < 2 || !lookout->is_on_nfs ||
                              lookout->began_at - lookout->stamped_at >= NFS_DELAY_SECONDS);
}

/* Logs that stand still are checked again whenever they have done so for half as long again, since
 * a call with much data takes longer to count as hung. */
static bool is_check_due(const tc_lookout *lookout, tc_glance seen, double seconds) {
    const double stood = lookout->began_at - lookout->stamped_at;
    if (!seen.blocked_ranks ||
        (stood >= 0 && seconds - lookout->began_at < (stood + TC_HANG_SECONDS) / 2))
        return false;
    const double rest =
        seen.blocked_ranks == lookout->watch.processes.count
            ? REST_WHILE_STILL * lookout->cost
            : REST_WHILE_BUSY * TC_MAX(lookout->cost, (double)seen.bytes * CHECK_SECONDS_PER_BYTE);
    return seconds - lookout->ended_at >= rest;
}

bool tc_sees_deadlock(tc_lookout *lookout, double seconds) {
    if (lookout->answers >= 0 && end_check(lookout, seconds)) return true;
    if (seconds < lookout->next_glance) return false;
    const double before = cpu_seconds();
    /* A glance that is very late shows that this process was held up, and likely the job too. */
    const double watched =
        TC_MIN(seconds - lookout->last_glance, 2 * (lookout->next_glance - lookout->last_glance));
    const tc_glance seen = tc_glance_at_logs(&lookout->watch, seconds, watched);
    lookout->last_glance = seconds;
    lookout->next_glance =
        seconds + TC_MAX(GLANCE_SECONDS, REST_WHILE_BUSY * (cpu_seconds() - before));
    if (seen.stamp != lookout->stamp) lookout->stamped_at = seconds;
    lookout->stamp = seen.stamp;
    if (lookout->answers < 0 && is_check_due(lookout, seen, seconds)) begin_check(lookout, seconds);
    return false;
}

void tc_lookout_free(tc_lookout *lookout) {
    if (lookout->answers >= 0) close(lookout->answers);
    tc_temporary_remove(lookout->scratch);
    tc_log_watch_free(&lookout->watch);
    tc_arena_free(&lookout->arena);
    tc_free(lookout);
}
