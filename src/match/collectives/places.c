/* Finds calls that have changed places. Like calls with no root match whatever their order, so
 * only their places in the program show that each gets the other's data. */
#include "match/collectives/instance.h"

static uint32_t place_at(const tc_instance *instance, uint32_t member, uint32_t ahead) {
    return tc_place_of(instance->surroundings,
                       tc_run_at(instance->members[member], instance->k + ahead));
}

bool tc_places_agree(const tc_instance *instance) {
    for (uint32_t m = 1; m < instance->count; m++)
        if (place_at(instance, m, 0) != place_at(instance, 0, 0)) return false;
    return true;
}

/* Ranks that take turns call a barrier, or a root calls a broadcast, from a branch of its own. */
static bool may_mix_data(tc_record call) {
    return !tc_collective_has_root(tc_tag_of(call)) &&
           (tc_bytes_of(call) || tc_bytes_received(call));
}

/* After how many calls the two members have called from the same places. 0 if they never have. */
static uint32_t span_of_swap(const tc_instance *instance, uint32_t member, uint32_t usual) {
    const uint32_t left =
        TC_MIN(instance->members[member]->count, instance->members[usual]->count) - instance->k;
    uint64_t difference = 0;
    for (uint32_t ahead = 0; ahead < TC_MIN(left, (uint32_t)TC_SWAP_REACH); ahead++) {
        const uint32_t own = place_at(instance, member, ahead);
        const uint32_t other = place_at(instance, usual, ahead);
        if (own != other && !may_mix_data(tc_run_at(instance->members[usual], instance->k + ahead)))
            return 0;
        difference += tc_mix(own) - tc_mix(other);
        if (!difference) return ahead ? ahead + 1 : 0;
    }
    return 0;
}

static uint32_t first_of_majority(const tc_instance *instance) {
    uint32_t *places = TC_NEW(uint32_t, instance->count);
    for (uint32_t m = 0; m < instance->count; m++)
        places[m] = place_at(instance, m, 0);
    const uint32_t usual = tc_majority(places, instance->count);
    uint32_t first = 0;
    while (places[first] != usual)
        first++;
    tc_free(places);
    return first;
}

bool tc_places_are_swapped(const tc_instance *instance, tc_disagreement *found) {
    /* Most differences are branches, which need no vote. */
    uint32_t any = 0;
    for (uint32_t m = 1; m < instance->count && !any; m++)
        any = span_of_swap(instance, m, 0);
    if (!any) return false;
    const uint32_t usual = first_of_majority(instance);
    uint32_t longest = 0;
    for (uint32_t m = 0; m < instance->count; m++) {
        const uint32_t span = span_of_swap(instance, m, usual);
        instance->is_odd[m] = span;
        if (span && !longest) found->odd = tc_event_of(tc_call_in(instance, m));
        longest = TC_MAX(longest, span);
    }
    found->dispute = TC_SWAPPED;
    found->operations = longest;
    found->usual = tc_event_of(tc_call_in(instance, usual));
    return longest;
}
