#include "waits/probes.h"

/* A program may probe for several messages before it receives any. */
enum { FEWEST_RECEIVES = 2, MOST_RECEIVES = 32 };

typedef struct {
    const tc_inbox *inbox;
    const tc_clocks *clocks;
    uint64_t slack;
} receiver;

static uint64_t posting_time(const receiver *r, size_t position) {
    return tc_common_time(r->clocks, r->inbox->receiver,
                          tc_posted_at(tc_receive_in(r->inbox, (uint32_t)position)));
}

/* Of several sends, the last ended the wait. */
static void find_cause(const receiver *r, tc_waiting *probe, uint64_t next_probe) {
    const size_t count = r->inbox->receives->count;
    size_t first = 0;
    TC_BISECT(first, count, posting_time(r, first) < probe->began);
    probe->cause = TC_NONE;
    probe->cause_time = probe->began;
    for (size_t i = first; i < TC_MIN(first + MOST_RECEIVES, count); i++) {
        if (probe->cause != TC_NONE || i >= first + FEWEST_RECEIVES)
            if (posting_time(r, i) >= next_probe) break;
        const tc_record send = tc_partner_of(r->inbox, (uint32_t)i);
        if (!send.store) continue;
        const uint32_t sender = tc_peer_of(tc_receive_in(r->inbox, (uint32_t)i));
        const uint64_t sent = tc_common_time(r->clocks, sender, tc_posted_at(send));
        const uint64_t slack = probe->cause == TC_NONE ? r->slack : 0;
        if (sent <= probe->cause_time || sent > tc_saturating_add(probe->until, slack)) continue;
        probe->cause = tc_posting_location(send);
        probe->cause_time = sent;
    }
}

static bool comes_first(const tc_waiting *a, const tc_waiting *b) {
    return a->location != b->location ? a->location < b->location : a->began < b->began;
}

void tc_add_probes(const tc_inbox *inbox, const tc_clocks *clocks, uint64_t slack,
                   tc_waitings *probes, tc_waitings *waits) {
    const receiver r = {inbox, clocks, slack};
    for (size_t i = 0; i < probes->count; i++) {
        tc_waiting *probe = &probes->items[i];
        const bool has_next = i + 1 < probes->count && probe[1].location == probe->location;
        find_cause(&r, probe, has_next ? probe[1].began : TC_FOREVER);
    }
    tc_waitings all = {0};
    TC_RESERVE(all, probes->count + waits->count);
    for (size_t p = 0, w = 0; p < probes->count || w < waits->count;) {
        const bool takes_probe =
            w == waits->count ||
            (p < probes->count && comes_first(&probes->items[p], &waits->items[w]));
        tc_waiting next = takes_probe ? probes->items[p++] : waits->items[w++];
        /* They overlap only where time runs backward. */
        if (all.count && TC_LAST(all).location == next.location)
            next.began = TC_MAX(next.began, TC_LAST(all).until);
        if (next.began <= next.until) TC_PUSH(all, next);
    }
    TC_RELEASE(*waits);
    *waits = all;
    probes->count = 0;
}
