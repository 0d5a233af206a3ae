/* Finds the instances on which members disagree. */
#include "match/collectives/sequences.h"

/* On an intercommunicator, only the others in the root's group name no root. */
static bool fails_to_be_root(const tc_instance *instance, uint32_t member, uint32_t root) {
    return instance->members[member]->from == root &&
           tc_peer_of(tc_call_in(instance, member)) == TC_NONE;
}

static bool operations_agree(const tc_instance *instance) {
    for (uint32_t m = 1; m < instance->count; m++)
        if (tc_tag_of(tc_call_in(instance, m)) != tc_tag_of(tc_call_in(instance, 0))) return false;
    return true;
}

/* `values` has one for each member, or TC_NONE for one that has no say. */
static bool find_minority(const tc_instance *instance, uint32_t *values, tc_dispute dispute,
                          tc_disagreement *found) {
    const uint32_t usual = tc_majority(values, instance->count);
    for (uint32_t m = 0; m < instance->count; m++) {
        if (values[m] == TC_NONE &&
            !(dispute == TC_OTHER_ROOT && fails_to_be_root(instance, m, usual)))
            continue;
        instance->is_odd[m] = values[m] != usual;
        tc_event *side = instance->is_odd[m] ? &found->odd : &found->usual;
        if (!side->kind) *side = tc_event_of(tc_call_in(instance, m));
    }
    tc_free(values);
    found->dispute = dispute;
    return found->odd.kind;
}

static bool calls_differ(const tc_instance *instance, tc_disagreement *found) {
    const bool is_one_operation = operations_agree(instance);
    if (is_one_operation && !tc_collective_has_root(tc_tag_of(tc_call_in(instance, 0))))
        return false;
    uint32_t *values = TC_NEW(uint32_t, instance->count);
    for (uint32_t m = 0; m < instance->count; m++)
        values[m] = is_one_operation ? tc_peer_of(tc_call_in(instance, m))
                                     : tc_tag_of(tc_call_in(instance, m));
    return find_minority(instance, values, is_one_operation ? TC_OTHER_ROOT : TC_OTHER_OPERATION,
                         found);
}

/* OTF2 has one operation for MPI_Comm_dup, MPI_Comm_split and their kin. */
static bool handle_calls_differ(const tc_instance *instance, tc_disagreement *found) {
    const tc_definitions *definitions = &instance->trace->definitions;
    const tc_collective operation = tc_collective_of(tc_tag_of(tc_call_in(instance, 0)));
    if (!definitions->recorder->records_everything || operation < TC_COLLECTIVE_CREATE_HANDLE ||
        operation >= TC_COLLECTIVE_UNKNOWN)
        return false;
    uint32_t *values = TC_NEW(uint32_t, instance->count);
    for (uint32_t m = 0; m < instance->count; m++) {
        const uint32_t region =
            tc_context_at(definitions, tc_context_of(tc_call_in(instance, m)))->region;
        const char *name = region == TC_NONE ? "" : definitions->regions.items[region].name;
        const uint64_t hash = tc_hash_text(TC_HASH_START, name);
        /* A large-count call matches its plain form. */
        values[m] = !*name || tc_ends_with(name, "_c") ? TC_NONE : (uint32_t)(hash >> 33);
    }
    return find_minority(instance, values, TC_OTHER_OPERATION, found);
}

static TC_INLINE uint64_t stir(uint64_t hash, uint64_t value) {
    return (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15) + (hash >> 29);
}

/* Of all that the comparisons look at. A program repeats a few instances many times. */
static uint64_t hash_instance(const tc_instance *instance) {
    const bool has_details = instance->trace->definitions.has_details;
    uint64_t hash = 0;
    for (uint32_t m = 0; m < instance->count; m++) {
        const tc_record call = tc_call_in(instance, m);
        tc_prefetch_after(call);
        uint64_t own = stir((uint64_t)tc_peer_of(call) << 32 | tc_tag_of(call),
                            (uint64_t)tc_path_of(call) << 12);
        own = stir(stir(own, tc_bytes_of(call)), tc_bytes_received(call));
        if (has_details) own = stir(own, tc_context_of(call));
        for (int list = 0; has_details && list < TC_PEER_LISTS; list++)
            own = stir(own, tc_peer_list(call, TC_FIELD_SEND_BYTES + list));
        hash = stir(hash, tc_mix(own));
    }
    return hash;
}

static bool members_differ(tc_comparer *comparer, const tc_instance *instance, bool may_swap,
                           tc_disagreement *found) {
    enum { MOST_REMEMBERED = 1 << 12, ALL_AGREES = 0, ONLY_PLACES_DIFFER };
    const uint64_t hash = hash_instance(instance) + instance->count;
    uint32_t known = tc_map_get(&comparer->agreed, hash, instance->comm);
    if (known == ALL_AGREES) return false;
    for (int step = 0; known == TC_NONE && step < 3; step++) {
        static bool (*const comparisons[])(const tc_instance *, tc_disagreement *) = {
            calls_differ, handle_calls_differ, tc_arguments_differ};
        *found = (tc_disagreement){.operations = 1};
        if (comparisons[step](instance, found)) return true;
    }
    if (known == TC_NONE) {
        if (comparer->agreed.count == MOST_REMEMBERED)
            tc_map_reset(&comparer->agreed, MOST_REMEMBERED);
        known = *tc_map_at(&comparer->agreed, hash, instance->comm,
                           tc_places_agree(instance) ? ALL_AGREES : ONLY_PLACES_DIFFER);
    }
    if (known == ALL_AGREES || !may_swap) return false;
    *found = (tc_disagreement){0};
    return tc_places_are_swapped(instance, found);
}

/* The call that only some members made. */
static tc_disagreement find_unanswered(const tc_instance *instance, const tc_judgement *judgement) {
    tc_disagreement found = {.dispute = TC_SHIFT_BEGINS};
    for (uint32_t m = 0; m < instance->count; m++) {
        tc_event *side =
            instance->members[m]->total == judgement->usual_total ? &found.usual : &found.odd;
        if (!side->kind) *side = tc_event_of(tc_call_in(instance, m));
    }
    return found;
}

/* With uneven totals, a disagreement of a member that has another total is where it slipped. */
static void list_odd_ranks(const tc_instance *instance, const tc_judgement *judgement,
                           tc_disagreement *found, tc_indices *odd_ranks) {
    for (uint32_t m = 0; m < instance->count; m++) {
        if (!instance->is_odd[m]) continue;
        instance->is_odd[m] = false;
        TC_PUSH(*odd_ranks, instance->members[m]->from);
        found->odd_count++;
        if (judgement->is_uneven && instance->members[m]->total != judgement->usual_total)
            found->dispute = TC_SHIFT_BEGINS;
    }
    found->path = found->odd.path;
}

static int by_process(const void *a, const void *b) {
    return TC_COMPARE((*(const tc_run *const *)a)->from, (*(const tc_run *const *)b)->from);
}

static void drop_members_without_call(tc_instance *instance) {
    uint32_t kept = 0;
    for (uint32_t m = 0; m < instance->count; m++)
        if (instance->k < instance->members[m]->count)
            instance->members[kept++] = instance->members[m];
    instance->count = kept;
}

static void compare_block(tc_comparer *comparer, const tc_block *block,
                          const tc_judgement *judgement, tc_instance *instance) {
    const uint32_t end = TC_MIN(judgement->block_size, judgement->reach - block->first);
    /* Where the calls are known not to line up, their places say nothing more. */
    uint32_t next_swap = judgement->all_agree ? 0 : TC_NONE;
    tc_disagreement found;
    for (; instance->k < end; instance->k++) {
        const uint32_t k = instance->k, number = block->first + k;
        if (k >= block->count) drop_members_without_call(instance);
        if (k >= block->count && judgement->is_uneven) {
            found = find_unanswered(instance, judgement);
        } else if (instance->count && members_differ(comparer, instance, k >= next_swap, &found)) {
            if (judgement->all_agree && number >= judgement->limit) {
                comparer->excuses |= UINT64_C(1) << judgement->excuse;
                return;
            }
            list_odd_ranks(instance, judgement, &found, &comparer->odd_ranks);
            next_swap = TC_MAX(next_swap, k + found.operations);
        } else {
            continue;
        }
        found.comm = block->comm;
        found.number = number;
        found.is_among_some = k >= block->count && !judgement->is_uneven;
        TC_PUSH(comparer->found, found);
        if (found.dispute == TC_SHIFT_BEGINS || k >= block->count) return;
    }
}

void tc_compare_instances(tc_comparer *comparer, const tc_block *block,
                          const tc_judgement *judgement) {
    tc_instance instance = {comparer->trace,
                            comparer->surroundings,
                            &comparer->signatures,
                            block->comm,
                            TC_NEW(const tc_run *, block->member_count),
                            block->member_count,
                            .is_odd = TC_NEW(bool, block->member_count)};
    for (uint32_t m = 0; m < block->member_count; m++)
        instance.members[m] = &block->members[m];
    tc_sort(instance.members, block->member_count, sizeof(const tc_run *), by_process);
    compare_block(comparer, block, judgement, &instance);
    tc_free(instance.members);
    tc_free(instance.is_odd);
}

void tc_comparer_free(tc_comparer *comparer) {
    TC_RELEASE(comparer->found);
    TC_RELEASE(comparer->odd_ranks);
    tc_signature_cache_free(&comparer->signatures);
    tc_map_free(&comparer->agreed);
}
