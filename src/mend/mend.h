/* Writes a copy of an archive that other tools can use: clocks corrected, range fitted, cut files
 * ended, findings marked. The original is only read. */
#ifndef TC_MEND_MEND_H
#define TC_MEND_MEND_H

#include "diagnostics/facts.h"
#include "diagnostics/report.h"

typedef struct {
    const char *label, *text;
} tc_mend_note;

/* What was done, for people. All text is valid UTF-8. */
typedef struct {
    const char *anchor_path;
    TC_ARRAY(tc_mend_note) remarks;
    tc_arena arena;
} tc_mending;

/* Refuses what would fail after the events are read. `trace` need only be open. */
tc_status tc_mend_prepare(const tc_trace *trace, const char *folder, tc_error *err);

/* `folder` appears whole or not at all. Every worker calls this. Worker 0 writes, and alone gets a
 * failure or remarks. Free `*mending` in either case. */
tc_status tc_mend(const tc_facts *facts, const tc_report *report, const char *folder,
                  tc_mending *mending, tc_error *err);
void tc_mending_free(tc_mending *mending);

#endif
