#include "recorder/convert/endings.h"
#include "base/text.h"

#include <signal.h>
#include <string.h>

typedef enum {
    SETTLED,  /* It ended well, or is no evidence of a failure. */
    FAILED,   /* By its own doing. */
    DOUBTFUL, /* It failed in a way that another rank's end also causes. */
    SILENT,
} standing;

static const char *signal_in_words(int number, tc_arena *arena) {
    return tc_format(arena, "signal %d (%s)", number, strsignal(number));
}

static bool blames_others(const char *error) {
    return strcmp(error, "MPI_ERR_OTHER") == 0 || strcmp(error, "MPI_ERR_INTERN") == 0 ||
           strcmp(error, "MPI_ERR_UNKNOWN") == 0;
}

static bool is_in_abort(const tc_last_state *last) {
    return last->open_call && last->open_call->action == TC_DOES_ABORT;
}

static standing judge_alone(const tc_raw_rank *rank, const tc_last_state *last, tc_ending *ending,
                            tc_arena *arena) {
    const char *within = last->open_call ? tc_format(arena, " in %s", last->call_text) : "";
    if (!rank->stem) return SETTLED;
    if (last->is_cut) {
        *ending = (tc_ending){.cause = "unknown", .detail = "the end of its log was lost"};
        return SETTLED;
    }
    if (last->error) {
        *ending = (tc_ending){.cause = "mpi-error",
                              .detail = tc_format(arena, "%s%s", last->error, within)};
        return blames_others(last->error) ? DOUBTFUL : FAILED;
    }
    if (is_in_abort(last)) {
        *ending =
            (tc_ending){"abort", tc_format(arena, "MPI_Abort with code %ld", last->abort_code),
                        true, last->abort_code};
        /* A handler of the program may answer the launcher's SIGTERM so. */
        return last->signal == SIGTERM && last->signal_time < last->call_time ? DOUBTFUL : FAILED;
    }
    if (last->signal && !(last->is_finalized && last->signal == SIGTERM && !last->open_call)) {
        *ending = (tc_ending){
            "signal", tc_format(arena, "%s%s", signal_in_words(last->signal, arena), within), true,
            last->signal};
        if (last->is_misplaced) return FAILED;
        return last->signal == SIGTERM || (last->open_call && last->signal != SIGSEGV) ? DOUBTFUL
                                                                                       : FAILED;
    }
    if (rank->is_alive) {
        *ending = (tc_ending){.cause = "running", .detail = "it still runs"};
        return SETTLED;
    }
    if (last->open_call && (last->is_misplaced || last->has_exited)) {
        *ending = (tc_ending){.cause = "mpi-error",
                              .detail = tc_format(arena, "MPI ended the process%s", within)};
        return last->is_misplaced ? FAILED : DOUBTFUL;
    }
    if (last->has_exited && (last->status || !last->is_finalized)) {
        *ending =
            (tc_ending){last->is_finalized ? "exit-status" : "no-finalize",
                        tc_format(arena, "exit status %ld", last->status), true, last->status};
        return FAILED;
    }
    if (last->is_finalized) return SETTLED;
    *ending = (tc_ending){.cause = "killed", .detail = tc_format(arena, "it vanished%s", within)};
    return SILENT;
}

static bool precedes_stop(const tc_raw *raw, size_t rank, const tc_last_state *last, standing how) {
    if (!raw->stop_reason) return raw->status >= 0 || how == FAILED;
    const uint32_t gone = raw->ranks.items[rank].gone;
    if (gone < raw->gone_before_stop) return true;
    /* MPI_Abort may hang until the run is stopped. */
    return how == FAILED &&
           (int64_t)(is_in_abort(last) ? last->call_time : last->time) < raw->stop_time;
}

/* Lower is likelier to have come first. A rank that was killed had mostly left MPI, while those
 * that wait for it are inside. */
static uint64_t precedence(const tc_raw_rank *rank, const tc_last_state *last, standing how) {
    if (how == DOUBTFUL) return UINT64_C(1) << 62 | last->time;
    return rank->gone != TC_NONE ? rank->gone : (UINT64_C(1) << 32) + (last->open_call != NULL);
}

tc_ending *tc_judge_endings(const tc_raw *raw, const tc_rank_result *results, tc_arena *arena) {
    const size_t count = raw->ranks.count;
    tc_ending *endings = TC_ARENA_NEW(arena, tc_ending, count);
    standing *standings = TC_ARENA_NEW(arena, standing, count);
    uint64_t *precedences = TC_ARENA_NEW(arena, uint64_t, count), first = UINT64_MAX;
    bool has_failure = false, has_any_ending = false;
    for (size_t r = 0; r < count; r++) {
        const tc_raw_rank *rank = &raw->ranks.items[r];
        const tc_last_state *last = &results[r].last;
        standings[r] = judge_alone(rank, last, &endings[r], arena);
        has_any_ending |= endings[r].cause != NULL;
        precedences[r] = UINT64_MAX;
        if (standings[r] == SETTLED || !precedes_stop(raw, r, last, standings[r])) continue;
        has_failure |= standings[r] == FAILED;
        precedences[r] = precedence(rank, last, standings[r]);
        /* The launcher kills those that ignore SIGTERM, so one that it saw go first comes first. */
        if (rank->gone == 0) precedences[r] = 0;
        first = TC_MIN(first, precedences[r]);
    }
    for (size_t r = 0; r < count; r++) {
        const bool is_early = precedences[r] != UINT64_MAX;
        if (standings[r] == SETTLED ||
            (is_early && (has_failure ? standings[r] == FAILED : precedences[r] == first)))
            continue;
        if (first != UINT64_MAX)
            endings[r] = (tc_ending){.cause = "launcher",
                                     .detail = "it was ended after another rank failed"};
        else
            endings[r] = (tc_ending){.cause = "timeout",
                                     .detail = raw->stop_reason ? raw->stop_reason
                                                                : "tracecheck-run was killed"};
    }
    if (!has_any_ending && raw->stop_reason)
        endings[0] = (tc_ending){.cause = "timeout", .detail = raw->stop_reason};
    else if (!has_any_ending && raw->status > 0)
        endings[0] = (tc_ending){"exit-status",
                                 tc_format(arena, "the command ended with status %d", raw->status),
                                 true, raw->status};
    return endings;
}
