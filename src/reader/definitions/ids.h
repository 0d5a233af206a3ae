/* A table from an archive's sparse ids to indices. Starts as {0}. */
#ifndef TC_READER_DEFINITIONS_IDS_H
#define TC_READER_DEFINITIONS_IDS_H

#include "base/array.h"
#include "base/map.h"

/* Most ids are small, and skip the hash table. */
typedef struct {
    tc_indices small;
    tc_map large;
} tc_ids;

/* TC_NONE when the id is not in the table. */
static inline uint32_t tc_ids_get(const tc_ids *ids, uint64_t id) {
    return id < ids->small.count ? ids->small.items[id] : tc_map_get(&ids->large, id, 0);
}
void tc_ids_set(tc_ids *ids, uint64_t id, uint32_t index);
void tc_ids_free(tc_ids *ids);

#endif
