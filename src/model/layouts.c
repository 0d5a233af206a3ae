#include "model/layouts.h"

#include <assert.h>
#include <stdlib.h>

/* Leaves room for sums. No address is as large. */
#define MOST_BYTES (INT64_C(1) << 61)

static bool is_sane(int64_t value) {
    return value > -MOST_BYTES && value < MOST_BYTES;
}

static bool take_number(const char **text, int64_t *number) {
    char *end;
    *number = strtoll(*text, &end, 10);
    const bool is_number = end > *text && is_sane(*number);
    *text = end;
    return is_number;
}

static bool take_range(const char **text, tc_byte_range *range) {
    int64_t length;
    if (!take_number(text, &range->begin) || !take_number(text, &length)) return false;
    range->end = range->begin + length;
    return length > 0;
}

const tc_layout *tc_parse_layout(tc_arena *arena, const char *text) {
    tc_layout layout = {0};
    TC_ARRAY(tc_byte_range) runs = {0};
    bool is_sound = take_number(&text, &layout.extent) && take_range(&text, &layout.bounds);
    for (tc_byte_range run; is_sound && *text;) {
        is_sound = take_range(&text, &run) && run.end <= layout.bounds.end &&
                   run.begin >= (runs.count ? TC_LAST(runs).end : layout.bounds.begin);
        if (!is_sound) break;
        layout.size += (uint64_t)(run.end - run.begin);
        TC_PUSH(runs, run);
    }
    layout.runs = tc_arena_copy(arena, runs.items, runs.count, sizeof(tc_byte_range));
    layout.run_count = runs.count;
    TC_RELEASE(runs);
    return is_sound ? tc_arena_copy(arena, &layout, 1, sizeof layout) : NULL;
}

bool tc_bounds_of(const tc_layout *layout, int64_t offset, uint64_t count, tc_byte_range *bounds) {
    assert(count);
    int64_t reach;
    if (__builtin_mul_overflow(count - 1, layout->extent, &reach) || !is_sane(reach) ||
        !is_sane(offset))
        return false;
    *bounds = (tc_byte_range){offset + layout->bounds.begin + TC_MIN(reach, 0),
                              offset + layout->bounds.end + TC_MAX(reach, 0)};
    return is_sane(bounds->begin) && is_sane(bounds->end);
}
