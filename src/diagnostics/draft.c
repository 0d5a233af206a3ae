#include "diagnostics/draft.h"

#include "diagnostics/source_names.h"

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

static bool stands_for_several(const tc_draft *draft, uint32_t comm) {
    return comm == draft->tally->totals.key.comm && draft->finding->communicators > 1;
}

const char *tc_comm_phrase(const tc_draft *draft, uint32_t comm) {
    tc_say_where_made(draft, comm);
    if (*comm_name(draft, comm)) return TC_SAY(draft, "`%s`", comm_name(draft, comm));
    const bool is_window =
        !draft->definitions->guessed && draft->definitions->comms.items[comm].is_window;
    return TC_SAY(draft, "%s %" PRIu32, is_window ? "window" : "communicator",
                  tc_comm_id(draft->definitions, comm));
}

const char *tc_comms_phrase(const tc_draft *draft) {
    const char *first = tc_comm_phrase(draft, draft->tally->totals.key.comm);
    const size_t count = draft->finding->communicators;
    return count == 1 ? first
                      : TC_SAY(draft, "%s and %s more like it", first,
                               tc_grouped(draft->arena, count - 1));
}

const char *tc_comm_argument(const tc_draft *draft, uint32_t comm) {
    /* Only a name that is safe to paste into a shell. */
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *name = comm_name(draft, comm);
    const bool is_plain = *name && !name[strspn(name, plain)];
    if (stands_for_several(draft, comm)) {
        /* A name with an id in it is this communicator's alone. */
        const uint32_t first = is_plain ? tc_first_comm_named(draft->definitions, name) : TC_NONE;
        return first != TC_NONE && tc_next_comm_named(draft->definitions, first) != TC_NONE ? name
                                                                                            : "all";
    }
    return is_plain ? name : TC_SAY(draft, "%" PRIu32, tc_comm_id(draft->definitions, comm));
}

const char *tc_ticks_phrase(const tc_draft *draft, int64_t ticks) {
    return tc_duration(draft->arena, tc_seconds(draft->definitions, (double)ticks));
}

const char *tc_span_phrase(const tc_draft *draft, uint64_t from, uint64_t to) {
    return tc_duration(draft->arena, tc_seconds_between(draft->definitions, from, to));
}

const char *tc_call_name(const tc_draft *draft, uint32_t path, const char *otherwise) {
    const uint32_t region = tc_call_on_path(&draft->facts->trace, path);
    return region == TC_NONE
               ? otherwise
               : tc_function_as_written(draft->arena, &draft->definitions->regions.items[region]);
}
