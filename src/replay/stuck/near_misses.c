#include "replay/stuck/near_misses.h"

enum { TAG, COMM, SENDER, RECEIVER, FIELDS };

/* A field that is TC_NONE matches anything. */
typedef struct {
    uint32_t fields[FIELDS];
} envelope;

/* The unreceived messages that fit an envelope. */
typedef struct {
    const tc_event *first;
    uint32_t channels;
} hits;

typedef struct {
    const tc_trace *trace;
    tc_map index;
    TC_ARRAY(hits) hits;
} search;

static const tc_knot_cause causes[FIELDS] = {TC_KNOT_OTHER_TAG, TC_KNOT_OTHER_COMM,
                                             TC_KNOT_OTHER_PEER, TC_KNOT_OTHER_PEER};

static envelope envelope_of(const tc_trace *trace, const tc_event *message) {
    const uint32_t self = tc_process_of(trace, message->location);
    const bool sends = message->kind == TC_SEND_EVENT;
    return (envelope){
        {message->tag, message->comm, sends ? self : message->peer, sends ? message->peer : self}};
}

static envelope without(envelope whole, unsigned fields) {
    for (int field = 0; field < FIELDS; field++)
        if (fields >> field & 1) whole.fields[field] = TC_NONE;
    return whole;
}

static uint64_t key_of(envelope e) {
    return tc_mix((uint64_t)e.fields[SENDER] << 32 | e.fields[RECEIVER]) + e.fields[COMM];
}

static hits *hits_for(const search *s, envelope e) {
    const uint32_t index = tc_map_get(&s->index, key_of(e), e.fields[TAG]);
    return index == TC_NONE ? NULL : &s->hits.items[index];
}

static void ask(search *s, const tc_event *receive) {
    for (int field = 0; field < FIELDS; field++) {
        const envelope e = without(envelope_of(s->trace, receive), 1U << field);
        if (tc_map_number(&s->index, key_of(e), e.fields[TAG]) == s->hits.count)
            TC_PUSH(s->hits, (hits){0});
    }
}

static void answer(search *s, const tc_event *send) {
    for (unsigned fields = 1; fields < 1 << FIELDS; fields++) {
        hits *found = hits_for(s, without(envelope_of(s->trace, send), fields));
        if (found && !found->channels++) found->first = send;
    }
}

/* The send that differs from the receive in just this field, or NULL. A rank mostly has like
 * messages from several peers, so another peer counts only if it is the one such message. */
static const tc_event *near_miss_of(const search *s, const tc_event *receive, int field) {
    const envelope posted = envelope_of(s->trace, receive);
    const hits *found = hits_for(s, without(posted, 1U << field));
    if (!found || !found->first || posted.fields[field] == TC_NONE) return NULL;
    const tc_event *send = found->first;
    if (envelope_of(s->trace, send).fields[field] == posted.fields[field]) return NULL;
    const bool fits = !receive->bytes || send->bytes <= receive->bytes;
    return field < SENDER || (found->channels == 1 && fits) ? send : NULL;
}

static void offer(tc_stuck_knot *knot, size_t member, int field, const tc_event *near_miss) {
    if (!near_miss || causes[field] >= knot->cause) return;
    knot->cause = causes[field];
    knot->head = member;
    knot->near_miss = *near_miss;
}

/* A receive that nobody waits for yet may be meant for a later message. So it explains a blocked
 * send only if it has that send's very length. */
static void explain_sends(const search *s, const tc_snapshot *snapshot,
                          const tc_knot_members *members, tc_stuck_knots *knots) {
    tc_map blocked = {0};
    for (uint32_t m = 0; m < members->count; m++) {
        const tc_need *need = &snapshot->needs.items[members->items[m].need];
        if (need->kind == TC_NEEDS_RECEIVE)
            tc_map_at(&blocked, key_of(envelope_of(s->trace, &need->event)), need->event.tag, m);
    }
    for (size_t i = 0; i < snapshot->unserved.count; i++) {
        const tc_event *receive = &snapshot->unserved.items[i];
        for (int field = TAG; field <= COMM; field++) {
            const tc_event *send = near_miss_of(s, receive, field);
            if (!send || send->bytes != receive->bytes) continue;
            const uint32_t m = tc_map_get(&blocked, key_of(envelope_of(s->trace, send)), send->tag);
            if (m != TC_NONE) offer(&knots->items[members->items[m].knot], m, field, receive);
        }
    }
    tc_map_free(&blocked);
}

static const tc_event *receive_of(const tc_snapshot *snapshot, const tc_knot_member *member) {
    const tc_need *need = &snapshot->needs.items[member->need];
    return need->kind == TC_NEEDS_SEND && need->event.comm != TC_NONE ? &need->event : NULL;
}

void tc_explain_knots(const tc_trace *trace, const tc_snapshot *snapshot,
                      const tc_knot_members *members, tc_stuck_knots *knots) {
    if (!knots->count || !snapshot->unreceived.count) return;
    search s = {.trace = trace};
    for (size_t m = 0; m < members->count; m++)
        if (receive_of(snapshot, &members->items[m]))
            ask(&s, receive_of(snapshot, &members->items[m]));
    for (size_t i = 0; i < snapshot->unserved.count; i++)
        ask(&s, &snapshot->unserved.items[i]);
    for (size_t i = 0; i < snapshot->unreceived.count; i++)
        answer(&s, &snapshot->unreceived.items[i]);
    for (size_t m = 0; m < members->count; m++) {
        const tc_event *receive = receive_of(snapshot, &members->items[m]);
        for (int field = 0; receive && field < FIELDS; field++)
            offer(&knots->items[members->items[m].knot], m, field,
                  near_miss_of(&s, receive, field));
    }
    explain_sends(&s, snapshot, members, knots);
    tc_map_free(&s.index);
    TC_RELEASE(s.hits);
}
