/* Groups collective records into instances: the n-th call of every member on one communicator or
 * window. Instances come in blocks, which are spread over the workers. */
#ifndef TC_MATCH_COLLECTIVES_COLLECTIVES_H
#define TC_MATCH_COLLECTIVES_COLLECTIVES_H

#include "model/collective_calls.h"
#include "reader/trace.h"

/* Instance k of a block is record k of each member's run. */
typedef struct {
    uint32_t id; /* The same at any number of workers. */
    uint32_t comm, first, count;
    const tc_run *members;   /* By process. An intercommunicator's first group comes first. */
    const uint32_t *by_rank; /* The members in rank order, or NULL where they are in it. */
    uint32_t member_count, first_group_size;
    bool is_inter, is_mpi_window;
    bool is_certain; /* No disagreement may have shifted the members against each other. */
} tc_block;

static TC_INLINE tc_record tc_call_of(const tc_block *block, uint32_t member, uint32_t k) {
    return tc_run_at(&block->members[member], k);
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
    uint64_t excuses;            /* Bits by tc_excuse: what kept some calls from being compared. */
    bool has_disputes;
    tc_runs runs;
    tc_arena arena;
} tc_collectives;

/* Borrows the records of `trace`, which must outlive `*collectives`. */
void tc_match_collectives(const tc_trace *trace, tc_collectives *collectives);
void tc_collectives_free(tc_collectives *collectives);

#endif
