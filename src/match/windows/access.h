/* A one-sided transfer, as its origin tells its target of it. */
#ifndef TC_MATCH_WINDOWS_ACCESS_H
#define TC_MATCH_WINDOWS_ACCESS_H

#include "match/windows/faults.h"
#include "reader/trace.h"

typedef enum { TC_READS, TC_WRITES, TC_READS_ATOMICALLY, TC_WRITES_ATOMICALLY } tc_access_mode;
enum { TC_ACCESS_MODES = TC_WRITES_ATOMICALLY + 1 };

/* The kind of its epoch, which says what `epoch` counts. */
typedef enum {
    TC_IN_NO_EPOCH,
    TC_BY_FENCE, /* The window's fences. */
    TC_BY_START, /* The origin's calls of MPI_Win_start that name this target. */
    TC_BY_POST,  /* The target's calls of MPI_Win_post. Only the target can tell that. */
    TC_BY_LOCK,  /* Anything that differs after each flush. */
} tc_synchronization;

typedef struct {
    uint32_t key; /* Where it goes: first a worker, and there a process. */
    uint32_t origin, context, epoch;
    /* In a lock's epoch, its life in the origin's order of calls. Otherwise 0 and TC_NONE. */
    uint32_t issued, done;
    uint8_t mode, synchronization;
    int64_t displacement;
    uint64_t count; /* Of the target's datatype. */
    tc_event event;
} tc_access;

typedef TC_ARRAY(tc_access) tc_accesses;

/* An access that its target has placed in its window. */
typedef struct {
    const tc_access *access;
    const tc_layout *layout;

    tc_byte_range bounds;
} tc_placed_access;

/* The layout's run in the element that lies lowest. The others follow at tc_stride_of. */
static inline tc_byte_range tc_lowest_run(const tc_placed_access *placed, size_t run) {
    const int64_t shift = placed->bounds.begin - placed->layout->bounds.begin;
    return (tc_byte_range){placed->layout->runs[run].begin + shift,
                           placed->layout->runs[run].end + shift};
}

static inline int64_t tc_stride_of(const tc_placed_access *placed) {
    return TC_MAX(placed->layout->extent, -placed->layout->extent);
}

/* From then on, the trace may lack calls of the process that it did make. */
static inline uint64_t tc_recorded_until(const tc_trace *trace, uint32_t process) {
    return trace->processes.items[process].gap_count &&
                   tc_gaps_of(trace, process)->excuse != TC_EXCUSE_STOPPED
               ? tc_gaps_of(trace, process)->begin
               : TC_FOREVER;
}

#endif
