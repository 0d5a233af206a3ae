/* What replaying the run shows: cycles of waits, and the pairs that could be otherwise. */
#ifndef TC_REPLAY_RESULTS_H
#define TC_REPLAY_RESULTS_H

#include "match/collectives/collectives.h"
#include "match/messages/pairs.h"
#include "replay/graph/graph.h"

typedef struct {
    tc_event event;
    bool is_guaranteed; /* It waits under every MPI library. */
} tc_wait;

typedef struct {
    tc_cycles list;
    tc_wait *heads; /* By cycle: what waits at its first vertex. */
    /* Of the cycles that begin at one call site, only the first is described in full. By cycle,
     * this is where its waits begin in `waits`, or SIZE_MAX. */
    size_t *first_wait;
    tc_wait *waits;
    size_t wait_count;
} tc_found_cycles;

static inline size_t tc_cycle_begin(const tc_cycles *cycles, size_t cycle) {
    return cycle ? cycles->ends.items[cycle - 1] : 0;
}

static inline size_t tc_cycle_length(const tc_cycles *cycles, size_t cycle) {
    return cycles->ends.items[cycle] - tc_cycle_begin(cycles, cycle);
}

/* Marks of a receive on an unordered communicator. */
enum {
    TC_COULD_OVERTAKE = 1 << 0,
    TC_IS_UNDETERMINED = 1 << 1,
    TC_NOT_PROVEN = 1 << 2,      /* The search for an order ran out of budget. */
    TC_ORDER_IS_PROVEN = 1 << 3, /* Its pair needs no lengths to be certain. */
};

/* Both are NULL in an inbox with no chain. */
typedef struct {
    uint8_t *marks; /* By receive. */
    bool *crosses;  /* By link: a message before it may swap with one from it on. */
} tc_inbox_order;

/* A probe that found a message. */
typedef struct {
    const tc_remark *remark;
    uint32_t position; /* The receives that were posted before it. */
    uint32_t receive;  /* The one that got the message, or TC_NONE. */
    bool is_matched;   /* It posts that receive itself, as MPI_Mprobe does. */
    bool waits;        /* For the send, in the graph. Only the first to find a message does. */
} tc_probe;

typedef struct {
    tc_probe *items; /* By position. */
    size_t count;
    bool has_unlinked; /* The send that one of them found is not known. */
} tc_probes;

/* The worst comes last. Only a candidate has the second: see rivals.h. */
typedef enum { TC_HARMLESS, TC_STARVES_UNLESS_SERVED, TC_STARVES, TC_MISFITS } tc_race_cause;

/* A wildcard, and the rival message that it could have got. */
typedef struct {
    uint32_t wildcard;  /* A receive's position. The probes are numbered after the receives. */
    uint32_t run, send; /* The rival. */
    uint32_t taker;     /* The receive that got it, or TC_NONE. */
    uint8_t cause, question_count;
} tc_race;

typedef TC_ARRAY(tc_race) tc_races;

/* Marks of a receive or probe, at a rank that has wildcards. */
enum {
    TC_RACES = 1 << 0,
    TC_MAY_RACE = 1 << 1, /* Nothing proves that it had only one choice. */
    TC_HAS_OTHER_RIVALS = 1 << 2,
    TC_CANNOT_BE_TRIED = 1 << 3, /* The graph cannot prove a race for it. */
    TC_FOLLOWS_PROBE = 1 << 4,
    TC_IS_MATCHED_PROBE = 1 << 5,
};

typedef struct {
    tc_races races;
    uint8_t *marks; /* By wildcard, or NULL. */
} tc_wildcards;

/* A ready send whose receive need not be posted when it starts. */
typedef struct {
    uint32_t receive;
    enum { TC_NOT_ORDERED, TC_LATE_BY_CLOCK, TC_LATE_BY_ORDER } evidence;
} tc_early_send;

typedef TC_ARRAY(tc_early_send) tc_early_sends;

typedef struct {
    const tc_trace *trace;
    const tc_pairs *pairs;
    const tc_collectives *collectives;
    tc_vertex *first_vertex;         /* By process. Each of its steps is a vertex. */
    tc_vertex first_instance_vertex; /* Of this worker's blocks. */
    tc_vertex vertex_count;
    tc_graph graph; /* On worker 0. */

    uint64_t
        *on_causal_cycle; /* Bits by vertex, for this worker's records. NULL if there is none. */
    tc_found_cycles causal, buffering;     /* On worker 0. */
    tc_inbox_order *orders;                /* By inbox. NULL if no worker has a chain. */
    uint64_t undetermined, could_overtake; /* Over all workers. */
    bool trusts_all_pairs;                 /* Only while the next is found out. */
    bool has_doubtful_cycle; /* Pairs that are in doubt would close a buffering cycle. */

    /* By inbox. Each is NULL in a trace that has none. */
    tc_probes *probes;
    tc_wildcards *wildcards;
    tc_early_sends *early_sends;
    uint64_t early_send_count; /* Over all workers. */
    bool may_hide_order;       /* See questions.h. Only set along with `wildcards`. */
    /* Bits by vertex: a wait there, on a buffering cycle, might be avoided. NULL where the trace
     * cannot tell. */
    uint64_t *escapes;
    tc_arena arena;
} tc_replay;

static inline void tc_add_vertex(uint64_t *bits, tc_vertex vertex) {
    bits[vertex / 64] |= UINT64_C(1) << vertex % 64;
}

static inline bool tc_has_vertex(const uint64_t *bits, tc_vertex vertex) {
    return bits[vertex / 64] >> vertex % 64 & 1;
}

/* Such a record, or its partner, waits in a way that no run can. So it is left out of all else. */
static TC_INLINE bool tc_is_on_causal_cycle(const tc_replay *replay, uint32_t process,
                                            tc_record record) {
    if (TC_USUALLY(!replay->on_causal_cycle) || tc_step_of(record) == TC_NONE) return false;
    return tc_has_vertex(replay->on_causal_cycle,
                         replay->first_vertex[process] + tc_step_of(record));
}

static inline const tc_inbox_order *tc_order_of(const tc_replay *replay, const tc_inbox *inbox) {
    static const tc_inbox_order none;
    return replay->orders ? &replay->orders[inbox->receiver - replay->trace->own_first] : &none;
}

static inline uint8_t tc_order_marks(const tc_replay *replay, const tc_inbox *inbox,
                                     uint32_t position) {
    const uint8_t *marks = tc_order_of(replay, inbox)->marks;
    return marks ? marks[position] : 0;
}

static inline bool tc_crosses(const tc_replay *replay, const tc_inbox *inbox, const tc_chain *chain,
                              uint32_t k) {
    const bool *crosses = tc_order_of(replay, inbox)->crosses;
    return crosses && crosses[chain->first_link + k];
}

/* What decides the receive's pair, in the end. */
static inline tc_basis tc_basis_of(const tc_replay *replay, const tc_inbox *inbox,
                                   uint32_t position) {
    const uint8_t marks = tc_order_marks(replay, inbox, position);
    if (marks & TC_IS_UNDETERMINED) return TC_UNDETERMINED;
    return marks & TC_ORDER_IS_PROVEN ? TC_BY_ORDER : tc_receive_result(inbox, position).basis;
}

static inline const tc_probes *tc_probes_of(const tc_replay *replay, const tc_inbox *inbox) {
    static const tc_probes none;
    return replay->probes ? &replay->probes[inbox->receiver - replay->trace->own_first] : &none;
}

static inline const tc_wildcards *tc_wildcards_of(const tc_replay *replay, const tc_inbox *inbox) {
    static const tc_wildcards none;
    return replay->wildcards ? &replay->wildcards[inbox->receiver - replay->trace->own_first]
                             : &none;
}

/* NULL if the wildcard is a receive. */
static inline const tc_probe *tc_probe_of(const tc_replay *replay, const tc_inbox *inbox,
                                          const tc_race *race) {
    const uint32_t receives = inbox->receives->count;
    return race->wildcard < receives
               ? NULL
               : &tc_probes_of(replay, inbox)->items[race->wildcard - receives];
}

static inline tc_record tc_rival_of(const tc_inbox *inbox, const tc_race *race) {
    return tc_run_at(&inbox->runs[race->run], race->send);
}

/* Only on worker 0. */
static inline uint32_t tc_process_of_vertex(const tc_replay *replay, tc_vertex vertex) {
    return tc_process_of(replay->trace, tc_strand_of(&replay->graph, vertex));
}

#endif
