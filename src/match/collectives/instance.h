/* One collective operation while its members' calls are compared, and the comparisons. */
#ifndef TC_MATCH_COLLECTIVES_INSTANCE_H
#define TC_MATCH_COLLECTIVES_INSTANCE_H

#include "match/collectives/collectives.h"
#include "match/collectives/surroundings.h"
#include "model/signatures.h"

typedef struct {
    const tc_trace *trace;
    const tc_surroundings *surroundings;
    tc_signature_cache *signatures;
    uint32_t comm;
    const tc_run **members; /* Those that have this call, by process. */
    uint32_t count, k;
    bool *is_odd; /* By member. A comparison that finds a fault sets it for those at fault. */
} tc_instance;

static TC_INLINE tc_record tc_call_in(const tc_instance *instance, uint32_t member) {
    return tc_run_at(instance->members[member], instance->k);
}

static inline const tc_comm *tc_comm_in(const tc_instance *instance) {
    return &instance->trace->definitions.comms.items[instance->comm];
}

/* The most frequent of the values, leaving out TC_NONE. A tie goes to the one that comes first. */
uint32_t tc_majority(const uint32_t *values, size_t count);

/* For members that agree on the operation and its root. Each returns whether they differ, and then
 * fills in the dispute, the two calls and how they differ. */
bool tc_arguments_differ(const tc_instance *instance, tc_disagreement *found);
bool tc_lists_differ(const tc_instance *instance, tc_disagreement *found);

/* How far apart two calls may be that are found to have changed places. */
enum { TC_SWAP_REACH = 8 };

/* Whether the members make all their calls from one place. */
bool tc_places_agree(const tc_instance *instance);

/* Whether some make the next few calls from the same places as the rest, in another order. Then
 * `found->operations` is how many instances that spans. */
bool tc_places_are_swapped(const tc_instance *instance, tc_disagreement *found);

#endif
