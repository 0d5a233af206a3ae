/* For the rules that report remarks. */
#ifndef TC_DIAGNOSTICS_REMARK_TALLY_H
#define TC_DIAGNOSTICS_REMARK_TALLY_H

#include "diagnostics/tally.h"

/* Calls `visit`, in parallel, for each remark of the events with this name. */
typedef void tc_remark_visitor(tc_tallies *tallies, const tc_activity *activity,
                               const tc_remark *remark);
void tc_tally_remarks(tc_tallies *tallies, tc_name name, tc_remark_visitor *visit);

/* The place of the string with index `string` among `words`, or `count` if it is none of them. */
uint32_t tc_word_number(const tc_definitions *definitions, uint64_t string,
                        const char *const *words, size_t count);

#endif
