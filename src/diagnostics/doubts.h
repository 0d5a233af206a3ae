/* What keeps a finding from being the whole truth: the records that it leaves unchecked, and what
 * its recorder is known to get wrong. */
#ifndef TC_DIAGNOSTICS_DOUBTS_H
#define TC_DIAGNOSTICS_DOUBTS_H

#include "diagnostics/draft.h"

/* The rule that answers for the records with this excuse. */
const tc_rule *tc_rule_behind(tc_excuse excuse);

/* Examples of the unchecked records, on worker 0. Every worker calls this, and frees the result. */
tc_tallies tc_gather_unchecked(tc_facts *facts, uint32_t examples);

/* Once the rule has worded the finding. */
void tc_add_doubts(tc_draft *draft, const tc_tallies *unchecked, uint32_t examples);

/* For a rule's `describe`: the finding stands for something that could not be checked. */
static inline void tc_leave_incomplete(tc_draft *draft) {
    tc_set_detail(draft, "incomplete", json_true());
}

static inline bool tc_leaves_incomplete(const tc_finding *finding) {
    return json_is_true(json_object_get(finding->details, "incomplete"));
}

#endif
