#include "model/path_log.h"

void tc_condense_path_log(tc_path_log *log) {
    tc_path_change *changes = log->changes.items + log->settled;
    const size_t last = log->changes.count - 1 - log->settled;
    /* By a path's low bits. Where two paths share them, one is only listed again. */
    uint16_t places[256] = {0};
    _Static_assert(TC_MOST_CONDENSED <= UINT16_MAX, "a place fits");
    uint64_t time = changes[0].time;
    size_t kept = 0;
    /* A kept change has its length for now. */
    for (size_t i = 0; i < last; i++) {
        const tc_path_change change = {changes[i + 1].time - changes[i].time, changes[i].path};
        uint16_t *place = &places[change.path % TC_LENGTH(places)];
        if (*place < kept && changes[*place].path == change.path) {
            changes[*place].time += change.time;
        } else {
            *place = (uint16_t)kept;
            changes[kept++] = change;
        }
    }
    for (size_t i = 0; i < kept; i++) {
        const uint64_t length = changes[i].time;
        changes[i].time = time;
        time += length;
    }
    changes[kept] = changes[last];
    log->changes.count = log->settled + kept + 1;
}
