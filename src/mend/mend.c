#include "mend/mend.h"

#include "base/temporary.h"
#include "base/text.h"
#include "base/workers.h"
#include "mend/copy.h"
#include "mend/find_correction.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static tc_status cannot_write(const char *folder, int failure, tc_error *err) {
    return tc_fail(err, TC_BAD_OUTPUT, "cannot write `%s`: %s%s", folder, strerror(failure),
                   failure == ENOENT ? ". Create the folder above it first" : "");
}

static tc_status require_new(const char *folder, tc_error *err) {
    struct stat status;
    if (lstat(folder, &status) == 0)
        return tc_fail(err, TC_BAD_OUTPUT, "`%s` exists already. --mend writes only a new folder",
                       folder);
    return errno == ENOENT ? TC_OK : cannot_write(folder, errno, err);
}

static char *parent_of(const char *folder, tc_arena *arena) {
    return dirname(tc_format(arena, "%s", folder));
}

/* Beside `folder`, so that a rename can put it there. NULL on failure. */
static char *make_draft(const char *folder, tc_arena *arena) {
    char *draft = mkdtemp(tc_format(arena, "%s/.tracecheck-XXXXXX", parent_of(folder, arena)));
    if (draft) tc_temporary_add(draft);
    return draft;
}

static bool lies_within(const char *path, const char *folder, tc_arena *arena) {
    char *inner = realpath(path, NULL), *outer = realpath(folder, NULL);
    const bool is_within =
        inner && outer &&
        tc_starts_with(tc_format(arena, "%s/", inner), tc_format(arena, "%s/", outer));
    free(inner);
    free(outer);
    return is_within;
}

static tc_status check_place(const tc_archive *archive, const char *folder, tc_arena *arena,
                             tc_error *err) {
    const tc_status status = require_new(folder, err);
    if (status != TC_OK) return status;
    if (lies_within(parent_of(folder, arena), archive->stem, arena))
        return tc_fail(err, TC_BAD_OUTPUT,
                       "`%s` lies in the archive's folder `%s`, which is only read. Give --mend a "
                       "folder elsewhere",
                       folder, archive->stem);
    const char *draft = make_draft(folder, arena);
    if (!draft) return cannot_write(folder, errno, err);
    tc_temporary_remove(draft);
    return TC_OK;
}

tc_status tc_mend_prepare(const tc_trace *trace, const char *folder, tc_error *err) {
    const tc_archive *archive = &trace->archive;
    if (tc_archive_is_unfinished(archive))
        return tc_fail(err, TC_BAD_INPUT,
                       "cannot mend `%s`: the job was killed before it wrote its definitions, so "
                       "there are none to mend. The check works without --mend",
                       archive->stem);
    if (trace->definitions.guessed)
        return tc_fail(err, TC_BAD_INPUT,
                       "cannot mend: `%s` is lost or damaged, and definitions cannot be made up. "
                       "Copy it again. The check works without --mend",
                       archive->definitions_path);
    tc_entry_file file =
        tc_load_entries(archive->definitions_path, archive->anchor.definition_chunk);
    for (tc_fields entry; tc_next_entry(&file, &entry);)
        tc_require_known(entry, true, archive->definitions_path);
    TC_RELEASE(file.bytes);
    tc_arena arena = {0};
    const tc_status status = check_place(archive, folder, &arena, err);
    tc_arena_free(&arena);
    return status;
}

static const char *name_of(const tc_archive *archive) {
    const char *slash = strrchr(archive->stem, '/');
    return slash ? slash + 1 : archive->stem;
}

static void begin_copy(tc_copy *copy, const char *folder, tc_arena *arena) {
    const tc_facts *facts = copy->facts;
    const tc_definitions *definitions = &facts->trace.definitions;
    copy->draft.stem = tc_format(arena, "%s/%s", folder, name_of(copy->original));
    copy->draft.anchor_path = tc_format(arena, "%s.otf2", copy->draft.stem);
    copy->draft.definitions_path = tc_format(arena, "%s.def", copy->draft.stem);
    copy->events = TC_ARENA_NEW(arena, uint64_t, definitions->locations.count);
    copy->damage = TC_ARENA_NEW(arena, const tc_damage *, definitions->locations.count);
    for (uint32_t i = 0; i < definitions->locations.count; i++)
        tc_map_at(&copy->index_of_location, definitions->locations.items[i].id, 0, i);
    /* Snapshots hold corrected times, and places in the event files. */
    copy->keeps_snapshots =
        copy->correction.kind == TC_UNCHANGED && copy->original->anchor_damage == TC_SOUND;
    for (size_t i = 0; i < facts->damage.count; i++) {
        copy->damage[facts->damage.items[i].last.location] = &facts->damage.items[i];
        copy->keeps_snapshots &= facts->damage.items[i].was_mended;
    }
}

static int write_archive(tc_copy *copy, const tc_report *report, const char *folder) {
    int failure = mkdir(folder, 0777) || mkdir(copy->draft.stem, 0777) ? errno : 0;
    if (!failure) failure = tc_write_locations(copy);
    if (!failure) failure = tc_write_global_definitions(copy);
    if (!failure) failure = tc_write_markers(copy, report);
    return failure ? failure : tc_write_anchor(copy);
}

static tc_status publish(tc_copy *copy, const tc_report *report, const char *folder,
                         tc_arena *arena, tc_error *err) {
    const char *draft = make_draft(folder, arena);
    if (!draft) return cannot_write(folder, errno, err);
    /* A folder within the private draft gets the permissions that any new folder would. */
    const char *inner = tc_format(arena, "%s/mended", draft);
    begin_copy(copy, inner, arena);
    const int failure = write_archive(copy, report, inner);
    tc_status status = failure ? cannot_write(folder, failure, err) : require_new(folder, err);
    if (status == TC_OK && rename(inner, folder) != 0) status = cannot_write(folder, errno, err);
    tc_temporary_remove(draft);
    return status;
}

tc_status tc_mend(const tc_facts *facts, const tc_report *report, const char *folder,
                  tc_mending *mending, tc_error *err) {
    *mending = (tc_mending){0};
    tc_arena *arena = &mending->arena;
    tc_copy copy = {.facts = facts, .original = &facts->trace.archive};
    const bool is_writer = tc_worker_index() == 0;
    const bool is_rounded =
        is_writer && facts->timing.worst && tc_has_sloped_offsets(&facts->trace);
    tc_find_correction(facts, tc_reduce_one(is_rounded, TC_GREATEST), &copy.correction);
    const tc_status status = is_writer ? publish(&copy, report, folder, arena, err) : TC_OK;
    if (is_writer && status == TC_OK) {
        mending->anchor_path = tc_valid_utf8(arena, tc_format(arena, "%s%s%s.otf2", folder,
                                                              tc_ends_with(folder, "/") ? "" : "/",
                                                              name_of(copy.original)));
        tc_describe_mending(&copy, report, mending);
    }
    tc_correction_free(&copy.correction);
    tc_map_free(&copy.index_of_location);
    tc_map_free(&copy.location_in_group);
    return status;
}

void tc_mending_free(tc_mending *mending) {
    TC_RELEASE(mending->remarks);
    tc_arena_free(&mending->arena);
}
