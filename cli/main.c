#include "run.h"
#include "supervisor.h"

#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv) {
    (void)argc;
    /* A closed pipe or a full quota then fails the write, which gets a message. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    tc_options options;
    tc_error err;
    int status;
    if (tc_parse_options(argv, isatty(STDOUT_FILENO), &options, &err) != TC_OK)
        status = tc_report_failure(&options, &(tc_run_state){.is_usage_error = true}, err.message);
    else
        status = tc_needs_archive(&options) ? tc_supervise(&options) : tc_run_help(&options);
    tc_options_free(&options);
    return status;
}
