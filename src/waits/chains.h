/* The waits of all threads, each linked to those that made its partner late. On worker 0.
 *
 * A wait is as long as its partner took longer since the two last met. What the partner lost by
 * waiting more is passed on to those waits. The rest is charged to its work. */
#ifndef TC_WAITS_CHAINS_H
#define TC_WAITS_CHAINS_H

#include "waits/charges.h"

typedef struct {
    uint32_t cause;
    uint32_t first, end; /* The cause's waits since the two met. */
    bool is_first;       /* Of its thread. */
    double direct;       /* The ticks that are not passed on. */
    double passed;       /* The ticks that are, for each tick of those waits. */
    double sum;          /* Scratch space. */
} tc_wait_link;

/* Waits are numbered by location and time. */
typedef struct {
    const tc_trace *trace;
    const tc_thread *threads;
    const tc_waiting *const *waits; /* By location. */
    uint32_t *first_wait;           /* By location, with one more entry for the end. */
    uint64_t *waited;               /* By wait: all that its thread has waited by its end. */
    tc_wait_link *links;
    tc_charges charges; /* By wait. Their costs come last. */
    uint32_t *order;    /* Each wait comes before those that it passes time on to. */
    uint32_t count;
} tc_chains_of_waits;

/* Borrows its arguments, which are by location. Only tc_count_held_up can do without `waits`. */
tc_chains_of_waits tc_link_waits(const tc_trace *trace, const tc_thread *threads,
                                 const tc_waiting *const *waits);

/* All that a thread has waited before the wait with this number. */
static inline uint64_t tc_waited_before(const tc_chains_of_waits *chains, uint32_t location,
                                        uint32_t wait) {
    return wait > chains->first_wait[location] ? chains->waited[wait - 1] : 0;
}

/* A time of the thread as a work time. `*next` is a guess, and becomes the number of the first wait
 * that ends later. */
uint64_t tc_work_time(const tc_chains_of_waits *chains, uint32_t location, uint64_t time,
                      uint32_t *next);

void tc_chains_free(tc_chains_of_waits *chains);

#endif
