/* Watches the logs of a job that runs, for a proof that it never can end. */
#ifndef TC_CLI_LOOKOUT_H
#define TC_CLI_LOOKOUT_H

#include "options.h"

typedef struct tc_lookout tc_lookout;

/* Borrows `options`, whose `archive` is the job's folder. */
tc_lookout *tc_lookout_new(const tc_options *options);

/* Whether the logs prove a deadlock, or a mismatch of collectives that can never end. It is meant
 * to be called several times a second, with the job's age, and never waits: the logs are checked in
 * a child process, which the caller must reap. */
bool tc_sees_deadlock(tc_lookout *lookout, double seconds);

/* Once that child has ended. */
void tc_lookout_free(tc_lookout *lookout);

#endif
