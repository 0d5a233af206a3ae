#include "outline.h"

#include "base/text.h"
#include "builder_state.h"

#include <inttypes.h>
#include <string.h>

bool tc_test_agrees(const char *found, const char *outline) {
    const bool agrees = strcmp(found, outline) == 0;
    if (!agrees) printf("\n    expected \"%s\"\n       found \"%s\"", outline, found);
    return agrees;
}

static const char *heading_of(const tc_finding *finding, tc_arena *arena) {
    return tc_format(arena, "%s%s%s %" PRIu64, finding->rule->id, finding->cause ? "/" : "",
                     finding->cause ? finding->cause : "", finding->count);
}

bool tc_test_finds(const tc_test_result *result, const char *outline) {
    tc_arena arena = {0};
    const char *found = result->status == TC_OK ? "" : "a refusal";
    for (size_t i = 0; i < result->report.findings.count; i++) {
        const tc_finding *finding = &result->report.findings.items[i];
        if (finding->severity == TC_NOTE) continue;
        found = tc_format(&arena, "%s%s%s on %s", found, *found ? ", " : "",
                          heading_of(finding, &arena), finding->ranks);
    }
    const bool agrees = tc_test_agrees(found, outline);
    tc_arena_free(&arena);
    return agrees;
}

bool tc_test_trace_yields(tc_test_trace *trace, tc_test_options options, const char *outline) {
    tc_test_result *result = tc_test_check(trace, options);
    const bool agrees = tc_test_finds(result, outline);
    tc_test_result_free(result);
    return agrees;
}

bool tc_test_yields(const char *script, const char *outline) {
    return tc_test_trace_yields(tc_test_script(script), (tc_test_options){0}, outline);
}

static int64_t microseconds(uint64_t ticks) {
    return (int64_t)(ticks - TC_TEST_EPOCH) / TC_US;
}

static const char *outline_pairs(const tc_facts *facts, tc_arena *arena) {
    const tc_pairs *pairs = &facts->pairs;
    static const char *const bases[TC_BASIS_COUNT] = {"", "#", "L", "P", "C", "?", "?"};
    const char *text = "";
    for (const tc_inbox *inbox = pairs->inboxes; inbox < pairs->inboxes + pairs->inbox_count;
         inbox++)
        for (uint32_t i = 0; i < inbox->receives->count; i++) {
            if (!inbox->partners[i]) continue;
            text = tc_format(arena, "%s%s%" PRId64 ">%" PRId64 "%s", text, *text ? " " : "",
                             microseconds(tc_time_of(tc_partner_of(inbox, i))),
                             microseconds(tc_time_of(tc_receive_in(inbox, i))),
                             bases[tc_basis_of(&facts->replay, inbox, i)]);
        }
    return *text ? text : "no pairs";
}

static const char *outline_finding(const tc_finding *finding, tc_arena *arena) {
    const char *text = heading_of(finding, arena);
    if (finding->first)
        text = tc_format(arena, "%s at %" PRId64 "@%" PRId64, text, finding->first->rank,
                         microseconds(finding->first->source.time));
    return finding->severity == TC_NOTE ? tc_format(arena, "(%s)", text) : text;
}

bool tc_test_trace_gives(tc_test_trace *trace, tc_test_options options, const char *outline) {
    tc_arena arena = {0};
    tc_test_result *result = tc_test_check(trace, options);
    const tc_summary *s = &result->report.summary;
    const char *found = outline_pairs(&result->check.facts, &arena);
    if (s->unchecked) found = tc_format(&arena, "%s, %" PRIu64 " unchecked", found, s->unchecked);
    for (size_t i = 0; i < result->report.findings.count; i++)
        found = tc_format(&arena, "%s; %s", found,
                          outline_finding(&result->report.findings.items[i], &arena));
    if (!tc_test_adds_up(s)) found = tc_format(&arena, "%s; the totals do not add up", found);
    const bool agrees = tc_test_agrees(found, outline);
    tc_test_result_free(result);
    tc_arena_free(&arena);
    return agrees;
}

bool tc_test_gives(const char *script, const char *outline) {
    return tc_test_recorder_gives(NULL, script, outline);
}

bool tc_test_recorder_gives(const char *creator, const char *script, const char *outline) {
    return tc_test_trace_gives(tc_test_script_with((tc_test_setup){.creator = creator}, script),
                               (tc_test_options){0}, outline);
}
