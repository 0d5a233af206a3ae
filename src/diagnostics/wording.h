/* Numbers, times and sets as people read them. The strings live in the arena. */
#ifndef TC_DIAGNOSTICS_WORDING_H
#define TC_DIAGNOSTICS_WORDING_H

#include "base/text.h"

/* "79,624" */
const char *tc_grouped(tc_arena *arena, uint64_t number);

/* "1 message" or "79,624 messages". The plural only adds an s. */
const char *tc_counted(tc_arena *arena, uint64_t count, const char *noun);

/* "16.2 ms", in the unit that suits it. The sign is dropped. */
const char *tc_duration(tc_arena *arena, double seconds);

/* "0-3,7", from ascending ranks. */
const char *tc_range_list(tc_arena *arena, const uint32_t *ranks, size_t count);

/* "rank 2", "ranks 0-3,7", or "512 ranks" where the list would be long. */
const char *tc_ranks_phrase(tc_arena *arena, const uint32_t *ranks, size_t count);

static inline const char *tc_plural(uint64_t count, const char *one, const char *several) {
    return count == 1 ? one : several;
}

#endif
