/* For how long a rank has had the chance to go on. A send that MPI may buffer is only known to hang
 * by its length, and time in which the rank was stopped, swapped out or starved does not count. */
#ifndef TC_CLI_WAKING_TIME_H
#define TC_CLI_WAKING_TIME_H

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 for a process on another host, which is taken to be awake. */
    uint64_t cpu_nanoseconds;
    double seconds;
} tc_waking_time;

/* Adds the seconds since the last look, unless the process was held up in them. */
void tc_add_waking_time(tc_waking_time *time, double seconds);

#endif
