/* What the formats for CI services share. The strings live in the arena. */
#ifndef TC_DIAGNOSTICS_WRITERS_ALERTS_H
#define TC_DIAGNOSTICS_WRITERS_ALERTS_H

#include "diagnostics/report.h"

/* Stands in for the findings of a run whose verdict is `error`. It is not in tc_rules. */
extern const tc_rule tc_rule_not_checked;

#define TC_NOT_APPLICABLE "not applicable, since this trace cannot hold the evidence"

typedef struct {
    const char *path;
    uint32_t line;
} tc_source_line;

/* The example's source, or else the archive's first line: the services drop an alert that has no
 * place. `example` may be NULL. */
tc_source_line tc_source_line_of(tc_arena *arena, const tc_report *report,
                                 const tc_example *example);

typedef struct {
    const tc_finding *finding;
    const char *id; /* The fingerprint, numbered where several findings share it. */
} tc_alert;

/* What is new comes first. A run that ended in an error has one alert, since a service takes an
 * empty list to mean that all is well. */
const tc_alert *tc_alerts_of(tc_arena *arena, const tc_report *report, size_t *count);

/* What, where if the alert's line is not the call's, why and what to do, as printable text on one
 * line. */
const char *tc_prose_of(tc_arena *arena, const tc_finding *finding);

/* "rank 2, event 19: MPI_Send to rank 0, tag 42, 24 bytes at a.c:7, in `f` (has no receive)",
 * printable. */
const char *tc_step_phrase(tc_arena *arena, const tc_example *step);

/* "ranks=4,test=halo", in the order of the keys, or "". */
const char *tc_labels_phrase(tc_arena *arena, const tc_report *report);

/* The labels in the order of their keys, so that the order of the options does not matter. */
tc_label *tc_sorted_labels(tc_arena *arena, const tc_report *report);

#endif
