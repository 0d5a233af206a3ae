#include "check/check.h"

#include "base/text.h"
#include "base/workers.h"
#include "check/declarations.h"
#include "check/waits.h"
#include "diagnostics/diagnose.h"
#include "diagnostics/pictures/pictures.h"
#include "diagnostics/time_report.h"
#include "replay/replay.h"
#include "waits/analysis.h"

static tc_report new_report(const char *archive, const tc_check_settings *settings) {
    tc_report report = {.labels = settings->labels.items,
                        .label_count = settings->labels.count,
                        .per_rank = settings->per_rank};
    report.path = tc_valid_utf8(&report.arena, archive);
    return report;
}

tc_report tc_error_report(const char *archive, const tc_check_settings *settings,
                          const char *message) {
    tc_report report = new_report(archive, settings);
    report.verdict = TC_NOT_CHECKED;
    report.error = message;
    report.exit_status = TC_EXIT_ERROR;
    return report;
}

tc_status tc_check_open(const char *archive, const tc_check_settings *settings, tc_check *check,
                        tc_error *err) {
    *check = (tc_check){.settings = settings, .report = new_report(archive, settings)};
    tc_status status = TC_OK;
    if (settings->baseline_path && tc_worker_index() == 0)
        status = tc_baseline_read(settings->baseline_path, &check->baseline, err);
    if (status == TC_OK) status = tc_trace_open(archive, &check->facts.trace, err);
    if (status == TC_OK) status = tc_declare_assertions(settings, &check->facts.trace, err);
    return status;
}

void tc_check_read(tc_check *check) {
    tc_trace_read(&check->facts.trace, check->settings->examples, check->settings->threads);
}

static void read_for_check(tc_check *check) {
    tc_trace *trace = &check->facts.trace;
    if (check->settings->waits)
        trace->path_logs =
            TC_ARENA_NEW(&trace->arena, tc_path_log, trace->definitions.locations.count);
    tc_check_read(check);
}

static void match(tc_check *check) {
    tc_facts *facts = &check->facts;
    const double ticks =
        check->settings->clock_tolerance * (double)facts->trace.definitions.ticks_per_second + 0.5;
    facts->tolerance = (uint64_t)TC_MIN(ticks, (double)TC_DIFFERENCE_LIMIT);
    tc_match_messages(&facts->trace, facts->tolerance, &facts->pairs);
    tc_match_collectives(&facts->trace, &facts->collectives);
    tc_check_windows(&facts->trace, check->settings->examples, &facts->windows);
}

static void replay(tc_check *check) {
    tc_facts *facts = &check->facts;
    tc_replay_run(&facts->trace, &facts->pairs, &facts->collectives, &facts->replay);
    tc_find_stuck(&facts->trace, &facts->pairs, &facts->collectives, &facts->stuck);
}

static void analyze_timing(tc_check *check) {
    tc_facts *facts = &check->facts;
    tc_analyze_timing(&facts->replay, facts->tolerance, check->settings->waits, &facts->timing);
    if (check->settings->waits) check->clocks_disagree = !tc_explain_waits(facts, &check->waits);
}

static void diagnose(tc_check *check) {
    const tc_check_settings *settings = check->settings;

    tc_diagnose(&check->facts, settings->examples, settings->source_root, &check->report);
    tc_apply_gate(&settings->gate, check->baseline.path ? &check->baseline : NULL, &check->report);
    if (settings->waits)
        tc_report_waits(&check->facts, &check->waits, check->clocks_disagree, settings->source_root,
                        &check->report);
    if (settings->needs_pictures) tc_collect_pictures(&check->facts, &check->report);
}

void tc_check_run(tc_check *check) {
    /* Replay comes before timing, since a pair on a causal cycle says nothing about the clocks. */
    static const struct {
        tc_stage stage;
        void (*run)(tc_check *check);
    } stages[] = {{TC_STAGE_READING, read_for_check},
                  {TC_STAGE_MATCHING, match},
                  {TC_STAGE_REPLAYING, replay},
                  {TC_STAGE_TIMING, analyze_timing},
                  {TC_STAGE_DIAGNOSING, diagnose}};
    for (size_t i = 0; i < TC_LENGTH(stages); i++) {
        tc_progress_begin(stages[i].stage, 0);
        stages[i].run(check);
        if (check->after_stage) check->after_stage(stages[i].stage);
    }
}

void tc_check_free(tc_check *check) {
    tc_facts *facts = &check->facts;
    tc_report_free(&check->report);
    TC_RELEASE(facts->damage);
    tc_wait_analysis_free(&check->waits);
    tc_timing_free(&facts->timing);
    tc_replay_free(&facts->replay);
    tc_windows_free(&facts->windows);
    tc_collectives_free(&facts->collectives);
    tc_pairs_free(&facts->pairs);
    tc_trace_free(&facts->trace);
    tc_baseline_free(&check->baseline);
}
