/* The exchange between workers. By default there is one worker, and every call here passes its
 * data through untouched. All workers must make the same calls in the same order, outside of
 * parallel regions. Items travel as plain bytes, so they hold no pointers. */
#ifndef TC_BASE_WORKERS_H
#define TC_BASE_WORKERS_H

#include "base/array.h"

typedef enum { TC_SUM, TC_LEAST, TC_GREATEST, TC_ANY_BITS } tc_reduction;

typedef struct {
    const void *start;
    size_t bytes;
} tc_parcel;

typedef struct {
    uint32_t index, count;
    uint32_t count_on_host; /* Those that share this worker's memory, itself included. */
    /* Gives parcels[w] to worker w. Returns what arrived, in worker order, in one block from
     * tc_alloc, and sets arrived[w] to the bytes that came from worker w. */
    void *(*exchange)(const tc_parcel *parcels, size_t *arrived);
    void (*reduce)(uint64_t *values, size_t count, tc_reduction how);
} tc_transport;

/* `transport` must outlive every later call. */
void tc_workers_use(const tc_transport *transport);

uint32_t tc_worker_index(void);
uint32_t tc_worker_count(void);
uint32_t tc_workers_on_host(void);

/* Every worker ends with the reduction of each value over all workers. */
void tc_reduce(uint64_t *values, size_t count, tc_reduction how);
uint64_t tc_reduce_one(uint64_t value, tc_reduction how);

/* The bulk all-to-all. `items` holds counts[0] items for worker 0, then counts[1] for worker 1, and
 * so on. It is consumed. What arrived is returned in worker order, with its own `counts`. */
void *tc_exchange(void *items, size_t size, size_t *counts);

/* Sends each item to the worker that its first field, a uint32_t, names. `items` is consumed. */
void *tc_route(void *items, size_t size, size_t *count, size_t *capacity);

#define TC_ROUTE(array)                                                                            \
    ((array).items =                                                                               \
         tc_route((array).items, TC_ITEM_SIZE(array), &(array).count, &(array).capacity))

/* Joins the items of all workers, in worker order, on worker 0 or on all. `items` is consumed. */
void *tc_join(void *items, size_t size, size_t *count, size_t *capacity, bool on_all);

#define TC_JOIN(array, on_all)                                                                     \
    ((array).items =                                                                               \
         tc_join((array).items, TC_ITEM_SIZE(array), &(array).count, &(array).capacity, (on_all)))
#define TC_GATHER(array) TC_JOIN(array, false)
#define TC_SHARE(array) TC_JOIN(array, true)

#endif
