/* Answers "may I set mpi_assert_allow_overtaking?" for the communicators that only an option says
 * have it. */
#ifndef TC_DIAGNOSTICS_HINT_ANSWERS_H
#define TC_DIAGNOSTICS_HINT_ANSWERS_H

#include "diagnostics/facts.h"
#include "diagnostics/report.h"

/* Every worker calls this, once the report knows whether it is complete. */
void tc_answer_for_hints(const tc_facts *facts, tc_report *report);

#endif
