#include "base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static void (*abandon_handler)(const tc_error *err);

tc_status tc_fail(tc_error *err, tc_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    return status;
}

tc_status tc_error_wrap(tc_error *err, tc_status status, const char *format, ...) {
    const tc_error cause = *err;
    tc_error context;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context.message, sizeof context.message, format, arguments);
    va_end(arguments);
    return tc_fail(err, status, "%s: %s", context.message, cause.message);
}

void tc_on_abandon(void (*handler)(const tc_error *err)) {
    abandon_handler = handler;
}

void tc_abandon(const char *format, ...) {
    static atomic_flag taken = ATOMIC_FLAG_INIT;
    static _Thread_local bool is_taken_by_me; /* The handler itself may fail. */
    while (!is_taken_by_me && atomic_flag_test_and_set(&taken))
        pause(); /* The first thread ends the process. */
    is_taken_by_me = true;
    tc_error err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err.message, sizeof err.message, format, arguments);
    va_end(arguments);
    void (*handler)(const tc_error *) = abandon_handler;
    abandon_handler = NULL;
    if (handler) handler(&err);
    fprintf(stderr, "%s\n", err.message);
    _exit(2);
}
