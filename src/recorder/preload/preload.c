/* The library in LD_PRELOAD. It lands in the launcher, in shells and in every rank, so it needs
 * only libc. At the first MPI call it loads the recorder for that MPI.
 * It defines PMPI_X as well as MPI_X, since Fortran bindings and other tools call the first. */
#include "recorder/preload/entry.h"
#include "recorder/preload/weak_references.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Each wrapper has one. */
typedef struct {
    tc_mpi_function *real;
    tc_interceptor *_Atomic handler;
} route;

static tc_interceptor *recorder;
static pthread_once_t started = PTHREAD_ONCE_INIT;

static Dl_info module_of(const void *address) {
    Dl_info module = {0};
    dladdr(address, &module);
    return module;
}

static bool is_foreign(const void *symbol) {
    return symbol && module_of(symbol).dli_fbase != module_of(&recorder).dli_fbase;
}

static void *find_in(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = handle ? dlsym(handle, name) : NULL;
    if (handle) dlclose(handle);
    return symbol;
}

/* Python loads its modules, and with them MPI, out of sight of RTLD_NEXT. */
static void *find_next(const char *name) {
    void *symbol = dlsym(RTLD_NEXT, name);
    for (const struct link_map *at = _r_debug.r_map; at && !is_foreign(symbol); at = at->l_next)
        symbol = find_in(at->l_name, name);
    dlerror();
    return is_foreign(symbol) ? symbol : NULL;
}

static bool is_missing(const char *name, const void *bound) {
    return strstr(name, "MPI") && !is_foreign(bound) && !find_next(name);
}

/* Also at the first use of each call, for the modules that were loaded since. */
__attribute__((constructor)) static void hide_missing_calls(void) {
    tc_clear_weak_references(is_missing);
}

/* A recorder is named after the library of its MPI. */
static bool find_recorder(const void *init, char *path) {
    static const char prefix[] = "recorder-for-";
    if (!realpath(module_of(&recorder).dli_fname, path)) return false;
    char *name = strrchr(path, '/') + 1;
    *name = '\0';
    DIR *folder = opendir(path);
    if (!folder) return false;
    for (const struct dirent *entry; !*name && (entry = readdir(folder));)
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
            find_in(entry->d_name + strlen(prefix), "PMPI_Init") == init)
            snprintf(name, (size_t)(path + PATH_MAX - name), "%s", entry->d_name);
    closedir(folder);
    return *name;
}

static void refuse(const char *name, const char *why, const char *detail) {
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s.refused", name);
    FILE *file = fopen(path, "we");
    if (!file) return;
    fprintf(file, "`%s` %s %s", program_invocation_short_name, why, detail);
    fclose(file);
}

static void start(void) {
    const char *folder = getenv(TC_FOLDER_VARIABLE);
    const void *init = find_next("PMPI_Init");
    uint64_t unique = 0;
    if (!folder || !init || getrandom(&unique, sizeof unique, 0) < 0) return;
    char name[PATH_MAX], path[PATH_MAX];
    snprintf(name, sizeof name, "%s/%016llx", folder, (unsigned long long)unique);
    if (!find_recorder(init, path)) {
        refuse(name,
               "uses an MPI for which no recorder is installed. Build tracecheck with that of",
               module_of(init).dli_fname);
        return;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    tc_starter *starter = NULL;
    if (library) *(void **)&starter = dlsym(library, "tc_recorder_start");
    if (!starter)
        refuse(name, "cannot load its recorder:", dlerror());
    else if (!(recorder = starter(name)))
        refuse(name, "cannot write its log:", strerror(errno));
}

static int pass_on(tc_call_id id, tc_mpi_function *real, tc_word *words, void *caller) {
    (void)id, (void)caller;
    return tc_forward(real, words);
}

__attribute__((noinline, cold)) static tc_interceptor *find_route(route *found, const char *name) {
    const int error = errno;
    hide_missing_calls();
    pthread_once(&started, start);
    char twin[64];
    snprintf(twin, sizeof twin, "P%s", name + (*name == 'P'));
    void *profiled = find_next(twin), *real = find_next(name);
    if (!real) {
        fprintf(stderr, "%s: undefined symbol: %s\n", program_invocation_name, name);
        _exit(127); /* As the loader would have. */
    }
    /* Another tool's MPI_X comes back here as PMPI_X, and is recorded then. */
    const bool is_mpi = profiled && module_of(real).dli_fbase == module_of(profiled).dli_fbase;
    tc_interceptor *handler = recorder && is_mpi ? recorder : pass_on;
    *(void **)&found->real = real;
    found->handler = handler;
    errno = error;
    return handler;
}

#define WRAPPER(name, id)                                                                          \
    TC_EXPORT tc_mpi_function name;                                                                \
    int name(tc_word a, tc_word b, tc_word c, tc_word d, tc_word e, tc_word f, tc_word g,          \
             tc_word h, tc_word i, tc_word j, tc_word k, tc_word l, tc_word m) {                   \
        static route own;                                                                          \
        tc_word words[TC_MOST_ARGUMENTS] = {a, b, c, d, e, f, g, h, i, j, k, l, m};                \
        tc_interceptor *handler = own.handler;                                                     \
        if (!handler) handler = find_route(&own, #name);                                           \
        return handler(id, own.real, words, __builtin_return_address(0));                          \
    }
#define CALL(name, ...) WRAPPER(MPI_##name, TC_CALL_##name) WRAPPER(PMPI_##name, TC_CALL_##name)
#include "recorder/log/calls.def"

#define EXTENSION(name, call)                                                                      \
    WRAPPER(MPIX_##name, TC_CALL_##call) WRAPPER(PMPIX_##name, TC_CALL_##call)
#include "recorder/preload/extensions.def"
