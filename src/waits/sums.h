/* Times summed by place and process, and the rows that are made of them. Sums are integers, so the
 * order in which threads and workers add to them changes nothing. */
#ifndef TC_WAITS_SUMS_H
#define TC_WAITS_SUMS_H

#include "waits/results.h"

/* A place is where time is spent: on a call path of worker 0, or on the way to it. */
enum { TC_NO_PLACE = 0 };

static inline uint32_t tc_place_of(uint32_t path, bool is_before_call) {
    return 2 * path + is_before_call;
}

typedef struct {
    uint64_t amount;
    uint32_t place, process;
    uint32_t kind, unused;
} tc_sum;

/* Starts as {0}. */
typedef struct {
    TC_ARRAY(tc_sum) list;
    tc_map index;
} tc_sums;

static inline void tc_add_to_sums(tc_sums *sums, tc_sum more) {
    const uint32_t at =
        tc_map_number(&sums->index, (uint64_t)more.process << 32 | more.place, more.kind);
    if (at == sums->list.count)
        TC_PUSH(sums->list, more);
    else
        sums->list.items[at].amount = tc_saturating_add(sums->list.items[at].amount, more.amount);
}

/* Safe when threads share `into`. Releases `from`. */
void tc_merge_sums(tc_sums *into, tc_sums *from);

/* Every worker calls this, and worker 0 gets a row for each place and kind. A tick is `scale` of an
 * amount. With `splits`, the processes that have little of a place's time get a row of their own.
 * Releases `sums`. */
tc_time_rows tc_rows_of(tc_sums *sums, double scale, bool splits, const tc_paths *paths,
                        tc_arena *arena);

/* Removes the rows of TC_NO_PLACE, and returns their ticks. */
double tc_take_unplaced(tc_time_rows *rows);

#endif
