#include "base/workers.h"

#include <assert.h>
#include <omp.h>

static const tc_transport alone = {.index = 0, .count = 1, .count_on_host = 1};
static const tc_transport *workers = &alone;

void tc_workers_use(const tc_transport *transport) {
    assert(transport->index < transport->count);
    assert(transport->count_on_host >= 1 && transport->count_on_host <= transport->count);
    workers = transport;
}

uint32_t tc_worker_index(void) {
    return workers->index;
}

uint32_t tc_worker_count(void) {
    return workers->count;
}

uint32_t tc_workers_on_host(void) {
    return workers->count_on_host;
}

void tc_reduce(uint64_t *values, size_t count, tc_reduction how) {
    assert(!omp_in_parallel());
    if (workers->count > 1) workers->reduce(values, count, how);
}

uint64_t tc_reduce_one(uint64_t value, tc_reduction how) {
    tc_reduce(&value, 1, how);
    return value;
}

void *tc_exchange(void *items, size_t size, size_t *counts) {
    assert(!omp_in_parallel());
    if (workers->count == 1) return items;
    tc_parcel *parcels = TC_NEW(tc_parcel, workers->count);
    size_t offset = 0;
    for (uint32_t w = 0; w < workers->count; w++) {
        if (counts[w]) parcels[w] = (tc_parcel){(char *)items + offset, counts[w] * size};
        offset += counts[w] * size;
    }
    void *arrived = workers->exchange(parcels, counts);
    for (uint32_t w = 0; w < workers->count; w++) {
        assert(counts[w] % size == 0); /* All workers are in the same exchange. */
        counts[w] /= size;
    }
    tc_free(parcels);
    tc_free(items);
    return arrived;
}

void *tc_route(void *items, size_t size, size_t *count, size_t *capacity) {
    assert(!omp_in_parallel());
    if (workers->count == 1) return items;
    size_t *counts = tc_group_by_key(items, *count, size, workers->count);
    for (uint32_t w = 0; w < workers->count; w++)
        counts[w] = counts[w + 1] - counts[w];
    items = tc_exchange(items, size, counts);
    *count = 0;
    for (uint32_t w = 0; w < workers->count; w++)
        *count += counts[w];
    *capacity = *count;
    tc_free(counts);
    return items;
}

void *tc_join(void *items, size_t size, size_t *count, size_t *capacity, bool on_all) {
    assert(!omp_in_parallel());
    if (workers->count == 1) return items;
    tc_parcel *parcels = TC_NEW(tc_parcel, workers->count);
    size_t *bytes = TC_NEW(size_t, workers->count);
    for (uint32_t w = 0; w < (on_all ? workers->count : 1); w++)
        parcels[w] = (tc_parcel){items, *count * size};
    void *arrived = workers->exchange(parcels, bytes);
    *count = 0;
    for (uint32_t w = 0; w < workers->count; w++)
        *count += bytes[w] / size;
    *capacity = *count;
    tc_free(bytes);
    tc_free(parcels);
    tc_free(items);
    return arrived;
}
