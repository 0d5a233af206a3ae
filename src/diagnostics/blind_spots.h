/* The rules that an incomplete check could not apply in full. Their silence proves nothing. */
#ifndef TC_DIAGNOSTICS_BLIND_SPOTS_H
#define TC_DIAGNOSTICS_BLIND_SPOTS_H

#include "diagnostics/report.h"

/* The report's incomplete rules that may hide a finding of `rule`. Each hides its own. */
uint64_t tc_hidden_by(const tc_report *report, const tc_rule *rule);

/* Whether the rule was on, applies to this trace, and saw all that it needs. */
bool tc_was_checked(const tc_report *report, const tc_rule *rule);

#endif
