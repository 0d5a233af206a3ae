/* The HTML report: a fixed page, and the data from which its script draws. page/data.d.ts describes
 * that data. */
#ifndef TC_DIAGNOSTICS_WRITERS_HTML_H
#define TC_DIAGNOSTICS_WRITERS_HTML_H

#include "diagnostics/pictures/pictures.h"
#include "diagnostics/writers/formats.h"

/* Needs `report->pictures`, unless the verdict is `error`. */
tc_writer tc_write_html;

/* The matrix, the clocks and the ranks' times. Their size is bounded at any number of ranks. */
json_t *tc_json_of_charts(const tc_report *report);

/* A finding with its timeline. Its texts are not yet shortened. */
json_t *tc_json_of_timeline(const tc_trace *trace, const tc_timeline *timeline);

#endif
