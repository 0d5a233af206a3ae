#include "recorder/convert/datatypes.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { MOST_RUNS = 1 << 22, MOST_WRITTEN_RUNS = 4096, LONGEST_SIGNATURE = 1 << 16 };

void tc_append_text(tc_text *text, const char *format, ...) {
    for (size_t room = 64;;) {
        TC_RESERVE(*text, text->count + room);
        va_list arguments;
        va_start(arguments, format);
        const size_t length = (size_t)vsnprintf(text->items + text->count, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            text->count += length;
            return;
        }
        room = length + 1;
    }
}

tc_datatype *tc_predefined_type(tc_arena *arena, const char *name, int64_t size, int64_t extent) {
    static const char *const pairs[][2] = {{"MPI_2INT", "MPI_INT"},
                                           {"MPI_2INTEGER", "MPI_INTEGER"},
                                           {"MPI_2REAL", "MPI_REAL"},
                                           {"MPI_2DOUBLE_PRECISION", "MPI_DOUBLE_PRECISION"},
                                           {"MPI_FLOAT_INT", "MPI_FLOAT"},
                                           {"MPI_DOUBLE_INT", "MPI_DOUBLE"},
                                           {"MPI_LONG_INT", "MPI_LONG"},
                                           {"MPI_SHORT_INT", "MPI_SHORT"},
                                           {"MPI_LONG_DOUBLE_INT", "MPI_LONG_DOUBLE"}};
    tc_datatype *type = TC_ARENA_NEW(arena, tc_datatype, 1);
    *type = (tc_datatype){size, extent,
                          0,    size,
                          name, tc_format(arena, "1*%s:%ld", name, size),
                          size, .is_predefined = true};
    for (size_t i = 0; i < TC_LENGTH(pairs); i++) {
        if (strcmp(name, pairs[i][0]) != 0) continue;
        const bool is_twice = tc_starts_with(name, "MPI_2");
        if (is_twice) type->signature_bytes = size / 2;
        type->signature =
            tc_format(arena, "1*%s:%ld%s", pairs[i][1], is_twice ? size / 2 : tc_plus(size, -4),
                      is_twice ? "" : " 1*MPI_INT:4");
    }
    return type;
}

static int64_t bytes_in(const tc_type_block *block) {
    return tc_times(block->count, block->type->size);
}

void tc_sign_type(tc_arena *arena, tc_datatype *type) {
    tc_text text = {0};
    const tc_datatype *first = NULL;
    bool is_uniform = true;
    int64_t total = 0;
    for (size_t i = 0; i < type->block_count; i++) {
        const tc_datatype *inner = type->blocks[i].type;
        if (bytes_in(&type->blocks[i]) <= 0) continue;
        if (!inner->signature || inner->signature_bytes <= 0) return;
        if (!first) first = inner;
        is_uniform &= inner == first || strcmp(inner->signature, first->signature) == 0;
        total = tc_plus(total, bytes_in(&type->blocks[i]));
    }
    if (first && is_uniform) {
        type->signature = first->signature;
        type->signature_bytes = first->signature_bytes;
    }
    if (is_uniform) return;
    for (size_t i = 0; i < type->block_count && text.count < LONGEST_SIGNATURE; i++) {
        const tc_datatype *inner = type->blocks[i].type;
        if (bytes_in(&type->blocks[i]) <= 0) continue;
        const bool is_one =
            tc_starts_with(inner->signature, "1*M") && !strchr(inner->signature, ' ');
        tc_append_text(&text, is_one ? "%s%ld*%s" : "%s%ld*(%s)", text.count ? " " : "",
                       bytes_in(&type->blocks[i]) / inner->signature_bytes,
                       inner->signature + (is_one ? 2 : 0));
    }
    if (text.count < LONGEST_SIGNATURE) {
        type->signature = tc_format(arena, "%s", text.items);
        type->signature_bytes = total;
    }
    TC_RELEASE(text);
}

static int by_begin(const void *a, const void *b) {
    return TC_COMPARE(((const tc_byte_run *)a)->begin, ((const tc_byte_run *)b)->begin);
}

static void join_runs(tc_byte_runs *runs) {
    TC_SORT(*runs, by_begin);
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i++) {
        if (kept && runs->items[i].begin <= runs->items[kept - 1].end)
            runs->items[kept - 1].end = TC_MAX(runs->items[kept - 1].end, runs->items[i].end);
        else
            runs->items[kept++] = runs->items[i];
    }
    runs->count = kept;
}

static void flatten(tc_arena *arena, tc_datatype *type);

static bool append_runs(tc_arena *arena, tc_type_block block, tc_byte_runs *runs) {
    tc_datatype *type = block.type;
    if (bytes_in(&block) <= 0) return true;
    if (!type->is_flattened) flatten(arena, type);
    if (!type->runs || runs->count >= MOST_RUNS) return false;
    if (type->run_count == 1 && type->runs->end == tc_plus(type->runs->begin, type->extent)) {
        const int64_t begin = tc_plus(block.offset, type->runs->begin);
        TC_PUSH(*runs, (tc_byte_run){begin, tc_plus(begin, tc_times(block.count, type->extent))});
        return true;
    }
    if ((uint64_t)block.count > (MOST_RUNS - runs->count) / type->run_count) return false;
    for (int64_t k = 0; k < block.count; k++) {
        const int64_t at = tc_plus(block.offset, tc_times(k, type->extent));
        for (size_t i = 0; i < type->run_count; i++)
            TC_PUSH(*runs, (tc_byte_run){tc_plus(at, type->runs[i].begin),
                                         tc_plus(at, type->runs[i].end)});
    }
    return true;
}

static void flatten(tc_arena *arena, tc_datatype *type) {
    tc_byte_runs runs = {0};
    const bool is_one_run = type->is_predefined && strcmp(type->words, "MPI_SHORT_INT") != 0;
    if (is_one_run) TC_PUSH(runs, (tc_byte_run){0, type->size});
    bool is_known = is_one_run || (type->blocks && type->repeats <= MOST_RUNS);
    for (int64_t k = 0; is_known && k < type->repeats; k++) {
        for (size_t i = 0; is_known && i < type->block_count; i++) {
            tc_type_block block = type->blocks[i];
            block.offset = tc_plus(block.offset, tc_times(k, type->stride));
            is_known = append_runs(arena, block, &runs);
        }
    }
    if (is_known && runs.count) {
        join_runs(&runs);
        type->runs = tc_arena_copy(arena, runs.items, runs.count, sizeof *runs.items);
        type->run_count = runs.count;
    }
    type->is_flattened = true;
    TC_RELEASE(runs);
}

bool tc_list_runs(tc_arena *arena, tc_datatype *type, int64_t count, tc_byte_runs *runs) {
    runs->count = 0;
    if (!append_runs(arena, (tc_type_block){0, count, type}, runs)) return false;
    join_runs(runs);
    return true;
}

const char *tc_layout_text(tc_arena *arena, tc_datatype *type) {
    if (!type->is_flattened) flatten(arena, type);
    tc_text text = {0};
    tc_append_text(&text, "%ld %ld %ld", type->extent, type->true_lb, type->true_extent);
    for (size_t i = 0; type->run_count <= MOST_WRITTEN_RUNS && i < type->run_count; i++)
        tc_append_text(&text, " %ld %lu", type->runs[i].begin,
                       (uint64_t)type->runs[i].end - (uint64_t)type->runs[i].begin);
    const char *layout = tc_format(arena, "%s", text.items);
    TC_RELEASE(text);
    return layout;
}
