#include "match/windows/faults.h"

void tc_add_window_fault(tc_window_faults *faults, tc_window_fault fault) {
    const tc_event *at = &fault.at;
    const uint64_t place = tc_mix((uint64_t)at->location << 32 | at->peer) + at->comm;
    const uint32_t fresh = (uint32_t)faults->list.count;
    uint32_t *latest = tc_map_at(&faults->latest, tc_mix(place) + fault.kind, at->path, fresh);
    if (*latest != fresh) {
        tc_window_fault *like = &faults->list.items[*latest];
        fault.ordinal = like->ordinal + 1;
        if (fault.ordinal >= faults->keep) {
            like->count++;
            return;
        }
    }
    *latest = fresh;
    fault.count = 1;
    TC_PUSH(faults->list, fault);
}
