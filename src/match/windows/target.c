#include "match/windows/target.h"

#include "match/windows/attachments.h"
#include "match/windows/conflicts.h"

typedef struct {
    const tc_remark *created; /* NULL if it is not known, or was not valid. */
    uint64_t bytes, unit;     /* A dynamic window has UINT64_MAX and 1. */
    uint32_t fences, posts;
} window_facts;

typedef struct {
    const tc_target *target;
    tc_window_faults *faults;
    TC_ARRAY(window_facts) windows;
    tc_map window_numbers;
    tc_map post_counts; /* By origin and window. */
    tc_map posts;       /* Which post answers an origin's n-th start, by origin, n and window. */
    tc_map no_puts;     /* Places in `calls`, by kind and number of the epoch, and window. */
    tc_attachments attachments;
} checker;

static uint64_t pair_key(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

static window_facts *window_at(checker *c, uint32_t window) {
    const uint32_t number = tc_map_number(&c->window_numbers, window, 0);
    if (number == c->windows.count) TC_PUSH(c->windows, (window_facts){0});
    return &c->windows.items[number];
}

static void note_exposure(checker *c, const tc_window_call *call) {
    const tc_definitions *definitions = &c->target->trace->definitions;
    const uint32_t id = call->remark->event.comm;
    window_facts *window = window_at(c, id);
    const bool is_post = call->action == TC_POSTS;
    const uint32_t epoch = is_post ? ++window->posts : ++window->fences;
    if (tc_call_asserts(definitions, call->remark, "MPI_MODE_NOPUT"))
        tc_map_at(&c->no_puts, pair_key(is_post ? TC_BY_POST : TC_BY_FENCE, epoch), id,
                  (uint32_t)(call - c->target->calls->items));
    const tc_group *origins = is_post ? tc_group_of_call(definitions, call->remark) : NULL;
    for (uint32_t i = 0; origins && i < origins->size; i++) {
        const uint32_t origin = origins->members[i];
        tc_map_at(&c->posts, pair_key(origin, ++*tc_map_at(&c->post_counts, origin, id, 0)), id,
                  epoch);
    }
}

static void note_own_calls(checker *c, uint64_t until) {
    const tc_window_calls *calls = c->target->calls;
    for (const tc_window_call *call = calls->items; call < calls->items + calls->count; call++) {
        const tc_remark *remark = call->remark;
        if (call->action == TC_CREATES && !remark->call_is_invalid)
            *window_at(c, remark->event.comm) = (window_facts){
                .created = remark,
                .bytes = tc_value_of(remark->values, TC_MPI_WINDOW_BYTES, UINT64_MAX),
                .unit = tc_value_of(remark->values, TC_MPI_DISPLACEMENT_UNIT, 1)};
        if ((call->action == TC_FENCES || call->action == TC_POSTS) && remark->event.time < until)
            note_exposure(c, call);
    }
    c->attachments = tc_list_attachments(calls);
}

/* The access's start, if it is on the target's clock. Otherwise no detaching is known to be
 * earlier. */
static uint64_t time_at_target(const tc_target *target, const tc_access *access) {
    const tc_definitions *definitions = &target->trace->definitions;
    const tc_process *processes = definitions->processes.items;
    const bool shares_clock = definitions->recorder->records_everything &&
                              processes[access->origin].node == processes[target->process].node;
    return shares_clock || access->origin == target->process ? access->event.entered : 0;
}

/* Gives the access its bounds, and returns whether it lies in its window. */
static bool place(checker *c, const window_facts *window, tc_placed_access *placed) {
    const tc_target *target = c->target;
    const tc_access *access = placed->access;
    int64_t offset;
    const bool has_bounds = !__builtin_mul_overflow(access->displacement, window->unit, &offset) &&
                            tc_bounds_of(placed->layout, offset, access->count, &placed->bounds);
    const bool is_dynamic = window->bytes == UINT64_MAX;
    const tc_remark *detached = NULL;
    if (has_bounds && !is_dynamic && placed->bounds.begin >= 0 &&
        (uint64_t)placed->bounds.end <= window->bytes)
        return true;
    if (has_bounds && is_dynamic &&
        (!tc_would_show(&target->trace->definitions, TC_MPI_WINDOW_ATTACH) ||
         tc_recorded_until(target->trace, target->process) != TC_FOREVER ||
         tc_is_attached(&c->attachments, placed, time_at_target(target, access), &detached)))
        return true;
    tc_window_fault fault = {.kind = detached     ? TC_DETACHED
                                     : is_dynamic ? TC_NOT_ATTACHED
                                                  : TC_PAST_WINDOW,
                             .at = access->event,
                             .partner = (detached ? detached : window->created)->event,
                             .bytes = has_bounds ? placed->bounds : (tc_byte_range){0},
                             .unit = window->unit};
    if (!is_dynamic) fault.partner.bytes = window->bytes;
    tc_add_window_fault(c->faults, fault);
    return false;
}

static void check_exposure(checker *c, tc_access *access) {
    const uint32_t window = access->event.comm;
    const uint32_t post =
        access->synchronization == TC_BY_START
            ? tc_map_get(&c->posts, pair_key(access->origin, access->epoch), window)
            : TC_NONE;
    if (post != TC_NONE) {
        access->synchronization = TC_BY_POST;
        access->epoch = post;
    }
    const uint32_t no_put =
        tc_map_get(&c->no_puts, pair_key(access->synchronization, access->epoch), window);
    if (no_put != TC_NONE && (access->mode == TC_WRITES || access->mode == TC_WRITES_ATOMICALLY))
        tc_add_window_fault(
            c->faults, (tc_window_fault){.kind = TC_FALSE_NO_PUT,
                                         .at = access->event,
                                         .partner = c->target->calls->items[no_put].remark->event});
}

/* A put may leave the end of its target buffer alone. Returns whether the bytes that it does touch
 * are known. */
static bool trim(tc_placed_access *placed) {
    const tc_access *access = placed->access;
    uint64_t room;
    if (!placed->layout->run_count ||
        __builtin_mul_overflow(access->count, placed->layout->size, &room))
        return false;
    if (access->mode == TC_READS_ATOMICALLY || access->event.bytes >= room) return true;
    placed->bounds.end = placed->bounds.begin + (int64_t)access->event.bytes;
    return access->event.bytes && tc_is_contiguous(placed->layout, access->count);
}

void tc_check_target(const tc_target *target, tc_window_faults *faults) {
    checker c = {.target = target, .faults = faults};
    note_own_calls(&c, tc_recorded_until(target->trace, target->process));
    tc_placed_access *placed = TC_NEW(tc_placed_access, target->access_count);
    size_t count = 0;
    for (tc_access *at = target->accesses; at < target->accesses + target->access_count; at++) {
        const window_facts *window = window_at(&c, at->event.comm);
        placed[count] = (tc_placed_access){
            .access = at, .layout = at->context == TC_NONE ? NULL : target->layouts[at->context]};
        if (!at->count || !window->created || !placed[count].layout ||
            !place(&c, window, &placed[count]))
            continue;
        check_exposure(&c, at);
        count += at->synchronization != TC_IN_NO_EPOCH && trim(&placed[count]);
    }
    tc_find_conflicts(placed, count, faults);
    tc_free(placed);
    TC_RELEASE(c.windows);
    TC_RELEASE(c.attachments);
    tc_map_free(&c.window_numbers);
    tc_map_free(&c.post_counts);
    tc_map_free(&c.posts);
    tc_map_free(&c.no_puts);
}
