/* Pairs a channel in order, around the records that lengths, times or gaps show to be missing, and
 * marks the pairs that this leaves in doubt. */
#ifndef TC_MATCH_RECOVERY_ALIGNMENT_H
#define TC_MATCH_RECOVERY_ALIGNMENT_H

#include "match/recovery/excuses.h"
#include "match/recovery/proposal.h"

/* One per thread. */
typedef struct {
    tc_excuses *excuses;
    tc_proposal proposal; /* Scratch space. */
} tc_aligner;

void tc_align(tc_aligner *aligner, tc_channel channel, tc_basis basis);

/* Where one thread's recording ends, the others' later records have unknown places among its own.
 * Leaves those unchecked, unless the channel shows that it lacks nothing, and returns the rest. */
tc_channel tc_set_aside_unplaced(tc_excuses *excuses, tc_channel channel);

#endif
