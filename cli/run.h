/* One run of the program, from the parsed options to the exit status. */
#ifndef TC_CLI_RUN_H
#define TC_CLI_RUN_H

#include "old_outputs.h"

/* What the handling of a failure must know. It may be in memory that two processes share. */
typedef struct {
    bool is_usage_error;
    bool is_told; /* Whether the user has the message. */
    tc_old_outputs old_outputs;
    bool is_begun[TC_MOST_OUTPUTS];
    void (*before_terminal)(void); /* Called before anything is written where progress may be. */
} tc_run_state;

/* Checks the archive and writes the reports. Every worker calls this, and worker 0 gets the exit
 * status. Any failure abandons the run. Worker 0 calls tc_withdraw_old_outputs first. */
int tc_run_check(const tc_options *options, tc_run_state *state);

/* For the commands that need no archive. */
int tc_run_help(const tc_options *options);

/* Gives the message, and the verdict `error` to each output file that can still take it. */
int tc_report_failure(const tc_options *options, tc_run_state *state, const char *message);

#endif
