/* What a user can choose about a check, apart from where its results go. */
#ifndef TC_CHECK_SETTINGS_H
#define TC_CHECK_SETTINGS_H

#include "diagnostics/gate.h"

enum { TC_EXIT_ERROR = 2 };

/* What the user says of a communicator, in place of the program. */
typedef struct {
    const char *option; /* For messages. */
    const char *comm;   /* A name, an id or "all". */
    uint64_t assertion;
} tc_declaration;

typedef struct {
    TC_ARRAY(tc_declaration) declarations;
    double clock_tolerance; /* In seconds. */

    tc_gate gate;
    const char *baseline_path; /* May be NULL. */

    TC_ARRAY(tc_label) labels;
    const char *source_root; /* May be NULL, and does not end in a slash. */
    uint32_t examples;
    bool per_rank, waits, needs_pictures;

    uint32_t threads; /* 0 for what OpenMP gives. */
} tc_check_settings;

static inline tc_check_settings tc_default_settings(void) {
    return (tc_check_settings){
        .clock_tolerance = 1e-3, .gate = {.fail_on = TC_ERROR}, .examples = 3};
}

static inline void tc_settings_free(tc_check_settings *settings) {
    TC_RELEASE(settings->declarations);
    TC_RELEASE(settings->gate.levels);
    TC_RELEASE(settings->labels);
}

#endif
