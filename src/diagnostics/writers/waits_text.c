#include "diagnostics/wording.h"
#include "diagnostics/writers/terminal.h"
#include "diagnostics/writers/waits.h"

#include <inttypes.h>
#include <string.h>

enum { BRIEF_ROWS = 5, VERBOSE_ROWS = 30, BRIEF_FRAMES = 3, VERBOSE_FRAMES = 12 };

/* From this share of the run on, the waiting is worth a closer look. */
static const double NOTABLE_WAITING = 0.1;

void tc_write_time_summary(FILE *out, const tc_report *report) {
    const tc_times *time = &report->time;
    const double run = tc_running_time(time), waiting = tc_waiting_time(time);
    if (run <= 0 || time->mpi <= 0) return;
    tc_arena arena = {0};
    fprintf(out, "  %s of the time in MPI and %s waiting",
            tc_share_phrase(&arena, time->mpi - time->startup, run),
            tc_share_phrase(&arena, waiting, run));
    if (time->startup > 0)
        fprintf(out, ", apart from %s in MPI_Init and MPI_Finalize",
                tc_duration(&arena, time->startup));
    fputc('\n', out);
    if (waiting > 0)
        fprintf(out, "  %s for late senders, %s for late receivers, %s at collectives%s\n",
                tc_duration(&arena, time->late_sender), tc_duration(&arena, time->late_receiver),
                tc_duration(&arena, time->collective_wait),
                !report->waits && waiting >= NOTABLE_WAITING * run ? " (--waits says why)" : "");
    tc_arena_free(&arena);
}

typedef struct {
    FILE *out;
    tc_arena *arena;
    bool is_verbose;
} sheet;

static const char *source_phrase(const sheet *s, const tc_example *place) {
    if (!place->file || !place->line) return "";
    const char *slash = s->is_verbose ? NULL : strrchr(place->file, '/');
    const char *source =
        tc_format(s->arena, "%s:%" PRIu32, slash ? slash + 1 : place->file, place->line);
    if (place->is_own_line) return tc_format(s->arena, "  (%s)", source);
    const bool is_innermost = place->function == place->call_path[place->depth - 1];
    return tc_format(s->arena, "  (%s%sbegins at %s)", is_innermost ? "" : place->function,
                     is_innermost ? "" : " ", source);
}

static const char *share_of(const sheet *s, double part, double whole) {
    return part < whole / 100 ? "<1%"
                              : tc_format(s->arena, "%.0f%%", 100 * part / TC_MAX(whole, part));
}

/* Rows with under a hundredth of the table's time are only for --verbose. */
static size_t rows_to_show(const sheet *s, const tc_time_table *table) {
    if (s->is_verbose) return TC_MIN(table->count, VERBOSE_ROWS);
    size_t count = 1;
    while (count < TC_MIN(table->count, BRIEF_ROWS) &&
           table->rows[count].seconds >= table->seconds / 100)
        count++;
    return count;
}

static void write_table(const sheet *s, const char *title, const tc_time_table *table, double whole,
                        bool has_kinds) {
    if (!table->count) return;
    const size_t shown = rows_to_show(s, table);
    int ranks_width = 0, kind_width = 0;
    for (const tc_table_row *row = table->rows; row < table->rows + shown; row++) {
        ranks_width = TC_MAX(ranks_width, (int)strlen(row->ranks_phrase));
        kind_width = TC_MAX(kind_width, (int)strlen(tc_wait_kind_phrase(row->kind)));
    }
    fprintf(s->out, "%s:\n", title);
    double rest = table->unlisted_seconds;
    for (size_t i = shown; i < table->count; i++)
        rest += table->rows[i].seconds;
    for (const tc_table_row *row = table->rows; row < table->rows + shown; row++) {
        fprintf(s->out, "  %8s %4s  %-*s  ", tc_duration(s->arena, row->seconds),
                share_of(s, row->seconds, whole), ranks_width, row->ranks_phrase);
        if (has_kinds) fprintf(s->out, "%-*s  ", kind_width, tc_wait_kind_phrase(row->kind));
        const char *name =
            tc_row_name(s->arena, row, s->is_verbose ? VERBOSE_FRAMES : BRIEF_FRAMES);
        fprintf(s->out, "%s%s\n", tc_printable(s->arena, name),
                tc_printable(s->arena, source_phrase(s, &row->place)));
    }
    if (rest > 0)
        fprintf(s->out, "  %8s %4s  elsewhere\n", tc_duration(s->arena, rest),
                share_of(s, rest, whole));
    fputc('\n', s->out);
}

void tc_write_wait_tables(FILE *out, const tc_report *report, bool is_verbose) {
    tc_arena arena = {0};
    const sheet s = {out, &arena, is_verbose};
    const tc_wait_report *waits = report->waits;
    const double run = tc_running_time(&report->time), path = waits->critical_path.seconds;
    write_table(&s, "Work that makes others wait, with all the waiting that it causes",
                &waits->delays, run, false);
    write_table(&s, "Calls that wait", &waits->waits, run, true);
    write_table(&s,
                tc_format(&arena, "The critical path, which decides the length of the run (%s)",
                          tc_duration(&arena, path)),
                &waits->critical_path, path, false);
    for (const char *const *caveat = waits->caveats; *caveat; caveat++)
        fprintf(out, "note: %s\n%s", *caveat, caveat[1] ? "" : "\n");
    tc_arena_free(&arena);
}
