/* Memory within a budget. Past it, larger blocks lie in scratch files, and are used like any other.
 * An allocation never returns NULL: where even that fails, the run is abandoned. */
#ifndef TC_BASE_MEMORY_H
#define TC_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Borrows `scratch_folder`, which is NULL for the default. There is no budget before this call. */
void tc_memory_set_budget(uint64_t bytes, const char *scratch_folder);

/* For reporting a failure. Safe while other threads allocate. */
void tc_memory_lift_budget(void);

/* Zeroed. Safe to call from any thread. */
void *tc_alloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void tc_free(void *block); /* Accepts NULL. */

#define TC_NEW(type, count) ((type *)tc_alloc((count), sizeof(type)))

/* Many allocations that are freed together. Starts as {0}. One thread at a time may use it. */
typedef struct {
    void *blocks;
    char *next;
    size_t room, slab_size;
} tc_arena;

/* Zeroed, and aligned for 64-bit integers and pointers. */
void *tc_arena_alloc(tc_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *tc_arena_copy(tc_arena *arena, const void *items, size_t count, size_t size);

/* Takes over a block from tc_alloc. */
void tc_arena_adopt(tc_arena *arena, void *block);

/* Moves everything that `from` holds to `into`. Safe when threads share `into`. */
void tc_arena_merge(tc_arena *into, tc_arena *from);
void tc_arena_free(tc_arena *arena);

#define TC_ARENA_NEW(arena, type, count) ((type *)tc_arena_alloc((arena), (count), sizeof(type)))

#endif
