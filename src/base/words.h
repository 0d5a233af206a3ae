/* An array of unsigned integers, in 4 bytes each where they are small and 8 where not. */
#ifndef TC_BASE_WORDS_H
#define TC_BASE_WORDS_H

#include "base/memory.h"

typedef struct {
    void *items; /* For tc_free. */
    bool is_wide;
} tc_words;

static inline size_t tc_word_size(bool is_wide) {
    return is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
}

/* Zeroed. */
static inline tc_words tc_words_new(uint64_t count, bool is_wide) {
    return (tc_words){tc_alloc(count, tc_word_size(is_wide)), is_wide};
}

static inline uint64_t tc_word(tc_words words, uint64_t index) {
    return words.is_wide ? ((const uint64_t *)words.items)[index]
                         : ((const uint32_t *)words.items)[index];
}

static inline void tc_set_word(tc_words words, uint64_t index, uint64_t value) {
    if (words.is_wide)
        ((uint64_t *)words.items)[index] = value;
    else
        ((uint32_t *)words.items)[index] = (uint32_t)value;
}

static inline void tc_prefetch_word(tc_words words, uint64_t index) {
    __builtin_prefetch((const char *)words.items + index * tc_word_size(words.is_wide));
}

/* Sets the word and gives what it held, as one step among threads. */
static inline uint64_t tc_exchange_word(tc_words words, uint64_t index, uint64_t value) {
    return words.is_wide
               ? __atomic_exchange_n((uint64_t *)words.items + index, value, __ATOMIC_RELAXED)
               : __atomic_exchange_n((uint32_t *)words.items + index, (uint32_t)value,
                                     __ATOMIC_RELAXED);
}

#endif
