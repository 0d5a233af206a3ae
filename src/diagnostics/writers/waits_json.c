#include "diagnostics/writers/waits.h"

enum { CHART_ROWS = 8, CHART_FRAMES = 2, TOOLTIP_FRAMES = 8 };

static json_t *json_of_row(const tc_table_row *row, bool is_wait) {
    const tc_example *place = &row->place;
    json_t *call_path = json_array();
    for (size_t i = 0; i < place->depth; i++)
        json_array_append_new(call_path, json_string(place->call_path[i]));
    return json_pack("{s:f, s:o, s:o, s:s?, s:o?, s:s?, s:s}", "seconds", row->seconds,
                     is_wait ? "kind" : "before_call",
                     is_wait ? json_string(tc_wait_kind_name(row->kind))
                             : json_boolean(row->is_before_call),
                     "call_path", call_path, "file", place->file, "line",
                     place->line ? json_integer(place->line) : NULL, "line_of", tc_line_of(place),
                     "ranks", row->ranks);
}

static json_t *json_of_table(const tc_time_table *table, bool has_waits) {
    json_t *rows = json_array();
    for (size_t i = 0; i < table->count; i++)
        json_array_append_new(rows, json_of_row(&table->rows[i], has_waits));
    return rows;
}

static json_t *json_of_caveats(const tc_wait_report *waits) {
    json_t *caveats = json_array();
    for (const char *const *caveat = waits->caveats; *caveat; caveat++)
        json_array_append_new(caveats, json_string(*caveat));
    return caveats;
}

void tc_add_waits_to_json(json_t *root, const tc_wait_report *waits) {
    json_object_set_new(
        root, "wait_summary",
        json_pack("{s:s, s:o, s:f, s:f, s:{s:f, s:f, s:f}}", "message", waits->answer, "notes",
                  json_of_caveats(waits), "unattributed_seconds", waits->unattributed_seconds,
                  "critical_path_seconds", waits->critical_path.seconds, "unlisted_seconds",
                  "waits", waits->waits.unlisted_seconds, "delays", waits->delays.unlisted_seconds,
                  "critical_path", waits->critical_path.unlisted_seconds));
    json_object_set_new(root, "waits", json_of_table(&waits->waits, true));
    json_object_set_new(root, "delays", json_of_table(&waits->delays, false));
    json_object_set_new(root, "critical_path", json_of_table(&waits->critical_path, false));
}

static json_t *json_of_bars(const tc_time_table *table, bool has_waits, tc_arena *arena) {
    json_t *rows = json_array();
    for (size_t i = 0; i < TC_MIN(table->count, CHART_ROWS); i++) {
        const tc_table_row *row = &table->rows[i];
        json_array_append_new(
            rows, json_pack("{s:f, s:s, s:s, s:s?, s:s?, s:s, s:s?}", "seconds", row->seconds,
                            "name", tc_row_name(arena, row, CHART_FRAMES), "path",
                            tc_row_name(arena, row, TOOLTIP_FRAMES), "place",
                            row->place.file ? tc_place_phrase(arena, &row->place) : NULL, "line",
                            tc_own_line_phrase(arena, &row->place), "ranks", row->ranks_phrase,
                            "kind", has_waits ? tc_wait_kind_phrase(row->kind) : NULL));
    }
    return json_pack("{s:f, s:o}", "seconds", table->seconds, "rows", rows);
}

json_t *tc_json_of_waits_chart(const tc_report *report) {
    const tc_wait_report *waits = report->waits;
    if (!waits) return json_null();
    tc_arena arena = {0};
    json_t *chart = json_pack("{s:s, s:o, s:f, s:o, s:o, s:o}", "answer", waits->answer, "caveats",
                              json_of_caveats(waits), "run", tc_running_time(&report->time),
                              "delays", json_of_bars(&waits->delays, false, &arena), "waits",
                              json_of_bars(&waits->waits, true, &arena), "critical_path",
                              json_of_bars(&waits->critical_path, false, &arena));
    tc_arena_free(&arena);
    return chart;
}
