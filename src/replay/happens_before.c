/* Answers whether one node had to pass before another. No exact method is linear, so the cheap
 * proofs come first, and the search that follows has a budget. */
#include "replay/graph.h"

#include <stdatomic.h>

enum { SHORT_BUDGET = 24, LONG_BUDGET = 256, MOST_IN_VAIN = 16 };

/* Each node hangs from the predecessor that gave it its depth. A token that circles a ring of any
 * size runs down this tree, where ancestry is one comparison. */
typedef struct {
    uint32_t *first, *size; /* A subtree's range in preorder. */
} spanning_tree;

typedef struct {
    uint32_t stamp, node;
} mark;

/* Nodes from `node` down to just above `floor` remain to be looked at. */
typedef struct {
    uint32_t node, floor;
} stretch;

typedef struct {
    const tc_graph *graph;
    const uint32_t *strand_of;
    mark *heard; /* By strand: its latest node that the asking location has waited for directly. */
    mark *reached; /* By strand: its latest node that the current search has reached. */
    uint32_t search;
    stretch queue[2 * LONG_BUDGET + 1];
} searcher;

/* An instance's nodes wait for its members in the order of their locations. */
static bool instance_holds(const searcher *s, uint32_t last, uint32_t earlier) {
    const uint32_t *starts = s->graph->starts.items, first = starts[s->strand_of[last]] + 1;
    const uint32_t location_end = starts[s->strand_of[earlier] + 1];
    const uint32_t *members = s->graph->targets + first;
    const size_t before = tc_count_at_most(members, last + 1 - first, location_end - 1);
    return before && members[before - 1] >= earlier && members[before - 1] < location_end;
}

static uint8_t search(searcher *s, tc_question question, uint32_t budget) {
    const uint32_t *depths = s->graph->depths, *starts = s->graph->starts.items;
    const uint32_t goal = s->strand_of[question.earlier], least = depths[question.earlier];
    uint32_t head = 0, tail = 0;
    s->search++;
    for (uint32_t found = question.later;; found = s->graph->targets[s->queue[head++].node]) {
        /* What lies less deep than the earlier node cannot come after it. */
        if (depths[found] >= least) {
            const uint32_t strand = s->strand_of[found];
            mark *reached = &s->reached[strand];
            const uint32_t floor = reached->stamp == s->search ? reached->node : starts[strand];
            if (strand == goal ? found >= question.earlier
                               : found > floor && strand >= s->graph->location_count &&
                                     instance_holds(s, found, question.earlier))
                return TC_YES;
            if (strand != goal && found > floor) {
                *reached = (mark){s->search, found};
                s->queue[tail++] = (stretch){found, floor};
            }
        }
        if (head == tail) return TC_NO;
        if (head == budget) return TC_GAVE_UP;
        const stretch next = s->queue[head];
        if (next.node - 1 > next.floor && depths[next.node - 1] >= least)
            s->queue[tail++] = (stretch){next.node - 1, next.floor};
    }
}

static searcher *new_searcher(const tc_graph *graph, const uint32_t *strand_of) {
    searcher *s = TC_NEW(searcher, 1);
    s->graph = graph;
    s->strand_of = strand_of;
    s->heard = TC_NEW(mark, graph->location_count);
    s->reached = TC_NEW(mark, tc_strand_count(graph));
    return s;
}

static void free_searcher(searcher *s) {
    tc_free(s->heard);
    tc_free(s->reached);
    tc_free(s);
}

typedef struct {
    const tc_question *questions;
    uint8_t *answers;
    _Atomic uint32_t *first_at; /* By later node: a question plus 1, or 0. */
    uint32_t *next;
} questionnaire;

/* Sweeping a location once answers the questions that a direct reply or its last collective
 * settles, even on a rank that talks to all others. Returns how many remain open. */
static size_t sweep(searcher *s, uint32_t location, const questionnaire *all) {
    const tc_graph *graph = s->graph;
    uint32_t last_instance = TC_NO_WAIT, in_vain = 0;
    size_t open = 0;
    for (uint32_t node = graph->starts.items[location]; node < graph->starts.items[location + 1];
         node++) {
        const uint32_t target = graph->targets[node], strand = s->strand_of[target];
        if (strand >= graph->location_count)
            last_instance = target;
        else if (s->heard[strand].stamp != location + 1 || s->heard[strand].node < target)
            s->heard[strand] = (mark){location + 1, target};
        for (uint32_t q = all->first_at[node]; q; q = all->next[q - 1]) {
            const tc_question question = all->questions[q - 1];
            const mark heard = s->heard[s->strand_of[question.earlier]];
            const bool proven = (heard.stamp == location + 1 && heard.node >= question.earlier) ||
                                (graph->depths[last_instance] > graph->depths[question.earlier] &&
                                 instance_holds(s, last_instance, question.earlier));
            /* Where short searches keep failing, the next ones are left to the second pass. */
            const bool tries = !proven && in_vain < MOST_IN_VAIN;
            const uint8_t answer = proven  ? TC_YES
                                   : tries ? search(s, question, SHORT_BUDGET)
                                           : TC_GAVE_UP;
            if (tries) in_vain = answer == TC_GAVE_UP ? in_vain + 1 : 0;
            all->answers[q - 1] = answer;
            open += answer == TC_GAVE_UP;
        }
    }
    return open;
}

static uint32_t parent_of(const tc_graph *graph, uint32_t node) {
    return graph->depths[node] > graph->depths[node - 1] ? graph->targets[node] : node - 1;
}

static spanning_tree span(const tc_graph *graph) {
    const uint32_t count = graph->node_count, *depths = graph->depths;
    uint32_t *order = TC_NEW(uint32_t, count), *starts = TC_NEW(uint32_t, (size_t)count + 3);
    for (uint32_t node = 0; node < count; node++)
        starts[depths[node] + 1]++;
    for (uint32_t depth = 0; depth <= count; depth++)
        starts[depth + 1] += starts[depth];
    for (uint32_t node = 0; node < count; node++)
        order[starts[depths[node]]++] = node;
    tc_free(starts);

    /* The strands' first nodes, which alone have depth 1, are the roots. */
    const uint32_t roots = tc_strand_count(graph);
    const spanning_tree tree = {TC_NEW(uint32_t, count), TC_NEW(uint32_t, count)};
    for (uint32_t i = count; i-- > roots;) {
        const uint32_t node = order[i], parent = parent_of(graph, node);
        tree.first[node] = tree.size[parent] + 1;
        tree.size[parent] += ++tree.size[node];
    }
    for (uint32_t i = 0, placed = 0; i < roots; placed += ++tree.size[order[i++]])
        tree.first[order[i]] = placed;
    for (uint32_t i = roots; i < count; i++)
        tree.first[order[i]] += tree.first[parent_of(graph, order[i])];
    tc_free(order);
    return tree;
}

static void answer_the_rest(const tc_graph *graph, const uint32_t *strand_of,
                            const questionnaire *all, size_t count) {
    const spanning_tree tree = span(graph);
#pragma omp parallel
    {
        searcher *s = new_searcher(graph, strand_of);
#pragma omp for schedule(dynamic, 4096) nowait
        for (size_t q = 0; q < count; q++) {
            if (all->answers[q] != TC_GAVE_UP) continue;
            const tc_question question = all->questions[q];
            const bool descends = tree.first[question.later] - tree.first[question.earlier] <
                                  tree.size[question.earlier];
            all->answers[q] = descends ? TC_YES : search(s, question, LONG_BUDGET);
        }
        free_searcher(s);
    }
    tc_free(tree.first);
    tc_free(tree.size);
}

void tc_answer_questions(const tc_graph *graph, const tc_question *questions, size_t count,
                         uint8_t *answers) {
    uint32_t *strand_of = TC_NEW(uint32_t, graph->node_count);
    const questionnaire all = {questions, answers, TC_NEW(_Atomic uint32_t, graph->node_count),
                               TC_NEW(uint32_t, count)};
    size_t open = 0;
#pragma omp parallel reduction(+ : open)
    {
#pragma omp for schedule(guided) nowait
        for (uint32_t strand = 0; strand < tc_strand_count(graph); strand++)
            for (uint32_t node = graph->starts.items[strand];
                 node < graph->starts.items[strand + 1]; node++)
                strand_of[node] = strand;
#pragma omp for schedule(static)
        for (size_t q = 0; q < count; q++)
            all.next[q] = atomic_exchange_explicit(&all.first_at[questions[q].later],
                                                   (uint32_t)q + 1, memory_order_relaxed);
        searcher *s = new_searcher(graph, strand_of);
#pragma omp for schedule(dynamic) nowait
        for (uint32_t location = 0; location < graph->location_count; location++)
            open += sweep(s, location, &all);
        free_searcher(s);
    }
    tc_free((void *)all.first_at);
    tc_free(all.next);
    if (open) answer_the_rest(graph, strand_of, &all, count);
    tc_free(strand_of);
}
