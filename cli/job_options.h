/* The command line of tracecheck-run: its own options, those of tracecheck, and the command. */
#ifndef TC_CLI_JOB_OPTIONS_H
#define TC_CLI_JOB_OPTIONS_H

#include "options.h"

typedef struct {
    char **command;
    double timeout;   /* In seconds, or 0. */
    tc_options check; /* Its `archive` is NULL unless the user named one. */
} tc_job_options;

/* Free `options->check` in either case. */
tc_status tc_parse_job_options(char **argv, tc_job_options *options, tc_error *err);

#endif
