/* Finds the pending sends and receives that would pair but for their tag, communicator or peer. */
#include "base/workers.h"
#include "match/delivery.h"
#include "match/messages/matcher.h"

typedef struct {
    const tc_trace *trace;
    tc_record_list sends, receives;
    tc_map waiting;
    tc_indices next;
    TC_ARRAY(tc_near_miss) found;
} search;

typedef struct {
    uint32_t fields[4]; /* By tc_near_difference. */
} envelope;

static envelope envelope_of(const search *s, const tc_record *record, bool is_send) {
    const uint32_t own = tc_process_of(s->trace, record->location);
    return (envelope){
        {record->tag, record->comm, is_send ? own : record->peer, is_send ? record->peer : own}};
}

/* The list of the receives that agree with the record in length and in all but one field. */
static uint32_t *list_for(search *s, const tc_record *record, bool is_send,
                          tc_near_difference but) {
    envelope e = envelope_of(s, record, is_send);
    e.fields[but] = 0;
    const uint64_t rest = (uint64_t)e.fields[1] << 32 | e.fields[3];
    const uint64_t key = tc_mix(tc_bytes_of(record) + tc_mix(rest)) + e.fields[0];
    const uint32_t empty = (uint32_t)s->receives.count;
    if (!is_send) return tc_map_at(&s->waiting, key, e.fields[2], empty);
    tc_map_slot *slot = tc_map_find(&s->waiting, key, e.fields[2]);
    return slot->value < empty ? &slot->value : NULL;
}

static void drop_explained(tc_record_list *records) {
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++)
        if (tc_is_pending(records->items[i]->fate)) records->items[kept++] = records->items[i];
    records->count = kept;
}

/* The first such send goes with the first such receive. */
static void join(search *s, tc_near_difference difference) {
    if (!s->sends.count || !s->receives.count) return;
    uint32_t *next = TC_SCRATCH(s->next, s->receives.count);
    tc_map_reset(&s->waiting, 0);
    for (size_t j = s->receives.count; j-- > 0;) {
        uint32_t *first = list_for(s, s->receives.items[j], false, difference);
        next[j] = *first;
        *first = (uint32_t)j;
    }
    for (size_t i = 0; i < s->sends.count; i++) {
        tc_record *send = s->sends.items[i];
        uint32_t *first = list_for(s, send, true, difference);
        if (!first) continue;
        tc_record *receive = s->receives.items[*first];
        if (envelope_of(s, send, true).fields[difference] ==
            envelope_of(s, receive, false).fields[difference])
            continue;
        *first = next[*first];
        send->fate = receive->fate = TC_PENDING_ELSEWHERE;
        TC_PUSH(s->found, (tc_near_miss){send, receive, difference});
    }
    drop_explained(&s->sends);
    drop_explained(&s->receives);
}

static void list_pending(tc_record_list *list, tc_record *records, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (tc_is_pending(records[i].fate)) TC_PUSH(*list, &records[i]);
}

static void list_inbox(search *s, const tc_inbox *inbox) {
    s->sends.count = s->receives.count = 0;
    if (!inbox->is_irregular) return;
    for (uint32_t r = 0; r < inbox->run_count; r++)
        list_pending(&s->sends, inbox->runs[r].records, inbox->runs[r].count);
    list_pending(&s->receives, inbox->receives, inbox->receive_count);
}

static void finish(search *s, tc_pairs *pairs) {
#pragma omp critical(tc_near_misses)
    TC_APPEND(pairs->near_misses, s->found.items, s->found.count);
    TC_RELEASE(s->sends);
    TC_RELEASE(s->receives);
    TC_RELEASE(s->next);
    TC_RELEASE(s->found);
    tc_map_free(&s->waiting);
}

/* Copies pending records into runs that are addressed to their sender. */
static void address_to_sender(const search *s, const tc_record_list *records, bool are_sends,
                              tc_runs *runs, tc_arena *arena) {
    tc_record *copies = TC_ARENA_NEW(arena, tc_record, records->count);
    for (size_t i = 0; i < records->count; i++) {
        copies[i] = *records->items[i];
        records->items[i]->fate = TC_PENDING_ELSEWHERE;
        const uint32_t sender = envelope_of(s, &copies[i], are_sends).fields[TC_OTHER_SENDER];
        if (!i || TC_LAST(*runs).to != sender)
            TC_PUSH(*runs, (tc_run){.to = sender, .records = &copies[i]});
        TC_LAST(*runs).count++;
    }
}

/* Records with different receivers lie with different workers, so they meet at their sender's. */
static void join_at_senders(const tc_trace *trace, tc_pairs *pairs) {
    search s = {.trace = trace};
    tc_runs sends = {0}, receives = {0};
    for (uint32_t p = 0; p < pairs->inbox_count; p++) {
        list_inbox(&s, &pairs->inboxes[p]);
        address_to_sender(&s, &s.sends, true, &sends, &pairs->arena);
        address_to_sender(&s, &s.receives, false, &receives, &pairs->arena);
    }
    tc_deliver(trace, &sends, tc_to_owner, &pairs->arena);
    tc_deliver(trace, &receives, tc_to_owner, &pairs->arena);
    s.sends.count = s.receives.count = 0;
    for (size_t r = 0; r < sends.count; r++)
        list_pending(&s.sends, sends.items[r].records, sends.items[r].count);
    for (size_t r = 0; r < receives.count; r++)
        list_pending(&s.receives, receives.items[r].records, receives.items[r].count);
    join(&s, TC_OTHER_RECEIVER);
    TC_APPEND(pairs->stray_sends, s.sends.items, s.sends.count);
    TC_APPEND(pairs->stray_receives, s.receives.items, s.receives.count);
    TC_RELEASE(sends);
    TC_RELEASE(receives);
    finish(&s, pairs);
}

void tc_find_near_misses(const tc_trace *trace, tc_pairs *pairs) {
    const uint64_t possible = TC_MIN(tc_pending_among(pairs->totals.unpaired_sends),
                                     tc_pending_among(pairs->totals.unpaired_receives));
    if (!possible) return;
#pragma omp parallel
    {
        search s = {.trace = trace};
#pragma omp for schedule(dynamic) nowait
        for (uint32_t p = 0; p < pairs->inbox_count; p++) {
            list_inbox(&s, &pairs->inboxes[p]);
            join(&s, TC_OTHER_TAG);
            join(&s, TC_OTHER_COMM);
            join(&s, TC_OTHER_SENDER);
        }
        finish(&s, pairs);
    }
    if (tc_reduce_one(pairs->near_misses.count, TC_SUM) < possible) join_at_senders(trace, pairs);
}
