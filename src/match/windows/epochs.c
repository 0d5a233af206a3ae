#include "match/windows/epochs.h"

#include <string.h>

/* An epoch is known by the call that began it. After one that was begun twice, `depth` keeps its
 * second end from being a fault as well. */
typedef struct {
    const tc_remark *begun;
    uint32_t depth;
} epoch;

typedef struct {
    epoch lock;
    const tc_remark *start; /* The last MPI_Win_start that named it. */
    uint32_t starts, flushed;
} target_state;

typedef struct {
    epoch lock_all, start, post;
    const tc_remark *last_lock; /* While `locks` is not 0. */
    const tc_remark *fence, *last_end;
    const tc_remark *unfenced; /* A transfer that only the next fence can complete. */
    uint32_t locks, fences, flushed;
    bool fence_begins_epoch, start_has_transfers;
    bool has_stray; /* A transfer lacked an epoch, so the call that ends it will too. */
} window_state;

typedef struct {
    const tc_trace *trace;
    uint32_t process, now; /* `now` counts the calls. */
    tc_access *accesses;
    uint32_t access_count;
    tc_window_faults *faults;
    TC_ARRAY(window_state) windows;
    TC_ARRAY(target_state) targets;
    tc_map window_numbers, target_numbers;
    tc_map open_reads; /* Places in `accesses`, by matching id and window. */
} follower;

static window_state *window_of(follower *f, const tc_remark *call) {
    const uint32_t number = tc_map_number(&f->window_numbers, call->event.comm, 0);
    if (number == f->windows.count) TC_PUSH(f->windows, (window_state){0});
    return &f->windows.items[number];
}

/* Valid until the next lookup. */
static target_state *target_of(follower *f, const tc_remark *call, uint32_t target) {
    const uint32_t number = tc_map_number(&f->target_numbers, target, call->event.comm);
    if (number == f->targets.count) TC_PUSH(f->targets, (target_state){0});
    return &f->targets.items[number];
}

static void blame(follower *f, tc_window_fault_kind kind, const tc_remark *call,
                  const tc_remark *partner) {
    tc_add_window_fault(f->faults,
                        (tc_window_fault){.kind = kind,
                                          .at = call->event,
                                          .partner = partner ? partner->event : (tc_event){0}});
}

static const tc_remark *open_since(epoch e) {
    return e.depth ? e.begun : NULL;
}

static const tc_remark *any_lock(const window_state *window) {
    return window->locks ? window->last_lock : open_since(window->lock_all);
}

static const tc_remark *either(const tc_remark *first, const tc_remark *second) {
    return first ? first : second;
}

/* `in_the_way` is what must have ended by now, if it has not. */
static void begin(follower *f, epoch *e, const tc_remark *call, const tc_remark *in_the_way) {
    window_state *window = window_of(f, call);
    in_the_way = either(open_since(*e), either(in_the_way, window->unfenced));
    if (in_the_way) blame(f, TC_EPOCHS_OVERLAP, call, in_the_way);
    window->unfenced = NULL;
    *e = (epoch){call, e->depth + 1};
}

static bool end(follower *f, epoch *e, const tc_remark *call) {
    window_state *window = window_of(f, call);
    const bool was_open = e->depth;
    if (!was_open && !window->has_stray) blame(f, TC_EPOCH_NOT_BEGUN, call, window->last_end);
    e->depth -= was_open;
    window->last_end = call;
    window->unfenced = NULL;
    window->has_stray = false;
    return was_open;
}

static void lock(follower *f, window_state *window, const tc_remark *call) {
    const tc_remark *start = open_since(window->start);
    if (call->event.peer == TC_NONE) {
        begin(f, &window->lock_all, call, either(any_lock(window), start));
        window->flushed = f->now;
        return;
    }
    target_state *target = target_of(f, call, call->event.peer);
    begin(f, &target->lock, call, either(open_since(window->lock_all), start));
    target->flushed = f->now;
    window->locks++;
    window->last_lock = call;
}

static void unlock(follower *f, window_state *window, const tc_remark *call) {
    if (call->event.peer == TC_NONE)
        end(f, &window->lock_all, call);
    else
        window->locks -= end(f, &target_of(f, call, call->event.peer)->lock, call);
}

static void flush(follower *f, window_state *window, const tc_remark *call, bool is_local) {
    target_state *target =
        call->event.peer == TC_NONE ? NULL : target_of(f, call, call->event.peer);
    const bool is_locked = window->lock_all.depth || (target ? target->lock.depth : window->locks);
    if (!is_locked && !window->has_stray) blame(f, TC_EPOCH_NOT_BEGUN, call, window->last_end);
    if (!is_local) *(target ? &target->flushed : &window->flushed) = f->now;
}

static void start(follower *f, window_state *window, const tc_remark *call) {
    begin(f, &window->start, call, any_lock(window));
    window->start_has_transfers = false;
    const tc_group *group = tc_group_of_call(&f->trace->definitions, call);
    for (uint32_t i = 0; group && i < group->size; i++) {
        target_state *target = target_of(f, call, group->members[i]);
        target->start = call;
        target->starts++;
    }
}

static void fence(follower *f, window_state *window, const tc_remark *call) {
    const tc_definitions *definitions = &f->trace->definitions;
    const tc_remark *open =
        either(any_lock(window), either(open_since(window->start), open_since(window->post)));
    if (open)
        blame(f, TC_EPOCHS_OVERLAP, call, open);
    else if (window->unfenced && tc_call_asserts(definitions, call, "MPI_MODE_NOPRECEDE"))
        blame(f, TC_FALSE_NO_PRECEDE, call, window->unfenced);
    window->fence = window->last_end = call;
    window->fences++;
    window->fence_begins_epoch = !tc_call_asserts(definitions, call, "MPI_MODE_NOSUCCEED");
    window->unfenced = NULL;
    window->has_stray = false;
}

/* A lock that is still held, and a transfer that is still open, are pending-rma's. */
static void close_window(follower *f, window_state *window, const tc_remark *freeing) {
    if (window->start.depth && !window->start_has_transfers)
        blame(f, TC_EPOCH_NOT_ENDED, window->start.begun, freeing);
    if (window->post.depth) blame(f, TC_EPOCH_NOT_ENDED, window->post.begun, freeing);
    *window = (window_state){0};
}

/* Gives the access its epoch, if it has one. */
static void find_epoch(follower *f, window_state *window, const tc_remark *call,
                       tc_access *access) {
    const target_state *target = target_of(f, call, call->event.peer);
    const tc_remark *started = open_since(window->start),
                    *other = either(started, any_lock(window));
    if (window->lock_all.depth || target->lock.depth) {
        access->synchronization = TC_BY_LOCK;
        access->epoch = TC_MAX(window->flushed, target->flushed);
        access->issued = f->now;
        return;
    }
    if (started && !tc_group_of_call(&f->trace->definitions, started)) return;
    if (started && target->start == started) {
        access->synchronization = TC_BY_START;
        access->epoch = target->starts;
        window->start_has_transfers = true;
    } else if (!other && window->fence_begins_epoch) {
        access->synchronization = TC_BY_FENCE;
        access->epoch = window->fences;
        window->unfenced = call;
    } else {
        const bool follows_fence = window->fence && window->last_end == window->fence;
        blame(f,
              other           ? TC_OTHER_TARGET
              : follows_fence ? TC_FALSE_NO_SUCCEED
                              : TC_NO_EPOCH,
              call, either(other, window->last_end));
        window->has_stray = true;
        return;
    }
    if (tc_transfer_has_request(f->trace, call))
        blame(f, TC_NOT_PASSIVE, call, either(started, window->fence));
}

static tc_access_mode mode_of(const tc_definitions *definitions, const tc_remark *call) {
    if (call->kind != TC_WINDOW_ATOMIC) return call->kind == TC_WINDOW_PUT ? TC_WRITES : TC_READS;
    const tc_values properties = tc_context_at(definitions, call->context)->properties;
    return strcmp(tc_text_of(definitions, properties, TC_MPI_OPERATOR), "MPI_NO_OP") == 0
               ? TC_READS_ATOMICALLY
               : TC_WRITES_ATOMICALLY;
}

static bool fetches(const tc_definitions *definitions, const tc_remark *call) {
    const tc_values properties = tc_context_at(definitions, call->context)->properties;
    return call->kind == TC_WINDOW_GET ||
           (call->kind == TC_WINDOW_ATOMIC &&
            *tc_text_of(definitions, properties, TC_MPI_RECEIVE_SIGNATURE));
}

static void transfer(follower *f, window_state *window, const tc_remark *remark, bool is_followed) {
    tc_access access = {.origin = f->process,
                        .context = remark->context,
                        .done = TC_NONE,
                        .mode = (uint8_t)mode_of(&f->trace->definitions, remark),
                        .displacement =
                            (int64_t)tc_value_of(remark->values, TC_MPI_DISPLACEMENT, INT64_MAX),
                        .count = tc_value_of(remark->values, TC_MPI_TARGET_COUNT, 1),
                        .event = remark->event};
    if (is_followed) find_epoch(f, window, remark, &access);
    if (remark->call_is_invalid || access.displacement == INT64_MAX) access.count = 0;
    /* What has brought data back has been to the target. A mere write needs a flush. */
    if (access.synchronization == TC_BY_LOCK && fetches(&f->trace->definitions, remark))
        *tc_map_at(&f->open_reads, remark->value, remark->event.comm, 0) = f->access_count;
    f->accesses[f->access_count++] = access;
}

static void end_transfer(follower *f, const tc_remark *call) {
    const uint32_t read = tc_map_take(&f->open_reads, call->value, call->event.comm);
    if (read != TC_NONE) f->accesses[read].done = f->now;
}

static void synchronize(follower *f, window_state *window, const tc_window_call *call) {
    const tc_remark *remark = call->remark;
    switch (call->action) {
    case TC_FENCES:
        fence(f, window, remark);
        break;
    case TC_LOCKS:
        lock(f, window, remark);
        break;
    case TC_UNLOCKS:
        unlock(f, window, remark);
        break;
    case TC_FLUSHES:
    case TC_FLUSHES_LOCALLY:
        flush(f, window, remark, call->action == TC_FLUSHES_LOCALLY);
        break;
    case TC_STARTS:
        start(f, window, remark);
        break;
    case TC_COMPLETES:
        end(f, &window->start, remark);
        break;
    case TC_POSTS:
        begin(f, &window->post, remark, NULL);
        break;
    case TC_WAITS:
        end(f, &window->post, remark);
        break;
    case TC_FREES:
        close_window(f, window, remark);
        break;
    default:
        break;
    }
}

void tc_follow_epochs(const tc_trace *trace, uint32_t process, const tc_window_calls *calls,
                      tc_access *accesses, tc_window_faults *faults) {
    follower f = {trace, process, .accesses = accesses, .faults = faults};
    const uint64_t until = tc_recorded_until(trace, process);
    for (const tc_window_call *call = calls->items; call < calls->items + calls->count; call++) {
        const bool is_followed = call->remark->event.time < until;
        f.now++;
        if (call->action == TC_ENDS_TRANSFER)
            end_transfer(&f, call->remark);
        else if (call->action == TC_TRANSFERS)
            transfer(&f, window_of(&f, call->remark), call->remark, is_followed);
        else if (is_followed)
            synchronize(&f, window_of(&f, call->remark), call);
    }
    if (until == TC_FOREVER && trace->activities[process - trace->own_first].has_finalize)
        for (size_t w = 0; w < f.windows.count; w++)
            close_window(&f, &f.windows.items[w], NULL);
    TC_RELEASE(f.windows);
    TC_RELEASE(f.targets);
    tc_map_free(&f.window_numbers);
    tc_map_free(&f.target_numbers);
    tc_map_free(&f.open_reads);
}
