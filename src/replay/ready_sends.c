#include "replay/ready_sends.h"

#include "base/workers.h"
#include "replay/questions.h"
#include "replay/waits.h"

#include <string.h>

bool tc_is_ready_call(const tc_definitions *definitions, uint32_t region) {
    return region != TC_NONE && definitions->regions.items[region].traits &&
           strcasestr(definitions->regions.items[region].name, "rsend");
}

/* A send is judged by the worker of its receiver, which does not know the sender's call paths. */
static tc_map share_ready_paths(const tc_trace *trace) {
    tc_indices paths = {0};
    for (uint32_t i = 0; i < trace->paths.list.count; i++)
        if (tc_is_ready_call(&trace->definitions, trace->paths.list.items[i].region))
            TC_PUSH(paths, trace->paths.first + i);
    TC_SHARE(paths);
    tc_map set = {0};
    for (size_t i = 0; i < paths.count; i++)
        tc_map_number(&set, paths.items[i], 0);
    TC_RELEASE(paths);
    return set;
}

static bool is_ready(const tc_definitions *definitions, const tc_map *paths, tc_record send) {
    if (!tc_field_of(send, TC_FIELD_BORROWED_CONTEXT))
        return tc_map_get(paths, tc_path_of(send), 0) != TC_NONE;
    return tc_is_ready_call(definitions, tc_context_at(definitions, tc_context_of(send))->region);
}

static bool is_certain(const tc_replay *replay, const tc_inbox *inbox, uint32_t position) {
    const tc_basis basis = tc_basis_of(replay, inbox, position);
    return basis != TC_UNDETERMINED && basis != TC_RACED &&
           tc_receive_waits(replay, inbox, position) & TC_MAY_WAIT &&
           tc_posting_is_known(tc_receive_in(inbox, position));
}

/* Other recorders shift or stretch each rank's times on their own. */
static bool clock_shows_it_late(const tc_definitions *definitions, uint32_t receiver,
                                tc_record send, tc_record receive) {
    const uint32_t host = definitions->processes.items[receiver].node;
    const bool shares_clock = tc_peer_of(receive) == receiver ||
                              (definitions->recorder->records_everything && host != TC_NONE &&
                               host == definitions->processes.items[tc_peer_of(receive)].node);
    return shares_clock && tc_posted_at(receive) > tc_started_at(send);
}

static tc_question is_posted_first(const tc_replay *replay, const tc_inbox *inbox,
                                   uint32_t position) {
    const tc_trace *trace = replay->trace;
    const tc_record receive = tc_receive_in(inbox, position);
    const tc_vertex start =
        replay->first_vertex[tc_peer_of(receive)] + tc_step_before(tc_send_of(inbox, position));
    const uint32_t posted = tc_step_before(receive);
    /* The graph cannot be asked about the start of a further thread, so that gets a yes. */
    if (posted && posted == trace->locations.items[tc_posting_location(receive)].first_step)
        return (tc_question){replay->first_vertex[inbox->receiver],
                             replay->first_vertex[inbox->receiver]};
    return (tc_question){replay->first_vertex[inbox->receiver] + posted, start};
}

static void list_ready_sends(const tc_replay *replay, const tc_map *paths, uint32_t p,
                             tc_question_list *questions) {
    const tc_definitions *definitions = &replay->trace->definitions;
    const tc_inbox *inbox = &replay->pairs->inboxes[p];
    for (uint32_t position = 0; position < inbox->receives->count; position++) {
        if (!inbox->partners[position]) continue;
        const tc_record send = tc_send_of(inbox, position);
        if (!is_ready(definitions, paths, send) || !is_certain(replay, inbox, position)) continue;
        const bool is_late =
            clock_shows_it_late(definitions, inbox->receiver, send, tc_receive_in(inbox, position));
        TC_PUSH(replay->early_sends[p],
                (tc_early_send){position, is_late ? TC_LATE_BY_CLOCK : TC_NOT_ORDERED});
        TC_PUSH(*questions, is_posted_first(replay, inbox, position));
    }
}

/* The first step that the sender takes once the send has started, or TC_NONE. */
static uint32_t step_after_start(const tc_trace *trace, tc_record send) {
    const tc_location_facts *thread = &trace->locations.items[tc_posting_location(send)];
    const uint32_t step = tc_step_before(send) + 1;
    return step < thread->first_step + thread->step_count ? step : TC_NONE;
}

/* Drops the sends that follow the posting, and asks of the rest whether they precede it. */
static void drop_ordered(const tc_replay *replay, uint32_t p, const uint8_t *answers,
                         tc_question_list *questions) {
    const tc_inbox *inbox = &replay->pairs->inboxes[p];
    tc_early_sends *list = &replay->early_sends[p];
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const tc_early_send early = list->items[i];
        if (answers[i] != TC_NO && early.evidence == TC_NOT_ORDERED) continue;
        list->items[kept++] = early;
        const tc_record receive = tc_receive_in(inbox, early.receive);
        const uint32_t step = step_after_start(replay->trace, tc_send_of(inbox, early.receive));
        if (step != TC_NONE)
            TC_PUSH(*questions,
                    (tc_question){replay->first_vertex[tc_peer_of(receive)] + step,
                                  replay->first_vertex[inbox->receiver] + tc_step_before(receive)});
    }
    list->count = kept;
}

static void keep_proven(const tc_replay *replay, uint32_t p, const uint8_t *answers,
                        bool may_hide_order) {
    const tc_inbox *inbox = &replay->pairs->inboxes[p];
    tc_early_sends *list = &replay->early_sends[p];
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        tc_early_send early = list->items[i];
        if (step_after_start(replay->trace, tc_send_of(inbox, early.receive)) != TC_NONE &&
            *answers++ == TC_YES)
            early.evidence = TC_LATE_BY_ORDER;
        if (early.evidence != TC_NOT_ORDERED || !may_hide_order) list->items[kept++] = early;
    }
    list->count = kept;
}

static void judge(tc_replay *replay, const tc_map *paths) {
    const uint32_t count = replay->pairs->inbox_count;
    const bool may_hide_order = tc_may_hide_order(replay);
    replay->early_sends = TC_ARENA_NEW(&replay->arena, tc_early_sends, count);
    tc_question_list *questions = TC_NEW(tc_question_list, count);
    size_t *first_answer = TC_NEW(size_t, count);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < count; p++)
        list_ready_sends(replay, paths, p, &questions[p]);
    uint8_t *answers = tc_ask(replay, TC_ALL_THAT_MAY_ORDER, questions, first_answer);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < count; p++)
        drop_ordered(replay, p, answers + first_answer[p], &questions[p]);
    tc_free(answers);
    answers = tc_ask(replay, TC_AS_PAIRED, questions, first_answer);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < count; p++)
        keep_proven(replay, p, answers + first_answer[p], may_hide_order);
    for (uint32_t p = 0; p < count; p++)
        replay->early_send_count += replay->early_sends[p].count;
    tc_reduce(&replay->early_send_count, 1, TC_SUM);
    tc_free(answers);
    tc_free(first_answer);
    tc_free(questions);
}

void tc_check_ready_sends(tc_replay *replay) {
    tc_map paths = share_ready_paths(replay->trace);
    if (paths.count) judge(replay, &paths);
    tc_map_free(&paths);
}
