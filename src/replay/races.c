#include "replay/races.h"

#include "base/workers.h"
#include "replay/rivals.h"

/* Nothing that the graph lacks can put the rival after the match if it began before the wildcard,
 * or before the message that the wildcard got. Clocks only ever take a race back. */
static bool began_in_time(const tc_replay *replay, const tc_inbox *inbox, const tc_race *race) {
    const tc_probe *probe = tc_probe_of(replay, inbox, race);
    const uint32_t position = probe ? probe->receive : race->wildcard;
    const uint64_t posted =
        probe ? probe->remark->event.entered : tc_posted_at(tc_receive_in(inbox, position));
    return tc_started_at(tc_rival_of(inbox, race)) <=
           TC_MAX(posted, tc_started_at(tc_partner_of(inbox, position)));
}

/* Moves the candidates that are races to `found`, one for each wildcard: the most harmful, and of
 * those the nearest. Returns whether a wildcard is left that has more rivals to try. */
static bool decide(const tc_replay *replay, const tc_inbox *inbox, tc_rivals *rivals,
                   const uint8_t *answers, tc_races *found) {
    tc_races *list = &rivals->candidates;
    size_t kept = 0;
    bool has_more = false;
    for (size_t c = 0; c < list->count; c++) {
        tc_race race = list->items[c];
        uint8_t *marks = &rivals->marks[race.wildcard];
        bool is_ordered = false, is_proven = true;
        for (uint32_t q = 0; q < race.question_count; q++, answers++) {
            is_ordered |= *answers == TC_YES;
            is_proven &= *answers == TC_NO;
        }
        if (race.cause == TC_STARVES_UNLESS_SERVED)
            race.cause = *answers++ == TC_YES ? TC_STARVES : TC_HARMLESS;
        if (!is_ordered) *marks |= TC_MAY_RACE;
        if (is_proven && (!replay->may_hide_order || began_in_time(replay, inbox, &race))) {
            if (!(*marks & TC_RACES))
                list->items[kept++] = race;
            else if (race.cause > list->items[kept - 1].cause)
                list->items[kept - 1] = race;
            *marks |= TC_RACES;
        }
        has_more |= (*marks & (TC_RACES | TC_HAS_OTHER_RIVALS)) == TC_HAS_OTHER_RIVALS;
    }
    list->count = kept;
    if (found->items) {
        TC_APPEND(*found, list->items, kept);
        TC_RELEASE(*list);
    } else {
        *found = *list;
        *list = (tc_races){0};
    }
    return has_more;
}

/* `is_open` is by inbox: whether it is to be searched, and afterwards whether again. */
static void search_inboxes(tc_replay *replay, tc_rival_search search, tc_rivals *rivals,
                           bool *is_open) {
    const uint32_t count = replay->pairs->inbox_count;
    const tc_inbox *inboxes = replay->pairs->inboxes;
    tc_question_list *questions = TC_NEW(tc_question_list, count);
    size_t *first_answer = TC_NEW(size_t, count);
    bool hides_order = replay->may_hide_order;
#pragma omp parallel for schedule(dynamic) reduction(|| : hides_order)
    for (uint32_t p = 0; p < count; p++) {
        if (is_open[p]) tc_find_rivals(replay, &inboxes[p], search, &rivals[p], &questions[p]);
        hides_order = hides_order || rivals[p].hides_order;
    }
    replay->may_hide_order = tc_reduce_one(hides_order, TC_GREATEST);
    uint8_t *answers = tc_ask(replay, TC_ALL_THAT_MAY_ORDER, questions, first_answer);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < count; p++)
        is_open[p] = decide(replay, &inboxes[p], &rivals[p], answers + first_answer[p],
                            &replay->wildcards[p].races);
    tc_free(answers);
    tc_free(first_answer);
    tc_free(questions);
}

static bool has_wildcards(const tc_definitions *definitions) {
    for (size_t c = 0; c < definitions->contexts.count; c++)
        if (definitions->contexts.items[c].has_any_source) return true;
    return false;
}

void tc_find_races(tc_replay *replay) {
    if (!has_wildcards(&replay->trace->definitions)) return;
    const uint32_t count = replay->pairs->inbox_count;
    replay->may_hide_order = tc_may_hide_order(replay);
    replay->wildcards = TC_ARENA_NEW(&replay->arena, tc_wildcards, count);
    tc_rivals *rivals = TC_NEW(tc_rivals, count);
    bool *is_open = TC_NEW(bool, count);
    for (uint32_t p = 0; p < count; p++)
        is_open[p] = true;
    search_inboxes(replay, TC_LIKELY_RIVALS, rivals, is_open);
    search_inboxes(replay, TC_OTHER_RIVALS, rivals, is_open);
    for (uint32_t p = 0; p < count; p++)
        replay->wildcards[p].marks = rivals[p].marks;
    tc_free(is_open);
    tc_free(rivals);
}
