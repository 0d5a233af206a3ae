/* The steps of matching collectives: whole sequences first, then single instances. */
#ifndef TC_MATCH_COLLECTIVES_SEQUENCES_H
#define TC_MATCH_COLLECTIVES_SEQUENCES_H

#include "match/collectives/instance.h"
#include "match/unseen.h"

/* How far one communicator's members can be compared. A member's calls are sure up to the first
 * that may follow an unrecorded one. */
typedef struct {
    uint32_t comm;
    uint32_t whole;       /* The instances that every traced member has. */
    uint32_t limit;       /* The fewest sure calls of a member that may lack some, or TC_NONE. */
    uint32_t reach;       /* The instances that are looked at. Past `whole`, some lack them. */
    uint32_t usual_total; /* Within the limit. */
    uint32_t block_size, first_block;
    tc_excuse excuse; /* For the limit. */
    bool all_agree, is_uneven;
    bool may_be_shifted; /* The members agree, but their gaps may hide different calls. */
    bool counts_unseen;  /* Calls with no record may be among this communicator's. */
} tc_judgement;

typedef TC_ARRAY(tc_judgement) tc_judgements;

/* Gives every worker the judgement of each communicator that has a collective, by communicator.
 * `runs` has those of the own processes, by process. */
void tc_judge_sequences(const tc_trace *trace, const tc_unseen *unseen, const tc_runs *runs,
                        tc_collectives *collectives, tc_judgements *judgements);

/* How many of the member's calls are compared. */
uint32_t tc_compared_calls(const tc_trace *trace, const tc_unseen *unseen,
                           const tc_judgement *judgement, const tc_run *run);

/* One per thread. */
typedef struct {
    const tc_trace *trace;
    const tc_surroundings *surroundings;
    tc_disagreements found;
    tc_indices odd_ranks; /* In the same order. */
    uint64_t excuses;
    tc_signature_cache signatures;
    tc_map agreed; /* Hashes of the arguments that were found to agree. */
} tc_comparer;

void tc_compare_instances(tc_comparer *comparer, const tc_block *block,
                          const tc_judgement *judgement);
void tc_comparer_free(tc_comparer *comparer);

/* Brings all disagreements to worker 0, and leaves one for each fault. */
void tc_settle_disagreements(tc_collectives *collectives);

#endif
