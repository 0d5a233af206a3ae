/* What matching decides about the messages to one process. */
#ifndef TC_MATCH_INBOX_H
#define TC_MATCH_INBOX_H

#include "model/run.h"

#include <assert.h>

/* What became of a send or receive. */
typedef enum {
    TC_PAIRED,
    TC_PENDING,
    TC_PENDING_LOST,      /* Lengths or times show that its partner's record is missing here. */
    TC_PENDING_ELSEWHERE, /* Listed among the near misses or the strays. */
    TC_ONLY_A_PLACE,      /* A receive that is no message, or never completes. */
    TC_UNCHECKED,         /* Plus its excuse. */
    TC_OUTCOME_COUNT = TC_UNCHECKED + TC_EXCUSE_COUNT,
} tc_outcome;

static inline tc_outcome tc_unchecked(tc_excuse excuse) {
    return (tc_outcome)(TC_UNCHECKED + excuse);
}

static inline bool tc_is_pending(tc_outcome outcome) {
    return outcome == TC_PENDING || outcome == TC_PENDING_LOST;
}

static inline bool tc_is_unchecked(tc_outcome outcome) {
    return outcome > TC_UNCHECKED;
}

/* What decided a pair. */
typedef enum {
    TC_BY_ORDER,
    TC_BY_SEQUENCE,
    TC_BY_LENGTH,
    TC_BY_PROMISE,
    TC_BY_CONTENT,
    TC_UNDETERMINED, /* Overtaking allows another partner. Only replay can tell. */
    TC_RACED,        /* Racing threads allow another partner. */
    TC_BASIS_COUNT,
} tc_basis;

enum {
    TC_IN_DOUBT = 1 << 0,       /* Its true partner may be another record. */
    TC_MAY_BE_SHIFTED = 1 << 1, /* Its true partner may be an earlier one of its channel. */
    TC_OVERTAKEN = 1 << 2,
    TC_DUPLICATE = 1 << 3,
    TC_REORDERED = 1 << 4,
    TC_TAKEN_AS_CANCELLED = 1 << 5, /* A send. */
    TC_TOOK_A_MESSAGE = 1 << 6,     /* A receive whose envelope is not known. */
    TC_HAS_STAND_IN = 1 << 6,       /* A pending record: see tc_stand_in. */
    TC_MAY_BE_UNSEEN = 1 << 7, /* Its true send may be a call with no record, or an earlier one. */
};

/* All zero for a plain pair. */
typedef struct {
    uint8_t outcome, marks;
    uint8_t basis; /* Of a paired receive. */
} tc_result;

/* A send is named by its place in its run, and a receive by its position in posting order. */
typedef struct {
    uint32_t send;    /* The k-th to start. */
    uint32_t receive; /* The k-th to complete. TC_NONE after the last one. */
    uint32_t posted;  /* The k-th receive to be posted, or TC_NONE likewise. */
} tc_link;

/* What is to be learned from a chain. */
enum {
    TC_SETTLES_PAIRS = 1 << 0,   /* Nothing but order tells its messages apart. */
    TC_SETTLES_CHANNEL = 1 << 1, /* It is a whole channel of an unordered communicator. */
    TC_SETTLED_AS_RACE = 1 << 2, /* Threads raced for its messages. Nothing is left to learn. */
    TC_SETTLES_TAGS =
        1 << 3, /* It is two messages with different tags, and the first has a wildcard receive. */
};

/* Messages that MPI may match in any order, unless one is received before the next is sent. */
typedef struct {
    const tc_run *run;
    const tc_link *links;
    uint32_t count;
    uint32_t first_link; /* Counts the links of the inbox's earlier chains. */
    uint8_t purpose;
} tc_chain;

typedef struct {
    const tc_run *run;
    uint32_t send, receive;
} tc_pairing;

/* An excuse that fits several records covers only one. Which of these two is pending, and which is
 * unchecked, is then a guess. */
typedef struct {
    tc_record pending, unchecked;
    const tc_result *result; /* Of the pending one. */
} tc_stand_in;

typedef struct {
    uint32_t receiver;
    const tc_run *runs; /* The sends, by sender. A run's `offset` counts the sends before it. */
    const tc_store *receives;
    uint32_t *partners; /* By receive: its send's place in its run plus 1, or 0. */
    tc_result *send_results, *receive_results; /* NULL while all are plain pairs. */
    const tc_chain *chains;
    const tc_pairing *in_order; /* What order alone would pair, where the pairs differ from that. */
    const tc_stand_in *stand_ins;
    uint32_t run_count, chain_count, in_order_count, stand_in_count;
    bool has_marks;    /* Always true if either end of a pair has one. */
    bool is_irregular; /* A record is unpaired or marked, or a pair's lengths differ. */
} tc_inbox;

static TC_INLINE tc_record tc_receive_in(const tc_inbox *inbox, uint32_t position) {
    return (tc_record){inbox->receives, position};
}

static TC_INLINE tc_result tc_send_result(const tc_inbox *inbox, const tc_run *run, uint32_t k) {
    return inbox->send_results ? inbox->send_results[run->offset + k] : (tc_result){0};
}

static TC_INLINE tc_result tc_receive_result(const tc_inbox *inbox, uint32_t position) {
    tc_result result = inbox->receive_results ? inbox->receive_results[position] : (tc_result){0};
    if (inbox->partners[position] || result.outcome != TC_PAIRED) return result;
    const tc_record receive = tc_receive_in(inbox, position);
    result.outcome =
        (uint8_t)(tc_excuse_of(receive) ? tc_unchecked(tc_excuse_of(receive)) : TC_ONLY_A_PLACE);
    return result;
}

/* Such a pair says nothing about the clocks. */
static TC_INLINE bool tc_send_may_be_unseen(const tc_inbox *inbox, uint32_t position) {
    return inbox->receive_results && inbox->receive_results[position].marks & TC_MAY_BE_UNSEEN;
}

/* NULL if that process sent it nothing. */
static inline const tc_run *tc_run_from(const tc_inbox *inbox, uint32_t sender) {
    size_t r = 0;
    TC_BISECT(r, inbox->run_count, inbox->runs[r].from < sender);
    return r < inbox->run_count && inbox->runs[r].from == sender ? &inbox->runs[r] : NULL;
}

/* For a receive that is paired. */
static inline tc_record tc_send_of(const tc_inbox *inbox, uint32_t position) {
    const tc_run *run = tc_run_from(inbox, tc_peer_of(tc_receive_in(inbox, position)));
    assert(run && run->store && inbox->partners[position]);
    return tc_run_at(run, inbox->partners[position] - 1);
}

/* The receive's send, or no record. */
static inline tc_record tc_partner_of(const tc_inbox *inbox, uint32_t position) {
    return inbox->partners[position] ? tc_send_of(inbox, position) : (tc_record){0};
}

/* For a pass over all pairs, a table spares the search for each run. It has a place for every
 * process, and need not be cleared from inbox to inbox. */
static inline void tc_index_runs(const tc_inbox *inbox, const tc_run **by_sender) {
    for (uint32_t r = 0; r < inbox->run_count; r++)
        by_sender[inbox->runs[r].from] = &inbox->runs[r];
}

static TC_INLINE bool tc_lengths_differ(tc_record send, tc_record receive) {
    return tc_bytes_of(send) != tc_bytes_of(receive) && !tc_length_is_unknown(receive);
}

typedef struct {
    uint64_t matched, mismatched, reordered_pairs, chains, duplicates, overtaken;
    uint64_t raced, could_race; /* Pairs left undetermined by threads, and those that would be. */
    uint64_t unpaired_sends[TC_OUTCOME_COUNT], unpaired_receives[TC_OUTCOME_COUNT];
} tc_match_totals;

/* Of `unpaired_sends` or `unpaired_receives`. */
static inline uint64_t tc_pending_among(const uint64_t *unpaired) {
    return unpaired[TC_PENDING] + unpaired[TC_PENDING_LOST];
}

#endif
