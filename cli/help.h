/* The commands that need no archive. */
#ifndef TC_CLI_HELP_H
#define TC_CLI_HELP_H

#include "options.h"

/* For --help, --version, --list-rules and --explain. */
void tc_write_help(FILE *out, const tc_options *options);

#endif
