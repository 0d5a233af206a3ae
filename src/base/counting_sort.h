/* A stable sort by a small integer key, in linear time. */
#ifndef TC_BASE_COUNTING_SORT_H
#define TC_BASE_COUNTING_SORT_H

#include "base/numbers.h"

#include <assert.h>
#include <string.h>

/* Orders the items `i` = 0 .. `count` - 1 by `key`, an expression in `i` that is evaluated twice.
 * It is below `key_count`, or TC_NONE to leave the item out. The last argument is a statement that
 * stores item `i` at `place`:
 *
 *     TC_COUNTING_SORT(starts, ranks, i, count, sends[i].peer, place, by_peer[place] = sends[i]);
 *
 * `starts` has room for `key_count` + 2 unsigned integers that can hold `count`, and need not be
 * zeroed. Key k's items then lie from starts[k] to starts[k + 1]. They are counted two places
 * ahead, so that storing them leaves each start in its own place. */
#define TC_COUNTING_SORT(starts, key_count, i, count, key, place, ...)                             \
    do {                                                                                           \
        const size_t keys_ = (key_count), items_ = (count);                                        \
        memset((starts), 0, (keys_ + 2) * sizeof *(starts));                                       \
        for (size_t i = 0; (i) < items_; (i)++) { /* NOLINT(*-macro-parentheses): declares it */   \
            const size_t key_ = (key);                                                             \
            assert(key_ < keys_ || key_ == TC_NONE);                                               \
            if (key_ != TC_NONE) (starts)[key_ + 2]++;                                             \
        }                                                                                          \
        for (size_t key_ = 0; key_ < keys_; key_++)                                                \
            (starts)[key_ + 2] += (starts)[key_ + 1];                                              \
        for (size_t i = 0; (i) < items_; (i)++) { /* NOLINT(*-macro-parentheses): declares it */   \
            const size_t key_ = (key);                                                             \
            if (key_ == TC_NONE) continue;                                                         \
            const size_t place = (starts)[key_ + 1]++;                                             \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

#endif
