#include "replay/stuck/windows.h"

#include <string.h>

static bool is_named(const tc_own_process *own, const tc_remark *remark, const char *name) {
    return strcmp(tc_name_of_call(own->trace, remark->event.path), name) == 0;
}

static bool is_transfer(const tc_remark *remark) {
    return remark->kind == TC_WINDOW_PUT || remark->kind == TC_WINDOW_GET ||
           remark->kind == TC_WINDOW_ATOMIC;
}

static bool takes_lock(const tc_own_process *own, const tc_remark *remark) {
    const tc_values properties = tc_context_at(own->definitions, remark->context)->properties;
    return remark->kind == TC_WINDOW_LOCK &&
           !strstr(tc_text_of(own->definitions, properties, TC_MPI_ASSERTIONS), "MPI_MODE_NOCHECK");
}

static const tc_group *group_of(const tc_own_process *own, const tc_remark *sync) {
    return sync->value < own->definitions->groups.count
               ? &own->definitions->groups.items[sync->value]
               : NULL;
}

static void add_epoch_need(const tc_own_process *own, const tc_remark *sync, tc_need need) {
    const tc_group *group = group_of(own, sync);
    const bool is_target = is_named(own, sync, "MPI_Win_wait");
    if (!group || !(is_target || is_named(own, sync, "MPI_Win_start") ||
                    is_named(own, sync, "MPI_Win_complete")))
        return;
    need.kind = is_target ? TC_NEEDS_COMPLETE : TC_NEEDS_POST;
    need.has_peers = true;
    for (uint32_t i = 0; i < group->size; i++) {
        if (group->members[i] >= own->trace->processes.count) continue;
        TC_PUSH(own->snapshot->peers, group->members[i]);
        need.peer_count++;
    }
    TC_PUSH(own->snapshot->needs, need);
}

/* MPI may put off taking a lock until any later call of the epoch. */
static void add_lock_need(const tc_own_process *own, const tc_remark *blocked, tc_need need) {
    const uint32_t target = blocked->event.peer;
    for (const tc_remark *at = blocked + 1; at-- > own->activity->remarks.items;) {
        if (at->event.comm != blocked->event.comm) continue;
        if (at->event.peer != target && at->event.peer != TC_NONE && target != TC_NONE) continue;
        if (is_transfer(at)) need.bytes = tc_saturating_add(need.bytes, at->event.bytes);
        if (at->kind == TC_WINDOW_UNLOCK && at != blocked) return;
        if (at->kind != TC_WINDOW_LOCK) continue;
        need.kind = TC_NEEDS_UNLOCK;
        need.is_exclusive = at->value;
        if (target == TC_NONE) need.event.peer = at->event.peer;
        if (takes_lock(own, at)) TC_PUSH(own->snapshot->needs, need);
        return;
    }
}

void tc_add_window_need(const tc_own_process *own, const tc_event *call) {
    const tc_remarks *remarks = &own->activity->remarks;
    for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++) {
        if (!tc_lies_in(at, call) || at->event.comm == TC_NONE) continue;
        const tc_need need = {.event = at->event};
        if (at->kind == TC_WINDOW_GROUP_SYNC) add_epoch_need(own, at, need);
        if (at->kind == TC_WINDOW_LOCK || at->kind == TC_WINDOW_UNLOCK || is_transfer(at) ||
            (at->kind == TC_WINDOW_SYNC && !is_named(own, at, "MPI_Win_sync")))
            add_lock_need(own, at, need);
    }
}

static uint32_t *count_of(const tc_own_process *own, tc_map *known, uint32_t window, uint32_t peer,
                          tc_progress_kind kind) {
    tc_snapshot *snapshot = own->snapshot;
    const uint32_t index =
        *tc_map_at(known, (uint64_t)window << 32 | peer, kind, (uint32_t)snapshot->progress.count);
    if (index == snapshot->progress.count)
        TC_PUSH(snapshot->progress, (tc_progress_made){window, own->process, peer, 0, kind});
    return &snapshot->progress.items[index].count;
}

static void count_epoch(const tc_own_process *own, tc_map *known, const tc_remark *sync,
                        bool has_returned) {
    const tc_group *group = group_of(own, sync);
    tc_progress_kind kind = TC_POSTS;
    if (is_named(own, sync, "MPI_Win_start"))
        kind = TC_STARTS;
    else if (is_named(own, sync, "MPI_Win_complete") && has_returned)
        kind = TC_COMPLETES;
    else if (!is_named(own, sync, "MPI_Win_post"))
        return;
    for (uint32_t i = 0; group && i < group->size; i++)
        ++*count_of(own, known, sync->event.comm, group->members[i], kind);
}

static void drop_lock(const tc_own_process *own, tc_map *known, uint32_t window, uint32_t target) {
    *count_of(own, known, window, target, TC_SHARED_LOCKS) = 0;
    *count_of(own, known, window, target, TC_EXCLUSIVE_LOCKS) = 0;
}

void tc_add_window_progress(const tc_own_process *own, const uint64_t *is_wanted) {
    const tc_remarks *remarks = &own->activity->remarks;
    tc_map known = {0};
    for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++) {
        const uint32_t window = at->event.comm, target = at->event.peer;
        if (window == TC_NONE || !is_wanted[window]) continue;
        const uint64_t open_call = own->trace->locations.items[at->event.location].open_call;
        const bool has_returned = !open_call || at->event.number < open_call;
        if (at->kind == TC_WINDOW_GROUP_SYNC) count_epoch(own, &known, at, has_returned);
        if (has_returned && takes_lock(own, at))
            *count_of(own, &known, window, target,
                      at->value ? TC_EXCLUSIVE_LOCKS : TC_SHARED_LOCKS) = 1;
        /* One that is blocked within its epoch may still be waiting for the lock itself. */
        if (at->kind == TC_WINDOW_UNLOCK ||
            (!has_returned && (is_transfer(at) || at->kind == TC_WINDOW_SYNC))) {
            drop_lock(own, &known, window, target);
            drop_lock(own, &known, window, TC_NONE);
        }
    }
    tc_map_free(&known);
}
