/* Runs random programs with wildcards on a plain model of MPI's matching, and compares the races
 * that the replay finds with those that the model can bring about. */
#include "details.h"
#include "outline.h"

#include <stdio.h>
#include <string.h>

enum { RANKS = 4, MOST_CALLS = 48, ANY = 99, NOBODY = -1, TICK = 10 };

typedef enum { SEND, SYNCHRONOUS_SEND, RECEIVE, PROBE, WAIT, BARRIER } call_kind;

typedef struct {
    call_kind kind;
    bool blocks;
    bool takes_probed; /* A receive that names the envelope that the call before it found. */
    int peer, tag;     /* A wait's peer is the call that it completes. */
} call;

typedef struct {
    int ranks, counts[RANKS];
    call calls[RANKS][MOST_CALLS];
} program;

/* A call's id is rank * MOST_CALLS + its place. */
typedef struct {
    int started[RANKS], returned[RANKS]; /* How many calls have. */
    int partner[RANKS * MOST_CALLS];
    int entered[RANKS * MOST_CALLS], left[RANKS * MOST_CALLS], clock;
} state;

static const call *call_at(const program *p, int id) {
    return &p->calls[id / MOST_CALLS][id % MOST_CALLS];
}

static int add_call(program *p, int rank, call c) {
    p->calls[rank][p->counts[rank]] = c;
    return p->counts[rank]++;
}

static void add_waits(program *p, bool open[RANKS][MOST_CALLS], uint32_t one_in, uint64_t *seed) {
    for (int rank = 0; rank < p->ranks; rank++)
        for (int i = p->counts[rank]; i--;)
            if (open[rank][i] && !tc_test_random(seed, one_in)) {
                open[rank][i] = false;
                add_call(p, rank, (call){WAIT, .peer = i});
            }
}

static program generate(uint64_t *seed) {
    program p = {.ranks = 3 + (int)tc_test_random(seed, 2)};
    bool open[RANKS][MOST_CALLS] = {0};
    const uint32_t tags = 1 + tc_test_random(seed, 2), ranks = (uint32_t)p.ranks;
    for (uint32_t left = 3 + tc_test_random(seed, 7); left--;) {
        const int to = tc_test_random(seed, 2) ? 0 : (int)tc_test_random(seed, ranks);
        const int from = (to + 1 + (int)tc_test_random(seed, ranks - 1)) % p.ranks;
        const int tag = (int)tc_test_random(seed, tags);
        const call send = {tc_test_random(seed, 4) ? SEND : SYNCHRONOUS_SEND,
                           tc_test_random(seed, 3), .peer = to, tag};
        call receive = {RECEIVE, tc_test_random(seed, 3),
                        .peer = tc_test_random(seed, 3) ? ANY : from,
                        tc_test_random(seed, 4) ? tag : ANY};
        if (!tc_test_random(seed, 5)) {
            add_call(&p, to, (call){PROBE, true, .peer = receive.peer, receive.tag});
            receive.takes_probed = true;
        }
        open[from][add_call(&p, from, send)] = !send.blocks;
        open[to][add_call(&p, to, receive)] = !receive.blocks;
        add_waits(&p, open, 3, seed);
        const bool has_barrier = !tc_test_random(seed, 8);
        for (int rank = 0; has_barrier && rank < p.ranks; rank++)
            add_call(&p, rank, (call){.kind = BARRIER});
    }
    add_waits(&p, open, 1, seed);
    return p;
}

static state begin(void) {
    state s = {0};
    for (size_t i = 0; i < TC_LENGTH(s.partner); i++)
        s.partner[i] = NOBODY;
    return s;
}

static bool is_waiting(const state *s, int id) {
    return id % MOST_CALLS < s->started[id / MOST_CALLS] && s->partner[id] == NOBODY;
}

static bool fits(const program *p, const state *s, int receive, int send) {
    const call *r = call_at(p, receive), *m = call_at(p, send);
    if (m->kind > SYNCHRONOUS_SEND || (r->kind != RECEIVE && r->kind != PROBE) ||
        m->peer != receive / MOST_CALLS || !is_waiting(s, receive) || !is_waiting(s, send))
        return false;
    const int probed = r->takes_probed ? s->partner[receive - 1] : NOBODY;
    const int peer = r->takes_probed ? probed / MOST_CALLS : r->peer;
    const int tag = r->takes_probed ? call_at(p, probed)->tag : r->tag;
    return (peer == ANY || peer == send / MOST_CALLS) && (tag == ANY || tag == m->tag);
}

/* Neither a message nor a receive overtakes an earlier one that fits. */
static bool can_match(const program *p, const state *s, int receive, int send) {
    if (!fits(p, s, receive, send)) return false;
    for (int earlier = send - send % MOST_CALLS; earlier < send; earlier++)
        if (fits(p, s, receive, earlier)) return false;
    for (int earlier = receive - receive % MOST_CALLS; earlier < receive; earlier++)
        if (fits(p, s, earlier, send)) return false;
    return true;
}

static void match(const program *p, state *s, int receive, int send) {
    s->partner[receive] = send;
    if (call_at(p, receive)->kind == RECEIVE) s->partner[send] = receive;
}

static int barriers_entered(const program *p, const state *s, int rank) {
    int count = 0;
    for (int i = 0; i < s->started[rank]; i++)
        count += p->calls[rank][i].kind == BARRIER;
    return count;
}

static bool can_return(const program *p, const state *s, int id) {
    const call *c = call_at(p, id);
    for (int rank = 0; c->kind == BARRIER && rank < p->ranks; rank++)
        if (barriers_entered(p, s, rank) < barriers_entered(p, s, id / MOST_CALLS)) return false;
    if (c->kind == WAIT)
        id += c->peer - id % MOST_CALLS;
    else if (!c->blocks)
        return true;
    return call_at(p, id)->kind == SEND || s->partner[id] != NOBODY;
}

static bool step(const program *p, state *s, int rank) {
    const int id = rank * MOST_CALLS + s->returned[rank];
    if (s->returned[rank] == p->counts[rank]) return false;
    if (s->started[rank] == s->returned[rank]) {
        s->started[rank]++;
        s->entered[id] = ++s->clock;
        return true;
    }
    if (!can_return(p, s, id)) return false;
    s->returned[rank]++;
    s->left[id] = ++s->clock;
    return true;
}

static bool has_ended(const program *p, const state *s) {
    return memcmp(s->returned, p->counts, sizeof p->counts) == 0;
}

typedef struct {
    int count;
    struct {
        int receive, send;
    } items[64];
} matches;

static matches possible_matches(const program *p, const state *s) {
    matches all = {0};
    for (int receive = 0; receive < p->ranks * MOST_CALLS; receive++)
        for (int send = 0; is_waiting(s, receive) && send < p->ranks * MOST_CALLS; send++)
            if (is_waiting(s, send) && can_match(p, s, receive, send)) {
                all.items[all.count].receive = receive;
                all.items[all.count++].send = send;
            }
    return all;
}

static bool run_at_random(const program *p, state *s, uint64_t *seed) {
    for (int idle = 0; idle < 100 && !has_ended(p, s); idle++) {
        if (step(p, s, (int)tc_test_random(seed, (uint32_t)p->ranks))) idle = 0;
        if (tc_test_random(seed, 3)) continue;
        const matches all = possible_matches(p, s);
        if (!all.count) continue;
        const uint32_t i = tc_test_random(seed, (uint32_t)all.count);
        match(p, s, all.items[i].receive, all.items[i].send);
        idle = 0;
    }
    return has_ended(p, s);
}

static void run_all_calls(const program *p, state *s) {
    for (int rank = 0; rank < p->ranks; rank++)
        if (step(p, s, rank)) rank = -1;
}

/* As far as the run gets with its recorded matches while this wildcard is held back. */
static state run_without(const program *p, const state *recorded, int held) {
    state s = begin();
    for (bool moved = true; moved;) {
        run_all_calls(p, &s);
        const matches all = possible_matches(p, &s);
        moved = false;
        for (int i = 0; i < all.count && !moved; i++) {
            const int receive = all.items[i].receive;
            moved = receive != held && recorded->partner[receive] == all.items[i].send;
            if (moved) match(p, &s, receive, all.items[i].send);
        }
    }
    return s;
}

/* NOLINTNEXTLINE(misc-no-recursion): it tries every order of a handful of matches. */
static bool can_end_after(const program *p, state s, int receive, int send) {
    match(p, &s, receive, send);
    run_all_calls(p, &s);
    const matches all = possible_matches(p, &s);
    /* A match that names its source takes nothing from another receive. */
    for (int i = 0; i < all.count; i++)
        if (call_at(p, all.items[i].receive)->peer != ANY ||
            call_at(p, all.items[i].receive)->takes_probed)
            return can_end_after(p, s, all.items[i].receive, all.items[i].send);
    for (int i = 0; i < all.count; i++)
        if (can_end_after(p, s, all.items[i].receive, all.items[i].send)) return true;
    return has_ended(p, &s);
}

static const char *statement_of(const program *p, const state *s, int id, tc_arena *arena) {
    static const char *const names[2][3] = {{"Isend", "Issend", "Irecv"},
                                            {"Bsend", "Ssend", "Recv"}};
    const call *c = call_at(p, id);
    const int entered = s->entered[id] * TICK, left = s->left[id] * TICK;
    if (c->kind == BARRIER) return tc_format(arena, "Barrier at=%d until=%d", entered, left);
    if (c->kind == WAIT) return tc_format(arena, "Wait %d at=%d until=%d", c->peer, entered, left);
    const int send = c->kind < RECEIVE ? id : s->partner[id];
    const int peer = c->kind < RECEIVE ? c->peer : send / MOST_CALLS, tag = call_at(p, send)->tag;
    const char *wildcards =
        c->takes_probed ? ""
                        : tc_format(arena, "%s%s", c->peer == ANY ? " mpi_any_source=1" : "",
                                    c->tag == ANY ? " mpi_any_tag=1" : "");
    if (c->kind == PROBE)
        return tc_format(arena,
                         "enter MPI_Probe at=%d%s; event mpi_probe 8 at=%d mpi_communicator=0 "
                         "mpi_peer=%d mpi_tag=%d; leave MPI_Probe",
                         entered, wildcards, left, peer, tag);
    return tc_format(arena, "%s %d tag=%d id=%d at=%d until=%d%s", names[c->blocks][c->kind], peer,
                     tag, id % MOST_CALLS, entered, left, wildcards);
}

static const char *script_of(const program *p, const state *s, tc_arena *arena) {
    const char *script = "";
    for (int rank = 0; rank < p->ranks; rank++) {
        script = tc_format(arena, "%s%s%d: call MPI_Comm_rank", script, rank ? " | " : "", rank);
        for (int i = 0; i < p->counts[rank]; i++)
            script = tc_format(arena, "%s; %s", script,
                               statement_of(p, s, rank * MOST_CALLS + i, arena));
    }
    return script;
}

static int call_entered_at(const state *s, uint64_t time, uint64_t origin) {
    int id = 0;
    while ((uint64_t)s->entered[id] * TICK * TC_US != time - origin)
        id++;
    return id;
}

typedef struct {
    uint64_t possible, found, starving, false_alarms;
} score;

static void judge_reported(const program *p, const state *recorded, const tc_facts *facts,
                           score *total) {
    const uint64_t origin = facts->trace.first_time;
    for (uint32_t rank = 0; facts->replay.wildcards && rank < facts->pairs.inbox_count; rank++) {
        const tc_inbox *inbox = &facts->pairs.inboxes[rank];
        const tc_races *races = &facts->replay.wildcards[rank].races;
        for (size_t i = 0; i < races->count; i++) {
            const tc_race *race = &races->items[i];
            const tc_probe *probe = tc_probe_of(&facts->replay, inbox, race);
            const int wildcard =
                call_entered_at(recorded,
                                probe ? probe->remark->event.entered
                                      : tc_posted_at(tc_receive_in(inbox, race->wildcard)),
                                origin);
            const int rival =
                call_entered_at(recorded, tc_posted_at(tc_rival_of(inbox, race)), origin);
            const state s = run_without(p, recorded, wildcard);
            total->found++;
            total->starving += race->cause == TC_STARVES;
            if (rival != recorded->partner[wildcard] && can_match(p, &s, wildcard, rival) &&
                (race->cause != TC_STARVES || !can_end_after(p, s, wildcard, rival)))
                continue;
            total->false_alarms++;
            printf("\ncall %d cannot get %d with cause %d", wildcard, rival, race->cause);
        }
    }
}

static uint64_t count_possible(const program *p, const state *recorded) {
    uint64_t count = 0;
    for (int id = 0; id < p->ranks * MOST_CALLS; id++) {
        if (call_at(p, id)->peer != ANY || call_at(p, id)->takes_probed) continue;
        const state s = run_without(p, recorded, id);
        bool races = false;
        for (int send = 0; send < p->ranks * MOST_CALLS; send++)
            races |= send != recorded->partner[id] && can_match(p, &s, id, send);
        count += races;
    }
    return count;
}

static void every_race_can_happen_and_few_are_missed(void) {
    score total = {0};
    uint64_t seed = 16;
    for (uint32_t round = 0; round < tc_test_scaled(400);) {
        const program p = generate(&seed);
        state recorded = begin();
        if (!run_at_random(&p, &recorded, &seed)) continue;
        tc_arena arena = {0};
        const char *script = script_of(&p, &recorded, &arena);
        tc_test_result *result = tc_test_check(
            tc_test_script_with((tc_test_setup){.creator = TC_TEST_OWN_RECORDER}, script),
            (tc_test_options){.threads = 1 + round++ % 2});
        const uint64_t before = total.false_alarms;
        total.false_alarms += tc_test_finding(result, "causal-cycle") != NULL;
        judge_reported(&p, &recorded, &result->check.facts, &total);
        total.possible += count_possible(&p, &recorded);
        if (total.false_alarms != before) printf(" in\n%s\n", script);
        tc_test_result_free(result);
        tc_arena_free(&arena);
    }
    printf("found %llu of %llu races, %llu starving ", (unsigned long long)total.found,
           (unsigned long long)total.possible, (unsigned long long)total.starving);
    CU_ASSERT_EQUAL(total.false_alarms, 0);
    CU_ASSERT(total.starving > 10 && total.found >= total.possible * 90 / 100);
}

TC_TEST_MAIN(TC_TEST(every_race_can_happen_and_few_are_missed))
