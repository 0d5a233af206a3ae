#include "diagnostics/baseline.h"

#include "base/text.h"
#include "diagnostics/blind_spots.h"
#include "diagnostics/fingerprint.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAKE_ONE "A baseline is the output of tracecheck --format json"

static tc_status load(const char *path, json_t **root, tc_error *err) {
    FILE *file = fopen(path, "rb");
    if (!file) return tc_fail(err, TC_BAD_INPUT, "%s. " MAKE_ONE, strerror(errno));
    /* Editors on Windows begin a file with a byte-order mark, which JSON does not allow. */
    const int first = getc(file);
    const bool has_mark = first == 0xef && getc(file) == 0xbb && getc(file) == 0xbf;
    if (!has_mark) ungetc(first, file);
    json_error_t problem;
    *root = json_loadf(file, 0, &problem);
    const int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (*root) return TC_OK;
    if (failure) return tc_fail(err, TC_BAD_INPUT, "%s. " MAKE_ONE, strerror(failure));
    if (first == EOF) return tc_fail(err, TC_BAD_INPUT, "it is empty. " MAKE_ONE);
    if (first == 0xff || first == 0xfe)
        return tc_fail(err, TC_BAD_INPUT, "it is saved as UTF-16. Save it as UTF-8");
    return tc_fail(err, TC_BAD_INPUT, "it is not JSON (line %d, column %d: %s). " MAKE_ONE,
                   problem.line, problem.column, problem.text);
}

/* NAN for what is no list such as "0-3,7". */
static double count_ranks(const char *list) {
    double count = 0;
    for (char *end; *list; list = end + (*end != '\0')) {
        const double first = (double)strtoul(list, &end, 10);
        const double last = *end == '-' ? (double)strtoul(end + 1, &end, 10) : first;
        if (end == list || last < first || (*end && *end != ',')) return NAN;
        count += last - first + 1;
    }
    return count;
}

static double per_rank(double count, double ranks) {
    return count / TC_MAX(ranks, 1);
}

/* A finding with several tags changes its fingerprint when all but one are fixed. That must not
 * fail the gate, so it is also known by each tag that its examples show. */
static void add_keys(tc_baseline *baseline, const char *fingerprint, const json_t *examples) {
    tc_baseline_key key = {.finding = baseline->findings.count};
    snprintf(key.fingerprint, sizeof key.fingerprint, "%s", fingerprint);
    TC_PUSH(baseline->keys, key);
    for (size_t i = 0; i < json_array_size(examples); i++) {
        const json_t *tag = json_object_get(json_array_get(examples, i), "tag");
        if (!json_is_integer(tag)) continue;
        TC_PUSH(baseline->keys, key);
        tc_narrow_fingerprint(TC_LAST(baseline->keys).fingerprint,
                              (uint64_t)json_integer_value(tag));
    }
}

static tc_status add_finding(tc_baseline *baseline, json_t *finding, size_t index, tc_error *err) {
    const char *rule, *fingerprint, *severity, *ranks, *message = "";
    double count;
    json_error_t problem;
    if (json_unpack_ex(finding, &problem, 0, "{s:s, s:s, s:s, s:F, s:s, s?s}", "rule", &rule,
                       "fingerprint", &fingerprint, "severity", &severity, "count", &count, "ranks",
                       &ranks, "message", &message) != 0)
        return tc_fail(err, TC_BAD_INPUT,
                       "finding %zu needs `rule`, `fingerprint`, `severity`, `ranks` and `message` "
                       "as text, and `count` as a number (%s). " MAKE_ONE,
                       index + 1, problem.text);
    if (isnan(count_ranks(ranks)))
        return tc_fail(err, TC_BAD_INPUT,
                       "finding %zu has the ranks `%s`, not a list such as 0-3,7", index + 1,
                       ranks);
    const double communicators =
        json_number_value(json_object_get(json_object_get(finding, "details"), "communicators"));
    tc_old_finding old = {tc_format(&baseline->arena, "%s", rule),
                          tc_format(&baseline->arena, "%s", fingerprint),
                          tc_format(&baseline->arena, "%s", message),
                          TC_OFF,
                          per_rank(count, count_ranks(ranks)),
                          TC_MAX(communicators, 1),
                          false};
    if (!tc_severity_named(severity, &old.severity))
        return tc_fail(err, TC_BAD_INPUT,
                       "finding %zu has the severity `%s`, not error, warning or note", index + 1,
                       severity);
    const tc_rule *known = tc_rule_named(rule);
    old.is_clock_note = old.severity == TC_NOTE && known && known->blame == TC_CLOCKS;
    add_keys(baseline, fingerprint, json_object_get(finding, "examples"));
    TC_PUSH(baseline->findings, old);
    return TC_OK;
}

static tc_status read_report(tc_baseline *baseline, const json_t *root, tc_error *err) {
    const json_t *version = json_object_get(root, "schema_version");
    const json_t *findings = json_object_get(root, "findings");
    const char *verdict = json_string_value(json_object_get(root, "verdict"));
    if (json_object_get(root, "runs"))
        return tc_fail(err, TC_BAD_INPUT, "it is a SARIF log. " MAKE_ONE);
    if (json_number_value(version) > TC_SCHEMA_VERSION)
        return tc_fail(err, TC_BAD_INPUT,
                       "a newer tracecheck wrote it (schema %g). Upgrade this one",
                       json_number_value(version));
    if (verdict && strcmp(verdict, tc_verdict_name(TC_NOT_CHECKED)) == 0)
        return tc_fail(err, TC_BAD_INPUT,
                       "it is the report of a run that checked nothing. Use one that has findings");
    if (!json_is_number(version) || !json_is_array(findings))
        return tc_fail(err, TC_BAD_INPUT,
                       "it lacks the number `schema_version` or the list `findings`. " MAKE_ONE);
    const json_t *incomplete = json_object_get(root, "incomplete_rules");
    for (size_t i = 0; i < json_array_size(incomplete); i++) {
        const char *id = json_string_value(json_array_get(incomplete, i));
        if (id && tc_rule_named(id)) baseline->incomplete_rules |= tc_rule_bit(tc_rule_named(id));
    }
    tc_status status = TC_OK;
    for (size_t i = 0; i < json_array_size(findings) && status == TC_OK; i++)
        status = add_finding(baseline, json_array_get(findings, i), i, err);
    return status;
}

static int by_fingerprint(const void *a, const void *b) {
    const tc_baseline_key *x = a, *y = b;
    return strcmp(x->fingerprint, y->fingerprint);
}

tc_status tc_baseline_read(const char *path, tc_baseline *baseline, tc_error *err) {
    *baseline = (tc_baseline){0};
    baseline->path = tc_valid_utf8(&baseline->arena, path);
    json_t *root = NULL;
    tc_status status = load(path, &root, err);
    if (status == TC_OK) status = read_report(baseline, root, err);
    json_decref(root);
    TC_SORT(baseline->keys, by_fingerprint);
    return status == TC_OK ? TC_OK
                           : tc_error_wrap(err, status, "cannot use the baseline `%s`", path);
}

void tc_baseline_free(tc_baseline *baseline) {
    TC_RELEASE(baseline->findings);
    TC_RELEASE(baseline->keys);
    tc_arena_free(&baseline->arena);
}

static size_t first_with(const tc_baseline *baseline, const char *fingerprint) {
    size_t k = 0;
    TC_BISECT(k, baseline->keys.count,
              strcmp(baseline->keys.items[k].fingerprint, fingerprint) < 0);
    return k;
}

/* A finding that this run could not see is not known to be gone. What the baseline's run could not
 * see either does not count, since the finding showed in spite of it. */
static bool may_be_hidden(const tc_baseline *baseline, const tc_report *report,
                          const tc_old_finding *old) {
    const tc_rule *rule = tc_rule_named(old->rule);
    return rule && (report->not_applicable_rules & tc_rule_bit(rule) ||
                    tc_hidden_by(report, rule) & ~baseline->incomplete_rules);
}

/* A finding, or a part of one, as a baseline judges it. */
typedef struct {
    tc_severity severity;
    double count_per_rank, communicators;
    bool is_part;
} candidate;

/* The number of communicators at a call site tends to follow that of the ranks, so the count may
 * also grow with it. */
static bool is_no_worse(const candidate *now, const tc_old_finding *old) {
    if (now->severity > old->severity && old->severity < TC_WARNING) return false;
    if (now->is_part && old->communicators > 1) return false; /* That count is of many parts. */
    const double growth = TC_MAX(now->communicators / old->communicators, 1);
    return now->count_per_rank <= 2 * growth * old->count_per_rank;
}

/* Marks the keys with this fingerprint, and returns whether any of them excuses `now`. That may be
 * NULL, to mark only. */
static bool match(const tc_baseline *baseline, const char *fingerprint, const candidate *now,
                  bool *is_matched) {
    bool is_excused = false;
    for (size_t k = first_with(baseline, fingerprint); k < baseline->keys.count; k++) {
        const tc_baseline_key *key = &baseline->keys.items[k];
        if (strcmp(key->fingerprint, fingerprint) != 0) break;
        if ((is_excused || !now) && is_matched[k]) break; /* Then so are the rest. */
        is_matched[k] = true;
        is_excused |= now && is_no_worse(now, &baseline->findings.items[key->finding]);
    }
    return is_excused;
}

/* A baseline may list each part of a finding on its own. It then excuses the whole if it excuses
 * every part. */
static bool match_parts(const tc_baseline *baseline, const tc_finding *finding, bool *is_matched) {
    bool is_excused = finding->part_count > 0;
    for (size_t i = 0; i < finding->part_count; i++) {
        const tc_finding_part *part = &finding->parts[i];
        const candidate now = {finding->severity,
                               per_rank((double)part->count, (double)part->rank_count), 1, true};
        is_excused = match(baseline, part->fingerprint, is_excused ? &now : NULL, is_matched);
    }
    return is_excused;
}

static void excuse(const tc_baseline *baseline, tc_finding *finding, bool *is_matched) {
    const candidate now = {finding->severity,
                           per_rank((double)finding->count, (double)finding->rank_count),
                           (double)finding->communicators, false};
    finding->baselined = match(baseline, finding->fingerprint, &now, is_matched);
    finding->baselined |= match_parts(baseline, finding, is_matched);
    /* An old finding that another tag has joined lives on in this one, and is not gone. */
    for (size_t i = 0; i < finding->example_count; i++) {
        if (finding->first[i].tag == TC_ABSENT) continue;
        char narrowed[sizeof finding->fingerprint];
        memcpy(narrowed, finding->fingerprint, sizeof narrowed);
        tc_narrow_fingerprint(narrowed, (uint64_t)finding->first[i].tag);
        match(baseline, narrowed, NULL, is_matched);
    }
}

void tc_apply_baseline(const tc_baseline *baseline, tc_report *report) {
    bool *is_matched = TC_NEW(bool, baseline->keys.count);
    bool *is_present = TC_NEW(bool, baseline->findings.count);
    for (size_t i = 0; i < report->findings.count; i++)
        excuse(baseline, &report->findings.items[i], is_matched);
    for (size_t k = 0; k < baseline->keys.count; k++)
        is_present[baseline->keys.items[k].finding] |= is_matched[k];
    report->baseline_path = baseline->path;
    for (size_t i = 0; i < baseline->findings.count; i++) {
        const tc_old_finding *old = &baseline->findings.items[i];
        if (!is_present[i] && !old->is_clock_note && !may_be_hidden(baseline, report, old))
            TC_PUSH(report->gone, *old);
    }
    tc_free(is_matched);
    tc_free(is_present);
}
