/* Groups collective records into instances: the n-th call of every member on one communicator or
 * window. Instances come in blocks, which are spread over the workers. */
#ifndef TC_MATCH_COLLECTIVES_COLLECTIVES_H
#define TC_MATCH_COLLECTIVES_COLLECTIVES_H

#include "reader/collective_calls.h"
#include "reader/trace.h"

/* Instance k of a block is record k of each member's run. */
typedef struct {
    uint32_t id; /* The same at any number of workers. */
    uint32_t comm, first, count;
    const tc_run *members;   /* By process. An intercommunicator's first group comes first. */
    const uint32_t *by_rank; /* The members in rank order, or NULL where they are in it. */
    uint32_t member_count, first_group_size;
    bool is_inter;
    bool is_certain; /* No disagreement may have shifted the members against each other. */
} tc_block;

/* The members in [begin, end) may depend on those in [giver_begin, giver_end). */
typedef struct {
    uint32_t begin, end, giver_begin, giver_end;
} tc_side;

static inline uint32_t tc_side_count(const tc_block *block) {
    return block->is_inter ? 2 : 1;
}

static inline tc_side tc_side_of(const tc_block *block, uint32_t side) {
    const uint32_t split = block->first_group_size, all = block->member_count;
    if (!block->is_inter) return (tc_side){0, all, 0, all};
    return side ? (tc_side){split, all, 0, split} : (tc_side){0, split, split, all};
}

/* In a scan each member depends on the lower ranks, so its members go by rank. */
static inline bool tc_is_prefix(const tc_block *block, uint32_t k) {
    return !block->is_inter && tc_collective_pattern(block->members->records[k].tag) == TC_PREFIX;
}

static inline const tc_run *tc_member_of(const tc_block *block, uint32_t index, bool by_rank) {
    return &block->members[by_rank && block->by_rank ? block->by_rank[index] : index];
}

typedef enum { TC_OTHER_COUNT, TC_OTHER_OPERATION, TC_OTHER_ROOT, TC_SHIFT_BEGINS } tc_dispute;

typedef struct {
    uint32_t comm, number; /* The first call is number 0. */
    tc_dispute dispute;
    uint32_t path; /* Of the call at which the fault lies. */
    uint32_t operations;
    uint32_t odd_total, usual_total; /* For TC_OTHER_COUNT. */
    uint32_t odd_count;
    size_t first_odd;    /* In `odd_ranks`. */
    tc_event odd, usual; /* Either is TC_NO_EVENT where that side made no such call. */
} tc_disagreement;

typedef TC_ARRAY(tc_disagreement) tc_disagreements;

typedef struct {
    TC_ARRAY(tc_block) blocks;
    tc_disagreements disagreements; /* On worker 0. */
    tc_indices odd_ranks;
    tc_indices untraced_members; /* On worker 0. */
    uint64_t excuses;            /* Bits by tc_fate: what kept some calls from being compared. */
    bool has_disputes;
    tc_runs runs;
    tc_arena arena;
} tc_collectives;

/* Borrows the records of `trace`, which must outlive `*collectives`. */
void tc_match_collectives(const tc_trace *trace, tc_collectives *collectives);
void tc_collectives_free(tc_collectives *collectives);

#endif
