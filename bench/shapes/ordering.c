/* For --allow-overtaking: each step has the same messages, and then something that puts them all
 * before the next step's. Only `unordered` and `uneven` have nothing of the kind. */
#include "shape.h"

enum { EXCHANGED = 45 * TC_US, ROUND = 1200 };

/* The far partners share no row, column or node with the rank. */
static void exchange(const place *at) {
    exchange_at(at, (const int64_t[]){1, at->ranks / 7 + 2, at->ranks / 3 + 5}, plain);
}

/* Round `round` after the exchange. Each step has its own tag, so these raise no question. */
static void send_in(const place *at, uint32_t round, uint32_t to) {
    advance_to(at, EXCHANGED + round * ROUND);
    tc_test_enter(at->thread, "MPI_Bsend");
    tc_test_put_send(at->thread, (tc_test_message){to, 100 + at->step, .bytes = 8});
    tc_test_leave(at->thread, "MPI_Bsend");
}

static void receive_in(const place *at, uint32_t round, uint32_t from) {
    receive_until(at, (tc_test_message){from, 100 + at->step, .bytes = 8},
                  EXCHANGED + (round + 1) * ROUND);
}

/* Some pairs of ranks also talk back and forth, so that the steps differ in length. */
static void uneven(const place *at) {
    exchange(at);
    const uint32_t partner = at->rank ^ 1,
                   rounds = (uint32_t)(tc_mix((uint64_t)at->step << 32 | at->rank / 2) % 8);
    for (uint32_t round = 0; partner < at->ranks && round < rounds; round++)
        (round % 2 == at->rank % 2 ? send_in : receive_in)(at, round, partner);
}

/* With a count that is no square or cube, the last line is short, and some order is missing. */
static uint32_t side_of(uint32_t ranks, uint32_t dimensions) {
    uint64_t side = 1;
    while (side * side * (dimensions == 3 ? side : 1) < ranks)
        side++;
    return (uint32_t)side;
}

/* A communicator of up to `count` ranks, `stride` apart. */
static void define_line(tc_test_trace *trace, uint32_t first, uint32_t stride, uint32_t count) {
    TC_ARRAY(uint64_t) members = {0};
    for (uint64_t rank = first; rank < trace->setup.ranks && members.count < count; rank += stride)
        TC_PUSH(members, rank);
    tc_test_comm(trace, "", (uint32_t)members.count, members.items);
    TC_RELEASE(members);
}

/* The lines along the axis whose ranks are `stride` apart. */
static uint32_t line_of(uint32_t rank, uint32_t side, uint32_t stride) {
    return rank / (stride * side) * stride + rank % stride;
}

static uint32_t line_count(uint32_t ranks, uint32_t side, uint32_t stride) {
    return ranks / (stride * side) * stride + TC_MIN(ranks % (stride * side), stride);
}

static void define_lines(tc_test_trace *trace, uint32_t ranks, uint32_t dimensions) {
    const uint32_t side = side_of(ranks, dimensions);
    for (uint32_t axis = 0, stride = 1; axis < dimensions; axis++, stride *= side)
        for (uint32_t line = 0; line < line_count(ranks, side, stride); line++)
            define_line(trace, line / stride * stride * side + line % stride, stride, side);
}

static void reduce_along_lines(const place *at, uint32_t dimensions) {
    const uint32_t side = side_of(at->ranks, dimensions);
    exchange(at);
    for (uint32_t axis = 0, stride = 1, first = 1; axis < dimensions; axis++, stride *= side) {
        allreduce_until(at, first + line_of(at->rank, side, stride), (50 + 5 * axis) * TC_US);
        first += line_count(at->ranks, side, stride);
    }
}

static void define_grid(tc_test_trace *trace, uint32_t ranks, uint32_t steps) {
    (void)steps;
    define_lines(trace, ranks, 2);
}

static void grid(const place *at) {
    reduce_along_lines(at, 2);
}

static void define_cube(tc_test_trace *trace, uint32_t ranks, uint32_t steps) {
    (void)steps;
    define_lines(trace, ranks, 3);
}

static void cube(const place *at) {
    reduce_along_lines(at, 3);
}

static void reduce_until(const place *at, uint32_t comm, uint64_t end) {
    collect_until(at, "MPI_Reduce", (tc_test_collective){OTF2_COLLECTIVE_OP_REDUCE, .comm = comm},
                  end);
}

static void bcast_until(const place *at, uint32_t comm, uint64_t end) {
    collect_until(at, "MPI_Bcast", (tc_test_collective){OTF2_COLLECTIVE_OP_BCAST, .comm = comm},
                  end);
}

static void reduce_bcast(const place *at) {
    exchange(at);
    reduce_until(at, TC_TEST_WORLD, 50 * TC_US);
    bcast_until(at, TC_TEST_WORLD, 55 * TC_US);
}

/* Communicator 1 has each node's first rank, and the next ones have a node each. */
static void define_nodes(tc_test_trace *trace, uint32_t ranks, uint32_t steps) {
    (void)steps;
    define_line(trace, 0, RANKS_PER_NODE, ranks);
    for (uint32_t first = 0; first < ranks; first += RANKS_PER_NODE)
        define_line(trace, first, 1, RANKS_PER_NODE);
}

static void leaders(const place *at) {
    const uint32_t own_node = 2 + at->rank / RANKS_PER_NODE;
    exchange(at);
    reduce_until(at, own_node, 50 * TC_US);
    if (at->rank % RANKS_PER_NODE == 0) allreduce_until(at, 1, 55 * TC_US);
    bcast_until(at, own_node, 60 * TC_US);
}

static uint32_t doublings_to(uint32_t ranks) {
    uint32_t count = 0;
    while (UINT64_C(1) << count < ranks)
        count++;
    return count;
}

/* Up a binomial tree to rank 0, and down again. */
static void tree(const place *at) {
    const uint32_t levels = doublings_to(at->ranks);
    exchange(at);
    for (uint32_t round = 0; round < 2 * levels; round++) {
        const bool goes_up = round < levels;
        const uint32_t bit = 1U << (goes_up ? round : 2 * levels - 1 - round),
                       partner = at->rank ^ bit;
        if (at->rank % bit == 0 && partner < at->ranks)
            (goes_up == (partner < at->rank) ? send_in : receive_in)(at, round, partner);
    }
}

/* Recursive doubling. Each rank beyond the last power of two lets one below stand in for it. */
static void butterfly(const place *at) {
    const uint32_t levels = doublings_to(at->ranks + 1) - 1, twin = at->rank ^ 1U << levels;
    const bool is_beyond = twin < at->rank;
    exchange(at);
    if (twin < at->ranks) (is_beyond ? send_in : receive_in)(at, 0, twin);
    for (uint32_t level = 0; !is_beyond && level < levels; level++) {
        send_in(at, 1 + level, at->rank ^ 1U << level);
        receive_in(at, 1 + level, at->rank ^ 1U << level);
    }
    if (twin < at->ranks) (is_beyond ? receive_in : send_in)(at, 1 + levels, twin);
}

/* The barrier in which each round signals twice as far round the ring. */
static void dissemination(const place *at) {
    exchange(at);
    for (uint32_t round = 0; round < doublings_to(at->ranks); round++) {
        send_in(at, round, shifted(at, INT64_C(1) << round));
        receive_in(at, round, shifted(at, -(INT64_C(1) << round)));
    }
}

const bench_shape ordering_shapes[] = {
    {"unordered", .write_step = exchange},
    {"uneven", .write_step = uneven},
    {"grid", .write_step = grid, .define = define_grid},
    {"cube", .write_step = cube, .define = define_cube},
    {"reduce-bcast", .write_step = reduce_bcast},
    {"leaders", .write_step = leaders, .define = define_nodes},
    {"tree", .write_step = tree},
    {"butterfly", .write_step = butterfly},
    {"dissemination", .write_step = dissemination},
    {0},
};
