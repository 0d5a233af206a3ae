/* Correct programs, recorded with good clocks. */
#include "shape.h"

#include "base/text.h"

enum { COMMUNICATORS = 4000, FAILED_TESTS = 5000 };

static void halo(const place *at) {
    exchange_halo(at, plain);
    if (at->thread_index == 0) allreduce_until(at, TC_TEST_WORLD, 50 * TC_US);
}

/* Clocks that are off by microseconds, as in any healthy trace. */
static void jitter(const place *at) {
    at->thread->skew = (int64_t)(tc_mix(at->rank) % (12 * TC_US));
    halo(at);
}

static void numbered(const place *at) {
    exchange_halo(at, (tc_test_message){.is_numbered = true});
    allreduce_until(at, TC_TEST_WORLD, 50 * TC_US);
}

static void define_many(tc_test_trace *trace, uint32_t ranks, uint32_t steps) {
    (void)steps;
    for (int comm = 0; comm < COMMUNICATORS; comm++)
        tc_test_comm(trace, "", ranks, NULL);
}

static void communicators(const place *at) {
    const uint32_t comm = 1 + at->step % COMMUNICATORS;
    exchange_halo(at, (tc_test_message){.comm = comm});
    allreduce_until(at, comm, 50 * TC_US);
}

static void ring(const place *at) {
    shift(at, at->rank % 2 == 0, plain, plain);
}

/* Each step's messages are received in the reverse of the order in which they were sent. */
static void reversed_tags(const place *at, uint32_t count) {
    tc_test_thread *thread = tc_test_at(at->thread, (uint64_t)at->step * count * 4 * TC_US);
    for (uint32_t k = 0; k < count; k++)
        tc_test_isend(thread,
                      (tc_test_message){shifted(at, 1), at->step * count + k, 64, .request = k});
    for (uint32_t k = count; k-- > 0;)
        tc_test_recv(thread, (tc_test_message){shifted(at, -1), at->step * count + k, .bytes = 64});
    for (uint32_t k = 0; k < count; k++)
        tc_test_wait_send(thread, k);
}

static void tags(const place *at) {
    reversed_tags(at, 4);
}

static void shuffled(const place *at) {
    reversed_tags(at, 1000);
}

static void hub(const place *at) {
    const uint64_t turn = 4 * TC_US, start = (uint64_t)at->step * at->ranks * turn;
    for (uint32_t client = at->rank ? at->rank : 1; client < (at->rank ? at->rank + 1 : at->ranks);
         client++) {
        const tc_test_message request = {at->rank ? 0 : client, .tag = 1, .bytes = 16};
        const tc_test_message reply = {request.peer, .tag = 2, .bytes = 256};
        tc_test_thread *thread = tc_test_at(at->thread, start + client * turn);
        (at->rank ? tc_test_send : tc_test_recv)(thread, request);
        (at->rank ? tc_test_recv : tc_test_send)(thread, reply);
    }
}

/* One message goes round the ring, so each is answered through all the other ranks. */
static void token(const place *at) {
    const uint64_t hop = 2 * TC_US, start = ((uint64_t)at->step * at->ranks + at->rank) * hop + hop;
    const tc_test_message out = {shifted(at, 1), .bytes = 8}, in = {shifted(at, -1), .bytes = 8};
    if (at->rank) tc_test_recv(tc_test_at(at->thread, start - TC_US), in);
    tc_test_send(tc_test_at(at->thread, start), out);
    if (!at->rank) tc_test_recv(tc_test_at(at->thread, start + at->ranks * hop - TC_US), in);
}

static void calls(const place *at) {
    static const char *const names[] = {"flux",   "limit",  "gradient", "source",
                                        "update", "bounds", "norm"};
    ring(at);
    for (uint32_t k = 0; k < 48; k++) {
        const char *outer = names[tc_mix(k) % TC_LENGTH(names)],
                   *inner = names[k % TC_LENGTH(names)];
        const char *sequence[] = {outer, inner, inner, outer};
        for (int i = 0; i < 4; i++, at->thread->now += 200)
            (i < 2 ? tc_test_enter : tc_test_leave)(at->thread, sequence[i]);
    }
}

static void collectives(const place *at) {
    begin_step(at);
    allreduce_until(at, TC_TEST_WORLD, 30 * TC_US);
    collect_until(at, "MPI_Bcast",
                  (tc_test_collective){OTF2_COLLECTIVE_OP_BCAST, .root = at->step % at->ranks},
                  40 * TC_US);
    collect_until(at, "MPI_Reduce", (tc_test_collective){.operation = OTF2_COLLECTIVE_OP_REDUCE},
                  50 * TC_US);
    collect_until(at, "MPI_Barrier", (tc_test_collective){.operation = OTF2_COLLECTIVE_OP_BARRIER},
                  60 * TC_US);
}

/* Even ranks start all their sends, and odd ranks all their receives, before either waits. */
static void requests(const place *at) {
    tc_test_message message = {at->rank ^ 1, plain.tag, plain.bytes, .request = at->step};
    if (at->rank % 2)
        tc_test_irecv(at->thread, at->step);
    else
        tc_test_isend(at->thread, message);
    for (message.request = 0; at->step + 1 == at->steps && message.request < at->steps;
         message.request++) {
        if (at->rank % 2)
            tc_test_wait_recv(at->thread, message);
        else
            tc_test_wait_send(at->thread, message.request);
    }
}

/* Each thread tests its receive thousands of times before the message is there. */
static void polling(const place *at) {
    tc_test_thread *thread = at->thread;
    const uint64_t request = (uint64_t)at->step * MOST_THREADS + at->thread_index;
    tc_test_irecv(thread, request);
    for (uint32_t k = 0; k < FAILED_TESTS; k++, thread->now += 100) {
        tc_test_enter(thread, "MPI_Test");
        tc_test_require(
            OTF2_EvtWriter_MpiRequestTest(thread->writer, NULL, tc_test_stamp(thread), request));
        tc_test_leave(thread, "MPI_Test");
    }
    tc_test_send(thread, (tc_test_message){shifted(at, 1), at->thread_index, .bytes = 8});
    tc_test_wait_recv(thread, (tc_test_message){shifted(at, -1), at->thread_index, 8,
                                                .request = request, .call = "MPI_Test"});
}

static void define_named(tc_test_trace *trace, uint32_t ranks, uint32_t steps) {
    for (uint32_t step = 0; step < steps; step++)
        tc_test_comm(trace, tc_format(&trace->arena, "patch %u", step), ranks, NULL);
}

/* Each step declares by name that one more communicator allows overtaking, and uses it once. */
static void declared(const place *at) {
    const tc_test_trace *trace = at->thread->trace;
    const tc_test_message message = {.tag = plain.tag, .bytes = plain.bytes, .comm = 1 + at->step};
    shift(at, at->rank % 2 == 0, message, message);
    tc_test_declare_by_parameter(at->thread,
                                 trace->strings.items[trace->comms.items[message.comm].name],
                                 "mpi_assert_allow_overtaking");
}

const bench_shape healthy_shapes[] = {
    {"halo", .write_step = halo},
    {"jitter", .write_step = jitter},
    {"numbered", .write_step = numbered},
    {"communicators", .write_step = communicators, .define = define_many},
    {"threads", .write_step = halo, .more_threads = MOST_THREADS - 1},
    {"ring", .write_step = ring},
    {"tags", .write_step = tags},
    {"shuffled", .write_step = shuffled},
    {"hub", .write_step = hub},
    {"token", .write_step = token},
    {"calls", .write_step = calls},
    {"collectives", .write_step = collectives},
    {"requests", .write_step = requests},
    {"polling", .write_step = polling, .more_threads = 1},
    {"declared", .write_step = declared, .define = define_named},
    {0},
};
