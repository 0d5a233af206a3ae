#include "reader/events/call_stack.h"

enum { CACHE_SIZE = 4096 };

struct tc_path_finder {
    const tc_definitions *definitions;
    tc_paths *paths;
    uint32_t *context_paths;
    tc_map special_calls;
    struct {
        uint32_t parent, region, path;
    } recent[CACHE_SIZE];
};

tc_path_finder *tc_path_finder_new(const tc_definitions *definitions, tc_paths *paths) {
    tc_path_finder *finder = TC_NEW(tc_path_finder, 1);
    finder->definitions = definitions;
    finder->paths = paths;
    finder->context_paths = TC_NEW(uint32_t, definitions->contexts.count);
    return finder;
}

void tc_path_finder_free(tc_path_finder *finder) {
    tc_free(finder->context_paths);
    tc_map_free(&finder->special_calls);
    tc_free(finder);
}

const tc_map *tc_special_calls(const tc_path_finder *finder) {
    return &finder->special_calls;
}

static uint32_t intern(tc_path_finder *finder, uint32_t parent, uint32_t region, uint32_t source) {
    const uint32_t path = tc_paths_intern(finder->paths, parent, region, source);
    const uint32_t traits =
        region == TC_NONE ? 0 : finder->definitions->regions.items[region].traits;
    if (traits & (TC_CALL_STARTS_PERSISTENT | TC_CALL_STARTS_DUPLICATE))
        tc_map_at(&finder->special_calls, path, 0, traits);
    return path;
}

static uint32_t child_path(tc_path_finder *finder, uint32_t parent, uint32_t region) {
    const uint32_t at = (parent * 61 + region) % CACHE_SIZE;
    if (finder->recent[at].parent != parent || finder->recent[at].region != region ||
        finder->recent[at].path == TC_EMPTY_PATH) {
        finder->recent[at].parent = parent;
        finder->recent[at].region = region;
        finder->recent[at].path = intern(finder, parent, region, TC_NONE);
    }
    return finder->recent[at].path;
}

uint32_t tc_path_of_context(tc_path_finder *finder, uint32_t context) {
    const tc_context *contexts = finder->definitions->contexts.items;
    uint32_t *known = finder->context_paths;
    if (known[context]) return known[context];
    tc_indices chain = {0};
    uint32_t at = context;
    for (; at != TC_NONE && !known[at]; at = contexts[at].parent)
        TC_PUSH(chain, at);
    uint32_t path = at == TC_NONE ? TC_EMPTY_PATH : known[at];
    while (chain.count) {
        at = chain.items[--chain.count];
        path = known[at] = intern(finder, path, contexts[at].region, contexts[at].source);
    }
    TC_RELEASE(chain);
    return path;
}

uint32_t tc_find_path(tc_call_stack *stack) {
    if (stack->sampled_context != TC_NONE)
        return tc_path_of_context(stack->finder, stack->sampled_context);
    tc_frame *frames = stack->frames.items;
    size_t resolved = stack->frames.count;
    while (resolved && frames[resolved - 1].path == TC_NONE)
        resolved--;
    uint32_t path = resolved ? frames[resolved - 1].path : TC_EMPTY_PATH;
    for (size_t i = resolved; i < stack->frames.count; i++)
        path = frames[i].path = child_path(stack->finder, path, frames[i].region);
    return path;
}

void tc_deepen_stack(tc_call_stack *stack) {
    if (stack->frames.count >= TC_DEPTH_LIMIT)
        tc_abandon("calls nest more than %d deep, which is tracecheck's limit. Filter the "
                   "recursive functions out when recording",
                   TC_DEPTH_LIMIT);
    TC_RESERVE(stack->frames, stack->frames.count + 1);
    stack->frames.capacity = TC_MIN(stack->frames.capacity, TC_DEPTH_LIMIT);
}

void tc_call_stack_reset(tc_call_stack *stack, tc_path_finder *finder) {
    stack->frames.count = stack->outer_calls.count = 0;
    stack->call = (tc_open_call){.depth = SIZE_MAX};
    stack->sampled_context = TC_NONE;
    stack->mpi_ticks = 0;
    stack->finder = finder;
}

void tc_call_stack_free(tc_call_stack *stack) {
    TC_RELEASE(stack->frames);
    TC_RELEASE(stack->outer_calls);
}
