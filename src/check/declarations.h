/* Applies what the user declared of communicators. */
#ifndef TC_CHECK_DECLARATIONS_H
#define TC_CHECK_DECLARATIONS_H

#include "check/settings.h"
#include "reader/trace.h"

/* Notes the declarations in the trace. One that names no communicator is a usage error. */
tc_status tc_declare_assertions(const tc_check_settings *settings, tc_trace *trace, tc_error *err);

#endif
