/* Compares type signatures, as docs/recording.md writes them. The time depends on the length of
 * the texts, and not on their counts. */
#ifndef TC_MODEL_SIGNATURES_H
#define TC_MODEL_SIGNATURES_H

#include "base/array.h"
#include "base/map.h"

typedef enum { TC_TYPES_AGREE, TC_TYPES_DIFFER, TC_TYPES_UNKNOWN } tc_type_agreement;

typedef struct {
    tc_type_agreement agreement;
    /* Where they differ: the first such byte, and the predefined type that each has there. The
     * names are raw text from the trace, and live as long as the cache. */
    uint64_t offset;
    const char *first, *second;
} tc_type_comparison;

typedef struct tc_signature_item tc_signature_item;

/* Starts as {0}. One thread at a time may use it. Texts are known by their addresses, so they must
 * not change or move while it lives. */
typedef struct {
    tc_map by_text, by_pair;
    TC_ARRAY(const tc_signature_item *) signatures;
    TC_ARRAY(tc_type_comparison) comparisons;
    tc_arena arena;
} tc_signature_cache;

/* Compares the first `bytes` of two signatures, each repeated as needed. MPI_BYTE and MPI_PACKED
 * match anything. A text ends at its zero or at a `;`, so it may lie in a list of signatures. One
 * that is NULL, empty or no signature is unknown. A pair that was seen before costs a lookup. */
tc_type_comparison tc_compare_signatures(tc_signature_cache *cache, const char *first,
                                         const char *second, uint64_t bytes);

static inline bool tc_signatures_differ(tc_signature_cache *cache, const char *first,
                                        const char *second, uint64_t bytes) {
    return first != second &&
           tc_compare_signatures(cache, first, second, bytes).agreement == TC_TYPES_DIFFER;
}

void tc_signature_cache_free(tc_signature_cache *cache);

#endif
