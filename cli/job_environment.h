/* The variables that bring the recorder into each rank. */
#ifndef TC_CLI_JOB_ENVIRONMENT_H
#define TC_CLI_JOB_ENVIRONMENT_H

#include "base/error.h"

/* Sets them in this process. `logs` is the folder for the ranks' logs. */
tc_status tc_set_job_environment(const char *logs, tc_error *err);

#endif
