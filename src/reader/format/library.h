/* libotf2's handles and errors. Its own messages never reach the user. */
#ifndef TC_READER_FORMAT_LIBRARY_H
#define TC_READER_FORMAT_LIBRARY_H

#include <otf2/otf2.h>

/* Silences the library. Call once, before any other thread uses it. */
void tc_library_prepare(void);

/* Gives the memory of the library's buffers back to the system, once reading is done. */
void tc_library_trim(void);

/* NULL on failure. A reader belongs to one thread: a shared one crashes, even with locks. */
OTF2_Reader *tc_library_open(const char *anchor_path);

/* Abandons the run if this thread's failure lies with the machine, and not with the file. */
void tc_library_blame_machine(const char *path);

#endif
