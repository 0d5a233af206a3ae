/* SARIF 2.1.0, within the subset and the limits of GitHub's code scanning. */
#include "diagnostics/wording.h"
#include "diagnostics/writers/alerts.h"
#include "diagnostics/writers/formats.h"
#include "diagnostics/writers/json.h"

#include <ctype.h>
#include <string.h>

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/* Code scanning refuses a log with more results, and shows no more locations of one. */
enum { MOST_RESULTS = 25000, MOST_LOCATIONS = 100 };

/* Braces would be placeholders. Brackets are text, unless "](" makes a link of them. */
static const char *escaped(tc_arena *arena, const char *text) {
    const bool has_link = strstr(text, "](");
    char *result = tc_arena_alloc(arena, 2 * strlen(text) + 1, 1), *end = result;
    for (; *text; text++) {
        if (strchr("{}", *text)) *end++ = *text;
        if (has_link && strchr("[]\\", *text)) *end++ = '\\';
        *end++ = *text;
    }
    return result;
}

static json_t *message_of(tc_arena *arena, const char *text) {
    return json_pack("{s:s}", "text", escaped(arena, text));
}

static const char *uri_of(tc_arena *arena, const char *path) {
    char *uri = tc_arena_alloc(arena, sizeof "file://" + 3 * strlen(path), 1);
    char *end = stpcpy(uri, *path == '/' ? "file://" : "");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        end += sprintf(end, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    return uri;
}

static json_t *descriptor_of(tc_arena *arena, const tc_rule *rule) {
    const char *help = "";
    for (char *rest = tc_format(arena, "%s", rule->explanation); rest;)
        help = tc_format(arena, "%s%s%s", help, *help ? "\n\n" : "", strsep(&rest, "\n"));
    help = escaped(arena, help);
    const char *opening =
        tc_format(arena, "%.*s", (int)strcspn(rule->explanation, "\n"), rule->explanation);
    return json_pack("{s:s, s:o, s:o, s:{s:s, s:s}, s:{s:s}, s:{s:[s, s]}}", "id", rule->id,
                     "shortDescription", message_of(arena, rule->summary), "fullDescription",
                     message_of(arena, opening), "help", "text", help, "markdown", help,
                     "defaultConfiguration", "level", tc_severity_name(rule->severity),
                     "properties", "tags", "mpi", tc_family_name(rule->family));
}

static json_t *tool_of(tc_arena *arena, const tc_report *report) {
    json_t *rules = json_array();
    for (size_t r = 0; r < tc_rule_count; r++)
        json_array_append_new(rules, descriptor_of(arena, tc_rules[r]));
    if (report->verdict == TC_NOT_CHECKED)
        json_array_append_new(rules, descriptor_of(arena, &tc_rule_not_checked));
    return json_pack("{s:{s:s, s:s, s:s, s:o}}", "driver", "name", "tracecheck", "version",
                     TC_VERSION, "semanticVersion", TC_VERSION, "rules", rules);
}

static json_t *location_of(tc_arena *arena, const tc_report *report, const tc_example *example) {
    const tc_source_line place = tc_source_line_of(arena, report, example);
    json_t *function =
        example && example->function
            ? json_pack("[{s:s, s:s}]", "name", example->function, "kind", "function")
            : NULL;
    return json_pack("{s:{s:{s:s}, s:{s:I}}, s:o*}", "physicalLocation", "artifactLocation", "uri",
                     uri_of(arena, place.path), "region", "startLine", (json_int_t)place.line,
                     "logicalLocations", function);
}

static json_t *steps_of(tc_arena *arena, const tc_report *report, const tc_finding *finding) {
    json_t *steps = json_array();
    for (size_t i = 0; i < TC_MIN(finding->step_count, MOST_LOCATIONS); i++) {
        const tc_example *step = &finding->steps[i];
        json_t *location = location_of(arena, report, step);
        json_object_set_new(location, "id", tc_json_count(i + 1));
        json_object_set_new(location, "message", message_of(arena, tc_step_phrase(arena, step)));
        json_array_append_new(steps, location);
    }
    return steps;
}

static json_t *result_of(tc_arena *arena, const tc_report *report, const tc_alert *alert) {
    const tc_finding *finding = alert->finding;
    const char *state = !report->baseline_path ? NULL : finding->baselined ? "unchanged" : "new";
    /* Code scanning reads only primaryLocationLineHash. Left to itself it hashes the source line,
     * which all findings of one function share. */
    json_t *fingerprints = json_pack("{s:s, s:s}", "tracecheck/v1", finding->fingerprint,
                                     "primaryLocationLineHash", alert->id);
    json_t *properties =
        json_pack("{s:o, s:s, s:s?, s:s?, s:s?, s:s?}", "count", tc_json_count(finding->count),
                  "ranks", finding->ranks, "cause", finding->cause, "blame",
                  tc_blame_name(finding->blame), "communicator", finding->communicator, "line_of",
                  finding->first ? tc_line_of(finding->first) : NULL);
    return json_pack("{s:s, s:o, s:s, s:o, s:[o], s:o, s:o, s:s*, s:o}", "ruleId",
                     finding->rule->id, "ruleIndex", tc_json_count(tc_rule_index(finding->rule)),
                     "level", tc_severity_name(finding->severity), "message",
                     message_of(arena, tc_prose_of(arena, finding)), "locations",
                     location_of(arena, report, finding->first), "relatedLocations",
                     steps_of(arena, report, finding), "partialFingerprints", fingerprints,
                     "baselineState", state, "properties", properties);
}

static void notify(tc_arena *arena, json_t *notifications, tc_severity level, const char *text) {
    json_array_append_new(notifications, json_pack("{s:s, s:o}", "level", tc_severity_name(level),
                                                   "message", message_of(arena, text)));
}

static json_t *invocation_of(tc_arena *arena, const tc_report *report) {
    json_t *notifications = json_array();
    if (report->verdict == TC_NOT_CHECKED) notify(arena, notifications, TC_ERROR, report->error);
    if (report->incomplete_rules)
        notify(arena, notifications, TC_WARNING,
               tc_format(arena, "not everything could be checked: %s",
                         tc_rules_phrase(arena, report->incomplete_rules)));
    if (report->disabled_rules)
        notify(arena, notifications, TC_NOTE,
               tc_format(arena, "turned off with --rule: %s",
                         tc_rules_phrase(arena, report->disabled_rules)));
    if (report->not_applicable_rules)
        notify(arena, notifications, TC_NOTE,
               tc_format(arena, TC_NOT_APPLICABLE ": %s",
                         tc_rules_phrase(arena, report->not_applicable_rules)));
    if (report->findings.count > MOST_RESULTS)
        notify(arena, notifications, TC_WARNING,
               tc_format(arena, "this log has %s of %s findings. The JSON report has all",
                         tc_grouped(arena, MOST_RESULTS),
                         tc_grouped(arena, report->findings.count)));
    /* Code scanning refuses a log of a failed execution, on purpose: it would otherwise close every
     * open alert as fixed. */
    return json_pack("{s:b, s:i, s:o}", "executionSuccessful", report->verdict != TC_NOT_CHECKED,
                     "exitCode", report->exit_status, "toolExecutionNotifications", notifications);
}

/* Findings that are gone are listed here, and are not results: code scanning ignores the state
 * `absent`, and would keep their alerts open. */
static json_t *properties_of(const tc_report *report) {
    tc_report overview = *report;
    overview.findings.count = 0;
    overview.per_rank = false;
    json_t *properties = tc_json_of_report(&overview);
    json_object_del(properties, "findings");
    json_object_del(properties, "tool");
    return properties;
}

void tc_write_sarif(FILE *out, const tc_report *report, tc_style style) {
    (void)style;
    tc_arena arena = {0};
    size_t count;
    const tc_alert *alerts = tc_alerts_of(&arena, report, &count);
    json_t *results = json_array();
    for (size_t i = 0; i < TC_MIN(count, MOST_RESULTS); i++)
        json_array_append_new(results, result_of(&arena, report, &alerts[i]));
    /* What precedes the last slash is the category, which keeps the uploads of tests apart. */
    json_t *automation = report->label_count ? json_pack("{s:s++}", "id", "tracecheck/",
                                                         tc_labels_phrase(&arena, report), "/")
                                             : NULL;
    tc_dump_json(out, json_pack("{s:s, s:s, s:[{s:o, s:o*, s:[o], s:o, s:o}]}", "$schema", SCHEMA,
                                "version", "2.1.0", "runs", "tool", tool_of(&arena, report),
                                "automationDetails", automation, "invocations",
                                invocation_of(&arena, report), "results", results, "properties",
                                properties_of(report)));
    tc_arena_free(&arena);
}
