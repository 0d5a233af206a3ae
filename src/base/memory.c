#include "base/memory.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/pages.h"
#include "base/scratch.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_SLAB = 32 << 10, LARGEST_SLAB = 16 << 20, SMALLEST_IN_SCRATCH = 8 << 10 };

typedef struct header {
    uint64_t bytes : 63, is_in_scratch : 1;
    struct header *next_in_arena;
} header;

_Static_assert(sizeof(header) % _Alignof(max_align_t) == 0, "blocks are aligned as malloc's are");

static _Atomic uint64_t budget = UINT64_MAX;
static _Atomic uint64_t in_memory;
static atomic_bool scratch_has_failed;
static tc_error scratch_failure;

/* The part of the budget that is kept for the pages of scratch files, and for libraries. */
static uint64_t reserve(void) {
    enum { AMPLE = 256 << 20 };
    const uint64_t all = budget;
    return TC_MAX(all / 8, TC_MIN(all / 4 * 3, AMPLE));
}

void tc_memory_lift_budget(void) {
    budget = UINT64_MAX;
}

void tc_memory_set_budget(uint64_t bytes, const char *scratch_folder) {
    budget = bytes;
    scratch_has_failed = false;
    /* Well before the budget, since pages keep coming while others are dropped. */
    tc_scratch_configure(scratch_folder, bytes - reserve() / 16 * 9);
}

/* Small blocks may stay longer: they are mostly working space, which is used again and again. */
static bool belongs_in_scratch(size_t bytes) {
    if (bytes < SMALLEST_IN_SCRATCH) return false;
    const uint64_t room = budget - reserve() + (bytes <= reserve() / 128 ? reserve() / 8 : 0);
    return in_memory + bytes > room;
}

static header *alloc_in_memory(size_t bytes) {
    if (atomic_fetch_add(&in_memory, bytes) + bytes > budget) {
        if (scratch_has_failed)
            tc_abandon("the check needs more than its %.4g MiB of memory, and %s. Give --scratch a "
                       "folder on a disk with room, or raise --max-memory",
                       tc_mebibytes(budget), scratch_failure.message);
        tc_abandon("%.4g MiB of memory are too little even for what cannot go to scratch files, "
                   "such as the definitions: raise --max-memory",
                   tc_mebibytes(budget));
    }
    header *block = bytes >= TC_HUGE_PAGE ? tc_map_pages(bytes) : calloc(1, bytes);
    if (!block)
        tc_abandon("out of memory at %.0f MiB: raise the limit of the shell or job (ulimit -v), or "
                   "spread the archive over several machines with tracecheck-mpi",
                   tc_mebibytes(in_memory));
    *block = (header){.bytes = bytes & INT64_MAX};
    return block;
}

/* A run that fits the budget after all does not fail for lack of scratch files. */
TC_OUT_OF_LINE static header *alloc_in_scratch(size_t bytes) {
    tc_error err;
    header *block = scratch_has_failed ? NULL : tc_scratch_alloc(bytes, &err);
    if (!block && !scratch_has_failed) {
#pragma omp critical(tc_scratch_failure)
        if (!scratch_has_failed) {
            scratch_failure = err;
            scratch_has_failed = true;
        }
    }
    if (!block) return alloc_in_memory(bytes);
    *block = (header){.bytes = bytes & INT64_MAX, .is_in_scratch = true};
    return block;
}

void *tc_alloc(size_t count, size_t size) {
    const bool absurd = size && count > SIZE_MAX / 4 / size;
    const size_t bytes = absurd ? SIZE_MAX / 4 : count * size + sizeof(header);
    return (belongs_in_scratch(bytes) ? alloc_in_scratch(bytes) : alloc_in_memory(bytes)) + 1;
}

void tc_free(void *block) {
    if (!block) return;
    header *start = (header *)block - 1;
    const size_t bytes = start->bytes;
    if (start->is_in_scratch) {
        tc_scratch_free(start, bytes);
        return;
    }
    assert(bytes >= sizeof(header) && bytes <= in_memory);
    in_memory -= bytes;
    if (bytes >= TC_HUGE_PAGE)
        tc_unmap_pages(start, bytes);
    else
        free(start);
}

void tc_arena_adopt(tc_arena *arena, void *block) {
    header *start = (header *)block - 1;
    start->next_in_arena = arena->blocks;
    arena->blocks = start;
}

void *tc_arena_alloc(tc_arena *arena, size_t count, size_t size) {
    assert(size > 0);
    if (count > LARGEST_SLAB / 4 / size) {
        void *block = tc_alloc(count, size);
        tc_arena_adopt(arena, block);
        return block;
    }
    const size_t bytes = (count * size + 7) / 8 * 8;
    if (bytes >= arena->room) {
        size_t slab = TC_MIN(TC_MAX(arena->slab_size * 2, FIRST_SLAB), LARGEST_SLAB);
        while (slab < 2 * bytes)
            slab *= 2;
        arena->slab_size = slab;
        arena->room = slab - sizeof(header);
        arena->next = tc_alloc(arena->room, 1);
        tc_arena_adopt(arena, arena->next);
    }
    assert(bytes <= arena->room && (uintptr_t)arena->next % 8 == 0);
    void *items = arena->next;
    arena->next += bytes;
    arena->room -= bytes;
    return items;
}

void *tc_arena_copy(tc_arena *arena, const void *items, size_t count, size_t size) {
    return count ? memcpy(tc_arena_alloc(arena, count, size), items, count * size) : NULL;
}

static void hand_over(tc_arena *into, header *block) {
    while (block) {
        header *next = block->next_in_arena;
        tc_arena_adopt(into, block + 1);
        block = next;
    }
}

void tc_arena_merge(tc_arena *into, tc_arena *from) {
    assert(into != from);
#pragma omp critical(tc_arena)
    hand_over(into, from->blocks);
    *from = (tc_arena){0};
}

void tc_arena_free(tc_arena *arena) {
    for (header *block = arena->blocks, *next; block; block = next) {
        next = block->next_in_arena;
        tc_free(block + 1);
    }
    *arena = (tc_arena){0};
}
