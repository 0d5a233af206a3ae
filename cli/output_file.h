/* A file to write. A regular file appears whole or not at all. A pipe or device is written in
 * place, never replaced. */
#ifndef TC_CLI_OUTPUT_FILE_H
#define TC_CLI_OUTPUT_FILE_H

#include "base/error.h"
#include "base/memory.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *path;
    const char *draft, *target; /* NULL where it is written in place. */
    tc_arena arena;
} tc_output_file;

bool tc_is_written_in_place(const char *path);
bool tc_is_same_file(const char *path, const char *other);

/* On failure there is nothing to close. */
tc_status tc_output_open(const char *path, tc_output_file *file, tc_error *err);

/* Fails if anything written was lost. */
tc_status tc_output_close(tc_output_file *file, tc_error *err);

/* Removes a regular file, or else empties it. That works on a full disk too. */
void tc_output_discard(const char *path);

tc_status tc_flush_standard_output(tc_error *err);

/* Discards what is written to standard error, until it is restored or an output is opened. */
void tc_mute_standard_error(void);
void tc_restore_standard_error(void);

#endif
