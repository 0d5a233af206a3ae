/* JUnit XML, with a case for each rule. */
#include "diagnostics/blind_spots.h"
#include "diagnostics/wording.h"
#include "diagnostics/writers/alerts.h"
#include "diagnostics/writers/formats.h"
#include "diagnostics/writers/terminal.h"

/* Readers built on libxml2 refuse a text of over 10 MB. */
enum { MOST_FINDINGS = 50, MOST_STEPS = 8 };

typedef enum { PASSED, FAILED, SKIPPED, OUTCOME_COUNT } outcome;

typedef struct {
    FILE *out;
    const tc_report *report;
    tc_arena *arena;
    const char *class_name;
} suite;

/* XML 1.0 has no way to write most control characters, U+FFFE or U+FFFF. */
static void write_escaped(const suite *s, const char *text) {
    for (const char *at = tc_printable(s->arena, text); *at; at++) {
        if (tc_starts_with(at, "\xef\xbf\xbe") || tc_starts_with(at, "\xef\xbf\xbf")) {
            at += 2;
            fputs(*at == '\xbe' ? "\\ufffe" : "\\uffff", s->out);
        } else if (tc_starts_with(at, "[[ATTACHMENT|")) {
            fputs("\\x5b", s->out); /* GitLab and Jenkins would attach the file that follows. */
        } else if (*at == '&' || *at == '<' || *at == '>' || *at == '"') {
            fputs(*at == '&'   ? "&amp;"
                  : *at == '<' ? "&lt;"
                  : *at == '>' ? "&gt;"
                               : "&quot;",
                  s->out);
        } else {
            fputc(*at, s->out);
        }
    }
}

static void write_attribute(const suite *s, const char *name, const char *value) {
    fprintf(s->out, " %s=\"", name);
    write_escaped(s, value);
    fputc('"', s->out);
}

static void write_line(const suite *s, const char *opening, const char *text) {
    if (!text) return;
    fputs(opening, s->out);
    write_escaped(s, text);
    fputc('\n', s->out);
}

static void write_finding(const suite *s, const tc_finding *finding) {
    write_line(s,
               tc_format(s->arena, "%s%s: ", tc_severity_name(finding->severity),
                         finding->baselined ? " (in the baseline)" : ""),
               finding->message);
    const tc_example *first = finding->first;
    write_line(s, "  where: ", first ? tc_place_phrase(s->arena, first) : NULL);
    if (finding->communicator && *finding->communicator)
        write_line(s, "  communicator: ", finding->communicator);
    write_line(s, "  communicator: ", finding->unnamed);
    for (size_t i = 0; i < TC_MIN(finding->step_count, MOST_STEPS); i++)
        write_line(s, "  | ", tc_step_phrase(s->arena, &finding->steps[i]));
    if (finding->step_count > MOST_STEPS) write_line(s, "  | ", "...");
    write_line(s, "  note: ", finding->note);
    write_line(s, "  help: ", finding->help);
}

/* How many findings of the rule fail the gate, or how many do not. */
static size_t count_findings(const suite *s, const tc_rule *rule, bool failing) {
    size_t count = 0;
    for (size_t i = 0; i < s->report->findings.count; i++) {
        const tc_finding *finding = &s->report->findings.items[i];
        count += finding->rule == rule && tc_fails_gate(s->report, finding) == failing;
    }
    return count;
}

/* Those that fail the gate are the case's failure, and the others are its output. */
static void write_findings(const suite *s, const tc_rule *rule, bool failing) {
    const size_t count = count_findings(s, rule, failing);
    if (!count) return;
    const char *element = failing ? "failure" : "system-out";
    fprintf(s->out, "      <%s", element);
    const tc_finding *finding = s->report->findings.items;
    for (size_t shown = 0; shown < TC_MIN(count, MOST_FINDINGS); finding++) {
        if (finding->rule != rule || tc_fails_gate(s->report, finding) != failing) continue;
        if (failing && !shown) {
            write_attribute(s, "type", rule->id);
            write_attribute(s, "message", finding->message);
        }
        fputc(shown++ ? '\n' : '>', s->out);
        write_finding(s, finding);
    }
    if (count > MOST_FINDINGS)
        fprintf(s->out, "\nand %s more\n", tc_grouped(s->arena, count - MOST_FINDINGS));
    fprintf(s->out, "</%s>\n", element);
}

static outcome outcome_of(const suite *s, const tc_rule *rule) {
    if (count_findings(s, rule, true)) return FAILED;
    return tc_was_checked(s->report, rule) ? PASSED : SKIPPED;
}

static const char *why_skipped(const suite *s, const tc_rule *rule) {
    if (s->report->verdict == TC_NOT_CHECKED) return tc_rule_not_checked.summary;
    if (s->report->disabled_rules & tc_rule_bit(rule)) return "turned off with --rule";
    if (s->report->not_applicable_rules & tc_rule_bit(rule)) return TC_NOT_APPLICABLE;
    return tc_format(s->arena, "not everything could be checked: %s",
                     tc_rules_phrase(s->arena, tc_hidden_by(s->report, rule)));
}

static void open_case(const suite *s, const tc_rule *rule) {
    fputs("    <testcase", s->out);
    write_attribute(s, "classname", s->class_name);
    write_attribute(s, "name", rule->id);
    fputs(" time=\"0\">\n", s->out);
}

/* Some readers show the attribute, and others the text. */
static void write_reason(const suite *s, const char *element, const char *reason) {
    fprintf(s->out, "      <%s", element);
    write_attribute(s, "message", reason);
    fputc('>', s->out);
    write_escaped(s, reason);
    fprintf(s->out, "</%s>\n", element);
}

static void write_cases(const suite *s) {
    if (s->report->verdict == TC_NOT_CHECKED) {
        open_case(s, &tc_rule_not_checked);
        write_reason(s, "error", s->report->error);
        fputs("    </testcase>\n", s->out);
    }
    for (size_t r = 0; r < tc_rule_count; r++) {
        const tc_rule *rule = tc_rules[r];
        open_case(s, rule);
        if (outcome_of(s, rule) == SKIPPED) write_reason(s, "skipped", why_skipped(s, rule));
        write_findings(s, rule, true);
        write_findings(s, rule, false);
        fputs("    </testcase>\n", s->out);
    }
}

static void write_property(const suite *s, const char *name, const char *value) {
    fprintf(s->out, "      <property name=\"%s\"", name);
    write_attribute(s, "value", value);
    fputs("/>\n", s->out);
}

void tc_write_junit(FILE *out, const tc_report *report, tc_style style) {
    (void)style;
    tc_arena arena = {0};
    const suite s = {out, report, &arena,
                     tc_format(&arena, "tracecheck%s%s", report->label_count ? "." : "",
                               tc_labels_phrase(&arena, report))};
    size_t counts[OUTCOME_COUNT] = {0};
    for (size_t r = 0; r < tc_rule_count; r++)
        counts[outcome_of(&s, tc_rules[r])]++;
    const size_t errors = report->verdict == TC_NOT_CHECKED;
    const char *totals = tc_format(&arena, "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
                                   tc_rule_count + errors, counts[FAILED], errors);
    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite",
            totals);
    write_attribute(&s, "name", s.class_name);
    fprintf(out, " %s skipped=\"%zu\" time=\"0\">\n    <properties>\n", totals, counts[SKIPPED]);
    write_property(&s, "archive", report->path);
    write_property(&s, "verdict", tc_verdict_name(report->verdict));
    fputs("    </properties>\n", out);
    write_cases(&s);
    fputs("  </testsuite>\n</testsuites>\n", out);
    tc_arena_free(&arena);
}
