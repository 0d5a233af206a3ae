/* Text for a terminal. Nothing from a trace can move the cursor or change the colours. */
#ifndef TC_DIAGNOSTICS_WRITERS_TERMINAL_H
#define TC_DIAGNOSTICS_WRITERS_TERMINAL_H

#include "base/memory.h"

#include <stdio.h>

enum { TC_LINE_WIDTH = 100 };

/* `text` is valid UTF-8. Characters that control the terminal or the reading direction become
 * escapes such as \x1b. */
const char *tc_printable(tc_arena *arena, const char *text);

/* In characters. */
size_t tc_text_width(const char *text);

/* Writes printable text from `column` on, breaks it between words, and ends the line. */
void tc_write_wrapped(FILE *out, const char *text, size_t column, size_t indent);

#endif
