/* Reads, writes and copies whole files. A function that writes returns 0 or an errno, and never
 * replaces a file. A file that is there and cannot be read abandons the run, as it does in the
 * check. */
#ifndef TC_READER_FORMAT_FILES_H
#define TC_READER_FORMAT_FILES_H

#include "reader/format/framing.h"

/* False if there is no regular file. */
bool tc_load_file(const char *path, tc_bytes *bytes);
int tc_save_file(const char *path, const tc_bytes *bytes);

/* The two files share their blocks where the file system can. Does nothing without `from`. */
int tc_copy_file(const char *from, const char *to);

/* Copies the first `events` events, which are whole, and ends the file there. */
int tc_copy_events(const char *from, const char *to, size_t chunk_size, uint64_t events);

#endif
