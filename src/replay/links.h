/* Builds the wait graph from pairs and instances. Every worker makes the same calls. */
#ifndef TC_REPLAY_LINKS_H
#define TC_REPLAY_LINKS_H

#include "replay/results.h"

typedef enum {
    TC_UNBUFFERED,  /* All that MPI may wait for, with every channel matched in order. */
    TC_AS_PAIRED,   /* What MPI guarantees of the pairs as they are. */
    TC_ANY_PAIRING, /* What it guarantees however the unordered channels were matched. */
    /* As paired, and a collective whose flow of data is not known waits for all. What even this
     * leaves unordered can happen in either order. */
    TC_ALL_THAT_MAY_ORDER,
} tc_view;

/* Numbers the vertices, and gives worker 0's graph its strands. */
void tc_lay_out_graph(tc_replay *replay);

/* Sets every wait of the graph anew. */
void tc_link_graph(tc_replay *replay, tc_view view);

#endif
