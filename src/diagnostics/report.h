/* The result of a check, as plain data. Every format is written from it, and from nothing else.
 * All its text is valid UTF-8, but may hold any character, so each writer escapes it. */
#ifndef TC_DIAGNOSTICS_REPORT_H
#define TC_DIAGNOSTICS_REPORT_H

#include "base/array.h"
#include "diagnostics/rule_list.h"
#include "model/event.h"

#include <jansson.h>

enum { TC_SCHEMA_VERSION = 1 };

/* For a number that an example does not have. */
enum { TC_ABSENT = -1 };

typedef struct tc_example {
    tc_event source; /* `source.number` is the event's position. It is 0 where there is no event. */
    int64_t rank, peer, tag;
    uint64_t location; /* Its id. */
    double seconds;
    bool has_bytes;
    const char **call_path;
    const char **call_lines; /* For each user function on it, such as "a.c:12", or NULL. */
    size_t depth;
    const char *function, *file; /* The innermost user function. Either may be NULL. */
    uint32_t line;               /* 0 when unknown. */
    bool is_own_line;    /* It is the call's or the event's. Otherwise the function begins there. */
    bool never_returned; /* It lies in the MPI call in which its thread's events end. */
    const char *action;  /* Such as "MPI_Send to rank 1, tag 7, 24 bytes". */
    const char *label;   /* What is wrong here, or NULL. */
    struct tc_example *partner;
} tc_example;

/* The share of a finding that lies on one communicator and one call path. */
typedef struct {
    char fingerprint[17];
    uint64_t count;
    size_t rank_count;
} tc_finding_part;

typedef struct {
    const tc_rule *rule;
    tc_severity severity;
    tc_blame blame;
    const char *cause;                 /* NULL without evidence. */
    const char *message, *note, *help; /* What, why (or NULL), and what to do. */
    uint64_t count;
    const char *ranks; /* Such as "0-3,7". */
    const uint32_t *rank_list;
    size_t rank_count;
    const char *communicator; /* Its name, or NULL where the finding has none. */
    uint32_t communicator_id;
    bool is_on_window;    /* That name and id are then a window's. */
    size_t communicators; /* How many it is on, of which that is the first. */
    const char
        *unnamed; /* Sentences on where its communicators without a name were made, or NULL. */
    const tc_finding_part *parts; /* Only where there are several. */
    size_t part_count;
    char fingerprint[17];
    bool baselined;
    json_t *details;

    /* NULL where there is no event to show. It is there with --examples 0 too. */
    tc_example *first;
    size_t example_count;      /* They begin at `first`. */
    const tc_example *culprit; /* What people are shown first: `first`, or a step. */
    /* The events that tell the story, in reading order. JSON has them in `details` under
     * `steps_key`. Without a key they are just the first example and its partner. */
    tc_example *steps;
    size_t step_count;
    const char *steps_key;
    /* Examples of the records that it leaves unchecked. */
    const tc_example *unchecked;
    size_t unchecked_count;
} tc_finding;

typedef struct {
    uint64_t sends, receives, matched, pending_sends, pending_receives, unchecked;
    uint64_t irregular, early, length_mismatches, range_violations;
    uint64_t undetermined, could_overtake;
    uint64_t errors, warnings, notes;
} tc_summary;

typedef struct {
    double total, mpi, late_sender, collective_wait, late_receiver, startup; /* Seconds. */
} tc_times;

static inline double tc_waiting_time(const tc_times *time) {
    return time->late_sender + time->late_receiver + time->collective_wait;
}

/* What every share is a share of: the time without MPI_Init and MPI_Finalize. */
static inline double tc_running_time(const tc_times *time) {
    return TC_MAX(time->total - time->startup, 0);
}

static inline double tc_computing_time(const tc_times *time) {
    return TC_MAX(time->total - time->mpi, 0);
}

typedef struct {
    tc_times time;
    uint64_t events, sends, receives, bytes_sent, bytes_received;
} tc_rank_row;

typedef struct {
    const char *key, *value;
} tc_label;

/* A finding of the baseline. */
typedef struct {
    const char *rule, *fingerprint, *message;
    tc_severity severity;
    double count_per_rank, communicators;
    bool is_clock_note; /* It comes and goes from run to run. */
} tc_old_finding;

/* Whether mpi_assert_allow_overtaking may be set on the communicators of one name. */
typedef struct {
    const char *name;
    uint32_t id; /* Of the first. */
    bool is_certain;
    uint64_t communicators, messages, could_overtake;
    const char *sentence;
} tc_hint_answer;

typedef enum { TC_PASS, TC_FAIL, TC_NOT_CHECKED, TC_INCOMPLETE } tc_verdict;

typedef struct {
    /* With TC_NOT_CHECKED, only the path, the labels and `error` are set. */
    tc_verdict verdict;
    const char *error;
    int exit_status;
    bool complete;
    uint64_t incomplete_rules;     /* The set of rules that make it incomplete. */
    uint64_t disabled_rules;       /* Those that --rule turned off, or any of whose findings. */
    uint64_t not_applicable_rules; /* Those whose evidence this recorder's traces cannot hold. */
    tc_severity fail_on;           /* TC_OFF for never. */

    const char *path, *creator, *otf2_version; /* The version is NULL without an anchor. */
    uint64_t processes, locations, events;
    double seconds;
    bool ranks_known;
    const tc_label *labels;
    size_t label_count;

    tc_summary summary;
    tc_times time;
    tc_rank_row *ranks; /* One for each process. */
    bool per_rank;      /* Whether the user asked to see them. */

    tc_hint_answer *hint_answers; /* NULL unless --allow-overtaking asks. */
    size_t hint_answer_count;

    TC_ARRAY(tc_finding) findings;
    size_t failing_count, baselined_count;
    const char *baseline_path; /* NULL without a baseline. */
    TC_ARRAY(tc_old_finding) gone;
    const struct tc_wait_report *waits; /* NULL without --waits. */
    const struct tc_pictures *pictures; /* NULL unless a format needs them. */
    tc_arena arena;
} tc_report;

const char *tc_verdict_name(tc_verdict verdict);

/* Whether the finding makes the verdict `fail`. */
bool tc_fails_gate(const tc_report *report, const tc_finding *finding);

/* What the example's line is that of: "call" or "function". NULL where it has no line. */
static inline const char *tc_line_of(const tc_example *example) {
    return !example->line ? NULL : example->is_own_line ? "call" : "function";
}

/* Where the example is, in words that never pass a function's first line off as the call's:
 * "at a.c:12, in `f`", "in `f` (which begins at a.c:7)" or "in `f`". NULL when nothing is known. */
const char *tc_place_phrase(tc_arena *arena, const tc_example *example);

/* One function of the example's call path: "solve (a.c:12)", or only its name. */
const char *tc_frame_phrase(tc_arena *arena, const tc_example *example, size_t index);

/* "a.c:12" without the folder, or NULL where the trace does not have the call's own line. */
const char *tc_own_line_phrase(tc_arena *arena, const tc_example *example);

/* All the findings, with what is new before what the baseline knows. */
const tc_finding **tc_reading_order(const tc_report *report, tc_arena *arena);

void tc_report_free(tc_report *report);

#endif
