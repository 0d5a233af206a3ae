/* The rule about a run that failed, or was ended from outside. */
#include "base/text.h"
#include "diagnostics/like_ranks.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

enum { MOST_GROUPS = 32 };

/* Where a rank was when the run was ended. The first are the likeliest to have held it up. */
typedef enum { COMPUTING, POLLING, IN_CALL, WAITING, FINISHED } whereabouts;

static bool applies(const tc_facts *facts) {
    const tc_definitions *definitions = &facts->trace.definitions;
    for (size_t r = 0; r < definitions->regions.count; r++)
        if (strcmp(definitions->regions.items[r].name, "MPI_Abort") == 0) return true;
    return tc_would_show(definitions, TC_MPI_ENDING);
}

/* By process. To be freed. */
static whereabouts *find_whereabouts(const tc_snapshot *snapshot) {
    whereabouts *all = TC_NEW(whereabouts, snapshot->ranks.count);
    const tc_blocked_call *call = snapshot->calls.items;
    for (size_t p = 0; p < snapshot->ranks.count; p++) {
        const tc_last_seen *rank = &snapshot->ranks.items[p];
        all[p] = rank->call_count ? WAITING : COMPUTING;
        for (uint32_t c = 0; c < rank->call_count; c++)
            if (!(call++)->is_waiting) all[p] = IN_CALL;
        if (rank->is_polling) all[p] = POLLING;
        if (rank->is_finished) all[p] = FINISHED;
    }
    return all;
}

/* A time-out is one finding, on the ranks that the others were waiting for. */
static void check_timeout(tc_tallies *tallies, const tc_snapshot *snapshot) {
    whereabouts *all = find_whereabouts(snapshot), furthest = FINISHED;
    for (size_t p = 0; p < snapshot->ranks.count; p++)
        if (snapshot->ranks.items[p].end == TC_ENDED_BY_TIMEOUT)
            furthest = TC_MIN(furthest, TC_MAX(all[p], IN_CALL));
    tc_key key = {TC_ENDED_BY_TIMEOUT, TC_NONE, TC_NONE};
    for (size_t p = 0; p < snapshot->ranks.count; p++) {
        const tc_last_seen *rank = &snapshot->ranks.items[p];
        if (rank->end != TC_ENDED_BY_TIMEOUT || all[p] > furthest) continue;
        if (key.path == TC_NONE) key.path = rank->place.path;
        tc_tally_sighting(tallies, key, &(tc_sighting){.at = rank->place, .index = p}, 1);
    }
    tc_free(all);
}

static void check(tc_tallies *tallies) {
    const tc_snapshot *snapshot = &tallies->facts->stuck.snapshot;
    for (size_t p = 0; p < snapshot->ranks.count; p++) {
        const tc_last_seen *rank = &snapshot->ranks.items[p];
        if (!tc_is_own_failure(rank->end)) continue;
        const uint32_t path = rank->end == TC_ENDED_WITH_STATUS ? TC_EMPTY_PATH : rank->place.path;
        tc_tally_sighting(tallies, (tc_key){rank->end, TC_NONE, path},
                          &(tc_sighting){.at = rank->place, .index = p}, 1);
    }
    if (snapshot->ranks.count) check_timeout(tallies, snapshot);
}

static tc_values properties_of(const tc_draft *draft) {
    return draft->definitions->processes.items[draft->first->index].properties;
}

static const char *text_of(const tc_draft *draft, tc_name name) {
    return tc_valid_utf8(draft->arena, tc_text_of(draft->definitions, properties_of(draft), name));
}

static const tc_last_seen *first_rank(const tc_draft *draft) {
    return &draft->facts->stuck.snapshot.ranks.items[draft->first->index];
}

static const char *in_or_after(const tc_draft *draft) {
    const tc_last_seen *rank = first_rank(draft);
    const char *call = tc_call_name(draft, rank->place.path, NULL);
    return call ? TC_SAY(draft, " %s %s", rank->call_count ? "in" : "after", call) : "";
}

static void show_whereabouts(tc_draft *draft) {
    static const struct {
        const char *state, *label, *one, *several;
    } words[] = {[COMPUTING] = {"computing", "was outside MPI, after this call", "was", "were"},
                 [POLLING] = {"polling", "was polling here", "was", "were"},
                 [IN_CALL] = {"in-call", "was in this call", "was", "were"},
                 [WAITING] = {"waiting", "was waiting for other ranks", "was", "were"},
                 [FINISHED] = {"finished", "had finished", "had", "had"}};
    const tc_snapshot *snapshot = &draft->facts->stuck.snapshot;
    whereabouts *all = find_whereabouts(snapshot);
    tc_like_groups groups = {0};
    for (whereabouts state = COMPUTING; state <= FINISHED; state++)
        for (uint32_t p = 0; p < snapshot->ranks.count; p++)
            if (all[p] == state && snapshot->ranks.items[p].place.kind)
                tc_add_like_rank(&groups, snapshot->ranks.items[p].place.path, state, p, p);
    json_t *places = json_array();
    for (size_t g = 0; g < TC_MIN(groups.list.count, MOST_GROUPS); g++) {
        const tc_like_ranks *group = &groups.list.items[g];
        const tc_event *place = &snapshot->ranks.items[group->first].place;
        const whereabouts state = all[group->first];
        const char *label = state == COMPUTING && !tc_call_name(draft, place->path, NULL)
                                ? "was here, outside MPI"
                                : words[state].label;
        tc_add_step(
            draft, place,
            tc_with_the_others(draft, group, label, words[state].one, words[state].several));
        json_t *entry = tc_json_of_group(draft, group, place);
        json_object_set_new(entry, "state", json_string(words[state].state));
        json_array_append_new(places, entry);
    }
    draft->finding->steps_key = "last_calls";
    tc_set_detail(draft, "places", places);
    tc_like_groups_free(&groups);
    tc_free(all);
}

static void describe_timeout(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const tc_last_seen *first = first_rank(draft);
    const char *reason = text_of(draft, TC_MPI_ENDING_DETAIL);
    finding->message =
        TC_SAY(draft, "the run was ended while %s %s still running%s%s", tc_on_ranks(draft),
               tc_verb(draft, "was", "were"), *reason ? ": " : "", reason);
    draft->label = "had not ended";
    show_whereabouts(draft);
    if (draft->facts->stuck.only_threads_remain) {
        finding->note =
            "this is a deadlock, unless another thread was still to call MPI. The trace "
            "cannot rule that out";
        finding->help =
            "if only one thread calls MPI, ask for MPI_THREAD_FUNNELED (with mpi4py, set "
            "MPI4PY_RC_THREAD_LEVEL=funneled), and the next run will show the knot";
    } else if (first->is_polling) {
        finding->note =
            "a loop that polls could stop at any time, so it is never a proven deadlock";
        finding->help =
            "see whether what the loop polls for can still come. With a blocking call in "
            "its place, the next run will show any deadlock";
    } else {
        finding->note = "no deadlock is proven, so the run may only have been slow";
        finding->help = first->call_count
                            ? "give the run more time, or look at these calls"
                            : "give the run more time, or look for a loop that never ends";
    }
}

static const char *help_for_error(const char *error) {
    static const struct {
        const char *error, *help;
    } helps[] = {
        {"MPI_ERR_TRUNCATE", "make the receive's buffer as large as the message"},
        {"MPI_ERR_COUNT", "pass a count that is not negative, and that fits an int"},
        {"MPI_ERR_RANK", "pass a rank from 0 to the communicator's size less 1, or MPI_PROC_NULL"},
        {"MPI_ERR_ROOT", "pass a root from 0 to the communicator's size less 1"},
        {"MPI_ERR_TAG", "pass a tag from 0 to MPI_TAG_UB. Only a receive may have MPI_ANY_TAG"},
        {"MPI_ERR_TYPE", "pass a datatype that is committed, and not null or freed"},
        {"MPI_ERR_COMM", "pass a communicator that is not null or freed, and that suits the call"},
        {"MPI_ERR_OP", "pass an operator that MPI defines for this datatype and this call"},
        {"MPI_ERR_BUFFER",
         "pass a buffer that exists. For MPI_Bsend, attach one that is large enough"},
        {"MPI_ERR_REQUEST", "pass a request that a call has returned, and that is not freed"},
        {"MPI_ERR_RMA_SYNC", "open an epoch before each one-sided call, and close it with the call "
                             "that belongs to the one that opened it"},
        {"MPI_ERR_RMA_RANGE", "keep the displacement and the count within the target's window"},
    };
    for (size_t i = 0; i < TC_LENGTH(helps); i++)
        if (strcmp(helps[i].error, error) == 0) return helps[i].help;
    return "check this call's arguments, and read what MPI printed";
}

static void describe_error(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const char *error = text_of(draft, TC_MPI_ENDING_ERROR);
    const uint32_t argument = first_rank(draft)->invalid_argument;
    finding->message = TC_SAY(draft, "MPI ended %s%s%s%s", tc_on_ranks(draft),
                              *error ? " with " : "", error, in_or_after(draft));
    if (argument != TC_NONE)
        finding->message =
            TC_SAY(draft, "%s: %s", finding->message,
                   tc_valid_utf8(draft->arena, tc_string_at(draft->definitions, argument)));
    if (*text_of(draft, TC_MPI_ENDING_DETAIL)) finding->note = text_of(draft, TC_MPI_ENDING_DETAIL);
    if (*error) tc_set_detail(draft, "error_class", json_string(error));
    finding->help = help_for_error(error);
    draft->label = "fails";
}

static void describe_signal(tc_draft *draft, int64_t number) {
    const bool is_in_call = first_rank(draft)->call_count;
    const char *detail = text_of(draft, TC_MPI_ENDING_DETAIL), *call = strstr(detail, " in MPI_");
    draft->finding->message = TC_SAY(draft, "%s died of %s%s", tc_on_ranks(draft),
                                     !*detail ? "a signal"
                                     : call   ? TC_SAY(draft, "%.*s", (int)(call - detail), detail)
                                              : detail,
                                     in_or_after(draft));
    if (call) draft->finding->note = TC_SAY(draft, "the call was %s", call + strlen(" in "));
    if (number == SIGSEGV || number == SIGBUS)
        draft->finding->help =
            is_in_call ? "see that each buffer of this call, and of the requests that are open, is "
                         "as long as its count and datatype say"
                       : "look for a bad pointer or index here. Building with -fsanitize=address "
                         "finds most";
    else if (number == SIGABRT || number == SIGFPE || number == SIGILL)
        draft->finding->help = "read what the program printed last, or run it under a debugger";
    else
        draft->finding->help = "see who sent the signal. A batch system does so at its time limit";
    draft->label = "dies here";
}

static void describe_failure(tc_draft *draft, bool has_code, int64_t code) {
    tc_finding *finding = draft->finding;
    const char *ranks = tc_on_ranks(draft);
    switch (draft->cause) {
    case TC_ENDED_BY_MPI:
        describe_error(draft);
        break;
    case TC_ENDED_BY_SIGNAL:
        describe_signal(draft, code);
        break;
    case TC_ENDED_BY_ABORT:
        finding->message = TC_SAY(draft, "%s called MPI_Abort%s", ranks,
                                  has_code ? TC_SAY(draft, " with code %" PRId64, code) : "");
        finding->help = "the program gave up by itself, so look at the condition before this call";
        draft->label = "ends the run";
        break;
    case TC_ENDED_BY_KILL:
        finding->message =
            TC_SAY(draft, "%s vanished%s, with no chance to say why", ranks, in_or_after(draft));
        finding->help =
            tc_starts_with(in_or_after(draft), " in MPI_Init")
                ? "MPI ends a process this way when it cannot start, so read what it printed"
                : "that is mostly SIGKILL for lack of memory, so look in the log of the kernel "
                  "or the batch system. A call of _exit looks the same";
        draft->label = "its last MPI call";
        break;
    case TC_ENDED_UNFINALIZED:
        finding->message = TC_SAY(draft, "%s exited%s without calling MPI_Finalize", ranks,
                                  code ? TC_SAY(draft, " with status %" PRId64, code) : "");
        finding->help =
            "call MPI_Finalize on every path out of the program, or MPI_Abort to give up";
        draft->label = "exits after this";
        break;
    default:
        finding->message = TC_SAY(draft, "the command failed%s after MPI had ended",
                                  has_code ? TC_SAY(draft, " with status %" PRId64, code) : "");
        finding->help =
            "read what the program printed. If it is meant to end so: --rule aborted-run=off";
        draft->label = "MPI ended well";
    }
}

static const char *tell_of_the_rest(const tc_draft *draft) {
    const tc_snapshot *snapshot = &draft->facts->stuck.snapshot;
    tc_indices ranks = {0};
    for (uint32_t p = 0; p < snapshot->ranks.count; p++)
        if (snapshot->ranks.items[p].end == TC_ENDED_BY_LAUNCHER) TC_PUSH(ranks, p);
    const char *text = ranks.count ? TC_SAY(draft, "the launcher then ended %s",
                                            tc_ranks_phrase(draft->arena, ranks.items, ranks.count))
                                   : NULL;
    TC_RELEASE(ranks);
    return text;
}

static void describe(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    finding->cause = tc_rank_end_name((tc_rank_end)draft->cause);
    const char *detail = text_of(draft, TC_MPI_ENDING_DETAIL);
    if (*detail) tc_set_detail(draft, "reason", json_string(detail));
    if (draft->cause == TC_ENDED_BY_TIMEOUT) {
        describe_timeout(draft);
        return;
    }
    const int64_t code = (int64_t)tc_value_of(properties_of(draft), TC_MPI_ENDING_CODE, 0);
    const bool has_code = code || !tc_value_of(properties_of(draft), TC_MPI_ENDING_CODE, 1);
    if (has_code) tc_set_detail(draft, "code", json_integer(code));
    describe_failure(draft, has_code, code);
    const char *rest = tell_of_the_rest(draft);
    if (rest) finding->note = finding->note ? TC_SAY(draft, "%s; %s", finding->note, rest) : rest;
}

const tc_rule tc_rule_aborted_run = {
    .id = "aborted-run",
    .family = TC_RUN,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "the run failed, and no other finding explains why",
    .counts = "ranks",
    .explanation =
        "`ranks` is those that ended first. It leaves out those that the launcher ended because of "
        "them. `details.reason` says why in words, and `details.code` has the signal, the exit "
        "status "
        "or the code given to `MPI_Abort`.\n"
        "Cause `mpi-error`: MPI refused a call. `details.error_class` has MPI's error class.\n"
        "Causes `abort`, `signal` and `no-finalize`: the rank called `MPI_Abort`, died of a "
        "signal, or "
        "exited without `MPI_Finalize`.\n"
        "Cause `killed`: it vanished with no chance to say why. Its last MPI call is shown.\n"
        "Cause `exit-status`: the command failed after MPI had ended.\n"
        "Cause `timeout`: `--timeout` or a signal to `tracecheck-run` ended the run. `ranks` "
        "leaves "
        "out those that were only waiting for others or had finished, and `details.places` groups "
        "all ranks by where they were.\n"
        "What such a run leaves open is no finding of its own. A run that was cut short is never a "
        "pass, even with this rule off. Of other recorders' traces it knows only `MPI_Abort`.",
    .applies = applies,
    .check_whole = check,
    .describe = describe,
};
