/* Turns a finding's events into examples and steps. */
#include "diagnostics/commands.h"
#include "diagnostics/draft.h"
#include "diagnostics/open_calls.h"
#include "model/collective_calls.h"

#include <inttypes.h>

static const char *action_of(const tc_draft *draft, const tc_example *example) {
    const tc_event *event = &example->source;
    if (event->kind == TC_OTHER_EVENT && example->depth)
        return TC_SAY(draft, "in `%s`", example->call_path[example->depth - 1]);
    if (event->kind == TC_OTHER_EVENT)
        return draft->definitions->guessed ? "in an unknown function" : "outside any function";
    static const char *const nouns[] = {[TC_SEND_EVENT] = "send",
                                        [TC_RECEIVE_EVENT] = "receive",
                                        [TC_ONE_SIDED_EVENT] = "one-sided operation"};
    static const char *const peers[] = {[TC_SEND_EVENT] = "to rank",
                                        [TC_RECEIVE_EVENT] = "from rank",
                                        [TC_COLLECTIVE_EVENT] = "with root",
                                        [TC_ONE_SIDED_EVENT] = "on rank"};
    const char *action = tc_call_name(
        draft, event->path,
        event->kind == TC_COLLECTIVE_EVENT ? tc_collective_name(event->tag) : nouns[event->kind]);
    if (example->peer != TC_ABSENT)
        action = TC_SAY(draft, "%s %s %" PRId64, action, peers[event->kind], example->peer);
    const bool is_posted = event->kind == TC_RECEIVE_EVENT && event->comm != TC_NONE;
    if (is_posted && example->peer == TC_ABSENT) action = TC_SAY(draft, "%s from any rank", action);
    if (example->tag != TC_ABSENT)
        action = TC_SAY(draft, "%s, tag %" PRId64, action, example->tag);
    else if (is_posted)
        action = TC_SAY(draft, "%s, any tag", action);
    if (example->has_bytes && event->kind != TC_COLLECTIVE_EVENT)
        action = TC_SAY(draft, "%s, %s", action, tc_counted(draft->arena, event->bytes, "byte"));
    return action;
}

tc_example tc_example_of(const tc_draft *draft, const tc_event *event, const char *label) {
    const tc_trace *trace = &draft->facts->trace;
    /* A receive that never completed has no envelope, or else the posted one with its wildcards. */
    const bool has_envelope = (event->kind == TC_SEND_EVENT || event->kind == TC_RECEIVE_EVENT) &&
                              (event->peer != TC_NONE || event->comm != TC_NONE);
    tc_example example = {
        .source = *event,
        .rank = draft->definitions->ranks_known ? (int64_t)tc_process_of(trace, event->location)
                                                : TC_ABSENT,
        .peer = event->peer == TC_NONE ? TC_ABSENT : (int64_t)event->peer,
        .tag = has_envelope && (event->tag != TC_NONE || event->kind == TC_SEND_EVENT)
                   ? (int64_t)event->tag
                   : TC_ABSENT,
        .location = tc_location_id(trace, event->location),
        .seconds = event->number ? tc_seconds_since_start(draft->definitions, event->time) : 0,
        .has_bytes = has_envelope || (event->kind != TC_OTHER_EVENT && event->bytes),
        .never_returned = tc_is_in_open_call(trace, event),
        .label = label};
    tc_place_example(draft, event->path, &example);
    example.action = event->number ? action_of(draft, &example) : "no event";
    return example;
}

void tc_add_step(tc_draft *draft, const tc_event *event, const char *label) {
    if (event->kind) TC_PUSH(draft->steps, tc_example_of(draft, event, label));
}

void tc_add_examples(tc_draft *draft, uint32_t wanted) {
    tc_finding *finding = draft->finding;
    finding->help =
        tc_with_whole_commands(draft->arena, finding->help, &draft->facts->trace.archive);
    if (finding->communicator && !draft->definitions->guessed) {
        const uint32_t comm = draft->tally->totals.key.comm;
        finding->is_on_window = draft->definitions->comms.items[comm].is_window;
        tc_say_where_made(draft, comm);
    }
    const tc_sighting *sightings = draft->tally->sightings.items;
    tc_example *examples = TC_ARENA_NEW(draft->arena, tc_example, draft->tally->sightings.count);
    size_t count = 0;
    for (size_t i = 0; i < draft->tally->sightings.count; i++) {
        if (!sightings[i].at.kind) continue;
        tc_example *example = &examples[count++];
        *example = tc_example_of(draft, &sightings[i].at, draft->label);
        if (!sightings[i].partner.kind) continue;
        example->partner = TC_ARENA_NEW(draft->arena, tc_example, 1);
        *example->partner = tc_example_of(draft, &sightings[i].partner, draft->partner_label);
    }
    finding->first = count ? examples : NULL;
    finding->example_count = TC_MIN(count, wanted);
    if (count && !draft->steps.count) {
        const tc_example *partner = examples->partner;
        const bool partner_first = partner && partner->seconds < examples->seconds;
        if (partner_first) TC_PUSH(draft->steps, *partner);
        TC_PUSH(draft->steps, *examples);
        if (partner && !partner_first) TC_PUSH(draft->steps, *partner);
    }
    finding->step_count = draft->steps.count;
    finding->steps =
        tc_arena_copy(draft->arena, draft->steps.items, draft->steps.count, sizeof(tc_example));
    finding->culprit =
        draft->first_step_is_culprit && finding->step_count ? finding->steps : finding->first;
    TC_RELEASE(draft->steps);
}
