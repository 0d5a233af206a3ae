#include "reader/requests/races.h"

#include "base/map.h"

/* The latest end of any call on a channel, and the latest of any other thread's. */
typedef struct {
    uint64_t left, left_elsewhere;
    uint32_t location;
} channel_state;

static bool overlaps_earlier_call(channel_state *state, tc_record record) {
    const uint64_t left = tc_posting_returned_at(record);
    const bool same_thread = state->location == tc_posting_location(record);
    const bool overlaps =
        tc_posted_at(record) < (same_thread ? state->left_elsewhere : state->left);
    if (left > state->left) {
        if (!same_thread) state->left_elsewhere = state->left;
        state->left = left;
        state->location = tc_posting_location(record);
    } else if (!same_thread) {
        state->left_elsewhere = TC_MAX(state->left_elsewhere, left);
    }
    return overlaps;
}

void tc_mark_overlaps(tc_store_writer *writer, const tc_indices *skipped) {
    TC_ARRAY(channel_state) states = {0};
    tc_map channels = {0};
    for (uint32_t i = 0, next_skipped = 0; i < writer->store.count; i++) {
        const tc_record record = {&writer->store, i};
        const bool is_skipped = next_skipped < skipped->count && skipped->items[next_skipped] == i;
        next_skipped += is_skipped;
        if (is_skipped || !tc_is_matchable(record)) continue;
        const uint32_t channel = tc_map_number(
            &channels, (uint64_t)tc_comm_of(record) << 32 | tc_tag_of(record), tc_peer_of(record));
        if (channel >= states.count) TC_PUSH(states, (channel_state){0});
        if (overlaps_earlier_call(&states.items[channel], record))
            tc_add_field(writer, i, TC_FIELD_OVERLAPS, true);
    }
    TC_RELEASE(states);
    tc_map_free(&channels);
}
