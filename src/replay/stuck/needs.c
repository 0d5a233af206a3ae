#include "replay/stuck/needs.h"

#include "model/calls.h"
#include "model/collective_calls.h"
#include "replay/stuck/windows.h"

#include <stdlib.h>
#include <string.h>

/* The operations of one process that never completed. */
typedef struct {
    TC_ARRAY(tc_record) records;
    tc_map by_request;   /* Indexes `records`. */
    tc_map envelopes;    /* The remark of each receive request. */
    uint64_t last_ended; /* When the latest of the others completed. */
} open_operations;

static void collect(open_operations *open, const tc_store *store) {
    for (tc_record record = {store, 0}; record.index < store->count; record.index++) {
        if (tc_ending_of(record) != TC_NEVER_ENDS && tc_ending_of(record) != TC_ENDS_CANCELLED)
            open->last_ended = TC_MAX(open->last_ended, tc_completed_at(record));
        if (!tc_is_open(record)) continue;
        if (tc_request_of(record))
            tc_map_at(&open->by_request, tc_request_of(record), 0, (uint32_t)open->records.count);
        TC_PUSH(open->records, record);
    }
}

static open_operations find_open_operations(const tc_activity *activity) {
    open_operations open = {0};
    collect(&open, &activity->sends);
    collect(&open, &activity->receives);
    collect(&open, &activity->collectives);
    for (uint32_t i = 0; i < activity->remarks.count; i++)
        if (activity->remarks.items[i].kind == TC_MPI_OPEN_RECEIVE)
            tc_map_at(&open.envelopes, activity->remarks.items[i].value, 0, i);
    return open;
}

static const tc_need unknown_need = {.kind = TC_NEEDS_UNKNOWN};

/* `envelope` is NULL where the trace does not give it. */
static tc_need need_of_receive(tc_event posting, const tc_remark *envelope) {
    if (envelope && (envelope->names_no_peer || envelope->event.comm == TC_NONE))
        return unknown_need;
    posting.kind = TC_RECEIVE_EVENT;
    posting.comm = envelope ? envelope->event.comm : TC_NONE;
    posting.peer = envelope ? envelope->event.peer : TC_NONE;
    posting.tag = envelope ? envelope->event.tag : TC_NONE;
    posting.bytes = envelope ? tc_value_of(envelope->values, TC_MPI_CAPACITY, 0) : 0;
    return (tc_need){posting, posting.bytes, .kind = TC_NEEDS_SEND, .is_binding = true};
}

static tc_need need_of_send(const tc_own_process *own, tc_record send) {
    const uint32_t region = tc_context_at(own->definitions, tc_context_of(send))->region;
    const uint32_t traits = region == TC_NONE ? 0 : own->definitions->regions.items[region].traits;
    const bool is_synchronous =
        tc_send_mode_of(send) == TC_SEND_SYNCHRONOUS || traits & TC_CALL_SYNCHRONOUS;
    if (!is_synchronous && tc_send_mode_of(send) != TC_SEND_STANDARD &&
        !(traits & TC_CALL_STANDARD))
        return unknown_need;
    return (tc_need){tc_event_of(send), tc_bytes_of(send), .kind = TC_NEEDS_RECEIVE,
                     .is_binding = is_synchronous};
}

static tc_data_source source_of(const tc_own_process *own, tc_record call) {
    const tc_comm *comm = &own->definitions->comms.items[tc_comm_of(call)];
    const bool is_root = tc_peer_of(call) == own->process;
    const tc_collective operation = tc_collective_of(tc_tag_of(call));
    if (comm->other_group || comm->is_window) return TC_AWAITS_NOBODY;
    if (operation == TC_COLLECTIVE_BARRIER) return TC_AWAITS_ALL;
    if (!tc_bytes_received(call)) return TC_AWAITS_NOBODY;
    switch (operation) {
    case TC_COLLECTIVE_BCAST:
    case TC_COLLECTIVE_SCATTER:
    case TC_COLLECTIVE_SCATTERV:
        return is_root || tc_peer_of(call) == TC_NONE ? TC_AWAITS_NOBODY : TC_AWAITS_ROOT;
    case TC_COLLECTIVE_GATHER:
    case TC_COLLECTIVE_REDUCE:
        return is_root ? TC_AWAITS_ALL : TC_AWAITS_NOBODY;
    case TC_COLLECTIVE_ALLGATHER:
    case TC_COLLECTIVE_ALLTOALL:
    case TC_COLLECTIVE_ALLREDUCE:
    case TC_COLLECTIVE_REDUCE_SCATTER_BLOCK:
        return TC_AWAITS_ALL;
    default:
        return TC_AWAITS_NOBODY;
    }
}

/* `list` is as `mpi_sources` has it. A neighbour that repeats is added once. */
static void add_neighbours(const tc_own_process *own, const tc_group *group, const char *list) {
    for (char *end = NULL; *list; list = end) {
        long rank = strtol(list, &end, 10);
        if (end == list) return;
        if (*end == '*') rank = strtol(end + 1, &end, 10);
        if (rank >= 0 && rank < group->size && !group->is_self && group->members[rank] != TC_NONE)
            TC_PUSH(own->snapshot->peers, group->members[rank]);
    }
}

static void list_neighbours(const tc_own_process *own, tc_need *need) {
    const tc_remarks *remarks = &own->activity->remarks;
    const tc_group *group = own->definitions->comms.items[need->event.comm].group;
    const size_t first = own->snapshot->peers.count;
    for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++) {
        if (at->kind != TC_NEIGHBOURS_LISTED || at->event.comm != need->event.comm) continue;
        add_neighbours(own, group, tc_text_of(own->definitions, at->values, TC_MPI_SOURCES));
        add_neighbours(own, group, tc_text_of(own->definitions, at->values, TC_MPI_DESTINATIONS));
        need->has_peers = true;
    }
    need->peer_count = (uint32_t)(own->snapshot->peers.count - first);
}

static tc_need need_of_collective(const tc_own_process *own, tc_record call) {
    const tc_slices *runs = &own->activity->collective_runs;
    size_t run = 0;
    TC_BISECT(run, runs->count, runs->items[run].first + runs->items[run].count <= call.index);
    /* No MPI waits in MPI_Comm_free, but it may run the program's callbacks for a long time. */
    if (run == runs->count || runs->items[run].key != tc_comm_of(call) ||
        strcmp(tc_name_of_call(own->trace, tc_path_of(call)), "MPI_Comm_free") == 0)
        return unknown_need;
    tc_need need = {tc_event_of(call),
                    tc_saturating_add(tc_bytes_of(call), tc_bytes_received(call)),
                    call.index - runs->items[run].first, .kind = TC_NEEDS_MEMBERS,
                    .source = source_of(own, call)};
    need.is_binding = need.source != TC_AWAITS_NOBODY;
    if (tc_tag_of(call) & TC_AMONG_NEIGHBOURS) list_neighbours(own, &need);
    return need;
}

static void add_need(const tc_own_process *own, const open_operations *open, tc_record record) {
    tc_need need = unknown_need;
    if (record.store == &own->activity->receives) {
        const uint32_t remark = tc_request_of(record)
                                    ? tc_map_get(&open->envelopes, tc_request_of(record), 0)
                                    : TC_NONE;
        need = need_of_receive(tc_event_of(record),
                               remark == TC_NONE ? NULL : &own->activity->remarks.items[remark]);
    } else if (tc_is_matchable(record)) {
        need = record.store == &own->activity->sends ? need_of_send(own, record)
                                                     : need_of_collective(own, record);
    }
    TC_PUSH(own->snapshot->needs, need);
}

/* The send or collective that the call itself began. */
static void add_own_operations(const tc_own_process *own, const open_operations *open,
                               const tc_event *call) {
    for (size_t i = 0; i < open->records.count; i++) {
        const tc_record record = open->records.items[i];
        if (!tc_request_of(record) && tc_posting_location(record) == call->location &&
            tc_event_number(record) > call->number)
            add_need(own, open, record);
    }
}

static void add_stated_needs(const tc_own_process *own, const open_operations *open,
                             const tc_event *call) {
    const tc_remarks *remarks = &own->activity->remarks;
    for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++) {
        if (!tc_lies_in(at, call)) continue;
        if (at->kind == TC_MPI_OPEN_PROBE || (at->kind == TC_MPI_OPEN_RECEIVE && !at->value))
            TC_PUSH(own->snapshot->needs, need_of_receive(*call, at));
        if (at->kind != TC_MPI_AWAITED_REQUEST) continue;
        const uint32_t index = tc_map_get(&open->by_request, at->value, 0);
        if (index == TC_NONE)
            TC_PUSH(own->snapshot->needs, unknown_need);
        else
            add_need(own, open, open->records.items[index]);
    }
}

/* The one communicator on which a collective can be, or TC_NONE. */
static uint32_t only_comm(const tc_definitions *definitions) {
    uint32_t only = TC_NONE;
    for (uint32_t c = 0; c < definitions->comms.count; c++) {
        const tc_comm *comm = &definitions->comms.items[c];
        if (comm->is_window || comm->group->is_self) continue;
        if (only != TC_NONE || comm->other_group) return TC_NONE;
        only = c;
    }
    return only;
}

/* OTF2 names a collective's communicator only at its end. */
static void guess_collective(const tc_own_process *own, const tc_event *call) {
    const char *name = tc_name_of_call(own->trace, call->path);
    const bool is_barrier = strcmp(name, "MPI_Barrier") == 0;
    if (!is_barrier && strcmp(name, "MPI_Allreduce") != 0) return;
    tc_need need = {*call, .kind = TC_NEEDS_MEMBERS, .source = TC_AWAITS_ALL, .is_binding = true};
    need.event.kind = TC_COLLECTIVE_EVENT;
    need.event.tag = is_barrier ? TC_COLLECTIVE_BARRIER : TC_COLLECTIVE_ALLREDUCE;
    need.event.comm = only_comm(own->definitions);
    if (need.event.comm == TC_NONE) return;
    const tc_slices *runs = &own->activity->collective_runs;
    for (size_t r = 0; r < runs->count; r++)
        if (runs->items[r].key == need.event.comm) need.number = runs->items[r].count;
    TC_PUSH(own->snapshot->needs, need);
    TC_PUSH(own->snapshot->progress, (tc_progress_made){need.event.comm, own->process, TC_NONE,
                                                        need.number + 1, TC_COLLECTIVES_BEGUN});
}

/* Plain OTF2 has no envelope for a receive in progress, nor the requests of a wait. So the call
 * needs any one of all that it could be waiting for. */
static void guess_needs(const tc_own_process *own, const open_operations *open,
                        const tc_remark *call) {
    const uint64_t traits = call->value;
    if (traits & TC_CALL_BLOCKS && traits & TC_CALL_RECEIVES)
        TC_PUSH(own->snapshot->needs, need_of_receive(call->event, NULL));
    for (size_t i = 0; traits & TC_CALL_WAITS && i < open->records.count; i++)
        add_need(own, open, open->records.items[i]);
    if (traits & TC_CALL_OWES_RECORD) guess_collective(own, &call->event);
}

static bool add_call(const tc_own_process *own, const open_operations *open,
                     const tc_remark *call) {
    tc_snapshot *snapshot = own->snapshot;
    const uint64_t traits = call->value, end = own->trace->processes.items[own->process].last_time;
    const size_t first = snapshot->needs.count;
    tc_blocked_call blocked = {call->event, end - TC_MIN(end, call->event.time),
                               .needs_any =
                                   traits & TC_CALL_WAITS && !(traits & TC_CALL_WAITS_FOR_ALL)};
    const bool starts_only =
        traits & (TC_CALL_SENDS | TC_CALL_RECEIVES) && !(traits & TC_CALL_BLOCKS);
    if (!starts_only) add_own_operations(own, open, &call->event);
    const bool is_stated = own->definitions->recorder->records_everything;
    const bool hides_send = !is_stated && traits & TC_CALL_SENDS && snapshot->needs.count == first;
    const size_t recorded = snapshot->needs.count;
    add_stated_needs(own, open, &call->event);
    tc_add_window_need(own, &call->event);
    /* Its events may end between the record of a completion and the call's return. */
    if (!is_stated && snapshot->needs.count == recorded && open->last_ended <= call->event.time) {
        guess_needs(own, open, call);
        blocked.needs_any = true;
    }
    blocked.need_count = (uint32_t)(snapshot->needs.count - first);
    TC_PUSH(snapshot->calls, blocked);
    return !hides_send;
}

bool tc_add_blocked_calls(const tc_own_process *own) {
    const tc_remarks *remarks = &own->activity->remarks;
    open_operations open = find_open_operations(own->activity);
    bool is_recorded = true;
    for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++)
        if (at->kind == TC_CALL_IN_PROGRESS) is_recorded &= add_call(own, &open, at);
    for (size_t i = 0; i < open.records.count; i++)
        is_recorded &= open.records.items[i].store != &own->activity->collectives ||
                       tc_is_matchable(open.records.items[i]);
    TC_RELEASE(open.records);
    tc_map_free(&open.by_request);
    tc_map_free(&open.envelopes);
    return is_recorded;
}

void tc_add_collective_progress(const tc_own_process *own, const uint64_t *is_wanted) {
    const tc_slices *runs = &own->activity->collective_runs;
    for (const tc_slice *run = runs->items; run < runs->items + runs->count; run++)
        if (is_wanted[run->key])
            TC_PUSH(own->snapshot->progress, (tc_progress_made){run->key, own->process, TC_NONE,
                                                                run->count, TC_COLLECTIVES_BEGUN});
}
