/* An archive's files: which of them are there and whole, and how libotf2 can open them. */
#ifndef TC_READER_ARCHIVE_ARCHIVE_H
#define TC_READER_ARCHIVE_ARCHIVE_H

#include "base/text.h"
#include "reader/archive/locate.h"
#include "reader/format/anchor.h"

enum { TC_PATH_SIZE = 4200 };

typedef struct {
    const char *stem; /* The files are STEM.otf2, STEM.def and those in the folder STEM. */
    const char *anchor_path, *definitions_path;
    const char *readable_anchor; /* What libotf2 opens: the anchor, or a stand-in for it. */
    const char *stand_in_folder;
    tc_anchor anchor; /* When it is damaged, the chunk sizes and the creator are inferred. */
    tc_damage_cause anchor_damage, definitions_damage;
    uint64_t anchor_bytes, definitions_bytes, whole_definitions_bytes;
    uint64_t definition_count;
    tc_arena arena;
} tc_archive;

/* Fails when nothing can be salvaged. Close `*archive` in either case. */
tc_status tc_archive_open(const char *path, tc_archive *archive, tc_error *err);
void tc_archive_close(tc_archive *archive);

void tc_location_path(const tc_archive *archive, uint64_t location, tc_file_kind kind,
                      char path[TC_PATH_SIZE]);

static inline bool tc_archive_is_from_scorep(const tc_archive *archive) {
    return tc_starts_with(archive->anchor.creator, "Score-P");
}

/* Whether the archive is what a killed job leaves: event files and nothing else. */
static inline bool tc_archive_is_unfinished(const tc_archive *archive) {
    return archive->anchor_damage == TC_MISSING && archive->definitions_damage == TC_MISSING;
}

#endif
