#include "replay/replay.h"

#include "base/workers.h"
#include "replay/escapes.h"
#include "replay/links.h"
#include "replay/overtaking.h"
#include "replay/probes.h"
#include "replay/races.h"
#include "replay/ready_sends.h"
#include "replay/waiters.h"

/* Returns whether there is a cycle. */
static bool find_cycles(tc_replay *replay, tc_view view, tc_cycles *cycles) {
    tc_cycles_free(cycles);
    tc_link_graph(replay, view);
    if (tc_worker_index() == 0) tc_graph_run(&replay->graph, cycles);
    return tc_reduce_one(cycles->ends.count, TC_SUM) > 0;
}

static bool has_pause(const tc_trace *trace) {
    for (size_t g = 0; g < trace->gaps.count; g++)
        if (trace->gaps.items[g].excuse == TC_EXCUSE_PAUSED) return true;
    return false;
}

/* No finding is built on pairs that are in doubt, but the run must not pass for that. */
static void try_doubtful_pairs(tc_replay *replay) {
    tc_cycles cycles = {0};
    replay->trusts_all_pairs = true;
    replay->has_doubtful_cycle = find_cycles(replay, TC_UNBUFFERED, &cycles);
    replay->trusts_all_pairs = false;
    tc_cycles_free(&cycles);
}

/* Returns whether there is a buffering cycle. */
static bool search_for_deadlocks(tc_replay *replay, tc_paths *paths) {
    bool may_deadlock = find_cycles(replay, TC_UNBUFFERED, &replay->buffering.list);
    /* MPI allows all that it guarantees, so a run that ends unbuffered has no causal cycle. */
    if ((may_deadlock || replay->pairs->totals.reordered_pairs) &&
        find_cycles(replay, TC_AS_PAIRED, &replay->causal.list)) {
        tc_describe_cycles(replay, paths, &replay->causal);
        tc_mark_causal_cycles(replay);
        may_deadlock = find_cycles(replay, TC_UNBUFFERED, &replay->buffering.list);
    }
    if (may_deadlock)
        tc_describe_cycles(replay, paths, &replay->buffering);
    else if (replay->pairs->totals.raced || has_pause(replay->trace))
        try_doubtful_pairs(replay);
    return may_deadlock;
}

void tc_replay_run(tc_trace *trace, const tc_pairs *pairs, const tc_collectives *collectives,
                   tc_replay *replay) {
    *replay = (tc_replay){.trace = trace, .pairs = pairs, .collectives = collectives};
    /* Guessed pairs prove nothing. */
    if (trace->definitions.guessed) return;
    tc_lay_out_graph(replay);
    tc_place_probes(replay);
    const bool may_deadlock =
        (pairs->totals.matched || tc_reduce_one(collectives->blocks.count, TC_SUM)) &&
        search_for_deadlocks(replay, &trace->paths);
    if (pairs->totals.chains) tc_settle_chains(replay);
    tc_find_races(replay);
    tc_check_ready_sends(replay);
    if (may_deadlock) tc_find_escapes(replay);
    tc_graph_free_waits(&replay->graph);
}

void tc_replay_free(tc_replay *replay) {
    for (uint32_t p = 0; replay->wildcards && p < replay->pairs->inbox_count; p++) {
        TC_RELEASE(replay->wildcards[p].races);
        tc_free(replay->wildcards[p].marks);
    }
    for (uint32_t p = 0; replay->early_sends && p < replay->pairs->inbox_count; p++)
        TC_RELEASE(replay->early_sends[p]);
    tc_graph_free(&replay->graph);
    tc_cycles_free(&replay->causal.list);
    tc_cycles_free(&replay->buffering.list);
    tc_arena_free(&replay->arena);
}
