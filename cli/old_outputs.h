/* Keeps the files of an earlier run from passing for this run's. */
#ifndef TC_CLI_OLD_OUTPUTS_H
#define TC_CLI_OLD_OUTPUTS_H

#include "options.h"

/* The earlier run's files, still open, for as long as a usage error may bring them back. */
typedef struct {
    struct {
        const char *path;
        int descriptor;
    } files[TC_MOST_OUTPUTS + 1];
    size_t count;
} tc_old_outputs;

/* Gives the verdict `error` to each --output file that exists, and empties the --pairs file. It
 * comes before the work, since after SIGKILL nobody is left to do it. */
void tc_withdraw_old_outputs(const tc_options *options, tc_old_outputs *old);

void tc_restore_old_outputs(const tc_old_outputs *old);
void tc_close_old_outputs(tc_old_outputs *old);

/* Gives one --output file the verdict `error`, or else removes it. `message` is valid UTF-8. */
void tc_write_error_verdict(const tc_options *options, const tc_output_request *request,
                            const char *message);

#endif
