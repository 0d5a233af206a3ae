
#include "diagnostics/draft.h"

static void check_nothing(tc_tallies *tallies) {
    const tc_trace *trace = &tallies->facts->trace;
    for (size_t p = 0; p < trace->processes.count; p++) {
        const tc_process_facts *process = &trace->processes.items[p];
        if (process->sends || process->receives || process->other_records) return;
    }
    /* Damage explains it, and has its own finding. */
    if (!tallies->facts->damage.count) tc_tally_archive(tallies, 0, 1);
}

static bool has_mpi_calls(const tc_trace *trace) {
    for (size_t p = 0; p < trace->processes.count; p++)
        if (trace->processes.items[p].mpi_ticks) return true;
    return false;
}

static void describe_nothing(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    finding->message = "the archive records no message, collective or one-sided operation";
    if (draft->definitions->recorder->records_everything) {
        finding->blame = TC_NOBODY;
        finding->note = "the program made no such call in this run";
        finding->help = "run it on more ranks, or with an input that makes it communicate. To "
                        "accept this: --allow-incomplete=nothing-to-check";
        return;
    }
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
                   "Starting and ending MPI, and making and freeing handles, are no communication. "
                   "Mostly the program was built without the recorder's MPI support. For a test "
                   "that really does not communicate, use `--allow-incomplete=nothing-to-check`.",
    .check_whole = check_nothing,
    .describe = describe_nothing,
};
