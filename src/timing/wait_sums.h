/* Sums a process's waiting by kind, from no more than the length of the wait at each step. */
#ifndef TC_TIMING_WAIT_SUMS_H
#define TC_TIMING_WAIT_SUMS_H

#include "base/words.h"
#include "timing/waiting.h"

enum { TC_WAIT_KIND_BITS = 2 };
_Static_assert(TC_WAIT_KINDS <= 1 << TC_WAIT_KIND_BITS,
               "a step's word has the kind below the length");

/* A word for each step of each own process. */
typedef struct {
    tc_words words;
    size_t *first; /* By process: its first word, or SIZE_MAX if it is another worker's. */
} tc_wait_lengths;

/* Clocks that are corrected by more than a constant may stretch a wait beyond its call's length. */
tc_wait_lengths tc_wait_lengths_new(const tc_trace *trace, bool may_be_stretched);
void tc_wait_lengths_free(tc_wait_lengths *lengths);

/* Safe from several threads, on distinct words. */
static TC_INLINE void tc_set_wait_length(tc_words words, size_t word, tc_wait_kind kind,
                                         uint64_t length) {
    assert(words.is_wide || !(length >> (32 - TC_WAIT_KIND_BITS)));
    tc_set_word(words, word, length << TC_WAIT_KIND_BITS | kind);
}

/* Adds to `ticks`, by kind. The process's waits in `found` count too, and are taken out. */
void tc_sum_waits(const tc_trace *trace, const tc_wait_lengths *lengths, tc_found_waits *found,
                  uint32_t process, uint64_t *ticks);

#endif
