/* Two vertices are in order if one location, the landmark, hears of the earlier before the later
 * hears of it. Two passes prove all such orders, however far apart their ends lie: those through
 * the root of a tree, round a ring, or across many steps of a halo. */
#include "replay/graph/happens_before.h"

typedef struct {
    tc_vertex begin, end;
} span;

static span longest_location(const tc_graph *graph) {
    const tc_vertex *starts = graph->starts.items;
    span longest = {0};
    for (uint32_t location = 0; location < graph->location_count; location++)
        if (starts[location + 1] - starts[location] > longest.end - longest.begin)
            longest = (span){starts[location], starts[location + 1]};
    return longest;
}

static void raise_to(tc_words counts, size_t position, uint64_t count) {
    tc_set_word(counts, position, TC_MAX(tc_word(counts, position), count));
}

/* By position: how many of the landmark's vertices it follows. Its first counts nowhere. */
static tc_words count_before(const tc_vertex_order *order, span landmark) {
    const tc_graph *graph = order->graph;
    const tc_words counts = tc_words_new(graph->vertex_count, order->position_of.is_wide);
    for (tc_vertex vertex = landmark.begin + 1; vertex < landmark.end; vertex++)
        tc_set_word(counts, tc_word(order->position_of, vertex), vertex - landmark.begin);
    for (size_t at = tc_strand_count(graph); at < graph->vertex_count; at++)
        raise_to(
            counts, at,
            TC_MAX(tc_word(counts, tc_before(order, at)), tc_word(counts, tc_awaited(order, at))));
    return counts;
}

/* By position: how many of the landmark's vertices follow it. */
static tc_words count_after(const tc_vertex_order *order, span landmark) {
    const tc_graph *graph = order->graph;
    const tc_words counts = tc_words_new(graph->vertex_count, order->position_of.is_wide);
    for (tc_vertex vertex = landmark.begin + 1; vertex < landmark.end; vertex++)
        tc_set_word(counts, tc_word(order->position_of, vertex), landmark.end - vertex);
    for (size_t at = graph->vertex_count; at-- > tc_strand_count(graph);) {
        raise_to(counts, tc_before(order, at), tc_word(counts, at));
        raise_to(counts, tc_awaited(order, at), tc_word(counts, at));
    }
    return counts;
}

void tc_answer_by_landmark(const tc_vertex_order *order, tc_questions questions) {
    const span landmark = longest_location(order->graph);
    tc_words before = {0}, after = {0};
#pragma omp parallel sections
    {
#pragma omp section
        before = count_before(order, landmark);
#pragma omp section
        after = count_after(order, landmark);
    }
#pragma omp parallel for schedule(static)
    for (size_t q = 0; q < questions.count; q++) {
        if (questions.answers[q] != TC_GAVE_UP) continue;
        const size_t earlier = tc_word(order->position_of, questions.items[q].earlier),
                     later = tc_word(order->position_of, questions.items[q].later);
        /* Together they count more vertices than there are, so one is among both. */
        if (tc_word(after, earlier) + tc_word(before, later) >= landmark.end - landmark.begin)
            questions.answers[q] = TC_YES;
    }
    tc_free(before.items);
    tc_free(after.items);
}
