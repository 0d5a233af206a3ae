#include "replay/overtaking.h"

#include "base/workers.h"
#include "replay/links.h"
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

static size_t questions_in(const tc_chain *chain, uint8_t purposes) {
    return chain->purpose & purposes ? chain->count - 1 : 0;
}

static void ask(const tc_replay *replay, uint32_t inbox_index, uint8_t purposes,
                tc_question *questions) {
    const tc_inbox *inbox = &replay->pairs->inboxes[inbox_index];
    for (uint32_t c = 0; c < inbox->chain_count; c++) {
        const chain_view v = view_of(replay, inbox_index, c);
        for (uint32_t k = 1; k <= questions_in(v.chain, purposes); k++)
            *questions++ = (tc_question){
                replay->first_vertex[inbox->receiver] + tc_step_of(receive_at(&v, k - 1)),
                replay->first_vertex[v.chain->run->from] + tc_step_before(send_at(&v, k))};
    }
}

/* Worker 0 answers for all. */
static uint8_t *get_answers(tc_replay *replay, uint8_t purposes, const size_t *first_question) {
    const uint32_t inboxes = replay->pairs->inbox_count;
    size_t *counts = TC_NEW(size_t, tc_worker_count()), total = 0;
    counts[0] = first_question[inboxes];
    tc_question *questions = TC_NEW(tc_question, counts[0]);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < inboxes; p++)
        ask(replay, p, purposes, questions + first_question[p]);
    questions = tc_exchange(questions, sizeof *questions, counts);
    for (uint32_t w = 0; w < tc_worker_count(); w++)
        total += counts[w];
    uint8_t *answers = TC_NEW(uint8_t, total);
    if (total) tc_graph_answer(&replay->graph, questions, total, answers);
    tc_free(questions);
    answers = tc_exchange(answers, 1, counts);
    tc_free(counts);
    return answers;
}

/* Whether `later` was posted after `earlier` had completed, in one thread. */
static bool follows(tc_record later, tc_record earlier) {
    const uint32_t completed = tc_step_of(earlier), posted = tc_step_before(later);
    return tc_location_of(later) == tc_location_of(earlier) &&
           tc_step_before(earlier) < completed && completed <= posted && posted < tc_step_of(later);
}

/* With no reply, synchronous sends still keep order: if all since the last closed link have been
 * matched when this one starts, and no later receive could be posted in time to take one. */
static bool synchrony_closes(const chain_view *v, uint32_t k, tc_record last_synchronous) {
    const uint32_t posted = v->chain->links[k].posted;
    return follows(send_at(v, k), last_synchronous) &&
           (posted == TC_NONE || follows(tc_receive_in(v->inbox, posted), receive_at(v, k - 1)));
}

static bool threads_race(const chain_view *v, uint32_t k) {
    const uint32_t posted = v->chain->links[k].posted;
    return tc_overlaps(send_at(v, k)) ||
           (posted != TC_NONE && tc_overlaps(tc_receive_in(v->inbox, posted))) ||
           (k + 1 < v->chain->count && tc_overlaps(send_at(v, k + 1)));
}

static void decide_links(const chain_view *v, const uint8_t *answers) {
    tc_record last_synchronous = {0}; /* To complete, while all sends are synchronous. */
    bool all_synchronous = true;
    for (uint32_t k = 1; k < v->chain->count; k++) {
        const tc_record earlier = send_at(v, k - 1);
        all_synchronous = all_synchronous && is_synchronous(v, k - 1) &&
                          (!last_synchronous.store ||
                           tc_posting_location(last_synchronous) == tc_posting_location(earlier));
        if (all_synchronous &&
            (!last_synchronous.store || tc_step_of(earlier) > tc_step_of(last_synchronous)))
            last_synchronous = earlier;
        v->crosses[k] =
            threads_race(v, k) || (answers[k - 1] != TC_YES &&
                                   !(all_synchronous && synchrony_closes(v, k, last_synchronous)));
        if (v->chain->purpose & TC_SETTLES_PAIRS) {
            uint8_t *marks = &v->marks[v->chain->links[k - 1].receive];
            *marks &= (uint8_t)~TC_NOT_PROVEN;
            if (v->crosses[k] && answers[k - 1] == TC_GAVE_UP) *marks |= TC_NOT_PROVEN;
        }
        if (v->crosses[k]) continue;
        all_synchronous = true;
        last_synchronous = (tc_record){0};
    }
}

static void decide_chains(tc_replay *replay, tc_view view, uint8_t purposes) {
    const tc_pairs *pairs = replay->pairs;
    size_t *first_question = TC_NEW(size_t, pairs->inbox_count + 1);
    for (uint32_t p = 0; p < pairs->inbox_count; p++) {
        first_question[p + 1] = first_question[p];
        for (uint32_t c = 0; c < pairs->inboxes[p].chain_count; c++)
            first_question[p + 1] += questions_in(&pairs->inboxes[p].chains[c], purposes);
    }
    tc_link_graph(replay, view);
    uint8_t *answers = get_answers(replay, purposes, first_question);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < pairs->inbox_count; p++) {
        size_t next = first_question[p];
        for (uint32_t c = 0; c < pairs->inboxes[p].chain_count; c++) {
            const chain_view v = view_of(replay, p, c);
            if (!questions_in(v.chain, purposes)) continue;
            decide_links(&v, answers + next);
            next += questions_in(v.chain, purposes);
        }
    }
    tc_free(answers);
    tc_free(first_question);
}

/* Each of these handles one pair of a chain, and says whether it counts. */
typedef bool pair_visitor(const chain_view *v, uint32_t k);

static bool is_crossed(const chain_view *v, uint32_t k) {
    return v->crosses[k] || (k + 1 < v->chain->count && v->crosses[k + 1]);
}

static bool mark_overtaking(const chain_view *v, uint32_t k) {
    const uint32_t receive = v->chain->links[k].receive;
    if (!is_crossed(v, k)) {
        if (v->chain->purpose & TC_SETTLES_CHANNEL &&
            tc_receive_result(v->inbox, receive).basis == TC_BY_LENGTH)
            v->marks[receive] |= TC_ORDER_IS_PROVEN;
        return false;
    }
    const bool is_new = !(v->marks[receive] & TC_COULD_OVERTAKE);
    v->marks[receive] |= TC_COULD_OVERTAKE;
    return is_new;
}

static bool mark_undetermined(const chain_view *v, uint32_t k) {
    if (!is_crossed(v, k)) return false;
    v->marks[v->chain->links[k].receive] |= TC_IS_UNDETERMINED;
    return true;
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
    enum { BOTH = TC_SETTLES_PAIRS | TC_SETTLES_CHANNEL };
    make_room(replay);
    decide_chains(replay, TC_ANY_PAIRING, BOTH);
    replay->could_overtake = count_pairs(replay, BOTH, mark_overtaking);
    if (!replay->could_overtake || !count_pairs(replay, TC_SETTLES_PAIRS, is_crossed)) return;
    if (count_pairs(replay, TC_SETTLES_CHANNEL, tells_more))
        decide_chains(replay, TC_AS_PAIRED, TC_SETTLES_PAIRS);
    replay->undetermined = count_pairs(replay, TC_SETTLES_PAIRS, mark_undetermined);
}
