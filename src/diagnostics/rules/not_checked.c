/* The rules that say that a whole part of the check did not take place. */
#include "base/workers.h"
#include "diagnostics/draft.h"

static void fire_once(tc_tallies *tallies) {
    if (tc_worker_index() == 0) tc_tally_archive(tallies, 0, 1);
}

static void check_replay(tc_tallies *tallies) {
    if (tallies->facts->replay.was_skipped) fire_once(tallies);
}

static void describe_replay(tc_draft *draft) {
    draft->finding->message = "the run is too large to replay on one worker, so deadlock risks and "
                              "causal cycles were not checked";
    draft->finding->note = "everything else was checked. Like messages on unordered communicators "
                           "count as undetermined";
    draft->finding->help = "give worker 0 more memory (--max-memory), or trace a shorter run. To "
                           "accept this: --allow-incomplete=replay-skipped";
}

const tc_rule tc_rule_replay_skipped = {
    .id = "replay-skipped",
    .family = TC_COVERAGE,
    .severity = TC_WARNING,
    .blame = TC_RECORDER,
    .summary = "the wait graph does not fit one worker, so the run was not replayed",
    .counts = "always 1",
    .explanation = "`tracecheck-mpi` replays the run on worker 0, which needs about 40 bytes for "
                   "each message, or 96 when a communicator is unordered. When that passes "
                   "`--max-memory`, or the graph has 2^31 nodes (about a billion messages), "
                   "`causal-cycle` and `buffering-hazard` are not checked, and no order between "
                   "like messages is proven. Everything else is checked.",
    .check = check_replay,
    .describe = describe_replay,
};

static void check_nothing(tc_tallies *tallies) {
    const tc_trace *trace = &tallies->facts->trace;
    for (size_t p = 0; p < trace->processes.count; p++) {
        const tc_process_facts *process = &trace->processes.items[p];
        if (process->sends || process->receives || process->other_records) return;
    }
    /* Damage explains it, and has its own finding. */
    if (!tallies->facts->damage.count) fire_once(tallies);
}

static bool has_mpi_calls(const tc_trace *trace) {
    for (size_t p = 0; p < trace->processes.count; p++)
        if (trace->processes.items[p].mpi_ticks) return true;
    return false;
}

static void describe_nothing(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    finding->message = "the archive records no message, collective or one-sided operation";
    if (has_mpi_calls(&draft->facts->trace)) {
        finding->note = "it has MPI calls, so either the program does not communicate, or the "
                        "recorder left out the calls that do";
        finding->help =
            "if the program does not communicate: --allow-incomplete=nothing-to-check. Otherwise "
            "record it with a recent Score-P, and leave SCOREP_MPI_ENABLE_GROUPS unset";
        return;
    }
    finding->note = "either the program does not communicate, or its MPI calls were not recorded";
    finding->help = "record with the recorder's MPI support (scorep mpicc, or eztrace -t openmpi)";
}

const tc_rule tc_rule_nothing_to_check = {
    .id = "nothing-to-check",
    .family = TC_COVERAGE,
    .severity = TC_WARNING,
    .blame = TC_RECORDER,
    .summary = "the archive has no communication record of MPI or OpenSHMEM",
    .counts = "always 1",
    .explanation = "With no message, collective or one-sided record, a pass would mean nothing. "
                   "Mostly the program was built without the recorder's MPI support. For a test "
                   "that really does not communicate, use `--allow-incomplete=nothing-to-check`.",
    .check = check_nothing,
    .describe = describe_nothing,
};
