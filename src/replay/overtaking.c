#include "replay/overtaking.h"

#include "base/workers.h"
#include "replay/questions.h"
#include "replay/waits.h"

/* One chain, with all that it refers to. */
typedef struct {
    const tc_replay *replay;
    const tc_inbox *inbox;
    const tc_chain *chain;
    uint8_t *marks; /* By receive. */
    bool *crosses;  /* By link. */
} chain_view;

static chain_view view_of(const tc_replay *replay, uint32_t inbox_index, uint32_t c) {
    const tc_inbox *inbox = &replay->pairs->inboxes[inbox_index];
    const tc_inbox_order *order = &replay->orders[inbox_index];
    return (chain_view){replay, inbox, &inbox->chains[c], order->marks,
                        order->crosses + inbox->chains[c].first_link};
}

static tc_record send_at(const chain_view *v, uint32_t k) {
    return tc_run_at(v->chain->run, v->chain->links[k].send);
}

static tc_record receive_at(const chain_view *v, uint32_t k) {
    return tc_receive_in(v->inbox, v->chain->links[k].receive);
}

static bool is_synchronous(const chain_view *v, uint32_t k) {
    return tc_send_waits(v->replay, v->inbox, v->chain->run, v->chain->links[k].send) &
           TC_MUST_WAIT;
}

/* Whether `later` was posted after `earlier` had completed, in one thread. */
static bool follows(tc_record later, tc_record earlier) {
    const uint32_t completed = tc_step_of(earlier), posted = tc_step_before(later);
    return tc_location_of(later) == tc_location_of(earlier) &&
           tc_step_before(earlier) < completed && completed <= posted && posted < tc_step_of(later);
}

/* Whether the k-th receive may be posted while the one before it is still open. */
static bool is_posted_early(const chain_view *v, uint32_t k) {
    const uint32_t posted = v->chain->links[k].posted;
    return posted != TC_NONE && !follows(tc_receive_in(v->inbox, posted), receive_at(v, k - 1));
}

/* Then it may still be posted only once a synchronous send before it has been matched. */
static bool asks_about_posting(const chain_view *v, uint32_t k) {
    return is_synchronous(v, k - 1) && is_posted_early(v, k) &&
           tc_posting_is_known(tc_receive_in(v->inbox, v->chain->links[k].posted));
}

static void ask(const chain_view *v, tc_question_list *questions) {
    const tc_vertex receiver = v->replay->first_vertex[v->inbox->receiver];
    const tc_vertex sender = v->replay->first_vertex[v->chain->run->from];
    for (uint32_t k = 1; k < v->chain->count; k++) {
        TC_PUSH(*questions, (tc_question){receiver + tc_step_of(receive_at(v, k - 1)),
                                          sender + tc_step_before(send_at(v, k))});
        if (asks_about_posting(v, k))
            TC_PUSH(*questions,
                    (tc_question){sender + tc_step_of(send_at(v, k - 1)),
                                  receiver + tc_step_before(tc_receive_in(
                                                 v->inbox, v->chain->links[k].posted))});
    }
}

static bool threads_race(const chain_view *v, uint32_t k) {
    const uint32_t posted = v->chain->links[k].posted;
    return tc_overlaps(send_at(v, k)) ||
           (posted != TC_NONE && tc_overlaps(tc_receive_in(v->inbox, posted))) ||
           (k + 1 < v->chain->count && tc_overlaps(send_at(v, k + 1)));
}

/* With no reply, synchronous sends still keep order: if all since the last closed link have been
 * matched when this one starts, and no later receive could be posted in time to take one. */
typedef struct {
    bool holds;          /* All those sends are synchronous, and of one thread. */
    tc_record last;      /* To complete. */
    uint64_t difference; /* 0 if the first receives to be posted are also the first to complete. */
} synchrony;

static void add_to_synchrony(const chain_view *v, uint32_t k, synchrony *so_far) {
    const tc_record send = send_at(v, k);
    so_far->holds =
        so_far->holds && is_synchronous(v, k) &&
        (!so_far->last.store || tc_posting_location(so_far->last) == tc_posting_location(send));
    if (so_far->holds && (!so_far->last.store || tc_step_of(send) > tc_step_of(so_far->last)))
        so_far->last = send;
    const tc_link *link = &v->chain->links[k];
    if (link->posted != link->receive)
        so_far->difference += tc_mix(link->posted) - tc_mix(link->receive);
}

static uint8_t synchrony_closes(const chain_view *v, uint32_t k, const synchrony *so_far,
                                uint8_t posting_follows) {
    if (!so_far->holds || !follows(send_at(v, k), so_far->last)) return TC_NO;
    if (!is_posted_early(v, k)) return TC_YES;
    if (so_far->last.index != send_at(v, k - 1).index) return TC_NO;
    /* There is an order then, but it is not the one by which the chain was paired. */
    return posting_follows == TC_YES && so_far->difference ? TC_GAVE_UP : posting_follows;
}

static void mark_link(const chain_view *v, uint32_t k, uint8_t marks) {
    v->marks[v->chain->links[k - 1].receive] |= marks;
    if (v->chain->links[k].receive != TC_NONE) v->marks[v->chain->links[k].receive] |= marks;
}

/* A link where the search gave up does not cross. Returns the end of the chain's answers. */
static const uint8_t *decide_links(const chain_view *v, tc_view view, const uint8_t *answers) {
    const uint8_t if_unknown = (v->chain->purpose & TC_SETTLES_PAIRS ? TC_NOT_PROVEN : 0) |
                               (view == TC_ANY_PAIRING ? TC_ORDER_IS_UNKNOWN : 0);
    for (uint32_t k = 0; view == TC_AS_PAIRED && k < v->chain->count; k++)
        if (v->chain->links[k].receive != TC_NONE)
            v->marks[v->chain->links[k].receive] &= (uint8_t)~TC_NOT_PROVEN;
    synchrony so_far = {.holds = true};
    for (uint32_t k = 1; k < v->chain->count; k++) {
        add_to_synchrony(v, k - 1, &so_far);
        const uint8_t by_reply = *answers++;
        const uint8_t posting_follows = asks_about_posting(v, k) ? *answers++ : TC_NO;
        const uint8_t by_synchrony = synchrony_closes(v, k, &so_far, posting_follows);
        const bool races = threads_race(v, k);
        v->crosses[k] = races || (by_reply == TC_NO && by_synchrony == TC_NO);
        if (v->crosses[k]) continue;
        if (by_reply == TC_YES || by_synchrony == TC_YES)
            so_far = (synchrony){.holds = true, .difference = so_far.difference};
        else
            mark_link(v, k, if_unknown);
    }
    return answers;
}

static void decide_chains(tc_replay *replay, tc_view view, uint8_t purposes) {
    const tc_pairs *pairs = replay->pairs;
    tc_question_list *lists = TC_NEW(tc_question_list, pairs->inbox_count);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < pairs->inbox_count; p++) {
        const tc_inbox *inbox = &pairs->inboxes[p];
        tc_question_list questions = {0};
        if (inbox->chain_count) TC_RESERVE(questions, inbox->receives->count);
        for (uint32_t c = 0; c < inbox->chain_count; c++) {
            const chain_view v = view_of(replay, p, c);
            if (v.chain->purpose & purposes) ask(&v, &questions);
        }
        lists[p] = questions;
    }
    size_t *first_answer = TC_NEW(size_t, pairs->inbox_count);
    uint8_t *answers = tc_ask(replay, view, lists, first_answer);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < pairs->inbox_count; p++) {
        const uint8_t *next = answers + first_answer[p];
        for (uint32_t c = 0; c < pairs->inboxes[p].chain_count; c++) {
            const chain_view v = view_of(replay, p, c);
            if (v.chain->purpose & purposes) next = decide_links(&v, view, next);
        }
    }
    tc_free(answers);
    tc_free(first_answer);
    for (uint32_t p = 0; p < pairs->inbox_count; p++)
        TC_RELEASE(lists[p]); /* An empty one may have room. */
    tc_free(lists);
}

/* Each of these handles one pair of a chain, and says whether it counts. */
typedef bool pair_visitor(const chain_view *v, uint32_t k);

static bool is_crossed(const chain_view *v, uint32_t k) {
    return v->crosses[k] || (k + 1 < v->chain->count && v->crosses[k + 1]);
}

static bool mark_overtaking(const chain_view *v, uint32_t k) {
    const uint32_t receive = v->chain->links[k].receive;
    if (!is_crossed(v, k)) {
        const uint8_t basis = tc_receive_result(v->inbox, receive).basis;
        if (v->chain->purpose & TC_SETTLES_CHANNEL && !(v->marks[receive] & TC_ORDER_IS_UNKNOWN) &&
            (basis == TC_BY_LENGTH || basis == TC_BY_CONTENT))
            v->marks[receive] |= TC_ORDER_IS_PROVEN;
        return false;
    }
    const bool is_new = !(v->marks[receive] & TC_COULD_OVERTAKE);
    v->marks[receive] |= TC_COULD_OVERTAKE;
    return is_new;
}

/* Messages with equal contents are interchangeable. */
static bool is_open_to_doubt(const chain_view *v, uint32_t k) {
    const uint32_t receive = v->chain->links[k].receive;
    return (is_crossed(v, k) || v->marks[receive] & TC_NOT_PROVEN) &&
           tc_receive_result(v->inbox, receive).basis != TC_BY_CONTENT;
}

static bool mark_undetermined(const chain_view *v, uint32_t k) {
    uint8_t *marks = &v->marks[v->chain->links[k].receive];
    if (!is_open_to_doubt(v, k)) return false;
    *marks |= TC_IS_UNDETERMINED;
    if (is_crossed(v, k)) *marks &= (uint8_t)~TC_NOT_PROVEN;
    return is_crossed(v, k);
}

/* Whether the pair, as lengths, numbers or a promise made it, orders more than any pairing does. */
static bool tells_more(const chain_view *v, uint32_t k) {
    const tc_link *link = &v->chain->links[k];
    return !(v->chain->purpose & TC_SETTLES_PAIRS) &&
           (is_synchronous(v, k) || link->send + 1 != v->inbox->partners[link->receive]);
}

static TC_INLINE uint64_t count_pairs(const tc_replay *replay, uint8_t purposes,
                                      pair_visitor *visit) {
    uint64_t count = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : count)
    for (uint32_t p = 0; p < replay->pairs->inbox_count; p++)
        for (uint32_t c = 0; c < replay->pairs->inboxes[p].chain_count; c++) {
            const chain_view v = view_of(replay, p, c);
            for (uint32_t k = 0; v.chain->purpose & purposes && k < v.chain->count &&
                                 v.chain->links[k].receive != TC_NONE;
                 k++)
                count += visit(&v, k);
        }
    return tc_reduce_one(count, TC_SUM);
}

static void make_room(tc_replay *replay) {
    replay->orders = TC_ARENA_NEW(&replay->arena, tc_inbox_order, replay->pairs->inbox_count);
    for (uint32_t p = 0; p < replay->pairs->inbox_count; p++) {
        const tc_inbox *inbox = &replay->pairs->inboxes[p];
        if (!inbox->chain_count) continue;
        const tc_chain *last = &inbox->chains[inbox->chain_count - 1];
        replay->orders[p] = (tc_inbox_order){
            TC_ARENA_NEW(&replay->arena, uint8_t, inbox->receives->count),
            TC_ARENA_NEW(&replay->arena, bool, (size_t)last->first_link + last->count)};
    }
}

void tc_settle_chains(tc_replay *replay) {
    enum { ALL = TC_SETTLES_PAIRS | TC_SETTLES_CHANNEL | TC_SETTLES_TAGS };
    make_room(replay);
    decide_chains(replay, TC_ANY_PAIRING, ALL);
    replay->could_overtake = count_pairs(replay, ALL, mark_overtaking);
    if (!count_pairs(replay, TC_SETTLES_PAIRS, is_open_to_doubt)) return;
    if (count_pairs(replay, TC_SETTLES_CHANNEL, tells_more))
        decide_chains(replay, TC_AS_PAIRED, TC_SETTLES_PAIRS);
    replay->undetermined = count_pairs(replay, TC_SETTLES_PAIRS, mark_undetermined);
}
