#include "diagnostics/commands.h"

#include <stdio.h>
#include <string.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:@"

/* Quotes alone would not keep such a byte whole on its way through a report and a terminal. */
static bool needs_escape(unsigned char byte) {
    return byte < ' ' || byte > '~' || strchr("`'", byte);
}

const char *tc_shell_word(tc_arena *arena, const char *bytes) {
    if (*bytes && !bytes[strspn(bytes, PLAIN "/")]) return bytes;
    const unsigned char *at = (const unsigned char *)bytes;
    while (*at && !needs_escape(*at))
        at++;
    if (!*at) return tc_format(arena, "'%s'", bytes);
    char *word = tc_arena_alloc(arena, sizeof "$''" + 4 * strlen(bytes), 1);
    char *end = stpcpy(word, "$'");
    for (at = (const unsigned char *)bytes; *at; at++)
        end += sprintf(end, needs_escape(*at) || *at == '\\' ? "\\%03o" : "%c", *at);
    *end = '\'';
    return word;
}

/* `run-mended` for `results/run/traces`. It lies in the current folder, since the archive's may be
 * someone else's. */
static const char *folder_for_copy(tc_arena *arena, const char *stem) {
    const char *end = strrchr(stem, '/'), *start = end;
    while (start && start > stem && start[-1] != '/')
        start--;
    const bool is_fit =
        start != end && !strchr(".-", *start) && start + strspn(start, PLAIN) == end;
    return is_fit ? tc_format(arena, "%.*s-mended", (int)(end - start), start) : "mended";
}

const char *tc_with_whole_commands(tc_arena *arena, const char *advice, const tc_archive *archive) {
    static const char command[] = "tracecheck --mend DIR", option[] = "--mend DIR";
    const char *found = advice ? strstr(advice, option) : NULL;
    if (!found) return advice;
    const char *start = strstr(advice, command) ? strstr(advice, command) : found;
    const char *path = archive->anchor_path;
    if (*path == '-') path = tc_format(arena, "./%s", path);
    return tc_format(arena, "%.*s`tracecheck --mend %s %s`%s", (int)(start - advice), advice,
                     folder_for_copy(arena, archive->stem), tc_shell_word(arena, path),
                     found + strlen(option));
}
