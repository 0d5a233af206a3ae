/* Preloaded, it makes a process seem to run on another host, whose clock is five seconds behind. */
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int gethostname(char *name, size_t length) {
    strncpy(name, "elsewhere", length);
    return 0;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    const int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME) time->tv_sec -= 5;
    return result;
}
