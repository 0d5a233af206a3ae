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

static bool holds(span landmark, tc_vertex vertex) {
    return vertex - landmark.begin < landmark.end - landmark.begin;
}

/* By vertex: how many of the landmark's vertices it follows, the first not counted. */
static tc_words count_before(const tc_vertex_order *order, span landmark) {
    const tc_graph *graph = order->graph;
    const tc_words counts = tc_words_new(graph->vertex_count, graph->waits.is_wide);
    for (size_t position = tc_strand_count(graph); position < graph->vertex_count; position++) {
        const tc_vertex vertex = tc_word(order->vertex_at, position);
        const uint64_t own = tc_word(counts, vertex - 1) + holds(landmark, vertex),
                       awaited = tc_word(counts, tc_word(graph->waits, vertex));
        tc_set_word(counts, vertex, TC_MAX(own, awaited));
    }
    return counts;
}

static void raise_to(tc_words counts, tc_vertex vertex, uint64_t count) {
    tc_set_word(counts, vertex, TC_MAX(tc_word(counts, vertex), count));
}

/* By vertex: how many of the landmark's vertices follow it. */
static tc_words count_after(const tc_vertex_order *order, span landmark) {
    const tc_graph *graph = order->graph;
    const tc_words counts = tc_words_new(graph->vertex_count, graph->waits.is_wide);
    for (size_t position = graph->vertex_count; position-- > tc_strand_count(graph);) {
        const tc_vertex vertex = tc_word(order->vertex_at, position);
        if (holds(landmark, vertex)) tc_set_word(counts, vertex, landmark.end - vertex);
        raise_to(counts, vertex - 1, tc_word(counts, vertex));
        raise_to(counts, tc_word(graph->waits, vertex), tc_word(counts, vertex));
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
        /* Together they are more than there are, so some vertex is among both. */
        if (questions.answers[q] == TC_GAVE_UP &&
            tc_word(after, questions.items[q].earlier) +
                    tc_word(before, questions.items[q].later) >=
                landmark.end - landmark.begin)
            questions.answers[q] = TC_YES;
    }
    tc_free(before.items);
    tc_free(after.items);
}
