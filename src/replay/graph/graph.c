#include "replay/graph/graph.h"

#include "replay/graph/engine.h"

#include <string.h>

tc_vertex tc_graph_add_instance(tc_graph *graph, uint64_t length) {
    assert(length > 0 && !graph->waits.items && tc_strand_count(graph) < TC_NONE - 1);
    if (!graph->starts.count) TC_PUSH(graph->starts, 0);
    graph->vertex_count += length;
    TC_PUSH(graph->starts, graph->vertex_count);
    return graph->vertex_count - length;
}

tc_vertex tc_graph_add_location(tc_graph *graph, uint64_t length) {
    assert(graph->location_count == tc_strand_count(graph));
    graph->location_count++;
    return tc_graph_add_instance(graph, length);
}

void tc_graph_clear_waits(tc_graph *graph) {
    enum { PIECE = 1 << 20 };
    if (!graph->waits.items) {
        graph->waits =
            tc_words_new(graph->vertex_count, graph->waits.is_wide || tc_needs_wide_words(graph));
        return;
    }
    /* Clearing the last run's array is cheaper than faulting in a new one, and all threads help. */
    const size_t bytes = graph->vertex_count * tc_word_size(graph->waits.is_wide);
#pragma omp parallel for schedule(static)
    for (size_t done = 0; done < bytes; done += PIECE)
        memset((char *)graph->waits.items + done, 0, TC_MIN(bytes - done, PIECE));
}

void tc_graph_free_waits(tc_graph *graph) {
    tc_free(graph->waits.items);
    graph->waits.items = NULL;
}

void tc_graph_free(tc_graph *graph) {
    tc_graph_free_waits(graph);
    TC_RELEASE(graph->starts);
    *graph = (tc_graph){0};
}
