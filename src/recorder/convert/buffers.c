#include "recorder/convert/buffers.h"

tc_buffer_use tc_buffer_at(int64_t address, int64_t count, tc_datatype *type, bool is_written) {
    const int64_t first = tc_plus(address, type->true_lb),
                  reach = tc_times(count - 1, type->extent);
    return (tc_buffer_use){.address = address,
                           .count = count,
                           .low = tc_plus(first, TC_MIN(reach, 0)),
                           .high = tc_plus(tc_plus(first, type->true_extent), TC_MAX(reach, 0)),
                           .type = type,
                           .is_written = is_written};
}

static bool runs_meet(const tc_byte_runs *a, const tc_byte_runs *b, int64_t shift) {
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        if (a->items[i].end <= tc_plus(b->items[j].begin, shift))
            i++;
        else if (tc_plus(b->items[j].end, shift) <= a->items[i].begin)
            j++;
        else
            return true;
    }
    return false;
}

static bool share_a_byte(tc_open_buffers *open, const tc_buffer_use *a, const tc_buffer_use *b) {
    enum { MOST_VERDICTS = 1 << 18, UNDECIDED = 2 };
    const int64_t shift = tc_plus(b->address, tc_times(a->address, -1));
    const uint64_t parts[] = {(uintptr_t)a->type, (uint64_t)a->count, (uintptr_t)b->type,
                              (uint64_t)b->count};
    uint64_t key = (uint64_t)shift;
    for (size_t i = 0; i < TC_LENGTH(parts); i++)
        key = tc_mix(key) + parts[i];
    if (open->verdicts.count == MOST_VERDICTS) tc_map_reset(&open->verdicts, MOST_VERDICTS);
    uint32_t *verdict = tc_map_at(&open->verdicts, key, (uint32_t)shift, UNDECIDED);
    if (*verdict == UNDECIDED)
        *verdict = tc_list_runs(open->arena, a->type, a->count, &open->runs[0]) &&
                   tc_list_runs(open->arena, b->type, b->count, &open->runs[1]) &&
                   runs_meet(&open->runs[0], &open->runs[1], shift);
    return *verdict;
}

static const tc_buffer_use *search(tc_open_buffers *open, const tc_buffer_use *node,
                                   const tc_buffer_use *buffer) {
    for (; node && node->highest > buffer->low; node = node->children[1]) {
        const tc_buffer_use *found = search(open, node->children[0], buffer);
        if (found || node->low >= buffer->high) return found;
        if (node->high > buffer->low && share_a_byte(open, node, buffer)) return node;
    }
    return NULL;
}

const tc_buffer_use *tc_find_conflict(tc_open_buffers *open, const tc_buffer_use *buffer) {
    const tc_buffer_use *found = search(open, open->roots[true], buffer);
    return found || !buffer->is_written ? found : search(open, open->roots[false], buffer);
}

static bool is_above(const tc_buffer_use *a, const tc_buffer_use *b) {
    return tc_mix((uintptr_t)a) > tc_mix((uintptr_t)b);
}

static bool follows(const tc_buffer_use *a, const tc_buffer_use *b) {
    return a->low != b->low ? a->low > b->low : (uintptr_t)a > (uintptr_t)b;
}

static tc_buffer_use *refreshed(tc_buffer_use *node) {
    node->highest = node->high;
    for (int side = 0; side < 2; side++)
        if (node->children[side])
            node->highest = TC_MAX(node->highest, node->children[side]->highest);
    return node;
}

static tc_buffer_use *with(tc_buffer_use *node, tc_buffer_use *buffer) {
    if (!node) return refreshed(buffer);
    const bool side = follows(buffer, node);
    tc_buffer_use *child = node->children[side] = with(node->children[side], buffer);
    if (!is_above(child, node)) return refreshed(node);
    node->children[side] = child->children[!side];
    child->children[!side] = refreshed(node);
    return refreshed(child);
}

static tc_buffer_use *joined(tc_buffer_use *left, tc_buffer_use *right) {
    if (!left || !right) return left ? left : right;
    if (is_above(left, right)) {
        left->children[1] = joined(left->children[1], right);
        return refreshed(left);
    }
    right->children[0] = joined(left, right->children[0]);
    return refreshed(right);
}

static tc_buffer_use *without(tc_buffer_use *node, const tc_buffer_use *buffer) {
    if (node == buffer) return joined(node->children[0], node->children[1]);
    const bool side = follows(buffer, node);
    node->children[side] = without(node->children[side], buffer);
    return refreshed(node);
}

void tc_open_buffer(tc_open_buffers *open, tc_buffer_use *buffer) {
    buffer->children[0] = buffer->children[1] = NULL;
    open->roots[buffer->is_written] = with(open->roots[buffer->is_written], buffer);
}

void tc_close_buffer(tc_open_buffers *open, const tc_buffer_use *buffer) {
    open->roots[buffer->is_written] = without(open->roots[buffer->is_written], buffer);
}

void tc_open_buffers_free(tc_open_buffers *open) {
    tc_map_free(&open->verdicts);
    TC_RELEASE(open->runs[0]);
    TC_RELEASE(open->runs[1]);
}
