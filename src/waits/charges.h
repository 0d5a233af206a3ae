/* Spreads costs over the places at which a thread worked longer than another. */
#ifndef TC_WAITS_CHARGES_H
#define TC_WAITS_CHARGES_H

#include "waits/threads.h"

/* The `cost` goes to what `cause` did in `late` beyond what `waiter` did in `early`. */
typedef struct {
    uint32_t waiter, cause;
    tc_stretch early, late;
    double cost; /* In ticks. A charge of 0 is skipped. */
} tc_charge;

typedef TC_ARRAY(tc_charge) tc_charges;

/* A place that got at least a quarter of a charge. */
typedef struct {
    uint32_t charge; /* Its index. */
    uint32_t place, process;
} tc_main_place;

typedef TC_ARRAY(tc_main_place) tc_main_places;

/* Every worker calls this, and worker 0 gives the charges, ordered by waiter. They are released.
 * `sums` gets amounts, of which the returned number make a tick. `main_places` may be NULL. */
double tc_spread_charges(const tc_trace *trace, const tc_threads *threads, tc_charges *charges,
                         tc_sums *sums, tc_main_places *main_places);

#endif
