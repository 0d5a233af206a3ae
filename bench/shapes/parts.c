#include "shape.h"

const tc_test_message plain = {.tag = 7, .bytes = 1024};

uint32_t shifted(const place *at, int64_t by) {
    return (uint32_t)((at->rank + by % at->ranks + at->ranks) % at->ranks);
}

tc_test_thread *begin_step(const place *at) {
    tc_test_at(at->thread, (uint64_t)at->step * STEP_TIME);
    tc_test_enter(at->thread, "compute");
    at->thread->now += tc_mix((uint64_t)at->step << 32 | at->rank) % (20 * TC_US);
    tc_test_leave(at->thread, "compute");
    return at->thread;
}

void advance_to(const place *at, uint64_t time) {
    tc_test_at(at->thread, (uint64_t)at->step * STEP_TIME + time);
}

void collect_until(const place *at, const char *call, tc_test_collective collective, uint64_t end) {
    tc_test_enter(at->thread, call);
    OTF2_EvtWriter_MpiCollectiveBegin(at->thread->writer, NULL, tc_test_stamp(at->thread));
    advance_to(at, end);
    tc_test_put_collective_end(at->thread, collective);
    tc_test_leave(at->thread, call);
}

void allreduce_until(const place *at, uint32_t comm, uint64_t end) {
    collect_until(at, "MPI_Allreduce",
                  (tc_test_collective){OTF2_COLLECTIVE_OP_ALLREDUCE, .comm = comm}, end);
}

void receive_until(const place *at, tc_test_message message, uint64_t end) {
    tc_test_enter(at->thread, "MPI_Recv");
    advance_to(at, end);
    tc_test_put_recv(at->thread, message);
    tc_test_leave(at->thread, "MPI_Recv");
}

void shift(const place *at, bool sends_first, tc_test_message send, tc_test_message receive) {
    tc_test_thread *thread = begin_step(at);
    send.peer = shifted(at, 1);
    receive.peer = shifted(at, -1);
    if (sends_first) tc_test_send(thread, send);
    receive_until(at, receive, sends_first ? 40 * TC_US : 30 * TC_US);
    if (!sends_first) tc_test_send(thread, send);
}

void exchange_at(const place *at, const int64_t distances[3], tc_test_message like) {
    enum { NEIGHBOURS = 6 };
    int64_t offsets[NEIGHBOURS];
    tc_test_thread *thread = begin_step(at);
    const uint64_t first_request =
        ((uint64_t)at->step * MOST_THREADS + at->thread_index) * 2 * NEIGHBOURS;
    tc_test_message messages[NEIGHBOURS];
    for (uint32_t k = 0; k < NEIGHBOURS; k++) {
        offsets[k] = k % 2 ? -distances[k / 2] : distances[k / 2];
        messages[k] = (tc_test_message){.tag = at->thread_index * NEIGHBOURS + k,
                                        .bytes = 4096 << k / 2,
                                        .comm = like.comm,
                                        .is_numbered = like.is_numbered,
                                        .number = (uint64_t)at->step * NEIGHBOURS + k};
        tc_test_irecv(thread, first_request + k);
    }
    for (uint32_t k = 0; k < NEIGHBOURS; k++) {
        messages[k].peer = shifted(at, offsets[k]);
        messages[k].request = first_request + NEIGHBOURS + k;
        tc_test_isend(thread, messages[k]);
    }
    tc_test_enter(thread, "MPI_Waitall");
    advance_to(at, 40 * TC_US);
    for (uint32_t k = 0; k < NEIGHBOURS; k++, thread->now += 100) {
        messages[k].peer = shifted(at, -offsets[k]);
        messages[k].request = first_request + k;
        tc_test_put_irecv(thread, messages[k]);
    }
    for (uint32_t k = 0; k < NEIGHBOURS; k++, thread->now += 100)
        tc_test_put_isend_complete(thread, first_request + NEIGHBOURS + k);
    tc_test_leave(thread, "MPI_Waitall");
    thread->now += TC_US;
}

void exchange_halo(const place *at, tc_test_message like) {
    exchange_at(at, (const int64_t[]){1, 4, 16}, like);
}
