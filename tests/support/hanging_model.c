#include "hanging_model.h"

#include "base/map.h"
#include "harness.h"

#include <string.h>

enum { MOST_RANKS = 4, MOST_OPERATIONS = 24, MOST_CALLS = 40, COMMS = 2 };
#define ANY TC_NONE

typedef enum { SEND, SSEND, RECV, PROBE, BARRIER, ALLREDUCE, BCAST, REDUCE } verb;

typedef struct {
    verb verb;
    uint32_t rank, peer, tag, comm; /* A collective's peer is its root, and its tag its number. */
    bool is_request;
    bool is_lenient; /* This MPI buffers it, or lets it leave early. */
    uint32_t partner;
} operation;

/* Sets of operations are bits. */
typedef struct {
    uint32_t posts, awaits;
    bool awaits_any;
    uint32_t ended, left_at; /* In the run that is recorded. */
} call;

typedef struct {
    uint32_t ranks, count;
    operation operations[MOST_OPERATIONS];
    call calls[MOST_RANKS][MOST_CALLS];
    uint32_t call_counts[MOST_RANKS];
    bool is_any_mpi; /* Every operation may be lenient. */
} program;

typedef struct {
    uint8_t places[MOST_RANKS]; /* Twice the calls that returned, and one more inside a call. */
    uint32_t posted, matched, ended;
} state;

static bool has(uint32_t set, uint32_t member) {
    return set >> member & 1;
}

/* Making a program. */

typedef struct {
    program *p;
    uint64_t seed;
    uint32_t open[MOST_RANKS]; /* Requests that no call waits for yet. */
    uint32_t collectives[MOST_RANKS][COMMS];
} generator;

static uint32_t below(generator *g, uint32_t bound) {
    return tc_test_random(&g->seed, bound);
}

static void add_call(generator *g, uint32_t rank, call added) {
    g->p->calls[rank][g->p->call_counts[rank]++] = added;
}

static void wait_for_open(generator *g, uint32_t rank) {
    const bool is_any = !below(g, 3);
    for (int left = is_any ? __builtin_popcount(g->open[rank]) : g->open[rank] != 0; left; left--)
        add_call(g, rank, (call){.awaits = g->open[rank], .awaits_any = is_any});
    g->open[rank] = 0;
}

static void add_operation(generator *g, operation added) {
    const uint32_t bit = 1U << g->p->count;
    added.is_lenient = below(g, 2);
    g->p->operations[g->p->count++] = added;
    add_call(g, added.rank, (call){.posts = bit, .awaits = added.is_request ? 0 : bit});
    if (added.is_request) g->open[added.rank] |= bit;
    if (!below(g, 4)) wait_for_open(g, added.rank);
}

static int by_when(const void *a, const void *b) {
    return TC_COMPARE(((const operation *)a)->partner, ((const operation *)b)->partner);
}

typedef TC_ARRAY(operation) plan;

/* Until it is added, an operation's `partner` is its place in time. Some are lost on the way. */
static void plan_operation(generator *g, plan *all, operation planned, uint32_t step) {
    planned.partner = (step * 10 + below(g, 25)) * 64 + (uint32_t)all->count;
    if (below(g, 20)) TC_PUSH(*all, planned);
}

static void plan_message(generator *g, plan *all, uint32_t step) {
    const uint32_t ranks = g->p->ranks, to = below(g, 2) ? 0 : below(g, ranks);
    const uint32_t from = below(g, 12) ? (to + 1 + below(g, ranks - 1)) % ranks : to;
    const uint32_t tag = !below(g, 4), comm = !below(g, 8);
    plan_operation(
        g, all,
        (operation){below(g, 3) ? SEND : SSEND, from, to, tag, comm, .is_request = below(g, 2)},
        step);
    operation receive = {RECV,
                         to,
                         below(g, 3) ? from : ANY,
                         below(g, 5) ? tag : ANY,
                         comm,
                         .is_request = below(g, 2)};
    if (!below(g, 20)) receive.tag = !tag;
    if (!below(g, 8))
        plan_operation(g, all, (operation){PROBE, to, receive.peer, receive.tag, .comm = comm},
                       step);
    plan_operation(g, all, receive, step);
}

static void generate(program *p, uint64_t seed) {
    generator g = {p, .seed = seed};
    p->ranks = 2 + below(&g, MOST_RANKS - 1);
    plan all = {0};
    for (uint32_t step = 0, steps = 1 + below(&g, 6); step < steps; step++) {
        const uint32_t comm = below(&g, COMMS);
        const bool is_collective = !below(&g, 4);
        for (uint32_t rank = 0; is_collective && rank < p->ranks; rank++)
            plan_operation(&g, &all, (operation){BARRIER, rank, .comm = comm}, step);
        if (!is_collective) plan_message(&g, &all, step);
    }
    TC_SORT(all, by_when);
    for (operation *next = all.items; next < all.items + all.count; next++) {
        if (next->verb == BARRIER) {
            /* All members agree on their n-th call, whichever they have lost. */
            next->tag = g.collectives[next->rank][next->comm]++;
            const uint64_t choice = tc_mix(seed * 64 + next->tag * UINT64_C(2) + next->comm);
            next->verb = BARRIER + choice % 4;
            next->peer = (uint32_t)(choice >> 8) % p->ranks;
            next->is_request = (choice >> 16) % 3 == 0;
        }
        add_operation(&g, *next);
    }
    for (uint32_t rank = 0; rank < p->ranks; rank++)
        wait_for_open(&g, rank);
    TC_RELEASE(all);
}

/* MPI. */

static bool is_waiting_to_match(const state *s, uint32_t index) {
    return has(s->posted & ~s->matched, index);
}

static bool fits(const operation *send, const operation *receive) {
    return send->verb <= SSEND && (receive->verb == RECV || receive->verb == PROBE) &&
           send->peer == receive->rank && send->comm == receive->comm &&
           (receive->peer == ANY || receive->peer == send->rank) &&
           (receive->tag == ANY || receive->tag == send->tag);
}

/* Neither may overtake an earlier one of its rank that would fit too. */
static bool can_meet(const program *p, const state *s, uint32_t send, uint32_t receive) {
    const operation *all = p->operations;
    if (!is_waiting_to_match(s, send) || !is_waiting_to_match(s, receive) ||
        !fits(&all[send], &all[receive]))
        return false;
    for (uint32_t i = 0; i < p->count; i++) {
        if (!is_waiting_to_match(s, i)) continue;
        if (i < send && all[i].rank == all[send].rank && fits(&all[i], &all[receive])) return false;
        if (i < receive && all[i].verb == RECV && fits(&all[send], &all[i])) return false;
    }
    return true;
}

static bool is_complete(const program *p, const state *s, uint32_t index) {
    const operation *own = &p->operations[index];
    const bool is_lenient = own->is_lenient || p->is_any_mpi;
    if (own->verb <= RECV) return has(s->matched, index) || (own->verb == SEND && is_lenient);
    uint32_t arrived = 0;
    for (uint32_t i = 0; i < p->count; i++) {
        const operation *other = &p->operations[i];
        if (own->verb == PROBE && can_meet(p, s, i, index)) return true;
        if (own->verb != PROBE && other->verb == own->verb && other->comm == own->comm &&
            other->tag == own->tag && has(s->posted, i))
            arrived |= 1U << other->rank;
    }
    if (is_lenient && own->verb == BCAST) return has(arrived, own->peer);
    if (is_lenient && own->verb == REDUCE && own->rank != own->peer) return true;
    return arrived == (1U << p->ranks) - 1;
}

typedef struct {
    state next;
    uint32_t rank; /* That enters or leaves a call. For a match, ANY. */
    uint32_t send, receive;
} move;

typedef TC_ARRAY(move) moves;

static void add_moves_of(const program *p, const state *s, uint32_t rank, moves *all) {
    if (s->places[rank] / 2 == p->call_counts[rank]) return;
    const call *current = &p->calls[rank][s->places[rank] / 2];
    move made = {*s, .rank = rank};
    made.next.places[rank]++;
    made.next.posted |= current->posts;
    const uint32_t awaited = s->places[rank] % 2 ? current->awaits & ~s->ended : 0;
    uint32_t complete = 0;
    for (uint32_t i = 0; i < p->count; i++) {
        if (!has(awaited, i) || !is_complete(p, s, i)) continue;
        complete |= 1U << i;
        made.next.ended = s->ended | 1U << i;
        if (current->awaits_any) TC_PUSH(*all, made);
    }
    made.next.ended = s->ended | complete;
    if (complete == awaited && !(current->awaits_any && awaited)) TC_PUSH(*all, made);
}

static void list_moves(const program *p, const state *s, moves *all) {
    for (uint32_t rank = 0; rank < p->ranks; rank++)
        add_moves_of(p, s, rank, all);
    for (uint32_t receive = 0; receive < p->count; receive++)
        for (uint32_t send = 0; p->operations[receive].verb == RECV && send < p->count; send++) {
            if (!can_meet(p, s, send, receive)) continue;
            TC_PUSH(*all, (move){*s, ANY, send, receive});
            TC_LAST(*all).next.matched |= 1U << send | 1U << receive;
        }
}

/* The ranks that get past their present place in some continuation. */
static uint32_t search(const program *p, const state *start, uint32_t wanted) {
    moves stack = {0};
    tc_map seen = {0};
    uint32_t moved = 0;
    TC_PUSH(stack, (move){.next = *start});
    while (stack.count && wanted & ~moved) {
        const state s = stack.items[--stack.count].next;
        uint32_t places;
        memcpy(&places, s.places, sizeof places);
        const size_t known = seen.count;
        tc_map_number(&seen, (uint64_t)s.matched << 32 | s.ended, places);
        if (seen.count == known) continue;
        for (uint32_t rank = 0; rank < p->ranks; rank++)
            moved |= (uint32_t)(s.places[rank] != start->places[rank]) << rank;
        list_moves(p, &s, &stack);
    }
    TC_RELEASE(stack);
    tc_map_free(&seen);
    return moved;
}

static state run(program *p, uint64_t seed, tc_stop stop) {
    const uint32_t steps =
        stop == TC_STOP_SUDDENLY ? tc_test_random(&seed, 5 * p->count + 1) : TC_NONE;
    const uint32_t slow = stop == TC_STOP_COMPUTING ? tc_test_random(&seed, p->ranks) : MOST_RANKS;
    const uint32_t pause = 2 * tc_test_random(&seed, 4);
    state s = {0};
    moves all = {0};
    for (uint32_t step = 1; step <= steps; step++) {
        all.count = 0;
        list_moves(p, &s, &all);
        size_t kept = 0;
        for (size_t i = 0; i < all.count; i++)
            if (all.items[i].rank != slow || s.places[slow] != pause)
                all.items[kept++] = all.items[i];
        if (!kept) break;
        const move made = all.items[tc_test_random(&seed, (uint32_t)kept)];
        if (made.rank == ANY) {
            p->operations[made.receive].partner = made.send;
        } else {
            call *current = &p->calls[made.rank][s.places[made.rank] / 2];
            current->ended = made.next.ended & ~s.ended;
            current->left_at = 10 * step;
        }
        s = made.next;
    }
    TC_RELEASE(all);
    return s;
}

/* Writing the run down. */

typedef struct {
    const program *p;
    const state *s;
    tc_arena *arena;
    const char *text;
} writer;

#define WRITE(w, format, ...)                                                                      \
    ((w)->text = tc_format((w)->arena, "%s" format, (w)->text, __VA_ARGS__))

static void write_open_envelope(writer *w, const char *event, uint32_t id, const operation *own) {
    WRITE(w, "; event %s %u mpi_communicator=%u", event, id, own->comm);
    if (own->peer != ANY) WRITE(w, " mpi_peer=%u", own->peer);
    if (own->tag != ANY) WRITE(w, " mpi_tag=%u", own->tag);
}

static void write_posting(writer *w, uint32_t index, const call *made, bool has_returned) {
    static const char *const names[][2] = {{"Send", "Isend"},       {"Ssend", "Issend"},
                                           {"Recv", "Irecv"},       {"Probe", ""},
                                           {"Barrier", "Ibarrier"}, {"Allreduce", "Iallreduce"},
                                           {"Bcast", "Ibcast"},     {"Reduce", "Ireduce"}};
    const operation *own = &w->p->operations[index];
    const char *name = names[own->verb][own->is_request];
    if (!has_returned && (own->verb == RECV || own->verb == PROBE)) {
        WRITE(w, "; enter MPI_%s line=%u", name, index + 1);
        write_open_envelope(w, own->verb == RECV ? "mpi_open_receive" : "mpi_open_probe", 0, own);
    } else if (own->verb != PROBE) {
        const bool has_message = own->verb == RECV && has(w->s->ended, index);
        const operation *got = has_message ? &w->p->operations[own->partner] : own;
        WRITE(w, "; %s %u tag=%u comm=%u id=%u line=%u until=%u%s", name,
              own->verb == RECV ? got->rank : own->peer, got->tag, own->comm, index + 1, index + 1,
              made->left_at, has_returned ? "" : " hangs");
    }
}

static void write_wait(writer *w, const call *made, bool has_returned) {
    WRITE(w, "; %s%s until=%u", has_returned ? "" : "enter MPI_",
          made->awaits_any ? "Waitany" : "Waitall", made->left_at);
    for (uint32_t i = 0; i < w->p->count; i++) {
        if (has_returned && has(made->ended, i)) WRITE(w, " %u", i + 1);
        if (!has_returned && has(made->awaits & ~w->s->ended, i))
            WRITE(w, "; event mpi_awaited_request %u", i + 1);
    }
}

static void write_open_requests(writer *w, uint32_t rank) {
    static const int codes[] = {OTF2_COLLECTIVE_OP_BARRIER, OTF2_COLLECTIVE_OP_ALLREDUCE,
                                OTF2_COLLECTIVE_OP_BCAST, OTF2_COLLECTIVE_OP_REDUCE};
    for (uint32_t i = 0; i < w->p->count; i++) {
        const operation *own = &w->p->operations[i];
        if (own->rank != rank || !own->is_request || !has(w->s->posted & ~w->s->ended, i)) continue;
        if (own->verb == RECV) write_open_envelope(w, "mpi_open_receive", i + 1, own);
        if (own->verb < BARRIER) continue;
        const uint32_t all = 8 * w->p->ranks, at_root = own->peer == rank ? all : 0;
        const uint32_t sent[] = {0, all, at_root, 8}, received[] = {0, all, 8, at_root};
        WRITE(w,
              "; event mpi_open_collective %u mpi_communicator=%u mpi_operation=%d mpi_root=%u "
              "mpi_sent=%u mpi_received=%u",
              i + 1, own->comm, codes[own->verb - BARRIER], own->peer, sent[own->verb - BARRIER],
              received[own->verb - BARRIER]);
    }
}

/* Returns whether it is in a call that can block. */
static bool write_rank(writer *w, uint32_t rank, tc_stop stop) {
    const uint32_t place = w->s->places[rank];
    bool is_blocked = false;
    WRITE(w, "%s%u: call MPI_Init; rank mpi_ending timeout", rank ? " | " : "", rank);
    for (uint32_t c = 0; 2 * c < place; c++) {
        const call *made = &w->p->calls[rank][c];
        is_blocked = 2 * c + 1 == place && made->awaits;
        if (made->posts)
            write_posting(w, (uint32_t)__builtin_ctz(made->posts), made, !is_blocked);
        else
            write_wait(w, made, !is_blocked);
    }
    const bool is_done = place / 2 == w->p->call_counts[rank];
    if (is_done) WRITE(w, "; enter %s", "MPI_Finalize");
    write_open_requests(w, rank);
    if (stop != TC_STOP_SUDDENLY && (is_blocked || is_done))
        WRITE(w, "; event mpi_still_in_call 1 at=%u", 3000000);
    return is_blocked;
}

tc_stopped_run tc_stop_random_program(uint64_t seed, tc_stop stop, tc_arena *arena) {
    program p = {0};
    generate(&p, tc_mix(seed + 1));
    const state s = run(&p, seed, stop);
    writer w = {&p, &s, arena, ""};
    uint32_t blocked = 0;
    for (uint32_t rank = 0; rank < p.ranks; rank++)
        blocked |= (uint32_t)write_rank(&w, rank, stop) << rank;
    p.is_any_mpi = stop == TC_STOP_SUDDENLY;
    return (tc_stopped_run){w.text, blocked, blocked & ~search(&p, &s, blocked)};
}
