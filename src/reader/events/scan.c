/* What every kind of event shares: its time, its call path, its communicator and its peer. */
#include "reader/events/scan.h"

void tc_scan_init(tc_scan *scan, tc_trace *trace, tc_ledger *ledger) {
    const tc_definitions *definitions = &trace->definitions;
    scan->trace = trace;
    scan->definitions = definitions;
    scan->ledger = ledger;
    scan->recorded_regions = TC_NEW(uint64_t, tc_region_words(definitions));
    scan->latest = TC_FOREVER;
    if (!definitions->has_range) return;
    scan->earliest = definitions->start - (definitions->start > 0);
    scan->latest = tc_saturating_add(tc_saturating_add(definitions->start, definitions->length), 1);
}

void tc_scan_free(tc_scan *scan) {
    tc_free(scan->context_paths);
    tc_free(scan->recorded_regions);
    tc_map_free(&scan->declared);
    TC_RELEASE(scan->log);
    TC_RELEASE(scan->stack);
    TC_RELEASE(scan->outer_calls);
}

void tc_scan_begin_location(tc_scan *scan, uint32_t location, uint64_t *budget) {
    scan->location = location;
    scan->budget = budget;
    scan->floor = scan->first_time = TC_FOREVER; /* So that the first event takes the slow path. */
    scan->last_time = scan->previous_time = 0;
    scan->stack.count = scan->outer_calls.count = 0;
    scan->call = (tc_open_call){.depth = SIZE_MAX};
    scan->known_peers = NULL;
    scan->collective_began = TC_FOREVER;
    scan->sampled_context = TC_NONE;
    scan->mpi_ticks = 0;
    scan->was_paused = false;
}

static void note_time(tc_scan *scan, tc_oddity_kind kind, uint64_t time, uint64_t number,
                      uint64_t compared_with) {
    /* Whole traces can lie out of range, so only the kept examples pay for a call path. */
    const tc_event like = {.location = scan->location};
    tc_event *kept = tc_oddities_add(&scan->ledger->oddities, kind, &like);
    if (!kept) return;
    *kept = tc_scan_event(scan, TC_OTHER_EVENT, time, number);
    kept->entered = compared_with;
}

void tc_scan_odd_time(tc_scan *scan, uint64_t time, uint64_t number) {
    const uint64_t previous = tc_scan_time(scan);
    const bool in_range = time >= scan->earliest && time <= scan->latest;
    if (time < previous) note_time(scan, TC_TIME_REVERSAL, time, number, previous);
    if (!in_range) note_time(scan, TC_TIME_OUT_OF_RANGE, time, number, time);
    scan->first_time = TC_MIN(scan->first_time, time);
    scan->last_time = TC_MAX(scan->last_time, previous);
    scan->previous_time = time;
    scan->floor = in_range ? time : TC_FOREVER;
}

static uint32_t path_of_context(tc_scan *scan, uint32_t context) {
    const tc_context *contexts = scan->definitions->contexts.items;
    if (!scan->context_paths)
        scan->context_paths = TC_NEW(uint32_t, scan->definitions->contexts.count);
    uint32_t *known = scan->context_paths;
    if (known[context]) return known[context];
    tc_indices chain = {0};
    uint32_t at = context;
    for (; at != TC_NONE && !known[at]; at = contexts[at].parent)
        TC_PUSH(chain, at);
    uint32_t path = at == TC_NONE ? TC_EMPTY_PATH : known[at];
    while (chain.count) {
        at = chain.items[--chain.count];
        path = known[at] = tc_paths_intern(&scan->trace->paths, path, contexts[at].region);
    }
    TC_RELEASE(chain);
    return path;
}

uint32_t tc_scan_resolve_path(tc_scan *scan) {
    if (scan->sampled_context != TC_NONE) return path_of_context(scan, scan->sampled_context);
    tc_frame *frames = scan->stack.items;
    size_t resolved = scan->stack.count;
    while (resolved && frames[resolved - 1].path == TC_NONE)
        resolved--;
    uint32_t path = resolved ? frames[resolved - 1].path : TC_EMPTY_PATH;
    for (size_t i = resolved; i < scan->stack.count; i++)
        path = frames[i].path =
            tc_path_child(&scan->trace->paths, &scan->path_cache, path, frames[i].region);
    return path;
}

static void reject(tc_scan *scan, tc_operation *operation, tc_oddity_kind kind, tc_fate fate) {
    tc_oddities_add(&scan->ledger->oddities, kind, &operation->event);
    operation->fate = (uint8_t)fate;
}

const tc_comm *tc_scan_comm(tc_scan *scan, tc_operation *operation, uint32_t id, bool is_window,
                            const tc_group **peers) {
    const tc_definitions *definitions = scan->definitions;
    const uint32_t index =
        tc_ids_get(is_window ? &definitions->window_ids : &definitions->comm_ids, id);
    if (index >= TC_FOREIGN) {
        operation->event.reference = id;
        if (index == TC_FOREIGN || definitions->guessed)
            operation->fate = TC_NO_MESSAGE;
        else
            reject(scan, operation, is_window ? TC_UNDEFINED_WINDOW : TC_UNDEFINED_COMM,
                   TC_UNCHECKED_COMM);
        return NULL;
    }
    operation->event.comm = index;
    const tc_comm *comm = &definitions->comms.items[index];
    if (tc_group_rank(comm->group, scan->process) != TC_NONE) {
        *peers = comm->other_group ? comm->other_group : comm->group;
        return comm;
    }
    *peers = comm->group;
    if (comm->other_group && tc_group_rank(comm->other_group, scan->process) != TC_NONE)
        return comm;
    reject(scan, operation, TC_NOT_A_MEMBER, TC_UNCHECKED_RANK);
    return NULL;
}

bool tc_scan_peer(tc_scan *scan, tc_operation *operation, const tc_group *peers) {
    const uint32_t rank = operation->event.peer;
    const tc_group *indexed = peers->peers;
    uint32_t process = TC_NONE;
    if (rank < indexed->size) process = indexed->is_self ? scan->process : indexed->members[rank];
    if (process == TC_NONE || (indexed != peers && tc_group_rank(peers, process) == TC_NONE)) {
        reject(scan, operation, TC_PEER_OUT_OF_RANGE, TC_UNCHECKED_RANK);
        return false;
    }
    operation->event.peer = process;
    return true;
}
