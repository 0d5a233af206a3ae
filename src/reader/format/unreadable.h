/* Refuses a path that the system would not open. `failure` is the errno. */
#ifndef TC_READER_FORMAT_UNREADABLE_H
#define TC_READER_FORMAT_UNREADABLE_H

#include "base/error.h"

tc_status tc_refuse_unreadable(const char *path, int failure, tc_error *err);
_Noreturn void tc_abandon_unreadable(const char *path, int failure);

#endif
