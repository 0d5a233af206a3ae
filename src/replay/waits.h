/* Builds the wait graph from pairs and instances, and finds records again from its nodes. */
#ifndef TC_REPLAY_WAITS_H
#define TC_REPLAY_WAITS_H

#include "replay/replay.h"

typedef enum {
    TC_UNBUFFERED,  /* All that MPI may wait for, with every channel matched in order. */
    TC_AS_PAIRED,   /* What MPI guarantees of the pairs as they are. */
    TC_ANY_PAIRING, /* What it guarantees however the unordered channels were matched. */
} tc_view;

/* Numbers the nodes and strands. False when worker 0 cannot hold them. */
bool tc_lay_out_graph(tc_replay *replay);

/* Sets every wait of the graph anew, and runs it unless `cycles` is NULL. */
void tc_replay_view(tc_replay *replay, tc_view view, tc_cycles *cycles);

/* Marks the records that wait on the cycles, and lets them wait no more. */
void tc_take_cycles_out(const tc_replay *replay, const tc_cycles *cycles);

/* Decides for each link of each chain whether messages can cross it, and marks the pairs. */
void tc_settle_chains(tc_replay *replay);

#endif
