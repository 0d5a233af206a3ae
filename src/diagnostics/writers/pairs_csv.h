/* Every pair as CSV, by send location and event. */
#ifndef TC_DIAGNOSTICS_WRITERS_PAIRS_CSV_H
#define TC_DIAGNOSTICS_WRITERS_PAIRS_CSV_H

#include "diagnostics/facts.h"

#include <stdio.h>

/* Every worker calls this. Only worker 0 has `out`, and it gets the pairs a batch at a time. */
void tc_write_pairs(FILE *out, const tc_facts *facts);

#endif
