/* The data of the page's three charts. */
#include "diagnostics/writers/html.h"
#include "diagnostics/writers/json.h"

enum { MOST_BARS = 128 };

/* For each layer, the cells that are not 0: an index and a count, one after the other. */
static json_t *json_of_matrix(const tc_matrix *matrix) {
    json_t *layers = json_array();
    for (tc_layer layer = 0; layer < TC_LAYER_COUNT; layer++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < (size_t)matrix->side * matrix->side; i++) {
            if (!matrix->cells[i][layer]) continue;
            json_array_append_new(cells, tc_json_count(i));
            json_array_append_new(cells, tc_json_count(matrix->cells[i][layer]));
        }
        json_array_append_new(layers, cells);
    }
    return json_pack("{s:i, s:i, s:o}", "side", (int)matrix->side, "ranks_per_bin",
                     (int)matrix->ranks_per_bin, "layers", layers);
}

static double waiting_of(const tc_rank_row *row) {
    return tc_waiting_time(&row->time);
}

/* Whether the process's recording stops before the process did. */
static bool is_cut(const tc_trace *trace, size_t process) {
    const uint32_t count = trace->processes.items[process].gap_count;
    const tc_gap *last = count ? &tc_gaps_of(trace, (uint32_t)process)[count - 1] : NULL;
    return last && last->end == TC_FOREVER && tc_hides_events(trace, last);
}

/* How many of the ranks are cut, and the first that is. */
static json_t *json_of_cuts(const tc_trace *trace, size_t first, size_t end) {
    size_t count = 0, rank = first;
    for (size_t p = first; p < end; p++)
        if (is_cut(trace, p) && !count++) rank = p;
    return count ? json_pack("{s:i, s:i}", "count", (int)count, "rank", (int)rank) : json_null();
}

/* Means would hide one slow rank among many, so the bin's extremes go with them. */
static json_t *json_of_bin(const tc_report *report, size_t first, size_t end) {
    const tc_facts *facts = report->pictures->facts;
    const tc_rank_row *rows = report->ranks;
    const int64_t *offsets = facts->timing.offsets;
    tc_times sum = {0};
    size_t waiter = first, behind = first, ahead = first;
    for (size_t p = first; p < end; p++) {
        sum.total += tc_running_time(&rows[p].time);
        sum.mpi += rows[p].time.mpi - rows[p].time.startup;
        sum.late_receiver += rows[p].time.late_receiver;
        sum.late_sender += rows[p].time.late_sender;
        sum.collective_wait += rows[p].time.collective_wait;
        if (waiting_of(&rows[p]) > waiting_of(&rows[waiter])) waiter = p;
        if (offsets[p] > offsets[behind]) behind = p;
        if (offsets[p] < offsets[ahead]) ahead = p;
    }
    const tc_definitions *definitions = &facts->trace.definitions;
    const double ranks = (double)(end - first);
    return json_pack("{s:f, s:f, s:f, s:f, s:f, s:[i,f], s:[i,f], s:[i,f], s:o}", "total",
                     sum.total / ranks, "mpi", sum.mpi / ranks, "late_sender",
                     sum.late_sender / ranks, "late_receiver", sum.late_receiver / ranks,
                     "collective_wait", sum.collective_wait / ranks, "longest_wait", (int)waiter,
                     waiting_of(&rows[waiter]), "greatest_offset", (int)behind,
                     tc_seconds(definitions, (double)offsets[behind]), "least_offset", (int)ahead,
                     tc_seconds(definitions, (double)offsets[ahead]), "cut",
                     json_of_cuts(&facts->trace, first, end));
}

static json_t *json_of_clocks(const tc_facts *facts) {
    static const char *const faults[] = {
        [TC_CLOCKS_UNEXPLAINED] = NULL, [TC_CLOCK_OFFSET] = "offset", [TC_CLOCK_DRIFT] = "drift"};
    const tc_definitions *definitions = &facts->trace.definitions;
    return json_pack("{s:s?, s:f, s:f}", "fault", faults[facts->timing.fault], "worst",
                     tc_seconds(definitions, (double)facts->timing.worst), "tolerance",
                     tc_seconds(definitions, (double)facts->tolerance));
}

json_t *tc_json_of_charts(const tc_report *report) {
    const uint32_t width = tc_ranks_per_bin(report->processes, MOST_BARS);
    json_t *bins = json_array();
    for (size_t first = 0; first < report->processes; first += width)
        json_array_append_new(bins,
                              json_of_bin(report, first, TC_MIN(first + width, report->processes)));
    return json_pack("{s:b, s:o, s:o, s:i, s:o}", "has_names",
                     !report->pictures->facts->trace.definitions.guessed, "matrix",
                     json_of_matrix(&report->pictures->matrix), "clocks",
                     json_of_clocks(report->pictures->facts), "ranks_per_bin", (int)width, "bins",
                     bins);
}
