#include "reader/anomalies.h"

tc_event *tc_anomalies_add(tc_anomalies *anomalies, tc_anomaly_kind kind, tc_event event) {
    const uint32_t fresh = (uint32_t)anomalies->list.count;
    uint32_t *latest = tc_map_at(&anomalies->latest, (uint64_t)event.comm << 32 | event.path,
                                 event.location << 8 | kind, fresh);
    uint32_t ordinal = 0;
    if (*latest != fresh) {
        tc_anomaly *last = &anomalies->list.items[*latest];
        ordinal = last->ordinal + 1;
        if (ordinal >= anomalies->keep) {
            last->count++;
            last->mixed_tags |= last->event.tag != event.tag;
            return NULL;
        }
        *latest = fresh;
    }
    TC_PUSH(anomalies->list, (tc_anomaly){event, 1, ordinal, kind, false});
    return &TC_LAST(anomalies->list).event;
}

void tc_anomalies_clear(tc_anomalies *anomalies) {
    anomalies->list.count = 0;
    if (anomalies->latest.count) tc_map_reset(&anomalies->latest, 0);
}

void tc_anomalies_free(tc_anomalies *anomalies) {
    TC_RELEASE(anomalies->list);
    tc_map_free(&anomalies->latest);
}
