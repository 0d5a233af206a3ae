#include "diagnostics/writers/json.h"

#include "diagnostics/writers/formats.h"
#include "diagnostics/writers/waits.h"

#include <inttypes.h>

json_t *tc_json_count(uint64_t count) {
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

static json_t *number_or_null(int64_t number) {
    return number == TC_ABSENT ? json_null() : json_integer(number);
}

/* JavaScript would round such a number. */
static json_t *wide_number(uint64_t number) {
    return json_sprintf("%" PRIu64, number);
}

static json_t *json_of_example(const tc_example *example) {
    json_t *call_path = json_array();
    for (size_t i = 0; i < example->depth; i++)
        json_array_append_new(call_path, json_string(example->call_path[i]));
    return json_pack("{s:o, s:o, s:o, s:o, s:f, s:o, s:o, s:o?, s:o, s:s?, s:o?, s:s?, s:o?}",
                     "rank", number_or_null(example->rank), "location",
                     wide_number(example->location), "event", tc_json_count(example->source.number),
                     "ticks", wide_number(example->source.time), "seconds", example->seconds,
                     "peer", number_or_null(example->peer), "tag", number_or_null(example->tag),
                     "bytes", example->has_bytes ? tc_json_count(example->source.bytes) : NULL,
                     "call_path", call_path, "file", example->file, "line",
                     example->line ? json_integer(example->line) : NULL, "line_of",
                     tc_line_of(example), "partner",
                     example->partner ? json_of_example(example->partner) : NULL);
}

static json_t *json_of_details(const tc_finding *finding) {
    json_t *details = json_copy(finding->details);
    if (finding->unchecked_count) json_object_set_new(details, "unchecked", json_array());
    for (size_t i = 0; i < finding->unchecked_count; i++)
        json_array_append_new(json_object_get(details, "unchecked"),
                              json_of_example(&finding->unchecked[i]));
    if (!finding->steps_key) return details;
    json_t *steps = json_array();
    for (size_t i = 0; i < finding->step_count; i++) {
        json_t *step = json_of_example(&finding->steps[i]);
        json_object_set_new(step, "label", json_string(finding->steps[i].label));
        json_array_append_new(steps, step);
    }
    json_object_set_new(details, finding->steps_key, steps);
    return details;
}

json_t *tc_json_of_finding(const tc_finding *finding) {
    json_t *examples = json_array();
    for (size_t i = 0; i < finding->example_count; i++)
        json_array_append_new(examples, json_of_example(&finding->first[i]));
    json_t *communicator = finding->communicator
                               ? json_pack("{s:I, s:s}", "id", (json_int_t)finding->communicator_id,
                                           "name", finding->communicator)
                               : NULL;
    return json_pack(
        "{s:s, s:s, s:s, s:s?, s:s?, s:s, s:s?, s:s, s:o, s:s, s:o?, s:s, s:b, s:o, s:o}", "rule",
        finding->rule->id, "family", tc_family_name(finding->rule->family), "severity",
        tc_severity_name(finding->severity), "cause", finding->cause, "blame",
        tc_blame_name(finding->blame), "message", finding->message, "note", finding->note, "help",
        finding->help, "count", tc_json_count(finding->count), "ranks", finding->ranks,
        "communicator", communicator, "fingerprint", finding->fingerprint, "baselined",
        finding->baselined, "details", json_of_details(finding), "examples", examples);
}

static json_t *json_of_summary(const tc_summary *summary) {
    const struct {
        const char *key;
        uint64_t count;
    } fields[] = {{"sends", summary->sends},
                  {"receives", summary->receives},
                  {"matched", summary->matched},
                  {"pending_sends", summary->pending_sends},
                  {"pending_receives", summary->pending_receives},
                  {"unchecked", summary->unchecked},
                  {"irregular", summary->irregular},
                  {"early", summary->early},
                  {"length_mismatches", summary->length_mismatches},
                  {"range_violations", summary->range_violations},
                  {"undetermined", summary->undetermined},
                  {"could_overtake", summary->could_overtake},
                  {"errors", summary->errors},
                  {"warnings", summary->warnings},
                  {"notes", summary->notes}};
    json_t *object = json_object();
    for (size_t i = 0; i < TC_LENGTH(fields); i++)
        json_object_set_new(object, fields[i].key, tc_json_count(fields[i].count));
    return object;
}

static json_t *add_times(json_t *object, const tc_times *time) {
    json_object_set_new(object, "total_seconds", json_real(time->total));
    json_object_set_new(object, "mpi_seconds", json_real(time->mpi));
    json_object_set_new(object, "startup_seconds", json_real(time->startup));
    json_object_set_new(object, "computing_seconds", json_real(tc_computing_time(time)));
    json_object_set_new(object, "late_sender_seconds", json_real(time->late_sender));
    json_object_set_new(object, "late_receiver_seconds", json_real(time->late_receiver));
    json_object_set_new(object, "collective_wait_seconds", json_real(time->collective_wait));
    return object;
}

static json_t *json_of_ranks(const tc_report *report) {
    json_t *ranks = json_array();
    for (uint64_t rank = 0; report->ranks_known && rank < report->processes; rank++) {
        const tc_rank_row *row = &report->ranks[rank];
        json_t *object = add_times(json_pack("{s:I}", "rank", (json_int_t)rank), &row->time);
        json_object_set_new(object, "events", tc_json_count(row->events));
        json_object_set_new(object, "sends", tc_json_count(row->sends));
        json_object_set_new(object, "receives", tc_json_count(row->receives));
        json_object_set_new(object, "bytes_sent", tc_json_count(row->bytes_sent));
        json_object_set_new(object, "bytes_received", tc_json_count(row->bytes_received));
        json_array_append_new(ranks, object);
    }
    return ranks;
}

static json_t *json_of_hint_answers(const tc_report *report) {
    json_t *answers = json_array();
    for (size_t i = 0; i < report->hint_answer_count; i++) {
        const tc_hint_answer *at = &report->hint_answers[i];
        json_array_append_new(answers,
                              json_pack("{s:I, s:s, s:o, s:s, s:o, s:o}", "id", (json_int_t)at->id,
                                        "name", at->name, "communicators",
                                        tc_json_count(at->communicators), "answer",
                                        at->could_overtake ? "no"
                                        : at->is_certain   ? "yes"
                                                           : "unknown",
                                        "messages", tc_json_count(at->messages), "could_overtake",
                                        tc_json_count(at->could_overtake)));
    }
    return answers;
}

static json_t *json_of_baseline(const tc_report *report) {
    json_t *gone = json_array();
    for (size_t i = 0; i < report->gone.count; i++) {
        const tc_old_finding *old = &report->gone.items[i];
        json_array_append_new(gone, json_pack("{s:s, s:s, s:s, s:s}", "rule", old->rule, "severity",
                                              tc_severity_name(old->severity), "message",
                                              old->message, "fingerprint", old->fingerprint));
    }
    return json_pack("{s:s, s:o}", "path", report->baseline_path, "gone", gone);
}

json_t *tc_json_of_rules(uint64_t rules) {
    json_t *ids = json_array();
    for (size_t r = 0; r < tc_rule_count; r++)
        if (rules & tc_rule_bit(tc_rules[r]))
            json_array_append_new(ids, json_string(tc_rules[r]->id));
    return ids;
}

static void add_results(json_t *root, const tc_report *report) {
    json_object_update_new(json_object_get(root, "archive"),
                           json_pack("{s:s, s:s?, s:o, s:o, s:o, s:f}", "creator", report->creator,
                                     "otf2_version", report->otf2_version, "processes",
                                     tc_json_count(report->processes), "locations",
                                     tc_json_count(report->locations), "events",
                                     tc_json_count(report->events), "seconds", report->seconds));
    json_t *findings = json_array();
    for (size_t i = 0; i < report->findings.count; i++)
        json_array_append_new(findings, tc_json_of_finding(&report->findings.items[i]));
    json_object_set_new(root, "incomplete_rules", tc_json_of_rules(report->incomplete_rules));
    json_object_set_new(root, "not_applicable", tc_json_of_rules(report->not_applicable_rules));
    json_object_set_new(root, "summary", json_of_summary(&report->summary));
    json_object_set_new(root, "time", add_times(json_object(), &report->time));
    json_object_set_new(root, "findings", findings);
    if (report->baseline_path) json_object_set_new(root, "baseline", json_of_baseline(report));
    if (report->waits) tc_add_waits_to_json(root, report->waits);
    if (report->hint_answers)
        json_object_set_new(root, "may_allow_overtaking", json_of_hint_answers(report));
    if (report->per_rank) json_object_set_new(root, "ranks", json_of_ranks(report));
}

json_t *tc_json_of_report(const tc_report *report) {
    json_t *labels = json_object();
    for (size_t i = 0; i < report->label_count; i++)
        json_object_set_new(labels, report->labels[i].key, json_string(report->labels[i].value));
    json_t *root = json_pack("{s:i, s:{s:s, s:s}, s:{s:s}, s:o, s:s, s:b}", "schema_version",
                             TC_SCHEMA_VERSION, "tool", "name", "tracecheck", "version", TC_VERSION,
                             "archive", "path", report->path, "labels", labels, "verdict",
                             tc_verdict_name(report->verdict), "complete", report->complete);
    if (report->verdict == TC_NOT_CHECKED)
        json_object_set_new(root, "message", json_string(report->error));
    else
        add_results(root, report);
    return root;
}

void tc_dump_json(FILE *out, json_t *value) {
    /* Twelve digits keep nanoseconds for a quarter of an hour, and drop the noise of summing. */
    json_dumpf(value, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    fputc('\n', out);
    json_decref(value);
}

void tc_write_json(FILE *out, const tc_report *report, tc_style style) {
    (void)style;
    tc_dump_json(out, tc_json_of_report(report));
}
