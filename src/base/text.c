#include "base/text.h"

#include <errno.h>
#include <iconv.h>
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

/* Decoding to UTF-32 is what makes iconv refuse surrogates and values past U+10FFFF. */
static size_t valid_prefix(const char *bytes, size_t size) {
    static _Thread_local iconv_t decoder;
    if (!decoder) decoder = iconv_open("UTF-32LE", "UTF-8");
    if ((intptr_t)decoder == -1) tc_abandon("cannot decode UTF-8: %s", strerror(errno));
    char *in = (char *)bytes;
    size_t result;
    do {
        char discarded[1024], *out = discarded;
        size_t room = sizeof discarded;
        result = iconv(decoder, &in, &size, &out, &room);
    } while (result == (size_t)-1 && errno == E2BIG);
    return (size_t)(in - bytes);
}

char *tc_valid_utf8(tc_arena *arena, const char *bytes) {
    static const char replacement[] = "\xef\xbf\xbd";
    size_t left = strlen(bytes), valid = valid_prefix(bytes, left);
    char *text = tc_arena_alloc(arena, valid + 3 * (left - valid) + 1, 1), *end = text;
    while (valid < left) {
        end = stpcpy(stpncpy(end, bytes, valid), replacement);
        bytes += valid + 1;
        left -= valid + 1;
        valid = valid_prefix(bytes, left);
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
