#include "reader/collective_calls.h"

#include "reader/record.h"

#include <otf2/otf2.h>

typedef struct {
    const char *name;
    tc_pattern pattern;
    bool has_root, gathers_all;
} collective;

static const collective collectives[] = {
    [OTF2_COLLECTIVE_OP_BARRIER] = {"barrier", TC_ALL_WAIT, .gathers_all = true},
    [OTF2_COLLECTIVE_OP_BCAST] = {"broadcast", TC_FROM_ROOT, .has_root = true},
    [OTF2_COLLECTIVE_OP_GATHER] = {"gather", TC_TO_ROOT, .has_root = true},
    [OTF2_COLLECTIVE_OP_GATHERV] = {"gatherv", .has_root = true},
    [OTF2_COLLECTIVE_OP_SCATTER] = {"scatter", TC_FROM_ROOT, .has_root = true},
    [OTF2_COLLECTIVE_OP_SCATTERV] = {"scatterv", .has_root = true},
    [OTF2_COLLECTIVE_OP_ALLGATHER] = {"allgather", TC_ALL_TO_ALL, .gathers_all = true},
    [OTF2_COLLECTIVE_OP_ALLGATHERV] = {"allgatherv", .gathers_all = true},
    [OTF2_COLLECTIVE_OP_ALLTOALL] = {"alltoall", TC_ALL_TO_ALL, .gathers_all = true},
    [OTF2_COLLECTIVE_OP_ALLTOALLV] = {"alltoallv", .gathers_all = true},
    [OTF2_COLLECTIVE_OP_ALLTOALLW] = {"alltoallw", .gathers_all = true},
    [OTF2_COLLECTIVE_OP_ALLREDUCE] = {"allreduce", TC_ALL_TO_ALL, .gathers_all = true},
    [OTF2_COLLECTIVE_OP_REDUCE] = {"reduce", TC_TO_ROOT, .has_root = true},
    [OTF2_COLLECTIVE_OP_REDUCE_SCATTER] = {"reduce-scatter", .gathers_all = true},
    [OTF2_COLLECTIVE_OP_SCAN] = {"scan", .pattern = TC_PREFIX},
    [OTF2_COLLECTIVE_OP_EXSCAN] = {"exscan", .pattern = TC_PREFIX},
    [OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK] = {"reduce-scatter-block", .gathers_all = true},
    [OTF2_COLLECTIVE_OP_CREATE_HANDLE] = {.name = "handle creation"},
    [OTF2_COLLECTIVE_OP_DESTROY_HANDLE] = {.name = "handle release"},
    [OTF2_COLLECTIVE_OP_ALLOCATE] = {.name = "allocation"},
    [OTF2_COLLECTIVE_OP_DEALLOCATE] = {.name = "deallocation"},
    [OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE] = {.name = "window allocation"},
    [OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE] = {.name = "window deallocation"},
};

static const collective *find(uint32_t operation) {
    static const collective unknown = {.name = "unknown collective"};
    static const collective neighbourhood = {.name = "neighbourhood exchange"};
    if (operation & TC_AMONG_NEIGHBOURS) return &neighbourhood;
    operation &= ~(uint32_t)TC_NONBLOCKING;
    return operation < TC_LENGTH(collectives) ? &collectives[operation] : &unknown;
}

tc_pattern tc_collective_pattern(uint32_t operation) {
    return find(operation)->pattern;
}

bool tc_collective_has_root(uint32_t operation) {
    return find(operation)->has_root;
}

bool tc_collective_gathers_all(uint32_t operation) {
    return find(operation)->gathers_all;
}

const char *tc_collective_name(uint32_t operation) {
    return find(operation)->name;
}
