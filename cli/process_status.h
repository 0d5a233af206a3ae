/* What Linux says of a process on this host. */
#ifndef TC_CLI_PROCESS_STATUS_H
#define TC_CLI_PROCESS_STATUS_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    char state; /* As ps shows it. */
    pid_t parent;
} tc_process_status;

/* {0} if there is no such process. */
tc_process_status tc_process_status_of(pid_t pid);

#endif
