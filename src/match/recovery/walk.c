#include "match/recovery/walk.h"

#include "match/recovery/gaps.h"

#include <string.h>

typedef enum {
    ONLY_SURPLUS, /* Every unequal length is a record that the longer side has too many. */
    ANY_LOSSES,   /* Both sides may have lost records, and lengths may also just differ. */
    NO_LENGTHS,   /* Only gaps and times show a loss. */
} hypothesis;

enum { LOOKAHEAD = 8 };

typedef struct {
    const tc_channel *channel;
    const tc_connection *connection;
    uint32_t n, m; /* How many sends and receives. `i` and `j` are the next of each. */
    uint32_t *partners;
    uint8_t *send_outcomes, *receive_outcomes;
    const tc_gap *sender_gaps, *receiver_gaps;
    uint32_t sender_gap_count, receiver_gap_count;
    int64_t tolerance;
    int64_t bias; /* A clock offset that the channel shows from its first pair on. */

    hypothesis hypothesis;
    bool is_eager; /* Any early receive marks a loss. */
    /* Early receives: one taken for jitter, and one for a loss. */
    uint32_t first_spared, last_loss;
    bool has_spare_receives;
    uint32_t i, j, sender_gaps_passed, receiver_gaps_passed;
    uint32_t sends_in_pauses, receives_in_pauses; /* By the clocks, in the other side's pauses. */
    uint32_t pairs, mismatches;
} walk;

static uint64_t sent_at(const walk *w, uint32_t i) {
    return tc_started_at(tc_send_at(w->channel, i));
}

static uint64_t received_at(const walk *w, uint32_t j) {
    return tc_completed_at(tc_receive_at(w->channel, j));
}

static int64_t latency(const walk *w, uint32_t i, uint32_t j) {
    return tc_difference(received_at(w, j), sent_at(w, i)) - w->bias;
}

static int64_t surplus(const walk *w) {
    return (int64_t)(w->n - w->i) - (int64_t)(w->m - w->j);
}

/* How many pairs from here would have equal lengths. Reaching both ends counts as all. */
static uint32_t agreement(const walk *w, uint32_t i, uint32_t j) {
    uint32_t run = 0;
    for (; run < LOOKAHEAD && i + run < w->n && j + run < w->m; run++)
        if (tc_differ_at(w->channel, i + run, j + run)) return run;
    return run || (i == w->n && j == w->m) ? LOOKAHEAD : 0;
}

static void skip_sends(walk *w, uint32_t count, tc_outcome outcome) {
    memset(w->send_outcomes + w->i, outcome, count);
    w->i += count;
}

static void skip_receives(walk *w, uint32_t count, tc_outcome outcome) {
    memset(w->receive_outcomes + w->j, outcome, count);
    w->j += count;
}

static bool has_gaps_ahead(const walk *w) {
    return w->sender_gaps_passed < w->sender_gap_count ||
           w->receiver_gaps_passed < w->receiver_gap_count;
}

/* How many records to step over at a gap: of the counts up to `most`, the one nearest to `likely`
 * after which the lengths agree best. */
static uint32_t refine(const walk *w, uint32_t likely, uint32_t most, bool of_sends) {
    enum { REACH = 64, ENOUGH = 2 };
    uint32_t best = likely, best_run = 0;
    for (uint32_t step = 0; w->hypothesis != NO_LENGTHS && step <= 2 * REACH && best_run < ENOUGH;
         step++) {
        const int64_t count =
            step % 2 ? (int64_t)likely - (step + 1) / 2 : (int64_t)likely + step / 2;
        if (count < 0 || count > most) continue;
        const uint32_t run = of_sends ? agreement(w, w->i + (uint32_t)count, w->j)
                                      : agreement(w, w->i, w->j + (uint32_t)count);
        if (run > best_run) best = (uint32_t)count, best_run = run;
        /* With more gaps ahead, one equal length may be all that lies before the next. */
        if (run && !step && has_gaps_ahead(w)) break;
    }
    return best;
}

static uint32_t sends_until(const walk *w, uint64_t time) {
    size_t end = w->i;
    TC_BISECT(end, w->n, sent_at(w, (uint32_t)end) <= time);
    return (uint32_t)end - w->i;
}

static bool cross_receiver_pause(walk *w) {
    if (w->receiver_gaps_passed == w->receiver_gap_count) return false;
    uint32_t passed = tc_gaps_before_position(w->connection->trace, w->connection->receiver,
                                              w->channel->receives[w->j]);
    if (passed && w->receiver_gaps[passed - 1].end == TC_FOREVER) passed--;
    if (passed <= w->receiver_gaps_passed) return false;
    w->receiver_gaps_passed = passed;
    const tc_gap *gap = &w->receiver_gaps[passed - 1];
    const uint32_t fit = sends_until(w, tc_saturating_add(gap->end, (uint64_t)w->tolerance));
    const bool is_last = !has_gaps_ahead(w);
    const int64_t owed =
        surplus(w) + (w->sender_gaps_passed < w->sender_gap_count ? w->receives_in_pauses : 0);
    const uint32_t made = is_last ? fit : sends_until(w, gap->end);
    uint32_t likely = (uint32_t)TC_MIN(TC_MAX(owed, 0), made);
    while (likely && (w->i + likely == w->n ||
                      latency(w, w->i + likely, w->j) < (is_last ? -w->tolerance : 0)))
        likely--;
    const uint32_t count = refine(w, likely, fit, true);
    w->sends_in_pauses -= TC_MIN(w->sends_in_pauses, count);
    skip_sends(w, count, tc_unchecked(gap->excuse));
    return true;
}

/* With `skipped` receives stepped over, the next pair and the last are still early. So another send
 * is lost later on, and this gap does not hide all that are missing. */
static bool shows_later_loss(const walk *w, uint32_t skipped) {
    const uint32_t left = w->n - w->i;
    return left > 1 && latency(w, w->i + 1, w->j + skipped) < 0 &&
           latency(w, w->n - 1, w->j + skipped + left - 1) < -w->tolerance;
}

static bool cross_sender_pause(walk *w) {
    if (w->sender_gaps_passed == w->sender_gap_count ||
        w->sender_gaps[w->sender_gaps_passed].end > sent_at(w, w->i))
        return false;
    w->sender_gaps_passed =
        tc_gaps_ended_by(w->connection->trace, w->connection->sender, sent_at(w, w->i));
    const bool fits =
        tc_saturating_add(received_at(w, w->j), (uint64_t)w->tolerance) >= w->sender_gaps[0].begin;
    const uint32_t fit = fits ? w->m - w->j : 0;
    const int64_t owed =
        -surplus(w) + (w->receiver_gaps_passed < w->receiver_gap_count ? w->sends_in_pauses : 0);
    const uint32_t most = (uint32_t)TC_MIN(TC_MAX(owed, 0), fit);
    uint32_t likely = 0;
    while (likely < most && latency(w, w->i, w->j + likely) < 0)
        likely++;
    if (likely < most && !has_gaps_ahead(w) && !shows_later_loss(w, likely)) likely = most;
    const uint32_t count = refine(w, likely, fit, false);
    w->receives_in_pauses -= TC_MIN(w->receives_in_pauses, count);
    skip_receives(w, count, tc_unchecked(w->sender_gaps[w->sender_gaps_passed - 1].excuse));
    return true;
}

/* Whether the send could pair with one of the receives that may be stepped to. */
static bool fits_a_later_receive(const walk *w) {
    for (uint32_t ahead = 1; ahead <= TC_MIN(-surplus(w), LOOKAHEAD); ahead++)
        if (!tc_differ_at(w->channel, w->i, w->j + ahead)) return true;
    return false;
}

/* Whether the next receive is early because its true send is lost. Healthy clocks also make single
 * receives early, but by less than the next receive is late. */
static bool is_early_for_a_loss(walk *w) {
    if (surplus(w) >= 0 || w->sender_gaps_passed < w->sender_gap_count) return false;
    const int64_t early = -latency(w, w->i, w->j);
    if (early <= 0 || latency(w, w->i, w->j + (uint32_t)-surplus(w)) < 0) return false;
    if (w->hypothesis != NO_LENGTHS && !fits_a_later_receive(w)) return false;
    if (w->is_eager || early > w->tolerance || early >= latency(w, w->i, w->j + 1)) {
        w->last_loss = w->j;
        return true;
    }
    w->first_spared = TC_MIN(w->first_spared, w->j);
    return false;
}

/* At unequal lengths, steps over the fewest records after which the sides agree again. False if
 * it is better to take the two as a pair. */
static bool resynchronize(walk *w) {
    enum { MOST_AT_ONCE = 8, CONVINCING = 3 };
    const uint32_t as_pair = agreement(w, w->i + 1, w->j + 1);
    const bool sends_first = surplus(w) >= 0;
    for (uint32_t count = 1; count <= MOST_AT_ONCE; count++) {
        const uint32_t without_sends = w->i + count <= w->n ? agreement(w, w->i + count, w->j) : 0;
        const uint32_t without_receives =
            w->j + count <= w->m ? agreement(w, w->i, w->j + count) : 0;
        const bool of_sends =
            without_sends > without_receives || (without_sends == without_receives && sends_first);
        const uint32_t run = of_sends ? without_sends : without_receives;
        const bool evens_out = of_sends ? surplus(w) > 0 : surplus(w) < 0;
        if (run < (count == 1 ? 1 : CONVINCING) || run < as_pair || (run == as_pair && !evens_out))
            continue;
        (of_sends ? skip_sends : skip_receives)(w, count, TC_PENDING_LOST);
        return true;
    }
    return false;
}

/* By the clocks, and only where both sides pause. */
static void count_in_pauses(walk *w) {
    const tc_connection *connection = w->connection;
    w->sends_in_pauses = w->receives_in_pauses = 0;
    if (!w->sender_gap_count || !w->receiver_gap_count) return;
    for (uint32_t i = 0; i < w->n; i++)
        w->sends_in_pauses += tc_is_in_gap(connection->trace, connection->receiver, sent_at(w, i));
    for (uint32_t j = 0; j < w->m; j++)
        w->receives_in_pauses +=
            tc_is_in_gap(connection->trace, connection->sender, received_at(w, j));
}

/* Returns the cost of these pairs: the unpaired records and unequal lengths. It is
 * TC_NONE where the hypothesis does not hold. */
static uint32_t walk_once(walk *w) {
    enum { HOPELESS = 16 };
    w->i = w->j = w->pairs = w->mismatches = w->sender_gaps_passed = w->receiver_gaps_passed = 0;
    count_in_pauses(w);
    while (w->i < w->n && w->j < w->m) {
        if (cross_receiver_pause(w) || cross_sender_pause(w)) continue;
        const bool differ = tc_differ_at(w->channel, w->i, w->j);
        if (differ && w->hypothesis == ONLY_SURPLUS) {
            if (!surplus(w)) return TC_NONE;
            (surplus(w) > 0 ? skip_sends : skip_receives)(w, 1, TC_PENDING_LOST);
        } else if (differ && w->hypothesis == ANY_LOSSES && resynchronize(w)) {
            if (w->i + w->j > 4 * w->pairs + 8 * HOPELESS) return TC_NONE;
        } else if ((!differ || w->hypothesis == NO_LENGTHS) && is_early_for_a_loss(w)) {
            skip_receives(w, 1, TC_PENDING_LOST);
        } else {
            w->mismatches += differ;
            if (w->hypothesis == ANY_LOSSES && w->mismatches > w->pairs / 2 + HOPELESS)
                return TC_NONE;
            w->send_outcomes[w->i] = w->receive_outcomes[w->j] = TC_PAIRED;
            w->partners[w->j++] = w->i++;
            w->pairs++;
        }
    }
    w->has_spare_receives = w->j < w->m;
    skip_sends(w, w->n - w->i, TC_PENDING);
    skip_receives(w, w->m - w->j, TC_PENDING);
    return w->n + w->m - 2 * w->pairs + w->mismatches;
}

static bool has_early_pair(const walk *w) {
    for (uint32_t j = 0; j < w->m; j++)
        if (w->receive_outcomes[j] == TC_PAIRED && latency(w, w->partners[j], j) < 0) return true;
    return false;
}

/* The first early receive is taken as the place of a loss, unless the channel's clocks jitter. A
 * long run of sound pairs after it shows that, and so does an early pair that no loss explains. */
static uint32_t walk_with(walk *w, hypothesis how) {
    enum { LONG_RUN = 64 };
    w->hypothesis = how;
    w->is_eager = false;
    w->first_spared = TC_NONE;
    w->last_loss = 0;
    const uint32_t cost = walk_once(w);
    if (cost == TC_NONE || w->first_spared == TC_NONE || w->bias) return cost;
    const bool is_unplaced = w->has_spare_receives;
    if (!is_unplaced && w->last_loss > w->first_spared + LONG_RUN) return cost;
    w->is_eager = true;
    const uint32_t eager_cost = walk_once(w);
    if (is_unplaced || (eager_cost <= cost && !has_early_pair(w))) return eager_cost;
    w->is_eager = false;
    return walk_once(w);
}

/* The unequal pairs hold the same lengths on both sides, in another order. */
static bool is_reordered(const walk *w) {
    uint64_t difference = 0;
    for (uint32_t j = 0; w->mismatches && j < w->m; j++)
        if (w->receive_outcomes[j] == TC_PAIRED)
            difference += tc_mix(tc_bytes_of(tc_send_at(w->channel, w->partners[j]))) -
                          tc_mix(tc_bytes_of(tc_receive_at(w->channel, j)));
    return w->mismatches && !difference;
}

static void choose_hypothesis(walk *w) {
    const bool has_gaps = w->sender_gap_count || w->receiver_gap_count;
    const uint32_t strict = walk_with(w, ONLY_SURPLUS);
    if (strict != TC_NONE && (!has_gaps || w->pairs == TC_MIN(w->n, w->m))) return;
    const uint32_t mixed = TC_MIN(w->n, w->m) > 1 ? walk_with(w, ANY_LOSSES) : TC_NONE;
    const uint32_t blind = walk_with(w, NO_LENGTHS);
    if (is_reordered(w) && !has_gaps) return;
    if (strict != TC_NONE && strict <= TC_MIN(mixed, blind))
        walk_with(w, ONLY_SURPLUS);
    else if (mixed < blind)
        walk_with(w, ANY_LOSSES);
}

tc_walk_result tc_walk_channel(const tc_channel *channel, tc_proposal *proposal) {
    const tc_connection *connection = channel->connection;
    const tc_trace *trace = connection->trace;
    walk w = {.channel = channel,
              .connection = connection,
              .n = channel->send_count,
              .m = channel->receive_count,
              .partners = TC_SCRATCH(proposal->partners, channel->receive_count),
              .send_outcomes = TC_SCRATCH(proposal->sends, channel->send_count),
              .receive_outcomes = TC_SCRATCH(proposal->receives, channel->receive_count),
              .sender_gaps = tc_gaps_of(trace, connection->sender),
              .receiver_gaps = tc_gaps_of(trace, connection->receiver),
              .sender_gap_count = tc_gap_count(trace, connection->sender),
              .receiver_gap_count = tc_gap_count(trace, connection->receiver),
              .tolerance = tc_difference(connection->tolerance, 0)};
    /* If stepping over every spare receive would leave the first pair early, the clocks differ. */
    if (w.n && w.m > w.n && latency(&w, 0, w.m - w.n) < 0) w.bias = latency(&w, 0, 0);
    choose_hypothesis(&w);
    return (tc_walk_result){w.pairs, w.mismatches, is_reordered(&w)};
}
