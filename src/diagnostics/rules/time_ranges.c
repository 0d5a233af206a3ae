/* The rules about timestamps on one location. */
#include "diagnostics/draft.h"

static void check_range(tc_tallies *tallies) {
    tc_tally_anomalies(tallies, TC_TIME_OUT_OF_RANGE, 0, false);
}

static void describe_range(tc_draft *draft) {
    const tc_trace *trace = &draft->facts->trace;
    const tc_definitions *definitions = draft->definitions;
    const uint64_t end = tc_saturating_add(definitions->start, definitions->length);
    const double before = tc_seconds_between(definitions, trace->first_time, definitions->start);
    const double after = tc_seconds_between(definitions, end, trace->last_time);
    const double worst = TC_MAX(before, after);
    draft->finding->message =
        TC_SAY(draft, "%s %s outside the time range that the archive declares, %s %s",
               tc_how_many(draft, "record"), tc_verb(draft, "lies", "lie"),
               tc_verb(draft, "by", "by up to"), tc_duration(draft->arena, worst));
    draft->finding->note = TC_SAY(
        draft,
        "the archive declares %s, and its records span %s. Viewers cut off what lies outside",
        tc_span_phrase(draft, 0, definitions->length),
        tc_span_phrase(draft, trace->first_time, trace->last_time));
    draft->finding->help =
        TC_SAY(draft, "write a copy whose range fits: tracecheck --mend DIR. For later runs: %s",
               definitions->recorder->range_advice);
    tc_set_detail(draft, "worst_seconds", json_real(worst));
    draft->label = "outside the range";
}

const tc_rule tc_rule_time_out_of_range = {
    .id = "time-out-of-range",
    .family = TC_RANGE,
    .severity = TC_ERROR,
    .blame = TC_RECORDER,
    .summary = "a record lies outside the declared time range",
    .counts = "records",
    .explanation = "An archive declares when its run began and how long it took. A record of any "
                   "kind lies more than one tick outside that range, so viewers cut it off or "
                   "refuse the archive. The program is not at fault. `tracecheck --mend DIR` "
                   "writes a copy whose range fits its events.",
    .check = check_range,
    .describe = describe_range,
};

static void check_reversal(tc_tallies *tallies) {
    tc_tally_anomalies(tallies, TC_TIME_REVERSAL, 0, false);
}

static void describe_reversal(tc_draft *draft) {
    const tc_event *first = &draft->first->at;
    draft->finding->message =
        TC_SAY(draft, "time runs backward %s on %s", tc_how_often(draft), tc_on_ranks(draft));
    draft->finding->note = TC_SAY(
        draft,
        "%s goes back by %s. Durations across that step are wrong, and other readers may "
        "refuse the archive",
        tc_verb(draft, "it", "the first step"), tc_span_phrase(draft, first->time, first->entered));
    draft->finding->help = "record with a monotonic timer (Score-P: SCOREP_TIMER=clock_gettime), "
                           "and pin threads to cores if the timer counts cycles";
    draft->label = "earlier than the event before it";
}

const tc_rule tc_rule_time_reversal = {
    .id = "time-reversal",
    .family = TC_RANGE,
    .severity = TC_ERROR,
    .summary = "time runs backward on a location",
    .counts = "steps back",
    .explanation = "The events of one thread must be in the order of time. Here one is earlier "
                   "than the event before it. The clock was set back during the run, the thread "
                   "moved to a core with another cycle counter, or the file is garbled.",
    .check = check_reversal,
    .describe = describe_reversal,
};
