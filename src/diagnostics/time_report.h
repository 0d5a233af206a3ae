/* The report's times, and the tables of --waits. */
#ifndef TC_DIAGNOSTICS_TIME_REPORT_H
#define TC_DIAGNOSTICS_TIME_REPORT_H

#include "diagnostics/facts.h"
#include "diagnostics/report.h"
#include "waits/results.h"

typedef struct {
    double seconds;
    tc_example place;                    /* Only its call path and what follows from that. */
    bool is_before_call, is_inside_call; /* Of the MPI call that the path ends in. Not for waits. */
    tc_wait_kind kind;                   /* Only among the waits. */
    const char *ranks;                   /* "0-3,7" */
    const char *ranks_phrase;            /* "ranks 0-3,7" */
} tc_table_row;

typedef struct {
    const tc_table_row *rows; /* The largest comes first. */
    size_t count;
    double seconds, unlisted_seconds; /* Of all rows, and of those past the most that are listed. */
} tc_time_table;

typedef struct tc_wait_report {
    const char *answer;     /* One sentence, with no full stop. */
    const char *caveats[4]; /* What the tables leave out or may have wrong, up to a NULL. */
    tc_time_table waits, delays, critical_path;
    double unattributed_seconds; /* With the delays, it adds up to the waits. */
} tc_wait_report;

/* Fills in the times of the report and of its ranks. */
void tc_report_times(const tc_facts *facts, tc_report *report);

/* After that. `clocks_disagree` where no correction was found for clocks that need one. */
void tc_report_waits(const tc_facts *facts, const tc_wait_analysis *analysis, bool clocks_disagree,
                     const char *source_root, tc_report *report);

/* "late-sender", as programs read it, and "late sender". */
const char *tc_wait_kind_name(tc_wait_kind kind);
const char *tc_wait_kind_phrase(tc_wait_kind kind);

/* The row's innermost frames: "... > solve > assemble", "before solve > MPI_Send" or "inside
 * MPI_Send". */
const char *tc_row_name(tc_arena *arena, const tc_table_row *row, size_t frames);

/* "43%", "under 1%" or "over 99%". */
const char *tc_share_phrase(tc_arena *arena, double part, double whole);

#endif
