#include "replay/stuck/messages.h"

#include <string.h>

/* An envelope, or one of the three wider ones that a wildcard makes of it. */
enum { ANY_TAG = 1, ANY_SOURCE = 2, WIDTHS = 4 };

typedef struct {
    uint32_t sends;    /* The unreceived ones that fit it, less those that are surely taken. */
    uint32_t channels; /* The exact envelopes that have such sends, */
    uint32_t which;    /* and the exclusive or of their indices. */
    uint32_t receives; /* Those with this envelope that may have taken one of `sends`. */
    uint32_t awaited;  /* The part of `receives` that a call waits for. */
    uint32_t within;   /* `receives`, with those of narrower envelopes. */
    uint32_t served;   /* The part of `within` that cannot starve. */
    uint32_t
        of_width[WIDTHS]; /* Of the widest envelope: `within`, by the receives' own wildcards. */
    uint32_t taken;       /* Of an exact envelope: the sends that are surely taken. */
    uint32_t seen;        /* Likewise: the sends that were judged. */
    bool is_listed;       /* Likewise: it is in the snapshot's `unreceived`. */
    uint32_t wider[WIDTHS];
    uint64_t last_received; /* When the latest receive with it completed. */
} envelope;

typedef struct {
    const tc_own_process *own;
    TC_ARRAY(envelope) envelopes;
    tc_map index;
    tc_map needs; /* By the event of their posting. */
    uint32_t unreceived;
    bool is_certain;        /* Each receive so far took a known message, or none. */
    bool has_blind_receive; /* One whose envelope is not known. It may take any message. */
    bool has_free_threads;
} mailbox;

static uint64_t key_of(uint32_t sender, uint32_t tag, int width) {
    return (uint64_t)(width & ANY_SOURCE ? TC_NONE : sender) << 32 |
           (width & ANY_TAG ? TC_NONE : tag);
}

/* NULL if no unreceived message fits. */
static envelope *find(const mailbox *box, uint32_t comm, uint32_t sender, uint32_t tag, int width) {
    const uint32_t index = tc_map_get(&box->index, key_of(sender, tag, width), comm);
    return index == TC_NONE ? NULL : &box->envelopes.items[index];
}

static void add_send(mailbox *box, uint32_t sender, tc_record send) {
    uint32_t wider[WIDTHS];
    for (int width = 0; width < WIDTHS; width++) {
        wider[width] =
            tc_map_number(&box->index, key_of(sender, tc_tag_of(send), width), tc_comm_of(send));
        if (wider[width] == box->envelopes.count) TC_PUSH(box->envelopes, (envelope){0});
    }
    envelope *all = box->envelopes.items;
    const bool is_new = !all[wider[0]].sends;
    memcpy(all[wider[0]].wider, wider, sizeof wider);
    for (int width = 0; width < WIDTHS; width++) {
        all[wider[width]].sends++;
        all[wider[width]].channels += is_new;
        all[wider[width]].which ^= is_new ? wider[0] : 0;
    }
    box->unreceived++;
}

static void take_surely(mailbox *box, uint32_t channel) {
    envelope *all = box->envelopes.items;
    const bool is_last = all[channel].sends == 1;
    all[channel].taken++;
    for (int width = 0; width < WIDTHS; width++) {
        envelope *wider = &all[all[channel].wider[width]];
        wider->sends--;
        wider->channels -= is_last;
        wider->which ^= is_last ? channel : 0;
    }
}

static bool is_in_order(const mailbox *box, uint32_t comm) {
    return !box->has_free_threads && !(tc_assertions_of(box->own->trace, comm) & TC_UNORDERED);
}

static int width_of(const tc_event *receive) {
    return (receive->tag == TC_NONE ? ANY_TAG : 0) | (receive->peer == TC_NONE ? ANY_SOURCE : 0);
}

/* Whether the width adds only wildcards that the receive lacks. */
static bool is_wider(const tc_event *receive, int width) {
    return !(width & width_of(receive));
}

static envelope *widest_for(const mailbox *box, const tc_event *receive) {
    return find(box, receive->comm, TC_NONE, TC_NONE, 0);
}

/* Whether a message may be left for it, after the receives that were posted before. */
static bool may_be_served(const mailbox *box, const tc_event *receive) {
    const envelope *posted = find(box, receive->comm, receive->peer, receive->tag, 0);
    if (!posted) return false;
    if (!is_in_order(box, receive->comm)) return posted->awaited < posted->sends;
    for (int width = 0; width < WIDTHS; width++) {
        const envelope *wider = find(box, receive->comm, receive->peer, receive->tag, width);
        if (wider->receives >= wider->sends) return false;
    }
    return true;
}

/* Whether the receives before it may have taken all that fits it. Some message must fit. */
static bool may_be_starved(const mailbox *box, const tc_event *receive) {
    const envelope *posted = find(box, receive->comm, receive->peer, receive->tag, 0);
    uint64_t rivals = posted->within;
    for (int width = 1; width < WIDTHS; width++)
        if (is_wider(receive, width))
            rivals += find(box, receive->comm, receive->peer, receive->tag, width)->receives;
    /* One that names only the source and one that names only the tag can want the same message. */
    const int own = width_of(receive);
    if (own == ANY_TAG || own == ANY_SOURCE)
        rivals += widest_for(box, receive)->of_width[own ^ (WIDTHS - 1)];
    return rivals >= posted->sends;
}

/* `receive` has the posted envelope, or else no communicator. */
static void post(mailbox *box, const tc_event *receive, bool takes_message) {
    tc_snapshot *snapshot = box->own->snapshot;
    const uint32_t need = tc_map_get(&box->needs, receive->number, receive->location);
    const bool is_blind = receive->comm == TC_NONE;
    const bool is_served = is_blind ? box->unreceived : may_be_served(box, receive);
    const bool is_contested = is_served && !is_blind && may_be_starved(box, receive);
    if (need != TC_NONE) {
        snapshot->needs.items[need].is_met = is_served && !is_contested;
        snapshot->needs.items[need].is_contested = is_contested;
    }
    box->has_blind_receive |= is_blind;
    box->is_certain &= !is_blind;
    if (is_blind || !takes_message) return;
    if (!is_served) TC_PUSH(snapshot->unserved, *receive);
    if (!is_served) return;
    envelope *posted = find(box, receive->comm, receive->peer, receive->tag, 0);
    if (is_in_order(box, receive->comm)) box->is_certain &= posted->channels == 1;
    if (is_in_order(box, receive->comm) && box->is_certain) {
        take_surely(box, posted->which);
        return;
    }
    posted->receives++;
    posted->awaited += need != TC_NONE;
    widest_for(box, receive)->of_width[width_of(receive)]++;
    for (int width = 0; width < WIDTHS; width++) {
        if (!is_wider(receive, width)) continue;
        envelope *wider = find(box, receive->comm, receive->peer, receive->tag, width);
        wider->within++;
        wider->served += !is_contested;
    }
}

static void post_requests(mailbox *box) {
    const tc_activity *activity = box->own->activity;
    tc_map remarks = {0};
    for (uint32_t i = 0; i < activity->remarks.count; i++) {
        const tc_remark *remark = &activity->remarks.items[i];
        if (remark->kind == TC_MPI_OPEN_RECEIVE && remark->value && !remark->names_no_peer)
            tc_map_at(&remarks, remark->value, 0, i);
    }
    for (tc_record record = {&activity->receives, 0}; record.index < record.store->count;
         record.index++) {
        if (!tc_is_open(record)) continue;
        const uint32_t index = tc_map_get(&remarks, tc_request_of(record), 0);
        tc_event receive = tc_event_of(record);
        receive.comm = TC_NONE;
        if (index != TC_NONE) {
            const tc_remark *remark = &activity->remarks.items[index];
            receive.comm = remark->event.comm;
            receive.peer = remark->event.peer;
            receive.tag = remark->event.tag;
            receive.bytes = tc_value_of(remark->values, TC_MPI_CAPACITY, 0);
        }
        post(box, &receive, true);
    }
    tc_map_free(&remarks);
}

/* A blocking receive was posted after all requests. It, or a probe, is its own call's need. */
static void post_blocking_calls(mailbox *box, size_t first_need) {
    const tc_own_process *own = box->own;
    for (size_t n = first_need; n < own->snapshot->needs.count; n++) {
        const tc_event *event = &own->snapshot->needs.items[n].event;
        if (own->snapshot->needs.items[n].kind == TC_NEEDS_SEND &&
            event->number == own->trace->locations.items[event->location].open_call)
            post(box, event, !strstr(tc_name_of_call(own->trace, event->path), "Probe"));
    }
}

static bool is_unreceived(const tc_inbox *inbox, const tc_run *run, uint32_t k) {
    return tc_send_result(inbox, run, k).outcome != TC_PAIRED;
}

static void look_at_completed_receives(mailbox *box, tc_inbox_news *news) {
    const tc_inbox *inbox = box->own->inbox;
    for (uint32_t position = 0; position < inbox->receives->count; position++) {
        const tc_record receive = tc_receive_in(inbox, position);
        if (!tc_is_matchable(receive)) continue;
        const uint32_t sender = tc_peer_of(receive), comm = tc_comm_of(receive);
        if (!inbox->partners[position]) TC_PUSH(news->uncertain_senders, sender);
        /* Its recorder writes nothing where a receive is posted. */
        box->has_blind_receive |= !tc_posting_is_known(receive);
        envelope *channel = find(box, comm, sender, tc_tag_of(receive), 0);
        if (channel)
            channel->last_received = TC_MAX(channel->last_received, tc_completed_at(receive));
    }
}

typedef enum { MATCHED, CONTESTED, UNMATCHED } prospect;

/* The sends of one envelope must come in order. */
static prospect prospect_of(const mailbox *box, envelope *channel, tc_record send) {
    uint64_t takers = channel->taken;
    bool are_all_taken = false;
    for (int width = 0; width < WIDTHS; width++) {
        const envelope *wider = &box->envelopes.items[channel->wider[width]];
        takers += wider->receives;
        are_all_taken |= wider->served >= wider->sends;
    }
    const uint32_t before = channel->seen++;
    if (are_all_taken) return MATCHED;
    if (tc_overlaps(send) || tc_assertions_of(box->own->trace, tc_comm_of(send)) & TC_UNORDERED)
        return takers || channel->last_received >= tc_started_at(send) ? CONTESTED : UNMATCHED;
    return before < channel->taken + channel->receives ? MATCHED
           : before < takers                           ? CONTESTED
                                                       : UNMATCHED;
}

static void judge_send(mailbox *box, uint32_t sender, tc_record send, tc_inbox_news *news) {
    tc_snapshot *snapshot = box->own->snapshot;
    envelope *channel = find(box, tc_comm_of(send), sender, tc_tag_of(send), 0);
    const prospect fate = prospect_of(box, channel, send);
    if (fate != MATCHED && tc_is_open(send))
        TC_PUSH(
            news->unmatched_sends,
            (tc_unmatched_send){tc_event_number(send), tc_location_of(send), fate == CONTESTED});
    if (fate != UNMATCHED || channel->is_listed) return;
    TC_PUSH(snapshot->unreceived, tc_event_of(send));
    channel->is_listed = true;
}

void tc_match_open_messages(const tc_own_process *own, size_t first_need, bool has_free_threads,
                            tc_inbox_news *news) {
    const tc_inbox *inbox = own->inbox;
    /* Those that merge communicators also lose receives that are posted. */
    mailbox box = {own, .is_certain = true, .has_free_threads = has_free_threads,
                   .has_blind_receive = own->definitions->recorder->merges_comms};
    for (size_t n = first_need; n < own->snapshot->needs.count; n++) {
        const tc_need *need = &own->snapshot->needs.items[n];
        if (need->kind == TC_NEEDS_SEND)
            tc_map_at(&box.needs, need->event.number, need->event.location, (uint32_t)n);
    }
    const tc_run *end = inbox->runs + (inbox->is_irregular ? inbox->run_count : 0);
    for (const tc_run *run = inbox->runs; run < end; run++)
        for (uint32_t k = 0; k < run->count; k++)
            if (is_unreceived(inbox, run, k)) add_send(&box, run->from, tc_run_at(run, k));
    if (inbox->is_irregular) look_at_completed_receives(&box, news);
    post_requests(&box);
    post_blocking_calls(&box, first_need);
    for (const tc_run *run = inbox->runs; run < end && !box.has_blind_receive; run++)
        for (uint32_t k = 0; k < run->count; k++)
            if (is_unreceived(inbox, run, k)) judge_send(&box, run->from, tc_run_at(run, k), news);
    TC_RELEASE(box.envelopes);
    tc_map_free(&box.index);
    tc_map_free(&box.needs);
}
