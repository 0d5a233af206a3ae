#include "reader/oddities.h"

tc_event *tc_oddities_add(tc_oddities *oddities, tc_oddity_kind kind, const tc_event *event) {
    const uint32_t fresh = (uint32_t)oddities->list.count;
    uint32_t *latest = tc_map_at(&oddities->latest, (uint64_t)event->comm << 32 | event->path,
                                 event->location << 8 | kind, fresh);
    uint32_t ordinal = 0;
    if (*latest != fresh) {
        tc_oddity *last = &oddities->list.items[*latest];
        ordinal = last->ordinal + 1;
        if (ordinal >= oddities->keep) {
            last->count++;
            last->mixed_tags |= last->event.tag != event->tag;
            return NULL;
        }
        *latest = fresh;
    }
    TC_PUSH(oddities->list, (tc_oddity){*event, 1, ordinal, kind, false});
    return &TC_LAST(oddities->list).event;
}
