/* A file with no name, mapped into memory. It vanishes when it is unmapped, or however the process
 * ends. */
#ifndef TC_BASE_SCRATCH_FILE_H
#define TC_BASE_SCRATCH_FILE_H

#include "base/error.h"

#include <stddef.h>

/* Zeroed, and with its room on the disk set aside. NULL on failure. Without a `folder` it takes
 * TMPDIR, or /var/tmp where TMPDIR is itself in memory. */
void *tc_map_scratch_file(const char *folder, size_t size, tc_error *err);

#endif
