#include "replay/stuck/dependencies.h"

#include "model/calls.h"

/* Other recorders do not show how long a call hung. No MPI buffers a send this long by default. */
enum { LONGEST_BUFFERED_SEND = 64 << 10 };

/* Stands for "any of these ranks". */
typedef struct {
    uint32_t vertex;
    uint64_t quiet_ticks; /* The least among them. */
} party;

/* The members of a communicator that have begun at most so many collectives. */
typedef struct {
    uint32_t begun;
    uint32_t all, any; /* Vertices. */
} laggards;

typedef struct {
    uint32_t first_laggards, laggards_count; /* By `begun`, once a call needs them. */
    uint32_t disputed_from, shifted_from;    /* Numbers of collectives, or TC_NONE. */
} comm_state;

/* Those who hold locks on a target. A lock on all ranks has none, and any target is this one. */
#define ANY_TARGET (TC_NONE - 1)

typedef struct {
    const tc_trace *trace;
    const tc_definitions *definitions;
    tc_snapshot *snapshot;
    tc_wait_graph graph;
    tc_map progress, holders, disputes, party_of_group;
    TC_ARRAY(party) parties;
    TC_ARRAY(laggards) laggards;
    comm_state *comms;
    bool has_cancel;
} builder;

static uint64_t pair_of(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

static uint32_t progress_of(const builder *b, tc_progress_kind kind, uint32_t comm,
                            uint32_t process, uint32_t peer) {
    _Static_assert(TC_INDEX_LIMIT < 1 << 24, "a communicator leaves room for the kind");
    const uint32_t count = tc_map_get(&b->progress, pair_of(process, peer), comm << 8 | kind);
    return count == TC_NONE ? 0 : count;
}

static void add_holder(builder *b, const tc_progress_made *lock, uint32_t target) {
    const uint32_t fresh = (uint32_t)b->graph.vertices.count;
    const uint32_t vertex = *tc_map_at(&b->holders, pair_of(lock->comm, target), lock->kind, fresh);
    if (vertex == fresh) tc_add_waiter(&b->graph, TC_NEEDS_ANY);
    tc_add_wait(&b->graph, vertex, lock->process);
}

static void index_progress(builder *b) {
    for (size_t i = 0; i < b->snapshot->progress.count; i++) {
        const tc_progress_made *made = &b->snapshot->progress.items[i];
        if (made->kind < TC_SHARED_LOCKS) {
            uint32_t *count = tc_map_at(&b->progress, pair_of(made->process, made->peer),
                                        made->comm << 8 | made->kind, 0);
            *count = TC_MAX(*count, made->count);
        } else if (made->count) {
            add_holder(b, made, made->peer);
            add_holder(b, made, ANY_TARGET);
        }
    }
}

/* The collectives in which ranks are blocked in different calls. */
static tc_map find_crossed_calls(const tc_snapshot *snapshot) {
    tc_map operations = {0}, crossed = {0};
    for (size_t n = 0; n < snapshot->needs.count; n++) {
        const tc_need *need = &snapshot->needs.items[n];
        if (need->kind == TC_NEEDS_MEMBERS &&
            *tc_map_at(&operations, need->number, need->event.comm, need->event.tag) !=
                need->event.tag)
            tc_map_at(&crossed, need->number, need->event.comm, 0);
    }
    tc_map_free(&operations);
    return crossed;
}

/* That only some members have made a call so far is no dispute. */
static void index_disputes(builder *b, const tc_collectives *collectives) {
    for (size_t c = 0; c < b->definitions->comms.count; c++)
        b->comms[c] = (comm_state){.disputed_from = TC_NONE, .shifted_from = TC_NONE};
    tc_map crossed = find_crossed_calls(b->snapshot);
    for (size_t i = 0; i < collectives->disagreements.count; i++) {
        const tc_disagreement *found = &collectives->disagreements.items[i];
        comm_state *comm = &b->comms[found->comm];
        const bool is_shift = found->dispute == TC_OTHER_COUNT &&
                              ((found->odd.kind && found->usual.kind) ||
                               tc_map_get(&crossed, found->number, found->comm) != TC_NONE);
        const bool is_other_call =
            is_shift || found->dispute == TC_OTHER_OPERATION || found->dispute == TC_OTHER_ROOT;
        if (is_other_call) comm->disputed_from = TC_MIN(comm->disputed_from, found->number);
        if (is_shift) comm->shifted_from = TC_MIN(comm->shifted_from, found->number);
        if (is_other_call || found->dispute == TC_OTHER_SIZE)
            tc_map_at(&b->disputes, found->number, found->comm, 0);
    }
    tc_map_free(&crossed);
}

static party party_of_rank(const builder *b, uint32_t process) {
    return (party){process, b->snapshot->ranks.items[process].quiet_ticks};
}

/* A member that is not known may do anything. */
static uint32_t vertex_of_member(builder *b, uint32_t process) {
    return process == TC_NONE ? tc_add_waiter(&b->graph, TC_NEEDS_ALL) : process;
}

/* NULL stands for all processes. */
static party party_of_group(builder *b, const tc_group *group, uint32_t self) {
    if (group && group->is_self) return party_of_rank(b, self);
    const uint32_t index = tc_map_number(&b->party_of_group, (uintptr_t)group, 0);
    if (index < b->parties.count) return b->parties.items[index];
    party all = {tc_add_waiter(&b->graph, TC_NEEDS_ANY), TC_FOREVER};
    for (uint32_t i = 0; i < (group ? group->size : b->snapshot->ranks.count); i++) {
        const uint32_t process = group ? group->members[i] : i;
        tc_add_wait(&b->graph, all.vertex, vertex_of_member(b, process));
        if (process != TC_NONE)
            all.quiet_ticks = TC_MIN(all.quiet_ticks, party_of_rank(b, process).quiet_ticks);
    }
    TC_PUSH(b->parties, all);
    return all;
}

static party partners_of_message(builder *b, const tc_event *message, uint32_t self) {
    if (message->peer != TC_NONE) return party_of_rank(b, message->peer);
    if (message->comm == TC_NONE) return party_of_group(b, NULL, self);
    const tc_comm *comm = &b->definitions->comms.items[message->comm];
    const bool faces_other = comm->other_group && tc_group_rank(comm->group, self) != TC_NONE;
    return party_of_group(b, faces_other ? comm->other_group : comm->group, self);
}

typedef struct {
    uint32_t begun, process;
} member;

static int by_begun(const void *a, const void *b) {
    const member *x = a, *y = b;
    return x->begun != y->begun ? TC_COMPARE(x->begun, y->begun)
                                : TC_COMPARE(x->process, y->process);
}

/* Each set of laggards includes the one before it, so all of them take one edge for each member. */
static void list_laggards(builder *b, uint32_t comm) {
    const tc_comm *defined = &b->definitions->comms.items[comm];
    const tc_group *groups[] = {defined->group, defined->other_group};
    TC_ARRAY(member) members = {0};
    for (size_t g = 0; g < TC_LENGTH(groups); g++)
        for (uint32_t i = 0; groups[g] && !groups[g]->is_self && i < groups[g]->size; i++) {
            const uint32_t process = groups[g]->members[i];
            TC_PUSH(members, (member){progress_of(b, TC_COLLECTIVES_BEGUN, comm, process, TC_NONE),
                                      process});
        }
    TC_SORT(members, by_begun);
    b->comms[comm].first_laggards = (uint32_t)b->laggards.count;
    for (size_t m = 0; m < members.count; m++) {
        if (!m || members.items[m].begun != members.items[m - 1].begun) {
            const laggards next = {members.items[m].begun, tc_add_waiter(&b->graph, TC_NEEDS_ALL),
                                   tc_add_waiter(&b->graph, TC_NEEDS_ANY)};
            if (m) tc_add_wait(&b->graph, next.all, TC_LAST(b->laggards).all);
            if (m) tc_add_wait(&b->graph, next.any, TC_LAST(b->laggards).any);
            TC_PUSH(b->laggards, next);
            b->comms[comm].laggards_count++;
        }
        const uint32_t vertex = vertex_of_member(b, members.items[m].process);
        tc_add_wait(&b->graph, TC_LAST(b->laggards).all, vertex);
        tc_add_wait(&b->graph, TC_LAST(b->laggards).any, vertex);
    }
    TC_RELEASE(members);
}

/* Those that have not begun this collective, or NULL. */
static const laggards *laggards_at(builder *b, uint32_t comm, uint32_t number) {
    const comm_state *state = &b->comms[comm];
    if (!state->laggards_count) list_laggards(b, comm);
    size_t i = 0;
    TC_BISECT(i, state->laggards_count,
              b->laggards.items[state->first_laggards + i].begun <= number);
    return i ? &b->laggards.items[state->first_laggards + i - 1] : NULL;
}

static void wait_for(builder *b, tc_need *need, uint32_t vertex) {
    if (need->vertex == TC_NONE) need->vertex = tc_add_waiter(&b->graph, TC_NEEDS_ANY);
    tc_add_wait(&b->graph, need->vertex, vertex);
}

static bool is_behind(const builder *b, const tc_need *need, uint32_t self, uint32_t peer) {
    const uint32_t comm = need->event.comm;
    if (need->kind == TC_NEEDS_POST)
        return progress_of(b, TC_POSTS, comm, peer, self) <
               progress_of(b, TC_STARTS, comm, self, peer);
    if (need->kind == TC_NEEDS_COMPLETE)
        return progress_of(b, TC_COMPLETES, comm, peer, self) <
               progress_of(b, TC_POSTS, comm, self, peer);
    return progress_of(b, TC_COLLECTIVES_BEGUN, comm, peer, TC_NONE) <= need->number;
}

static void wait_for_peers(builder *b, tc_need *need, uint32_t self) {
    for (uint32_t i = 0; i < need->peer_count; i++) {
        const uint32_t peer = b->snapshot->peers.items[need->first_peer + i];
        if (is_behind(b, need, self, peer)) wait_for(b, need, peer);
    }
}

/* These return whether MPI is bound to wait. */

static bool wait_for_members(builder *b, tc_need *need, uint32_t self) {
    const uint32_t comm = need->event.comm, root = need->event.peer;
    need->is_disputed = need->number >= b->comms[comm].disputed_from;
    if (need->number >= b->comms[comm].shifted_from ||
        tc_map_get(&b->disputes, need->number, comm) != TC_NONE) {
        need->is_disputed = true;
        need->vertex = tc_add_waiter(&b->graph, TC_NEEDS_ANY);
        return false;
    }
    if (need->has_peers) {
        wait_for_peers(b, need, self);
        return false;
    }
    if (need->source == TC_AWAITS_ROOT && is_behind(b, need, self, root)) {
        wait_for(b, need, root);
        return true;
    }
    const laggards *missing = laggards_at(b, comm, need->number);
    if (missing) wait_for(b, need, need->source == TC_AWAITS_ALL ? missing->all : missing->any);
    return need->source == TC_AWAITS_ALL;
}

static void wait_for_holders(builder *b, tc_need *need, uint32_t target, tc_progress_kind kind) {
    const uint32_t holders = tc_map_get(&b->holders, pair_of(need->event.comm, target), kind);
    if (holders != TC_NONE) wait_for(b, need, holders);
}

static bool add_need(builder *b, tc_need *need, uint32_t self, bool is_request) {
    const uint32_t target = need->event.peer;
    need->vertex = TC_NONE;
    switch (need->kind) {
    case TC_NEEDS_SEND:
    case TC_NEEDS_RECEIVE:
        if (!need->is_met) wait_for(b, need, partners_of_message(b, &need->event, self).vertex);
        if (need->is_contested) return false;
        if (!b->definitions->recorder->records_everything)
            return need->is_binding || need->bytes > LONGEST_BUFFERED_SEND;
        /* The trace does not say which request MPI_Cancel was given. */
        return need->is_binding && !(is_request && b->has_cancel);
    case TC_NEEDS_MEMBERS:
        return wait_for_members(b, need, self);
    case TC_NEEDS_UNLOCK:
        wait_for_holders(b, need, target == TC_NONE ? ANY_TARGET : target, TC_EXCLUSIVE_LOCKS);
        if (need->is_exclusive) wait_for_holders(b, need, target, TC_SHARED_LOCKS);
        if (need->is_exclusive) wait_for_holders(b, need, TC_NONE, TC_SHARED_LOCKS);
        return false;
    case TC_NEEDS_POST:
    case TC_NEEDS_COMPLETE:
        wait_for_peers(b, need, self);
        return false;
    default:
        return false;
    }
}

/* Lets anyone with a part in the need set `vertex` free. Returns for how long none has stirred. */
static uint64_t wait_for_any_part(builder *b, uint32_t vertex, const tc_need *need, uint32_t self) {
    party parties[2];
    if (need->kind == TC_NEEDS_SEND || need->kind == TC_NEEDS_RECEIVE) {
        parties[0] = parties[1] = partners_of_message(b, &need->event, self);
    } else {
        const tc_comm *comm = &b->definitions->comms.items[need->event.comm];
        parties[0] = party_of_group(b, comm->group, self);
        parties[1] = comm->other_group ? party_of_group(b, comm->other_group, self) : parties[0];
    }
    tc_add_remote_wait(&b->graph, vertex, parties[0].vertex);
    if (parties[1].vertex != parties[0].vertex)
        tc_add_remote_wait(&b->graph, vertex, parties[1].vertex);
    return TC_MIN(parties[0].quiet_ticks, parties[1].quiet_ticks);
}

/* For a call whose `vertex` needs any one of its needs, among them one that MPI is not bound to
 * wait for. Whatever else the call waits for might be why it has not returned. */
static bool has_hung(builder *b, tc_blocked_call *call, uint32_t self) {
    const tc_need *needs = &b->snapshot->needs.items[call->first_need];
    uint64_t ticks = call->ticks;
    double seconds = TC_HANG_SECONDS;
    for (uint32_t n = 0; n < call->need_count; n++) {
        if (needs[n].kind == TC_NEEDS_UNKNOWN) return false;
        const uint64_t quiet = wait_for_any_part(b, call->vertex, &needs[n], self);
        ticks = TC_MIN(ticks, quiet);
        seconds += (double)needs[n].bytes / TC_SLOWEST_BYTES_PER_SECOND;
    }
    call->hang_seconds = seconds;
    return tc_seconds(b->definitions, (double)ticks) >= seconds;
}

/* Returns whether the call is blocked until its `vertex` is set free. */
static bool add_call(builder *b, tc_blocked_call *call, uint32_t self) {
    tc_need *needs = &b->snapshot->needs.items[call->first_need];
    const uint32_t region = tc_call_on_path(b->trace, call->event.path);
    const bool is_wait =
        region != TC_NONE && b->definitions->regions.items[region].traits & TC_CALL_WAITS;
    uint32_t unmet = 0, binding = 0;
    call->vertex = tc_add_waiter(&b->graph, TC_NEEDS_ANY);
    for (uint32_t n = 0; n < call->need_count; n++) {
        const bool is_binding = add_need(b, &needs[n], self, is_wait);
        unmet += needs[n].vertex != TC_NONE;
        if (needs[n].vertex == TC_NONE || !is_binding) continue;
        tc_add_wait(&b->graph, call->vertex, needs[n].vertex);
        binding++;
    }
    call->is_waiting = unmet && (!call->needs_any || unmet == call->need_count);
    if (!call->is_waiting) return false;
    if (!call->needs_any && binding) b->graph.vertices.items[call->vertex].kind = TC_NEEDS_ALL;
    if (call->needs_any ? binding == unmet : binding) return true;
    for (uint32_t n = 0; n < call->need_count; n++)
        if (needs[n].vertex != TC_NONE) tc_add_wait(&b->graph, call->vertex, needs[n].vertex);
    return has_hung(b, call, self);
}

static void add_calls(builder *b, bool ignores_threads) {
    tc_blocked_call *call = b->snapshot->calls.items;
    for (uint32_t p = 0; p < b->snapshot->ranks.count; p++) {
        const tc_last_seen *rank = &b->snapshot->ranks.items[p];
        bool may_act = rank->is_uncertain ||
                       (!rank->is_finished &&
                        (!rank->call_count || (rank->has_free_threads && !ignores_threads)));
        for (uint32_t c = 0; c < rank->call_count; c++, call++) {
            if (add_call(b, call, p) && !rank->is_uncertain) {
                tc_add_wait(&b->graph, p, call->vertex);
            } else {
                call->vertex = TC_NONE;
                may_act |= !rank->is_finished;
            }
        }
        if (may_act) tc_add_wait(&b->graph, p, tc_add_waiter(&b->graph, TC_NEEDS_ALL));
        b->graph.vertices.items[p].is_rank = !rank->is_finished;
    }
}

tc_wait_graph tc_find_dependencies(const tc_trace *trace, const tc_collectives *collectives,
                                   tc_snapshot *snapshot, bool ignores_threads) {
    const tc_definitions *definitions = &trace->definitions;
    builder b = {trace, definitions, snapshot,
                 .comms = TC_NEW(comm_state, definitions->comms.count)};
    for (size_t r = 0; r < definitions->regions.count; r++)
        b.has_cancel |= (definitions->regions.items[r].traits & TC_CALL_CANCELS) != 0;
    for (size_t p = 0; p < snapshot->ranks.count; p++)
        tc_add_waiter(&b.graph, TC_NEEDS_ANY);
    index_progress(&b);
    index_disputes(&b, collectives);
    add_calls(&b, ignores_threads);
    tc_solve_waits(&b.graph);
    tc_map_free(&b.progress);
    tc_map_free(&b.holders);
    tc_map_free(&b.disputes);
    tc_map_free(&b.party_of_group);
    TC_RELEASE(b.parties);
    TC_RELEASE(b.laggards);
    tc_free(b.comms);
    return b.graph;
}
