/* The commands that findings suggest, so that each can be pasted into a shell. */
#ifndef TC_DIAGNOSTICS_COMMANDS_H
#define TC_DIAGNOSTICS_COMMANDS_H

#include "reader/archive/archive.h"

/* Any bytes as one word of a shell command. The word is printable, and has no backquote. */
const char *tc_shell_word(tc_arena *arena, const char *bytes);

/* A rule's advice, in which `--mend DIR` has become the whole command, in backquotes. */
const char *tc_with_whole_commands(tc_arena *arena, const char *advice, const tc_archive *archive);

#endif
