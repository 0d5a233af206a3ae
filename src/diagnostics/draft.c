#include "diagnostics/draft.h"

#include "reader/collective_calls.h"

#include <inttypes.h>
#include <string.h>

void tc_set_detail(tc_draft *draft, const char *key, json_t *value) {
    json_object_set_new(draft->finding->details, key, value);
}

const char *tc_how_many(const tc_draft *draft, const char *noun) {
    return tc_counted(draft->arena, draft->finding->count, noun);
}

const char *tc_verb(const tc_draft *draft, const char *one, const char *several) {
    return tc_plural(draft->finding->count, one, several);
}

const char *tc_how_often(const tc_draft *draft) {
    return tc_verb(draft, "once", tc_how_many(draft, "time"));
}

const char *tc_the_first(const tc_draft *draft) {
    return tc_verb(draft, "it", "the first");
}

const char *tc_on_ranks(const tc_draft *draft) {
    const tc_indices *ranks = &draft->tally->ranks;
    return draft->definitions->ranks_known
               ? tc_ranks_phrase(draft->arena, ranks->items, ranks->count)
               : tc_counted(draft->arena, ranks->count, "location");
}

const char *tc_rank_of(const tc_draft *draft, const tc_event *event) {
    const tc_trace *trace = &draft->facts->trace;
    return draft->definitions->ranks_known
               ? TC_SAY(draft, "rank %" PRIu32, tc_process_of(trace, event->location))
               : TC_SAY(draft, "location %" PRIu64, tc_location_id(trace, event->location));
}

const char *tc_with_peer(const tc_draft *draft, const char *preposition) {
    const uint64_t peer = draft->tally->totals.peer;
    return peer == TC_MIXED ? "" : TC_SAY(draft, " %s rank %" PRIu64, preposition, peer);
}

const char *tc_with_tag(const tc_draft *draft) {
    const uint64_t tag = draft->tally->totals.tag;
    return tag == TC_MIXED ? "" : TC_SAY(draft, " with tag %" PRIu64, tag);
}

const char *tc_received_messages(const tc_draft *draft) {
    return TC_SAY(draft, "%s%s to %s%s", tc_how_many(draft, "message"), tc_with_peer(draft, "from"),
                  tc_on_ranks(draft), tc_with_tag(draft));
}

static const char *comm_name(const tc_draft *draft, uint32_t comm) {
    return draft->definitions->guessed ? "" : draft->definitions->comms.items[comm].name;
}

const char *tc_comm_phrase(const tc_draft *draft, uint32_t comm) {
    if (*comm_name(draft, comm)) return TC_SAY(draft, "`%s`", comm_name(draft, comm));
    const bool is_window =
        !draft->definitions->guessed && draft->definitions->comms.items[comm].is_window;
    return TC_SAY(draft, "%s %" PRIu32, is_window ? "window" : "communicator",
                  tc_comm_id(draft->definitions, comm));
}

const char *tc_comm_argument(const tc_draft *draft, uint32_t comm) {
    /* Only a name that is safe to paste into a shell. */
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *name = comm_name(draft, comm);
    return *name && !name[strspn(name, plain)]
               ? name
               : TC_SAY(draft, "%" PRIu32, tc_comm_id(draft->definitions, comm));
}

const char *tc_ticks_phrase(const tc_draft *draft, int64_t ticks) {
    return tc_duration(draft->arena, tc_seconds(draft->definitions, (double)ticks));
}

const char *tc_call_name(const tc_draft *draft, uint32_t path, const char *otherwise) {
    const uint32_t region = tc_call_on_path(&draft->facts->trace, path);
    return region == TC_NONE ? otherwise : draft->definitions->regions.items[region].name;
}

static const char *relative_to_root(const tc_draft *draft, const char *file) {
    const char *root = draft->source_root;
    if (!root) return file;
    if (tc_starts_with(file, root) && file[strlen(root)] == '/') file += strlen(root) + 1;
    while (tc_starts_with(file, "./"))
        file += 2;
    return file;
}

/* Deep recursion would make a report as large as the depth squared, so its middle is left out. */
static void trace_call_path(const tc_draft *draft, uint32_t path, tc_example *example) {
    enum { OUTERMOST = 32, INNERMOST = 224 };
    const tc_path *paths = draft->facts->trace.paths.list.items;
    const size_t depth = paths[path].depth;
    const bool is_cut = depth > OUTERMOST + INNERMOST + 1;
    example->depth = is_cut ? OUTERMOST + INNERMOST + 1 : depth;
    example->call_path = TC_ARENA_NEW(draft->arena, const char *, example->depth);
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
        example->call_path[at] = region ? region->name : "(undefined region)";
        if (!region || region->traits || example->file) continue;
        /* A loop or a library's frame has no source, and the function around it may. */
        if (!example->function || region->file) example->function = region->name;
        if (region->file) example->file = relative_to_root(draft, region->file);
        if (region->file) example->line = region->line;
    }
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
        .label = label};
    trace_call_path(draft, event->path, &example);
    example.action = event->number ? action_of(draft, &example) : "no event";
    return example;
}

void tc_add_step(tc_draft *draft, const tc_event *event, const char *label) {
    if (event->kind) TC_PUSH(draft->steps, tc_example_of(draft, event, label));
}
