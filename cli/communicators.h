/* The output of --list-communicators. */
#ifndef TC_CLI_COMMUNICATORS_H
#define TC_CLI_COMMUNICATORS_H

#include "reader/trace.h"

#include <stdio.h>

void tc_list_communicators(FILE *out, const tc_trace *trace);

#endif
