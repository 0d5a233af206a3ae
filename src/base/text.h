/* Strings that live in an arena. */
#ifndef TC_BASE_TEXT_H
#define TC_BASE_TEXT_H

#include "base/error.h"
#include "base/memory.h"

#include <stdarg.h>

char *tc_format(tc_arena *arena, const char *format, ...) TC_PRINTF(2, 3);
char *tc_format_list(tc_arena *arena, const char *format, va_list arguments) TC_PRINTF(2, 0);

/* A copy in which each byte that is not part of valid UTF-8 has become U+FFFD. All text from
 * outside passes through here before it reaches a report. */
char *tc_valid_utf8(tc_arena *arena, const char *bytes);

bool tc_starts_with(const char *text, const char *prefix);
bool tc_ends_with(const char *text, const char *suffix);

/* FNV-1a, continued from `hash`, with the terminating zero. Stored fingerprints depend on it. */
uint64_t tc_hash_text(uint64_t hash, const char *text);
#define TC_HASH_START UINT64_C(0xcbf29ce484222325)

#endif
