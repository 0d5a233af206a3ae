/* Unsigned integers by index, each stored in as few bytes as the largest needs. A column starts as
 * {0}, and takes no memory while all its values are 0. */
#ifndef TC_MODEL_COLUMN_H
#define TC_MODEL_COLUMN_H

#include "base/numbers.h"

typedef struct {
    void *values;
    uint32_t width; /* 0, 1, 2, 4 or 8 bytes. */
} tc_column;

static inline uint64_t tc_column_get(const tc_column *column, size_t index) {
    if (column->width == 1) return ((const uint8_t *)column->values)[index];
    if (column->width == 2) return ((const uint16_t *)column->values)[index];
    if (column->width == 4) return ((const uint32_t *)column->values)[index];
    return column->width ? ((const uint64_t *)column->values)[index] : 0;
}

/* `length` is the room that the column has, or gets with its first value that is not 0. */
void tc_column_set(tc_column *column, size_t length, size_t index, uint64_t value);

/* Gives the column more room. */
void tc_column_lengthen(tc_column *column, size_t length, size_t new_length);

/* Afterwards the column has `count` values, and value i is what was at order[i]. */
void tc_column_reorder(tc_column *column, const uint32_t *order, size_t count);

#endif
