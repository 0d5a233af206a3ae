#include "base/text.h"

#include <stdio.h>
#include <string.h>

char *tc_format_list(tc_arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = tc_arena_alloc(arena, size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *tc_format(tc_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = tc_format_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

/* The bytes of the character at `at`, or 0 if there is no valid one. iconv and mbrtowc could say,
 * but need files that slim containers lack. */
static size_t character_size(const unsigned char *at) {
    if (at[0] < 0x80) return 1;
    if (at[0] < 0xc0 || at[0] >= 0xf8) return 0;
    const size_t size = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    uint32_t value = at[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80) return 0; /* The terminating zero too. */
        value = value << 6 | (at[i] & 0x3fU);
    }
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
    return value < least[size] || is_surrogate || value > 0x10ffff ? 0 : size;
}

static size_t valid_prefix(const char *bytes) {
    size_t valid = 0;
    for (size_t size;
         bytes[valid] && (size = character_size((const unsigned char *)bytes + valid));)
        valid += size;
    return valid;
}

char *tc_valid_utf8(tc_arena *arena, const char *bytes) {
    static const char replacement[] = "\xef\xbf\xbd";
    size_t left = strlen(bytes), valid = valid_prefix(bytes);
    char *text = tc_arena_alloc(arena, valid + 3 * (left - valid) + 1, 1), *end = text;
    while (valid < left) {
        end = stpcpy(stpncpy(end, bytes, valid), replacement);
        bytes += valid + 1;
        left -= valid + 1;
        valid = valid_prefix(bytes);
    }
    memcpy(end, bytes, left + 1);
    return text;
}

bool tc_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool tc_ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

uint64_t tc_hash_text(uint64_t hash, const char *text) {
    do
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash;
}
