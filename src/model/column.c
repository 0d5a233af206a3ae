#include "model/column.h"

#include "base/memory.h"

#include <assert.h>
#include <string.h>

static inline void store(const tc_column *column, size_t index, uint64_t value) {
    if (column->width == 1)
        ((uint8_t *)column->values)[index] = (uint8_t)value;
    else if (column->width == 2)
        ((uint16_t *)column->values)[index] = (uint16_t)value;
    else if (column->width == 4)
        ((uint32_t *)column->values)[index] = (uint32_t)value;
    else
        ((uint64_t *)column->values)[index] = value;
}

static void replace(tc_column *column, tc_column other) {
    tc_free(column->values);
    *column = other;
}

TC_OUT_OF_LINE static void widen(tc_column *column, size_t length, uint32_t width) {
    const tc_column wider = {tc_alloc(length, width), width};
    for (size_t i = 0; column->width && i < length; i++)
        store(&wider, i, tc_column_get(column, i));
    replace(column, wider);
}

void tc_column_set(tc_column *column, size_t length, size_t index, uint64_t value) {
    assert(index < length);
    const uint32_t width = value >> 32 ? 8 : value >> 16 ? 4 : value >> 8 ? 2 : value != 0;
    if (width > column->width) widen(column, length, width);
    if (column->width) store(column, index, value);
}

void tc_column_lengthen(tc_column *column, size_t length, size_t new_length) {
    assert(new_length >= length);
    if (!column->width) return;
    const tc_column longer = {tc_alloc(new_length, column->width), column->width};
    memcpy(longer.values, column->values, length * column->width);
    replace(column, longer);
}

void tc_column_reorder(tc_column *column, const uint32_t *order, size_t count) {
    if (!column->width) return;
    const tc_column ordered = {tc_alloc(count, column->width), column->width};
    for (size_t i = 0; i < count; i++)
        store(&ordered, i, tc_column_get(column, order[i]));
    replace(column, ordered);
}
