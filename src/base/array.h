/* Growing arrays, and ways to order them. An array starts as {0} and ends with TC_RELEASE. */
#ifndef TC_BASE_ARRAY_H
#define TC_BASE_ARRAY_H

#include "base/memory.h"
#include "base/numbers.h"

#define TC_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef TC_ARRAY(uint32_t) tc_indices;

TC_OUT_OF_LINE void *tc_grow(void *items, size_t used, size_t *capacity, size_t wanted, size_t size)
    __attribute__((returns_nonnull));
void *tc_append(void *items, size_t *count, size_t *capacity, const void *more, size_t more_count,
                size_t size);

#define TC_ITEM_SIZE(array) sizeof(*(array).items)

/* Makes room for `wanted` items in all. Only the first `count` are kept. */
#define TC_RESERVE(array, wanted)                                                                  \
    ((void)((size_t)(wanted) > (array).capacity &&                                                 \
            ((array).items = tc_grow((array).items, (array).count, &(array).capacity, (wanted),    \
                                     TC_ITEM_SIZE(array)))))

/* Makes the array `wanted` items long, to be filled anew, and gives its items. */
#define TC_SCRATCH(array, wanted)                                                                  \
    ((array).count = 0, TC_RESERVE(array, (size_t)(wanted) + 1), (array).count = (wanted),         \
     (array).items)

#define TC_PUSH(array, ...)                                                                        \
    (TC_RESERVE(array, (array).count + 1), (array).items[(array).count] = (__VA_ARGS__),           \
     (void)(array).count++)

#define TC_APPEND(array, more, more_count)                                                         \
    ((array).items = tc_append((array).items, &(array).count, &(array).capacity, (more),           \
                               (more_count), TC_ITEM_SIZE(array)))

#define TC_LAST(array) ((array).items[(array).count - 1])

#define TC_RELEASE(array)                                                                          \
    (tc_free((array).items), (array).items = NULL, (void)((array).count = (array).capacity = 0))

typedef int tc_comparison(const void *a, const void *b);

/* qsort, but one pass when the items are in order already, as they mostly are. */
void tc_sort(void *items, size_t count, size_t size, tc_comparison *compare);

#define TC_SORT(array, compare) tc_sort((array).items, (array).count, TC_ITEM_SIZE(array), compare)

/* Sorts the indices and drops repeats. */
void tc_sort_unique(tc_indices *indices);

/* Stably orders items whose first field is a uint32_t key below `key_count`. Key k's items then lie
 * from starts[k] to starts[k + 1]. The caller frees the returned `starts`. */
size_t *tc_group_by_key(void *items, size_t count, size_t size, size_t key_count);

/* Moves the size_t `index` forward to the first place below `end` at which `lies_before` is false,
 * or else to `end`. That is an expression in `index`, which is true up to some place and no
 * further. */
#define TC_BISECT(index, end, lies_before)                                                         \
    for (size_t low_ = (index), high_ = (end); (index) = low_ + (high_ - low_) / 2, low_ < high_;) \
        if (lies_before)                                                                           \
            low_ = (index) + 1;                                                                    \
        else                                                                                       \
            high_ = (index)

/* How many of the ascending `values` are at most `value`. */
static inline size_t tc_count_at_most(const uint32_t *values, size_t count, uint32_t value) {
    size_t i = 0;
    TC_BISECT(i, count, values[i] <= value);
    return i;
}

#endif
