#include "match/collectives/amounts.h"

#include <stdio.h>

bool tc_sizes_vary(uint32_t tag) {
    const tc_collective operation = tc_collective_of(tag);
    return operation == TC_COLLECTIVE_GATHERV || operation == TC_COLLECTIVE_SCATTERV ||
           operation == TC_COLLECTIVE_ALLGATHERV || operation == TC_COLLECTIVE_ALLTOALLV ||
           operation == TC_COLLECTIVE_ALLTOALLW || operation == TC_COLLECTIVE_REDUCE_SCATTER ||
           operation == TC_COLLECTIVE_NEIGHBOURHOOD;
}

static tc_size_convention convention_of(const tc_instance *instance) {
    return instance->trace->definitions.recorder->collective_sizes;
}

static bool is_all_to_all(tc_collective operation) {
    return operation == TC_COLLECTIVE_ALLGATHER || operation == TC_COLLECTIVE_ALLTOALL ||
           operation == TC_COLLECTIVE_ALLREDUCE || operation == TC_COLLECTIVE_REDUCE_SCATTER_BLOCK;
}

static bool scatters_result(tc_collective operation) {
    return operation == TC_COLLECTIVE_REDUCE_SCATTER ||
           operation == TC_COLLECTIVE_REDUCE_SCATTER_BLOCK;
}

bool tc_amounts_are_sums(const tc_instance *instance) {
    const tc_collective operation = tc_collective_of(tc_tag_of(tc_call_in(instance, 0)));
    if (tc_comm_in(instance)->other_group) return scatters_result(operation);
    return convention_of(instance) == TC_SIZES_SUMMED_IF_COPIED && is_all_to_all(operation);
}

bool tc_is_in_other_group(const tc_instance *instance, uint32_t member) {
    const tc_comm *comm = tc_comm_in(instance);
    return comm->other_group &&
           tc_group_rank(comm->group, instance->members[member]->from) == TC_NONE;
}

static bool flows_from_root(tc_collective operation) {
    return operation == TC_COLLECTIVE_BCAST || operation == TC_COLLECTIVE_SCATTER ||
           operation == TC_COLLECTIVE_SCATTERV;
}

static uint64_t recorded_bytes(tc_record call, tc_direction direction) {
    return direction == TC_SENDS ? tc_bytes_of(call) : tc_bytes_received(call);
}

/* Only what such a recorder is known to take from an argument that counts. */
static uint64_t peers_by_role(tc_collective operation, bool is_root, tc_direction direction) {
    if (operation == TC_COLLECTIVE_GATHER) return !is_root && direction == TC_SENDS;
    if (operation == TC_COLLECTIVE_SCATTER) return !is_root && direction == TC_RECEIVES;
    if (operation == TC_COLLECTIVE_REDUCE) return direction == TC_SENDS;
    return (operation == TC_COLLECTIVE_BCAST || is_all_to_all(operation)) &&
           direction == TC_RECEIVES;
}

static uint64_t peers_in_rooted(const tc_instance *instance, uint32_t member,
                                tc_direction direction, uint64_t peers) {
    const tc_record call = tc_call_in(instance, member);
    const tc_collective operation = tc_collective_of(tc_tag_of(call));
    const bool faces_all = flows_from_root(operation) == (direction == TC_SENDS);
    if (tc_peer_of(call) == TC_NONE) return 0;
    if (tc_peer_of(call) != instance->members[member]->from) return !faces_all;
    if (tc_comm_in(instance)->other_group) return faces_all ? peers : 0;
    const bool is_in_place =
        convention_of(instance) == TC_SIZES_SUMMED_IF_COPIED && operation != TC_COLLECTIVE_BCAST &&
        !recorded_bytes(call, flows_from_root(operation) ? TC_RECEIVES : TC_SENDS);
    return (faces_all ? peers : 1) - is_in_place;
}

/* Each member of a scan decides by itself whether it works in place. */
static uint64_t peers_in_scan(const tc_instance *instance, uint32_t member, tc_direction direction,
                              uint64_t size) {
    const tc_record call = tc_call_in(instance, member);
    const uint64_t rank =
        tc_group_rank(tc_comm_in(instance)->group, instance->members[member]->from);
    bool skips_self = tc_collective_of(tc_tag_of(call)) == TC_COLLECTIVE_EXSCAN;
    if (!skips_self && convention_of(instance) == TC_SIZES_SUMMED_IF_COPIED) {
        const uint64_t sent = tc_bytes_of(call), received = tc_bytes_received(call);
        const bool fits_copy = sent * (rank + 1) == received * (size - rank);
        skips_self = sent * rank == received * (size - rank - 1);
        if (skips_self == fits_copy && (sent || received)) return 0;
    }
    return (direction == TC_SENDS ? size - rank : rank + 1) - skips_self;
}

static uint64_t peers_of(const tc_instance *instance, uint32_t member, tc_direction direction) {
    const tc_comm *comm = tc_comm_in(instance);
    const tc_record call = tc_call_in(instance, member);
    const tc_collective operation = tc_collective_of(tc_tag_of(call));
    if (convention_of(instance) == TC_SIZES_UNKNOWN || operation == TC_COLLECTIVE_BARRIER ||
        operation > TC_COLLECTIVE_REDUCE_SCATTER_BLOCK)
        return 0;
    if (convention_of(instance) == TC_SIZES_BY_ROLE)
        return !comm->other_group &&
               peers_by_role(operation, tc_peer_of(call) == instance->members[member]->from,
                             direction);
    /* Between two groups, only the vectors that are reduced must be alike. */
    if (tc_amounts_are_sums(instance)) return !comm->other_group || direction == TC_SENDS;
    const bool faces_other = comm->other_group && !tc_is_in_other_group(instance, member);
    const uint64_t peers = (faces_other ? comm->other_group : comm->group)->size;
    if (tc_collective_has_root(operation))
        return peers_in_rooted(instance, member, direction, peers);
    return operation == TC_COLLECTIVE_SCAN || operation == TC_COLLECTIVE_EXSCAN
               ? peers_in_scan(instance, member, direction, peers)
               : peers;
}

const char *tc_signature_of(const tc_instance *instance, tc_record call, tc_direction direction) {
    const tc_definitions *definitions = &instance->trace->definitions;
    return tc_text_of(definitions, tc_context_at(definitions, tc_context_of(call))->properties,
                      direction == TC_SENDS ? TC_MPI_SEND_SIGNATURE : TC_MPI_RECEIVE_SIGNATURE);
}

tc_amount tc_amount_of(const tc_instance *instance, uint32_t member, tc_direction direction) {
    const tc_record call = tc_call_in(instance, member);
    const uint64_t sum = recorded_bytes(call, direction);
    uint64_t peers = peers_of(instance, member, direction);
    /* A sum that cannot be one has overflowed in the recorder. */
    if ((peers && sum % peers) || sum > INT64_MAX ||
        tc_is_invalid_call(instance->surroundings, call))
        peers = 0;
    return (tc_amount){member, direction, peers ? sum / peers : 0, peers,
                       tc_signature_of(instance, call, direction)};
}

static tc_argument argument_of(const tc_instance *instance, const tc_amount *amount,
                               const char *element) {
    tc_argument argument = {amount->direction, tc_context_of(tc_call_in(instance, amount->member)),
                            amount->bytes, ""};
    snprintf(argument.element, sizeof argument.element, "%s", element ? element : "");
    return argument;
}

bool tc_amounts_differ(const tc_instance *instance, const tc_amount *odd, const tc_amount *usual,
                       tc_disagreement *found) {
    if (!odd->peers || !usual->peers) return false;
    tc_type_comparison types = {.agreement = TC_TYPES_AGREE};
    if (odd->signature != usual->signature)
        types = tc_compare_signatures(instance->signatures, odd->signature, usual->signature,
                                      TC_MIN(odd->bytes, usual->bytes));
    const bool types_differ = types.agreement == TC_TYPES_DIFFER;
    /* Old versions of Score-P add up in 32 bits. */
    const bool has_wrapped =
        convention_of(instance) == TC_SIZES_SUMMED_IF_COPIED &&
        (uint32_t)((odd->bytes - usual->bytes) * TC_MAX(odd->peers, usual->peers)) == 0;
    if (!types_differ && (odd->bytes == usual->bytes || has_wrapped)) return false;
    if (!found) return true;
    found->dispute = types_differ ? TC_OTHER_TYPE : TC_OTHER_SIZE;
    found->odd = tc_event_of(tc_call_in(instance, odd->member));
    found->usual = tc_event_of(tc_call_in(instance, usual->member));
    found->odd_argument = argument_of(instance, odd, types_differ ? types.first : NULL);
    found->usual_argument = argument_of(instance, usual, types_differ ? types.second : NULL);
    found->sizes_are = tc_amounts_are_sums(instance) ? TC_FOR_ALL_PEERS : TC_FOR_EACH_PEER;
    return true;
}
