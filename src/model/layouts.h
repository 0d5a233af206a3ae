/* Which bytes a datatype covers, as docs/recording.md writes it. */
#ifndef TC_MODEL_LAYOUTS_H
#define TC_MODEL_LAYOUTS_H

#include "base/array.h"

/* From `begin` up to `end`, which is left out. */
typedef struct {
    int64_t begin, end;
} tc_byte_range;

/* Of one element. */
typedef struct {
    int64_t extent;
    tc_byte_range bounds;
    const tc_byte_range *runs; /* Ascending, and within the bounds. */
    size_t run_count;          /* 0 where they are not known. */
    uint64_t size;             /* That of all the runs. */
} tc_layout;

/* NULL for text that is no layout, and for a type with no bytes. */
const tc_layout *tc_parse_layout(tc_arena *arena, const char *text);

/* The bounds of `count` elements that begin at `offset`. False if they do not fit 64 bits. */
bool tc_bounds_of(const tc_layout *layout, int64_t offset, uint64_t count, tc_byte_range *bounds);

/* Whether any number of elements cover their bounds, with no byte left out. */
static inline bool tc_is_contiguous(const tc_layout *layout, uint64_t count) {
    return layout->run_count == 1 && (count == 1 || layout->extent == (int64_t)layout->size);
}

#endif
