/* The report for people: the three totals, then what, where, why and what to do. */
#include "diagnostics/wording.h"
#include "diagnostics/writers/formats.h"
#include "diagnostics/writers/terminal.h"
#include "diagnostics/writers/waits.h"

#include <inttypes.h>
#include <string.h>

/* So that the worst trace still fits on two screens. */
enum { IN_FULL = 4, AS_HEADLINES = 10, IN_BRIEF = 5, MOST_STEPS = 8, MOST_FRAMES = 8 };

typedef enum { PLAIN, BOLD, FAINT, RED, YELLOW, BLUE, GREEN } tone;

typedef struct {
    FILE *out;
    const tc_report *report;
    tc_style style;
    tc_arena *arena;
} page;

static const char *ink(const page *p, tone color) {
    static const char *const codes[] = {"\033[0m",    "\033[1m",    "\033[2m",   "\033[1;31m",
                                        "\033[1;33m", "\033[1;34m", "\033[1;32m"};
    return p->style.color ? codes[color] : "";
}

static const char *painted(const page *p, tone color, const char *text) {
    return tc_format(p->arena, "%s%s%s", ink(p, color), text, ink(p, PLAIN));
}

static const char *safe(const page *p, const char *text) {
    return tc_printable(p->arena, text);
}

static tone tone_of(const tc_finding *finding) {
    return finding->baselined              ? FAINT
           : finding->severity == TC_ERROR ? RED
           : finding->severity == TC_NOTE  ? BLUE
                                           : YELLOW;
}

static const char *total(const page *p, uint64_t count, const char *one, const char *several) {
    return painted(
        p, count ? BOLD : PLAIN,
        tc_format(p->arena, "%s %s", tc_grouped(p->arena, count), tc_plural(count, one, several)));
}

static void write_totals(const page *p) {
    const tc_summary *summary = &p->report->summary;
    fprintf(p->out, "%s, %s, %s\n",
            total(p, summary->irregular, "irregular match", "irregular matches"),
            total(p, summary->pending_sends + summary->pending_receives, "pending message",
                  "pending messages"),
            total(p, summary->range_violations, "range violation", "range violations"));
}

static void write_overview(const page *p) {
    const tc_report *report = p->report;
    const tc_summary *summary = &report->summary;
    fprintf(p->out, "%s: %s%s%s, %s, %s\n", painted(p, BOLD, safe(p, report->path)),
            safe(p, report->creator), *report->creator ? ", " : "",
            tc_counted(p->arena, report->processes, report->ranks_known ? "rank" : "location"),
            tc_counted(p->arena, report->events, "event"), tc_duration(p->arena, report->seconds));
    fputs("  ", p->out);
    write_totals(p);
    fprintf(p->out, "  %s matched", tc_counted(p->arena, summary->matched, "message"));
    if (summary->undetermined)
        fprintf(p->out, " (%s undetermined)", tc_grouped(p->arena, summary->undetermined));
    if (summary->could_overtake)
        fprintf(p->out, ", %s could overtake", tc_grouped(p->arena, summary->could_overtake));
    if (summary->unchecked)
        fprintf(p->out, ", %s",
                total(p, summary->unchecked, "record unchecked", "records unchecked"));
    fputc('\n', p->out);
    tc_write_time_summary(p->out, report);
    fputc('\n', p->out);
}

static void write_headline(const page *p, const tc_finding *finding, const char *indent) {
    const char *name =
        tc_format(p->arena, "%s[%s]", tc_severity_name(finding->severity), finding->rule->id);
    fprintf(p->out, "%s%s: %s%s\n", indent, painted(p, tone_of(finding), name),
            painted(p, *indent || finding->baselined ? PLAIN : BOLD, safe(p, finding->message)),
            finding->baselined ? " (in the baseline)" : "");
}

/* A thread is named only where it is not plain which one is meant. */
static const char *who(const page *p, const tc_example *example) {
    if (example->rank == TC_ABSENT)
        return tc_format(p->arena, "location %" PRIu64, example->location);
    if (p->report->locations <= p->report->processes)
        return tc_format(p->arena, "rank %" PRId64, example->rank);
    return tc_format(p->arena, "rank %" PRId64 " (location %" PRIu64 ")", example->rank,
                     example->location);
}

static void write_place(const page *p, const tc_finding *finding) {
    const tc_example *first = finding->culprit;
    fprintf(p->out, "  %s ", painted(p, BLUE, "-->"));
    const char *place = tc_place_phrase(p->arena, first);
    if (place) fprintf(p->out, "%s, ", safe(p, place + (tc_starts_with(place, "at ") ? 3 : 0)));
    fputs(who(p, first), p->out);
    if (first->source.number) fprintf(p->out, ", event %" PRIu64, first->source.number);
    if (finding->communicator && *finding->communicator)
        fprintf(p->out, ", on `%s`", safe(p, finding->communicator));
    else if (finding->communicator)
        fprintf(p->out, ", on %s %" PRIu32, finding->is_on_window ? "window" : "communicator",
                finding->communicator_id);
    if (finding->communicators > 1)
        fprintf(p->out, " (the first of %s)", tc_grouped(p->arena, finding->communicators));
    fputc('\n', p->out);
}

/* The call with its own line, which the place above gives for one step at most. */
static const char *action_of(const page *p, const tc_example *step, bool with_line) {
    const char *line = with_line ? tc_own_line_phrase(p->arena, step) : NULL;
    return safe(p, line ? tc_format(p->arena, "%s at %s", step->action, line) : step->action);
}

static void write_steps(const page *p, const tc_example *steps, size_t count, tone color) {
    const size_t shown = p->style.verbose ? count : TC_MIN(count, MOST_STEPS);
    const char *bar = painted(p, BLUE, "|");
    size_t who_width = 0, time_width = 0, action_width = 0;
    for (size_t i = 0; i < shown; i++) {
        who_width = TC_MAX(who_width, strlen(who(p, &steps[i])));
        time_width = TC_MAX(time_width, strlen(tc_format(p->arena, "%.6f", steps[i].seconds)));
        action_width = TC_MAX(action_width, tc_text_width(action_of(p, &steps[i], count > 1)));
    }
    for (size_t i = 0; i < shown; i++) {
        const char *action = action_of(p, &steps[i], count > 1);
        fprintf(p->out, "   %s %-*s  %*.6f s  %s", bar, (int)who_width, who(p, &steps[i]),
                (int)time_width, steps[i].seconds, action);
        if (steps[i].label)
            fprintf(p->out, "%*s  %s", (int)(action_width - tc_text_width(action)), "",
                    painted(p, color, tc_format(p->arena, "<- %s", safe(p, steps[i].label))));
        fputc('\n', p->out);
    }
    if (shown < count)
        fprintf(p->out, "   %s and %s more\n", bar, tc_grouped(p->arena, count - shown));
}

static void write_remark(const page *p, const char *kind, const char *text) {
    if (!text) return;
    fprintf(p->out, "   %s %s: ", painted(p, BLUE, "="), painted(p, BOLD, kind));
    tc_write_wrapped(p->out, safe(p, text), strlen(kind) + 7, strlen(kind) + 7);
}

/* A command gets a line of its own, however long, so that the line can be pasted. */
static void write_help(const page *p, const char *help) {
    enum { INDENT = sizeof "   = help: " - 1 };
    const char *start = help ? strstr(help, "`tracecheck ") : NULL;
    const char *end = start ? strchr(start + 1, '`') : NULL;
    if (!end || start == help) {
        write_remark(p, "help", help);
        return;
    }
    write_remark(p, "help", tc_format(p->arena, "%.*s", (int)(start - help - 1), help));
    fprintf(p->out, "%*s%s\n", INDENT + 2, "",
            safe(p, tc_format(p->arena, "%.*s", (int)(end - start - 1), start + 1)));
    const char *rest = end + 1 + strspn(end + 1, ". ");
    if (!*rest) return;
    fprintf(p->out, "%*s", INDENT, "");
    tc_write_wrapped(p->out, safe(p, rest), INDENT, INDENT);
}

static const char *call_path_of(const page *p, const tc_example *example) {
    if (example->depth < 2) return NULL;
    const size_t first =
        p->style.verbose ? 0 : example->depth - TC_MIN(example->depth, MOST_FRAMES);
    const char *text = first ? "... > " : "";
    for (size_t i = first; i < example->depth; i++)
        text = tc_format(p->arena, "%s%s%s", text, i > first ? " > " : "",
                         tc_frame_phrase(p->arena, example, i));
    return text;
}

static void write_finding(const page *p, const tc_finding *finding) {
    write_headline(p, finding, "");
    if (finding->first) {
        const char *bar = painted(p, BLUE, "|");
        write_place(p, finding);
        fprintf(p->out, "   %s\n", bar);
        write_steps(p, finding->steps, finding->step_count, tone_of(finding));
        if (finding->unchecked_count) {
            fprintf(p->out, "   %s\n", bar);
            write_steps(p, finding->unchecked, finding->unchecked_count, tone_of(finding));
        }
        if (p->style.verbose && finding->example_count > 1) {
            fprintf(p->out, "   %s\n   %s %s:\n", bar, bar,
                    tc_plural(finding->example_count - 1, "another example", "more examples"));
            write_steps(p, finding->first + 1, finding->example_count - 1, tone_of(finding));
        }
        fprintf(p->out, "   %s\n", bar);
        write_remark(p, "path", call_path_of(p, finding->culprit));
    }
    write_remark(p, "comm", finding->unnamed);
    write_remark(p, "note", finding->note);
    write_help(p, finding->help);
    write_remark(p, "blame", tc_blame_name(finding->blame));
    write_remark(p, "more", tc_format(p->arena, "tracecheck --explain %s", finding->rule->id));
    fputc('\n', p->out);
}

static void write_headlines(const page *p, const tc_finding **findings, size_t count, size_t most) {
    for (size_t i = 0; i < TC_MIN(count, most); i++)
        write_headline(p, findings[i], "  ");
    if (count > most) fprintf(p->out, "  and %s more\n", tc_grouped(p->arena, count - most));
}

static void write_findings(const page *p) {
    const size_t count = p->report->findings.count;
    const tc_finding **order = tc_reading_order(p->report, p->arena);
    size_t full = 0;
    /* Beside a real finding, a note is worth one line. */
    for (; full < count && (p->style.verbose ||
                            (full < IN_FULL && !order[full]->baselined &&
                             (order[full]->severity > TC_NOTE || order[0]->severity == TC_NOTE)));
         full++)
        write_finding(p, order[full]);
    if (full == count) return;
    fprintf(p->out, "%s (--verbose shows %s in full):\n", full ? "Also" : "Findings",
            tc_plural(count - full, "it", "them"));
    write_headlines(p, order + full, count - full, AS_HEADLINES);
    fputc('\n', p->out);
}

static void write_gone(const page *p) {
    const size_t count = p->report->gone.count;
    if (!count) return;
    fputs("Gone since the baseline:\n", p->out);
    const size_t shown = p->style.verbose ? count : TC_MIN(count, IN_BRIEF);
    for (size_t i = 0; i < shown; i++)
        fprintf(p->out, "  %s: %s\n", painted(p, GREEN, safe(p, p->report->gone.items[i].rule)),
                safe(p, p->report->gone.items[i].message));
    if (shown < count) fprintf(p->out, "  and %s more\n", tc_grouped(p->arena, count - shown));
    fputc('\n', p->out);
}

static void write_ranks(const page *p) {
    fprintf(p->out, "%7s %11s %11s %11s %11s %11s %11s %11s %12s %10s %10s %11s %11s\n", "rank",
            "total s", "computing s", "MPI s", "start-up s", "late send s", "late recv s",
            "coll wait s", "events", "sends", "receives", "bytes out", "bytes in");
    for (uint64_t rank = 0; rank < p->report->processes; rank++) {
        const tc_rank_row *row = &p->report->ranks[rank];
        fprintf(p->out,
                "%7" PRIu64 " %11.6f %11.6f %11.6f %11.6f %11.6f %11.6f %11.6f %12" PRIu64
                " %10" PRIu64 " %10" PRIu64 " %11" PRIu64 " %11" PRIu64 "\n",
                rank, row->time.total, tc_computing_time(&row->time), row->time.mpi,
                row->time.startup, row->time.late_sender, row->time.late_receiver,
                row->time.collective_wait, row->events, row->sends, row->receives, row->bytes_sent,
                row->bytes_received);
    }
    fputc('\n', p->out);
}

static void write_not_applicable(const page *p) {
    const uint64_t rules = p->report->not_applicable_rules;
    if (!rules) return;
    const uint64_t count = (uint64_t)__builtin_popcountll(rules);
    const char *which = p->style.verbose ? tc_rules_phrase(p->arena, rules)
                                         : tc_format(p->arena, "%s (--verbose lists %s)",
                                                     tc_counted(p->arena, count, "rule"),
                                                     tc_plural(count, "it", "them"));
    fprintf(
        p->out, "%s\n",
        painted(p, FAINT,
                tc_format(p->arena, "not applicable to this trace, so not checked: %s", which)));
}

static const char *verdict_word(const page *p) {
    static const tone tones[] = {GREEN, RED, RED, YELLOW};
    return painted(p, tones[p->report->verdict], tc_verdict_name(p->report->verdict));
}

static void write_hint_answers(const page *p) {
    if (!p->report->hint_answer_count) return;
    fputs("May mpi_assert_allow_overtaking be set?\n", p->out);
    for (size_t i = 0; i < p->report->hint_answer_count; i++)
        fprintf(p->out, "  %s\n", safe(p, p->report->hint_answers[i].sentence));
    fputc('\n', p->out);
}

static void write_verdict(const page *p) {
    const tc_report *report = p->report;
    const uint64_t counts[] = {report->summary.errors, report->summary.warnings,
                               report->summary.notes};
    const char *separator = "";
    fprintf(p->out, "%s: %s", verdict_word(p), report->findings.count ? "" : "no findings");
    for (size_t i = 0; i < TC_LENGTH(counts); i++) {
        if (!counts[i]) continue;
        fprintf(p->out, "%s%s", separator,
                tc_counted(p->arena, counts[i], tc_severity_name((tc_severity)(TC_ERROR - i))));
        separator = ", ";
    }
    if (report->summary.errors && report->fail_on == TC_OFF) fputs(" (--fail-on never)", p->out);
    if (report->baseline_path)
        fprintf(p->out, " (%zu in the baseline, %zu gone)", report->baselined_count,
                report->gone.count);
    if (report->incomplete_rules)
        fprintf(p->out, ". Not everything could be checked: %s",
                tc_rules_phrase(p->arena, report->incomplete_rules));
    fputc('\n', p->out);
}

void tc_write_text(FILE *out, const tc_report *report, tc_style style) {
    tc_arena arena = {0};
    const page p = {out, report, style, &arena};
    if (report->verdict == TC_NOT_CHECKED) {
        fprintf(out, "%s: %s\n", verdict_word(&p), safe(&p, report->error));
    } else {
        if (report->waits)
            fprintf(out, "%s\n\n", painted(&p, BOLD, safe(&p, report->waits->answer)));
        write_overview(&p);
        if (report->waits) tc_write_wait_tables(out, report, style.verbose);
        write_findings(&p);
        write_gone(&p);
        if (report->per_rank && report->ranks_known) write_ranks(&p);
        write_hint_answers(&p);
        write_not_applicable(&p);
        write_verdict(&p);
    }
    tc_arena_free(&arena);
}

void tc_write_brief(FILE *out, const tc_report *report, tc_style style) {
    tc_arena arena = {0};
    const page p = {out, report, style, &arena};
    fprintf(out, "%s: ", safe(&p, report->path));
    write_totals(&p);
    if (report->waits) fprintf(out, "  %s\n", safe(&p, report->waits->answer));
    write_headlines(&p, tc_reading_order(report, &arena), report->findings.count, IN_BRIEF);
    write_verdict(&p);
    tc_arena_free(&arena);
}
