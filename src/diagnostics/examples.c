/* Turns a finding's events into examples and steps, with their call paths and source places. */
#include "diagnostics/commands.h"
#include "diagnostics/draft.h"
#include "diagnostics/source_names.h"
#include "model/collective_calls.h"

#include <inttypes.h>
#include <string.h>

static const char *relative_to_root(const tc_draft *draft, const char *file) {
    const char *root = draft->source_root;
    file = tc_file_as_written(draft->arena, file);
    if (!root) return file;
    if (tc_starts_with(file, root) && file[strlen(root)] == '/') file += strlen(root) + 1;
    while (tc_starts_with(file, "./"))
        file += 2;
    return file;
}

/* Where the function is at that moment. NULL where the trace does not say. */
static const tc_source *source_of(const tc_draft *draft, const tc_path *frame) {
    if (frame->source == TC_NONE) return NULL;
    const tc_source *source = &draft->definitions->sources.items[frame->source];
    return source->file && *source->file && source->line ? source : NULL;
}

/* Code from a library's header is inlined into the program, and is not where to look. */
static bool is_of_system(const char *file) {
    return tc_starts_with(file, "/usr/include/") || tc_starts_with(file, "/usr/lib/");
}

/* Takes the frames from the innermost outward. A loop or a library's frame has no source, and the
 * function around it may. */
static void consider_place(const tc_draft *draft, tc_example *example, const char *function,
                           const tc_region *region, const tc_source *source) {
    const char *file = source ? source->file : region->file;
    if (!example->function) example->function = function;
    if (!file || (example->file && (!is_of_system(example->file) || is_of_system(file)))) return;
    example->function = function;
    example->file = relative_to_root(draft, file);
    example->line = source ? source->line : region->line;
    example->is_own_line = source;
}

static const char *brief_source(const tc_draft *draft, const tc_source *source) {
    const char *file = tc_file_as_written(draft->arena, source->file), *slash = strrchr(file, '/');
    return TC_SAY(draft, "%s:%" PRIu32, slash ? slash + 1 : file, source->line);
}

/* Deep recursion would make a report as large as the depth squared, so its middle is left out. */
static void trace_call_path(const tc_draft *draft, uint32_t path, tc_example *example) {
    enum { OUTERMOST = 32, INNERMOST = 224 };
    const tc_path *paths = draft->facts->trace.paths.list.items;
    const size_t depth = paths[path].depth;
    const bool is_cut = depth > OUTERMOST + INNERMOST + 1;
    example->depth = is_cut ? OUTERMOST + INNERMOST + 1 : depth;
    example->call_path = TC_ARENA_NEW(draft->arena, const char *, example->depth);
    example->call_lines = TC_ARENA_NEW(draft->arena, const char *, example->depth);
    const tc_source *of_call = NULL; /* An MPI call's own source is its caller's line. */
    for (size_t at = example->depth; at-- > 0; path = paths[path].parent) {
        if (is_cut && at == OUTERMOST) {
            example->call_path[at--] =
                TC_SAY(draft, "(%zu more calls)", depth - OUTERMOST - INNERMOST);
            while (paths[path].depth > OUTERMOST)
                path = paths[path].parent;
        }
        const tc_region *region = paths[path].region == TC_NONE
                                      ? NULL
                                      : &draft->definitions->regions.items[paths[path].region];
        example->call_path[at] =
            region ? tc_function_as_written(draft->arena, region) : "(undefined region)";
        const tc_source *own = source_of(draft, &paths[path]), *source = own ? own : of_call;
        const bool is_call = region && region->traits;
        of_call = is_call ? source : NULL;
        if (!region || is_call) continue;
        if (source) example->call_lines[at] = brief_source(draft, source);
        consider_place(draft, example, example->call_path[at], region, source);
    }
    if (of_call && !example->file) consider_place(draft, example, NULL, NULL, of_call);
}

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
    if (example->tag != TC_ABSENT) action = TC_SAY(draft, "%s, tag %" PRId64, action, example->tag);
    if (example->has_bytes && event->kind != TC_COLLECTIVE_EVENT)
        action = TC_SAY(draft, "%s, %s", action, tc_counted(draft->arena, event->bytes, "byte"));
    return action;
}

static bool is_in_open_call(const tc_trace *trace, const tc_event *event) {
    if (event->location >= trace->locations.count) return false;
    const uint64_t entered = trace->locations.items[event->location].open_call;
    if (entered) return event->number >= entered;
    /* EZTrace leaves such a call itself as it is ended, and the gap tells that from a return. */
    const uint32_t process = tc_process_of(trace, event->location),
                   gaps = trace->processes.items[process].gap_count;
    const tc_gap *last = gaps ? &tc_gaps_of(trace, process)[gaps - 1] : NULL;
    return last && last->is_inside_call && last->edge.location == event->location &&
           last->edge.number == event->number;
}

tc_example tc_example_of(const tc_draft *draft, const tc_event *event, const char *label) {
    const tc_trace *trace = &draft->facts->trace;
    /* A receive that never completed has no envelope. */
    const bool has_envelope =
        (event->kind == TC_SEND_EVENT || event->kind == TC_RECEIVE_EVENT) && event->peer != TC_NONE;
    tc_example example = {
        .source = *event,
        .rank = draft->definitions->ranks_known ? (int64_t)tc_process_of(trace, event->location)
                                                : TC_ABSENT,
        .peer = event->peer == TC_NONE ? TC_ABSENT : (int64_t)event->peer,
        .tag = has_envelope ? (int64_t)event->tag : TC_ABSENT,
        .location = tc_location_id(trace, event->location),
        .seconds = event->number ? tc_seconds_since_start(draft->definitions, event->time) : 0,
        .has_bytes = has_envelope || (event->kind != TC_OTHER_EVENT && event->bytes),
        .never_returned = is_in_open_call(trace, event),
        .label = label};
    trace_call_path(draft, event->path, &example);
    example.action = event->number ? action_of(draft, &example) : "no event";
    return example;
}

void tc_add_step(tc_draft *draft, const tc_event *event, const char *label) {
    if (event->kind) TC_PUSH(draft->steps, tc_example_of(draft, event, label));
}

/* Recorders also make up names from ids, such as `Comm 7`. */
static bool has_own_name(const tc_draft *draft, const tc_comm *comm) {
    return *comm->name && strcmp(comm->name, TC_SAY(draft, "Comm %" PRIu32, comm->id)) != 0;
}

/* Such as "ranks 0,2". NULL for an intercommunicator, and for one that is each rank's own. */
static const char *members_of(const tc_draft *draft, const tc_comm *comm) {
    const tc_group *group = comm->group;
    if (comm->other_group || group->is_self || !group->size) return NULL;
    if (!group->sorted)
        return group->size == 1 ? "rank 0" : TC_SAY(draft, "ranks 0-%" PRIu32, group->size - 1);
    if (group->sorted[group->size - 1] == TC_NONE) return NULL;
    return tc_ranks_phrase(draft->arena, group->sorted, group->size);
}

static json_t *json_of_origin(const tc_example *made) {
    return json_pack("{s:s, s:s?, s:s?, s:o?, s:s?}", "call", made->call_path[made->depth - 1],
                     "function", made->function, "file", made->file, "line",
                     made->line ? json_integer(made->line) : NULL, "line_of", tc_line_of(made));
}

void tc_say_where_made(const tc_draft *draft, uint32_t index) {
    if (draft->definitions->guessed) return;
    const tc_comm *comm = &draft->definitions->comms.items[index];
    if (comm->is_window || has_own_name(draft, comm)) return;
    tc_finding *finding = draft->finding;
    if (!finding->unnamed)
        json_object_set_new(finding->details, "unnamed_communicators", json_array());
    json_t *list = json_object_get(finding->details, "unnamed_communicators");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_integer_value(json_object_get(json_array_get(list, i), "id")) == comm->id) return;

    tc_example made = {0};
    trace_call_path(draft, tc_origin_path(draft->facts->trace.origins[index]), &made);
    json_array_append_new(list, json_pack("{s:I, s:o?}", "id", (json_int_t)comm->id, "made_by",
                                          made.depth ? json_of_origin(&made) : NULL));
    const char *members = members_of(draft, comm), *place = tc_place_phrase(draft->arena, &made);
    const char *text = TC_SAY(draft, "communicator %" PRIu32 "%s", comm->id,
                              members ? TC_SAY(draft, " (%s)", members) : "");
    text =
        made.depth
            ? TC_SAY(draft, "%s was made by %s%s%s", text, made.call_path[made.depth - 1],
                     place ? " " : "", place ? place : "")
            : TC_SAY(draft, "%s has no name, and this trace does not say where it was made", text);
    finding->unnamed = finding->unnamed ? TC_SAY(draft, "%s; %s", finding->unnamed, text) : text;
}

void tc_add_examples(tc_draft *draft, uint32_t wanted) {
    tc_finding *finding = draft->finding;
    finding->help =
        tc_with_whole_commands(draft->arena, finding->help, &draft->facts->trace.archive);
    if (finding->communicator) tc_say_where_made(draft, draft->tally->totals.key.comm);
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
