/* Finds a time in a long list, in few steps if it lies near the last one that was looked for. */
#ifndef TC_WAITS_SEARCH_H
#define TC_WAITS_SEARCH_H

#include "base/array.h"

#include <string.h>

static TC_INLINE uint64_t tc_time_at(const void *times, size_t stride, size_t index) {
    uint64_t time;
    memcpy(&time, (const char *)times + index * stride, sizeof time);
    return time;
}

/* How many of the ascending times, which lie `stride` bytes apart, are at most `time`. */
static TC_INLINE size_t tc_count_until(const void *times, size_t stride, size_t count,
                                       uint64_t time, size_t guess) {
    size_t low = TC_MIN(guess, count), high = low;
    for (size_t step = 1; low && tc_time_at(times, stride, low - 1) > time; step *= 2) {
        high = low - 1;
        low -= TC_MIN(step, low);
    }
    for (size_t step = 1; high < count && tc_time_at(times, stride, high) <= time; step *= 2) {
        low = high + 1;
        high += TC_MIN(step, count - high);
    }
    TC_BISECT(low, high, tc_time_at(times, stride, low) <= time);
    return low;
}

/* Where one thread's list is when another's is at `index`, if both are spread evenly over the run.
 */
static inline size_t tc_like_index(size_t index, size_t count, size_t other_count) {
    return (size_t)(int64_t)((double)(int64_t)index * (double)(int64_t)other_count /
                                 (double)(int64_t)TC_MAX(count, 1) +
                             0.5);
}

#endif
