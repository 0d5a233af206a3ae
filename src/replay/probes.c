/* A probe sees the first message with its envelope that no receive has taken. So that message goes
 * to the next receive to be posted that gets this envelope. */
#include "replay/probes.h"

#include "model/calls.h"

/* Another thread's receive counts as later unless it was posted before the probe began. That can
 * only pick an earlier message, which the probe has waited for as well. */
static bool is_posted_before(tc_record receive, const tc_remark *probe) {
    if (tc_posting_location(receive) == probe->event.location)
        return tc_field_of(receive, TC_FIELD_STEP_BEFORE) < probe->step;
    return tc_posting_returned_at(receive) < probe->event.entered;
}

static tc_probe place(const tc_inbox *inbox, const tc_remark *remark, size_t from) {
    size_t reach = 1, position = from;
    const size_t count = inbox->receives->count;
    while (from + reach <= count &&
           is_posted_before(tc_receive_in(inbox, (uint32_t)(from + reach - 1)), remark))
        reach *= 2;
    TC_BISECT(position, TC_MIN(count, from + reach),
              is_posted_before(tc_receive_in(inbox, (uint32_t)position), remark));
    tc_probe probe = {remark, (uint32_t)position, .receive = TC_NONE};
    if (!position) return probe;
    /* A matched probe posts its receive in the event before. */
    const tc_record last = tc_receive_in(inbox, probe.position - 1);
    probe.is_matched = tc_posting_location(last) == remark->event.location &&
                       tc_field_of(last, TC_FIELD_EVENT) + 1 == remark->event.number &&
                       tc_posted_at(last) == remark->event.entered;
    if (probe.is_matched && inbox->partners[position - 1]) probe.receive = probe.position - 1;
    return probe;
}

static int by_position(const void *a, const void *b) {
    const tc_probe *x = a, *y = b;
    return x->position != y->position ? TC_COMPARE(x->position, y->position)
                                      : TC_COMPARE(x->remark->step, y->remark->step);
}

static bool gets(const tc_inbox *inbox, uint32_t position, const tc_event *found) {
    if (position == inbox->receives->count || !inbox->partners[position]) return false;
    const tc_record receive = tc_receive_in(inbox, position);
    return tc_peer_of(receive) == found->peer && tc_comm_of(receive) == found->comm &&
           tc_tag_of(receive) == found->tag;
}

static void find_receives(const tc_inbox *inbox, tc_probes *probes) {
    tc_map next = {0}; /* By envelope: the first receive from `indexed` on. */
    uint32_t indexed = inbox->receives->count;
    for (tc_probe *probe = probes->items + probes->count; probe-- != probes->items;) {
        const tc_event *found = &probe->remark->event;
        if (probe->is_matched) continue;
        if (gets(inbox, probe->position, found)) {
            probe->receive = probe->position;
            continue;
        }
        while (indexed > probe->position) {
            const tc_record receive = tc_receive_in(inbox, --indexed);
            if (inbox->partners[indexed])
                *tc_map_at(&next, (uint64_t)tc_peer_of(receive) << 32 | tc_tag_of(receive),
                           tc_comm_of(receive), indexed) = indexed;
        }
        probe->receive = tc_map_get(&next, (uint64_t)found->peer << 32 | found->tag, found->comm);
    }
    tc_map_free(&next);
}

/* Where messages may overtake, the receive may get another one than the probe saw. */
static void choose_links(const tc_trace *trace, const tc_inbox *inbox, tc_probes *probes) {
    bool *is_probed = TC_NEW(bool, inbox->receives->count);
    for (tc_probe *probe = probes->items; probe < probes->items + probes->count; probe++) {
        if (probe->receive == TC_NONE ||
            tc_assertions_of(trace, probe->remark->event.comm) & TC_UNORDERED) {
            probes->has_unlinked = true;
            continue;
        }
        probe->waits = !is_probed[probe->receive];
        is_probed[probe->receive] = true;
    }
    tc_free(is_probed);
}

static bool is_probe(const tc_remark *remark) {
    return remark->kind == TC_MPI_PROBE && remark->event.peer != TC_NONE;
}

void tc_place_probes(tc_replay *replay) {
    const tc_trace *trace = replay->trace;
    if (!trace->definitions.has_name[TC_MPI_PROBE]) return;
    replay->probes = TC_ARENA_NEW(&replay->arena, tc_probes, trace->own_count);
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const tc_remarks *remarks = &trace->activities[p].remarks;
        size_t count = 0;
        for (size_t i = 0; i < remarks->count; i++)
            count += is_probe(&remarks->items[i]);
        if (count) replay->probes[p].items = TC_ARENA_NEW(&replay->arena, tc_probe, count);
    }
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const tc_inbox *inbox = &replay->pairs->inboxes[p];
        const tc_remarks *remarks = &trace->activities[p].remarks;
        tc_probes *probes = &replay->probes[p];
        if (!probes->items) continue;
        tc_probe last = {0};
        for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++) {
            if (!is_probe(at)) continue;
            const bool follows = last.remark && last.remark->event.location == at->event.location;
            probes->items[probes->count++] = last = place(inbox, at, follows ? last.position : 0);
        }
        TC_SORT(*probes, by_position);
        find_receives(inbox, probes);
        choose_links(trace, inbox, probes);
    }
}

bool tc_probe_blocks(const tc_replay *replay, const tc_probe *probe) {
    const tc_definitions *definitions = &replay->trace->definitions;
    const uint32_t call = tc_call_on_path(replay->trace, probe->remark->event.path);
    return call != TC_NONE && definitions->regions.items[call].traits & TC_CALL_PROBES;
}
