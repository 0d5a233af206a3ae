/* Finds the messages and collectives around each finding. Worker 0 says where to look, and the
 * owner of each lane looks. Records are nearly in the order of time, so a search finds them. */
#include "base/workers.h"
#include "diagnostics/pictures/pictures.h"

enum {
    WITH_SURROUNDINGS = 40, /* Later findings show only their own messages. */
    NEIGHBOURS = 4,         /* On each side of a moment. */
    NEIGHBOUR_REACH = 256,  /* How many records are tried on each side, to find those. */
};

typedef struct {
    uint32_t timeline, step_count;
    tc_lanes lanes;
    tc_event steps[TC_MOST_STEPS_DRAWN];
    uint64_t moments[2]; /* The first and the last of the steps. */
} request;

typedef TC_ARRAY(tc_stroke) strokes;

static bool has_lane(const tc_lanes *lanes, uint32_t process) {
    for (uint32_t i = 0; i < lanes->count; i++)
        if (lanes->items[i] == process) return true;
    return false;
}

/* False when there is no room for it. */
static bool add_lane(tc_lanes *lanes, uint32_t process) {
    if (has_lane(lanes, process)) return true;
    if (lanes->count == TC_MOST_LANES) return false;
    lanes->items[lanes->count++] = process;
    return true;
}

bool tc_step_has_peer(const tc_trace *trace, const tc_finding *finding, const tc_event *step) {
    /* These two keep the peer as it was written. */
    if (finding->rule == &tc_rule_rank_out_of_range ||
        finding->rule == &tc_rule_undefined_reference)
        return false;
    return (step->kind == TC_SEND_EVENT || step->kind == TC_RECEIVE_EVENT ||
            step->kind == TC_ONE_SIDED_EVENT) &&
           step->peer < trace->processes.count;
}

/* The steps' own ranks come first, and then their peers. */
static request plan(const tc_trace *trace, tc_timeline *timeline, uint32_t index) {
    const tc_finding *finding = timeline->finding;
    request wanted = {.timeline = index, .moments = {TC_FOREVER, 0}};
    for (; timeline->step_count < TC_MIN(finding->step_count, TC_MOST_STEPS_DRAWN);
         timeline->step_count++) {
        const tc_event *step = &finding->steps[timeline->step_count].source;
        if (!add_lane(&wanted.lanes, tc_process_of(trace, step->location))) break;
        if (!step->number) continue;
        wanted.steps[wanted.step_count++] = *step;
        wanted.moments[0] = TC_MIN(wanted.moments[0], step->time);
        wanted.moments[1] = TC_MAX(wanted.moments[1], step->time);
    }
    for (uint32_t i = 0; i < wanted.step_count; i++)
        if (tc_step_has_peer(trace, finding, &wanted.steps[i]))
            add_lane(&wanted.lanes, wanted.steps[i].peer);
    return wanted;
}

static tc_run all_of(const tc_store *store) {
    return (tc_run){.count = store->count, .store = store};
}

static int64_t place_of(const tc_run *run, uint64_t time) {
    size_t i = 0;
    TC_BISECT(i, run->count, tc_time_of(tc_run_at(run, (uint32_t)i)) < time);
    return (int64_t)i;
}

static uint64_t distance(uint64_t a, uint64_t b) {
    return a < b ? b - a : a - b;
}

static bool is_own(const tc_trace *trace, uint32_t process) {
    return process >= trace->own_first && process < trace->own_first + trace->own_count;
}

/* The last record before the time, or else the first. */
static tc_record last_before(tc_run run, uint64_t time) {
    const int64_t place = place_of(&run, time);
    return tc_run_at(&run, (uint32_t)(place ? place - 1 : 0));
}

/* Whom the process last heard from and wrote to, each plus 1. 0 stands for nobody. */
static void find_companions(const tc_trace *trace, uint32_t process, uint64_t time,
                            uint64_t *companions) {
    const tc_activity *activity = &trace->activities[process - trace->own_first];
    if (activity->receives.count) {
        const tc_record receive = last_before(all_of(&activity->receives), time);
        if (tc_has_sender(trace, receive)) companions[0] = tc_peer_of(receive) + 1;
    }
    uint64_t nearest = TC_FOREVER;
    for (size_t r = 0; r < activity->send_runs.count; r++) {
        const tc_run run = tc_run_of(&activity->sends, process, activity->send_runs.items[r]);
        const uint64_t away = distance(tc_time_of(last_before(run, time)), time);
        if (away < nearest) companions[1] = run.to + 1;
        nearest = TC_MIN(nearest, away);
    }
}

/* A lane alone would show no message, so it gets the ranks that it was talking to. */
static void add_companions(const tc_trace *trace, request *requests, size_t count) {
    uint64_t *companions = TC_NEW(uint64_t, 2 * count);
    for (size_t r = 0; r < count; r++) {
        const tc_lanes *lanes = &requests[r].lanes;
        if (requests[r].timeline < WITH_SURROUNDINGS && lanes->count == 1 &&
            is_own(trace, lanes->items[0]))
            find_companions(trace, lanes->items[0], requests[r].moments[0], &companions[2 * r]);
    }
    tc_reduce(companions, 2 * count, TC_GREATEST);
    for (size_t i = 0; i < 2 * count; i++)
        if (companions[i]) add_lane(&requests[i / 2].lanes, (uint32_t)companions[i] - 1);
    tc_free(companions);
}

/* One lane of one timeline, while its strokes are looked for. */
typedef struct {
    const tc_facts *facts;
    const request *wanted;
    const tc_inbox *inbox;
    strokes *found;
} search;

static void add_receive(const search *s, uint32_t i) {
    TC_PUSH(*s->found,
            (tc_stroke){s->wanted->timeline, tc_faults_of_receive(&s->facts->replay, s->inbox, i),
                        tc_event_of(tc_partner_of(s->inbox, i)),
                        tc_event_of(tc_receive_in(s->inbox, i))});
}

static void add_alone(const search *s, tc_record record, tc_result result) {
    TC_PUSH(*s->found, (tc_stroke){s->wanted->timeline, tc_faults_of_result(result),
                                   .from = tc_event_of(record)});
}

/* Goes through all indices below `count`, outward from `place` and around the ends. */
static uint32_t outward(int64_t place, uint32_t tried, uint32_t count) {
    const int64_t index = tried % 2 ? place - 1 - tried / 2 : place + tried / 2;
    return (uint32_t)(index < 0 ? index + count : index >= count ? index - count : index);
}

/* TC_NONE when it is not in the run. */
static uint32_t place_of_event(const tc_run *run, const tc_event *event) {
    const int64_t place = place_of(run, event->time);
    for (uint32_t tried = 0; tried < run->count; tried++) {
        const uint32_t k = outward(place, tried, run->count);
        const tc_record record = tc_run_at(run, k);
        if (tc_event_number(record) == event->number && tc_location_of(record) == event->location)
            return k;
    }
    return TC_NONE;
}

static void add_send(const search *s, const tc_run *run, uint32_t k) {
    const tc_result result = tc_send_result(s->inbox, run, k);
    if (result.outcome != TC_PAIRED) {
        add_alone(s, tc_run_at(run, k), result);
        return;
    }
    const tc_run receives = all_of(s->inbox->receives);
    const int64_t place = place_of(&receives, tc_time_of(tc_run_at(run, k)));
    for (uint32_t tried = 0; tried < receives.count; tried++) {
        const uint32_t i = outward(place, tried, receives.count);
        if (s->inbox->partners[i] != k + 1 || tc_peer_of(tc_run_at(&receives, i)) != run->from)
            continue;
        add_receive(s, i);
        return;
    }
}

/* Adds the step's message, if it is one to this process. */
static void add_step(const search *s, const tc_event *step) {
    const tc_trace *trace = &s->facts->trace;
    const uint32_t own = tc_process_of(trace, step->location), process = s->inbox->receiver;
    if (step->kind == TC_RECEIVE_EVENT && own == process &&
        has_lane(&s->wanted->lanes, step->peer)) {
        const tc_run receives = all_of(s->inbox->receives);
        const uint32_t i = place_of_event(&receives, step);
        if (i != TC_NONE && tc_has_sender(trace, tc_run_at(&receives, i))) add_receive(s, i);
    }
    const tc_run *run =
        step->kind == TC_SEND_EVENT && step->peer == process ? tc_run_from(s->inbox, own) : NULL;
    const uint32_t k = run ? place_of_event(run, step) : TC_NONE;
    if (k != TC_NONE) add_send(s, run, k);
}

static void add_receives_near(const search *s, uint64_t time) {
    const tc_run receives = all_of(s->inbox->receives);
    const int64_t place = place_of(&receives, time);
    for (int direction = -1; direction <= 1; direction += 2) {
        const size_t enough = s->found->count + NEIGHBOURS;
        for (int64_t i = place - (direction < 0), tried = 0;
             i >= 0 && i < receives.count && tried < NEIGHBOUR_REACH && s->found->count < enough;
             i += direction, tried++) {
            const tc_record receive = tc_run_at(&receives, (uint32_t)i);
            if (tc_has_sender(&s->facts->trace, receive) &&
                has_lane(&s->wanted->lanes, tc_peer_of(receive)))
                add_receive(s, (uint32_t)i);
        }
    }
}

/* A paired send is drawn with its receive, so only the others are taken from a run of sends. */
static void add_run_near(const search *s, const tc_run *run, uint64_t time) {
    const bool has_sends = run->store->kind == TC_SEND_EVENT;
    const int64_t place = place_of(run, time);
    for (uint32_t k = (uint32_t)TC_MAX(place - NEIGHBOURS, 0);
         k < TC_MIN(place + NEIGHBOURS, run->count); k++) {
        const tc_result result = has_sends ? tc_send_result(s->inbox, run, k) : (tc_result){0};
        if (!has_sends || result.outcome != TC_PAIRED) add_alone(s, tc_run_at(run, k), result);
    }
}

/* A process may use thousands of communicators, so only the nearest calls of all are kept. */
static void add_collectives_near(const search *s, uint64_t time) {
    const tc_trace *trace = &s->facts->trace;
    const tc_activity *activity = &trace->activities[s->inbox->receiver - trace->own_first];
    strokes *found = s->found;
    const size_t first = found->count;
    for (size_t r = 0; r < activity->collective_runs.count; r++) {
        const tc_run run = tc_run_of(&activity->collectives, s->inbox->receiver,
                                     activity->collective_runs.items[r]);
        add_run_near(s, &run, time);
        while (found->count > first + 2 * NEIGHBOURS) {
            size_t farthest = first;
            for (size_t i = first; i < found->count; i++)
                if (distance(found->items[i].from.time, time) >
                    distance(found->items[farthest].from.time, time))
                    farthest = i;
            found->items[farthest] = found->items[--found->count];
        }
    }
}

static void look_at_lane(strokes *found, const tc_facts *facts, const request *wanted,
                         uint32_t process) {
    const tc_inbox *inbox = &facts->pairs.inboxes[process - facts->trace.own_first];
    const search s = {facts, wanted, inbox, found};
    for (const tc_event *step = wanted->steps; step < wanted->steps + wanted->step_count; step++)
        add_step(&s, step);
    for (size_t m = 0; wanted->timeline < WITH_SURROUNDINGS && m < TC_LENGTH(wanted->moments);
         m++) {
        const uint64_t time = wanted->moments[m];
        add_receives_near(&s, time);
        for (uint32_t r = 0; inbox->is_irregular && r < inbox->run_count; r++)
            if (has_lane(&wanted->lanes, inbox->runs[r].from))
                add_run_near(&s, &inbox->runs[r], time);
        add_collectives_near(&s, time);
    }
}

static void import_paths(strokes *found, tc_paths *paths) {
    tc_path_references references = {0};
    for (size_t i = 0; i < found->count; i++) {
        TC_PUSH(references, &found->items[i].from.path);
        TC_PUSH(references, &found->items[i].to.path);
    }
    tc_paths_import(paths, &references);
}

static int by_timeline_and_event(const void *a, const void *b) {
    const tc_stroke *s = a, *t = b;
    if (s->timeline != t->timeline) return TC_COMPARE(s->timeline, t->timeline);
    const tc_event *x = s->from.kind ? &s->from : &s->to, *y = t->from.kind ? &t->from : &t->to;
    return x->location != y->location ? TC_COMPARE(x->location, y->location)
                                      : TC_COMPARE(x->number, y->number);
}

static void hand_out(strokes *found, tc_pictures *pictures, tc_arena *arena) {
    TC_SORT(*found, by_timeline_and_event);
    tc_stroke *next = TC_ARENA_NEW(arena, tc_stroke, found->count);
    for (size_t i = 0; i < found->count; i++) {
        if (i && !by_timeline_and_event(&found->items[i - 1], &found->items[i])) continue;
        tc_timeline *timeline = &pictures->timelines[found->items[i].timeline];
        if (!timeline->stroke_count++) timeline->strokes = next;
        *next++ = found->items[i];
    }
}

void tc_collect_timelines(tc_trace *trace, tc_report *report, tc_pictures *pictures) {
    const tc_finding **order = tc_reading_order(report, &report->arena);
    const size_t count = tc_worker_index() ? 0 : TC_MIN(report->findings.count, TC_MOST_TIMELINES);
    pictures->timeline_count = count;
    pictures->timelines = TC_ARENA_NEW(&report->arena, tc_timeline, count);
    TC_ARRAY(request) requests = {0};
    for (uint32_t i = 0; i < count; i++) {
        pictures->timelines[i].finding = order[i];
        const request wanted = plan(trace, &pictures->timelines[i], i);
        if (wanted.step_count) TC_PUSH(requests, wanted);
    }
    TC_SHARE(requests);
    add_companions(trace, requests.items, requests.count);
    strokes found = {0};
    for (size_t r = 0; r < requests.count; r++) {
        const request *wanted = &requests.items[r];
        if (count) pictures->timelines[wanted->timeline].lanes = wanted->lanes;
        for (uint32_t lane = 0; lane < wanted->lanes.count; lane++)
            if (is_own(trace, wanted->lanes.items[lane]))
                look_at_lane(&found, pictures->facts, wanted, wanted->lanes.items[lane]);
    }
    TC_GATHER(found);
    import_paths(&found, &trace->paths);
    hand_out(&found, pictures, &report->arena);
    TC_RELEASE(found);
    TC_RELEASE(requests);
}
