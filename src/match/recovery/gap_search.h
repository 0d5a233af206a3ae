/* The walk guesses how many records each gap hides, and a wrong guess must not become a finding. If
 * a message next to a gap looks faulty, this tries the other ways in which the gaps could have
 * hidden messages. */
#ifndef TC_MATCH_RECOVERY_GAP_SEARCH_H
#define TC_MATCH_RECOVERY_GAP_SEARCH_H

#include "match/recovery/proposal.h"

/* Replaces the proposal, if it has a fault and another has none. `uncertain` is what
 * tc_uncertain_receives gives. Returns whether the pairs are a guess. */
bool tc_search_around_gaps(const tc_channel *channel, const tc_indices *uncertain,
                           tc_proposal *proposal);

#endif
