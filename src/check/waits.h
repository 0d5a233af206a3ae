/* The stage that --waits adds to a check. */
#ifndef TC_CHECK_WAITS_H
#define TC_CHECK_WAITS_H

#include "diagnostics/facts.h"
#include "waits/results.h"

/* Every worker calls this, after the timing. Where clocks drift, it corrects them as --mend would,
 * and measures the waiting anew. Returns false where the clocks still disagree. */
bool tc_explain_waits(tc_facts *facts, tc_wait_analysis *analysis);

#endif
