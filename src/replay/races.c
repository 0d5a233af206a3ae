#include "replay/races.h"

#include "base/workers.h"
#include "replay/rivals.h"

typedef struct {
    tc_replay *replay;
    tc_rivals *rivals;            /* By inbox. */
    bool *is_open;                /* By inbox: whether it has rivals left to try. */
    tc_timestamps unlinked_sends; /* Of all inboxes, ascending. */
} race_search;

/* An order that the graph lacks would have to lie between the earliest moment of the match and the
 * rival's start. So clocks can take a race back, and never prove one. */
static bool may_be_ordered(const race_search *s, const tc_inbox *inbox, const tc_race *race) {
    if (!s->replay->may_hide_order && !s->unlinked_sends.count) return false;
    const tc_probe *probe = tc_probe_of(s->replay, inbox, race);
    const uint32_t position = probe ? probe->receive : race->wildcard;
    const uint64_t posted =
        probe ? probe->remark->event.entered : tc_posted_at(tc_receive_in(inbox, position));
    const uint64_t matched = TC_MAX(posted, tc_started_at(tc_send_of(inbox, position)));
    const uint64_t sent = tc_started_at(tc_rival_of(inbox, race));
    if (sent <= matched || s->replay->may_hide_order) return sent > matched;
    size_t next = 0;
    TC_BISECT(next, s->unlinked_sends.count, s->unlinked_sends.items[next] <= matched);
    return next < s->unlinked_sends.count && s->unlinked_sends.items[next] < sent;
}

static int by_time(const void *a, const void *b) {
    return TC_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void share_unlinked_sends(race_search *s) {
    for (uint32_t p = 0; p < s->replay->pairs->inbox_count; p++) {
        TC_APPEND(s->unlinked_sends, s->rivals[p].unlinked_sends.items,
                  s->rivals[p].unlinked_sends.count);
        TC_RELEASE(s->rivals[p].unlinked_sends);
    }
    TC_SHARE(s->unlinked_sends);
    TC_SORT(s->unlinked_sends, by_time);
}

/* Keeps the candidates that are races, one for each wildcard: the most harmful, and of
 * those the nearest. Returns whether a wildcard is left that has more rivals to try. */
static bool decide(const race_search *s, uint32_t p, const uint8_t *answers) {
    const tc_inbox *inbox = &s->replay->pairs->inboxes[p];
    tc_rivals *rivals = &s->rivals[p];
    tc_races *list = &rivals->candidates, *found = &s->replay->wildcards[p].races;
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
        if (is_proven && !may_be_ordered(s, inbox, &race)) {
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

static void search_inboxes(race_search *s, tc_rival_search search) {
    const uint32_t count = s->replay->pairs->inbox_count;
    const tc_inbox *inboxes = s->replay->pairs->inboxes;
    tc_question_list *questions = TC_NEW(tc_question_list, count);
    size_t *first_answer = TC_NEW(size_t, count);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < count; p++)
        if (search == TC_LIKELY_RIVALS || s->is_open[p])
            tc_find_rivals(s->replay, &inboxes[p], search, &s->rivals[p], &questions[p]);
    if (search == TC_LIKELY_RIVALS) share_unlinked_sends(s);
    uint8_t *answers = tc_ask(s->replay, TC_ALL_THAT_MAY_ORDER, questions, first_answer);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < count; p++)
        s->is_open[p] = decide(s, p, answers + first_answer[p]);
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
    race_search s = {replay, TC_NEW(tc_rivals, count), .is_open = TC_NEW(bool, count)};
    search_inboxes(&s, TC_LIKELY_RIVALS);
    search_inboxes(&s, TC_OTHER_RIVALS);
    for (uint32_t p = 0; p < count; p++)
        replay->wildcards[p].marks = s.rivals[p].marks;
    TC_RELEASE(s.unlinked_sends);
    tc_free(s.is_open);
    tc_free(s.rivals);
}
