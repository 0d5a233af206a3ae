/* Guesses which name a mistyped one means. */
#ifndef TC_CLI_GUESS_H
#define TC_CLI_GUESS_H

#include "base/memory.h"

/* Keeps the candidate that is fewest typing errors from `typed`, if any is near. Starts as
 * {.typed = ...}. */
typedef struct {
    const char *typed, *nearest;
    size_t distance;
} tc_guess;
void tc_guess_consider(tc_guess *guess, const char *candidate);

/* ". Did you mean `x`?" or ".". */
const char *tc_guess_phrase(const tc_guess *guess, const char *prefix, tc_arena *arena);

#endif
