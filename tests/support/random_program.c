/* Makes up a program while running it. A call that may wait is only made once all that it waits for
 * has started, so the order of making is a schedule in which nothing needs a buffer. */
#include "random_program.h"

#include "base/map.h"
#include "harness.h"

enum { MOST_OPEN = 24 };

typedef struct {
    uint32_t rank, index;
    uint64_t now, entered;
    const char *call;
    size_t first_step;
} thread;

typedef struct {
    uint64_t id;
    uint32_t rank;
    uint32_t transfer; /* TC_NONE for a collective. */
    tc_test_side side;
    bool is_synchronous;
    uint64_t ready; /* It cannot complete before this. */
    tc_test_collective collective;
} request;

/* The half of a message that is yet to be posted. */
typedef struct {
    uint32_t transfer;
    tc_test_side side;
} debt;

typedef struct {
    tc_test_program program;
    uint64_t random;
    uint32_t tags, lengths, pause;
    thread threads[TC_TEST_MOST_RANKS][TC_TEST_MOST_THREADS];
    uint64_t requests, handle_free_at[TC_TEST_MOST_RANKS][TC_TEST_HANDLES];
    TC_ARRAY(request) open;
    TC_ARRAY(debt) debts;
    tc_map counters, lock_ids;
    TC_ARRAY(uint64_t) locks; /* When each was last released. */
} run;

static uint32_t pick(run *r, uint32_t bound) {
    return tc_test_random(&r->random, bound);
}

static thread *any_thread(run *r, uint32_t rank) {
    return &r->threads[rank][pick(r, r->program.threads[rank])];
}

static tc_test_step *put(run *r, thread *t, tc_test_step_kind kind) {
    t->now += 20 + pick(r, 200);
    if (kind == TC_STEP_ENTER) t->entered = t->now;
    TC_PUSH(r->program.steps, (tc_test_step){kind, t->rank, t->index, t->now, t->entered, t->call,
                                             .transfer = TC_NONE});
    return &TC_LAST(r->program.steps);
}

static void wait_until(thread *t, uint64_t time) {
    t->now = TC_MAX(t->now, time);
}

static void enter(run *r, thread *t, const char *call) {
    t->now += pick(r, 3) ? 0 : pick(r, r->pause);
    t->call = call;
    t->first_step = r->program.steps.count;
    put(r, t, TC_STEP_ENTER);
}

static void leave(run *r, thread *t) {
    put(r, t, TC_STEP_LEAVE);
    const size_t end = r->program.numbers_by_parameter ? r->program.steps.count : 0;
    for (size_t s = t->first_step; s < end; s++) {
        const tc_test_step record = r->program.steps.items[s];
        if (record.rank != t->rank || record.thread != t->index || !record.message.is_numbered)
            continue;
        r->program.steps.items[s].message.is_numbered = false;
        tc_test_step *number = put(r, t, TC_STEP_NUMBER);
        number->transfer = record.transfer;
        number->side = record.side;
        number->message.number = record.message.number;
    }
}

static void call(run *r, thread *t, const char *name) {
    enter(r, t, name);
    leave(r, t);
}

/* Threads hold a lock over each call on a channel, and over each collective of a communicator. */
static uint64_t *lock_of(run *r, uint64_t key, uint32_t subkey) {
    const uint32_t id = tc_map_number(&r->lock_ids, key, subkey);
    if (id == r->locks.count) TC_PUSH(r->locks, 0);
    return &r->locks.items[id];
}

static uint64_t *channel_lock(run *r, uint32_t transfer, tc_test_side side) {
    const tc_test_transfer *m = &r->program.transfers.items[transfer];
    return lock_of(r, (uint64_t)m->comm << 32 | m->tag,
                   (m->halves[0].rank * TC_TEST_MOST_RANKS + m->halves[1].rank) * 2 + side);
}

static uint64_t *comm_lock(run *r, uint32_t comm, uint32_t rank) {
    return lock_of(r, (uint64_t)comm << 32 | UINT32_MAX, rank);
}

/* Takes the lowest handle that is free. */
static uint64_t take_id(run *r, thread *t) {
    uint64_t *free_at = r->handle_free_at[t->rank];
    uint32_t handle = 0;
    while (free_at[handle] >= t->entered)
        handle++;
    free_at[handle] = UINT64_MAX;
    return r->requests++ * TC_TEST_HANDLES + handle;
}

static void release_id(run *r, const thread *t, uint64_t id) {
    r->handle_free_at[t->rank][id % TC_TEST_HANDLES] = t->now;
}

static tc_test_half *half_of(run *r, uint32_t transfer, tc_test_side side) {
    return &r->program.transfers.items[transfer].halves[side];
}

static void put_half(run *r, thread *t, tc_test_step_kind kind, uint32_t transfer,
                     tc_test_side side, uint64_t id) {
    const tc_test_transfer *m = &r->program.transfers.items[transfer];
    tc_test_half *half = half_of(r, transfer, side);
    const bool has_envelope = kind != TC_STEP_ISEND_COMPLETE && kind != TC_STEP_IRECV_REQUEST;
    tc_test_step *step = put(r, t, kind);
    step->transfer = transfer;
    step->side = side;
    step->message = (tc_test_message){
        half->peer, m->tag, m->bytes, m->comm, id, NULL, has_envelope && m->is_numbered, m->number};
    half->end = (uint32_t)r->program.steps.count - 1;
    if (half->start == TC_NONE) half->start = half->end;
    if (!has_envelope) return;
    half->location = t->rank + ((uint64_t)t->index << 32);
    half->time = t->now;
}

static uint64_t arrival(run *r, uint32_t transfer) {
    return half_of(r, transfer, TC_TEST_SENDER)->time + TC_US + pick(r, 2 * TC_US) +
           r->program.transfers.items[transfer].bytes / 10;
}

static uint64_t receive_posted(run *r, uint32_t transfer) {
    return r->program.steps.items[half_of(r, transfer, TC_TEST_RECEIVER)->start].time;
}

static void start_half(run *r, uint32_t transfer, tc_test_side side) {
    static const char *const calls[2][4] = {{"MPI_Start", "MPI_Issend", "MPI_Isend", "MPI_Ibsend"},
                                            {"MPI_Start", "MPI_Irecv", "MPI_Irecv", "MPI_Irecv"}};
    thread *t = any_thread(r, half_of(r, transfer, side)->rank);
    const uint32_t style = pick(r, 4);
    if (!style) call(r, t, side ? "MPI_Recv_init" : "MPI_Send_init");
    wait_until(t, *channel_lock(r, transfer, side));
    enter(r, t, calls[side][style]);
    const uint64_t id = take_id(r, t);
    put_half(r, t, side ? TC_STEP_IRECV_REQUEST : TC_STEP_ISEND, transfer, side, id);
    leave(r, t);
    *channel_lock(r, transfer, side) = t->now;
    TC_PUSH(r->open, (request){id, t->rank, transfer, side, style == 1, t->now, {0}});
}

static thread *open_half(run *r, uint32_t transfer, tc_test_side side, const char *name) {
    thread *t = any_thread(r, half_of(r, transfer, side)->rank);
    wait_until(t, *channel_lock(r, transfer, side));
    enter(r, t, name);
    if (side == TC_TEST_SENDER) put_half(r, t, TC_STEP_SEND, transfer, side, 0);
    return t;
}

static void close_half(run *r, thread *t, uint32_t transfer, tc_test_side side) {
    if (side == TC_TEST_RECEIVER) {
        wait_until(t, arrival(r, transfer));
        put_half(r, t, TC_STEP_RECV, transfer, side, 0);
    }
    leave(r, t);
    *channel_lock(r, transfer, side) = t->now;
}

/* The other half has started. */
static void post_second_half(run *r, debt owed) {
    if (pick(r, 2)) {
        start_half(r, owed.transfer, owed.side);
        return;
    }
    const bool waits = owed.side == TC_TEST_SENDER && !pick(r, 3);
    thread *t = open_half(r, owed.transfer, owed.side,
                          owed.side ? "MPI_Recv"
                          : waits   ? "MPI_Ssend"
                                    : "MPI_Send");
    if (waits) wait_until(t, receive_posted(r, owed.transfer));
    close_half(r, t, owed.transfer, owed.side);
}

/* Posts what is owed on the message's channel, up to that message, on the sides in the mask. */
static void pay_debts(run *r, uint32_t transfer, uint32_t sides) {
    const tc_test_transfer *all = r->program.transfers.items;
    size_t kept = 0;
    for (size_t d = 0; d < r->debts.count; d++) {
        const debt owed = r->debts.items[d];
        if (owed.transfer <= transfer && sides >> owed.side & 1 &&
            tc_test_same_channel(&all[owed.transfer], &all[transfer]))
            post_second_half(r, owed);
        else
            r->debts.items[kept++] = owed;
    }
    r->debts.count = kept;
}

enum { BOTH_SIDES = 3 };

static uint32_t peer_of(const tc_test_group *group, uint32_t member) {
    return member >= group->first_group_size ? member - group->first_group_size : member;
}

static uint32_t add_transfer(run *r, uint32_t comm, uint32_t from, uint32_t to) {
    const tc_test_group *group = &r->program.comms.items[comm];
    const uint32_t sender = (uint32_t)group->ranks[from], receiver = (uint32_t)group->ranks[to];
    const uint32_t tag = pick(r, r->tags);
    TC_PUSH(r->program.transfers,
            (tc_test_transfer){
                {{sender, group->is_self ? 0 : peer_of(group, to), TC_NONE, TC_NONE, 0, 0, 0},
                 {receiver, group->is_self ? 0 : peer_of(group, from), TC_NONE, TC_NONE, 0, 0, 0}},
                comm,
                tag,
                UINT64_C(8) * pick(r, r->lengths),
                (*tc_map_at(&r->counters, comm, sender, 0))++,
                group->is_numbered});
    return (uint32_t)r->program.transfers.count - 1;
}

typedef struct {
    uint32_t comm, from, to; /* Places in the group. */
} route;

static route any_route(run *r) {
    const uint32_t comm = pick(r, 2) ? TC_TEST_WORLD : pick(r, (uint32_t)r->program.comms.count);
    const tc_test_group *group = &r->program.comms.items[comm];
    const uint32_t from = pick(r, group->size), split = group->first_group_size;
    if (group->is_self) return (route){comm, from, from};
    if (split)
        return (route){comm, from,
                       from < split ? split + pick(r, group->size - split) : pick(r, split)};
    return (route){comm, from, pick(r, 3) ? (from + 1) % group->size : pick(r, group->size)};
}

static void send_message(run *r, route way) {
    const uint32_t transfer = add_transfer(r, way.comm, way.from, way.to);
    if (way.from != way.to && !pick(r, 3)) {
        pay_debts(r, transfer, BOTH_SIDES);
        const bool waits = !pick(r, 4);
        thread *sender = open_half(r, transfer, TC_TEST_SENDER, waits ? "MPI_Ssend" : "MPI_Send");
        thread *receiver = open_half(r, transfer, TC_TEST_RECEIVER, "MPI_Recv");
        if (waits) wait_until(sender, receiver->now);
        close_half(r, sender, transfer, TC_TEST_SENDER);
        close_half(r, receiver, transfer, TC_TEST_RECEIVER);
        return;
    }
    const tc_test_side first = pick(r, 2);
    pay_debts(r, transfer, 1U << first);
    if (first == TC_TEST_SENDER && !pick(r, 4))
        close_half(r, open_half(r, transfer, first, "MPI_Bsend"), transfer, first);
    else
        start_half(r, transfer, first);
    TC_PUSH(r->debts, (debt){transfer, !first});
}

static void exchange(run *r, route way) {
    if (way.from == way.to) return;
    const uint32_t sent[2] = {add_transfer(r, way.comm, way.from, way.to),
                              add_transfer(r, way.comm, way.to, way.from)};
    thread *ends[2];
    for (int e = 0; e < 2; e++)
        pay_debts(r, sent[e], BOTH_SIDES);
    for (int e = 0; e < 2; e++) {
        const uint64_t receiving = *channel_lock(r, sent[!e], TC_TEST_RECEIVER);
        uint64_t *sending = channel_lock(r, sent[e], TC_TEST_SENDER);
        *sending = TC_MAX(*sending, receiving);
        ends[e] = open_half(r, sent[e], TC_TEST_SENDER, "MPI_Sendrecv");
    }
    for (int e = 0; e < 2; e++) {
        close_half(r, ends[e], sent[!e], TC_TEST_RECEIVER);
        *channel_lock(r, sent[e], TC_TEST_SENDER) = ends[e]->now;
    }
}

static void end_request(run *r, thread *t, const request *ended) {
    if (ended->transfer == TC_NONE) {
        tc_test_step *step = put(r, t, TC_STEP_COLLECTIVE_COMPLETE);
        step->collective = ended->collective;
    } else {
        if (ended->side == TC_TEST_RECEIVER)
            wait_until(t, arrival(r, ended->transfer));
        else if (ended->is_synchronous)
            wait_until(t, receive_posted(r, ended->transfer));
        put_half(r, t, ended->side ? TC_STEP_IRECV : TC_STEP_ISEND_COMPLETE, ended->transfer,
                 ended->side, ended->id);
    }
    release_id(r, t, ended->id);
}

/* Some of one rank's requests, in any order, on any of its threads. */
static void complete_requests(run *r) {
    static const char *const calls[2][3] = {{"MPI_Wait", "MPI_Waitany", "MPI_Test"},
                                            {"MPI_Waitall", "MPI_Waitsome", "MPI_Testall"}};
    enum { MOST = 6 };
    request chosen[MOST];
    const uint32_t wanted = 1 + pick(r, MOST);
    uint32_t count = 0;
    for (int tries = 0; tries < 3 * MOST && count < wanted && r->open.count; tries++) {
        request *candidate = &r->open.items[pick(r, (uint32_t)r->open.count)];
        if (count && candidate->rank != chosen[0].rank) continue;
        chosen[count++] = *candidate;
        *candidate = r->open.items[--r->open.count];
    }
    if (!count) return;
    thread *t = any_thread(r, chosen[0].rank);
    for (uint32_t c = 0; c < count; c++) {
        if (chosen[c].transfer != TC_NONE) pay_debts(r, chosen[c].transfer, 1U << !chosen[c].side);
        wait_until(t, chosen[c].ready);
    }
    if (!pick(r, 4)) call(r, t, "MPI_Test");
    enter(r, t, calls[count > 1][pick(r, 3)]);
    for (uint32_t c = 0; c < count; c++)
        end_request(r, t, &chosen[c]);
    leave(r, t);
}

/* A cancelled request, or a send to MPI_PROC_NULL. */
static void send_nothing(run *r, route way) {
    const tc_test_group *group = &r->program.comms.items[way.comm];
    thread *t = any_thread(r, (uint32_t)group->ranks[way.from]);
    tc_test_message message = {.peer = UINT32_MAX - pick(r, 2), .bytes = 8, .comm = way.comm};
    const uint32_t style = pick(r, 3);
    if (!style) {
        enter(r, t, "MPI_Bsend");
        if (!r->program.numbers_by_parameter) put(r, t, TC_STEP_SEND)->message = message;
        leave(r, t);
        return;
    }
    enter(r, t, style == 1 ? "MPI_Isend" : "MPI_Irecv");
    message.peer = group->is_self ? 0 : peer_of(group, way.to);
    message.tag = r->tags; /* A channel of its own, since it takes no lock. */
    message.request = take_id(r, t);
    put(r, t, style == 1 ? TC_STEP_ISEND : TC_STEP_IRECV_REQUEST)->message = message;
    leave(r, t);
    call(r, t, "MPI_Cancel");
    enter(r, t, "MPI_Wait");

    put(r, t, TC_STEP_CANCELLED)->message = message;
    leave(r, t);
    release_id(r, t, message.request);
}

static const struct {
    OTF2_CollectiveOp operation;
    const char *calls[2];
} operations[] = {
    {OTF2_COLLECTIVE_OP_BARRIER, {"MPI_Ibarrier", "MPI_Barrier"}},
    {OTF2_COLLECTIVE_OP_ALLREDUCE, {"MPI_Iallreduce", "MPI_Allreduce"}},
    {OTF2_COLLECTIVE_OP_BCAST, {"MPI_Ibcast", "MPI_Bcast"}},
    {OTF2_COLLECTIVE_OP_REDUCE, {"MPI_Ireduce", "MPI_Reduce"}},
    {OTF2_COLLECTIVE_OP_SCAN, {"MPI_Iscan", "MPI_Scan"}},
};

static bool needs(OTF2_CollectiveOp operation, uint32_t member, uint32_t other, uint32_t root) {
    if (operation == OTF2_COLLECTIVE_OP_BCAST) return other == root;
    if (operation == OTF2_COLLECTIVE_OP_REDUCE) return member == root;
    return operation != OTF2_COLLECTIVE_OP_SCAN || other < member;
}

static void collect(run *r, uint32_t comm, uint32_t which, bool blocks) {
    const tc_test_group *group = &r->program.comms.items[comm];
    tc_test_collective collective = {operations[which].operation, comm, pick(r, group->size),
                                     .is_empty = false,           0,    .call = NULL};
    thread *members[TC_TEST_MOST_RANKS];
    uint64_t started[TC_TEST_MOST_RANKS];
    for (uint32_t m = 0; m < group->size; m++) {
        thread *t = members[m] = any_thread(r, (uint32_t)group->ranks[m]);
        wait_until(t, *comm_lock(r, comm, t->rank));
        enter(r, t, operations[which].calls[blocks]);
        started[m] = t->now;
    }
    for (uint32_t m = 0; m < group->size; m++) {
        thread *t = members[m];
        uint64_t ready = 0;
        for (uint32_t other = 0; other < group->size; other++)
            if (needs(collective.operation, m, other, collective.root))
                ready = TC_MAX(ready, started[other]);
        ready += TC_US + pick(r, 2 * TC_US);
        if (blocks) {
            put(r, t, TC_STEP_COLLECTIVE_BEGIN);
            wait_until(t, ready);
        } else {
            collective.request = take_id(r, t);
        }
        put(r, t, blocks ? TC_STEP_COLLECTIVE_END : TC_STEP_COLLECTIVE_REQUEST)->collective =
            collective;
        leave(r, t);
        *comm_lock(r, comm, t->rank) = t->now;
        if (!blocks)
            TC_PUSH(r->open, (request){collective.request, t->rank, TC_NONE, 0, false,
                                       TC_MAX(ready, t->now), collective});
    }
}

static void collect_at_random(run *r, uint32_t comm) {
    enum { WITHOUT_ROOT = 2 };
    const tc_test_group *group = &r->program.comms.items[comm];
    const uint32_t which = pick(r, group->first_group_size ? WITHOUT_ROOT : TC_LENGTH(operations));
    if (!group->is_self) collect(r, comm, which, pick(r, 3));
}

/* Brings all threads to the same time, and returns it. */
static uint64_t join_threads(run *r) {
    uint64_t latest = 0;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t rank = 0; rank < r->program.ranks; rank++)
            for (uint32_t t = 0; t < r->program.threads[rank]; t++) {
                latest = TC_MAX(latest, r->threads[rank][t].now);
                wait_until(&r->threads[rank][t], latest);
            }
    return latest;
}

static tc_test_group random_group(run *r, uint32_t size, bool shuffled,
                                  uint32_t numbered_quarters) {
    tc_test_group group = {.size = size, .is_numbered = pick(r, 4) < numbered_quarters};
    for (uint32_t m = 0; m < r->program.ranks; m++) {
        const uint32_t place = shuffled ? pick(r, m + 1) : m;
        group.ranks[m] = group.ranks[place];
        group.ranks[place] = m;
    }
    return group;
}

/* The world, a copy, a reordered one, a part, self, and an intercommunicator. */
static void define(run *r) {
    static const uint32_t lengths[] = {1, 2, 4, 5000},
                          pauses[] = {10 * TC_US, 300 * TC_US, 8 * TC_MS};
    tc_test_program *p = &r->program;
    p->ranks = 2 + pick(r, TC_TEST_MOST_RANKS - 1);
    r->tags = 1 + pick(r, 3);
    r->lengths = lengths[pick(r, TC_LENGTH(lengths))];
    r->pause = pauses[pick(r, TC_LENGTH(pauses))];
    const bool is_threaded = !pick(r, 3);
    for (uint32_t rank = 0; rank < p->ranks; rank++) {
        p->threads[rank] = is_threaded ? 1 + pick(r, TC_TEST_MOST_THREADS) : 1;
        for (uint32_t t = 0; t < p->threads[rank]; t++)
            r->threads[rank][t] = (thread){.rank = rank, .index = t};
    }
    const uint32_t numbering = pick(r, 8);
    p->numbers_by_parameter = numbering == 0;
    const uint32_t numbered = numbering == 0 ? 4 : numbering == 1 ? 3 : 0;
    for (int comm = 0; comm < 6; comm++) {
        const bool is_whole = comm != 3 && comm != 5;
        tc_test_group group =
            random_group(r, is_whole ? p->ranks : 2 + pick(r, p->ranks - 1), comm > 1, numbered);
        group.is_self = comm == 4;
        if (comm == 5) group.first_group_size = 1 + pick(r, group.size - 1);
        TC_PUSH(p->comms, group);
    }
}

static void act(run *r) {
    const uint32_t action = pick(r, 20);
    const route way = any_route(r);
    if (action < 6 || r->open.count >= MOST_OPEN) {
        complete_requests(r);
    } else if (action < 15) {
        for (uint32_t burst = pick(r, 4) ? 1 : 2 + pick(r, 6); burst > 0; burst--)
            send_message(r, way);
    } else if (action < 16) {
        if (r->debts.count) pay_debts(r, r->debts.items[0].transfer, BOTH_SIDES);
    } else if (action < 18) {
        exchange(r, way);
    } else if (action < 19) {
        send_nothing(r, way);
    } else {
        collect_at_random(r, way.comm);
    }
}

tc_test_program tc_test_program_new(uint64_t seed) {
    run r = {.random = tc_mix(seed)};
    define(&r);
    for (uint32_t rank = 0; rank < r.program.ranks; rank++)
        call(&r, r.threads[rank], "MPI_Init");
    join_threads(&r);
    collect(&r, TC_TEST_WORLD, 0, true);
    r.program.begin = join_threads(&r) + 1;
    for (uint32_t actions = 20 + pick(&r, 200); actions > 0; actions--)
        act(&r);
    send_message(&r, (route){TC_TEST_WORLD, 0, 1});
    while (r.debts.count)
        pay_debts(&r, r.debts.items[0].transfer, BOTH_SIDES);
    while (r.open.count)
        complete_requests(&r);
    r.program.end = join_threads(&r);
    collect(&r, TC_TEST_WORLD, 0, true);
    join_threads(&r);
    for (uint32_t rank = 0; rank < r.program.ranks; rank++)
        call(&r, r.threads[rank], "MPI_Finalize");
    TC_RELEASE(r.open);
    TC_RELEASE(r.debts);
    TC_RELEASE(r.locks);
    tc_map_free(&r.counters);
    tc_map_free(&r.lock_ids);
    return r.program;
}

void tc_test_program_free(tc_test_program *program) {
    TC_RELEASE(program->comms);
    TC_RELEASE(program->transfers);
    TC_RELEASE(program->steps);
    TC_RELEASE(program->additions);
}
