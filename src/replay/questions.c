#include "replay/questions.h"

#include "base/workers.h"

#include <string.h>

static tc_question *join_lists(tc_question_list *lists, uint32_t count, const size_t *first,
                               size_t total) {
    for (uint32_t p = 0; p < count; p++)
        if (!lists[p].count) TC_RELEASE(lists[p]);
    for (uint32_t p = 0; p < count; p++)
        if (total && lists[p].count == total) {
            tc_question *all = lists[p].items;
            lists[p] = (tc_question_list){0};
            return all;
        }
    tc_question *all = TC_NEW(tc_question, total);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < count; p++) {
        if (lists[p].count) memcpy(all + first[p], lists[p].items, lists[p].count * sizeof *all);
        TC_RELEASE(lists[p]);
    }
    return all;
}

uint8_t *tc_ask(tc_replay *replay, tc_view view, tc_question_list *lists, size_t *first_answer) {
    size_t *counts = TC_NEW(size_t, tc_worker_count()), total = 0;
    for (uint32_t p = 0; p < replay->pairs->inbox_count; counts[0] += lists[p++].count)
        first_answer[p] = counts[0];
    if (tc_reduce_one(counts[0], TC_SUM)) tc_link_graph(replay, view);
    tc_question *questions = join_lists(lists, replay->pairs->inbox_count, first_answer, counts[0]);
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

bool tc_is_threaded(const tc_trace *trace, uint32_t process) {
    const tc_process *defined = &trace->definitions.processes.items[process];
    uint32_t communicating = 0;
    for (uint32_t t = 0; t < defined->location_count; t++)
        communicating += trace->locations.items[defined->first_location + t].step_count > 1;
    return communicating > 1;
}

static bool synchronizes_windows(const tc_remarks *remarks) {
    for (size_t i = 0; i < remarks->count; i++)
        if (remarks->items[i].kind == TC_WINDOW_LOCK ||
            remarks->items[i].kind == TC_WINDOW_GROUP_SYNC)
            return true;
    return false;
}

bool tc_may_hide_order(const tc_replay *replay) {
    const tc_trace *trace = replay->trace;
    bool hides = trace->has_unrecorded_calls || replay->collectives->has_disputes ||
                 replay->causal.list.ends.count;
    /* Where waiting for a collective closes a cycle, the graph drops a wait to get on. */
    for (size_t i = 0; i < replay->buffering.wait_count; i++)
        hides |= replay->buffering.waits[i].event.kind == TC_COLLECTIVE_EVENT &&
                 !replay->buffering.waits[i].is_guaranteed;
    /* A rank that was stopped did nothing more. */
    for (size_t g = 0; g < trace->gaps.count; g++)
        hides |= trace->gaps.items[g].excuse != TC_EXCUSE_STOPPED;
    for (uint32_t p = 0; p < trace->own_count && !hides; p++)
        hides = tc_is_threaded(trace, trace->own_first + p) ||
                synchronizes_windows(&trace->activities[p].remarks) ||
                (replay->probes && replay->probes[p].has_unlinked);
    return tc_reduce_one(hides, TC_GREATEST);
}
