/* Groups collective records into instances: the n-th call of every member on one communicator or
 * window. Instances come in blocks, which are spread over the workers. */
#ifndef TC_MATCH_COLLECTIVES_COLLECTIVES_H
#define TC_MATCH_COLLECTIVES_COLLECTIVES_H

#include "model/collective_calls.h"
#include "reader/trace.h"

/* Instance k of a block is record k of each member's run. A run may reach past `count`. */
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

typedef enum {
    TC_OTHER_COUNT,
    TC_OTHER_OPERATION,
    TC_OTHER_ROOT,
    TC_SHIFT_BEGINS,
    /* With the rest, the members' calls still line up. */
    TC_OTHER_SIZE,
    TC_OTHER_TYPE,
    TC_OTHER_REDUCTION,
    TC_SWAPPED,
} tc_dispute;

typedef enum { TC_SENDS, TC_RECEIVES } tc_direction;

/* One side of a call, as far as it differs. */
typedef struct {
    tc_direction direction;
    uint32_t context;
    uint64_t bytes;
    char element[32]; /* The predefined type at the first byte where the types differ. */
} tc_argument;

/* What two sizes that differ stand for. */
typedef enum {
    TC_FOR_EACH_PEER,
    TC_FOR_ONE_PEER,
    TC_FOR_ALL_PEERS,
    TC_FOR_ALL_MEMBERS
} tc_size_scope;

typedef struct {
    uint32_t comm, number; /* The first call is number 0. */
    tc_dispute dispute;
    tc_dispute filed_under; /* That of the disagreement that it follows from, or its own. */
    bool
        is_among_some; /* Other members lack the call, so it may be one of many that are shifted. */
    uint32_t path;     /* Of the call at which the fault lies. */
    uint32_t operations;
    uint32_t odd_total, usual_total; /* For TC_OTHER_COUNT. */
    uint32_t odd_count;
    size_t first_odd;    /* In `odd_ranks`. */
    tc_event odd, usual; /* Either is TC_NO_EVENT where that side made no such call. */
    tc_argument odd_argument, usual_argument;
    tc_size_scope sizes_are;
} tc_disagreement;

typedef TC_ARRAY(tc_disagreement) tc_disagreements;

/* Calls of one member that were compared with no others. */
typedef struct {
    tc_record first;
    uint32_t count;
    tc_excuse excuse;
} tc_uncompared;

typedef struct {
    TC_ARRAY(tc_block) blocks;
    tc_disagreements disagreements; /* On worker 0. */
    tc_indices odd_ranks;
    tc_indices untraced_members; /* On worker 0. */
    uint64_t excuses;            /* Bits by tc_excuse: what kept some calls from being compared. */
    TC_ARRAY(tc_uncompared) uncompared; /* Of the own processes. */
    bool has_disputes;                  /* The calls on some communicator may not line up. */
    tc_runs runs;
    tc_arena arena;
} tc_collectives;

/* Borrows the records of `trace`, which must outlive `*collectives`. */
void tc_match_collectives(const tc_trace *trace, tc_collectives *collectives);
void tc_collectives_free(tc_collectives *collectives);

#endif
