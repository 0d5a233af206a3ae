/* Turns the arguments of a datatype's constructor into the datatype. */
#include "base/text.h"
#include "recorder/convert/process.h"

#include <string.h>

static tc_datatype *type_with_id(tc_process_state *p, int64_t id) {
    const tc_entity *entity = tc_find_entity(p, id);
    return entity ? entity->type : NULL;
}

/* Programs make and free the same type again and again, and it is kept once. */
static uint64_t hash_of(tc_process_state *p, const tc_logged_call *call, tc_values measures) {
    uint64_t hash = (uintptr_t)call->call;
    for (size_t i = 0; i < measures.count; i++)
        hash = tc_mix(hash) + (uint64_t)measures.items[i];
    for (const char *role = call->site->roles; *role; role++) {
        const tc_values values = tc_is_array_role(*role) ? tc_array(call, *role) : (tc_values){0};
        hash = tc_mix(hash) + (*role == 't' ? (uintptr_t)tc_type_in(call, 't')
                                            : (uint64_t)tc_argument(call, *role));
        for (size_t i = 0; i < values.count; i++)
            hash = tc_mix(hash) + (*role == 'w' ? (uintptr_t)type_with_id(p, values.items[i])
                                                : (uint64_t)values.items[i]);
    }
    return hash;
}

static void set_block(tc_process_state *p, tc_datatype *type, tc_type_block block) {
    type->blocks = tc_arena_copy(p->arena, &block, 1, sizeof block);
    type->block_count = 1;
}

static const char *inner_words(tc_process_state *p, const tc_datatype *inner) {
    enum { LONGEST = 120 };
    if (inner->is_predefined) return inner->words;
    return strlen(inner->words) > LONGEST ? "(a derived type)"
                                          : tc_format(p->arena, "(%s)", inner->words);
}

static void build_regular(tc_process_state *p, const tc_logged_call *call, tc_datatype *inner,
                          tc_datatype *type) {
    const int64_t length = tc_takes(call, 'n') ? tc_argument(call, 'n') : 1;
    const char *words = inner_words(p, inner);
    set_block(p, type, (tc_type_block){0, length, inner});
    if (call->call->variant == TC_DUPLICATE) {
        type->words = inner->words;
    } else if (call->call->variant == TC_RESIZED) {
        type->words = tc_format(p->arena, "%s resized to %ld bytes", words, type->extent);
    } else if (!tc_takes(call, 'K')) {
        type->words = tc_format(p->arena, "contiguous %ld %s", length, words);
    } else {
        const bool is_in_bytes = tc_takes(call, 'z');
        const int64_t stride = tc_argument(call, is_in_bytes ? 'z' : 'J');
        type->repeats = tc_argument(call, 'K');
        type->stride = is_in_bytes ? stride : tc_times(stride, inner->extent);
        type->words = tc_format(p->arena, "vector of %ld x %ld %s, stride %ld%s", type->repeats,
                                length, words, stride, is_in_bytes ? " bytes" : "");
    }
}

static void build_listed(tc_process_state *p, const tc_logged_call *call, tc_datatype *inner,
                         tc_datatype *type) {
    enum { NAMED = 6 };
    const bool is_in_bytes = tc_takes(call, 'h');
    const tc_values offsets = tc_array(call, is_in_bytes ? 'h' : 'd');
    const tc_values lengths = tc_array(call, 'v'), types = tc_array(call, 'w');
    tc_type_block *blocks = TC_ARENA_NEW(p->arena, tc_type_block, offsets.count + 1);
    const char *words = inner ? tc_format(p->arena, "%zu indexed blocks of %s", offsets.count,
                                          inner_words(p, inner))
                              : "struct of";
    for (size_t i = 0; i < offsets.count; i++) {
        tc_type_block *block = &blocks[i];
        block->type = i < types.count ? type_with_id(p, types.items[i]) : inner;
        if (!block->type) return;
        block->count = i < lengths.count ? lengths.items[i] : tc_argument(call, 'n');
        block->offset =
            is_in_bytes ? offsets.items[i] : tc_times(offsets.items[i], block->type->extent);
        if (!inner && i < NAMED)
            words = tc_format(p->arena, "%s%s %ld %s", words, i ? "," : "", block->count,
                              inner_words(p, block->type));
    }
    type->words = !inner && offsets.count > NAMED
                      ? tc_format(p->arena, "%s and %zu more", words, offsets.count - NAMED)
                      : words;
    type->blocks = blocks;
    type->block_count = offsets.count;
}

/* One strided type for each dimension, from the one that varies fastest. */
static void build_subarray(tc_process_state *p, const tc_logged_call *call, tc_datatype *inner,
                           tc_datatype *type) {
    const tc_values sizes = tc_array(call, 'V'), parts = tc_array(call, 'v'),
                    starts = tc_array(call, 'd');
    if (parts.count != sizes.count || starts.count != sizes.count) return;
    const char *words = "subarray of", *element = inner_words(p, inner);
    int64_t stride = inner->extent;
    for (size_t k = 0; k < sizes.count; k++) {
        const size_t i = tc_argument(call, 'O') ? k : sizes.count - 1 - k;
        tc_datatype *slab = TC_ARENA_NEW(p->arena, tc_datatype, 1);
        *slab = (tc_datatype){.size = tc_times(inner->size, parts.items[i]),
                              .extent = stride,
                              .repeats = k ? parts.items[i] : 1,
                              .stride = stride};
        set_block(
            p, slab,
            (tc_type_block){tc_times(starts.items[i], stride), k ? 1 : parts.items[i], inner});
        tc_sign_type(p->arena, slab);
        stride = tc_times(stride, sizes.items[i]);
        inner = slab;
        words = tc_format(p->arena, "%s%s %ld", words, k ? " x" : "", parts.items[k]);
    }
    set_block(p, type, (tc_type_block){0, 1, inner});
    type->words = tc_format(p->arena, "%s %s", words, element);
}

tc_datatype *tc_type_made_by(tc_process_state *p, const tc_logged_call *call, tc_values measures) {
    const uint32_t index = tc_map_number(&p->type_ids, hash_of(p, call, measures), 0);
    if (index < p->types.count) return p->types.items[index];
    tc_datatype *type = TC_ARENA_NEW(p->arena, tc_datatype, 1), *inner = tc_type_in(call, 't');
    TC_PUSH(p->types, type);
    *type = (tc_datatype){measures.items[0],
                          measures.items[1],
                          measures.items[2],
                          measures.items[3],
                          tc_format(p->arena, "a type from %s", call->call->name),
                          .repeats = 1};
    const tc_variant variant = call->call->variant;
    if (variant == TC_BORROWED || variant == TC_CONTENTS || (!inner && !tc_takes(call, 'w')))
        return type;
    if (inner && variant == TC_DARRAY) {
        type->words = tc_format(p->arena, "distributed array of %s", inner_words(p, inner));
        type->signature = inner->signature;
        type->signature_bytes = inner->signature_bytes;
    } else if (inner && variant == TC_SUBARRAY) {
        build_subarray(p, call, inner, type);
    } else if (!inner || tc_takes(call, 'd') || tc_takes(call, 'h')) {
        build_listed(p, call, inner, type);
    } else {
        build_regular(p, call, inner, type);
    }
    tc_sign_type(p->arena, type);
    return type;
}
