/* Pairs sends with receives. A message belongs to the worker that owns its receiver. The result is
 * the same at any number of threads and workers. */
#ifndef TC_MATCH_MESSAGES_PAIRS_H
#define TC_MATCH_MESSAGES_PAIRS_H

#include "reader/trace.h"

typedef struct {
    tc_record *send, *receive;
} tc_pair;

typedef struct {
    tc_record *send;    /* The k-th to start. */
    tc_record *receive; /* The k-th to complete. It is NULL after the last one. */
    tc_record *posted;  /* The k-th receive to be posted. */
    bool crosses; /* Set by replay: a message before this link may swap with one from it on. */
} tc_link;

/* What is to be learned from a chain. */
enum {
    TC_SETTLES_PAIRS = 1 << 0,   /* Nothing but order tells its messages apart. */
    TC_SETTLES_CHANNEL = 1 << 1, /* It is a whole channel of an unordered communicator. */
    TC_SETTLED_AS_RACE = 1 << 2, /* Threads raced for its messages. Nothing is left to learn. */
};

/* Messages that MPI may match in any order, unless one is received before the next is sent. */
typedef struct {
    tc_link *links;
    uint32_t count;
    uint8_t purpose;
} tc_chain;

/* All messages to one process. */
typedef struct {
    const tc_run *runs; /* The sends, by sender. */
    tc_record *receives;
    tc_record **sends; /* The partner of each receive, or NULL. */
    tc_chain *chains;
    tc_pair *in_order; /* What order alone would pair, on the channels where the pairs differ. */
    uint32_t run_count, receive_count, chain_count, in_order_count;
    bool is_irregular; /* A record is unpaired or marked, or a pair's lengths differ. */
} tc_inbox;

typedef enum { TC_OTHER_TAG, TC_OTHER_COMM, TC_OTHER_SENDER, TC_OTHER_RECEIVER } tc_near_difference;

/* A pending send and a pending receive that differ in one thing only. */
typedef struct {
    const tc_record *send, *receive;
    tc_near_difference difference;
} tc_near_miss;

typedef struct {
    uint64_t matched, mismatched, reordered_pairs, chains, duplicates, overtaken;
    uint64_t raced, could_race; /* Pairs left undetermined by threads, and those that would be. */
    uint64_t unpaired_sends[TC_FATE_COUNT], unpaired_receives[TC_FATE_COUNT];
} tc_match_totals;

/* Of `unpaired_sends` or `unpaired_receives`. */
static inline uint64_t tc_pending_among(const uint64_t *unpaired) {
    return unpaired[TC_PENDING] + unpaired[TC_PENDING_LOST];
}

typedef struct {
    tc_inbox *inboxes; /* Of the own processes. */
    uint32_t inbox_count;
    TC_ARRAY(tc_near_miss) near_misses;
    /* Pending records, moved to their sender's worker. */
    tc_record_list stray_sends, stray_receives;
    tc_match_totals totals; /* Over all workers. */
    bool lengths_are_junk;  /* The recorded receive lengths mean nothing. */
    tc_runs runs;
    tc_arena arena;
} tc_pairs;

/* Sets the fates in `trace`, which must outlive `*pairs`. `tolerance` is in ticks. A record with no
 * partner is a result, not a failure. */
void tc_match_messages(tc_trace *trace, uint64_t tolerance, tc_pairs *pairs);
void tc_pairs_free(tc_pairs *pairs);

static inline bool tc_lengths_differ(const tc_record *send, const tc_record *receive) {
    return tc_bytes_of(send) != tc_bytes_of(receive);
}

#endif
