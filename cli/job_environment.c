#include "job_environment.h"

#include "base/numbers.h"
#include "base/text.h"
#include "recorder/log/format.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Relative to this program, in the build tree or under any prefix. */
static bool find_recorders(tc_arena *arena, char *folder) {
    static const char *const places[] = {"recorders", TC_RECORDERS_FROM_BIN};
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self)) return false;
    *strrchr(self, '/') = '\0';
    for (size_t i = 0; i < TC_LENGTH(places); i++)
        if (realpath(tc_format(arena, "%s/%s", self, places[i]), folder) &&
            access(tc_format(arena, "%s/" TC_PRELOAD_NAME, folder), R_OK) == 0)
            return true;
    return false;
}

/* The user's own come first, since a sanitizer's runtime insists on that. */
static void append_to(const char *variable, const char *item, tc_arena *arena) {
    const char *others = getenv(variable);
    setenv(variable, others && *others ? tc_format(arena, "%s:%s", others, item) : item, 1);
}

/* Open MPI 4 and 5 each have a variable for a command through which every rank is started. */
static void start_ranks_through(const char *folder, tc_arena *arena) {
    static const char *const variables[] = {"OMPI_MCA_orte_fork_agent",
                                            "PRTE_MCA_odls_base_exec_agent"};
    for (size_t i = 0; i < TC_LENGTH(variables); i++) {
        const char *others = getenv(variables[i]);
        setenv(variables[i], tc_format(arena, "%s/start-rank %s", folder, others ? others : ""), 1);
    }
}

static void preload_from(const char *folder, tc_arena *arena) {
    /* LD_PRELOAD, and Open MPI's setting, would take a space for the end of the path. */
    if (strchr(folder, ' ')) {
        append_to("LD_LIBRARY_PATH", folder, arena);
        append_to("LD_PRELOAD", TC_PRELOAD_NAME, arena);
        return;
    }
    append_to("LD_PRELOAD", tc_format(arena, "%s/" TC_PRELOAD_NAME, folder), arena);
    start_ranks_through(folder, arena);
}

tc_status tc_set_job_environment(const char *logs, tc_error *err) {
    char recorders[PATH_MAX], whole[PATH_MAX];
    tc_arena arena = {0};
    tc_status status = TC_OK;
    unsigned long long seed = 0;
    if (!find_recorders(&arena, recorders)) {
        status = tc_fail(err, TC_BAD_INPUT,
                         "cannot find `" TC_RECORDERS_FROM_BIN "/" TC_PRELOAD_NAME
                         "` from the folder of tracecheck-run. Install it again");
    } else if (strchr(recorders, ':')) {
        status =
            tc_fail(err, TC_BAD_INPUT, "cannot preload from `%s`, since it has a colon", recorders);
    } else if (!realpath(logs, whole) || getrandom(&seed, sizeof seed, 0) < 0) {
        status = tc_fail(err, TC_BAD_OUTPUT, "cannot prepare `%s`: %s", logs, strerror(errno));
    } else {
        setenv(TC_FOLDER_VARIABLE, whole, 1);
        setenv(TC_SEED_VARIABLE, tc_format(&arena, "%llx", seed), 1);
        preload_from(recorders, &arena);
        /* A program built with -fsanitize=address refuses to start behind any preloaded library. */
        append_to("ASAN_OPTIONS", "verify_asan_link_order=0", &arena);
    }
    tc_arena_free(&arena);
    return status;
}
