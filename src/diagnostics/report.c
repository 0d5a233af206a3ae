#include "diagnostics/report.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

const char *tc_verdict_name(tc_verdict verdict) {
    static const char *const names[] = {"pass", "fail", "error", "incomplete"};
    return names[verdict];
}

bool tc_fails_gate(const tc_report *report, const tc_finding *finding) {
    return report->fail_on != TC_OFF && finding->severity >= report->fail_on &&
           !finding->baselined && finding->rule->family != TC_COVERAGE;
}

const char *tc_place_phrase(tc_arena *arena, const tc_example *example) {
    const char *function = example->function;
    if (!example->file) return function ? tc_format(arena, "in `%s`", function) : NULL;
    const char *source = example->line
                             ? tc_format(arena, "%s:%" PRIu32, example->file, example->line)
                             : example->file;
    if (!function) return tc_format(arena, "at %s", source);
    if (example->is_own_line) return tc_format(arena, "at %s, in `%s`", source, function);
    return tc_format(arena, "in `%s` (%s %s)", function, example->line ? "which begins at" : "of",
                     source);
}

const char *tc_frame_phrase(tc_arena *arena, const tc_example *example, size_t index) {
    const char *name = example->call_path[index], *line = example->call_lines[index];
    return line ? tc_format(arena, "%s (%s)", name, line) : name;
}

const char *tc_own_line_phrase(tc_arena *arena, const tc_example *example) {
    if (!example->is_own_line) return NULL;
    const char *slash = strrchr(example->file, '/');
    return tc_format(arena, "%s:%" PRIu32, slash ? slash + 1 : example->file, example->line);
}

const tc_finding **tc_reading_order(const tc_report *report, tc_arena *arena) {
    const tc_finding **order = TC_ARENA_NEW(arena, const tc_finding *, report->findings.count);
    size_t next = 0;
    for (int baselined = 0; baselined < 2; baselined++)
        for (size_t i = 0; i < report->findings.count; i++)
            if (report->findings.items[i].baselined == baselined)
                order[next++] = &report->findings.items[i];
    return order;
}

void tc_report_free(tc_report *report) {
    for (size_t i = 0; i < report->findings.count; i++)
        json_decref(report->findings.items[i].details);
    TC_RELEASE(report->findings);
    TC_RELEASE(report->gone);
    tc_arena_free(&report->arena);
}
