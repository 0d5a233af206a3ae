#include "match/messages/near_misses.h"

#include "base/workers.h"
#include "match/delivery.h"

typedef struct {
    tc_record record;
    tc_result *result;
    uint32_t fields[4]; /* Its envelope, by tc_near_difference. */
} leftover;

typedef TC_ARRAY(leftover) leftovers;

typedef struct {
    leftovers sends, receives;
    tc_map waiting;
    tc_indices next;
    TC_ARRAY(tc_near_miss) found;
} search;

static void add_leftover(leftovers *list, tc_record record, tc_result *result, uint32_t sender,
                         uint32_t receiver) {
    if (tc_is_pending(result->outcome))
        TC_PUSH(
            *list,
            (leftover){record, result, {tc_tag_of(record), tc_comm_of(record), sender, receiver}});
}

/* The list of the receives that agree with the record in length and in all but one field. */
static uint32_t *list_for(search *s, leftover like, tc_near_difference but) {
    like.fields[but] = 0;
    const uint64_t rest = (uint64_t)like.fields[1] << 32 | like.fields[3];
    const uint64_t key = tc_mix(tc_bytes_of(like.record) + tc_mix(rest)) + like.fields[0];
    const uint32_t empty = (uint32_t)s->receives.count;
    if (like.record.store->kind == TC_RECEIVE_EVENT)
        return tc_map_at(&s->waiting, key, like.fields[2], empty);
    tc_map_slot *slot = tc_map_find(&s->waiting, key, like.fields[2]);
    return slot->value < empty ? &slot->value : NULL;
}

static void drop_explained(leftovers *list) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (tc_is_pending(list->items[i].result->outcome)) list->items[kept++] = list->items[i];
    list->count = kept;
}

/* The first such send goes with the first such receive. */
static void join(search *s, tc_near_difference difference) {
    if (!s->sends.count || !s->receives.count) return;
    uint32_t *next = TC_SCRATCH(s->next, s->receives.count);
    tc_map_reset(&s->waiting, 0);
    for (size_t j = s->receives.count; j-- > 0;) {
        uint32_t *first = list_for(s, s->receives.items[j], difference);
        next[j] = *first;
        *first = (uint32_t)j;
    }
    for (size_t i = 0; i < s->sends.count; i++) {
        const leftover *send = &s->sends.items[i];
        uint32_t *first = list_for(s, *send, difference);
        if (!first) continue;
        const leftover *receive = &s->receives.items[*first];
        if (send->fields[difference] == receive->fields[difference]) continue;
        *first = next[*first];
        send->result->outcome = receive->result->outcome = TC_PENDING_ELSEWHERE;
        TC_PUSH(s->found, (tc_near_miss){send->record, receive->record, difference});
    }
    drop_explained(&s->sends);
    drop_explained(&s->receives);
}

static void list_inbox(search *s, const tc_inbox *inbox) {
    s->sends.count = s->receives.count = 0;
    if (!inbox->is_irregular) return;
    for (const tc_run *run = inbox->runs; run < inbox->runs + inbox->run_count; run++)
        for (uint32_t k = 0; k < run->count; k++)
            add_leftover(&s->sends, tc_run_at(run, k), &inbox->send_results[run->offset + k],
                         run->from, run->to);
    for (tc_record receive = {inbox->receives, 0}; receive.index < receive.store->count;
         receive.index++)
        add_leftover(&s->receives, receive, &inbox->receive_results[receive.index],
                     tc_peer_of(receive), inbox->receiver);
}

static void finish(search *s, tc_near_misses *all) {
#pragma omp critical(tc_near_misses)
    TC_APPEND(all->list, s->found.items, s->found.count);
    TC_RELEASE(s->sends);
    TC_RELEASE(s->receives);
    TC_RELEASE(s->next);
    TC_RELEASE(s->found);
    tc_map_free(&s->waiting);
}

/* Each run goes to the sender from the receiver, and has its records' outcome as its `total`. */
static void address_to_sender(const leftovers *list, tc_runs *runs) {
    for (size_t i = 0; i < list->count; i++) {
        const leftover *left = &list->items[i];
        if (left->result->marks & TC_HAS_STAND_IN) continue;
        const tc_run run = {left->fields[TC_OTHER_SENDER],
                            left->fields[TC_OTHER_RECEIVER],
                            left->record.index,
                            1,
                            left->record.store,
                            .total = left->result->outcome};
        tc_run *last = runs->count ? &TC_LAST(*runs) : NULL;
        if (last && last->to == run.to && last->store == run.store && last->total == run.total &&
            last->first + last->count == run.first)
            last->count++;
        else
            TC_PUSH(*runs, run);
        left->result->outcome = TC_PENDING_ELSEWHERE;
    }
}

static void list_strays(const leftovers *list, tc_near_misses *all) {
    for (size_t i = 0; i < list->count; i++)
        TC_PUSH(all->strays, (tc_stray){list->items[i].record, list->items[i].result->outcome});
}

/* Records with different receivers lie with different workers, so they meet at their sender's. */
static void join_at_senders(const tc_trace *trace, const tc_inbox *inboxes, tc_arena *arena,
                            tc_near_misses *all) {
    search s = {0};
    tc_runs runs = {0};
    for (uint32_t p = 0; p < trace->own_count; p++) {
        list_inbox(&s, &inboxes[p]);
        address_to_sender(&s.sends, &runs);
        address_to_sender(&s.receives, &runs);
    }
    tc_deliver(trace, &runs, tc_to_owner, arena);
    s.sends.count = s.receives.count = 0;
    tc_arena results = {0};
    for (size_t r = 0; r < runs.count; r++) {
        const tc_run *run = &runs.items[r];
        tc_result *result = TC_ARENA_NEW(&results, tc_result, run->count);
        for (uint32_t k = 0; k < run->count; k++) {
            result[k].outcome = (uint8_t)run->total;
            add_leftover(run->store->kind == TC_SEND_EVENT ? &s.sends : &s.receives,
                         tc_run_at(run, k), &result[k], run->to, run->from);
        }
    }
    join(&s, TC_OTHER_RECEIVER);
    list_strays(&s.sends, all);
    list_strays(&s.receives, all);
    tc_arena_free(&results);
    TC_RELEASE(runs);
    finish(&s, all);
}

void tc_find_near_misses(const tc_trace *trace, const tc_inbox *inboxes,
                         const tc_match_totals *totals, tc_arena *arena, tc_near_misses *found) {
    const uint64_t possible = TC_MIN(tc_pending_among(totals->unpaired_sends),
                                     tc_pending_among(totals->unpaired_receives));
    if (!possible) return;
#pragma omp parallel
    {
        search s = {0};
#pragma omp for schedule(dynamic) nowait
        for (uint32_t p = 0; p < trace->own_count; p++) {
            list_inbox(&s, &inboxes[p]);
            join(&s, TC_OTHER_TAG);
            join(&s, TC_OTHER_COMM);
            join(&s, TC_OTHER_SENDER);
        }
        finish(&s, found);
    }
    if (tc_reduce_one(found->list.count, TC_SUM) < possible)
        join_at_senders(trace, inboxes, arena, found);
}

void tc_near_misses_free(tc_near_misses *found) {
    TC_RELEASE(found->list);
    TC_RELEASE(found->strays);
}
