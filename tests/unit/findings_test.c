/* What one finding is, what its message may claim, and which baselines excuse it. */
#include "diagnostics/baseline.h"
#include "outline.h"

#include <stdlib.h>
#include <string.h>

static const tc_test_options defaults;

static json_int_t detail(const tc_finding *finding, const char *key) {
    return json_integer_value(json_object_get(finding->details, key));
}

/* One unreceived send on each of the copies from `first` to `last`, whose number is its tag. */
static tc_test_result *on_copies(const char *name, uint32_t first, uint32_t last) {
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 2});
    tc_test_call(tc_test_rank(trace, 1), "work");
    for (uint32_t copy = first; copy <= last; copy++) {
        char text[32];
        snprintf(text, sizeof text, "%s%u", name, copy);
        const uint32_t comm = tc_test_comm(trace, *name ? text : "", 2, NULL);
        tc_test_send(tc_test_rank(trace, 0),
                     (tc_test_message){.peer = 1, .tag = copy, .comm = comm});
    }
    return tc_test_check(trace, defaults);
}

/* One unreceived send at each of the depths from `first` to `last`. */
static tc_test_result *at_depths(const char *unused, uint32_t first, uint32_t last) {
    (void)unused;
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 2});
    tc_test_call(tc_test_rank(trace, 1), "work");
    tc_test_thread *thread = tc_test_rank(trace, 0);
    for (uint32_t depth = 1; depth <= last; depth++)
        tc_test_act(thread, "enter solve; enter refine%s", depth >= first ? "; Send 1" : "");
    for (uint32_t depth = 1; depth <= last; depth++)
        tc_test_act(thread, "leave refine; leave solve");
    return tc_test_check(trace, defaults);
}

static void communicators_that_no_name_tells_apart_share_a_finding(void) {
    static const struct {
        const char *name;
        size_t findings;
    } cases[] = {{"", 1}, {"Comm ", 1}, {"row", 50}};
    for (size_t i = 0; i < TC_LENGTH(cases); i++) {
        tc_test_result *result = on_copies(cases[i].name, 1, 50);
        CU_ASSERT_EQUAL_FATAL(result->report.findings.count, cases[i].findings);
        const tc_finding *finding = result->report.findings.items;
        CU_ASSERT_EQUAL(finding->count, 50 / cases[i].findings);
        CU_ASSERT_EQUAL(detail(finding, "communicators"), (json_int_t)finding->count);
        CU_ASSERT_EQUAL(finding->communicator_id, 1);
        tc_test_result_free(result);
    }
}

static void a_recursion_is_one_finding_with_the_fingerprint_of_its_first_level(void) {
    tc_test_result *deep = at_depths("", 1, 300), *shallow = at_depths("", 1, 1);
    CU_ASSERT(tc_test_finds(deep, "pending-send 300 on 0"));
    CU_ASSERT_EQUAL(detail(deep->report.findings.items, "call_paths"), 300);
    CU_ASSERT_STRING_EQUAL(deep->report.findings.items->fingerprint,
                           shallow->report.findings.items->fingerprint);
    tc_test_result_free(deep);
    tc_test_result_free(shallow);
    CU_ASSERT(tc_test_yields("0: enter a; Send 1; enter b; Send 1; leave b; leave a | 1: call work",
                             "pending-send 1 on 0, pending-send 1 on 0"));
}

typedef tc_test_result *run(const char *name, uint32_t first, uint32_t last);

/* The baseline lists the parts 1 to 5 as findings of their own. */
static bool parts_excuse(run *check, uint32_t first, uint32_t last, size_t gone) {
    json_t *findings = json_array();
    for (uint32_t part = 1; part <= 5; part++) {
        tc_test_result *result = check("", part, part);
        char *text = tc_test_render(result, "json");
        json_t *report = json_loads(text, 0, NULL);
        json_array_extend(findings, json_object_get(report, "findings"));
        json_decref(report);
        free(text);
        tc_test_result_free(result);
    }
    tc_test_trace *holder = tc_test_trace_new((tc_test_setup){.ranks = 1}); /* For its folder. */
    const char *path = tc_test_file(holder, "baseline.json");
    json_t *stored = json_pack("{s:i, s:o}", "schema_version", 1, "findings", findings);
    json_dump_file(stored, path, 0);
    json_decref(stored);
    tc_baseline baseline;
    tc_error err;
    CU_ASSERT_EQUAL(tc_baseline_read(path, &baseline, &err), TC_OK);
    tc_test_result *result = check("", first, last);
    tc_apply_baseline(&baseline, &result->report);
    const bool is_excused = result->report.findings.items->baselined;
    CU_ASSERT_EQUAL(result->report.gone.count, gone);
    tc_test_result_free(result);
    tc_baseline_free(&baseline);
    tc_test_trace_free(holder);
    return is_excused;
}

static void a_baseline_that_lists_each_part_excuses_the_whole(void) {
    run *const checks[] = {on_copies, at_depths};
    for (size_t i = 0; i < TC_LENGTH(checks); i++) {
        CU_ASSERT(parts_excuse(checks[i], 1, 5, 0));
        CU_ASSERT(parts_excuse(checks[i], 3, 5, 2));
        CU_ASSERT(!parts_excuse(checks[i], 1, 6, 0));
    }
}

static bool says(tc_test_trace *trace, const char *rule, const char *words) {
    tc_test_result *result = tc_test_check(trace, defaults);
    const tc_finding *finding = tc_test_finding(result, rule);
    const bool does = finding && strstr(finding->message, words);
    if (finding && !does) printf("\n%s", finding->message);
    tc_test_result_free(result);
    return does;
}

static void the_first_example_does_not_speak_for_all(void) {
    CU_ASSERT(says(tc_test_script("0: Send 1 tag=0 bytes=1; Send 1 tag=2 bytes=2 | 1: Recv 0 tag=1 "
                                  "bytes=1; Recv 0 tag=3 bytes=2"),
                   "pending-send", "with another tag, the first with tag 1"));
    CU_ASSERT(says(tc_test_script("0: Send 1 | 1: Recv 0 tag=1"), "pending-send",
                   "is recorded as received with tag 1"));
    CU_ASSERT(
        says(tc_test_script("0: Bcast 0; Bcast 1 | 1: Bcast 0; Bcast 1 | 2: Bcast 1; Bcast 2"),
             "collective-mismatch", "in the first case rank 1 in place of rank 0"));
}

static void a_span_of_centuries_is_not_clamped(void) {
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 1, .declared_length = 1});
    tc_test_enter(tc_test_rank(trace, 0), "main");
    tc_test_leave(tc_test_at(tc_test_rank(trace, 0), UINT64_C(5000000000000000000)), "main");
    CU_ASSERT(says(trace, "time-out-of-range", "by 5000000000 s"));
}

static void each_rank_has_its_event_count(void) {
    tc_test_result *result = tc_test_check(
        tc_test_script("0: Send 1; call work | 1: Recv 0 | 1: call work; call work"), defaults);
    CU_ASSERT(result->report.ranks[0].events == 5 && result->report.ranks[1].events == 7);
    tc_test_result_free(result);
}

TC_TEST_MAIN(TC_TEST(communicators_that_no_name_tells_apart_share_a_finding),
             TC_TEST(a_recursion_is_one_finding_with_the_fingerprint_of_its_first_level),
             TC_TEST(a_baseline_that_lists_each_part_excuses_the_whole),
             TC_TEST(the_first_example_does_not_speak_for_all),
             TC_TEST(a_span_of_centuries_is_not_clamped), TC_TEST(each_rank_has_its_event_count))
