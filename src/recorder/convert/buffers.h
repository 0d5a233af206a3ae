/* The buffers of a process's open operations, and whether a new one shares a byte with them. */
#ifndef TC_RECORDER_CONVERT_BUFFERS_H
#define TC_RECORDER_CONVERT_BUFFERS_H
#include "base/map.h"
#include "recorder/convert/datatypes.h"

/* Also a node of a treap by `low`, in which `highest` covers the subtree. */
typedef struct tc_buffer_use {
    int64_t address, count, low, high, highest;
    tc_datatype *type;
    bool is_written;
    void *owner;
    struct tc_buffer_use *children[2];
} tc_buffer_use;

typedef struct {
    tc_buffer_use *roots[2]; /* Those that are read, and those that are written. */
    tc_map verdicts;         /* Programs repeat their patterns, and the exact test is slow. */
    tc_byte_runs runs[2];
    tc_arena *arena;
} tc_open_buffers;

/* `count` and the type's size must be positive. */
tc_buffer_use tc_buffer_at(int64_t address, int64_t count, tc_datatype *type, bool is_written);

/* An open buffer that shares a byte with this one, where one of the two is written, or NULL. */
const tc_buffer_use *tc_find_conflict(tc_open_buffers *open, const tc_buffer_use *buffer);

/* The buffer must stay where it is while it is open. */
void tc_open_buffer(tc_open_buffers *open, tc_buffer_use *buffer);
void tc_close_buffer(tc_open_buffers *open, const tc_buffer_use *buffer);
void tc_open_buffers_free(tc_open_buffers *open);

#endif
