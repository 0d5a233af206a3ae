#include "base/array.h"

#include "base/counting_sort.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

void *tc_grow(void *items, size_t used, size_t *capacity, size_t wanted, size_t size) {
    assert(used <= *capacity && wanted > *capacity);
    *capacity = TC_MAX(wanted, TC_MAX(*capacity * 2, 4));
    if (!used) tc_free(items);
    void *grown = tc_alloc(*capacity, size);
    if (used) {
        memcpy(grown, items, used * size);
        tc_free(items);
    }
    return grown;
}

void *tc_append(void *items, size_t *count, size_t *capacity, const void *more, size_t more_count,
                size_t size) {
    if (!more_count) return items;
    if (*count + more_count > *capacity)
        items = tc_grow(items, *count, capacity, *count + more_count, size);
    memcpy((char *)items + *count * size, more, more_count * size);
    *count += more_count;
    return items;
}

void tc_sort(void *items, size_t count, size_t size, tc_comparison *compare) {
    const char *bytes = items;
    for (size_t i = 1; i < count; i++)
        if (compare(bytes + (i - 1) * size, bytes + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
}

static int by_value(const void *a, const void *b) {
    return TC_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void tc_sort_unique(tc_indices *indices) {
    TC_SORT(*indices, by_value);
    size_t kept = 0;
    for (size_t i = 0; i < indices->count; i++)
        if (!kept || indices->items[i] != indices->items[kept - 1])
            indices->items[kept++] = indices->items[i];
    indices->count = kept;
}

static uint32_t key_at(const char *items, size_t index, size_t size) {
    uint32_t key;
    memcpy(&key, items + index * size, sizeof key);
    return key;
}

size_t *tc_group_by_key(void *items, size_t count, size_t size, size_t key_count) {
    assert(size >= sizeof(uint32_t));
    size_t *starts = TC_NEW(size_t, key_count + 2);
    size_t in_order = count > 0;
    while (in_order < count && key_at(items, in_order - 1, size) <= key_at(items, in_order, size))
        in_order++;
    if (in_order == count) {
        TC_COUNTING_SORT(starts, key_count, i, count, key_at(items, i, size), place, (void)place);
        return starts;
    }
    char *unordered = memcpy(tc_alloc(count, size), items, count * size);
    TC_COUNTING_SORT(starts, key_count, i, count, key_at(unordered, i, size), place,
                     memcpy((char *)items + place * size, unordered + i * size, size));
    assert(starts[key_count] == count); /* No key is TC_NONE. */
    tc_free(unordered);
    return starts;
}
