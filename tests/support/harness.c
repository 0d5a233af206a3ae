#include "harness.h"

#include "diagnostics/writers/formats.h"
#include "diagnostics/writers/pairs_csv.h"

#include <CUnit/Basic.h>
#include <stdlib.h>
#include <string.h>

tc_test_result *tc_test_check_path(const char *path, tc_test_options options) {
    tc_test_result *result = TC_NEW(tc_test_result, 1);
    tc_check_settings *settings = &result->settings;
    *settings = tc_default_settings();
    settings->needs_pictures = true;
    settings->threads = options.threads ? options.threads : 1;
    if (options.examples) settings->examples = options.examples;
    if (options.tolerance != 0) settings->clock_tolerance = TC_MAX(options.tolerance, 0);
    TC_PUSH(settings->declarations, (tc_declaration){"", "all", options.assertions});

    settings->waits = options.waits;
    result->status = tc_check_open(path, settings, &result->check, &result->error);
    if (result->status == TC_OK) tc_check_run(&result->check);

    result->report = result->check.report;
    return result;
}

tc_test_result *tc_test_check(tc_test_trace *trace, tc_test_options options) {
    tc_test_result *result = tc_test_check_path(tc_test_finish(trace), options);
    tc_test_trace_free(trace);
    return result;
}

void tc_test_result_free(tc_test_result *result) {
    result->check.report = result->report;
    tc_check_free(&result->check);
    tc_settings_free(&result->settings);
    tc_free(result);
}

const tc_finding *tc_test_finding(const tc_test_result *result, const char *rule) {
    for (size_t i = 0; i < result->report.findings.count; i++)
        if (strcmp(result->report.findings.items[i].rule->id, rule) == 0)
            return &result->report.findings.items[i];
    return NULL;
}

char *tc_test_render(const tc_test_result *result, const char *format) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (strcmp(format, "pairs") == 0)
        tc_write_pairs(out, &result->check.facts);
    else
        tc_format_named(format)->write(out, &result->report, (tc_style){0});
    fclose(out);
    return text;
}

bool tc_test_adds_up(const tc_summary *summary) {
    return summary->sends + summary->receives == 2 * summary->matched + summary->pending_sends +
                                                     summary->pending_receives + summary->unchecked;
}

uint32_t tc_test_scaled(uint32_t usual) {
    const char *factor = getenv("TC_TEST_ROUNDS");
    return usual * (factor ? (uint32_t)strtoul(factor, NULL, 10) : 1);
}

int tc_test_main(char **argv, const tc_test_case *cases, size_t count) {
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite(argv[0], NULL, NULL);
    for (size_t i = 0; i < count; i++)
        if (!argv[1] || strcmp(argv[1], cases[i].name) == 0)
            CU_add_test(suite, cases[i].name, cases[i].run);
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    const bool passed = CU_get_number_of_asserts() > 0 && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    return passed ? 0 : 1;
}
