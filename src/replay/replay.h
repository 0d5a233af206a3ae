/* Replays the run on its wait graph, to find cycles and the pairs that could be otherwise. The
 * graph lives on worker 0. Every worker makes the same calls. */
#ifndef TC_REPLAY_REPLAY_H
#define TC_REPLAY_REPLAY_H

#include "match/collectives/collectives.h"
#include "match/messages/pairs.h"
#include "replay/graph/graph.h"

typedef struct {
    const tc_trace *trace;
    tc_pairs *pairs;
    const tc_collectives *collectives;
    uint32_t *first_node;         /* By process. */
    uint32_t first_instance_node; /* Of this worker's blocks. */
    uint64_t vertex_count;
    tc_graph graph;

    bool was_skipped;                      /* The graph does not fit worker 0. */
    tc_cycles causal, buffering;           /* On worker 0. */
    uint64_t undetermined, could_overtake; /* Over all workers. */
} tc_replay;

/* Marks the pairs and their chains. The arguments must outlive `*replay`. */
void tc_replay_run(const tc_trace *trace, tc_pairs *pairs, const tc_collectives *collectives,
                   tc_replay *replay);
void tc_replay_free(tc_replay *replay);

typedef struct {
    tc_event event;
    bool is_guaranteed; /* It waits under every MPI library. */
} tc_wait;

/* Gives worker 0 the record that waits at each of its nodes, in their order. To be freed. */
tc_wait *tc_describe_nodes(const tc_replay *replay, const tc_vertex *nodes, size_t count);

/* Only on worker 0. */
static inline uint32_t tc_process_of_node(const tc_replay *replay, tc_vertex node) {
    return tc_process_of(replay->trace, tc_strand_of(&replay->graph, node));
}

#endif
