/* Random programs in which one function is slow on one rank. A simulation gives their times, and so
 * knows how long each rank waits. Times are microseconds. */
#include "diagnostics/time_report.h"
#include "harness.h"
#include "script.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 9, STEPS = 6, PHASES = 3, JITTER = 20, LEAST_DELAY = 3000, SKEW = 50 * TC_MS };

static const char *const functions[PHASES] = {"assemble", "solve", "update"};

typedef struct {
    tc_test_trace *trace;
    uint64_t random;
    uint32_t ranks, order[MOST_RANKS];
    uint32_t now[MOST_RANKS];
    uint64_t waited[TC_WAIT_KINDS];
} simulation;

static tc_test_thread *thread_of(const simulation *s, uint32_t rank) {
    return tc_test_at(tc_test_rank(s->trace, rank), (uint64_t)s->now[rank] * TC_US);
}

/* The rank makes a call that cannot end before `awaited`. */
static void block(simulation *s, uint32_t rank, const char *call, tc_wait_kind kind,
                  uint32_t awaited) {
    const uint32_t until = TC_MAX(s->now[rank], awaited);
    tc_test_act(thread_of(s, rank), "%s until=%u", call, until + 1);
    s->waited[kind] += until - s->now[rank];
    s->now[rank] = until + 1;
}

static void pass_message(simulation *s, uint32_t from, uint32_t to) {
    const uint32_t sent = s->now[from], how = tc_test_random(&s->random, 3);
    tc_arena *arena = &(tc_arena){0};
    if (how == 0 && sent > s->now[to]) {
        tc_test_act(thread_of(s, to), "enter MPI_Probe; leave MPI_Probe at=%u", sent);
        s->waited[TC_LATE_SENDER] += sent - s->now[to];
        s->now[to] = sent;
    }
    block(s, from, tc_format(arena, "%s %u", how == 1 ? "Ssend" : "Bsend", to), TC_LATE_RECEIVER,
          how == 1 ? s->now[to] : 0);
    block(s, to, tc_format(arena, "Recv %u", from), TC_LATE_SENDER, sent);
    tc_arena_free(arena);
}

static void pipeline(simulation *s) {
    for (uint32_t i = 1; i < s->ranks; i++)
        pass_message(s, s->order[i - 1], s->order[i]);
}

static void tree(simulation *s) {
    for (uint32_t i = s->ranks - 1; i > 0; i--)
        pass_message(s, s->order[i], s->order[(i - 1) / 2]);
    for (uint32_t i = 1; i < s->ranks; i++)
        pass_message(s, s->order[(i - 1) / 2], s->order[i]);
}

/* One call waits both for a sender and for a receiver. */
static void ring(simulation *s) {
    uint32_t began[MOST_RANKS];
    memcpy(began, s->now, sizeof began);
    for (uint32_t i = 0; i < s->ranks; i++) {
        const uint32_t rank = s->order[i], to = s->order[(i + 1) % s->ranks];
        const uint32_t from = s->order[(i + s->ranks - 1) % s->ranks];
        const uint32_t sent = began[from] + 1, waits_from = began[rank] + 2;
        const uint32_t received = TC_MAX(waits_from, sent), done = TC_MAX(received, began[to]);
        tc_test_act(thread_of(s, rank), "Irecv %u; Issend %u id=2; Waitall 1 2 until=%u", from, to,
                    done + 1);
        s->waited[TC_LATE_SENDER] += received - waits_from;
        s->waited[TC_LATE_RECEIVER] += done - received;
        s->now[rank] = done + 1;
    }
}

static uint32_t last_of(const simulation *s) {
    uint32_t last = 0;
    for (uint32_t rank = 0; rank < s->ranks; rank++)
        last = TC_MAX(last, s->now[rank]);
    return last;
}

static void allreduce(simulation *s) {
    const uint32_t last = last_of(s);
    for (uint32_t rank = 0; rank < s->ranks; rank++)
        block(s, rank, "Allreduce", TC_COLLECTIVE_WAIT, last);
}

static void ibarrier(simulation *s) {
    const uint32_t last = last_of(s);
    for (uint32_t rank = 0; rank < s->ranks; rank++) {
        const uint32_t until = TC_MAX(s->now[rank] + 1, last);
        tc_test_act(thread_of(s, rank), "Ibarrier; Wait until=%u", until + 1);
        s->waited[TC_COLLECTIVE_WAIT] += until - s->now[rank] - 1;
        s->now[rank] = until + 1;
    }
}

/* A call that ends just as the last member enters has waited for that one. */
static void block_in_collective(simulation *s, uint32_t rank, const char *call, uint32_t awaited,
                                const uint32_t *others, size_t count) {
    block(s, rank, call, TC_COLLECTIVE_WAIT, awaited);
    for (size_t i = 0; i < count; i++)
        if (others[i] == s->now[rank]) {
            s->waited[TC_COLLECTIVE_WAIT]++;
            return;
        }
}

static void reduce_and_broadcast(simulation *s) {
    char call[32];
    const uint32_t root = s->order[0];
    for (int is_broadcast = 0; is_broadcast < 2; is_broadcast++) {
        const uint32_t awaited[] = {last_of(s), s->now[root]};
        snprintf(call, sizeof call, "%s %u", is_broadcast ? "Bcast" : "Reduce", root);
        for (uint32_t rank = 0; rank < s->ranks; rank++)
            block_in_collective(s, rank, call,
                                is_broadcast || rank == root ? awaited[is_broadcast] : 0, awaited,
                                2);
    }
}

static void scan(simulation *s) {
    for (uint32_t rank = 0, lower = 0; rank < s->ranks; rank++) {
        lower = TC_MAX(lower, s->now[rank]);
        block(s, rank, "Scan", TC_COLLECTIVE_WAIT, lower);
    }
}

static void communicate(simulation *s) {
    static void (*const patterns[])(simulation *) = {
        pipeline, tree, ring, allreduce, ibarrier, reduce_and_broadcast, scan};
    for (uint32_t i = 0; i < s->ranks; i++) {
        const uint32_t other = tc_test_random(&s->random, i + 1);
        s->order[i] = s->order[other];
        s->order[other] = i;
    }
    patterns[tc_test_random(&s->random, TC_LENGTH(patterns))](s);
}

typedef struct {
    uint32_t rank, phase, length;
} delay;

static void compute(simulation *s, uint32_t phase, uint32_t usual, delay planted) {
    for (uint32_t rank = 0; rank < s->ranks; rank++) {
        tc_test_thread *thread = thread_of(s, rank);
        s->now[rank] += usual + tc_test_random(&s->random, JITTER) +
                        (rank == planted.rank && phase == planted.phase ? planted.length : 0);
        tc_test_act(thread, "enter %s; leave %s at=%u", functions[phase], functions[phase],
                    s->now[rank]);
    }
}

/* The slow function need not be the longest. Barriers at both ends tie a skewed clock down. */
static delay simulate(simulation *s) {
    const delay planted = {tc_test_random(&s->random, s->ranks), tc_test_random(&s->random, PHASES),
                           LEAST_DELAY + tc_test_random(&s->random, LEAST_DELAY)};
    uint32_t usual[PHASES];
    for (uint32_t phase = 0; phase < PHASES; phase++)
        usual[phase] = 1 + tc_test_random(&s->random, 4 * LEAST_DELAY);
    allreduce(s);
    for (uint32_t phase = 0; phase < STEPS * PHASES; phase++) {
        compute(s, phase % PHASES, usual[phase % PHASES], planted);
        communicate(s);
    }
    allreduce(s);
    return planted;
}

static bool is_about(double seconds, double microseconds) {
    return fabs(seconds * 1e6 - microseconds) < 1e-3;
}

static bool has_times_of(const tc_times *time, const simulation *s) {
    return is_about(time->late_sender, (double)s->waited[TC_LATE_SENDER]) &&
           is_about(time->late_receiver, (double)s->waited[TC_LATE_RECEIVER]) &&
           is_about(time->collective_wait, (double)s->waited[TC_COLLECTIVE_WAIT]);
}

static bool is_found(uint64_t seed) {
    simulation s = {.random = seed};
    s.ranks = 3 + tc_test_random(&s.random, MOST_RANKS - 2);
    s.trace = tc_test_stage((tc_test_setup){.ranks = s.ranks});
    const bool is_skewed = seed % 4 == 0;
    tc_test_rank(s.trace, 1)->skew = is_skewed ? SKEW : 0;
    const delay planted = simulate(&s);
    const char *path = tc_test_finish(s.trace);
    tc_test_result *plain = tc_test_check_path(path, (tc_test_options){0});
    tc_test_result *one = tc_test_check_path(path, (tc_test_options){.waits = true});
    tc_test_result *several =
        tc_test_check_path(path, (tc_test_options){.threads = 3, .waits = true});
    char *texts[] = {tc_test_render(one, "json"), tc_test_render(several, "json")};

    const tc_wait_report *waits = one->report.waits;
    const tc_table_row *first = waits->delays.rows;
    const double waiting = tc_waiting_time(&plain->report.time) * 1e6;
    const bool holds[] = {
        strcmp(first->place.call_path[0], functions[planted.phase]) == 0,
        strtoul(first->ranks, NULL, 10) == planted.rank && strlen(first->ranks) == 1,
        is_about(waits->waits.seconds, waiting),
        is_about(waits->delays.seconds + waits->unattributed_seconds, waiting),
        is_skewed || waits->unattributed_seconds == 0,
        is_skewed || (has_times_of(&plain->report.time, &s) && has_times_of(&one->report.time, &s)),
        is_skewed || is_about(waits->critical_path.seconds, last_of(&s)),
        strcmp(texts[0], texts[1]) == 0};
    bool all_hold = true;
    for (size_t i = 0; i < TC_LENGTH(holds); i++) {
        if (!holds[i])
            printf("\n    seed %u fails check %zu: %s", (unsigned)seed, i, waits->answer);
        all_hold &= holds[i];
    }
    free(texts[0]);
    free(texts[1]);
    tc_test_result_free(plain);
    tc_test_result_free(one);
    tc_test_result_free(several);
    tc_test_trace_free(s.trace);
    return all_hold;
}

static void the_planted_delay_comes_first_and_all_adds_up(void) {
    for (uint64_t seed = 0; seed < tc_test_scaled(60); seed++)
        CU_ASSERT(is_found(seed));
}

TC_TEST_MAIN(TC_TEST(the_planted_delay_comes_first_and_all_adds_up))
