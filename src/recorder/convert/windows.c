/* Windows, one-sided transfers and their synchronization. */
#include "recorder/convert/process.h"

enum { NEXT, PREVIOUS };
#define SYNC_LEVEL (OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY)

void tc_make_window(tc_process_state *p, const tc_logged_call *call, tc_entity *window) {
    const tc_local_comm *comm = tc_comm_in(call, 'c');
    window->links[NEXT] = window->links[PREVIOUS] = window;
    if (!comm) return;
    window->comm = tc_arena_copy(p->arena, comm, 1, sizeof *comm);
    window->comm->parent = comm;
    window->comm->name = 0;
    window->comm->key =
        tc_mix(comm->key) + (*tc_map_at(&p->occurrences, comm->key, TC_WINDOW, 0))++;
    window->comm->index = (uint32_t)p->result->windows.count;
    TC_PUSH(p->result->windows, window->comm);
    if (call->call->variant != TC_DYNAMIC) {
        tc_with(p, TC_WITH_WINDOW_BYTES, (uint64_t)TC_MAX(tc_argument(call, 'z'), 0));
        tc_with(p, TC_WITH_DISPLACEMENT_UNIT, (uint64_t)TC_MAX(tc_argument(call, 'J'), 0));
    }
    TC_WRITE(p, RmaWinCreate, window->comm->index);
}

static void unlink_transfer(tc_process_state *p, tc_entity *transfer) {
    transfer->links[PREVIOUS]->links[NEXT] = transfer->links[NEXT];
    transfer->links[NEXT]->links[PREVIOUS] = transfer->links[PREVIOUS];
    transfer->window = NULL;
    tc_close_buffers(p, transfer);
}

void tc_end_transfer(tc_process_state *p, tc_entity *transfer) {
    TC_WRITE(p, RmaOpCompleteNonBlocking, transfer->comm->index, (uint64_t)transfer->id);
    unlink_transfer(p, transfer);
}

/* One that has a request stays until that is completed. */
static void end_transfers(tc_process_state *p, tc_entity *window, uint32_t target,
                          bool are_complete) {
    for (tc_entity *next, *transfer = window->links[NEXT]; transfer != window; transfer = next) {
        next = transfer->links[NEXT];
        if (target != OTF2_UNDEFINED_UINT32 && transfer->send.peer != target) continue;
        if (are_complete)
            tc_end_transfer(p, transfer);
        else
            unlink_transfer(p, transfer);
        if (!transfer->name) tc_remove_entity(p, transfer);
    }
}

static void begin_collective(tc_process_state *p, const tc_logged_call *call) {
    OTF2_EvtWriter_RmaCollectiveBegin(p->thread->writer, NULL, tc_stamp(p, call->entered));
}

static void end_collective(tc_process_state *p, const tc_logged_call *call, uint32_t window,
                           OTF2_CollectiveOp operation) {
    if (call->has_returned) {
        TC_WRITE(p, RmaCollectiveEnd, operation, SYNC_LEVEL, window, OTF2_COLLECTIVE_ROOT_NONE, 0,
                 0);
        return;
    }
    tc_with(p, TC_WITH_WINDOW, window);
    tc_with(p, TC_WITH_OPERATION, operation);
    tc_with(p, TC_WITH_ROOT, OTF2_COLLECTIVE_ROOT_NONE);
    tc_write_event(p, TC_EVENT_OPEN_COLLECTIVE, 0);
}

void tc_free_window(tc_process_state *p, const tc_logged_call *call, tc_entity *window) {
    if (!window->comm) return;
    end_transfers(p, window, OTF2_UNDEFINED_UINT32, false);
    begin_collective(p, call);
    if (call->has_returned) TC_WRITE(p, RmaWinDestroy, window->comm->index);
    end_collective(p, call, window->comm->index, OTF2_COLLECTIVE_OP_DESTROY_HANDLE);
}

/* Gives the bytes. A call with no counts moves one element of its one type. */
static uint64_t add_origin(const tc_logged_call *call, tc_entity *transfer, const char *roles,
                           bool is_written) {
    const bool is_single = !tc_takes(call, 'e');
    tc_datatype *type = is_single ? tc_type_in(call, 't') : tc_type_in(call, roles[2]);
    const int64_t count = is_single ? 1 : tc_argument(call, roles[1]);
    if (!type || count <= 0 || !(call->sides >> is_written & 1)) return 0;
    tc_use_buffer(transfer, tc_argument(call, roles[0]), count, type, is_written);
    return (uint64_t)tc_times(count, type->size);
}

void tc_convert_transfer(tc_process_state *p, tc_logged_call *call) {
    tc_entity *window = tc_handle(call, 'y');
    const int64_t target = tc_argument(call, 'p');
    const bool is_real = window && window->comm && target >= 0 && target < window->comm->peers;
    if (!is_real && !tc_takes(call, 'q')) return;
    tc_entity *transfer = tc_new_operation(p, call, TC_OTHER_WORK);
    if (tc_takes(call, 'q')) transfer->name = "one-sided";
    if (is_real) {
        const uint64_t sent = add_origin(call, transfer, "bnt", false), id = (uint64_t)transfer->id;
        const uint64_t received = add_origin(call, transfer, "BNT", true);
        const uint32_t index = window->comm->index;
        const tc_variant variant = call->call->variant;
        tc_with(p, TC_WITH_DISPLACEMENT, (uint64_t)tc_argument(call, 'z'));
        if (tc_takes(call, 'e') && tc_argument(call, 'e') != 1)
            tc_with(p, TC_WITH_TARGET_COUNT, (uint64_t)TC_MAX(tc_argument(call, 'e'), 0));
        if (variant == TC_PUT)
            TC_WRITE_AT(p, call->entered, RmaPut, index, (uint32_t)target, sent, id);
        else if (variant == TC_GET)
            TC_WRITE_AT(p, call->entered, RmaGet, index, (uint32_t)target, received, id);
        else
            TC_WRITE_AT(p, call->entered, RmaAtomic, index, (uint32_t)target,
                        variant == TC_ACCUMULATE ? OTF2_RMA_ATOMIC_TYPE_ACCUMULATE
                        : variant == TC_SWAP     ? OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP
                                                 : OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE,
                        sent, received, id);
    }
    if (is_real && transfer->kind) {
        transfer->comm = window->comm;
        transfer->send.peer = target;
        transfer->displacement = tc_argument(call, 'z');
        transfer->window = transfer->links[NEXT] = window;
        transfer->links[PREVIOUS] = window->links[PREVIOUS];
        window->links[PREVIOUS] = transfer->links[PREVIOUS]->links[NEXT] = transfer;
    }
    tc_post(p, call, transfer);
}

static void write_group_sync(tc_process_state *p, const tc_logged_call *call, tc_entity *window) {
    const tc_variant variant = call->call->variant;
    const tc_rank_group **group = &window->epochs[variant == TC_ACCESS || variant == TC_END_ACCESS];
    const bool begins = variant == TC_EXPOSE || variant == TC_ACCESS;
    tc_values fact = {0};
    if (call->call->flags & TC_IS_POLL && !tc_first_fact(call, TC_FACT_DONE, 0, &fact)) return;
    if (begins && tc_first_fact(call, TC_FACT_MEMBERS, 2, &fact))
        *group = tc_catalog_group(p->catalog, fact.items + 2, fact.count - 2);
    if (!*group) *group = tc_catalog_group(p->catalog, call->arguments, 0);
    TC_WRITE(p, RmaGroupSync, begins ? OTF2_RMA_SYNC_LEVEL_NONE : SYNC_LEVEL, window->comm->index,
             (*group)->id);
    if (!begins) *group = NULL;
}

void tc_convert_synchronization(tc_process_state *p, tc_logged_call *call) {
    tc_entity *window = tc_handle(call, 'y');
    const int64_t rank = tc_argument(call, 'p');
    if (!window || !window->comm || rank < 0 || rank >= window->comm->peers) return;
    const uint32_t index = window->comm->index,
                   target = tc_takes(call, 'p') ? (uint32_t)rank : OTF2_UNDEFINED_UINT32;
    const tc_variant variant = call->call->variant;
    if (variant == TC_FENCE) begin_collective(p, call);
    tc_write_modifications(p, call);
    if (call->has_returned && (variant == TC_FENCE || variant == TC_UNLOCK || variant == TC_FLUSH ||
                               variant == TC_END_ACCESS))
        end_transfers(p, window, target, true);
    if (variant == TC_FENCE)
        end_collective(p, call, index, OTF2_COLLECTIVE_OP_BARRIER);
    else if (variant == TC_LOCK)
        TC_WRITE(p, RmaRequestLock, index, target, 0,
                 tc_argument(call, 'L') == TC_LOCK_EXCLUSIVE ? OTF2_LOCK_EXCLUSIVE
                                                             : OTF2_LOCK_SHARED);
    else if (variant == TC_UNLOCK)
        TC_WRITE(p, RmaReleaseLock, index, target, 0);
    else if (variant == TC_FLUSH || variant == TC_SYNC)
        TC_WRITE(p, RmaSync, index, target, OTF2_RMA_SYNC_TYPE_MEMORY);
    else
        write_group_sync(p, call, window);
}

void tc_convert_attach(tc_process_state *p, tc_logged_call *call) {
    const tc_local_comm *window = tc_comm_in(call, 'y');
    if (!window || !call->has_returned) return;
    tc_with(p, TC_WITH_WINDOW, window->index);
    if (tc_takes(call, 'z')) tc_with(p, TC_WITH_WINDOW_BYTES, (uint64_t)tc_argument(call, 'z'));
    tc_write_event(p, tc_takes(call, 'z') ? TC_EVENT_WINDOW_ATTACH : TC_EVENT_WINDOW_DETACH,
                   (uint64_t)tc_argument(call, 'B'));
}
