/* The output formats. A writer needs nothing but the report, and also writes a report whose verdict
 * is `error`. It leaves I/O errors in the stream, for the caller to find. */
#ifndef TC_DIAGNOSTICS_WRITERS_FORMATS_H
#define TC_DIAGNOSTICS_WRITERS_FORMATS_H

#include "diagnostics/report.h"

#include <stdio.h>

typedef struct {
    bool color, verbose;
} tc_style;

typedef void tc_writer(FILE *out, const tc_report *report, tc_style style);

typedef struct {
    const char *name;
    tc_writer *write;
    bool needs_pictures; /* See tc_collect_pictures. */
} tc_output_format;

extern const tc_output_format tc_formats[];
extern const size_t tc_format_count;

/* NULL when there is none. */
const tc_output_format *tc_format_named(const char *name);

tc_writer tc_write_json, tc_write_text;
tc_writer tc_write_sarif, tc_write_junit, tc_write_codequality, tc_write_prometheus;

/* The three totals and a line for each of the first findings, when the report goes elsewhere. */
tc_writer tc_write_brief;

#endif
