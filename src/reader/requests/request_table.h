/* The open requests of a process, by id and by the location that started them. Ids mostly count up,
 * so each has a slot by its low bits, and only what that displaces needs a hash table. */
#ifndef TC_READER_REQUESTS_REQUEST_TABLE_H
#define TC_READER_REQUESTS_REQUEST_TABLE_H

#include "base/map.h"

typedef struct {
    tc_map_slot *slots;
    size_t mask, collisions;
    tc_map displaced;
} tc_requests;

/* `*requests` is {0}, or was freed. */
void tc_requests_begin(tc_requests *requests);
void tc_requests_free(tc_requests *requests);

/* The rare halves of the two functions below. */
TC_OUT_OF_LINE void tc_requests_displace(tc_requests *requests, tc_map_slot entry);
TC_OUT_OF_LINE uint32_t tc_requests_search(tc_requests *requests, uint64_t id, uint32_t location,
                                           uint32_t first_location, uint32_t location_count);

/* A request with the same id and location is forgotten. */
static inline void tc_requests_put(tc_requests *requests, uint64_t id, uint32_t location,
                                   uint32_t value) {
    tc_map_slot *slot = &requests->slots[id & requests->mask];
    if (slot->value == TC_NONE)
        *slot = (tc_map_slot){id, location, value};
    else
        tc_requests_displace(requests, (tc_map_slot){id, location, value});
}

/* Removes the request and gives its value, or TC_NONE. Any of the process's locations may have
 * started it. Some recorders count ids for each thread, so `location`'s own comes first. */
static inline uint32_t tc_requests_take(tc_requests *requests, uint64_t id, uint32_t location,
                                        uint32_t first_location, uint32_t location_count) {
    tc_map_slot *slot = &requests->slots[id & requests->mask];
    const uint32_t value = slot->value;
    if (slot->key != id || slot->subkey != location || value == TC_NONE)
        return tc_requests_search(requests, id, location, first_location, location_count);
    slot->value = TC_NONE;
    return value;
}

#endif
