/* A pass over the pairs of an inbox, with a quick way for those that are ordinary. */
#ifndef TC_MATCH_PAIR_WALK_H
#define TC_MATCH_PAIR_WALK_H

#include "match/inbox.h"

/* `send` and `receive` are rows alone, of which only the times, the steps, the mode and the ending
 * can be read. False leaves the pair to the slow way. */
typedef bool tc_quick_visitor(void *context, const tc_run *run, tc_record send, tc_record receive);

/* Visits the pairs from this position on. Returns the position of the first that needs the slow
 * way, or else the number of receives. `by_sender` is from tc_index_runs. */
static TC_INLINE uint32_t tc_walk_quickly(const tc_inbox *inbox, const tc_run *const *by_sender,
                                          uint32_t position, tc_quick_visitor *visit,
                                          void *context) {
    const tc_store receives = *inbox->receives;
    const uint32_t *partners = inbox->partners;
    const bool peers_fit = tc_fits_rows(&receives, 1 << TC_FIELD_PEER);
    for (size_t i = position; i < receives.count; i++) {
        if (!partners[i]) continue;
        const tc_record whole = {&receives, (uint32_t)i};
        const tc_store receive = tc_row_alone(whole);
        const tc_run *run = by_sender[TC_USUALLY(peers_fit) ? tc_peer_of((tc_record){&receive, 0})
                                                            : tc_peer_of(whole)];
        const tc_store send = tc_row_alone(tc_run_at(run, partners[i] - 1));
        const tc_record sent = {&send, 0}, received = {&receive, 0};
        tc_prefetch_after(sent);
        tc_prefetch_far_after(received);
        if (!TC_USUALLY(tc_moments_fit_rows(sent, received) && visit(context, run, sent, received)))
            return (uint32_t)i;
    }
    return receives.count;
}

/* The quick way went from `start` to `stop`. Where it could not even start, the next records are
 * likely odd too. */
static TC_INLINE uint32_t tc_end_of_slow_way(uint32_t start, uint32_t stop, uint32_t count) {
    return TC_MIN(stop + (stop == start ? 256 : 1), count);
}

/* `quickly` wraps tc_walk_quickly, or is NULL. It is not inlined, so that its loop has all the
 * registers. */
static TC_INLINE void
tc_walk_pairs(const tc_inbox *inbox,
              uint32_t (*quickly)(void *context, const tc_inbox *, uint32_t position),
              void (*slowly)(void *context, const tc_inbox *, uint32_t position), void *context) {
    for (uint32_t i = 0; i < inbox->receives->count;) {
        const uint32_t stop = quickly ? quickly(context, inbox, i) : i;
        const uint32_t end = tc_end_of_slow_way(i, stop, inbox->receives->count);
        for (i = stop; i < end; i++)
            if (inbox->partners[i]) slowly(context, inbox, i);
    }
}

#endif
