#include "diagnostics/writers/html.h"

#include "base/text.h"
#include "diagnostics/writers/json.h"
#include "diagnostics/writers/terminal.h"
#include "diagnostics/writers/waits.h"

#include <string.h>

/* page/page.html with its style and script. The build makes it. */
extern const unsigned char tc_page[];

/* In bytes. With the page and the charts, which take under 1 MB, the file stays under 5 MB. */
enum { LONGEST_TEXT = 600, FINDINGS_ROOM = 3000000, LIST_ROOM = 200000 };

static const char *character_start(const char *at) {
    while ((*at & 0xc0) == 0x80)
        at--;
    return at;
}

/* Cuts the middle out of every long text, and spells out control characters. */
static json_t *readable(json_t *value, tc_arena *arena) { // NOLINT(misc-no-recursion): a few levels
    if (json_is_string(value)) {
        const char *text = json_string_value(value);
        const size_t length = json_string_length(value);
        if (length > LONGEST_TEXT)
            text =
                tc_format(arena, "%.*s…%s", (int)(character_start(text + LONGEST_TEXT / 2) - text),
                          text, character_start(text + length - LONGEST_TEXT / 2));
        json_string_set(value, tc_printable(arena, text));
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        readable(json_array_get(value, i), arena);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        readable(json_object_iter_value(at), arena);
    return value;
}

/* Writes and releases the value, and returns its bytes. Only a `<` could end the script element
 * that holds the data, and JSON has that only in strings. */
static size_t write_value(FILE *out, json_t *value) {
    tc_arena arena = {0};
    char *text = json_dumps(readable(value, &arena),
                            JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    size_t bytes = 0;
    for (const char *at = text; *at;) {
        const size_t plain = strcspn(at, "<");
        bytes += fwrite(at, 1, plain, out);
        at += plain;
        for (; *at == '<'; at++)
            bytes += fwrite("\\u003c", 1, strlen("\\u003c"), out);
    }
    json_free_t release;
    json_get_alloc_funcs(NULL, &release);
    release(text);
    json_decref(value);
    tc_arena_free(&arena);
    return bytes;
}

static json_t *label_at(const tc_report *report, size_t index) {
    return json_sprintf("%s=%s", report->labels[index].key, report->labels[index].value);
}

static json_t *gone_at(const tc_report *report, size_t index) {
    const tc_old_finding *old = &report->gone.items[index];
    return json_pack("{s:s, s:s}", "rule", old->rule, "message", old->message);
}

static json_t *finding_at(const tc_report *report, size_t index) {
    const tc_timeline *timeline = &report->pictures->timelines[index];
    json_t *finding = tc_json_of_timeline(&report->pictures->facts->trace, timeline);
    json_object_set_new(finding, "fails", json_boolean(tc_fails_gate(report, timeline->finding)));
    return finding;
}

/* Writes the first of `count` items, until they fill the room. Returns how many those are. */
static size_t write_list(FILE *out, const tc_report *report, const char *key, size_t count,
                         json_t *item_at(const tc_report *, size_t), size_t room) {
    fprintf(out, ",\n\"%s\":[", key);
    size_t written = 0;
    for (size_t bytes = 0; written < count && bytes < room; written++) {
        fputs(written ? ",\n" : "", out);
        bytes += write_value(out, item_at(report, written));
    }
    fputc(']', out);
    return written;
}

/* The JSON report, without the lists that have no bound. */
static json_t *json_of_head(const tc_report *report) {
    tc_report head = *report;
    head.findings.count = head.gone.count = head.label_count = 0;
    head.per_rank = false;
    head.waits = NULL;
    json_t *root = tc_json_of_report(&head);
    json_object_update_new(root, json_pack("{s:o, s:b, s:o, s:o, s:o, s:o}", "disabled_rules",
                                           tc_json_of_rules(report->disabled_rules), "ranks_known",
                                           report->ranks_known, "label_count",
                                           tc_json_count(report->label_count), "gone_count",
                                           tc_json_count(report->gone.count), "baselined_count",
                                           tc_json_count(report->baselined_count), "failing_count",
                                           tc_json_count(report->failing_count)));
    return root;
}

/* How many findings of each rule come after those that are shown. */
static json_t *json_of_rest(const tc_report *report, size_t shown) {
    tc_arena arena = {0};
    const tc_finding **order = tc_reading_order(report, &arena);
    json_t *rest = json_object();
    for (size_t i = shown; i < report->findings.count; i++) {
        const char *rule = order[i]->rule->id;
        json_object_set_new(rest, rule,
                            json_integer(json_integer_value(json_object_get(rest, rule)) + 1));
    }
    tc_arena_free(&arena);
    return rest;
}

static void write_data(FILE *out, const tc_report *report) {
    fputs("{\"head\":", out);
    write_value(out, json_of_head(report));
    write_list(out, report, "labels", report->label_count, label_at, LIST_ROOM);
    if (report->verdict != TC_NOT_CHECKED) {
        write_list(out, report, "gone", report->gone.count, gone_at, LIST_ROOM);
        const size_t shown = write_list(out, report, "findings", report->pictures->timeline_count,
                                        finding_at, FINDINGS_ROOM);
        fputs(",\n\"rest\":", out);
        write_value(out, json_of_rest(report, shown));
        fputs(",\n\"charts\":", out);
        write_value(out, tc_json_of_charts(report));
        fputs(",\n\"waits\":", out);
        write_value(out, tc_json_of_waits_chart(report));
    }
    fputc('}', out);
}

/* Copies the page up to the mark, and returns what follows the mark. */
static const char *write_until(FILE *out, const char *page, const char *mark) {
    const char *found = strstr(page, mark);
    fwrite(page, 1, (size_t)(found - page), out);
    return found + strlen(mark);
}

void tc_write_html(FILE *out, const tc_report *report, tc_style style) {
    (void)style;
    const char *page = write_until(out, (const char *)tc_page, "{{verdict}}");
    fputs(tc_verdict_name(report->verdict), out);
    page = write_until(out, page, "{{data}}");
    write_data(out, report);
    fputs(page, out);
}
