/* Programs and clocks with a fault in every step. */
#include "shape.h"

#include "details.h"

#include <math.h>

static void wrong_tags(const place *at) {
    shift(at, at->rank % 2 == 0, plain, (tc_test_message){.tag = 8, .bytes = plain.bytes});
}

static void wrong_lengths(const place *at) {
    const uint64_t junk = 2048 + tc_mix(at->step) % 4096;
    shift(at, at->rank % 2 == 0, plain, (tc_test_message){.tag = plain.tag, .bytes = junk});
}

static void deadlock(const place *at) {
    shift(at, true, plain, plain);
}

static void unreceived(const place *at) {
    tc_test_send(begin_step(at),
                 (tc_test_message){shifted(at, 1), plain.tag, .bytes = plain.bytes});
}

/* A pipeline, for clocks that each lag behind the one before. */
static void early(const place *at) {
    tc_test_thread *thread = begin_step(at);
    if (at->rank)
        receive_until(at, (tc_test_message){at->rank - 1, plain.tag, .bytes = plain.bytes},
                      30 * TC_US);
    if (at->rank + 1 < at->ranks)
        tc_test_send(thread, (tc_test_message){at->rank + 1, plain.tag, .bytes = plain.bytes});
}

/* Every rank sends to all, and only then receives from all. */
static void all_to_all(const place *at) {
    for (uint32_t k = 1; k < at->ranks; k++)
        tc_test_send(at->thread, (tc_test_message){shifted(at, k), plain.tag, .bytes = 8});
    for (uint32_t k = 1; k < at->ranks; k++)
        tc_test_recv(at->thread,
                     (tc_test_message){shifted(at, -(int64_t)k), plain.tag, .bytes = 8});
}

static void define_duplicates(tc_test_trace *trace, uint32_t ranks, uint32_t steps) {
    for (uint32_t step = 0; step < steps; step++)
        tc_test_comm(trace, "", ranks, NULL);
}

/* Each step duplicates the world, and leaves a message on the duplicate. */
static void duplicates(const place *at) {
    tc_test_thread *thread = begin_step(at);
    collect_until(at, "MPI_Comm_dup",
                  (tc_test_collective){OTF2_COLLECTIVE_OP_CREATE_HANDLE, .is_empty = true},
                  30 * TC_US);
    tc_test_send(thread,
                 (tc_test_message){shifted(at, 1), plain.tag, plain.bytes, .comm = 1 + at->step});
}

/* Each step is one call deeper, and leaves a message. */
static void recursion(const place *at) {
    tc_test_enter(at->thread, "refine");
    unreceived(at);
    for (uint32_t level = 0; at->step + 1 == at->steps && level < at->steps; level++)
        tc_test_leave(at->thread, "refine");
}

/* Each clock swings by 60 us at its own pace, so that no straight line corrects it. */
static void wobble(const place *at) {
    const uint64_t own = tc_mix(at->rank + 1);
    const double pace = 0.2 + 0.003 * (double)(own % 100), phase = (double)(own >> 48);
    at->thread->skew = (int64_t)(60 * TC_US * (1 + sin(phase + pace * at->step)));
    exchange_halo(at, plain);
    allreduce_until(at, TC_TEST_WORLD, 50 * TC_US);
}

/* After the last step, a third of the ranks send in a ring, a third wait for a message from anyone,
 * and the rest are in a barrier. */
static void hung(const place *at) {
    tc_test_thread *thread = at->thread;
    shift(at, at->rank % 2 == 0, plain, plain);
    if (at->step + 1 < at->steps) return;
    const uint32_t third = at->ranks / 3;
    tc_test_rank_property(thread, "mpi_ending", "timeout");
    if (at->rank < third) {
        tc_test_enter(thread, "MPI_Ssend");
        tc_test_put_send(thread, (tc_test_message){(at->rank + 1) % third, plain.tag, .bytes = 8});
        return;
    }
    const bool receives = at->rank < 2 * third;
    tc_test_enter(thread, receives ? "MPI_Recv" : "MPI_Barrier");
    tc_test_detail(thread, "mpi_communicator", "0");
    if (!receives) tc_test_detail(thread, "mpi_operation", "0");
    tc_test_event(thread, receives ? "mpi_open_receive" : "mpi_open_collective", "0");
}

const bench_shape faulty_shapes[] = {
    {"wrong-tags", .write_step = wrong_tags},
    {"wrong-lengths", .write_step = wrong_lengths},
    {"deadlock", .write_step = deadlock},
    {"unreceived", .write_step = unreceived},
    {"early", .write_step = early, .lag_per_rank = 2 * TC_MS},
    {"all-to-all", .write_step = all_to_all},
    {"duplicates", .write_step = duplicates, .define = define_duplicates},
    {"recursion", .write_step = recursion},
    {"wobble", .write_step = wobble},
    {"hung", .write_step = hung, .creator = TC_TEST_OWN_RECORDER},
    {0},
};
