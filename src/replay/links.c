#include "replay/links.h"

#include "base/workers.h"
#include "match/pair_walk.h"
#include "replay/instances.h"

#include <omp.h>

typedef struct {
    tc_vertex vertex, target;
} edge;

typedef TC_ARRAY(edge) edges;

/* One per thread. */
typedef struct {
    const tc_replay *replay;
    unsigned waits; /* The bit of the records that wait in this view. */
    tc_view view;
    bool has_graph; /* The other workers collect their edges for worker 0. */
    edges outbox;
    const tc_run **run_from; /* By sender. */
} linker;

static TC_INLINE void set_wait(linker *l, tc_vertex vertex, tc_vertex target) {
    if (TC_USUALLY(l->has_graph))
        tc_graph_set_wait(&l->replay->graph, vertex, target);
    else
        TC_PUSH(l->outbox, (edge){vertex, target});
}

static bool is_plain(const linker *l) {
    return l->has_graph && !l->replay->graph.waits.is_wide && !l->replay->on_causal_cycle;
}

/* One end of a pair, with the first vertex of its process. */
typedef struct {
    tc_record record;
    tc_vertex first;
} pair_end;

static TC_INLINE edge edge_between(pair_end waiter, pair_end partner) {
    return (edge){waiter.first + tc_step_of(waiter.record),
                  tc_posting_is_known(partner.record)
                      ? partner.first + tc_step_before(partner.record)
                      : TC_NO_WAIT};
}

static TC_INLINE pair_end receive_of(const linker *l, const tc_inbox *inbox, tc_pairing pair) {
    return (pair_end){tc_receive_in(inbox, pair.receive), l->replay->first_vertex[inbox->receiver]};
}

static TC_INLINE pair_end send_of(const linker *l, tc_pairing pair) {
    return (pair_end){tc_run_at(pair.run, pair.send), l->replay->first_vertex[pair.run->from]};
}

static TC_INLINE void link_receive(linker *l, const tc_inbox *inbox, tc_pairing pair) {
    if (!(tc_receive_waits(l->replay, inbox, pair.receive) & l->waits)) return;
    const edge wait = edge_between(receive_of(l, inbox, pair), send_of(l, pair));
    set_wait(l, wait.vertex, wait.target);
}

static TC_INLINE void link_send(linker *l, const tc_inbox *inbox, tc_pairing pair) {
    if (!(tc_send_waits(l->replay, inbox, pair.run, pair.send) & l->waits)) return;
    const edge wait = edge_between(send_of(l, pair), receive_of(l, inbox, pair));
    set_wait(l, wait.vertex, wait.target);
}

typedef struct {
    tc_words words;
    const tc_vertex *first;
    tc_vertex first_of_receiver;
    unsigned waits;
} plain_linker;

static TC_INLINE bool link_plain_pair(void *context, const tc_run *run, tc_record send,
                                      tc_record receive) {
    const plain_linker *l = context;
    const pair_end sent = {send, l->first[run->from]}, received = {receive, l->first_of_receiver};
    const edge for_send = edge_between(received, sent), for_receive = edge_between(sent, received);
    if (tc_plain_send_waits(send) & l->waits)
        tc_set_word(l->words, for_receive.vertex, for_receive.target);
    tc_set_word(l->words, for_send.vertex, for_send.target);
    return true;
}

TC_OUT_OF_LINE static uint32_t link_plain_pairs(void *context, const tc_inbox *inbox,
                                                uint32_t position) {
    const linker *l = context;
    const tc_vertex *first = l->replay->first_vertex;
    return tc_walk_quickly(
        inbox, l->run_from, position, link_plain_pair,
        &(plain_linker){
            {l->replay->graph.waits.items, false}, first, first[inbox->receiver], l->waits});
}

static TC_INLINE void link_pair(void *context, const tc_inbox *inbox, uint32_t position) {
    linker *l = context;
    const tc_pairing pair = {l->run_from[tc_peer_of(tc_receive_in(inbox, position))],
                             inbox->partners[position] - 1, position};
    tc_prefetch_after(tc_run_at(pair.run, pair.send));
    link_receive(l, inbox, pair);
    link_send(l, inbox, pair);
}

/* Under any pairing the k-th receive to complete follows the k-th send's start, and the k-th
 * synchronous send to complete follows the k-th posting. */
static void link_chain(linker *l, const tc_inbox *inbox, const tc_chain *chain) {
    const tc_run *run = chain->run;
    tc_record last_synchronous = {0};
    bool complete_in_order = true;
    for (const tc_link *link = chain->links; link < chain->links + chain->count; link++) {
        if (link->receive != TC_NONE)
            link_receive(l, inbox, (tc_pairing){run, link->send, link->receive});
        if (!(tc_send_waits(l->replay, inbox, run, link->send) & TC_MUST_WAIT)) continue;
        const tc_record send = tc_run_at(run, link->send);
        complete_in_order &= !last_synchronous.store ||
                             (tc_step_of(last_synchronous) < tc_step_of(send) &&
                              tc_posting_location(last_synchronous) == tc_posting_location(send));
        last_synchronous = send;
    }
    for (uint32_t k = 0, posted = 0; last_synchronous.store && k < chain->count; k++) {
        const tc_pairing pair = {run, chain->links[k].send, chain->links[posted].posted};
        if (!(tc_send_waits(l->replay, inbox, run, pair.send) & TC_MUST_WAIT) ||
            tc_send_result(inbox, run, pair.send).outcome != TC_PAIRED || pair.receive == TC_NONE)
            continue;
        link_send(l, inbox, pair);
        posted += complete_in_order;
    }
}

/* Where a probe has waited for the send, its receive need not, or each cycle would be found twice.
 */
static void link_probes(linker *l, const tc_inbox *inbox, const tc_probes *probes) {
    const tc_vertex *first = l->replay->first_vertex;
    for (size_t i = 0; i < probes->count; i++) {
        const tc_probe *probe = &probes->items[i];
        if (!probe->waits || !(tc_receive_waits(l->replay, inbox, probe->receive) & l->waits))
            continue;
        const tc_record receive = tc_receive_in(inbox, probe->receive);
        set_wait(l, first[inbox->receiver] + probe->remark->step,
                 first[tc_peer_of(receive)] + tc_step_before(tc_send_of(inbox, probe->receive)));
        if (tc_completion_location(receive) == probe->remark->event.location)
            set_wait(l, first[inbox->receiver] + tc_step_of(receive), TC_NO_WAIT);
    }
}

static void link_inbox(linker *l, const tc_inbox *inbox) {
    const tc_view view = l->view;
    tc_index_runs(inbox, l->run_from);
    tc_walk_pairs(inbox, is_plain(l) && !inbox->has_marks ? link_plain_pairs : NULL, link_pair, l);
    for (uint32_t i = 0; view == TC_UNBUFFERED && i < inbox->in_order_count; i++) {
        link_receive(l, inbox, inbox->in_order[i]);
        link_send(l, inbox, inbox->in_order[i]);
    }
    link_probes(l, inbox, tc_probes_of(l->replay, inbox));
    const uint8_t in_doubt = view == TC_ANY_PAIRING ? TC_SETTLES_CHANNEL : TC_SETTLES_PAIRS;
    for (uint32_t c = 0; view != TC_UNBUFFERED && c < inbox->chain_count; c++)
        if (inbox->chains[c].purpose & in_doubt) link_chain(l, inbox, &inbox->chains[c]);
}

/* A side is a strand: a first vertex, one for each giver, and on an intercommunicator one for the
 * side's own group. */
static uint32_t strand_length(const tc_block *block, uint32_t number) {
    const tc_side side = tc_side_of(block, number);
    return 1 + side.giver_end - side.giver_begin + block->is_inter;
}

static uint64_t vertices_per_instance(const tc_block *block) {
    return strand_length(block, 0) + (block->is_inter ? strand_length(block, 1) : 0);
}

static uint32_t instances_of(const tc_block *block) {
    return block->is_certain && block->member_count > 1 ? block->count : 0;
}

typedef struct {
    linker *linker;
    const tc_block *block;
    bool waits_for_all;     /* Whatever MPI guarantees. */
    tc_vertex vertex, last; /* In the current strand. */
    tc_vertex latest_giver;
    uint32_t givers;
    bool is_prefix;
} instance_linker;

static TC_INLINE void begin_strand(void *context, tc_side side) {
    instance_linker *in = context;
    const tc_vertex start = in->last + 1;
    *in = (instance_linker){in->linker,
                            in->block,
                            in->waits_for_all,
                            start,
                            start + strand_length(in->block, side.number) - 1,
                            .is_prefix = side.is_prefix};
    if (in->linker->waits != TC_MAY_WAIT || !in->block->is_inter) return;
    /* MPI may make a member wait for its own group too, as the other side's strand does. */
    set_wait(in->linker, in->last,
             (side.number ? start : start + vertices_per_instance(in->block)) - 2);
}

static TC_INLINE void link_entry(void *context, tc_member member, bool gives) {
    instance_linker *in = context;
    const tc_vertex entry =
        in->linker->replay->first_vertex[member.process] + tc_step_before(member.call);
    gives |= in->waits_for_all;
    if (gives) in->latest_giver = entry;
    in->givers += gives;
    /* Repeating a giver keeps the strand in order, for searches. */
    set_wait(in->linker, ++in->vertex, in->linker->waits == TC_MAY_WAIT ? entry : in->latest_giver);
}

static TC_INLINE void link_exit(void *context, tc_member member, unsigned waits) {
    instance_linker *in = context;
    const tc_vertex exit =
        in->linker->replay->first_vertex[member.process] + tc_step_of(member.call);
    if (waits & in->linker->waits & TC_MAY_WAIT)
        set_wait(in->linker, exit, in->last);
    else if (waits & TC_MUST_WAIT || (in->waits_for_all && tc_step_of(member.call) != TC_NONE))
        set_wait(in->linker, exit, in->is_prefix || in->givers > 1 ? in->vertex : in->latest_giver);
}

static void link_block(linker *l, const tc_block *block, tc_vertex start) {
    instance_linker in = {l, block, .last = start - 1};
    for (uint32_t k = 0; k < instances_of(block); k++) {
        in.waits_for_all =
            l->view == TC_ALL_THAT_MAY_ORDER && tc_pattern_of(block, k) == TC_UNRELATED;
        tc_walk_instance(l->replay, block, k,
                         (tc_instance_visitor){begin_strand, link_entry, link_exit}, &in);
    }
}

static void link_all(const tc_replay *replay, tc_view view, edges *for_worker_0) {
    const tc_block *blocks = replay->collectives->blocks.items;
    const size_t block_count = replay->collectives->blocks.count;
    tc_vertex *block_starts = TC_NEW(tc_vertex, block_count + 1);
    block_starts[0] = replay->first_instance_vertex;
    for (size_t b = 0; b < block_count; b++)
        block_starts[b + 1] =
            block_starts[b] + vertices_per_instance(&blocks[b]) * instances_of(&blocks[b]);
#pragma omp parallel
    {
        linker l = {replay, view == TC_UNBUFFERED ? TC_MAY_WAIT : TC_MUST_WAIT, view,
                    tc_worker_index() == 0,
                    .run_from = TC_NEW(const tc_run *, replay->trace->processes.count)};
/* Neighbouring ranks write to each other's vertices, so a thread takes several in a row. */
#pragma omp for schedule(dynamic, replay->pairs->inbox_count / 16 / omp_get_num_threads() + 1)     \
    nowait
        for (uint32_t p = 0; p < replay->pairs->inbox_count; p++)
            link_inbox(&l, &replay->pairs->inboxes[p]);
#pragma omp for schedule(dynamic) nowait
        for (size_t b = 0; b < block_count; b++)
            link_block(&l, &blocks[b], block_starts[b]);
#pragma omp critical(tc_edges)
        TC_APPEND(*for_worker_0, l.outbox.items, l.outbox.count);
        TC_RELEASE(l.outbox);
        tc_free(l.run_from);
    }
    tc_free(block_starts);
}

void tc_link_graph(tc_replay *replay, tc_view view) {
    if (tc_worker_index() == 0) tc_graph_clear_waits(&replay->graph);
    edges remote = {0};
    link_all(replay, view, &remote);
    TC_GATHER(remote);
    for (size_t i = 0; i < remote.count; i++)
        tc_graph_set_wait(&replay->graph, remote.items[i].vertex, remote.items[i].target);
    TC_RELEASE(remote);
}

/* A block's strands: `count` times those of these lengths. The second is 0 if there is one. */
typedef struct {
    uint32_t count, lengths[2];
} strand_pattern;

/* A process's strands begin with a vertex that is no step, so that questions can name its step 0.
 */
static uint64_t strand_length_of(const tc_location_facts *location) {
    return (uint64_t)location->step_count + !location->first_step;
}

static void add_strands(tc_replay *replay) {
    TC_ARRAY(strand_pattern) patterns = {0};
    for (size_t b = 0; b < replay->collectives->blocks.count; b++) {
        const tc_block *block = &replay->collectives->blocks.items[b];
        strand_pattern pattern = {.count = instances_of(block)};
        for (uint32_t s = 0; s < tc_side_count(block); s++)
            pattern.lengths[s] = strand_length(block, s);
        TC_PUSH(patterns, pattern);
    }
    TC_GATHER(patterns);
    for (size_t i = 0; tc_worker_index() == 0 && i < replay->trace->locations.count; i++)
        tc_graph_add_location(&replay->graph, strand_length_of(&replay->trace->locations.items[i]));
    for (size_t p = 0; p < patterns.count; p++)
        for (uint32_t i = 0; i < 2 * patterns.items[p].count; i++)
            if (patterns.items[p].lengths[i % 2])
                tc_graph_add_instance(&replay->graph, patterns.items[p].lengths[i % 2]);
    TC_RELEASE(patterns);
}

void tc_lay_out_graph(tc_replay *replay) {
    const tc_trace *trace = replay->trace;
    tc_vertex count = 0, own = 0;
    replay->first_vertex = TC_ARENA_NEW(&replay->arena, tc_vertex, trace->processes.count);
    for (uint32_t i = 0; i < trace->locations.count; i++) {
        if (!trace->locations.items[i].first_step)
            replay->first_vertex[tc_process_of(trace, i)] = count + 1;
        count += strand_length_of(&trace->locations.items[i]);
    }
    for (size_t b = 0; b < replay->collectives->blocks.count; b++) {
        const tc_block *block = &replay->collectives->blocks.items[b];
        own += vertices_per_instance(block) * instances_of(block);
    }
    TC_ARRAY(uint64_t) of_worker = {0};
    TC_PUSH(of_worker, own);
    TC_SHARE(of_worker);
    for (size_t w = 0; w < of_worker.count; count += of_worker.items[w++])
        if (w == tc_worker_index()) replay->first_instance_vertex = count;
    TC_RELEASE(of_worker);
    replay->vertex_count = count;
    add_strands(replay);
    assert(tc_worker_index() || replay->graph.vertex_count == count);
}
