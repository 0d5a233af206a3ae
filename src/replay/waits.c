#include "replay/waits.h"

#include "base/workers.h"

#include <omp.h>

typedef struct {
    uint32_t node, target;
} edge;

typedef TC_ARRAY(edge) edges;

typedef struct {
    const uint32_t *first_node;
    uint8_t waits;         /* The flag of the records that wait in this view. */
    const tc_graph *graph; /* On worker 0. The other workers collect their edges for it. */
    edges outbox;
} linker;

static inline void set_wait(linker *l, uint32_t node, uint32_t target) {
    if (l->graph)
        tc_graph_set_wait(l->graph, node, target);
    else
        TC_PUSH(l->outbox, (edge){node, target});
}

static inline void wait_for(linker *l, const tc_record *waiter, uint32_t waiter_base,
                            const tc_record *awaited, uint32_t awaited_base) {
    if (waiter->flags & l->waits)
        set_wait(l, waiter_base + waiter->done,
                 awaited->after == TC_NONE ? TC_NO_WAIT : awaited_base + awaited->after);
}

static inline void link_pair(linker *l, const tc_record *send, const tc_record *receive,
                             uint32_t receiver_base) {
    const uint32_t sender_base = l->first_node[receive->peer];
    tc_prefetch_after(send);
    wait_for(l, receive, receiver_base, send, sender_base);
    wait_for(l, send, sender_base, receive, receiver_base);
}

/* Under any pairing the k-th receive to complete follows the k-th send's start, and the k-th
 * synchronous send to complete follows the k-th posting. */
static void link_chain(linker *l, const tc_chain *chain, uint32_t receiver_base) {
    const uint32_t sender_base = l->first_node[chain->links->receive->peer];
    const tc_record *last_synchronous = NULL;
    bool complete_in_order = true;
    for (const tc_link *link = chain->links; link < chain->links + chain->count; link++) {
        if (link->receive) wait_for(l, link->receive, receiver_base, link->send, sender_base);
        if (!(link->send->flags & TC_MUST_WAIT)) continue;
        complete_in_order &=
            !last_synchronous || (last_synchronous->done < link->send->done &&
                                  last_synchronous->location == link->send->location);
        last_synchronous = link->send;
    }
    for (uint32_t k = 0, posted = 0; last_synchronous && k < chain->count; k++) {
        const tc_record *send = chain->links[k].send, *receive = chain->links[posted].posted;
        if (!(send->flags & TC_MUST_WAIT) || !tc_is_paired(send->fate) || !receive) continue;
        wait_for(l, send, sender_base, receive, receiver_base);
        posted += complete_in_order;
    }
}

static void link_inbox(linker *l, const tc_inbox *inbox, uint32_t base, tc_view view) {
    for (uint32_t i = 0; i < inbox->receive_count; i++)
        if (inbox->sends[i]) link_pair(l, inbox->sends[i], &inbox->receives[i], base);
    for (uint32_t i = 0; view == TC_UNBUFFERED && i < inbox->in_order_count; i++)
        link_pair(l, inbox->in_order[i].send, inbox->in_order[i].receive, base);
    const uint8_t in_doubt = view == TC_AS_PAIRED ? TC_SETTLES_PAIRS : TC_SETTLES_CHANNEL;
    for (uint32_t c = 0; view != TC_UNBUFFERED && c < inbox->chain_count; c++)
        if (inbox->chains[c].purpose & in_doubt) link_chain(l, &inbox->chains[c], base);
}

/* A first node, one for each giver, and on an intercommunicator one for the side's own group. */
static uint32_t strand_size(const tc_block *block, uint32_t s) {
    const tc_side side = tc_side_of(block, s);
    return 1 + side.giver_end - side.giver_begin + block->is_inter;
}

static uint64_t nodes_per_instance(const tc_block *block) {
    return strand_size(block, 0) + (block->is_inter ? strand_size(block, 1) : 0);
}

/* `start` is the first node of the strand that waits for the side's givers. */
static void link_side(linker *l, const tc_block *block, uint32_t k, uint32_t s, uint32_t start) {
    const tc_side side = tc_side_of(block, s);
    const bool all_give = l->waits == TC_MAY_WAIT, is_prefix = tc_is_prefix(block, k);
    uint32_t node = start, givers = 0, latest_giver = TC_NO_WAIT;
    for (uint32_t m = side.giver_begin; m < side.giver_end; m++) {
        const tc_run *member = tc_member_of(block, m, is_prefix);
        const uint32_t entry = l->first_node[member->from] + member->records[k].after;
        if (member->records[k].flags & TC_GIVES) {
            latest_giver = entry;
            givers++;
        }
        /* Repeating a giver keeps the row in order, for searches. */
        set_wait(l, ++node, all_give ? entry : latest_giver);
    }
    const uint32_t all_givers = givers > 1 ? node : latest_giver;
    if (all_give && block->is_inter) {
        /* MPI may make a member wait for its own group too, as the other side's strand does. */
        const uint32_t other_end = s ? start : start + (uint32_t)nodes_per_instance(block);
        set_wait(l, ++node, other_end - 2);
    }
    for (uint32_t m = side.begin; m < side.end; m++) {
        const tc_run *member = tc_member_of(block, m, is_prefix);
        const tc_record *call = &member->records[k];
        const uint32_t done = l->first_node[member->from] + call->done;
        if (all_give && call->flags & TC_MAY_WAIT)
            set_wait(l, done, node);
        else if (call->flags & TC_MUST_WAIT)
            set_wait(l, done, is_prefix ? start + m : all_givers);
    }
}

static uint32_t instances_of(const tc_block *block) {
    return block->is_certain && block->member_count > 1 ? block->count : 0;
}

static void link_block(linker *l, const tc_block *block, uint32_t start) {
    for (uint32_t k = 0; k < instances_of(block); k++)
        for (uint32_t s = 0; s < tc_side_count(block); s++) {
            link_side(l, block, k, s, start);
            start += strand_size(block, s);
        }
}

static void link_all(const tc_replay *replay, tc_view view, edges *for_worker_0) {
    const tc_block *blocks = replay->collectives->blocks.items;
    const size_t block_count = replay->collectives->blocks.count;
    uint32_t *block_starts = TC_NEW(uint32_t, block_count + 1);
    block_starts[0] = replay->first_instance_node;
    for (size_t b = 0; b < block_count; b++)
        block_starts[b + 1] =
            block_starts[b] + (uint32_t)nodes_per_instance(&blocks[b]) * instances_of(&blocks[b]);
#pragma omp parallel
    {
        linker l = {replay->first_node,
                    view == TC_UNBUFFERED ? TC_MAY_WAIT : TC_MUST_WAIT,
                    tc_worker_index() ? NULL : &replay->graph,
                    {0}};
/* Neighbouring ranks write to each other's nodes, so a thread takes several in a row. */
#pragma omp for schedule(dynamic, replay->pairs->inbox_count / 16 / omp_get_num_threads() + 1)     \
    nowait
        for (uint32_t p = 0; p < replay->pairs->inbox_count; p++)
            link_inbox(&l, &replay->pairs->inboxes[p], l.first_node[replay->trace->own_first + p],
                       view);
#pragma omp for schedule(dynamic) nowait
        for (size_t b = 0; b < block_count; b++)
            link_block(&l, &blocks[b], block_starts[b]);
#pragma omp critical(tc_edges)
        TC_APPEND(*for_worker_0, l.outbox.items, l.outbox.count);
        TC_RELEASE(l.outbox);
    }
    tc_free(block_starts);
}

void tc_replay_view(tc_replay *replay, tc_view view, tc_cycles *cycles) {
    tc_graph *graph = &replay->graph;
    const bool has_graph = tc_worker_index() == 0;
    if (has_graph) tc_graph_clear_waits(graph);
    edges remote = {0};
    link_all(replay, view, &remote);
    TC_GATHER(remote);
    for (size_t i = 0; has_graph && i < remote.count; i++)
        tc_graph_set_wait(graph, remote.items[i].node, remote.items[i].target);
    TC_RELEASE(remote);
    if (has_graph && cycles) tc_graph_run(graph, cycles);
}

/* A block's strands: `count` times those of these sizes. The second size is 0 if there is one. */
typedef struct {
    uint32_t count, sizes[2];
} strand_pattern;

static void list_strands(tc_replay *replay) {
    TC_ARRAY(strand_pattern) patterns = {0};
    for (size_t b = 0; b < replay->collectives->blocks.count; b++) {
        const tc_block *block = &replay->collectives->blocks.items[b];
        strand_pattern pattern = {.count = instances_of(block)};
        for (uint32_t s = 0; s < tc_side_count(block); s++)
            pattern.sizes[s] = strand_size(block, s);
        TC_PUSH(patterns, pattern);
    }
    TC_GATHER(patterns);
    for (size_t i = 0; tc_worker_index() == 0 && i < replay->trace->locations.count; i++)
        tc_graph_add_location(&replay->graph, replay->trace->locations.items[i].node_count);
    for (size_t p = 0; p < patterns.count; p++)
        for (uint32_t i = 0; i < 2 * patterns.items[p].count; i++)
            if (patterns.items[p].sizes[i % 2])
                tc_graph_add_instance(&replay->graph, patterns.items[p].sizes[i % 2]);
    TC_RELEASE(patterns);
}

/* A single process that lacks the memory is refused instead, as at every other stage. */
static bool fits_worker_0(const tc_replay *replay, uint64_t nodes) {
    enum { BYTES_PER_NODE = 20, WITH_QUESTIONS = 48 };
    const uint64_t bytes = nodes * (replay->pairs->totals.chains ? WITH_QUESTIONS : BYTES_PER_NODE);
    const bool fits = nodes < INT32_MAX &&
                      (tc_worker_count() == 1 || tc_worker_index() || tc_memory_has_room(bytes));
    return tc_reduce_one(fits, TC_LEAST);
}

bool tc_lay_out_graph(tc_replay *replay) {
    const tc_trace *trace = replay->trace;
    uint64_t nodes = 0, own = 0;
    replay->first_node = TC_NEW(uint32_t, trace->processes.count);
    for (uint32_t i = 0; i < trace->locations.count; i++) {
        if (!trace->locations.items[i].first_node)
            replay->first_node[tc_process_of(trace, i)] = (uint32_t)nodes;
        nodes += trace->locations.items[i].node_count;
    }
    for (size_t b = 0; b < replay->collectives->blocks.count; b++) {
        const tc_block *block = &replay->collectives->blocks.items[b];
        own += nodes_per_instance(block) * instances_of(block);
    }
    TC_ARRAY(uint64_t) of_worker = {0};
    TC_PUSH(of_worker, own);
    TC_SHARE(of_worker);
    for (size_t w = 0; w < of_worker.count; nodes += of_worker.items[w++])
        if (w == tc_worker_index()) replay->first_instance_node = (uint32_t)nodes;
    TC_RELEASE(of_worker);
    if (!fits_worker_0(replay, nodes)) return false;
    replay->vertex_count = nodes;
    list_strands(replay);
    return true;
}
