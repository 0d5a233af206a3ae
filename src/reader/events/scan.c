#include "reader/events/scan.h"

void tc_scan_begin_location(tc_scan *scan, tc_scan_context *context, uint32_t location,
                            uint64_t *expected, tc_operation_log *log) {
    const tc_definitions *definitions = &context->trace->definitions;
    scan->times = (tc_time_check){.floor = TC_FOREVER, .latest = TC_FOREVER};
    if (definitions->has_range) {
        scan->times.earliest = definitions->start - (definitions->start > 0);
        scan->times.latest =
            tc_saturating_add(tc_saturating_add(definitions->start, definitions->length), 1);
    }
    tc_call_stack_reset(&scan->stack, context->finder);
    scan->envelopes = (tc_envelope_reader){definitions, &scan->local, &context->anomalies,
                                           .process = tc_process_of(context->trace, location)};
    scan->context = context;
    scan->definitions = definitions;
    scan->tracker = context->tracker;
    scan->log = log;

    scan->location = location;
    scan->own_keys = (location + UINT64_C(1)) << 32;
    scan->call_context = TC_NONE;
    scan->expected = expected;
    if (context->trace->path_logs) {
        tc_path_log *paths = &context->trace->path_logs[location];
        paths->changes.count = paths->settled = 0; /* A process may be read twice. */
        uint64_t records = 0;
        for (int kind = TC_KIND_SEND; kind <= TC_KIND_COLLECTIVE_END; kind++)
            records += expected[kind];
        /* Enough, unless each of many calls has many functions before it. */
        TC_RESERVE(paths->changes, TC_MIN(expected[TC_KIND_ENTER] + expected[TC_KIND_LEAVE],
                                          TC_FEWEST_CONDENSED * records + TC_MOST_CONDENSED));
    }
    scan->collective_began = TC_FOREVER;
    scan->switched_at = 0;
    scan->was_paused = scan->resumes_at_next_event = false;
    scan->added_traits = tc_thread_is_watched(definitions, location) ? TC_CALL_WATCHED : 0;
    scan->summary = (tc_location_summary){.first_time = TC_FOREVER};
}

void tc_scan_free(tc_scan *scan) {
    tc_call_stack_free(&scan->stack);
    TC_RELEASE(scan->local.intervals);
}

static void note_time(tc_scan *scan, tc_anomaly_kind kind, uint64_t time, uint64_t number,
                      uint64_t compared_with) {
    /* Whole traces can lie out of range, so only the kept examples pay for a call path. */
    tc_event *kept =
        tc_anomalies_add(&scan->context->anomalies, kind, (tc_event){.location = scan->location});
    if (!kept) return;
    *kept = tc_scan_event(scan, TC_OTHER_EVENT, time, number);
    kept->entered = compared_with;
}

void tc_scan_odd_time(tc_scan *scan, uint64_t time, uint64_t number) {
    const uint64_t previous = tc_scan_time(scan);
    const bool in_range = time >= scan->times.earliest && time <= scan->times.latest;
    if (time < previous) note_time(scan, TC_TIME_REVERSAL, time, number, previous);
    if (!in_range) note_time(scan, TC_TIME_OUT_OF_RANGE, time, number, time);
    scan->summary.first_time = TC_MIN(scan->summary.first_time, time);
    scan->summary.last_time = TC_MAX(scan->summary.last_time, previous);
    scan->times.previous = time;
    scan->times.floor = in_range ? time : TC_FOREVER;
    if (!scan->resumes_at_next_event) return;
    scan->resumes_at_next_event = false;
    const tc_operation resume = tc_scan_operation(scan, TC_OP_RESUME, TC_OTHER_EVENT, time, number);
    tc_scan_submit(scan, &resume);
}
