/* Compares what the members pass to one operation: its sizes, its datatypes and its operator. */
#include "match/collectives/amounts.h"

#include <string.h>

typedef TC_ARRAY(tc_amount) amounts;

/* Each member has one vote, or a root could outvote the only other member. */
static const tc_amount *usual_amount(const amounts *all) {
    uint32_t *votes = TC_NEW(uint32_t, all->count);
    tc_map kinds = {0};
    for (size_t i = 0; i < all->count; i++) {
        const tc_amount *amount = &all->items[i];
        votes[i] = tc_map_number(&kinds, tc_hash_text(amount->bytes, amount->signature), 0);
        if (i && amount[-1].member == amount->member && votes[i - 1] == votes[i])
            votes[i] = TC_NONE;
    }
    const uint32_t winner = tc_majority(votes, all->count);
    size_t first = 0;
    while (votes[first] != winner)
        first++;
    tc_map_free(&kinds);
    tc_free(votes);
    return &all->items[first];
}

static bool any_differs(const tc_instance *instance, const amounts *all, tc_disagreement *found) {
    size_t alike = 0;
    while (alike < all->count && all->items[alike].bytes == all->items->bytes &&
           all->items[alike].signature == all->items->signature)
        alike++;
    if (alike == all->count) return false;
    const tc_amount *usual = usual_amount(all);
    bool differs = false;
    for (const tc_amount *at = all->items; at < all->items + all->count; at++)
        if (tc_amounts_differ(instance, at, usual, differs ? NULL : found))
            differs = instance->is_odd[at->member] = true;
    return differs;
}

/* All that flows one way must be alike. Between two groups there are two ways. */
static bool amounts_differ(const tc_instance *instance, tc_disagreement *found) {
    const bool has_two_ways = tc_comm_in(instance)->other_group && !tc_amounts_are_sums(instance);
    amounts ways[2] = {0};
    for (uint32_t m = 0; m < instance->count; m++)
        for (tc_direction direction = TC_SENDS; direction <= TC_RECEIVES; direction++) {
            const tc_amount amount = tc_amount_of(instance, m, direction);
            const bool way = has_two_ways && tc_is_in_other_group(instance, m) != direction;
            if (amount.peers) TC_PUSH(ways[way], amount);
        }
    const bool differ =
        any_differs(instance, &ways[0], found) || any_differs(instance, &ways[1], found);
    TC_RELEASE(ways[0]);
    TC_RELEASE(ways[1]);
    return differ;
}

/* Where sizes vary and only their sums are recorded, all that is sent must still be received. */
static bool totals_differ(const tc_instance *instance, tc_disagreement *found) {
    const tc_comm *comm = tc_comm_in(instance);
    const tc_record first = tc_call_in(instance, 0);
    /* Older versions take one element off for MPI_IN_PLACE, and not the caller's part. */
    const bool is_miscounted = tc_collective_of(tc_tag_of(first)) == TC_COLLECTIVE_REDUCE_SCATTER &&
                               strverscmp(instance->trace->definitions.creator, "Score-P 8.4") < 0;
    if (is_miscounted || tc_tag_of(first) & TC_AMONG_NEIGHBOURS ||
        instance->count != comm->group->size + (comm->other_group ? comm->other_group->size : 0))
        return false;
    uint64_t sent = 0, received = 0;
    uint32_t root = TC_NONE;
    for (uint32_t m = 0; m < instance->count; m++) {
        const tc_record call = tc_call_in(instance, m);
        sent += tc_bytes_of(call);
        received += tc_bytes_received(call);
        if (tc_peer_of(call) == instance->members[m]->from) root = m;
    }
    if (!(uint32_t)(sent - received)) return false; /* Counts are added up in 32 bits. */
    for (uint32_t m = 0; m < instance->count; m++)
        instance->is_odd[m] = root == TC_NONE || m == root;
    found->dispute = TC_OTHER_SIZE;
    found->sizes_are = TC_FOR_ALL_MEMBERS;
    found->odd = tc_event_of(root == TC_NONE ? first : tc_call_in(instance, root));
    found->odd_argument = (tc_argument){TC_SENDS, TC_NONE, sent, ""};
    found->usual_argument = (tc_argument){TC_RECEIVES, TC_NONE, received, ""};
    return true;
}

static bool operators_differ(const tc_instance *instance, tc_disagreement *found) {
    const tc_definitions *definitions = &instance->trace->definitions;
    uint32_t *operators = TC_NEW(uint32_t, instance->count);
    for (uint32_t m = 0; m < instance->count; m++) {
        const tc_record call = tc_call_in(instance, m);
        const char *name =
            tc_text_of(definitions, tc_context_at(definitions, tc_context_of(call))->properties,
                       TC_MPI_OPERATOR);
        operators[m] = *name && !tc_is_invalid_call(instance->surroundings, call)
                           ? (uint32_t)(tc_hash_text(TC_HASH_START, name) >> 33)
                           : TC_NONE;
    }
    const uint32_t usual = tc_majority(operators, instance->count);
    for (uint32_t m = instance->count; m-- > 0;) {
        if (operators[m] == TC_NONE) continue;
        const tc_record call = tc_call_in(instance, m);
        const bool is_odd = instance->is_odd[m] = operators[m] != usual;
        *(is_odd ? &found->odd : &found->usual) = tc_event_of(call);
        (is_odd ? &found->odd_argument : &found->usual_argument)->context = tc_context_of(call);
    }
    tc_free(operators);
    found->dispute = TC_OTHER_REDUCTION;
    return found->odd.kind;
}

static bool sizes_differ(const tc_instance *instance, tc_disagreement *found) {
    const tc_size_convention convention = instance->trace->definitions.recorder->collective_sizes;
    if (!tc_sizes_vary(tc_tag_of(tc_call_in(instance, 0))) || tc_amounts_are_sums(instance))
        return amounts_differ(instance, found);
    if (convention == TC_SIZES_SUMMED) return tc_lists_differ(instance, found);
    return convention == TC_SIZES_SUMMED_IF_COPIED && totals_differ(instance, found);
}

bool tc_arguments_differ(const tc_instance *instance, tc_disagreement *found) {
    return sizes_differ(instance, found) ||
           (instance->trace->definitions.has_name[TC_MPI_OPERATOR] &&
            operators_differ(instance, found));
}
