/* Walks both sides of a channel in order. A missing record shifts every later pair, so this steps
 * over a record wherever a gap, the lengths or the times show that its partner is missing. */
#ifndef TC_MATCH_RECOVERY_WALK_H
#define TC_MATCH_RECOVERY_WALK_H

#include "match/recovery/proposal.h"

typedef struct {
    uint32_t pairs, mismatches;
    bool is_reordered; /* The unequal pairs hold the same lengths on both sides. */
} tc_walk_result;

/* Proposes the likeliest pairs. */
tc_walk_result tc_walk_channel(const tc_channel *channel, tc_proposal *proposal);

#endif
