/* Prometheus text, for node_exporter's textfile collector. Every run writes the same series, since
 * one that vanishes ends its alerts and leaves a break in its graph. Only the rows of --waits come
 * and go. */
#include "base/text.h"
#include "diagnostics/blind_spots.h"
#include "diagnostics/time_report.h"
#include "diagnostics/writers/alerts.h"
#include "diagnostics/writers/formats.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    FILE *out;
    const tc_report *report;
    const tc_label *labels; /* With names that Prometheus accepts. */
    const char *metric;
} sheet;

/* promtool also objects to camelCase. */
static const char *snake_case(tc_arena *arena, const char *key) {
    char *name = tc_arena_alloc(arena, 2 * strlen(key) + 1, 1), *end = name;
    for (const unsigned char *at = (const unsigned char *)key; *at; at++) {
        if (end > name && isupper(*at) && islower(at[-1])) *end++ = '_';
        if ((*at & 0xc0) != 0x80) *end++ = (char)(isalnum(*at) ? tolower(*at) : '_');
    }
    return name;
}

/* Ours, those of histograms and summaries, and those that do not begin with a letter. */
static bool is_reserved(const tc_report *report, const char *name) {
    static const char *const names[] = {"verdict", "severity", "rule", "le", "quantile"};
    for (size_t i = 0; i < TC_LENGTH(names); i++)
        if (strcmp(name, names[i]) == 0) return true;
    return !isalpha((unsigned char)*name) || (report->waits && strcmp(name, "call_path") == 0);
}

static bool is_taken(const tc_label *labels, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(labels[i].key, name) == 0) return true;
    return false;
}

/* A key that is a good name keeps it. Any other takes one that is neither a key nor given out. */
static const tc_label *renamed_labels(tc_arena *arena, const tc_report *report) {
    tc_label *labels = tc_sorted_labels(arena, report);
    for (size_t i = 0; i < report->label_count; i++) {
        const char *stem = snake_case(arena, labels[i].key);
        if (is_reserved(report, stem)) stem = tc_format(arena, "label_%s", stem);
        if (strcmp(stem, labels[i].key) == 0) continue;
        const char *name = stem;
        for (int use = 2; is_taken(labels, report->label_count, name); use++)
            name = tc_format(arena, "%s_%d", stem, use);
        labels[i].key = name;
    }
    return labels;
}

static void write_label(FILE *out, char separator, tc_label label) {
    fprintf(out, "%c%s=\"", separator, label.key);
    for (const char *at = label.value; *at; at++) {
        if (strchr("\\\"\n", *at)) fputc('\\', out);
        fputc(*at == '\n' ? 'n' : *at, out);
    }
    fputc('"', out);
}

static void begin_metric(sheet *s, const char *name, const char *help) {
    s->metric = name;
    fprintf(s->out, "# HELP tracecheck_%s %s\n# TYPE tracecheck_%s gauge\n", name, help, name);
}

/* `own` may have no key. */
static void write_sample(const sheet *s, tc_label own, double value) {
    const size_t count = s->report->label_count;
    fprintf(s->out, "tracecheck_%s", s->metric);
    for (size_t i = 0; i < count; i++)
        write_label(s->out, i ? ',' : '{', s->labels[i]);
    if (own.key) write_label(s->out, count ? ',' : '{', own);
    if (own.key || count) fputc('}', s->out);
    if (isnan(value))
        fputs(" NaN\n", s->out);
    else
        fprintf(s->out, " %.15g\n", value);
}

static void write_metric(sheet *s, const char *name, double value, const char *help) {
    begin_metric(s, name, help);
    write_sample(s, (tc_label){0}, value);
}

/* After an error nothing is known, and a zero would look clean. */
static double measured(const sheet *s, double value) {
    return s->report->verdict == TC_NOT_CHECKED ? NAN : value;
}

static void write_count(sheet *s, const char *name, uint64_t count, const char *help) {
    write_metric(s, name, measured(s, (double)count), help);
}

static void write_verdict(sheet *s) {
    begin_metric(s, "verdict", "1 for the verdict of the check, and 0 for the others.");
    for (tc_verdict verdict = TC_PASS; verdict <= TC_INCOMPLETE; verdict++)
        write_sample(s, (tc_label){"verdict", tc_verdict_name(verdict)},
                     verdict == s->report->verdict);
    write_metric(s, "exit_status", s->report->exit_status,
                 "0 passes the gate, 1 fails it, 2 is an error and 3 is an incomplete check.");
    write_metric(s, "complete", s->report->complete, "1 if everything could be checked.");
}

static void write_findings(sheet *s) {
    const tc_report *report = s->report;
    const uint64_t counts[] = {report->summary.errors, report->summary.warnings,
                               report->summary.notes};
    begin_metric(s, "findings", "Findings of each level, with those that the baseline excuses.");
    for (size_t i = 0; i < TC_LENGTH(counts); i++)
        write_sample(s, (tc_label){"severity", tc_severity_name((tc_severity)(TC_ERROR - i))},
                     measured(s, (double)counts[i]));
    write_count(s, "failing_findings", report->failing_count, "Findings that fail the gate.");
    write_count(s, "baselined_findings", report->baselined_count,
                "Findings that the baseline excuses.");
    write_count(s, "gone_findings", report->gone.count, "Findings of the baseline that are gone.");
}

static void write_rules(sheet *s) {
    const tc_report *report = s->report;
    begin_metric(s, "rule_occurrences", "The sum of the counts of a rule's findings.");
    for (size_t r = 0; r < tc_rule_count; r++) {
        double sum = 0;
        for (size_t i = 0; i < report->findings.count; i++)
            if (report->findings.items[i].rule == tc_rules[r])
                sum += (double)report->findings.items[i].count;
        write_sample(s, (tc_label){"rule", tc_rules[r]->id}, measured(s, sum));
    }
    begin_metric(s, "rule_checked", "1 if the rule was on, applies, and could see the whole run.");
    for (size_t r = 0; r < tc_rule_count; r++)
        write_sample(s, (tc_label){"rule", tc_rules[r]->id}, tc_was_checked(report, tc_rules[r]));
    begin_metric(s, "rule_applicable", "0 if this trace cannot hold the evidence for the rule.");
    for (size_t r = 0; r < tc_rule_count; r++)
        write_sample(s, (tc_label){"rule", tc_rules[r]->id},
                     measured(s, !(report->not_applicable_rules & tc_rule_bit(tc_rules[r]))));
}

static void write_totals(sheet *s) {
    const tc_summary *summary = &s->report->summary;
    write_count(s, "irregular_matches", summary->irregular,
                "Pairs that are early or differ in length.");
    write_count(s, "pending_messages", summary->pending_sends + summary->pending_receives,
                "Sends and receives that have no partner.");
    write_count(s, "range_violations", summary->range_violations,
                "Records with a time, rank, tag or reference out of range.");
    write_count(s, "matched_messages", summary->matched, "Pairs of a send and a receive.");
    write_count(s, "undetermined_matches", summary->undetermined,
                "Pairs whose receive could have got another send.");
    write_count(s, "unchecked_records", summary->unchecked,
                "Sends and receives whose fate the trace does not show.");
    write_count(s, "processes", s->report->processes, "Processes in the archive.");
    write_count(s, "events", s->report->events, "Events in the archive.");
}

static void write_times(sheet *s) {
    const tc_times *time = &s->report->time;
    write_metric(s, "run_seconds", measured(s, s->report->seconds), "Length of the traced run.");
    write_metric(s, "rank_seconds", measured(s, time->total), "Run time, summed over the ranks.");
    write_metric(s, "mpi_seconds", measured(s, time->mpi), "Time in MPI, summed over the ranks.");
    write_metric(s, "late_sender_seconds", measured(s, time->late_sender),
                 "Time spent waiting for late senders, summed over the ranks.");
    write_metric(s, "late_receiver_seconds", measured(s, time->late_receiver),
                 "Time spent waiting for late receivers, summed over the ranks.");
    write_metric(s, "collective_wait_seconds", measured(s, time->collective_wait),
                 "Time spent waiting at collectives, summed over the ranks.");
    write_metric(s, "startup_seconds", measured(s, time->startup),
                 "Time in MPI_Init and MPI_Finalize, summed over the ranks.");
}

/* A series is named by functions alone, so that it lasts while lines and ranks change. */
static void write_rows(sheet *s, const char *name, const tc_time_table *table, const char *help) {
    enum { MOST_SERIES = 5, FRAMES = 6 };
    tc_arena arena = {0};
    const char *paths[MOST_SERIES];
    double seconds[MOST_SERIES] = {0};
    size_t count = 0;
    for (const tc_table_row *row = table->rows; row < table->rows + table->count; row++) {
        const char *path = tc_row_name(&arena, row, FRAMES);
        size_t at = 0;
        while (at < count && strcmp(paths[at], path) != 0)
            at++;
        if (at == MOST_SERIES) continue;
        if (at == count) paths[count++] = path;
        seconds[at] += row->seconds;
    }
    begin_metric(s, name, help);
    for (size_t i = 0; i < count; i++)
        write_sample(s, (tc_label){"call_path", paths[i]}, seconds[i]);
    tc_arena_free(&arena);
}

static void write_waits(sheet *s, const tc_wait_report *waits) {
    write_rows(s, "wait_seconds", &waits->waits, "Waiting in the calls that wait longest.");
    write_rows(s, "delay_seconds", &waits->delays, "Waiting due to the work that causes most.");
    write_rows(s, "critical_path_seconds", &waits->critical_path,
               "The largest parts of the critical path.");
    write_metric(s, "unattributed_wait_seconds", waits->unattributed_seconds,
                 "Waiting that has no known cause.");
}

void tc_write_prometheus(FILE *out, const tc_report *report, tc_style style) {
    (void)style;
    tc_arena arena = {0};
    sheet s = {out, report, renamed_labels(&arena, report), NULL};
    write_verdict(&s);
    write_totals(&s);
    write_findings(&s);
    write_rules(&s);
    write_times(&s);
    if (report->waits) write_waits(&s, report->waits);
    tc_arena_free(&arena);
}
