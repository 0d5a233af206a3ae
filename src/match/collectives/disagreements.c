/* Finds the instances on which members disagree, and reduces them to one entry for each fault. */
#include "base/workers.h"
#include "match/collectives/sequences.h"

#include <string.h>

/* On an intercommunicator, only the others in the root's group name no root. */
static bool fails_to_be_root(const tc_run *member, uint32_t k, uint32_t root) {
    return member->from == root && tc_peer_of(tc_run_at(member, k)) == TC_NONE;
}

static bool members_agree(const tc_block *block, uint32_t k) {
    uint32_t root = TC_NONE;
    for (uint32_t m = 0; m < block->member_count; m++) {
        const tc_record call = tc_call_of(block, m, k);
        if (root == TC_NONE) root = tc_peer_of(call);
        if (tc_tag_of(call) != tc_tag_of(tc_call_of(block, 0, k)) ||
            (tc_peer_of(call) != TC_NONE && tc_peer_of(call) != root))
            return false;
    }
    for (uint32_t m = 0; block->is_inter && m < block->member_count; m++)
        if (fails_to_be_root(&block->members[m], k, root)) return false;
    return true;
}

static int by_process(const void *a, const void *b) {
    return TC_COMPARE((*(const tc_run *const *)a)->from, (*(const tc_run *const *)b)->from);
}

/* `members` is by process, so that a tie goes to the lowest rank. */
static tc_disagreement find_minority(const tc_run **members, uint32_t count, uint32_t k,
                                     const tc_judgement *judgement, tc_indices *odd_ranks) {
    tc_disagreement found = {.dispute = TC_OTHER_ROOT, .operations = 1};
    for (uint32_t m = 1; m < count; m++)
        if (tc_tag_of(tc_run_at(members[m], k)) != tc_tag_of(tc_run_at(members[0], k)))
            found.dispute = TC_OTHER_OPERATION;
    uint32_t *values = TC_NEW(uint32_t, count);
    for (uint32_t m = 0; m < count; m++)
        values[m] = found.dispute == TC_OTHER_ROOT ? tc_peer_of(tc_run_at(members[m], k))
                                                   : tc_tag_of(tc_run_at(members[m], k));
    const uint32_t usual = tc_majority(values, count);
    for (uint32_t m = 0; m < count; m++) {
        if (values[m] == TC_NONE && !fails_to_be_root(members[m], k, usual)) continue;
        tc_event *side = values[m] == usual ? &found.usual : &found.odd;
        if (!side->kind) *side = tc_event_of(tc_run_at(members[m], k));
        if (values[m] == usual) continue;
        TC_PUSH(*odd_ranks, members[m]->from);
        found.odd_count++;
        if (judgement->is_uneven && members[m]->total != judgement->usual_total)
            found.dispute = TC_SHIFT_BEGINS;
    }
    tc_free(values);
    found.path = found.odd.path;
    return found;
}

/* The call that only some members made. */
static tc_disagreement find_unanswered(const tc_run **members, uint32_t count, uint32_t k,
                                       const tc_judgement *judgement) {
    tc_disagreement found = {.dispute = TC_SHIFT_BEGINS};
    for (uint32_t m = 0; m < count; m++) {
        tc_event *side = members[m]->total == judgement->usual_total ? &found.usual : &found.odd;
        if (k < members[m]->count && !side->kind) *side = tc_event_of(tc_run_at(members[m], k));
    }
    return found;
}

void tc_compare_instances(const tc_block *block, const tc_judgement *judgement,
                          tc_disagreements *found, tc_indices *odd_ranks) {
    const tc_run **members = TC_NEW(const tc_run *, block->member_count);
    for (uint32_t m = 0; m < block->member_count; m++)
        members[m] = &block->members[m];
    tc_sort(members, block->member_count, sizeof(const tc_run *), by_process);
    const bool holds_unanswered = judgement->is_uneven && block->count < judgement->block_size;
    for (uint32_t k = 0; k < block->count + holds_unanswered; k++) {
        if (k < block->count && members_agree(block, k)) continue;
        tc_disagreement entry =
            k < block->count ? find_minority(members, block->member_count, k, judgement, odd_ranks)
                             : find_unanswered(members, block->member_count, k, judgement);
        entry.comm = block->comm;
        entry.number = block->first + k;
        TC_PUSH(*found, entry);
        if (entry.dispute == TC_SHIFT_BEGINS) break;
    }
    tc_free(members);
}

/* A communicator's uneven totals come before its instances. */
static int by_place(const void *a, const void *b) {
    const tc_disagreement *x = a, *y = b;
    if (x->comm != y->comm) return TC_COMPARE(x->comm, y->comm);
    if ((x->dispute == TC_OTHER_COUNT) != (y->dispute == TC_OTHER_COUNT))
        return x->dispute == TC_OTHER_COUNT ? -1 : 1;
    return TC_COMPARE(x->number, y->number);
}

/* Two swapped calls disagree twice in a row, and are still one fault. */
static bool continues(const tc_collectives *all, const tc_disagreement *earlier,
                      const tc_disagreement *later) {
    return earlier->comm == later->comm && earlier->dispute != TC_OTHER_COUNT &&
           later->number - earlier->number <= 2 &&
           (earlier->dispute == TC_OTHER_OPERATION || later->dispute == TC_OTHER_OPERATION) &&
           earlier->odd_count == later->odd_count &&
           memcmp(&all->odd_ranks.items[earlier->first_odd],
                  &all->odd_ranks.items[later->first_odd],
                  earlier->odd_count * sizeof(uint32_t)) == 0;
}

void tc_settle_disagreements(tc_collectives *collectives) {
    tc_disagreements *list = &collectives->disagreements;
    TC_GATHER(*list);
    TC_GATHER(collectives->odd_ranks);
    for (size_t i = 0, first = 0; i < list->count; first += list->items[i++].odd_count)
        list->items[i].first_odd = first;
    TC_SORT(*list, by_place);

    size_t kept = 0;
    tc_disagreement *uneven = NULL;
    uint32_t shifted_comm = TC_NONE;
    for (size_t i = 0; i < list->count; i++) {
        tc_disagreement entry = list->items[i];
        if (entry.comm == shifted_comm) continue;
        if (entry.dispute == TC_SHIFT_BEGINS && uneven) {
            const bool has_extra = uneven->odd_total > uneven->usual_total;
            uneven->number = entry.number;
            uneven->odd = entry.odd;
            uneven->usual = entry.usual;
            uneven->path = (has_extra && entry.odd.kind) || !entry.usual.kind ? entry.odd.path
                                                                              : entry.usual.path;
            shifted_comm = entry.comm;
            continue;
        }
        if (kept && continues(collectives, &list->items[kept - 1], &entry)) {
            entry.dispute = list->items[kept - 1].dispute;
            entry.path = list->items[kept - 1].path;
        }
        list->items[kept++] = entry;
        if (entry.dispute == TC_OTHER_COUNT) uneven = &list->items[kept - 1];
    }
    list->count = kept;
}
