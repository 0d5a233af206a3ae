#include "base/memory.h"

#include "base/error.h"
#include "base/numbers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, FIRST_SLAB = 32 << 10, LARGEST_SLAB = 16 << 20 };

typedef struct header {
    size_t bytes;
    struct header *next_in_arena;
} header;

static uint64_t limit = UINT64_MAX;
static _Atomic uint64_t in_use;

void tc_memory_set_limit(uint64_t bytes) {
    limit = bytes;
}

bool tc_memory_has_room(uint64_t bytes) {
    return tc_saturating_add(in_use, bytes) <= limit;
}

static double mebibytes(uint64_t bytes) {
    return (double)bytes / (1 << 20);
}

static size_t whole_huge_pages(size_t bytes) {
    return (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

/* Faulting in small pages costs more than filling them, so large blocks ask for huge ones. */
static void *map_huge_pages(size_t bytes) {
    const size_t length = whole_huge_pages(bytes);
    char *start =
        mmap(NULL, length + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    const size_t lead = whole_huge_pages((uintptr_t)start) - (uintptr_t)start;
    if (lead) munmap(start, lead);
    munmap(start + lead + length, HUGE_PAGE - lead);
#ifdef MADV_HUGEPAGE
    madvise(start + lead, bytes, MADV_HUGEPAGE);
#endif
    return start + lead;
}

void *tc_alloc(size_t count, size_t size) {
    const bool absurd = size && count > SIZE_MAX / 4 / size;
    const size_t bytes = absurd ? SIZE_MAX / 4 : count * size + sizeof(header);
    if (atomic_fetch_add(&in_use, bytes) + bytes > limit)
        tc_abandon("the check needs more than the %.4g MiB of memory that it may use: raise "
                   "--max-memory, or spread the archive over several machines with tracecheck-mpi",
                   mebibytes(limit));
    header *block = bytes >= HUGE_PAGE ? map_huge_pages(bytes) : calloc(1, bytes);
    if (!block)
        tc_abandon("out of memory at %.0f MiB: raise the limit of the shell or job (ulimit -v), or "
                   "spread the archive over several machines with tracecheck-mpi",
                   mebibytes(in_use));
    block->bytes = bytes;
    return block + 1;
}

void tc_free(void *block) {
    if (!block) return;
    header *start = (header *)block - 1;
    in_use -= start->bytes;
    if (start->bytes >= HUGE_PAGE)
        munmap(start, whole_huge_pages(start->bytes));
    else
        free(start);
}

void tc_arena_adopt(tc_arena *arena, void *block) {
    header *start = (header *)block - 1;
    start->next_in_arena = arena->blocks;
    arena->blocks = start;
}

void *tc_arena_alloc(tc_arena *arena, size_t count, size_t size) {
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
