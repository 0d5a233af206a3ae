/* Applies the user's levels and baseline to the findings, and gives the verdict. */
#ifndef TC_DIAGNOSTICS_GATE_H
#define TC_DIAGNOSTICS_GATE_H

#include "diagnostics/baseline.h"

typedef struct {
    const char *name; /* A rule, a family or a blame. */
    tc_severity severity;
} tc_level;

typedef struct {
    TC_ARRAY(tc_level) levels;   /* The last that applies wins. */
    tc_severity fail_on;         /* TC_OFF for never. */
    uint64_t allowed_incomplete; /* A set of rules. */
} tc_gate;

/* Also sorts the findings and counts them. `baseline` may be NULL, and must outlive the report. */
void tc_apply_gate(const tc_gate *gate, const tc_baseline *baseline, tc_report *report);

#endif
