/* The state of matching one receiver's messages, shared by the files that decide pairs. */
#ifndef TC_MATCH_MESSAGES_MATCHER_H
#define TC_MATCH_MESSAGES_MATCHER_H

#include "match/messages/pairs.h"
#include "match/recovery/gaps.h"

/* Both sides of a channel, or of a part of one. */
typedef struct {
    tc_record **sends, **receives;
    uint32_t send_count, receive_count;
} tc_channel;

/* A channel split by some key, each part in its old order. */
typedef struct {
    tc_map keys;
    tc_indices part_of, send_starts, receive_starts;
    tc_record_list sends, receives;
    uint32_t count;
} tc_partition;

typedef enum { TC_BY_ENVELOPE, TC_BY_BYTES } tc_partition_key;

void tc_partition_channel(tc_partition *partition, tc_channel whole, tc_partition_key key);
tc_channel tc_part(const tc_partition *partition, uint32_t index);
void tc_partition_free(tc_partition *partition);

/* A pending send that a receive with no envelope may have taken, if posted before `deadline`. */
typedef struct {
    tc_record *send;
    uint32_t deadline;
} tc_claim;

/* One per thread. Its buffers are reused from receiver to receiver. */
typedef struct {
    const tc_trace *trace;
    uint64_t tolerance;
    tc_match_totals totals;
    tc_arena arena;

    tc_inbox *inbox;
    uint32_t receiver;
    bool receiver_has_holes;
    tc_indices vague_receives; /* The positions of those that may stand for any message. */
    TC_ARRAY(tc_claim) claims;
    TC_ARRAY(tc_chain) chains;
    TC_ARRAY(tc_pair) in_order;

    uint32_t sender;
    uint32_t sender_holes_used;
    uint32_t may_be_cancelled; /* Of the current channel's sends. */
    bool may_lack_numbers; /* The current records are the unnumbered ones of a numbered channel. */

    /* A reading of the current channel: the fate of each record that it steps over, and the send
     * of each receive that it pairs. */
    TC_ARRAY(uint8_t) skipped_sends, skipped_receives;
    tc_indices choices;

    tc_partition channels, lengths;
    tc_map numbers;
    tc_indices next_with_number;
    tc_record_list unnumbered_sends, unnumbered_receives, spare_receives;
} tc_matcher;

enum { TC_NOT_SKIPPED = TC_BY_ORDER };

void tc_matcher_free(tc_matcher *matcher);

static inline uint32_t tc_position_of(const tc_matcher *matcher, const tc_record *receive) {
    return (uint32_t)(receive - matcher->inbox->receives);
}

static inline void tc_make_pair(tc_matcher *matcher, tc_record *send, tc_record *receive,
                                tc_fate basis) {
    matcher->inbox->sends[tc_position_of(matcher, receive)] = send;
    receive->fate = (uint8_t)basis;
    matcher->totals.matched++;
    if (!tc_lengths_differ(send, receive)) return;
    matcher->totals.mismatched++;
    matcher->inbox->is_irregular = true;
}

/* No deadlock or cycle may be built on a pair that is in doubt. */
static inline void tc_forget_waits(tc_record *send, tc_record *receive) {
    tc_forget_wait(send);
    tc_forget_wait(receive);
}

/* Gives an unpaired record its fate, or a new one, and keeps the totals. */
static inline void tc_set_fate(uint64_t *totals, tc_record *record, tc_fate fate) {
    if (!tc_is_paired(record->fate)) totals[record->fate]--;
    if (!tc_is_paired((uint8_t)fate)) totals[fate]++;
    record->fate = (uint8_t)fate;
}

/* Decides every record of the current sender's messages to the current receiver. */
void tc_match_sender(tc_matcher *matcher, tc_channel all);

/* Pairs in order, around the records that lengths, times or gaps show to be missing. */
void tc_align(tc_matcher *matcher, tc_channel channel, tc_fate basis);

/* Where one thread's recording ends, the others' later records have unknown places among its own.
 * Leaves those unchecked, unless the channel shows that it lacks nothing, and returns the rest. */
tc_channel tc_set_aside_unplaced(tc_matcher *matcher, tc_channel channel);

typedef struct {
    uint32_t pairs, mismatches;
    bool is_reordered; /* The unequal pairs hold the same lengths on both sides. */
} tc_walk_result;

/* Leaves the likeliest reading of the channel in the matcher, and changes no record. */
tc_walk_result tc_walk_channel(tc_matcher *matcher, tc_channel channel);

/* Replaces that reading, if it has a fault and another has none. Returns whether the pairs are then
 * a guess. Call tc_list_vague_receives first, once for each receiver. */
bool tc_blame_gaps(tc_matcher *matcher, tc_channel channel);
void tc_list_vague_receives(tc_matcher *matcher, const tc_activity *activity);

/* The gap in which the receive may really have been posted, or NULL if its place is sure. */
const tc_gap *tc_gap_of_posting(const tc_matcher *matcher, const tc_record *receive);

/* Pairs the numbered records, and returns those that are left to other means. */
tc_channel tc_match_by_number(tc_matcher *matcher, tc_channel channel, bool order_holds);

/* Pairs where order is not guaranteed. `doubt` is what like messages are, or TC_BY_ORDER. */
void tc_match_by_length(tc_matcher *matcher, tc_channel channel, tc_fate doubt, uint8_t purpose);
void tc_match_races(tc_matcher *matcher, tc_channel channel);
void tc_add_chain(tc_matcher *matcher, tc_channel channel, uint8_t purpose);

/* The pairs between which an unpaired record lies on its channel. NULL where there is none. */
typedef struct {
    const tc_record *before, *after;
} tc_place;

/* Each leaves a record pending as `fate`, unless something explains its missing partner. `place`
 * holds receives for a send, and sends for a receive. */
void tc_leave_send(tc_matcher *matcher, tc_record *send, tc_place place, tc_fate fate);
void tc_leave_receive(tc_matcher *matcher, tc_record *receive, tc_place place, tc_fate fate);

/* The sender's gap in which the receive's send may lie, or NULL. */
const tc_gap *tc_gap_for_receive(const tc_matcher *matcher, const tc_record *receive,
                                 tc_place place, uint64_t tolerance);

/* Lets the receiver's receives with no envelope excuse one pending send each. */
void tc_fill_holes(tc_matcher *matcher, tc_activity *activity, uint64_t excused_by_pauses);

void tc_find_near_misses(const tc_trace *trace, tc_pairs *pairs);
bool tc_lengths_are_junk(const tc_pairs *pairs);

#endif
