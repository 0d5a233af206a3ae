/* Searches back from a question's later vertex, over what lies after the earlier one in the order.
 * Where ranks talk only to their neighbours, that is little, so it also shows a missing order. */
#include "replay/graph/happens_before.h"

enum { MOST_STEPS = 256, SLOT_BITS = 10, SAMPLE_ONE_IN = 64 };

_Static_assert(1 << SLOT_BITS > 2 * MOST_STEPS, "the table of seen vertices never fills up");

typedef struct {
    tc_vertex queue[MOST_STEPS + 2];
    size_t count;
    size_t most_steps;
    size_t number; /* Of the current search, from 1. */
    struct {
        size_t number;
        tc_vertex vertex;
    } seen[1 << SLOT_BITS];
} searcher;

static inline void reach(searcher *s, tc_vertex vertex) {
    size_t slot = (size_t)(vertex * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS));
    for (; s->seen[slot].number == s->number; slot = (slot + 1) % TC_LENGTH(s->seen))
        if (s->seen[slot].vertex == vertex) return;
    s->seen[slot].number = s->number;
    s->seen[slot].vertex = s->queue[s->count++] = vertex;
}

static uint8_t search(searcher *s, const tc_vertex_order *order, tc_question question) {
    const tc_graph *graph = order->graph;
    const tc_vertex goal = tc_exit_after(order, question.earlier),
                    end = graph->starts.items[tc_strand_of(graph, goal) + 1];
    const uint64_t floor = tc_word(order->position_of, goal);
    s->number++;
    s->count = 0;
    reach(s, question.later);
    for (size_t next = 0; next < s->count; next++) {
        if (s->count > s->most_steps) return TC_GAVE_UP;
        const tc_vertex before = s->queue[next] - 1,
                        awaited = tc_word(graph->waits, s->queue[next]);
        if (awaited >= goal && awaited < end) return TC_YES;
        if (tc_word(order->position_of, before) > floor) reach(s, before);
        if (tc_word(order->position_of, awaited) > floor) reach(s, awaited);
    }
    return TC_NO;
}

typedef struct {
    size_t settled, failed;
} outcome;

/* Which questions a sample holds depends only on what they ask. */
static outcome search_all(const tc_vertex_order *order, tc_questions questions, bool is_sample) {
    size_t settled = 0, failed = 0;
#pragma omp parallel reduction(+ : settled, failed)
    {
        searcher *s = TC_NEW(searcher, 1);
        s->most_steps = TC_MIN(questions.budget_cap, MOST_STEPS);
#pragma omp for schedule(dynamic, 4096) nowait
        for (size_t q = 0; q < questions.count; q++) {
            if (questions.answers[q] != TC_GAVE_UP) continue;
            if (is_sample && tc_mix(questions.items[q].earlier) % SAMPLE_ONE_IN) continue;
            questions.answers[q] = search(s, order, questions.items[q]);
            settled += questions.answers[q] != TC_GAVE_UP;
            failed += questions.answers[q] == TC_GAVE_UP;
        }
        tc_free(s);
    }
    return (outcome){settled, failed};
}

void tc_answer_by_short_search(const tc_vertex_order *order, tc_questions questions) {
    /* A search that fails has cost the most, and gained nothing. */
    const outcome sample = search_all(order, questions, true);
    if (sample.settled >= sample.failed) search_all(order, questions, false);
}
