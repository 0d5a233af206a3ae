/* The wait graph. A strand is a row of vertices that pass one after the other, and a vertex may
 * also wait for one other vertex. Each location is a strand. So is each collective instance: its
 * vertices wait for the members in the order of their locations, and the members wait for its end.
 *
 * A graph starts as {0}. Add its strands once. Then, for each run: clear the waits, set them, and
 * call tc_graph_run or tc_graph_answer, which use them up. */
#ifndef TC_REPLAY_GRAPH_GRAPH_H
#define TC_REPLAY_GRAPH_GRAPH_H

#include "base/array.h"
#include "base/words.h"

#include <assert.h>

/* Vertices are numbered from 0, strand after strand. */
typedef uint64_t tc_vertex;
typedef TC_ARRAY(tc_vertex) tc_vertices;

/* A strand's first vertex has always passed, so waiting for vertex 0 is not waiting. */
enum { TC_NO_WAIT = 0 };

typedef struct {
    tc_vertices starts; /* By strand, the locations first, with one more entry for the end. */
    uint32_t location_count;
    tc_vertex vertex_count;
    tc_words waits; /* By vertex. Setting `is_wide` beforehand makes even a small graph wide. */
} tc_graph;

/* Each gives the new strand's first vertex, which counts in `length` and never waits. All
 * locations come before the first instance. */
tc_vertex tc_graph_add_location(tc_graph *graph, uint64_t length);
tc_vertex tc_graph_add_instance(tc_graph *graph, uint64_t length);

/* Makes every vertex wait for nothing. The first call allocates the waits. */
void tc_graph_clear_waits(tc_graph *graph);

/* Safe from several threads, on distinct vertices. */
static inline void tc_graph_set_wait(const tc_graph *graph, tc_vertex vertex, tc_vertex target) {
    assert(vertex < graph->vertex_count && target < graph->vertex_count);
    tc_set_word(graph->waits, vertex, target);
}

/* Keeps the strands, which tell whose a vertex is. */
void tc_graph_free_waits(tc_graph *graph);
void tc_graph_free(tc_graph *graph);

static inline uint32_t tc_strand_count(const tc_graph *graph) {
    return graph->starts.count ? (uint32_t)(graph->starts.count - 1) : 0;
}

/* A location's strand has the location's index. */
static inline uint32_t tc_strand_of(const tc_graph *graph, tc_vertex vertex) {
    size_t after = 0;
    TC_BISECT(after, graph->starts.count, graph->starts.items[after] <= vertex);
    return (uint32_t)(after - 1);
}

/* Each cycle is the vertices at which its locations are stuck. Each waits for the next, and the
 * first is the lowest location's. */
typedef struct {
    tc_vertices vertices;
    TC_ARRAY(size_t) ends;
} tc_cycles;

enum { TC_SHORT_CYCLE = 8 };

/* Passes every vertex. When nothing can move, it notes a cycle, drops the wait of its first vertex
 * and goes on. A cycle of more than TC_SHORT_CYCLE locations that shares a vertex with an earlier
 * one loses all its waits. Otherwise ranks that all send to all would be listed again for each
 * message. The cycles and their order do not depend on how the instances are numbered. */
void tc_graph_run(tc_graph *graph, tc_cycles *cycles);
void tc_cycles_free(tc_cycles *cycles);

/* Did `earlier` have to pass before `later`? Both belong to locations, and `earlier` is not the
 * first vertex of its own. */
typedef struct {
    tc_vertex earlier, later;
} tc_question;

enum { TC_NO, TC_YES, TC_GAVE_UP };

/* Takes the place of a run. An order that rests on a wait of a cycle may be denied. The answers
 * depend neither on the threads, nor on the order of the questions or of the instances. */
void tc_graph_answer(tc_graph *graph, const tc_question *questions, size_t count, uint8_t *answers);

/* Caps the search's budget from now on, so that a test can make it give up on a small graph.
 * SIZE_MAX lifts the cap. */
void tc_graph_cap_search(size_t budget);

#endif
