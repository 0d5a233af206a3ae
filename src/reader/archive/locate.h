/* Finds the archive that the user means, or says why the path is none and what to do. */
#ifndef TC_READER_ARCHIVE_LOCATE_H
#define TC_READER_ARCHIVE_LOCATE_H

#include "base/error.h"
#include "base/memory.h"
#include "reader/format/unreadable.h"

/* An archive is STEM.otf2, STEM.def and the folder STEM. Any of them may be lost. */
tc_status tc_locate_archive(const char *path, tc_arena *arena, const char **stem, tc_error *err);

/* Refuses a file that is not an anchor, by what its first bytes show it to be. */
tc_status tc_refuse_foreign_file(const char *path, tc_error *err);

bool tc_holds_events(const char *path);

/* Whether the user lacks the permission to list or to enter the folder. */
bool tc_is_forbidden(const char *folder);

/* The files in `folder` that are named by a location id and `suffix`, by id. */
typedef struct {
    uint64_t id, bytes;
} tc_location_file;
size_t tc_list_location_files(const char *folder, const char *suffix, tc_arena *arena,
                              tc_location_file **files);

#endif
