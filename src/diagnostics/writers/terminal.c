#include "diagnostics/writers/terminal.h"

#include <string.h>

/* The bytes of the control character at `at`, or 0. */
static size_t control_at(const unsigned char *at, unsigned *character) {
    *character = at[0];
    if (at[0] < 0x20 || at[0] == 0x7f) return 1;
    *character = at[1];
    if (at[0] == 0xc2 && at[1] < 0xa0) return 2;
    if (at[0] != 0xe2) return 0;
    *character = 0x2000 | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
    const bool separates_or_reorders = (*character >= 0x2028 && *character <= 0x202e) ||
                                       (*character >= 0x2066 && *character <= 0x2069);
    return separates_or_reorders ? 3 : 0;
}

const char *tc_printable(tc_arena *arena, const char *text) {
    char *printable = tc_arena_alloc(arena, 4 * strlen(text) + 1, 1), *end = printable;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        unsigned character;
        const size_t length = control_at(at, &character);
        if (length)
            end += sprintf(end, length == 1 ? "\\x%02x" : "\\u%04x", character);
        else
            *end++ = (char)*at;
        at += length ? length : 1;
    }
    return printable;
}

static size_t width_of(const char *text, size_t bytes) {
    size_t width = 0;
    for (size_t i = 0; i < bytes; i++)
        width += (text[i] & 0xc0) != 0x80;
    return width;
}

size_t tc_text_width(const char *text) {
    return width_of(text, strlen(text));
}

void tc_write_wrapped(FILE *out, const char *text, size_t column, size_t indent) {
    for (bool is_first = true; *text; is_first = false) {
        const size_t bytes = strcspn(text, " "), width = width_of(text, bytes);
        if (!is_first && column + 1 + width > TC_LINE_WIDTH) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (!is_first) {
            fputc(' ', out);
            column++;
        }
        fwrite(text, 1, bytes, out);
        column += width;
        text += bytes + (text[bytes] == ' ');
    }
    fputc('\n', out);
}
