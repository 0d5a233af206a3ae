/* Runs every rule on the facts, and fills in the report up to its verdict. */
#ifndef TC_DIAGNOSTICS_DIAGNOSE_H
#define TC_DIAGNOSTICS_DIAGNOSE_H

#include "diagnostics/facts.h"
#include "diagnostics/report.h"

/* Every worker calls this, and worker 0 gets the findings. The report borrows names from `facts`,
 * to which it adds the calls that are stuck, and the damage and call paths of other workers.
 * `source_root` may be NULL, and does not end in a slash. */
void tc_diagnose(tc_facts *facts, uint32_t examples, const char *source_root, tc_report *report);

#endif
