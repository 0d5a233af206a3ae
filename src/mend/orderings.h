/* What the pairs and collectives demand of the clocks: that one moment is not after another. */
#ifndef TC_MEND_ORDERINGS_H
#define TC_MEND_ORDERINGS_H

#include "mend/correction.h"

/* A clock below the number of processes is a process's. The others belong to the junctions: the
 * moments by which all who must have entered a collective have done so. */
typedef struct {
    uint64_t time, junction;
    uint32_t clock;
} tc_moment;

typedef struct {
    tc_moment before, after;
    bool is_given_up; /* It closes a cycle that no clocks resolve. */
} tc_ordering;

typedef TC_ARRAY(tc_ordering) tc_orderings;

/* By clock, then time. */
int tc_compare_moments(const void *a, const void *b);

/* Of the pairs and collectives on all workers. */
typedef struct {
    uint64_t doubtful; /* Those that are early, or may be after rounding. */
    int64_t worst;
    uint64_t fresh;   /* The orderings that were added. */
    bool is_complete; /* None within the margin was passed over. */
} tc_sample;

/* Cuts each inbox and block into stretches, and takes the few tightest messages, or the
 * tightest collective, from each, if they have less than `margin` ticks to spare. They join
 * `orderings` on worker 0, which stay sorted, so that the number of workers changes nothing. */
tc_sample tc_sample_orderings(const tc_facts *facts, const tc_correction *correction,
                              uint32_t stretches, int64_t margin, tc_orderings *orderings);

uint64_t tc_count_early(const tc_facts *facts, const tc_correction *correction);

#endif
