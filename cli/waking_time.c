#include "waking_time.h"

#include "process_status.h"

#include <time.h>

/* 0 if the process is gone. */
static uint64_t cpu_nanoseconds_of(pid_t pid) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) return 0;
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

void tc_add_waking_time(tc_waking_time *time, double seconds) {
    const int state = time->pid ? tc_process_status_of(time->pid).state : 0;
    const uint64_t before = time->cpu_nanoseconds;
    if (state) time->cpu_nanoseconds = cpu_nanoseconds_of(time->pid);
    const bool is_starved = state == 'R' && time->cpu_nanoseconds == before;
    if (state != 'T' && state != 't' && state != 'D' && !is_starved) time->seconds += seconds;
}
