/* Reduces the instances on which members disagree to one entry for each fault. */
#include "base/workers.h"
#include "match/collectives/sequences.h"

#include <string.h>

/* A communicator's uneven totals come before its instances. */
static int by_place(const void *a, const void *b) {
    const tc_disagreement *x = a, *y = b;
    if (x->comm != y->comm) return TC_COMPARE(x->comm, y->comm);
    if ((x->dispute == TC_OTHER_COUNT) != (y->dispute == TC_OTHER_COUNT))
        return x->dispute == TC_OTHER_COUNT ? -1 : 1;
    return TC_COMPARE(x->number, y->number);
}

static bool trade_sizes(const tc_disagreement *a, const tc_disagreement *b) {
    return a->odd.bytes == b->usual.bytes && a->usual.bytes == b->odd.bytes && a->path != b->path &&
           a->odd.bytes != a->usual.bytes;
}

/* Two swapped calls disagree twice in a row, and are still one fault. */
static bool continues(const tc_collectives *all, const tc_disagreement *earlier,
                      const tc_disagreement *later) {
    const bool are_swaps = earlier->dispute == TC_SWAPPED && later->dispute == TC_SWAPPED;
    return earlier->comm == later->comm && earlier->dispute != TC_OTHER_COUNT &&
           later->number - earlier->number <= (are_swaps ? TC_SWAP_REACH : 2U) &&
           (are_swaps || earlier->dispute == TC_OTHER_OPERATION ||
            later->dispute == TC_OTHER_OPERATION || trade_sizes(earlier, later)) &&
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
        entry.filed_under = entry.dispute;
        if (entry.comm == shifted_comm) continue;
        if (entry.is_among_some) shifted_comm = entry.comm;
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
            entry.path = list->items[kept - 1].path;
            entry.filed_under = list->items[kept - 1].filed_under;
        }
        list->items[kept++] = entry;
        if (entry.dispute == TC_OTHER_COUNT) uneven = &list->items[kept - 1];
    }
    list->count = kept;
}
