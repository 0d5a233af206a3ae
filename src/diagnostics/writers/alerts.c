#include "diagnostics/writers/alerts.h"

#include "base/map.h"
#include "base/text.h"
#include "diagnostics/writers/terminal.h"

#include <inttypes.h>
#include <string.h>

const tc_rule tc_rule_not_checked = {
    .id = "not-checked",
    .family = TC_COVERAGE,
    .severity = TC_ERROR,
    .summary = "the archive could not be checked",
    .explanation = "tracecheck ended with exit status 2, so nothing is known about this run. The "
                   "message names the cause.",
};

/* The services compare paths as text, and a compiler may record `build/../src/a.c`. */
static const char *without_dots(tc_arena *arena, const char *path) {
    char *plain = tc_arena_alloc(arena, strlen(path) + 2, 1), *end = plain;
    if (*path == '/') *end++ = '/';
    const char *floor = end;
    for (char *rest = tc_format(arena, "%s", path); rest;) {
        const char *part = strsep(&rest, "/");
        const bool goes_up = strcmp(part, "..") == 0;
        if (goes_up && end > floor) {
            for (end--; end > floor && end[-1] != '/';)
                end--;
        } else if (*part && strcmp(part, ".") != 0) {
            end += sprintf(end, "%s/", part);
            if (goes_up) floor = end;
        }
    }
    if (end == plain) return ".";
    end[end > plain + 1 ? -1 : 0] = '\0';
    return plain;
}

tc_source_line tc_source_line_of(tc_arena *arena, const tc_report *report,
                                 const tc_example *example) {
    if (!example || !example->file) return (tc_source_line){without_dots(arena, report->path), 1};
    return (tc_source_line){without_dots(arena, example->file), TC_MAX(example->line, 1)};
}

static const tc_alert *alert_of_error(tc_arena *arena, const tc_report *report) {
    const tc_finding finding = {.rule = &tc_rule_not_checked,
                                .severity = TC_ERROR,
                                .message = report->error,
                                .count = 1,
                                .ranks = "",
                                .fingerprint = "0000000000000000"};
    tc_alert *alert = TC_ARENA_NEW(arena, tc_alert, 1);
    alert->finding = tc_arena_copy(arena, &finding, 1, sizeof finding);
    alert->id = alert->finding->fingerprint;
    return alert;
}

const tc_alert *tc_alerts_of(tc_arena *arena, const tc_report *report, size_t *count) {
    *count = report->verdict == TC_NOT_CHECKED ? 1 : report->findings.count;
    if (report->verdict == TC_NOT_CHECKED) return alert_of_error(arena, report);
    tc_alert *alerts = TC_ARENA_NEW(arena, tc_alert, *count);
    tc_map uses = {0};
    const tc_finding **order = tc_reading_order(report, arena);
    for (size_t i = 0; i < *count; i++) {
        alerts[i].finding = order[i];
        const char *fingerprint = alerts[i].finding->fingerprint;
        const uint32_t use = ++*tc_map_at(&uses, tc_hash_text(TC_HASH_START, fingerprint), 0, 0);
        alerts[i].id = use == 1 ? fingerprint : tc_format(arena, "%s-%" PRIu32, fingerprint, use);
    }
    tc_map_free(&uses);
    return alerts;
}

const char *tc_prose_of(tc_arena *arena, const tc_finding *finding) {
    const char *text = finding->message;
    const tc_example *first = finding->first;
    if (first && first->line && !first->is_own_line)
        text = tc_format(
            arena, "%s. The line shown is where `%s` begins: the trace does not have the call's",
            text, first->function);
    if (finding->unnamed) text = tc_format(arena, "%s. Note: %s", text, finding->unnamed);
    if (finding->note) text = tc_format(arena, "%s. Note: %s", text, finding->note);
    if (finding->help) text = tc_format(arena, "%s. Help: %s", text, finding->help);
    return tc_printable(arena, text);
}

const char *tc_step_phrase(tc_arena *arena, const tc_example *step) {
    const char *who = step->rank == TC_ABSENT
                          ? tc_format(arena, "location %" PRIu64, step->location)
                          : tc_format(arena, "rank %" PRId64, step->rank);
    const char *text =
        tc_format(arena, "%s, event %" PRIu64 ": %s", who, step->source.number, step->action);
    if (step->file) text = tc_format(arena, "%s %s", text, tc_place_phrase(arena, step));
    return tc_printable(arena, step->label ? tc_format(arena, "%s (%s)", text, step->label) : text);
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const tc_label *)a)->key, ((const tc_label *)b)->key);
}

tc_label *tc_sorted_labels(tc_arena *arena, const tc_report *report) {
    tc_label *labels = tc_arena_copy(arena, report->labels, report->label_count, sizeof *labels);
    tc_sort(labels, report->label_count, sizeof *labels, by_key);
    return labels;
}

const char *tc_labels_phrase(tc_arena *arena, const tc_report *report) {
    const tc_label *labels = tc_sorted_labels(arena, report);
    const char *text = "";
    for (size_t i = 0; i < report->label_count; i++)
        text = tc_format(arena, "%s%s%s=%s", text, i ? "," : "", labels[i].key, labels[i].value);
    return tc_printable(arena, text);
}
