/* GitLab's Code Quality report. */
#include "base/text.h"
#include "diagnostics/writers/alerts.h"
#include "diagnostics/writers/formats.h"
#include "diagnostics/writers/json.h"

#include <inttypes.h>

static const char *severity_of(const tc_finding *finding) {
    static const char *const names[] = {
        [TC_NOTE] = "info", [TC_WARNING] = "minor", [TC_ERROR] = "major"};
    if (finding->rule == &tc_rule_not_checked) return "blocker";
    return names[finding->baselined ? TC_NOTE : finding->severity];
}

static json_t *issue_of(tc_arena *arena, const tc_report *report, const tc_alert *alert,
                        const char *labels) {
    const tc_finding *finding = alert->finding;
    const tc_source_line place = tc_source_line_of(arena, report, finding->first);
    /* GitLab merges the reports of all jobs, and keeps one issue for each fingerprint. */
    json_t *id =
        *labels ? json_sprintf("%s-%016" PRIx64, alert->id, tc_hash_text(TC_HASH_START, labels))
                : json_string(alert->id);
    json_t *description =
        json_sprintf("%s%s%s%s", labels, *labels ? ": " : "",
                     finding->baselined ? "(in the baseline) " : "", tc_prose_of(arena, finding));
    return json_pack("{s:s, s:s, s:s, s:o, s:s, s:o, s:{s:s, s:{s:I}}}", "type", "issue",
                     "engine_name", "tracecheck", "check_name", finding->rule->id, "description",
                     description, "severity", severity_of(finding), "fingerprint", id, "location",
                     "path", place.path, "lines", "begin", (json_int_t)place.line);
}

void tc_write_codequality(FILE *out, const tc_report *report, tc_style style) {
    (void)style;
    tc_arena arena = {0};
    size_t count;
    const tc_alert *alerts = tc_alerts_of(&arena, report, &count);
    const char *labels = tc_labels_phrase(&arena, report);
    json_t *issues = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(issues, issue_of(&arena, report, &alerts[i], labels));
    tc_dump_json(out, issues);
    tc_arena_free(&arena);
}
