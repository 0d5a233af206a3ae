/* Divides each thread's time into waits and work. */
#ifndef TC_WAITS_THREADS_H
#define TC_WAITS_THREADS_H

#include "timing/timing.h"
#include "waits/profiles.h"
#include "waits/sums.h"

/* Times are on the common clock. */
typedef struct {
    uint64_t begin, end; /* Its life, from MPI_Init to MPI_Finalize. */
    uint64_t wait_count;
    uint64_t calls_mpi;
} tc_thread;

typedef struct {
    uint32_t first_location;  /* The worker's own. */
    TC_ARRAY(tc_thread) list; /* By own location, as are the next two. */
    const tc_waiting **waits; /* They lie in the lists of the tc_timing. */
    tc_work *work;
    size_t own_count, place_count;
} tc_threads;

/* Every worker calls this. It adds the waits in probes to those of `timing`, sums all by their call
 * paths in `waited`, and uses up the trace's path logs. */
tc_threads tc_divide_threads(tc_trace *trace, const tc_pairs *pairs, tc_timing *timing,
                             const tc_clocks *clocks, uint64_t slack, tc_sums *waited);
void tc_threads_free(tc_threads *threads);

/* The first location of a worker's processes. The number of workers gives the end. */
static inline uint32_t tc_first_location_of(const tc_trace *trace, uint32_t worker) {
    const uint32_t process = trace->first_process[worker];
    return process < trace->processes.count
               ? trace->definitions.processes.items[process].first_location
               : (uint32_t)trace->locations.count;
}

#endif
