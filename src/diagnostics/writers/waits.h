/* The parts of each format that say where the time is lost. */
#ifndef TC_DIAGNOSTICS_WRITERS_WAITS_H
#define TC_DIAGNOSTICS_WRITERS_WAITS_H

#include "diagnostics/time_report.h"

#include <stdio.h>

/* The overview's lines on time. They write nothing where there is nothing to say. */
void tc_write_time_summary(FILE *out, const tc_report *report);

/* The tables of --waits. The report must have them. */
void tc_write_wait_tables(FILE *out, const tc_report *report, bool is_verbose);

/* Adds them to the JSON report. */
void tc_add_waits_to_json(json_t *root, const tc_wait_report *waits);

/* Their largest rows, for the HTML page. JSON's null without --waits. */
json_t *tc_json_of_waits_chart(const tc_report *report);

#endif
