/* MPI's collective operations. A collective record's tag is one of them, with the bits below. */
#ifndef TC_MODEL_COLLECTIVE_CALLS_H
#define TC_MODEL_COLLECTIVE_CALLS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TC_COLLECTIVE_BARRIER,
    TC_COLLECTIVE_BCAST,
    TC_COLLECTIVE_GATHER,
    TC_COLLECTIVE_GATHERV,
    TC_COLLECTIVE_SCATTER,
    TC_COLLECTIVE_SCATTERV,
    TC_COLLECTIVE_ALLGATHER,
    TC_COLLECTIVE_ALLGATHERV,
    TC_COLLECTIVE_ALLTOALL,
    TC_COLLECTIVE_ALLTOALLV,
    TC_COLLECTIVE_ALLTOALLW,
    TC_COLLECTIVE_ALLREDUCE,
    TC_COLLECTIVE_REDUCE,
    TC_COLLECTIVE_REDUCE_SCATTER,
    TC_COLLECTIVE_SCAN,
    TC_COLLECTIVE_EXSCAN,
    TC_COLLECTIVE_REDUCE_SCATTER_BLOCK,
    TC_COLLECTIVE_CREATE_HANDLE,
    TC_COLLECTIVE_DESTROY_HANDLE,
    TC_COLLECTIVE_ALLOCATE,
    TC_COLLECTIVE_DEALLOCATE,
    TC_COLLECTIVE_CREATE_AND_ALLOCATE,
    TC_COLLECTIVE_DESTROY_AND_DEALLOCATE,
    TC_COLLECTIVE_UNKNOWN,
    TC_COLLECTIVE_NEIGHBOURHOOD,
    TC_COLLECTIVE_COUNT,
} tc_collective;

enum { TC_NONBLOCKING = 1 << 8, TC_AMONG_NEIGHBOURS = 1 << 9 };

static inline tc_collective tc_collective_of(uint32_t tag) {
    if (tag & TC_AMONG_NEIGHBOURS) return TC_COLLECTIVE_NEIGHBOURHOOD;
    tag &= ~(uint32_t)TC_NONBLOCKING;
    return tag < TC_COLLECTIVE_UNKNOWN ? (tc_collective)tag : TC_COLLECTIVE_UNKNOWN;
}

static inline bool tc_collective_has_root(uint32_t tag) {
    const tc_collective operation = tc_collective_of(tag);
    return (operation >= TC_COLLECTIVE_BCAST && operation <= TC_COLLECTIVE_SCATTERV) ||
           operation == TC_COLLECTIVE_REDUCE;
}

/* Such as "allreduce". */
const char *tc_collective_name(uint32_t tag);

#endif
