/* The pipeline, from an archive's path to its report. Every worker makes the same calls:
 *
 *     tc_check_open, then tc_check_run, then tc_check_free
 *
 * Between the first two a caller can refuse what the definitions show to be hopeless. */
#ifndef TC_CHECK_CHECK_H
#define TC_CHECK_CHECK_H

#include "base/progress.h"
#include "check/settings.h"
#include "diagnostics/facts.h"
#include "waits/results.h"

typedef struct {
    const tc_check_settings *settings;
    tc_baseline baseline;
    tc_facts facts;
    tc_wait_analysis waits; /* With --waits, as is the next. */
    bool clocks_disagree;
    tc_report report;                    /* Worker 0 gets the findings and the verdict. */
    void (*after_stage)(tc_stage stage); /* For measuring. May be set once the check is open. */
} tc_check;

/* Reads the baseline and the definitions. Borrows `settings`. Free `*check` in either case. */
tc_status tc_check_open(const char *archive, const tc_check_settings *settings, tc_check *check,
                        tc_error *err);

/* Reads the events, analyzes them, and fills in the report. Damage is a result, not a failure. */
void tc_check_run(tc_check *check);

/* In place of tc_check_run, for a caller that needs only `facts.trace`. */
void tc_check_read(tc_check *check);

void tc_check_free(tc_check *check);

/* The report of a check that could not be made. Borrows `settings` and `message`. */
tc_report tc_error_report(const char *archive, const tc_check_settings *settings,
                          const char *message);

#endif
