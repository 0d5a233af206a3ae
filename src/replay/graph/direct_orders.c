/* Walks each location once, and proves the orders that a direct reply or its last collective gives.
 * That settles most programs, even a rank that talks to all others. */
#include "replay/graph/happens_before.h"

enum { SAMPLE_GAP = 256, LOOKAHEAD = 32 };

/* Lists of questions, each given as its index plus 1. */
typedef struct {
    const tc_graph *graph;
    tc_questions questions;
    tc_words first_at;        /* By later vertex. */
    tc_words next;            /* By question. */
    uint32_t *sampled_strand; /* That of every SAMPLE_GAP-th vertex. */
} question_index;

typedef struct {
    uint32_t by; /* The location whose walk wrote this, plus 1. */
    tc_vertex vertex;
} latest_wait;

static inline uint32_t strand_of(const question_index *index, tc_vertex vertex) {
    const uint32_t *around = &index->sampled_strand[vertex / SAMPLE_GAP];
    size_t strand = around[0];
    TC_BISECT(strand, around[1], index->graph->starts.items[strand + 1] <= vertex);
    return (uint32_t)strand;
}

/* Whether an instance, up to its vertex `last`, waits for a vertex from `from` to before `end`. */
static bool instance_waits_for(const question_index *index, tc_vertex last, tc_vertex from,
                               tc_vertex end) {
    const tc_words waits = index->graph->waits;
    size_t after = index->graph->starts.items[strand_of(index, last)] + 1;
    TC_BISECT(after, last + 1, tc_word(waits, after) < end);
    return tc_word(waits, after - 1) >= from && tc_word(waits, after - 1) < end;
}

static TC_INLINE void prefetch_question(const question_index *index, size_t q) {
    __builtin_prefetch(&index->questions.items[q]);
    __builtin_prefetch(&index->questions.answers[q]);
    tc_prefetch_word(index->next, q);
}

/* `heard` is by location: its latest vertex that this one has waited for. */
static size_t walk(const question_index *index, uint32_t location, latest_wait *heard) {
    const tc_graph *graph = index->graph;
    const tc_vertex *starts = graph->starts.items;
    tc_vertex last_instance = TC_NO_WAIT;
    size_t open = 0;
    for (tc_vertex vertex = starts[location]; vertex < starts[location + 1]; vertex++) {
        const size_t coming =
            tc_word(index->first_at, TC_MIN(vertex + LOOKAHEAD, starts[location + 1] - 1));
        prefetch_question(index, coming - (coming > 0));
        const tc_vertex target = tc_word(graph->waits, vertex);
        if (target >= starts[graph->location_count]) {
            last_instance = target;
        } else if (target != TC_NO_WAIT) {
            latest_wait *latest = &heard[strand_of(index, target)];
            if (latest->by != location + 1 || latest->vertex < target)
                *latest = (latest_wait){location + 1, target};
        }
        for (size_t q = tc_word(index->first_at, vertex); q; q = tc_word(index->next, q - 1)) {
            const tc_vertex earlier = index->questions.items[q - 1].earlier;
            const uint32_t other = strand_of(index, earlier);
            assert(other < graph->location_count && earlier > starts[other]);
            uint8_t answer = TC_GAVE_UP;
            if (other == location)
                answer = earlier <= vertex ? TC_YES : TC_NO;
            else if ((heard[other].by == location + 1 && heard[other].vertex >= earlier) ||
                     (last_instance != TC_NO_WAIT &&
                      instance_waits_for(index, last_instance, earlier, starts[other + 1])))
                answer = TC_YES;
            index->questions.answers[q - 1] = answer;
            open += answer == TC_GAVE_UP;
        }
    }
    return open;
}

static uint32_t *sample_strands(const tc_graph *graph) {
    const size_t count = graph->vertex_count / SAMPLE_GAP + 2;
    uint32_t *sampled = TC_NEW(uint32_t, count), strand = 0;
    for (size_t i = 0; i < count; i++) {
        while (strand + 1 < tc_strand_count(graph) &&
               graph->starts.items[strand + 1] <= i * SAMPLE_GAP)
            strand++;
        sampled[i] = strand;
    }
    return sampled;
}

size_t tc_answer_directly(const tc_graph *graph, tc_questions questions) {
    if (!questions.count) return 0;
    const bool is_wide = graph->waits.is_wide || questions.count >= UINT32_MAX;
    const question_index index = {graph, questions,
                                  tc_words_new(graph->starts.items[graph->location_count], is_wide),
                                  tc_words_new(questions.count, is_wide), sample_strands(graph)};
    size_t open = 0;
#pragma omp parallel reduction(+ : open)
    {
#pragma omp for schedule(static)
        for (size_t q = 0; q < questions.count; q++) {
            tc_prefetch_word(index.first_at,
                             questions.items[TC_MIN(q + LOOKAHEAD, questions.count - 1)].later);
            tc_set_word(index.next, q,
                        tc_exchange_word(index.first_at, questions.items[q].later, q + 1));
        }
        latest_wait *heard = TC_NEW(latest_wait, graph->location_count);
#pragma omp for schedule(dynamic) nowait
        for (uint32_t location = 0; location < graph->location_count; location++)
            open += walk(&index, location, heard);
        tc_free(heard);
    }
    tc_free(index.first_at.items);
    tc_free(index.next.items);
    tc_free(index.sampled_strand);
    return open;
}
