#include "reader/requests/request_table.h"

#include "base/memory.h"

#include <string.h>

static void make_slots(tc_requests *requests, size_t count) {
    requests->slots = memset(TC_NEW(tc_map_slot, count), 0xff, count * sizeof(tc_map_slot));
    requests->mask = count - 1;
}

void tc_requests_begin(tc_requests *requests) {
    make_slots(requests, 32);
    requests->collisions = 0;
}

void tc_requests_free(tc_requests *requests) {
    tc_free(requests->slots);
    tc_map_free(&requests->displaced);
}

/* Only a table that is well filled grows: ids that are addresses would collide at any size. */
static void grow_if_full(tc_requests *requests) {
    tc_map_slot *old = requests->slots;
    const size_t count = requests->mask + 1;
    size_t filled = 0;
    for (size_t i = 0; i < count; i++)
        filled += old[i].value != TC_NONE;
    if (filled + requests->displaced.count < count / 2) return;
    make_slots(requests, 2 * count);
    for (size_t i = 0; i < count; i++)
        if (old[i].value != TC_NONE) requests->slots[old[i].key & requests->mask] = old[i];
    tc_free(old);
    tc_map displaced = requests->displaced;
    requests->displaced = (tc_map){0};
    for (const tc_map_slot *entry = displaced.slots;
         displaced.count && entry < displaced.slots + displaced.size; entry++) {
        if (entry->value == TC_NONE) continue;
        tc_map_slot *slot = &requests->slots[entry->key & requests->mask];
        if (slot->value == TC_NONE)
            *slot = *entry;
        else
            tc_map_at(&requests->displaced, entry->key, entry->subkey, entry->value);
    }
    tc_map_free(&displaced);
}

void tc_requests_displace(tc_requests *requests, tc_map_slot entry) {
    tc_map_slot *slot = &requests->slots[entry.key & requests->mask];
    const tc_map_slot older = *slot;
    *slot = entry;
    if (older.key == entry.key && older.subkey == entry.subkey) return;
    *tc_map_at(&requests->displaced, older.key, older.subkey, older.value) = older.value;
    if (++requests->collisions <= requests->mask / 32) return;
    requests->collisions = 0;
    grow_if_full(requests);
}

uint32_t tc_requests_search(tc_requests *requests, uint64_t id, uint32_t location,
                            uint32_t first_location, uint32_t location_count) {
    uint32_t value = tc_map_take(&requests->displaced, id, location);
    tc_map_slot *slot = &requests->slots[id & requests->mask];
    if (value == TC_NONE && slot->key == id) {
        value = slot->value;
        slot->value = TC_NONE;
    }
    for (uint32_t t = 0; value == TC_NONE && requests->displaced.count && t < location_count; t++)
        value = tc_map_take(&requests->displaced, id, first_location + t);
    return value;
}
