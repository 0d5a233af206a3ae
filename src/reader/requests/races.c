/* Finds the calls of different threads that overlap on one channel. MPI does not order them. */
#include "reader/requests/ledger.h"

/* The latest end of any call on a channel, and the latest of any other thread's. */
typedef struct {
    uint64_t left, left_elsewhere;
    uint32_t location;
} channel_state;

void tc_mark_races(tc_ledger *ledger, tc_record *records, const tc_call_spans *spans) {
    TC_ARRAY(channel_state) states = {0};
    tc_map_reset(&ledger->channels, 0);
    for (size_t i = 0; i < spans->count; i++) {
        tc_record *record = &records[i];
        if (record->fate != TC_BY_ORDER) continue;
        const tc_call_span *span = &spans->items[i];
        const uint32_t channel = tc_map_number(
            &ledger->channels, (uint64_t)record->comm << 32 | record->tag, record->peer);
        if (channel >= states.count) TC_PUSH(states, (channel_state){0});
        channel_state *state = &states.items[channel];
        const bool same_thread = state->location == span->location;
        if (span->entered < (same_thread ? state->left_elsewhere : state->left))
            record->flags |= TC_RACES;
        if (span->left > state->left) {
            if (!same_thread) state->left_elsewhere = state->left;
            state->left = span->left;
            state->location = span->location;
        } else if (!same_thread) {
            state->left_elsewhere = TC_MAX(state->left_elsewhere, span->left);
        }
    }
    TC_RELEASE(states);
}
