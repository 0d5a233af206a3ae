/* Pairs where MPI guarantees no order: by contents or length, and the rest as they complete. */
#ifndef TC_MATCH_MESSAGES_UNORDERED_H
#define TC_MATCH_MESSAGES_UNORDERED_H

#include "match/messages/chains.h"
#include "match/messages/partition.h"
#include "match/recovery/alignment.h"

typedef struct {
    tc_aligner *aligner;
    tc_chain_list *chains;
    tc_partition lengths; /* Scratch space. */
} tc_length_matcher;

/* What may reorder messages of one length. */
typedef enum { TC_NOTHING_REORDERS, TC_OVERTAKING_REORDERS, TC_THREADS_REORDER } tc_reordering;

/* Where lengths tell nothing and overtaking reorders, the channel's one chain also gets `purpose`.
 * Returns whether there is such a chain. */
bool tc_match_by_length(tc_length_matcher *matcher, const tc_channel *channel,
                        tc_reordering reordering, uint8_t purpose);

/* For a channel on which calls of different threads overlap. */
void tc_match_races(tc_length_matcher *matcher, const tc_channel *channel);

#endif
