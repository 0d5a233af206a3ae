/* Who waits for whom. No other file knows MPI's rules for that. */
#ifndef TC_REPLAY_WAITS_H
#define TC_REPLAY_WAITS_H

#include "replay/results.h"

/* Bits: how a record's completion depends on its partners' postings. */
enum {
    TC_MAY_WAIT = 1 << 0,  /* MPI is allowed to make it wait for them. */
    TC_MUST_WAIT = 1 << 1, /* MPI guarantees that it completes after them. */
};

/* A test, or a wait for any of several, waits for no more than MPI guarantees. */
static TC_INLINE bool tc_call_blocks(tc_ending ending) {
    return ending == TC_ENDS_IN_OWN_CALL || ending == TC_ENDS_IN_WAIT_ALL;
}

/* No deadlock or cycle may be built on a pair that is in doubt. */
static TC_INLINE unsigned tc_unless_in_doubt(const tc_replay *replay, unsigned waits,
                                             tc_result result) {
    if (TC_USUALLY(!result.marks) || replay->trusts_all_pairs) return waits;
    return result.marks & TC_IN_DOUBT         ? 0
           : result.marks & TC_MAY_BE_SHIFTED ? waits & TC_MUST_WAIT
                                              : waits;
}

/* For a pair that is certain, and on no causal cycle. Its receive always waits in both ways. */
static TC_INLINE unsigned tc_plain_send_waits(tc_record send) {
    const tc_send_mode mode = tc_send_mode_of(send);
    const tc_ending ending = tc_ending_of(send);
    if (mode == TC_SEND_STANDARD) return tc_call_blocks(ending) ? TC_MAY_WAIT : 0;
    return mode == TC_SEND_SYNCHRONOUS && ending != TC_NEVER_ENDS && ending != TC_ENDS_UNSEEN
               ? TC_MAY_WAIT | TC_MUST_WAIT
               : 0;
}

static TC_INLINE unsigned tc_send_waits(const tc_replay *replay, const tc_inbox *inbox,
                                        const tc_run *run, uint32_t k) {
    const tc_record send = tc_run_at(run, k);
    if (tc_is_on_causal_cycle(replay, run->from, send)) return 0;
    return tc_unless_in_doubt(replay, tc_plain_send_waits(send), tc_send_result(inbox, run, k));
}

/* For a receive that is paired. */
static TC_INLINE unsigned tc_receive_waits(const tc_replay *replay, const tc_inbox *inbox,
                                           uint32_t position) {
    if (tc_is_on_causal_cycle(replay, inbox->receiver, tc_receive_in(inbox, position))) return 0;
    const unsigned waits = TC_MAY_WAIT | TC_MUST_WAIT;
    return inbox->receive_results
               ? tc_unless_in_doubt(replay, waits, inbox->receive_results[position])
               : waits;
}

/* Whose data each member of a collective must get. */
typedef enum {
    TC_UNRELATED, /* MPI guarantees no order, as when two members may exchange no bytes. */
    TC_ALL_WAIT,
    TC_ALL_TO_ALL,
    TC_FROM_ROOT,
    TC_TO_ROOT,
    TC_PREFIX, /* That of the lower ranks. */
} tc_pattern;

static inline tc_pattern tc_pattern_of(const tc_block *block, uint32_t k) {
    static const uint8_t patterns[TC_COLLECTIVE_COUNT] = {
        [TC_COLLECTIVE_BARRIER] = TC_ALL_WAIT,    [TC_COLLECTIVE_ALLGATHER] = TC_ALL_TO_ALL,
        [TC_COLLECTIVE_ALLTOALL] = TC_ALL_TO_ALL, [TC_COLLECTIVE_ALLREDUCE] = TC_ALL_TO_ALL,
        [TC_COLLECTIVE_BCAST] = TC_FROM_ROOT,     [TC_COLLECTIVE_SCATTER] = TC_FROM_ROOT,
        [TC_COLLECTIVE_GATHER] = TC_TO_ROOT,      [TC_COLLECTIVE_REDUCE] = TC_TO_ROOT,
        [TC_COLLECTIVE_SCAN] = TC_PREFIX,         [TC_COLLECTIVE_EXSCAN] = TC_PREFIX};
    /* MPI_Win_fence is recorded as a barrier, but need not act as one. */
    return block->is_mpi_window ? TC_UNRELATED
                                : patterns[tc_collective_of(tc_tag_of(tc_call_of(block, 0, k)))];
}

/* A barrier or an all-to-all operation, in which waiting for the last member is lost time. */
static inline bool tc_gathers_all(uint32_t tag) {
    const tc_collective operation = tc_collective_of(tag);
    return operation == TC_COLLECTIVE_BARRIER ||
           (operation >= TC_COLLECTIVE_ALLGATHER && operation <= TC_COLLECTIVE_ALLREDUCE) ||
           operation == TC_COLLECTIVE_REDUCE_SCATTER ||
           operation == TC_COLLECTIVE_REDUCE_SCATTER_BLOCK;
}

/* Whether others must wait for the call to begin. A member that moves no bytes may skip the
 * operation, so nothing is guaranteed of it. */
static TC_INLINE bool tc_member_gives(tc_pattern pattern, uint32_t process, tc_record call) {
    if (pattern == TC_ALL_WAIT || pattern == TC_UNRELATED) return pattern == TC_ALL_WAIT;
    if (pattern == TC_FROM_ROOT) return tc_peer_of(call) == process;
    if (pattern == TC_TO_ROOT && tc_peer_of(call) == process) return false;
    return tc_bytes_of(call) || tc_bytes_received(call);
}

static TC_INLINE unsigned tc_member_waits(const tc_replay *replay, tc_pattern pattern,
                                          uint32_t process, tc_record call) {
    bool must_wait = pattern == TC_ALL_WAIT || (pattern != TC_UNRELATED && tc_bytes_received(call));
    if (pattern == TC_FROM_ROOT || pattern == TC_TO_ROOT)
        must_wait &= (tc_peer_of(call) == process) == (pattern == TC_TO_ROOT);
    if (tc_ending_of(call) == TC_NEVER_ENDS || tc_is_on_causal_cycle(replay, process, call))
        return 0;
    return (must_wait ? TC_MUST_WAIT : 0) | (tc_call_blocks(tc_ending_of(call)) ? TC_MAY_WAIT : 0);
}

#endif
