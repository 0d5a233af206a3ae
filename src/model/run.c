#include "model/run.h"

#include <string.h>

/* The rows follow it, and then each side column. Its pointers go stale. */
typedef struct {
    tc_run run;
    tc_store store;
    uint8_t widths[TC_SIDE_COLUMN_COUNT];
} header;

_Static_assert(sizeof(header) % 8 == 0, "the rows that follow must be aligned");

static size_t padded(size_t bytes) {
    return (bytes + 7) / 8 * 8;
}

size_t tc_packed_size(const tc_run *run) {
    size_t bytes = sizeof(header) + run->count * sizeof(tc_row);
    for (int field = 0; run->store->side_columns && field < TC_SIDE_COLUMN_COUNT; field++)
        bytes += padded((size_t)run->count * run->store->columns[field].width);
    return bytes;
}

static char *pack(char *out, const void *values, const tc_run *run, size_t width) {
    memcpy(out, (const char *)values + run->first * width, run->count * width);
    return out + padded(run->count * width);
}

char *tc_pack_run(const tc_run *run, char *out) {
    const tc_store *store = run->store;
    header *head = (header *)out;
    *head = (header){.run = *run, .store = *store};
    out = pack(out + sizeof *head, store->rows, run, sizeof(tc_row));
    for (int field = 0; field < TC_SIDE_COLUMN_COUNT; field++) {
        if (!(store->side_columns >> field & 1)) continue;
        head->widths[field] = (uint8_t)store->columns[field].width;
        out = pack(out, store->columns[field].values, run, head->widths[field]);
    }
    return out;
}

char *tc_unpack_run(char *packed, tc_arena *arena, tc_run *run) {
    header *head = (header *)packed;
    tc_store *store = &head->store;
    *run = head->run;
    run->first = 0;
    run->store = store;
    store->count = run->count;
    store->rows = (tc_row *)(head + 1);
    store->columns =
        store->side_columns ? TC_ARENA_NEW(arena, tc_column, TC_SIDE_COLUMN_COUNT) : NULL;
    packed = (char *)(store->rows + run->count);
    for (int field = 0; store->columns && field < TC_SIDE_COLUMN_COUNT; field++) {
        store->columns[field] = (tc_column){packed, head->widths[field]};
        packed += padded((size_t)run->count * head->widths[field]);
    }
    return packed;
}
