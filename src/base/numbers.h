/* Small integer helpers. */
#ifndef TC_BASE_NUMBERS_H
#define TC_BASE_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* "No index". */
#define TC_NONE UINT32_MAX

/* For the slow half of a hot function. Inlined, it would make the fast half save registers. */
#define TC_OUT_OF_LINE __attribute__((noinline))

/* For a function that is only fast where its arguments are constants. */
#define TC_INLINE inline __attribute__((always_inline))
#define TC_USUALLY(condition) __builtin_expect(!!(condition), 1)

#define TC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TC_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define TC_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t tc_saturating_add(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

/* The largest magnitude that tc_difference gives. A few such values can be summed safely. */
#define TC_DIFFERENCE_LIMIT (INT64_C(1) << 60)

/* a - b. Garbled timestamps lie anywhere in 64 bits, so the result is clamped. */
static inline int64_t tc_difference(uint64_t a, uint64_t b) {
    const uint64_t limit = TC_DIFFERENCE_LIMIT;
    if ((a | b) < limit) return (int64_t)(a - b); /* Spares the hot loops a branch on the sign. */
    return a >= b ? (int64_t)TC_MIN(a - b, limit) : -(int64_t)TC_MIN(b - a, limit);
}

/* Spreads every input bit over the result. */
static inline uint64_t tc_mix(uint64_t value) {
    value = (value ^ (value >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ (value >> 29)) * UINT64_C(0xbf58476d1ce4e5b9);
    return value ^ (value >> 32);
}

#endif
