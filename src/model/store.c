#include "model/store.h"

#include <string.h>

tc_store_writer tc_store_begin(tc_event_kind kind, uint32_t capacity, uint32_t first_location,
                               uint32_t first_path, uint32_t path_mask, tc_arena *arena) {
    return (tc_store_writer){{.rows = TC_ARENA_NEW(arena, tc_row, capacity),
                              .first_location = first_location,
                              .first_path = first_path,
                              .kind = kind},
                             capacity,
                             path_mask};
}

void tc_store_reserve(tc_store_writer *writer, uint32_t capacity, tc_arena *arena) {
    tc_store *store = &writer->store;
    if (capacity <= writer->capacity) return;
    store->rows =
        memcpy(TC_ARENA_NEW(arena, tc_row, capacity), store->rows, store->count * sizeof(tc_row));
    for (int field = 0; store->columns && field < TC_SIDE_COLUMN_COUNT; field++)
        tc_column_lengthen(&store->columns[field], writer->capacity, capacity);
    writer->capacity = capacity;
}

void tc_put_high_bits(tc_store_writer *writer, uint32_t index, tc_field field, uint64_t bits) {
    tc_store *store = &writer->store;
    if (!store->columns) store->columns = TC_NEW(tc_column, TC_SIDE_COLUMN_COUNT);
    assert(!tc_column_get(&store->columns[field], index));
    tc_column_set(&store->columns[field], writer->capacity, index, bits);
    store->side_columns |= 1U << field;
}

void tc_store_reorder(tc_store_writer *writer, const uint32_t *order, uint32_t count,
                      tc_rows *spare) {
    tc_store *store = &writer->store;
    const tc_row *rows =
        memcpy(TC_SCRATCH(*spare, store->count), store->rows, store->count * sizeof(tc_row));
    for (uint32_t i = 0; i < count; i++)
        store->rows[i] = rows[order[i]];
    for (int field = 0; store->columns && field < TC_SIDE_COLUMN_COUNT; field++)
        tc_column_reorder(&store->columns[field], order, count);
    writer->capacity = store->count = count;
}

tc_store tc_store_finish(tc_store_writer *writer, tc_arena *arena) {
    enum { WORTH_A_BLOCK = 1 << 16 };
    tc_store store = writer->store;
    tc_column *own = store.columns;
    if (own) store.columns = tc_arena_copy(arena, own, TC_SIDE_COLUMN_COUNT, sizeof *own);
    for (int field = 0; own && field < TC_SIDE_COLUMN_COUNT; field++) {
        if (!own[field].width) continue;
        if (store.count >= WORTH_A_BLOCK) {
            tc_arena_adopt(arena, own[field].values);
            continue;
        }
        store.columns[field].values =
            tc_arena_copy(arena, own[field].values, store.count, own[field].width);
        tc_free(own[field].values);
    }
    tc_free(own);
    *writer = (tc_store_writer){0};
    return store;
}
