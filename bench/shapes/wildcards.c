/* Programs that receive from MPI_ANY_SOURCE, as tracecheck-run records them. */
#include "details.h"
#include "shape.h"

/* Each worker asks rank 0 for a job once in a step, in another order every time. With `in_turn`,
 * each first hears from the one before, so no two requests race. */
static void serve(const place *at, bool any_source, bool in_turn) {
    const uint32_t workers = at->ranks - 1;
    const uint32_t first = in_turn ? 0 : (uint32_t)(tc_mix(at->step) % workers);
    const uint64_t turn = 8 * TC_US, start = (uint64_t)at->step * workers * turn;
    tc_test_thread *thread = at->thread;
    for (uint32_t k = 0; !at->rank && k < workers; k++) {
        const uint32_t worker = 1 + (first + k) % workers;
        if (any_source) tc_test_detail(thread, "mpi_any_source", "1");
        tc_test_recv(tc_test_at(thread, start + k * turn + 2 * TC_US),
                     (tc_test_message){worker, .tag = 1, .bytes = 16});
        tc_test_send(thread, (tc_test_message){worker, .tag = 2, .bytes = 256});
    }
    if (!at->rank) return;
    tc_test_at(thread, start + (at->rank - 1 + workers - first) % workers * turn);
    if (in_turn && (at->step || at->rank > 1))
        tc_test_recv(thread, (tc_test_message){at->rank > 1 ? at->rank - 1 : workers, .tag = 3});
    tc_test_send(thread, (tc_test_message){0, .tag = 1, .bytes = 16});
    thread->now += 2 * TC_US;
    tc_test_recv(thread, (tc_test_message){0, .tag = 2, .bytes = 256});
    if (in_turn && (at->step + 1 < at->steps || at->rank < workers))
        tc_test_send(thread, (tc_test_message){at->rank % workers + 1, .tag = 3});
}

static void farm(const place *at) {
    serve(at, true, false);
}

static void named_farm(const place *at) {
    serve(at, false, false);
}

static void turns(const place *at) {
    serve(at, true, true);
}

static void named_turns(const place *at) {
    serve(at, false, true);
}

const bench_shape wildcard_shapes[] = {
    {"farm", farm, .creator = TC_TEST_OWN_RECORDER},
    {"named-farm", named_farm, .creator = TC_TEST_OWN_RECORDER},
    {"turns", turns, .creator = TC_TEST_OWN_RECORDER},
    {"named-turns", named_turns, .creator = TC_TEST_OWN_RECORDER},
    {0},
};
