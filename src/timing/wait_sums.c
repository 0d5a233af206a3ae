#include "timing/wait_sums.h"

static bool has_long_wait(const tc_store *store) {
    return tc_most_bits(store, TC_FIELD_WAIT_LENGTH) > 32 - TC_WAIT_KIND_BITS;
}

tc_wait_lengths tc_wait_lengths_new(const tc_trace *trace, bool may_be_stretched) {
    size_t *first = TC_NEW(size_t, trace->processes.count), count = 0;
    bool is_wide = may_be_stretched;
    for (size_t p = 0; p < trace->processes.count; p++)
        first[p] = SIZE_MAX;
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const tc_activity *own = &trace->activities[p];
        is_wide |= has_long_wait(&own->sends) || has_long_wait(&own->receives) ||
                   has_long_wait(&own->collectives);
        first[trace->own_first + p] = count;
        count += tc_steps_of(trace, trace->own_first + p);
    }
    return (tc_wait_lengths){tc_words_new(count, is_wide), first};
}

void tc_wait_lengths_free(tc_wait_lengths *lengths) {
    tc_free(lengths->words.items);
    tc_free(lengths->first);
}

/* Whether a step waited is anyone's guess, so nothing here branches on that. */
static TC_INLINE void sum_steps(tc_words words, size_t first, size_t count,
                                const uint64_t *continuing, uint64_t *ticks) {
    /* Each is about its own kind and those before it. */
    uint64_t longest[TC_WAIT_KINDS] = {0}, sums[TC_WAIT_KINDS] = {0};
    for (size_t step = count; step-- > 0;) {
        const uint64_t word = tc_word(words, first + step);
        for (uint64_t kind = 0; kind < TC_WAIT_KINDS; kind++) {
            const uint64_t counts = -(uint64_t)(word % (1 << TC_WAIT_KIND_BITS) <= kind);
            longest[kind] = TC_MAX(longest[kind], word & counts);
        }
        if (continuing[step / 64] >> step % 64 & 1) continue;
        for (int kind = 0; kind < TC_WAIT_KINDS; kind++) {
            sums[kind] += longest[kind] >> TC_WAIT_KIND_BITS;
            longest[kind] = 0;
        }
    }
    for (int kind = 0; kind < TC_WAIT_KINDS; kind++)
        ticks[kind] += sums[kind] - (kind ? sums[kind - 1] : 0);
}

void tc_sum_waits(const tc_trace *trace, const tc_wait_lengths *lengths, tc_found_waits *found,
                  uint32_t process, uint64_t *ticks) {
    const tc_words words = lengths->words;
    const size_t first = lengths->first[process], count = tc_steps_of(trace, process);

    for (size_t t = 0; t < found->threads; t++) {
        tc_waitings *list = tc_wait_list(found, t, process);
        for (size_t i = 0; i < list->count; i++) {
            const tc_waiting *wait = &list->items[i];
            tc_set_wait_length(words, first + wait->step, wait->kind, wait->until - wait->began);
        }
        TC_RELEASE(*list);
    }
    const uint64_t *continuing = trace->activities[process - trace->own_first].continuing_steps;
    if (words.is_wide)
        sum_steps((tc_words){words.items, true}, first, count, continuing, ticks);
    else
        sum_steps((tc_words){words.items, false}, first, count, continuing, ticks);
}
