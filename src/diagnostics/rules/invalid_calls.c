/* The rules about single calls that MPI forbids. */
#include "diagnostics/draft.h"
#include "diagnostics/remark_tally.h"

#include <string.h>

/* clang-format off */
#define EACH_ARGUMENT(X) \
    X("buffer", "pass memory that holds all the elements. MPI_IN_PLACE is only for collectives, and there for one side") \
    X("overrun", "make the variable larger, or the count smaller. A count is in elements of the datatype, not in bytes") \
    X("variable-type", "pass the datatype that belongs to the variable's type") \
    X("variable-sign", "pass the datatype that belongs to the variable's type") \
    X("overlapping-type", "check the datatype's strides, displacements and extent. Only a send may name a byte twice") \
    X("count", "pass a count of 0 or more. A negative one often comes from a sum that overflowed an int") \
    X("datatype", "pass a predefined datatype, or one that was made and is not yet freed") \
    X("uncommitted", "call MPI_Type_commit on the datatype before its first use") \
    X("rank", "ranks count from 0 to the communicator's size less 1. For no peer, pass MPI_PROC_NULL") \
    X("root", "pass the same rank of the communicator on every member") \
    X("tag", "tags run from 0 to MPI_TAG_UB, which may be as low as 32767. Only a receive or probe may pass MPI_ANY_TAG") \
    X("communicator", "pass a communicator that is not yet freed. A rank that is left out of a new one gets MPI_COMM_NULL, and must skip the calls on it") \
    X("operator", "pass an operator that this call allows for this datatype") \
    X("request", "start only inactive persistent requests, and use no copy of a request that has ended") \
    X("window", "pass a window that was made and is not yet freed") \
    X("group", "pass a group that was made and is not yet freed") \
    X("pointer", "pass the address of a variable. To ignore a status, pass MPI_STATUS_IGNORE") \
    X("value", "see the call's manual page for the values that it allows")
/* clang-format on */

#define KIND_OF(kind, help) kind,
#define HELP_OF(kind, help) help,
static const char *const argument_kinds[] = {EACH_ARGUMENT(KIND_OF)};
static const char *const argument_helps[] = {EACH_ARGUMENT(HELP_OF)};

/* A sighting's index is the string that says what is wrong. */
static void visit_argument(tc_tallies *tallies, const tc_activity *activity,
                           const tc_remark *remark) {
    (void)activity;
    const uint32_t cause = tc_word_number(&tallies->facts->trace.definitions,
                                          tc_value_of(remark->values, TC_MPI_ARGUMENT, TC_NONE),
                                          argument_kinds, TC_LENGTH(argument_kinds) - 1);
    tc_tally_sighting(tallies, (tc_key){cause, TC_NONE, remark->event.path},
                      &(tc_sighting){.at = remark->event, .index = remark->value}, 1);
}

static void check_arguments(tc_tallies *tallies) {
    tc_tally_remarks(tallies, TC_MPI_INVALID_ARGUMENT, visit_argument);
}

static void describe_arguments(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const char *what =
        tc_valid_utf8(draft->arena, tc_string_at(draft->definitions, draft->first->index));
    finding->cause = argument_kinds[draft->cause];
    finding->message =
        TC_SAY(draft, "%s of %s on %s %s an invalid argument%s %s", tc_how_many(draft, "call"),
               tc_call_name(draft, draft->first->at.path, "MPI"), tc_on_ranks(draft),
               tc_verb(draft, "has", "have"), tc_verb(draft, ":", ". In the first,"),
               *what ? what : "the trace does not say which");
    finding->note = "MPI need not notice that, and may go on with wrong data";
    if (strcmp(finding->cause, "variable-sign") == 0) {
        finding->severity = TC_NOTE;
        finding->note = "the bytes arrive as they are, but a reduction such as MPI_MAX reads them "
                        "with the other sign";
    }
    finding->help = argument_helps[draft->cause];
    tc_set_detail(draft, "problem", json_string(what));
    draft->label = "invalid argument";
}

static bool shows_arguments(const tc_facts *facts) {
    return tc_would_show(&facts->trace.definitions, TC_MPI_INVALID_ARGUMENT);
}

const tc_rule tc_rule_invalid_argument = {
    .id = "invalid-argument",
    .family = TC_RANGE,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "a call has an argument that MPI forbids",
    .counts = "calls",
    .explanation =
        "This is reported whether or not the MPI library noticed, since many are built without "
        "checks. A call that returns an error to a program that handles errors is no finding.\n"
        "The cause names the argument: `buffer`, `count`, `datatype`, `uncommitted` (a datatype "
        "that lacks `MPI_Type_commit`), `overlapping-type` (one that would receive two entries "
        "into one place), `rank`, `root`, `tag`, `communicator`, `operator`, `request`, `window`, "
        "`group`, `pointer` (a null pointer where MPI reads or writes), or `value` for any other.\n"
        "Where the program has debugging information, a buffer on the stack is compared with the "
        "variable that holds it. Cause `overrun`: the count and the datatype reach past the "
        "variable's end, even if this run's message was short. Cause `variable-type`: it holds "
        "integers or reals, and the datatype has the other kind or another size. Cause "
        "`variable-sign`, which is only a note: just the sign differs. Memory from `malloc` and "
        "global variables are not judged, and neither is optimized C++ or Fortran.",
    .applies = shows_arguments,
    .check = check_arguments,
    .describe = describe_arguments,
};

enum { BEFORE_INIT, AFTER_FINALIZE, SECOND_INIT, MOMENTS };

static void visit_untimely(tc_tallies *tallies, const tc_activity *activity,
                           const tc_remark *remark) {
    static const char *const moments[MOMENTS] = {"before MPI_Init", "after MPI_Finalize",
                                                 "second MPI_Init"};
    (void)activity;
    const uint32_t cause =
        tc_word_number(&tallies->facts->trace.definitions, remark->value, moments, MOMENTS);
    if (cause < MOMENTS)
        tc_tally_sighting(tallies, (tc_key){cause, TC_NONE, remark->event.path},
                          &(tc_sighting){.at = remark->event}, 1);
}

static void check_untimely(tc_tallies *tallies) {
    tc_tally_remarks(tallies, TC_MPI_OUTSIDE_LIFETIME, visit_untimely);
}

static void describe_untimely(tc_draft *draft) {
    static const struct {
        const char *cause, *when, *note, *help;
    } texts[MOMENTS] = {
        {"before-init", "before MPI_Init",
         "until then only a few calls are allowed, such as MPI_Initialized and MPI_Get_version",
         "call MPI_Init first. In C++, look for MPI calls in the constructors of global objects"},
        {"after-finalize", "after MPI_Finalize",
         "from then on only a few calls are allowed, such as MPI_Finalized and MPI_Get_version",
         "make the call before MPI_Finalize. A destructor or exit handler can ask MPI_Finalized "
         "and skip it"},
        {"second-init", "after MPI was started once already",
         "a process may start MPI only once, even after MPI_Finalize",
         "ask MPI_Initialized, and start MPI only if it says no"}};
    tc_finding *finding = draft->finding;
    finding->cause = texts[draft->cause].cause;
    finding->message = TC_SAY(draft, "%s of %s on %s came %s", tc_how_many(draft, "call"),
                              tc_call_name(draft, draft->first->at.path, "MPI"), tc_on_ranks(draft),
                              texts[draft->cause].when);
    finding->note = texts[draft->cause].note;
    finding->help = texts[draft->cause].help;
    draft->label = texts[draft->cause].when;
}

static bool shows_untimely(const tc_facts *facts) {
    return tc_would_show(&facts->trace.definitions, TC_MPI_OUTSIDE_LIFETIME);
}

const tc_rule tc_rule_init_order = {
    .id = "init-order",
    .family = TC_RANGE,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "MPI is called before MPI_Init or after MPI_Finalize, or is started twice",
    .counts = "calls",
    .explanation = "Nearly all MPI calls must lie between `MPI_Init` and `MPI_Finalize`, or inside "
                   "a session. The causes are `before-init`, `after-finalize` and `second-init`.",
    .applies = shows_untimely,
    .check = check_untimely,
    .describe = describe_untimely,
};
