#include "reader/requests/one_sided.h"

static void open_entry(tc_one_sided *state, uint32_t *latest, const tc_event *event, bool is_lock) {
    const uint32_t index = (uint32_t)state->entries.count;
    TC_PUSH(state->entries,
            (tc_one_sided_entry){*event, *latest == index ? TC_NONE : *latest, true, is_lock});
    *latest = index;
}

/* Transfers may share an id, and one completion then ends them all. */
static void close_entries(tc_one_sided *state, uint32_t latest) {
    for (uint32_t at = latest; at != TC_NONE; at = state->entries.items[at].next)
        state->entries.items[at].is_open = false;
    while (state->entries.count && !TC_LAST(state->entries).is_open)
        state->entries.count--;
}

void tc_track_one_sided(tc_one_sided *state, const tc_operation *operation) {
    const tc_event *event = &operation->event;
    const uint32_t fresh = (uint32_t)state->entries.count;
    const uint64_t lock = tc_mix(operation->id) + event->peer;
    if (operation->kind == TC_OP_TRANSFER) {
        open_entry(state, tc_map_at(&state->transfers, operation->id, event->comm, fresh), event,
                   false);
    } else if (operation->kind == TC_OP_END_TRANSFER) {
        close_entries(state, tc_map_take(&state->transfers, operation->id, event->comm));
    } else if (operation->kind == TC_OP_UNLOCK) {
        close_entries(state, tc_map_take(&state->locks, lock, event->comm));
    } else {
        /* A lock may be recorded twice: when it is asked for, and when it is granted. */
        uint32_t *latest = tc_map_at(&state->locks, lock, event->comm, fresh);
        if (*latest == fresh) open_entry(state, latest, event, true);
    }
}

void tc_close_one_sided(tc_one_sided *state, tc_pauses *pauses, tc_anomalies *anomalies) {
    for (size_t i = 0; i < state->entries.count; i++) {
        const tc_one_sided_entry *entry = &state->entries.items[i];
        if (entry->is_open && !tc_gap_hiding_end(pauses, entry->event.time))
            tc_anomalies_add(anomalies, entry->is_lock ? TC_OPEN_LOCK : TC_OPEN_TRANSFER,
                             entry->event);
    }
    TC_RELEASE(state->entries);
    tc_map_free(&state->transfers);
    tc_map_free(&state->locks);
}
