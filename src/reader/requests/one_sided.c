/* Follows one-sided transfers and locks from their start to their end. */
#include "reader/requests/ledger.h"

static void open_entry(tc_ledger *ledger, uint32_t *latest, const tc_event *event, bool is_lock) {
    const uint32_t index = (uint32_t)ledger->one_sided.count;
    TC_PUSH(ledger->one_sided,
            (tc_one_sided){*event, *latest == index ? TC_NONE : *latest, true, is_lock});
    *latest = index;
    ledger->open_one_sided++;
}

/* Transfers may share an id, and one completion then ends them all. */
static void close_entries(tc_ledger *ledger, uint32_t latest) {
    for (uint32_t at = latest; at != TC_NONE; at = ledger->one_sided.items[at].next) {
        ledger->one_sided.items[at].is_open = false;
        ledger->open_one_sided--;
    }
    while (ledger->one_sided.count && !TC_LAST(ledger->one_sided).is_open)
        ledger->one_sided.count--;
}

void tc_apply_one_sided(tc_ledger *ledger, const tc_operation *operation) {
    const tc_event *event = &operation->event;
    const uint32_t fresh = (uint32_t)ledger->one_sided.count;
    const uint64_t lock = tc_mix(operation->id) + event->peer;
    if (operation->kind == TC_OP_TRANSFER) {
        open_entry(ledger, tc_map_at(&ledger->transfers, operation->id, event->comm, fresh), event,
                   false);
    } else if (operation->kind == TC_OP_END_TRANSFER) {
        close_entries(ledger, tc_map_take(&ledger->transfers, operation->id, event->comm));
    } else if (operation->kind == TC_OP_UNLOCK) {
        close_entries(ledger, tc_map_take(&ledger->locks, lock, event->comm));
    } else {
        /* A lock may be recorded twice: when it is asked for, and when it is granted. */
        uint32_t *latest = tc_map_at(&ledger->locks, lock, event->comm, fresh);
        if (*latest == fresh) open_entry(ledger, latest, event, true);
    }
}

void tc_close_one_sided(tc_ledger *ledger) {
    for (size_t i = 0; i < ledger->one_sided.count; i++) {
        const tc_one_sided *entry = &ledger->one_sided.items[i];
        if (entry->is_open && !tc_gap_after(ledger, entry->event.time))
            tc_oddities_add(&ledger->oddities, entry->is_lock ? TC_OPEN_LOCK : TC_OPEN_TRANSFER,
                            &entry->event);
    }
}
