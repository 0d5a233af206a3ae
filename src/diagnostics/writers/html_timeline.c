/* The data of one finding on the page. Times count from its first step, to keep their digits. */
#include "diagnostics/open_calls.h"
#include "diagnostics/source_names.h"
#include "diagnostics/writers/html.h"
#include "diagnostics/writers/json.h"
#include "model/collective_calls.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_FRAMES = 12, MOST_EXAMPLES = 5, MOST_GAPS = 8, LONGEST_CALL = 48 };

typedef struct {
    const tc_trace *trace;
    const tc_timeline *timeline;
    uint64_t origin;
    tc_arena *arena;
} scene;

static double seconds_at(const scene *s, uint64_t time) {
    return tc_seconds_between(&s->trace->definitions, s->origin, time);
}

static const char *call_of(const scene *s, const tc_event *event) {
    const uint32_t region = tc_call_on_path(s->trace, event->path);
    const char *name =
        region == TC_NONE
            ? NULL
            : tc_function_as_written(s->arena, &s->trace->definitions.regions.items[region]);
    /* Hundreds of bars repeat it, so a name longer than any real call's would swell the page. */
    if (name && strlen(name) <= LONGEST_CALL) return name;
    return event->kind == TC_COLLECTIVE_EVENT ? tc_collective_name(event->tag) : NULL;
}

static json_t *json_of_event(const scene *s, const tc_event *event) {
    static const char *const kinds[] = {NULL,         "send",      "receive",
                                        "collective", "one-sided", "other"};
    if (!event->kind) return json_null();
    const bool has_call = event->entered && event->entered <= event->time;
    return json_pack(
        "{s:s, s:s?, s:i, s:o, s:o, s:b, s:f, s:f}", "kind", kinds[event->kind], "call",
        call_of(s, event), "rank", (int)tc_process_of(s->trace, event->location), "location",
        json_sprintf("%" PRIu64, s->trace->definitions.locations.items[event->location].id),
        "event", tc_json_count(event->number), "never_returned",
        tc_is_in_open_call(s->trace, event), "entered",
        seconds_at(s, has_call ? event->entered : event->time), "time", seconds_at(s, event->time));
}

static bool is_same(const tc_example *a, const tc_example *b) {
    return a->source.location == b->source.location && a->source.number == b->source.number;
}

static bool is_a_step(const tc_finding *finding, const tc_example *example) {
    for (size_t i = 0; i < finding->step_count; i++)
        if (is_same(&finding->steps[i], example)) return true;
    return false;
}

static bool has_rank(const tc_finding *finding, int64_t rank) {
    size_t at = 0;
    TC_BISECT(at, finding->rank_count, finding->rank_list[at] < rank);
    return at < finding->rank_count && finding->rank_list[at] == rank;
}

/* The finding's own is. In a cycle, or where the steps do not hold that one, they all are. So is
 * each of the finding's ranks that is stuck in a call. */
static bool is_culprit(const tc_finding *finding, const tc_example *step) {
    if (step->never_returned) return has_rank(finding, step->rank);
    if (!finding->culprit || json_object_get(finding->details, "cycle_length")) return true;
    return is_same(step, finding->culprit) || !is_a_step(finding, finding->culprit);
}

/* A call that never returned stands where it began, and not where the run was ended. */
static tc_event drawn_event(const tc_example *step) {
    tc_event event = step->source;
    if (step->never_returned && event.entered) event.time = event.entered;
    return event;
}

static json_t *json_of_step(const scene *s, const tc_example *step) {
    const tc_finding *finding = s->timeline->finding;
    const tc_event event = drawn_event(step);
    json_t *object = json_of_event(s, &event);
    json_object_update_new(
        object,
        json_pack("{s:f, s:s, s:s?, s:s?, s:b, s:o?}", "seconds", step->seconds, "action",
                  step->action, "label", step->label, "source", tc_own_line_phrase(s->arena, step),
                  "culprit", is_culprit(finding, step), "peer",
                  tc_step_has_peer(s->trace, finding, &event) ? json_integer(event.peer) : NULL));
    return object;
}

static json_t *json_of_stroke(const scene *s, const tc_stroke *stroke) {
    const tc_event *event = stroke->from.kind ? &stroke->from : &stroke->to;
    return json_pack("{s:o, s:o, s:I, s:I, s:o, s:i}", "from", json_of_event(s, &stroke->from),
                     "to", json_of_event(s, &stroke->to), "peer", (json_int_t)event->peer, "tag",
                     (json_int_t)event->tag, "bytes", tc_json_count(event->bytes), "faults",
                     (int)stroke->faults);
}

/* With the gaps that are nearest to the first step. */
static json_t *json_of_lane(const scene *s, uint32_t process) {
    const uint32_t count = s->trace->processes.items[process].gap_count;
    const tc_gap *all = count ? tc_gaps_of(s->trace, process) : NULL;
    uint32_t first = 0;
    while (first + MOST_GAPS < count && all[first + MOST_GAPS / 2].end < s->origin)
        first++;
    json_t *gaps = json_array();
    /* Without definitions a gap excuses the whole run, though its events are there. */
    const uint64_t earliest =
        s->trace->definitions.guessed ? s->trace->processes.items[process].last_time : 0;
    for (uint32_t g = first; g < TC_MIN(count, first + MOST_GAPS); g++)
        if (tc_hides_events(s->trace, &all[g]))
            json_array_append_new(gaps,
                                  json_pack("[f,f]", seconds_at(s, TC_MAX(all[g].begin, earliest)),
                                            seconds_at(s, all[g].end)));
    return json_pack("{s:i, s:o}", "rank", (int)process, "gaps", gaps);
}

static json_t *json_of_place(const scene *s, const tc_example *example) {
    if (!example) return json_null();
    const size_t first = example->depth - TC_MIN(example->depth, MOST_FRAMES);
    json_t *path = first ? json_pack("[s]", "…") : json_array();
    for (size_t i = first; i < example->depth; i++)
        json_array_append_new(path, json_string(tc_frame_phrase(s->arena, example, i)));
    return json_pack("{s:s?, s:o}", "phrase", tc_place_phrase(s->arena, example), "call_path",
                     path);
}

/* The JSON report's finding, without the parts that have no bound. */
static json_t *json_of_wording(const tc_finding *finding) {
    tc_finding brief = *finding;
    brief.example_count = 0;
    brief.steps_key = NULL;
    json_t *object = tc_json_of_finding(&brief);
    json_object_del(object, "details");
    json_object_set_new(object, "unnamed", json_pack("s?", finding->unnamed));
    return object;
}

json_t *tc_json_of_timeline(const tc_trace *trace, const tc_timeline *timeline) {
    const tc_finding *finding = timeline->finding;
    tc_arena arena = {0};
    scene s = {trace, timeline, trace->first_time, &arena};
    for (size_t i = timeline->step_count; i-- > 0;)
        if (finding->steps[i].source.number) s.origin = drawn_event(&finding->steps[i]).time;
    json_t *lanes = json_array(), *steps = json_array(), *strokes = json_array();
    json_t *examples = json_array();
    for (uint32_t i = 0; i < timeline->lanes.count; i++)
        json_array_append_new(lanes, json_of_lane(&s, timeline->lanes.items[i]));
    for (size_t i = 0; i < timeline->step_count; i++)
        json_array_append_new(steps, json_of_step(&s, &finding->steps[i]));
    for (size_t i = 0; i < timeline->stroke_count; i++)
        json_array_append_new(strokes, json_of_stroke(&s, &timeline->strokes[i]));
    /* Where the culprit is a step, the steps are the occurrences. */
    const size_t example_count = finding->culprit == finding->first ? finding->example_count : 0;
    for (size_t i = 1; i < TC_MIN(example_count, MOST_EXAMPLES); i++)
        if (!is_a_step(finding, &finding->first[i]))
            json_array_append_new(examples, json_of_step(&s, &finding->first[i]));
    const json_t *cycle_length = json_object_get(finding->details, "cycle_length");
    json_t *object = json_of_wording(finding);
    json_object_update_new(
        object,
        json_pack("{s:f, s:o, s:o, s:I, s:b, s:o, s:o, s:o}", "origin",
                  tc_seconds_since_start(&trace->definitions, s.origin), "lanes", lanes, "steps",
                  steps, "step_count",
                  cycle_length ? json_integer_value(cycle_length) : (json_int_t)finding->step_count,
                  "is_cycle", cycle_length != NULL, "strokes", strokes, "examples", examples,
                  "place", json_of_place(&s, finding->culprit)));
    tc_arena_free(&arena);
    return object;
}
