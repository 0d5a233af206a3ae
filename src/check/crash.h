/* Says whose fault a crash was. */
#ifndef TC_CHECK_CRASH_H
#define TC_CHECK_CRASH_H

#include <stdbool.h>

bool tc_is_crash(int signal);

/* The words that follow "crashed". Call it in the handler of `signal`, since it looks at the stack.
 * Outside of one it blames no file. */
const char *tc_explain_crash(int signal);

#endif
