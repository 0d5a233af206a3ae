#include "reader/archive/locate.h"

#include "base/array.h"
#include "base/text.h"
#include "reader/format/anchor.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef TC_ARRAY(char *) names;

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

static char *without_suffix(tc_arena *arena, const char *path, const char *suffix) {
    return tc_format(arena, "%.*s", (int)(strlen(path) - strlen(suffix)), path);
}

static bool parse_location_file(const char *name, const char *suffix, uint64_t *id) {
    char *end;
    errno = 0;
    *id = strtoull(name, &end, 10);
    const bool plain = (*name >= '1' && *name <= '9') || (*name == '0' && end == name + 1);
    return plain && !errno && *id != UINT64_MAX && strcmp(end, suffix) == 0;
}

static int by_id(const void *a, const void *b) {
    return TC_COMPARE(((const tc_location_file *)a)->id, ((const tc_location_file *)b)->id);
}

size_t tc_list_location_files(const char *folder, const char *suffix, tc_arena *arena,
                              tc_location_file **files) {
    TC_ARRAY(tc_location_file) found = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        uint64_t id;
        struct stat status;
        if (parse_location_file(entry->d_name, suffix, &id) &&
            fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            TC_PUSH(found, (tc_location_file){id, (uint64_t)status.st_size});
    }
    if (listing) closedir(listing);
    TC_SORT(found, by_id);
    *files = tc_arena_copy(arena, found.items, found.count, sizeof *found.items);
    tc_free(found.items);
    return found.count;
}

static bool holds_file_ending(const char *folder, const char *suffix) {
    bool found = false;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));)
        found = tc_ends_with(entry->d_name, suffix);
    if (listing) closedir(listing);
    return found;
}

bool tc_is_forbidden(const char *folder) {
    return access(folder, R_OK | X_OK) != 0 && errno == EACCES;
}

static tc_status refuse_profile(const char *path, tc_error *err) {
    return tc_fail(err, TC_BAD_INPUT,
                   "`%s` is a Score-P profile, which holds no messages. Run the program again with "
                   "SCOREP_ENABLE_TRACING=true",
                   path);
}

static const char *unpack_command(const uint8_t *bytes, size_t size) {
    static const struct {
        size_t at;
        const char *magic, *command;
    } packings[] = {{0, "\x1f\x8b", "tar xf"},    {0, "BZh", "tar xf"},
                    {0, "\xfd\x37zXZ", "tar xf"}, {0, "\x28\xb5\x2f\xfd", "tar xf"},
                    {257, "ustar", "tar xf"},     {0, "PK\x03\x04", "unzip"},
                    {0, "7z\xbc\xaf", "7z x"}};
    for (size_t i = 0; i < TC_LENGTH(packings); i++) {
        const size_t length = strlen(packings[i].magic);
        if (size >= packings[i].at + length &&
            memcmp(bytes + packings[i].at, packings[i].magic, length) == 0)
            return packings[i].command;
    }
    return NULL;
}

tc_status tc_refuse_foreign_file(const char *path, tc_error *err) {
    if (tc_ends_with(path, ".cubex")) return refuse_profile(path, err);
    if (tc_ends_with(path, ".otf"))
        return tc_fail(err, TC_BAD_INPUT,
                       "`%s` is an OTF 1 trace, and tracecheck reads OTF2. Record the program "
                       "again with Score-P or another OTF2 recorder",
                       path);
    FILE *file = fopen(path, "rb");
    if (!file) return tc_refuse_unreadable(path, errno, err);
    uint8_t bytes[512];
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    const char *command = unpack_command(bytes, size);
    if (command)
        return tc_fail(err, TC_BAD_INPUT,
                       "`%s` is packed. Unpack it (%s), then give the *.otf2 file or its folder",
                       path, command);
    if (tc_looks_like_anchor(bytes, size))
        return tc_fail(err, TC_BAD_INPUT,
                       "`%s` is an OTF2 anchor file that was renamed. Name it NAME.otf2 again, "
                       "beside NAME.def and the folder NAME",
                       path);
    return tc_fail(err, TC_BAD_INPUT,
                   "`%s` is %s. Give the *.otf2 file that the recorder wrote, or its folder", path,
                   size ? "not an OTF2 anchor file" : "empty");
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static tc_status refuse_several(const char *folder, const names *paths, tc_arena *arena,
                                tc_error *err) {
    enum { SHOWN = 5 };
    const char *list = tc_format(arena, "`%s`", paths->items[0]);
    for (size_t i = 1; i < TC_MIN(paths->count, SHOWN); i++)
        list = tc_format(arena, "%s, `%s`", list, paths->items[i]);
    return tc_fail(err, TC_BAD_INPUT, "`%s` holds %zu archives. Give one of them: %s%s", folder,
                   paths->count, list, paths->count > SHOWN ? ", ..." : "");
}

/* Score-P writes its settings to scorep.cfg as it starts, so they outlast a killed job. */
static bool had_tracing_on(const char *settings_path) {
    FILE *file = fopen(settings_path, "r");
    char line[256];
    bool is_on = false;
    while (file && !is_on && fgets(line, sizeof line, file))
        is_on = tc_starts_with(line, "SCOREP_ENABLE_TRACING=true");
    if (file) fclose(file);
    return is_on;
}

/* Refuses a folder that a recorder made and wrote no trace to. TC_OK for any other path. */
static tc_status refuse_empty_run(const char *folder, tc_arena *arena, tc_error *err) {
    const char *settings = tc_format(arena, "%s/scorep.cfg", folder);
    if (had_tracing_on(settings))
        return tc_fail(
            err, TC_BAD_INPUT,
            "`%s` has no events, although tracing was on. Score-P keeps them in memory until its "
            "buffer is full or the program ends, so a job that hangs, aborts or is killed loses "
            "them. With a smaller SCOREP_TOTAL_MEMORY it writes them sooner",
            folder);
    if (holds_file_ending(folder, ".cubex")) return refuse_profile(folder, err);
    if (exists(settings))
        return tc_fail(err, TC_BAD_INPUT,
                       "`%s` is from a Score-P run with tracing off. Run the program again with "
                       "SCOREP_ENABLE_TRACING=true",
                       folder);
    if (tc_ends_with(folder, "eztrace_log") ||
        is_folder(tc_format(arena, "%s/eztrace_log", folder)))
        return tc_fail(err, TC_BAD_INPUT,
                       "`%s` has no events. EZTrace writes none for a run that hangs, aborts or is "
                       "killed. Record again with EZTRACE_SIGNAL_HANDLER=1, and end a hung run "
                       "with a signal to the ranks themselves",
                       folder);
    return TC_OK;
}

static tc_status refuse_folder(const char *folder, const names *entries, tc_arena *arena,
                               tc_error *err) {
    static const char *const foreign[] = {".otf", ".gz",  ".tgz", ".tar",
                                          ".xz",  ".bz2", ".zst", ".zip"};
    for (size_t i = 0; i < entries->count; i++) {
        const char *entry = entries->items[i];
        if (is_folder(entry) && tc_is_forbidden(entry))
            return tc_refuse_unreadable(entry, EACCES, err);
        if (is_folder(entry) && holds_file_ending(entry, ".sion"))
            return tc_fail(err, TC_BAD_INPUT,
                           "`%s` holds SION files, which tracecheck cannot read. Record again with "
                           "SCOREP_TRACING_USE_SION=false",
                           entry);
        for (size_t k = 0; k < TC_LENGTH(foreign); k++)
            if (tc_ends_with(entry, foreign[k])) return tc_refuse_foreign_file(entry, err);
    }
    tc_status status = refuse_empty_run(folder, arena, err);
    for (size_t i = 0; i < entries->count && status == TC_OK; i++)
        status = refuse_empty_run(entries->items[i], arena, err);
    if (status == TC_OK && tc_ends_with(folder, "/traces"))
        status = refuse_empty_run(without_suffix(arena, folder, "/traces"), arena, err);
    if (status != TC_OK) return status;
    return tc_fail(err, TC_BAD_INPUT,
                   "`%s` holds no OTF2 archive: no *.otf2 file, and no folder of *.evt files. If "
                   "the recorder wrote this folder, the run ended before any event was written",
                   folder);
}

static tc_status list_folder(const char *folder, tc_arena *arena, names *entries, tc_error *err) {
    DIR *listing = tc_is_forbidden(folder) ? NULL : opendir(folder);
    if (!listing) return tc_refuse_unreadable(folder, errno, err);
    /* Hidden names include the `._traces.otf2` that macOS leaves in copies. */
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            TC_PUSH(*entries, tc_format(arena, "%s/%s", folder, entry->d_name));
    closedir(listing);
    TC_SORT(*entries, by_name);
    return TC_OK;
}

static bool is_anchor_name(const char *path) {
    return tc_ends_with(path, ".otf2") && !is_folder(path);
}

bool tc_holds_events(const char *path) {
    return holds_file_ending(path, ".evt");
}

static bool holds_anchor(const char *path) {
    return holds_file_ending(path, ".otf2");
}

/* Whether it holds an anchor, or the folder of event files that a killed job leaves. */
static bool holds_archive(const char *path) {
    tc_arena arena = {0};
    bool found = holds_anchor(path);
    DIR *listing = opendir(path);
    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));)
        found = entry->d_name[0] != '.' &&
                tc_holds_events(tc_format(&arena, "%s/%s", path, entry->d_name));
    if (listing) closedir(listing);
    tc_arena_free(&arena);
    return found;
}

/* A folder given as `.` has no name to which `.otf2` could be added. */
static const char *named(const char *folder, tc_arena *arena) {
    char *real = tc_ends_with(folder, ".") ? realpath(folder, NULL) : NULL;
    if (real) folder = tc_format(arena, "%s", real);
    free(real);
    return folder;
}

static tc_status locate_in_folder(const char *folder, tc_arena *arena, const char **stem,
                                  tc_error *err) {
    static bool (*const signs[])(const char *) = {is_anchor_name, tc_holds_events, holds_archive};
    names entries = {0}, found = {0};
    tc_status status = list_folder(folder, arena, &entries, err);
    if (status != TC_OK) goto done;
    if (!holds_anchor(folder) && tc_holds_events(folder)) {
        *stem = named(folder, arena);
        goto done;
    }
    for (size_t sign = 0; sign < TC_LENGTH(signs) && !found.count; sign++)
        for (size_t i = 0; i < entries.count; i++)
            if (signs[sign](entries.items[i])) TC_PUSH(found, entries.items[i]);
    if (found.count == 1)
        status = tc_locate_archive(found.items[0], arena, stem, err);
    else if (found.count)
        status = refuse_several(folder, &found, arena, err);
    else
        status = refuse_folder(folder, &entries, arena, err);
done:
    TC_RELEASE(entries);
    TC_RELEASE(found);
    return status;
}

/* A link to an anchor has the archive's other files beside its target. */
static const char *stem_of_anchor(const char *path, tc_arena *arena) {
    const char *stem = without_suffix(arena, path, ".otf2");
    char *real = is_folder(stem) ? NULL : realpath(path, NULL);
    if (real && tc_ends_with(real, ".otf2") && is_folder(without_suffix(arena, real, ".otf2")))
        stem = without_suffix(arena, real, ".otf2");
    free(real);
    return stem;
}

tc_status tc_locate_archive(const char *path, tc_arena *arena, const char **stem, tc_error *err) {
    while (strlen(path) > 1 && tc_ends_with(path, "/"))
        path = without_suffix(arena, path, "/");
    struct stat status;
    if (stat(path, &status) != 0) {
        const int failure = errno;
        /* A script names the anchor that a killed job never wrote. */
        if (failure != ENOENT || !tc_ends_with(path, ".otf2"))
            return tc_refuse_unreadable(path, failure, err);
        *stem = without_suffix(arena, path, ".otf2");
        if (tc_holds_events(*stem) || tc_is_forbidden(*stem)) return TC_OK;
        const char *slash = strrchr(path, '/');
        const char *folder = slash ? without_suffix(arena, path, slash) : ".";
        /* Beside another archive, the name is more likely mistyped. */
        const tc_status refusal =
            holds_archive(folder) ? TC_OK : refuse_empty_run(folder, arena, err);
        return refusal != TC_OK ? refusal : tc_refuse_unreadable(path, failure, err);
    }
    if (S_ISDIR(status.st_mode)) return locate_in_folder(path, arena, stem, err);
    if (!S_ISREG(status.st_mode))
        return tc_fail(err, TC_BAD_INPUT,
                       "`%s` is a pipe or device, but an archive is many files. Give the *.otf2 "
                       "file or its folder",
                       path);
    if (tc_ends_with(path, ".otf2")) {
        *stem = stem_of_anchor(path, arena);
        return TC_OK;
    }
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    uint64_t id;
    if (parse_location_file(name, ".evt", &id) || parse_location_file(name, ".def", &id)) {
        *stem = named(slash ? without_suffix(arena, path, slash) : ".", arena);
        return TC_OK;
    }
    if (tc_ends_with(path, ".def")) {
        *stem = without_suffix(arena, path, ".def");
        if (is_folder(*stem) || exists(tc_format(arena, "%s.otf2", *stem))) return TC_OK;
    }
    return tc_refuse_foreign_file(path, err);
}
