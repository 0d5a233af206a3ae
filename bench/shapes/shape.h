/* A shape is a made-up MPI program, given as what one thread does in one step. Each thread is
 * written whole before the next, so every step starts at a fixed time. */
#ifndef TC_BENCH_SHAPES_SHAPE_H
#define TC_BENCH_SHAPES_SHAPE_H

#include "builder_state.h"

enum { RANKS_PER_NODE = 16, MOST_THREADS = 8, STEP_TIME = 100 * TC_US };

typedef struct {
    tc_test_thread *thread;
    uint32_t rank, ranks, step, steps;
    uint32_t thread_index;
} place;

typedef struct {
    const char *name;
    void (*write_step)(const place *at);
    /* Optional. Communicators get the ids 1, 2, ... */
    void (*define)(tc_test_trace *trace, uint32_t ranks, uint32_t steps);
    uint32_t more_threads; /* Of each rank, beside its first. */
    int64_t lag_per_rank;  /* How far each rank's clock is behind the one before. */
    const char *creator;   /* Of the archive. Default: none. */
} bench_shape;

/* Each list ends with an entry that has no name. */
extern const bench_shape healthy_shapes[], faulty_shapes[], ordering_shapes[], wildcard_shapes[];

/* The parts that shapes are made of. Times count from the step's start. */

extern const tc_test_message plain;

uint32_t shifted(const place *at, int64_t by);
void advance_to(const place *at, uint64_t time);

/* Computes for up to 20 us, so that ranks wait for each other as real ones do. */
tc_test_thread *begin_step(const place *at);

void receive_until(const place *at, tc_test_message message, uint64_t end);
void collect_until(const place *at, const char *call, tc_test_collective collective, uint64_t end);
void allreduce_until(const place *at, uint32_t comm, uint64_t end);

/* Sends to the next rank, and receives from the one before. */
void shift(const place *at, bool sends_first, tc_test_message send, tc_test_message receive);

/* Begins a step, and trades messages with the ranks at three distances to either side, by 45 us.
 * `like` gives their communicator, and whether they are numbered. */
void exchange_at(const place *at, const int64_t distances[3], tc_test_message like);

/* The same with near ranks. */
void exchange_halo(const place *at, tc_test_message like);

#endif
