/* Who depends on whom in each collective operation. Operations are OTF2_CollectiveOp values, and
 * may carry the bits of a collective record's tag. */
#ifndef TC_READER_COLLECTIVE_CALLS_H
#define TC_READER_COLLECTIVE_CALLS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TC_UNRELATED, /* MPI guarantees no order, as when two members may exchange no bytes. */
    TC_ALL_WAIT,
    TC_ALL_TO_ALL,
    TC_FROM_ROOT,
    TC_TO_ROOT,
    TC_PREFIX,
} tc_pattern;

tc_pattern tc_collective_pattern(uint32_t operation);
bool tc_collective_has_root(uint32_t operation);

/* A barrier or an all-to-all operation, in which waiting for the last member is lost time. */
bool tc_collective_gathers_all(uint32_t operation);

/* Such as "allreduce". */
const char *tc_collective_name(uint32_t operation);

#endif
