/* start-rank COMMAND...: adds the preloaded library, which lies beside this program, to LD_PRELOAD
 * and becomes the command. Open MPI starts each rank through it, since it does not pass LD_PRELOAD
 * on to other hosts, and lets `-x LD_PRELOAD` replace it. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    char self[PATH_MAX], *list = NULL;
    if (argc < 2 || !realpath("/proc/self/exe", self)) return 127;
    *strrchr(self, '/') = '\0';
    const char *others = getenv("LD_PRELOAD");
    if (!others) others = "";
    if (!strstr(others, TC_PRELOAD_NAME) &&
        asprintf(&list, "%s/" TC_PRELOAD_NAME "%s%s", self, *others ? ":" : "", others) > 0)
        setenv("LD_PRELOAD", list, 1);
    free(list);
    execvp(argv[1], argv + 1);
    /* Open MPI also looks in the working directory. */
    if (errno == ENOENT) execv(argv[1], argv + 1);
    fprintf(stderr, "tracecheck-run: cannot start `%s`: %s\n", argv[1], strerror(errno));
    return 127;
}
