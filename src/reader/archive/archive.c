#include "reader/archive/archive.h"

#include "base/temporary.h"
#include "base/text.h"
#include "reader/format/library.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void tc_location_path(const tc_archive *archive, uint64_t location, tc_file_kind kind,
                      char path[TC_PATH_SIZE]) {
    snprintf(path, TC_PATH_SIZE, "%s/%" PRIu64 ".%s", archive->stem, location,
             kind == TC_EVENT_FILE ? "evt" : "def");
}

static tc_status check_anchor(tc_archive *archive, bool *is_anchor, tc_error *err) {
    struct stat status;
    archive->anchor_damage = TC_MISSING;
    if (stat(archive->anchor_path, &status) != 0 || !S_ISREG(status.st_mode)) return TC_OK;
    FILE *file = fopen(archive->anchor_path, "rb");
    if (!file) return tc_refuse_unreadable(archive->anchor_path, errno, err);
    archive->anchor_bytes = (uint64_t)status.st_size;
    size_t size = (size_t)TC_MIN(archive->anchor_bytes, TC_LARGEST_CHUNK);
    uint8_t *bytes = TC_ARENA_NEW(&archive->arena, uint8_t, size);
    size = fread(bytes, 1, size, file);
    fclose(file);
    *is_anchor = tc_looks_like_anchor(bytes, size);
    archive->anchor_damage = tc_parse_anchor(bytes, size, &archive->anchor);
    if (archive->anchor_damage != TC_SOUND) return TC_OK;

    const bool compressed = archive->anchor.compression != OTF2_COMPRESSION_NONE;
    if (compressed || archive->anchor.substrate == OTF2_SUBSTRATE_SION)
        return tc_fail(err, TC_BAD_INPUT,
                       "`%s` is a %s archive, which tracecheck cannot read. Record again with "
                       "plain files%s",
                       archive->anchor_path, compressed ? "compressed" : "SION",
                       compressed ? ", with the recorder's compression off"
                                  : " (Score-P: SCOREP_TRACING_USE_SION=false)");
    OTF2_Reader *reader = tc_library_open(archive->anchor_path);
    if (reader) {
        OTF2_Reader_Close(reader);
        return TC_OK;
    }
    tc_library_blame_machine(archive->anchor_path);
    if (archive->anchor.version[0] > OTF2_VERSION_MAJOR)
        return tc_fail(err, TC_BAD_INPUT,
                       "`%s` was written by OTF2 %d, which OTF2 " OTF2_VERSION
                       " cannot read. Build tracecheck with a newer OTF2",
                       archive->anchor_path, archive->anchor.version[0]);
    archive->anchor_damage = TC_CORRUPT;
    return TC_OK;
}

/* The largest file is the likeliest to show where a second chunk begins. */
static size_t infer_chunk_size(tc_archive *archive, tc_file_kind kind) {
    tc_location_file *files;
    const size_t count = tc_list_location_files(
        archive->stem, kind == TC_EVENT_FILE ? ".evt" : ".def", &archive->arena, &files);
    char path[TC_PATH_SIZE] = "";
    struct stat status;
    uint64_t largest = 0;
    if (kind == TC_DEFINITION_FILE && stat(archive->definitions_path, &status) == 0) {
        snprintf(path, sizeof path, "%s", archive->definitions_path);
        largest = (uint64_t)status.st_size;
    }
    for (size_t i = 0; i < count; i++)
        if (files[i].bytes > largest) {
            largest = files[i].bytes;
            tc_location_path(archive, files[i].id, kind, path);
        }
    return tc_infer_chunk_size(path, kind);
}

static bool link_to(const char *target, const char *link) {
    char *real = realpath(target, NULL);
    const bool linked = real && symlink(real, link) == 0;
    free(real);
    return linked;
}

/* libotf2 opens nothing without an anchor, and the archive is only to be read. So the stand-in
 * lives in a temporary folder, with links to the real files. */
static tc_status make_stand_in(tc_archive *archive, tc_error *err) {
    tc_arena *arena = &archive->arena;
    const bool is_scorep = access(tc_format(arena, "%s/../scorep.cfg", archive->stem), F_OK) == 0;
    archive->anchor = (tc_anchor){.event_chunk = infer_chunk_size(archive, TC_EVENT_FILE),
                                  .definition_chunk = infer_chunk_size(archive, TC_DEFINITION_FILE),
                                  .creator = is_scorep ? "Score-P" : ""};
    const char *chosen = getenv("TMPDIR"), *parent = chosen && *chosen ? chosen : "/tmp";
    archive->stand_in_folder = mkdtemp(tc_format(arena, "%s/tracecheck-XXXXXX", parent));
    const char *folder = archive->stand_in_folder;
    if (folder) {
        tc_temporary_add(folder);
        archive->readable_anchor = tc_format(arena, "%s/traces.otf2", folder);
        link_to(archive->definitions_path, tc_format(arena, "%s/traces.def", folder));
        if (link_to(archive->stem, tc_format(arena, "%s/traces", folder)) &&
            tc_write_stand_in_anchor(archive->readable_anchor, &archive->anchor) == 0)
            return TC_OK;
    }
    return tc_fail(err, TC_BAD_INPUT,
                   "`%s` has no usable anchor file, and a stand-in cannot be written in `%s`: %s. "
                   "Set TMPDIR to a writable folder",
                   archive->stem, parent, strerror(errno));
}

static tc_status check_definitions(tc_archive *archive, tc_error *err) {
    tc_bytes buffer = {0};
    tc_framing framing;
    const int failure = tc_walk_file(archive->definitions_path, TC_DEFINITION_FILE,
                                     archive->anchor.definition_chunk, &buffer, &framing);
    TC_RELEASE(buffer);
    if (failure) return tc_refuse_unreadable(archive->definitions_path, failure, err);
    /* Unlike events, definitions are not numbered in their chunks, so only the anchor shows that
     * garbage or zeros swallowed some. A count that the file could never hold is itself wrong. */
    const uint64_t promised = archive->anchor.definition_count;
    if (framing.damage == TC_SOUND && framing.records < promised &&
        promised < framing.file_bytes / 2)
        framing = (tc_framing){.damage = TC_CORRUPT, .file_bytes = framing.file_bytes};
    archive->definitions_damage = framing.damage;
    archive->definitions_bytes = framing.file_bytes;
    archive->definition_count = framing.records;
    archive->whole_definitions_bytes = framing.whole_bytes;
    return TC_OK;
}

static tc_status refuse_without_events(const tc_archive *archive, bool is_anchor, tc_error *err) {
    if (archive->anchor_damage != TC_SOUND && archive->anchor_damage != TC_MISSING && !is_anchor)
        return tc_refuse_foreign_file(archive->anchor_path, err);
    return tc_fail(err, TC_BAD_INPUT,
                   "`%s` has no event files: `%s` is missing or empty. An archive is three things "
                   "that must be copied together: that folder, `%s` and `%s`",
                   archive->anchor_path, archive->stem, archive->anchor_path,
                   archive->definitions_path);
}

tc_status tc_archive_open(const char *path, tc_archive *archive, tc_error *err) {
    *archive = (tc_archive){0};
    tc_library_prepare();
    tc_status status = tc_locate_archive(path, &archive->arena, &archive->stem, err);
    if (status != TC_OK) return status;
    archive->anchor_path = tc_format(&archive->arena, "%s.otf2", archive->stem);
    archive->definitions_path = tc_format(&archive->arena, "%s.def", archive->stem);
    archive->readable_anchor = archive->anchor_path;

    bool is_anchor = false;
    status = check_anchor(archive, &is_anchor, err);
    if (status != TC_OK) return status;
    if (tc_is_forbidden(archive->stem)) return tc_refuse_unreadable(archive->stem, EACCES, err);
    if (!tc_holds_events(archive->stem)) return refuse_without_events(archive, is_anchor, err);
    if (archive->anchor_damage != TC_SOUND) status = make_stand_in(archive, err);
    return status == TC_OK ? check_definitions(archive, err) : status;
}

void tc_archive_close(tc_archive *archive) {
    if (archive->stand_in_folder) tc_temporary_remove(archive->stand_in_folder);
    tc_arena_free(&archive->arena);
    *archive = (tc_archive){0};
}
