#include "raw_folder.h"

#include "base/temporary.h"
#include "base/text.h"
#include "base/workers.h"
#include "check/check.h"
#include "mend/mend.h"
#include "recorder/convert/convert.h"
#include "recorder/log/format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool replaces_logs;

void tc_let_archive_replace_logs(void) {
    replaces_logs = true;
}

/* The ranks never compare their clocks, so the messages must show how the hosts' differ. */
static tc_status correct_clocks(const char *from, const char *into, uint32_t threads,
                                tc_error *err) {
    tc_check_settings settings = tc_default_settings();
    settings.threads = threads;
    tc_check check;
    tc_mending mending = {0};
    tc_status status = tc_check_open(from, &settings, &check, err);
    if (status == TC_OK) {
        tc_check_run(&check);
        /* With no findings there are no markers, which would speak of the uncorrected clocks. */
        status = tc_mend(&check.facts, &(tc_report){0}, into, &mending, err);
    }
    tc_mending_free(&mending);
    tc_check_free(&check);
    return status;
}

/* The anchor goes last, since the folder counts as raw until it is there. */
static tc_status replace_logs(const char *draft, const char *folder, tc_arena *arena,
                              tc_error *err) {
    static const char *const names[] = {"traces", "traces.def", "traces.otf2"};
    for (size_t i = 0; i < TC_LENGTH(names); i++)
        if (rename(tc_format(arena, "%s/%s", draft, names[i]),
                   tc_format(arena, "%s/%s", folder, names[i])))
            return tc_fail(err, TC_BAD_OUTPUT, "cannot write to `%s`: %s", folder, strerror(errno));
    tc_temporary_remove(tc_format(arena, "%s/" TC_RAW_FOLDER, folder));
    return TC_OK;
}

tc_status tc_archive_to_check(const tc_options *options, tc_arena *arena, const char **archive,
                              tc_error *err) {
    const char *folder = *archive = options->archive;
    if (!tc_is_raw_folder(folder)) return TC_OK;
    if (tc_worker_count() > 1)
        return tc_fail(err, TC_BAD_INPUT,
                       "`%s` holds raw logs. Make an archive of them: tracecheck --mend NEW %s",
                       folder, folder);
    const char *place = replaces_logs             ? folder
                        : options->scratch_folder ? options->scratch_folder
                                                  : getenv("TMPDIR");
    if (!place || !*place) place = "/tmp";
    char *draft = tc_format(arena, "%s/tracecheck-XXXXXX", place);
    if (!mkdtemp(draft))
        return tc_fail(err, TC_BAD_OUTPUT, "cannot write to `%s`: %s", place, strerror(errno));
    tc_temporary_add(draft);
    uint32_t hosts = 0;
    const char *made = draft;
    tc_status status = tc_convert(folder, draft, options->check.threads, &hosts, err);
    if (status == TC_OK && hosts > 1) {
        made = tc_format(arena, "%s/corrected", draft);
        status = correct_clocks(draft, made, options->check.threads, err);
    }
    if (status == TC_OK && replaces_logs) status = replace_logs(made, folder, arena, err);
    if (status != TC_OK || replaces_logs)
        tc_temporary_remove(draft);
    else
        *archive = made;
    return status;
}
