/* Runs the check in a child process. Garbled input can crash libotf2, and the kernel kills what
 * takes too much memory. The parent turns both into a message and exit 2, and cleans up. */
#ifndef TC_CLI_SUPERVISOR_H
#define TC_CLI_SUPERVISOR_H

#include "options.h"

/* Call before anything uses OpenMP, which does not survive a fork. Both processes return from it,
 * each with its exit status. */
int tc_supervise(const tc_options *options);

#endif
