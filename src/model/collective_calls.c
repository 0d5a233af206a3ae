#include "model/collective_calls.h"

const char *tc_collective_name(uint32_t tag) {
    static const char *const names[TC_COLLECTIVE_COUNT] = {
        [TC_COLLECTIVE_BARRIER] = "barrier",
        [TC_COLLECTIVE_BCAST] = "broadcast",
        [TC_COLLECTIVE_GATHER] = "gather",
        [TC_COLLECTIVE_GATHERV] = "gatherv",
        [TC_COLLECTIVE_SCATTER] = "scatter",
        [TC_COLLECTIVE_SCATTERV] = "scatterv",
        [TC_COLLECTIVE_ALLGATHER] = "allgather",
        [TC_COLLECTIVE_ALLGATHERV] = "allgatherv",
        [TC_COLLECTIVE_ALLTOALL] = "alltoall",
        [TC_COLLECTIVE_ALLTOALLV] = "alltoallv",
        [TC_COLLECTIVE_ALLTOALLW] = "alltoallw",
        [TC_COLLECTIVE_ALLREDUCE] = "allreduce",
        [TC_COLLECTIVE_REDUCE] = "reduce",
        [TC_COLLECTIVE_REDUCE_SCATTER] = "reduce-scatter",
        [TC_COLLECTIVE_SCAN] = "scan",
        [TC_COLLECTIVE_EXSCAN] = "exscan",
        [TC_COLLECTIVE_REDUCE_SCATTER_BLOCK] = "reduce-scatter-block",
        [TC_COLLECTIVE_CREATE_HANDLE] = "handle creation",
        [TC_COLLECTIVE_DESTROY_HANDLE] = "handle release",
        [TC_COLLECTIVE_ALLOCATE] = "allocation",
        [TC_COLLECTIVE_DEALLOCATE] = "deallocation",
        [TC_COLLECTIVE_CREATE_AND_ALLOCATE] = "window allocation",
        [TC_COLLECTIVE_DESTROY_AND_DEALLOCATE] = "window deallocation",
        [TC_COLLECTIVE_UNKNOWN] = "unknown collective",
        [TC_COLLECTIVE_NEIGHBOURHOOD] = "neighbourhood exchange",
    };
    return names[tc_collective_of(tag)];
}
