/* The JSON report, and the pieces of it that other formats share. */
#ifndef TC_DIAGNOSTICS_WRITERS_JSON_H
#define TC_DIAGNOSTICS_WRITERS_JSON_H

#include "diagnostics/report.h"

#include <stdio.h>

json_t *tc_json_of_finding(const tc_finding *finding);
json_t *tc_json_of_report(const tc_report *report);

/* The ids in a set of rules. */
json_t *tc_json_of_rules(uint64_t rules);

/* A count. One that JSON's integers cannot hold, as a junk length may be, becomes a real. */
json_t *tc_json_count(uint64_t count);

/* Writes the value, indented, with a final newline, and releases it. */
void tc_dump_json(FILE *out, json_t *value);

#endif
