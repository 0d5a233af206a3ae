/* What precedes a cycle is a run that MPI allows, whatever its wildcards matched. So only a choice
 * that is still open can get the ranks out: a wildcard that waits, a poll, or another thread. */
#include "replay/escapes.h"

#include "base/workers.h"
#include "replay/probes.h"
#include "replay/questions.h"
#include "replay/waits.h"

typedef struct {
    const tc_replay *replay;
    const uint64_t *on_cycle;
    uint64_t *escapes;
} search;

static void add_escape(const search *s, uint32_t process, uint32_t step) {
    if (step == TC_NONE) return;
    const tc_vertex vertex = s->replay->first_vertex[process] + step;
    __atomic_fetch_or(&s->escapes[vertex / 64], UINT64_C(1) << vertex % 64, __ATOMIC_RELAXED);
}

static void add_polls(const search *s, uint32_t process, const tc_store *store) {
    for (tc_record record = {store, 0}; record.index < store->count; record.index++)
        if (!tc_call_blocks(tc_ending_of(record))) add_escape(s, process, tc_step_of(record));
}

static bool may_race(const search *s, const tc_inbox *inbox, uint32_t context, size_t wildcard) {
    if (!tc_context_at(&s->replay->trace->definitions, context)->has_any_source) return false;
    const uint8_t *marks = tc_wildcards_of(s->replay, inbox)->marks;
    return s->replay->may_hide_order || !marks || marks[wildcard] & TC_MAY_RACE;
}

static uint32_t step_count_of(const tc_trace *trace, uint32_t process) {
    const tc_process *defined = &trace->definitions.processes.items[process];
    if (!defined->location_count) return 0;
    const tc_location_facts *last =
        &trace->locations.items[defined->first_location + defined->location_count - 1];
    return last->first_step + last->step_count;
}

/* A wildcard that is open where its rank is stuck may take any later message that fits it. That
 * frees the sender, and may leave the wildcard's own message to a later receive. */
static void add_wildcards(const search *s, const tc_inbox *inbox) {
    const tc_definitions *definitions = &s->replay->trace->definitions;
    const tc_vertex first = s->replay->first_vertex[inbox->receiver];
    const uint32_t steps = step_count_of(s->replay->trace, inbox->receiver);
    tc_map open = {0};
    bool takes_anything = false; /* One that got no message has no envelope. */
    uint32_t stuck = 0;          /* The next step on a cycle. */
    for (uint32_t position = 0; position < inbox->receives->count; position++) {
        const tc_record receive = tc_receive_in(inbox, position);
        const uint32_t comm = tc_comm_of(receive), tag = tc_tag_of(receive);
        while (stuck < steps && (stuck <= tc_field_of(receive, TC_FIELD_STEP_BEFORE) ||
                                 !tc_has_vertex(s->on_cycle, first + stuck)))
            stuck++;
        const bool is_paired = inbox->partners[position];
        if (is_paired && (takes_anything || tc_map_get(&open, tag, comm) != TC_NONE ||
                          tc_map_get(&open, TC_NONE, comm) != TC_NONE)) {
            add_escape(s, tc_peer_of(receive), tc_step_of(tc_send_of(inbox, position)));
            add_escape(s, inbox->receiver, tc_step_of(receive));
        }
        const tc_context *context = tc_context_at(definitions, tc_context_of(receive));
        if (stuck == steps || stuck > tc_step_of(receive) || !context->has_any_source) continue;
        takes_anything |= !is_paired;
        if (!is_paired || !may_race(s, inbox, tc_context_of(receive), position)) continue;
        tc_map_number(&open, context->has_any_tag ? TC_NONE : tag, comm);
        add_escape(s, inbox->receiver, tc_step_of(receive));
    }
    tc_map_free(&open);
}

static void add_probes(const search *s, const tc_inbox *inbox) {
    const tc_probes *probes = tc_probes_of(s->replay, inbox);
    for (size_t i = 0; i < probes->count; i++) {
        const tc_probe *probe = &probes->items[i];
        if (probe->receive == TC_NONE) continue;
        const size_t wildcard = probe->is_matched ? probe->receive : inbox->receives->count + i;
        if (!tc_probe_blocks(s->replay, probe) ||
            may_race(s, inbox, probe->remark->context, wildcard))
            add_escape(s, inbox->receiver, probe->remark->step);
    }
}

void tc_find_escapes(tc_replay *replay) {
    const tc_trace *trace = replay->trace;
    if (!tc_would_show(&trace->definitions, TC_MPI_ANY_SOURCE)) return;
    const size_t words = replay->vertex_count / 64 + 1;
    uint64_t *on_cycle = TC_NEW(uint64_t, words);
    const tc_vertices *vertices = &replay->buffering.list.vertices;
    for (size_t i = 0; i < vertices->count; i++)
        tc_add_vertex(on_cycle, vertices->items[i]);
    tc_reduce(on_cycle, words, TC_ANY_BITS);
    replay->escapes = TC_ARENA_NEW(&replay->arena, uint64_t, words);
    const search s = {replay, on_cycle, replay->escapes};
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const uint32_t process = trace->own_first + p;
        const uint32_t steps = tc_is_threaded(trace, process) ? step_count_of(trace, process) : 0;
        for (uint32_t step = 0; step < steps; step++)
            add_escape(&s, process, step);
        add_polls(&s, process, &trace->activities[p].sends);
        add_polls(&s, process, &trace->activities[p].receives);
        add_polls(&s, process, &trace->activities[p].collectives);
        if (replay->wildcards) add_wildcards(&s, &replay->pairs->inboxes[p]);
        add_probes(&s, &replay->pairs->inboxes[p]);
    }
    tc_reduce(replay->escapes, words, TC_ANY_BITS);
    tc_free(on_cycle);
}
