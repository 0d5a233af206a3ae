/* One way to pair a channel in order. It is only a proposal: no result is written yet. */
#ifndef TC_MATCH_RECOVERY_PROPOSAL_H
#define TC_MATCH_RECOVERY_PROPOSAL_H

#include "match/connection.h"

typedef struct {
    TC_ARRAY(uint8_t) sends, receives; /* The tc_outcome of each. */
    tc_indices partners; /* By paired receive: the index of its send in the channel. */
} tc_proposal;

static inline void tc_proposal_free(tc_proposal *proposal) {
    TC_RELEASE(proposal->sends);
    TC_RELEASE(proposal->receives);
    TC_RELEASE(proposal->partners);
}

#endif
