#include "reader/definitions/ids.h"

void tc_ids_set(tc_ids *ids, uint64_t id, uint32_t index) {
    enum { SMALL_IDS = 1 << 18 };
    if (id >= SMALL_IDS) {
        *tc_map_at(&ids->large, id, 0, index) = index;
        return;
    }
    while (ids->small.count <= id)
        TC_PUSH(ids->small, TC_NONE);
    ids->small.items[id] = index;
}

void tc_ids_free(tc_ids *ids) {
    TC_RELEASE(ids->small);
    tc_map_free(&ids->large);
}
