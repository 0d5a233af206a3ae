#include "diagnostics/time_report.h"

#include "diagnostics/draft.h"

/* A program with many call paths would otherwise make a report larger than its trace. */
enum { MOST_ROWS = 1000 };

void tc_report_times(const tc_facts *facts, tc_report *report) {
    const tc_definitions *definitions = &facts->trace.definitions;
    tc_times sum = {0};
    for (size_t p = 0; p < facts->trace.processes.count; p++) {
        const tc_process_facts *process = &facts->trace.processes.items[p];
        const tc_times time = report->ranks[p].time = (tc_times){
            .total = tc_seconds(definitions, (double)process->total_ticks),
            .mpi = tc_seconds(definitions, (double)process->mpi_ticks),
            .startup = tc_seconds(definitions, (double)process->call_times.startup_ticks),
            .late_sender = tc_seconds(definitions, (double)facts->timing.late_sender[p]),
            .late_receiver = tc_seconds(definitions, (double)facts->timing.late_receiver[p]),
            .collective_wait = tc_seconds(definitions, (double)facts->timing.collective_wait[p])};
        sum.total += time.total;
        sum.mpi += time.mpi;
        sum.startup += time.startup;
        sum.late_sender += time.late_sender;
        sum.late_receiver += time.late_receiver;
        sum.collective_wait += time.collective_wait;
    }
    report->time = sum;
}

static const struct {
    const char *name, *phrase;
} kinds[TC_WAIT_KINDS] = {[TC_LATE_SENDER] = {"late-sender", "late sender"},
                          [TC_LATE_RECEIVER] = {"late-receiver", "late receiver"},
                          [TC_COLLECTIVE_WAIT] = {"collective-wait", "collective"}};

const char *tc_wait_kind_name(tc_wait_kind kind) {
    return kinds[kind].name;
}

const char *tc_wait_kind_phrase(tc_wait_kind kind) {
    return kinds[kind].phrase;
}

const char *tc_row_name(tc_arena *arena, const tc_table_row *row, size_t frames) {
    const tc_example *place = &row->place;
    if (!place->depth) return "(outside any function)";
    const size_t first = place->depth - TC_MIN(place->depth, frames);
    const char *name = tc_format(arena, "%s%s",
                                 row->is_before_call   ? "before "
                                 : row->is_inside_call ? "inside "
                                                       : "",
                                 first ? "... > " : "");
    for (size_t i = first; i < place->depth; i++)
        name = tc_format(arena, "%s%s%s", name, i > first ? " > " : "", place->call_path[i]);
    return name;
}

const char *tc_share_phrase(tc_arena *arena, double part, double whole) {
    const double share = whole > 0 ? TC_MIN(100 * TC_MAX(part, 0) / whole, 100) : 0;
    if (share > 0 && share < 1) return "under 1%";
    return share > 99 && share < 99.9999 ? "over 99%" : tc_format(arena, "%.0f%%", share);
}

static tc_table_row table_row_of(const tc_draft *draft, const tc_time_row *row, bool is_work) {
    const tc_definitions *definitions = draft->definitions;
    const tc_event anywhere = {.location =
                                   definitions->processes.items[*row->processes].first_location,
                               .path = row->path,
                               .peer = TC_NONE,
                               .kind = TC_OTHER_EVENT};
    const uint32_t region = draft->facts->trace.paths.list.items[row->path].region;
    const bool is_call = region != TC_NONE && definitions->regions.items[region].traits;
    const size_t ranks = definitions->ranks_known ? row->process_count : 0;
    return (tc_table_row){tc_seconds(definitions, row->ticks),
                          tc_example_of(draft, &anywhere, NULL),
                          row->is_before_call,
                          is_work && is_call && !row->is_before_call,
                          row->kind,
                          tc_range_list(draft->arena, row->processes, ranks),
                          ranks ? tc_ranks_phrase(draft->arena, row->processes, ranks)
                                : tc_counted(draft->arena, row->process_count, "location")};
}

static tc_time_table table_of(const tc_draft *draft, const tc_time_rows *rows, bool is_work) {
    const size_t count = TC_MIN(rows->count, MOST_ROWS);
    tc_table_row *listed = TC_ARENA_NEW(draft->arena, tc_table_row, count);
    tc_time_table table = {listed, .count = count};
    for (size_t i = 0; i < rows->count; i++) {
        const double seconds = tc_seconds(draft->definitions, rows->items[i].ticks);
        table.seconds += seconds;
        if (i < count)
            listed[i] = table_row_of(draft, &rows->items[i], is_work);
        else
            table.unlisted_seconds += seconds;
    }
    return table;
}

/* "`assemble` on rank 0", or "the work on rank 0 before `MPI_Send` (at a.c:12, in `solve`)". */
static const char *culprit_phrase(const tc_draft *draft, const tc_table_row *row) {
    const tc_example *place = &row->place;
    const char *name = place->call_path[place->depth - 1];
    if (!row->is_before_call)
        return TC_SAY(draft, "%s`%s` on %s", row->is_inside_call ? "slow progress inside " : "",
                      name, row->ranks_phrase);
    const char *where = place->is_own_line ? tc_place_phrase(draft->arena, place) : NULL;
    return TC_SAY(draft, "the work on %s before `%s`%s", row->ranks_phrase, name,
                  where ? TC_SAY(draft, " (%s)", where) : "");
}

static const char *answer_of(const tc_draft *draft, const tc_report *report, uint32_t held_up) {
    const tc_wait_report *waits = report->waits;
    const double run = tc_running_time(&report->time);
    if (!waits->waits.count)
        return report->time.mpi > 0 ? "the trace shows no rank waiting for another"
                                    : "the trace has no MPI calls, so it cannot show who waits";
    if (!waits->delays.count)
        return TC_SAY(draft,
                      "ranks wait %s, %s of the run, and the trace does not show for whose work",
                      tc_duration(draft->arena, waits->waits.seconds),
                      tc_share_phrase(draft->arena, waits->waits.seconds, run));
    const tc_table_row *first = waits->delays.rows;
    return TC_SAY(draft, "%s makes %s wait %s, %s of the run", culprit_phrase(draft, first),
                  held_up ? tc_counted(draft->arena, held_up, "rank") : "others",
                  tc_duration(draft->arena, first->seconds),
                  tc_share_phrase(draft->arena, first->seconds, run));
}

static const char *unattributed_phrase(const tc_draft *draft, const tc_wait_analysis *analysis,
                                       const tc_wait_report *waits) {
    return TC_SAY(draft, "%s, %s of the waiting, has no known cause: %s%s",
                  tc_duration(draft->arena, waits->unattributed_seconds),
                  tc_share_phrase(draft->arena, waits->unattributed_seconds, waits->waits.seconds),
                  analysis->without_partner > 0 && analysis->without_work > 0 ? "mostly, " : "",
                  analysis->without_partner > analysis->without_work
                      ? "it goes back to probes for which the trace shows no late send"
                      : "the trace does not show what the late rank did meanwhile");
}

void tc_report_waits(const tc_facts *facts, const tc_wait_analysis *analysis, bool clocks_disagree,
                     const char *source_root, tc_report *report) {
    const tc_draft draft = {facts, &facts->trace.definitions, &report->arena,
                            .source_root = source_root};
    tc_wait_report *waits = TC_ARENA_NEW(&report->arena, tc_wait_report, 1);
    report->waits = waits;
    waits->waits = table_of(&draft, &analysis->waits, false);
    waits->delays = table_of(&draft, &analysis->delays, true);
    waits->critical_path = table_of(&draft, &analysis->critical_path, true);
    waits->unattributed_seconds =
        tc_seconds(draft.definitions, analysis->without_partner + analysis->without_work);
    waits->answer = answer_of(&draft, report, analysis->held_up);

    const char **caveat = waits->caveats;
    if (waits->unattributed_seconds > 0) *caveat++ = unattributed_phrase(&draft, analysis, waits);
    if (!report->complete || report->summary.pending_receives || report->summary.pending_sends)
        *caveat++ = "a call whose partner is not in the trace counts as work, even if it waited";
    if (clocks_disagree)
        *caveat = "the clocks disagree in a way that could not be corrected, so these times are "
                  "unreliable";
}
