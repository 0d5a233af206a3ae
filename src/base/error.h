/* The two ways to fail: return a status, or abandon the run when a limit is passed. */
#ifndef TC_BASE_ERROR_H
#define TC_BASE_ERROR_H

#define TC_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef enum { TC_OK, TC_BAD_USAGE, TC_BAD_INPUT, TC_BAD_OUTPUT } tc_status;

typedef struct {
    char message[4096];
} tc_error;

/* Records the cause and returns `status`. */
tc_status tc_fail(tc_error *err, tc_status status, const char *format, ...) TC_PRINTF(3, 4);

/* Puts context and a colon before the recorded cause, and returns `status`. */
tc_status tc_error_wrap(tc_error *err, tc_status status, const char *format, ...) TC_PRINTF(3, 4);

/* Ends the run from any depth and any thread. Running out of memory or past a limit leaves nothing
 * to recover, so no caller has to pass it up. */
_Noreturn void tc_abandon(const char *format, ...) TC_PRINTF(1, 2);

/* `handler` is called once, by one thread, and must not return. If it can fail in turn, it sets
 * another handler first. */
void tc_on_abandon(void (*handler)(const tc_error *err));

#endif
