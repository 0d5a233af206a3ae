/* Makes an archive of the logs that tracecheck-run's recorders left. */
#ifndef TC_CLI_RAW_FOLDER_H
#define TC_CLI_RAW_FOLDER_H

#include "options.h"

/* For tracecheck-run, whose logs are its own. */
void tc_let_archive_replace_logs(void);

/* Gives the folder to check, which is options->archive unless that is raw. Unless the archive
 * replaces the logs, it is a temporary one, which the caller removes. */
tc_status tc_archive_to_check(const tc_options *options, tc_arena *arena, const char **archive,
                              tc_error *err);

#endif
