/* The steps of matching collectives: whole sequences first, then single instances. */
#ifndef TC_MATCH_COLLECTIVES_SEQUENCES_H
#define TC_MATCH_COLLECTIVES_SEQUENCES_H

#include "match/collectives/collectives.h"

/* How far one communicator's members can be compared. */
typedef struct {
    uint32_t comm;
    uint32_t whole;       /* The instances that every traced member has. */
    uint32_t limit;       /* Calls past this many are not compared, since some may be unrecorded. */
    uint32_t usual_total; /* Within the limit. */
    uint32_t block_size, first_block;
    bool all_agree, is_uneven;
    bool may_be_shifted; /* The members agree, but their gaps may hide different calls. */
} tc_judgement;

typedef TC_ARRAY(tc_judgement) tc_judgements;

/* Gives every worker the judgement of each communicator that has a collective, by communicator. */
void tc_judge_sequences(const tc_trace *trace, tc_collectives *collectives,
                        tc_judgements *judgements);

/* The most frequent of the values, leaving out TC_NONE. A tie goes to the one that comes first. */
uint32_t tc_majority(const uint32_t *values, size_t count);

/* Adds the block's disagreements to `found`, with their odd ranks in the same order. */
void tc_compare_instances(const tc_block *block, const tc_judgement *judgement,
                          tc_disagreements *found, tc_indices *odd_ranks);

/* Brings all disagreements to worker 0, and leaves one for each fault. */
void tc_settle_disagreements(tc_collectives *collectives);

#endif
