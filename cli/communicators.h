/* The options that name communicators. */
#ifndef TC_CLI_COMMUNICATORS_H
#define TC_CLI_COMMUNICATORS_H

#include "options.h"
#include "reader/trace.h"

/* Notes --allow-overtaking and --deterministic-matching in the trace. */
tc_status tc_declare_assertions(const tc_options *options, tc_trace *trace, tc_error *err);

void tc_list_communicators(FILE *out, const tc_trace *trace);

#endif
