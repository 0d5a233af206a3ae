/* One fault gives one finding. What merely follows from it is dropped, above all what a run that
 * hangs or dies leaves open. */
#ifndef TC_DIAGNOSTICS_CONSEQUENCES_H
#define TC_DIAGNOSTICS_CONSEQUENCES_H

#include "diagnostics/facts.h"
#include "diagnostics/report.h"

/* Removes the findings that follow from how the run ended, and a failure that another finding
 * explains. Returns the rule because of which the run was cut short, or NULL if it was not. */
const tc_rule *tc_drop_consequences(const tc_facts *facts, tc_report *report);

#endif
