/* Where a location is in the program: its stack of functions, and the MPI call that it is in. */
#ifndef TC_READER_EVENTS_CALL_STACK_H
#define TC_READER_EVENTS_CALL_STACK_H

#include "model/calls.h"
#include "model/paths.h"
#include "reader/definitions/definitions.h"

enum { TC_DEPTH_LIMIT = 1000000 };

/* Turns stacks into call paths. One per reading thread, since its cache spares it a lock. */
typedef struct tc_path_finder tc_path_finder;

tc_path_finder *tc_path_finder_new(const tc_definitions *definitions, tc_paths *paths);
void tc_path_finder_free(tc_path_finder *finder);
uint32_t tc_path_of_context(tc_path_finder *finder, uint32_t context);

/* The traits, by path, of the calls it has met that start a persistent request or a duplicate. The
 * table of paths cannot tell while other threads add to it. */
const tc_map *tc_special_calls(const tc_path_finder *finder);

typedef struct {
    uint32_t id; /* As the location writes it. TC_NONE for a calling context. */
    uint32_t region;
    uint32_t path; /* TC_NONE until a record needs it. */
} tc_frame;

/* An MPI call that has not returned. Outside of any, the traits are 0 and the depth is none. */
typedef struct {
    uint64_t entered, event;
    size_t depth;
    uint32_t traits, path;
    bool has_record, has_unknown_record;
} tc_open_call;

typedef struct {
    TC_ARRAY(tc_frame) frames;
    tc_open_call call; /* After the call has returned, `entered`, `event` and `path` remain. */
    TC_ARRAY(tc_open_call)
    outer_calls;              /* A callback of the program may call MPI from within MPI. */
    uint32_t sampled_context; /* Stands in for the frames, unless it is TC_NONE. */
    uint64_t mpi_ticks;
    tc_path_finder *finder;
} tc_call_stack;

/* `*stack` is {0}, or was used before. */
void tc_call_stack_reset(tc_call_stack *stack, tc_path_finder *finder);
void tc_call_stack_free(tc_call_stack *stack);

TC_OUT_OF_LINE uint32_t tc_find_path(tc_call_stack *stack);
TC_OUT_OF_LINE void tc_deepen_stack(tc_call_stack *stack);

static TC_INLINE uint32_t tc_current_path(tc_call_stack *stack) {
    return TC_USUALLY(stack->call.depth == stack->frames.count) ? stack->call.path
                                                                : tc_find_path(stack);
}

static TC_INLINE void tc_push_frame(tc_call_stack *stack, tc_frame frame) {
    if (!TC_USUALLY(stack->frames.count < stack->frames.capacity)) tc_deepen_stack(stack);
    stack->frames.items[stack->frames.count++] = frame;
}

/* The frame on top, whose path is this, is an MPI call. */
static TC_INLINE void tc_set_call(tc_call_stack *stack, uint32_t traits, uint32_t path,
                                  uint64_t time, uint64_t event) {
    stack->call = (tc_open_call){time, event, stack->frames.count, traits, path, false, false};
}

static inline void tc_enter_call(tc_call_stack *stack, uint32_t traits, uint64_t time,
                                 uint64_t event) {
    if (stack->call.traits) TC_PUSH(stack->outer_calls, stack->call);
    tc_set_call(stack, traits, TC_LAST(stack->frames).path, time, event);
}

static TC_INLINE void tc_leave_outermost_call(tc_call_stack *stack, uint64_t time) {
    tc_open_call *call = &stack->call;
    if (time > call->entered) stack->mpi_ticks += time - call->entered;
    call->traits = 0;
    call->depth = SIZE_MAX;
}

static inline void tc_leave_call(tc_call_stack *stack, uint64_t time) {
    if (!stack->outer_calls.count) {
        tc_leave_outermost_call(stack, time);
        return;
    }
    TC_LAST(stack->outer_calls).has_record |= stack->call.has_record;
    stack->call = stack->outer_calls.items[--stack->outer_calls.count];
}

#endif
