#include "replay/replay.h"

#include "base/workers.h"
#include "replay/waits.h"

static bool has_any(const tc_cycles *cycles) {
    return tc_reduce_one(cycles->ends.count, TC_SUM) > 0;
}

static void find_cycles(tc_replay *replay) {
    tc_replay_view(replay, TC_UNBUFFERED, &replay->buffering);
    /* MPI allows all that it guarantees, so a run that ends here has no causal cycle. */
    if (!has_any(&replay->buffering) && !replay->pairs->totals.reordered_pairs) return;
    tc_replay_view(replay, TC_AS_PAIRED, &replay->causal);
    if (!has_any(&replay->causal)) return;
    tc_take_cycles_out(replay, &replay->causal);
    tc_cycles_free(&replay->buffering);
    tc_replay_view(replay, TC_UNBUFFERED, &replay->buffering);
}

void tc_replay_run(const tc_trace *trace, tc_pairs *pairs, const tc_collectives *collectives,
                   tc_replay *replay) {
    *replay = (tc_replay){.trace = trace, .pairs = pairs, .collectives = collectives};
    /* Guessed pairs prove nothing. */
    if (trace->definitions.guessed) return;
    replay->was_skipped = !tc_lay_out_graph(replay);
    const bool has_waits =
        pairs->totals.matched || tc_reduce_one(collectives->blocks.count, TC_SUM);
    if (!replay->was_skipped && has_waits) find_cycles(replay);
    if (pairs->totals.chains) tc_settle_chains(replay);
    tc_graph_free_waits(&replay->graph);
}

void tc_replay_free(tc_replay *replay) {
    tc_free(replay->first_node);
    tc_graph_free(&replay->graph);
    tc_cycles_free(&replay->causal);
    tc_cycles_free(&replay->buffering);
}
