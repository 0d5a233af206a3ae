/* Settles the messages that MPI may match in any order. Nothing crosses a link of a chain if all
 * earlier receives are served before its send starts. A pair between two such links is certain. */
#include "base/workers.h"
#include "replay/waits.h"

static size_t questions_in(const tc_chain *chain, uint8_t purposes) {
    return chain->purpose & purposes ? chain->count - 1 : 0;
}

static void ask(const tc_replay *replay, uint32_t inbox_index, uint8_t purposes,
                tc_question *questions) {
    const tc_inbox *inbox = &replay->pairs->inboxes[inbox_index];
    const uint32_t base = replay->first_node[replay->trace->own_first + inbox_index];
    for (uint32_t c = 0; c < inbox->chain_count; c++) {
        const tc_link *links = inbox->chains[c].links;
        const uint32_t sender_base = replay->first_node[links->receive->peer];
        for (size_t k = 1; k <= questions_in(&inbox->chains[c], purposes); k++)
            *questions++ = (tc_question){base + links[k - 1].receive->done,
                                         sender_base + links[k].send->after};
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
static bool follows(const tc_record *later, const tc_record *earlier) {
    return later->location == earlier->location && earlier->after < earlier->done &&
           earlier->done <= later->after && (later->after < later->done || later->done == TC_NONE);
}

/* With no reply, synchronous sends still keep order: if all since the last closed link have been
 * matched when this one starts, and no later receive could be posted in time to take one. */
static bool synchrony_closes(const tc_link *link, const tc_record *last_synchronous) {
    return last_synchronous && follows(link->send, last_synchronous) &&
           (!link->posted || follows(link->posted, link[-1].receive));
}

static void decide_links(const tc_chain *chain, const uint8_t *answers) {
    const tc_record *last_synchronous = NULL; /* To complete, while all sends are synchronous. */
    bool all_synchronous = true;
    for (uint32_t k = 1; k < chain->count; k++) {
        tc_link *link = &chain->links[k];
        const tc_record *earlier = link[-1].send;
        all_synchronous &= earlier->flags & TC_MUST_WAIT &&
                           (!last_synchronous || last_synchronous->location == earlier->location);
        if (!last_synchronous || earlier->done > last_synchronous->done) last_synchronous = earlier;
        const uint8_t answer = answers ? answers[k - 1] : TC_GAVE_UP;
        const bool threads_race = (link->send->flags | (link->posted ? link->posted->flags : 0) |
                                   (k + 1 < chain->count ? link[1].send->flags : 0)) &
                                  TC_RACES;
        link->crosses =
            threads_race ||
            (answer != TC_YES && !(all_synchronous && synchrony_closes(link, last_synchronous)));
        if (chain->purpose & TC_SETTLES_PAIRS) {
            link[-1].receive->marks &= (uint8_t)~TC_NOT_PROVEN;
            if (link->crosses && answer == TC_GAVE_UP) link[-1].receive->marks |= TC_NOT_PROVEN;
        }
        if (link->crosses) continue;
        all_synchronous = true;
        last_synchronous = NULL;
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
    uint8_t *answers = NULL;
    if (!replay->was_skipped) {
        tc_replay_view(replay, view, NULL);
        answers = get_answers(replay, purposes, first_question);
    }
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < pairs->inbox_count; p++) {
        size_t next = first_question[p];
        for (uint32_t c = 0; c < pairs->inboxes[p].chain_count; c++) {
            const tc_chain *chain = &pairs->inboxes[p].chains[c];
            if (!questions_in(chain, purposes)) continue;
            decide_links(chain, answers ? answers + next : NULL);
            next += questions_in(chain, purposes);
        }
    }
    tc_free(answers);
    tc_free(first_question);
}

static bool is_crossed(const tc_chain *chain, uint32_t k) {
    return chain->links[k].crosses || (k + 1 < chain->count && chain->links[k + 1].crosses);
}

/* Each of these handles one pair of a chain, and says whether it counts. */
typedef bool pair_visitor(const tc_inbox *inbox, const tc_chain *chain, uint32_t k);

static bool mark_overtaking(const tc_inbox *inbox, const tc_chain *chain, uint32_t k) {
    (void)inbox;
    tc_record *receive = chain->links[k].receive;
    if (!is_crossed(chain, k)) {
        if (chain->purpose & TC_SETTLES_CHANNEL && receive->fate == TC_BY_LENGTH)
            receive->fate = TC_BY_ORDER;
        return false;
    }
    const bool is_new = !(receive->marks & TC_COULD_OVERTAKE);
    receive->marks |= TC_COULD_OVERTAKE;
    return is_new;
}

static bool is_in_doubt(const tc_inbox *inbox, const tc_chain *chain, uint32_t k) {
    (void)inbox;
    return is_crossed(chain, k);
}

static bool mark_undetermined(const tc_inbox *inbox, const tc_chain *chain, uint32_t k) {
    if (!is_in_doubt(inbox, chain, k)) return false;
    chain->links[k].receive->fate = TC_UNDETERMINED;
    return true;
}

/* Whether the pair, as lengths, numbers or a promise made it, orders more than any pairing does. */
static bool tells_more(const tc_inbox *inbox, const tc_chain *chain, uint32_t k) {
    const tc_link *link = &chain->links[k];
    return !(chain->purpose & TC_SETTLES_PAIRS) &&
           (link->send->flags & TC_MUST_WAIT ||
            link->send != inbox->sends[link->receive - inbox->receives]);
}

static uint64_t count_in_inbox(const tc_inbox *inbox, uint8_t purposes, pair_visitor *visit) {
    uint64_t count = 0;
    for (uint32_t c = 0; c < inbox->chain_count; c++) {
        const tc_chain *chain = &inbox->chains[c];
        if (!(chain->purpose & purposes)) continue;
        for (uint32_t k = 0; k < chain->count && chain->links[k].receive; k++)
            count += visit(inbox, chain, k);
    }
    return count;
}

static uint64_t count_pairs(const tc_pairs *pairs, uint8_t purposes, pair_visitor *visit) {
    uint64_t count = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : count)
    for (uint32_t p = 0; p < pairs->inbox_count; p++)
        count += count_in_inbox(&pairs->inboxes[p], purposes, visit);
    return tc_reduce_one(count, TC_SUM);
}

void tc_settle_chains(tc_replay *replay) {
    enum { BOTH = TC_SETTLES_PAIRS | TC_SETTLES_CHANNEL };
    const tc_pairs *pairs = replay->pairs;
    decide_chains(replay, TC_ANY_PAIRING, BOTH);
    replay->could_overtake = count_pairs(pairs, BOTH, mark_overtaking);
    if (!replay->could_overtake || !count_pairs(pairs, TC_SETTLES_PAIRS, is_in_doubt)) return;
    if (count_pairs(pairs, TC_SETTLES_CHANNEL, tells_more))
        decide_chains(replay, TC_AS_PAIRED, TC_SETTLES_PAIRS);
    replay->undetermined = count_pairs(pairs, TC_SETTLES_PAIRS, mark_undetermined);
}
