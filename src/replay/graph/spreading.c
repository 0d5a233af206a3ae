/* Answers exactly, by passing on from vertex to vertex the set of earlier vertices, the sources,
 * that it follows. That is a vector clock, with two savings. Questions go in batches that each
 * cover a short stretch of the order, so a set holds only what is asked about there. And sets share
 * their parts, so a grid's or a butterfly's ranks cost little more than one each. */
#include "base/counting_sort.h"
#include "replay/graph/happens_before.h"
#include "replay/graph/shared_sets.h"

enum {
    SHORTEST_STRETCH_BITS = 8,
    /* What the sets of one attempt may cost. */
    LEAST_BUDGET = 1 << 14,
    BUDGET_PER_VERTEX = 4,
    MOST_BUDGET = 1 << 21,
    /* After a failed attempt, the sources are split into parts that are each tried alone. */
    PARTS = 8,
    MOST_SPLITS = 2,
};

typedef struct {
    size_t source, later; /* Positions, from the batch's first source. */
    uint8_t *answer;
    uint32_t number; /* Of the source, in the order of the positions. */
} batched_question;

typedef struct {
    const tc_vertex_order *order;
    size_t most_budget;
    size_t first; /* The position of the first source. */
    TC_ARRAY(batched_question) questions;
    TC_ARRAY(size_t) sources; /* Ascending. */
    TC_ARRAY(tc_set) set_at;  /* By position. */
    tc_set_store sets;
} batch;

/* Finds the sets from source `from` to before position `end`, of the sources up to before `to`.
 * Returns the position at which the budget ran out, or `end`. */
static size_t spread(batch *b, uint32_t from, uint32_t to, size_t end) {
    const tc_vertex_order order = *b->order;
    const size_t *sources = b->sources.items, begin = sources[from], first = b->first;
    const size_t budget = TC_MIN(LEAST_BUDGET + BUDGET_PER_VERTEX * (end - begin), b->most_budget);
    tc_set *set_at = b->set_at.items;
    tc_sets_reset(&b->sets, to - from);
    uint32_t next = from;
    for (size_t at = begin; at < end; at++) {
        const size_t before = tc_before(&order, first + at),
                     awaited = tc_awaited(&order, first + at);
        tc_set set = before >= first + begin ? set_at[before - first] : TC_EMPTY_SET;
        if (awaited >= first + begin) set = tc_set_union(&b->sets, set, set_at[awaited - first]);
        if (next < to && sources[next] == at) set = tc_set_with(&b->sets, set, next++ - from);
        if (b->sets.cost > budget) return at;
        set_at[at] = set;
    }
    return end;
}

static bool is_open_among(const batched_question *question, uint32_t from, uint32_t to) {
    return question->number - from < to - from && *question->answer == TC_GAVE_UP;
}

static void answer_for_sources(batch *b, uint32_t from, uint32_t to, uint32_t splits) {
    const batched_question *questions = b->questions.items;
    size_t end = 0;
    for (size_t i = 0; i < b->questions.count; i++)
        if (is_open_among(&questions[i], from, to)) end = TC_MAX(end, questions[i].later + 1);
    if (!end) return;
    const size_t reached = spread(b, from, to, end);
    for (size_t i = 0; i < b->questions.count; i++) {
        const batched_question *question = &questions[i];
        if (!is_open_among(question, from, to) || question->later >= reached) continue;
        const tc_set known = b->set_at.items[question->later];
        *question->answer = tc_set_has(&b->sets, known, question->number - from) ? TC_YES : TC_NO;
    }
    if (reached == end || splits == MOST_SPLITS) return;
    const uint64_t count = to - from;
    for (uint32_t part = 0; part < PARTS; part++)
        answer_for_sources(b, from + (uint32_t)(count * part / PARTS),
                           from + (uint32_t)(count * (part + 1) / PARTS), splits + 1);
}

/* Makes the questions' positions count from the first source, and numbers the sources. */
static void number_sources(batch *b) {
    batched_question *questions = b->questions.items;
    size_t last_source = 0, last = 0;
    b->first = SIZE_MAX;
    for (size_t i = 0; i < b->questions.count; i++) {
        b->first = TC_MIN(b->first, questions[i].source);
        last_source = TC_MAX(last_source, questions[i].source);
        last = TC_MAX(last, questions[i].later);
    }
    uint32_t *number_at = TC_SCRATCH(b->set_at, last + 1 - b->first);
    memset(number_at, 0, (last_source + 1 - b->first) * sizeof *number_at);
    for (size_t i = 0; i < b->questions.count; i++) {
        questions[i].source -= b->first;
        questions[i].later -= b->first;
        number_at[questions[i].source] = 1;
    }
    b->sources.count = 0;
    for (size_t at = 0; at <= last_source - b->first; at++) {
        if (!number_at[at]) continue;
        number_at[at] = (uint32_t)b->sources.count;
        TC_PUSH(b->sources, at);
    }
    for (size_t i = 0; i < b->questions.count; i++)
        questions[i].number = number_at[questions[i].source];
}

/* A question's batch is the stretch of the order that holds its source, among the stretches of the
 * least power of two that is longer than the question. So the batches of one length go through
 * each vertex twice at most. Longer stretches come first, for the threads to end together. */
static uint32_t batch_of(const tc_vertex_order *order, tc_question question) {
    const size_t source = tc_exit_position(order, question.earlier),
                 later = tc_word(order->position_of, question.later);
    assert(source < later);
    const int bits = TC_MAX(64 - __builtin_clzll(later - source), SHORTEST_STRETCH_BITS);
    const int all_bits = 64 - __builtin_clzll(order->graph->vertex_count);
    return (uint32_t)((source | UINT64_C(1) << all_bits) >> bits);
}

/* Gives each batch's start in `indices`, to be freed. */
static size_t *sort_into_batches(const tc_vertex_order *order, tc_questions questions,
                                 size_t batch_count, tc_words indices) {
    uint32_t *keys = TC_NEW(uint32_t, questions.count);
#pragma omp parallel for schedule(static)
    for (size_t q = 0; q < questions.count; q++)
        keys[q] =
            questions.answers[q] == TC_GAVE_UP ? batch_of(order, questions.items[q]) : TC_NONE;
    size_t *starts = TC_NEW(size_t, batch_count + 2);
    TC_COUNTING_SORT(starts, batch_count, q, questions.count, keys[q], place,
                     tc_set_word(indices, place, q));
    tc_free(keys);
    return starts;
}

void tc_answer_by_spreading(const tc_vertex_order *order, tc_questions questions) {
    const size_t batch_count = (4 * order->graph->vertex_count >> SHORTEST_STRETCH_BITS) + 1;
    assert(batch_count < TC_NONE);
    const tc_words indices = tc_words_new(questions.count, questions.count > UINT32_MAX);
    size_t *starts = sort_into_batches(order, questions, batch_count, indices);
#pragma omp parallel
    {
        batch b = {.order = order, .most_budget = TC_MIN(questions.budget_cap, MOST_BUDGET)};
#pragma omp for schedule(dynamic) nowait
        for (size_t key = 0; key < batch_count; key++) {
            const size_t count = starts[key + 1] - starts[key];
            if (!count || count > UINT32_MAX) continue; /* Sources have numbers of 32 bits. */
            batched_question *batched = TC_SCRATCH(b.questions, count);
            for (size_t i = 0; i < count; i++) {
                const size_t q = tc_word(indices, starts[key] + i);
                batched[i] =
                    (batched_question){tc_exit_position(order, questions.items[q].earlier),
                                       tc_word(order->position_of, questions.items[q].later),
                                       .answer = &questions.answers[q]};
            }
            number_sources(&b);
            answer_for_sources(&b, 0, (uint32_t)b.sources.count, 0);
        }
        TC_RELEASE(b.questions);
        TC_RELEASE(b.sources);
        TC_RELEASE(b.set_at);
        tc_sets_free(&b.sets);
    }
    tc_free(starts);
    tc_free(indices.items);
}
