/* An earlier JSON report, whose findings no longer fail the gate. */
#ifndef TC_DIAGNOSTICS_BASELINE_H
#define TC_DIAGNOSTICS_BASELINE_H

#include "base/error.h"
#include "diagnostics/report.h"

/* A fingerprint by which an old finding is known. */
typedef struct {
    char fingerprint[17];
    size_t finding;
} tc_baseline_key;

typedef struct {
    const char *path;
    TC_ARRAY(tc_old_finding) findings;
    TC_ARRAY(tc_baseline_key) keys; /* By fingerprint. */
    uint64_t incomplete_rules;
    tc_arena arena;
} tc_baseline;

/* Free `*baseline` in either case. */
tc_status tc_baseline_read(const char *path, tc_baseline *baseline, tc_error *err);
void tc_baseline_free(tc_baseline *baseline);

/* Marks the findings that are no worse than they were, and lists those that are gone. */
void tc_apply_baseline(const tc_baseline *baseline, tc_report *report);

#endif
