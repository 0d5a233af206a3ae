/* Blocks in scratch files, for what does not fit the budget. The kernel pages them, and a thread
 * keeps the process from holding too many of their pages at once. Only memory.c allocates here. */
#ifndef TC_BASE_SCRATCH_H
#define TC_BASE_SCRATCH_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Borrows `folder`, which is NULL for the default. Pages are dropped whenever the process has more
 * than `most_resident` bytes in memory. Call it while no other thread allocates. */
void tc_scratch_configure(const char *folder, uint64_t most_resident);

/* Zeroed, or NULL on failure. Safe to call from any thread. */
void *tc_scratch_alloc(size_t bytes, tc_error *err);
void tc_scratch_free(void *block, size_t bytes);

/* Safe in a signal handler. */
bool tc_scratch_was_used(void);

#endif
