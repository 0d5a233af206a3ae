/* Answers whether one node had to pass before another. No exact method is linear, so the cheap
 * proofs come first, and the search that follows has a budget. */
#include "replay/graph/engine.h"

#include <stdatomic.h>
#include <string.h>

typedef struct {
    tc_indices starts;
    uint32_t location_count, node_count;
    const uint32_t *targets, *depths;
} narrow_graph;

typedef struct {
    uint32_t earlier, later;
} narrow_question;

enum { SHORT_BUDGET = 24, FORWARD_BUDGET = 48, LONG_BUDGET = 256, MOST_IN_VAIN = 16 };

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

/* Lets the long search step over nodes that wait for nothing, and follow waits the other way. */
typedef struct {
    uint32_t *previous_wait; /* By node: the last one before it that waits, or 0. */
    uint32_t *first_waiter;  /* By node, into `waiters`, with one more entry for the end. */
    uint32_t *waiters;
} wait_index;

typedef struct {
    const narrow_graph *graph;
    const uint32_t *strand_of;
    const wait_index *index; /* Only for the long search. */
    mark *ahead;             /* By strand: its first node known to follow the earlier one. */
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

static uint8_t search(searcher *s, narrow_question question, uint32_t budget) {
    const uint32_t *depths = s->graph->depths, *starts = s->graph->starts.items;
    const uint32_t goal = s->strand_of[question.earlier], least = depths[question.earlier];
    uint32_t head = 0, tail = 0;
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
            if (s->index && s->ahead[strand].stamp == s->search && s->ahead[strand].node <= found)
                return TC_YES;
            if (strand != goal && found > floor) {
                *reached = (mark){s->search, found};
                s->queue[tail++] = (stretch){found, floor};
            }
        }
        if (head == tail) return TC_NO;
        if (head == budget) return TC_GAVE_UP;
        const stretch next = s->queue[head];
        const uint32_t below = s->index ? s->index->previous_wait[next.node] : next.node - 1;
        if (below > next.floor && depths[below] >= least)
            s->queue[tail++] = (stretch){below, next.floor};
    }
}

/* Marks some of what follows the earlier node, for the search to meet. Going back alone, it would
 * spend its budget at a rank that hears from many. Instances are marked and not passed, since their
 * numbers depend on the workers and so must not decide how the budget is spent. */
static void look_ahead(searcher *s, narrow_question question) {
    const narrow_graph *graph = s->graph;
    const uint32_t *first_waiter = s->index->first_waiter, most = graph->depths[question.later];
    struct {
        uint32_t next, end; /* In `waiters`. */
    } queue[2 * FORWARD_BUDGET + 1];
    uint32_t head = 0, tail = 0;
    for (uint32_t found = question.earlier;; found = s->index->waiters[queue[head].next++]) {
        const uint32_t strand = s->strand_of[found];
        const bool is_location = strand < graph->location_count;
        mark *ahead = &s->ahead[strand];
        const uint32_t end =
            ahead->stamp == s->search ? ahead->node : graph->starts.items[strand + 1];
        if (head < tail && (is_location || queue[head].next == queue[head].end)) {
            if (queue[head].next < queue[head].end) queue[tail++] = queue[head];
            head++;
        }
        if (found < end && graph->depths[found] <= most) {
            *ahead = (mark){s->search, found};
            if (is_location && first_waiter[found] < first_waiter[end]) {
                queue[tail].next = first_waiter[found];
                queue[tail++].end = first_waiter[end];
            }
        }
        if (head == tail || head == FORWARD_BUDGET) return;
    }
}

static searcher *new_searcher(const narrow_graph *graph, const uint32_t *strand_of,
                              const wait_index *index) {
    searcher *s = TC_NEW(searcher, 1);
    s->index = index;
    s->ahead = index ? TC_NEW(mark, (uint32_t)(graph->starts.count - 1)) : NULL;
    s->graph = graph;
    s->strand_of = strand_of;
    s->heard = TC_NEW(mark, graph->location_count);
    s->reached = TC_NEW(mark, (uint32_t)(graph->starts.count - 1));
    return s;
}

static void free_searcher(searcher *s) {
    tc_free(s->ahead);
    tc_free(s->heard);
    tc_free(s->reached);
    tc_free(s);
}

typedef struct {
    const narrow_question *questions;
    uint8_t *answers;
    _Atomic uint32_t *first_at; /* By later node: a question plus 1, or 0. */
    uint32_t *next;
} questionnaire;

/* Sweeping a location once answers the questions that a direct reply or its last collective
 * settles, even on a rank that talks to all others. Returns how many remain open. */
static size_t sweep(searcher *s, uint32_t location, const questionnaire *all) {
    const narrow_graph *graph = s->graph;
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
            const narrow_question question = all->questions[q - 1];
            const mark heard = s->heard[s->strand_of[question.earlier]];
            const bool proven = (heard.stamp == location + 1 && heard.node >= question.earlier) ||
                                (graph->depths[last_instance] > graph->depths[question.earlier] &&
                                 instance_holds(s, last_instance, question.earlier));
            s->search++;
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

static uint32_t parent_of(const narrow_graph *graph, uint32_t node) {
    return graph->depths[node] > graph->depths[node - 1] ? graph->targets[node] : node - 1;
}

static spanning_tree span(const narrow_graph *graph) {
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
    const uint32_t roots = (uint32_t)(graph->starts.count - 1);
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

/* Returns how many questions remain open. */
static size_t answer_by_ancestry(const narrow_graph *graph, const questionnaire *all,
                                 size_t count) {
    const spanning_tree tree = span(graph);
    size_t open = 0;
#pragma omp parallel for schedule(static) reduction(+ : open)
    for (size_t q = 0; q < count; q++) {
        if (all->answers[q] != TC_GAVE_UP) continue;
        const narrow_question question = all->questions[q];
        if (tree.first[question.later] - tree.first[question.earlier] < tree.size[question.earlier])
            all->answers[q] = TC_YES;
        else
            open++;
    }
    tc_free(tree.first);
    tc_free(tree.size);
    return open;
}

/* A node that repeats the wait before it adds nothing. */
static bool adds_wait(const narrow_graph *graph, uint32_t node) {
    return graph->targets[node] != TC_NO_WAIT && graph->targets[node] != graph->targets[node - 1];
}

static wait_index index_waits(const narrow_graph *graph) {
    const uint32_t count = graph->node_count;
    const wait_index index = {TC_NEW(uint32_t, count), TC_NEW(uint32_t, (size_t)count + 2),
                              TC_NEW(uint32_t, count)};
    for (uint32_t node = 1, previous = 0; node < count; node++) {
        index.previous_wait[node] = previous;
        if (!adds_wait(graph, node)) continue;
        previous = node;
        index.first_waiter[graph->targets[node] + 2]++;
    }
    for (uint32_t node = 0; node < count; node++)
        index.first_waiter[node + 2] += index.first_waiter[node + 1];
    for (uint32_t node = 1; node < count; node++)
        if (adds_wait(graph, node))
            index.waiters[index.first_waiter[graph->targets[node] + 1]++] = node;
    return index;
}

static void answer_by_long_search(const narrow_graph *graph, const uint32_t *strand_of,
                                  const questionnaire *all, size_t count) {
    const wait_index index = index_waits(graph);
#pragma omp parallel
    {
        searcher *plain = new_searcher(graph, strand_of, NULL);
        searcher *s = new_searcher(graph, strand_of, &index);
#pragma omp for schedule(dynamic, 4096) nowait
        for (size_t q = 0; q < count; q++) {
            if (all->answers[q] != TC_GAVE_UP) continue;
            /* Which short searches the sweep skips depends on the threads. The answer must not. */
            plain->search++;
            all->answers[q] = search(plain, all->questions[q], SHORT_BUDGET);
            if (all->answers[q] != TC_GAVE_UP) continue;
            s->search++;
            look_ahead(s, all->questions[q]);
            all->answers[q] = search(s, all->questions[q], LONG_BUDGET);
        }
        free_searcher(plain);
        free_searcher(s);
    }
    tc_free(index.previous_wait);
    tc_free(index.first_waiter);
    tc_free(index.waiters);
}

static void answer_questions(const narrow_graph *graph, const narrow_question *questions,
                             size_t count, uint8_t *answers) {
    uint32_t *strand_of = TC_NEW(uint32_t, graph->node_count);
    const questionnaire all = {questions, answers, TC_NEW(_Atomic uint32_t, graph->node_count),
                               TC_NEW(uint32_t, count)};
    size_t open = 0;
#pragma omp parallel reduction(+ : open)
    {
#pragma omp for schedule(guided) nowait
        for (uint32_t strand = 0; strand < (uint32_t)(graph->starts.count - 1); strand++)
            for (uint32_t node = graph->starts.items[strand];
                 node < graph->starts.items[strand + 1]; node++)
                strand_of[node] = strand;
#pragma omp for schedule(static)
        for (size_t q = 0; q < count; q++)
            all.next[q] = atomic_exchange_explicit(&all.first_at[questions[q].later],
                                                   (uint32_t)q + 1, memory_order_relaxed);
        searcher *s = new_searcher(graph, strand_of, NULL);
#pragma omp for schedule(dynamic) nowait
        for (uint32_t location = 0; location < graph->location_count; location++)
            open += sweep(s, location, &all);
        free_searcher(s);
    }
    tc_free((void *)all.first_at);
    tc_free(all.next);
    if (open && answer_by_ancestry(graph, &all, count))
        answer_by_long_search(graph, strand_of, &all, count);
    tc_free(strand_of);
}

void tc_graph_answer(tc_graph *graph, const tc_question *questions, size_t count,
                     uint8_t *answers) {
    memset(answers, TC_GAVE_UP, count);
    if (graph->waits.is_wide) return; /* The search's indices have 32 bits. */
    const tc_words depths = tc_find_depths(graph);
    narrow_graph narrow = {.location_count = graph->location_count,
                           .node_count = (uint32_t)graph->vertex_count,
                           .targets = graph->waits.items,
                           .depths = depths.items};
    for (size_t i = 0; i < graph->starts.count; i++)
        TC_PUSH(narrow.starts, (uint32_t)graph->starts.items[i]);
    narrow_question *asked = TC_NEW(narrow_question, count);
    for (size_t q = 0; q < count; q++)
        asked[q] = (narrow_question){(uint32_t)questions[q].earlier, (uint32_t)questions[q].later};
    answer_questions(&narrow, asked, count, answers);
    tc_free(asked);
    TC_RELEASE(narrow.starts);
    tc_free(depths.items);
}
