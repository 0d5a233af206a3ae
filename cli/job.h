/* Runs the user's command with the recorder in every rank, and sees all of it end. */
#ifndef TC_CLI_JOB_H
#define TC_CLI_JOB_H

#include "job_options.h"

/* Leaves the logs in options->check.archive, an empty folder. How the command ended is among them,
 * and no failure. No process that the command started outlives this call. */
tc_status tc_run_job(const tc_job_options *options, tc_error *err);

#endif
