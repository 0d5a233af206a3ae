/* The one walk over the dependencies of a collective instance. */
#ifndef TC_REPLAY_INSTANCES_H
#define TC_REPLAY_INSTANCES_H

#include "replay/waits.h"

/* The members in [begin, end) may depend on those in [giver_begin, giver_end). An intercommunicator
 * has a side for each group. */
typedef struct {
    uint32_t number;
    uint32_t begin, end, giver_begin, giver_end;
    bool is_prefix; /* Members then go by rank, and each depends on those before it. */
} tc_side;

static inline uint32_t tc_side_count(const tc_block *block) {
    return block->is_inter ? 2 : 1;
}

static inline tc_side tc_side_of(const tc_block *block, uint32_t number) {
    const uint32_t split = block->first_group_size, all = block->member_count;
    if (!block->is_inter) return (tc_side){number, 0, all, 0, all, false};
    return number ? (tc_side){number, split, all, 0, split, false}
                  : (tc_side){number, 0, split, split, all, false};
}

typedef struct {
    uint32_t index; /* In the block's members. */
    uint32_t process;
    tc_record call;
} tc_member;

/* Within a side, a member that must wait depends on every giver that has entered so far. */
typedef struct {
    void (*begin_side)(void *context, tc_side side);
    void (*enter)(void *context, tc_member member, bool gives);
    void (*leave)(void *context, tc_member member, unsigned waits);
} tc_instance_visitor;

static TC_INLINE tc_member tc_member_at(const tc_block *block, uint32_t k, tc_side side,
                                        uint32_t place) {
    const uint32_t index = side.is_prefix && block->by_rank ? block->by_rank[place] : place;
    return (tc_member){index, block->members[index].from, tc_call_of(block, index, k)};
}

/* Every member enters and leaves instance k once. Give the visitor as a constant, to be inlined. */
static TC_INLINE void tc_walk_instance(const tc_replay *replay, const tc_block *block, uint32_t k,
                                       tc_instance_visitor visitor, void *context) {
    const tc_pattern pattern = tc_pattern_of(block, k);
    for (uint32_t number = 0; number < tc_side_count(block); number++) {
        tc_side side = tc_side_of(block, number);
        side.is_prefix = pattern == TC_PREFIX && !block->is_inter;
        visitor.begin_side(context, side);
        for (uint32_t place = side.begin, giver = side.giver_begin; place <= side.end; place++) {
            for (; giver < (side.is_prefix ? place : side.giver_end); giver++) {
                const tc_member member = tc_member_at(block, k, side, giver);
                tc_prefetch_after(member.call);
                visitor.enter(context, member,
                              tc_member_gives(pattern, member.process, member.call));
            }
            if (place == side.end) break;
            const tc_member member = tc_member_at(block, k, side, place);
            visitor.leave(context, member,
                          tc_member_waits(replay, pattern, member.process, member.call));
        }
    }
}

#endif
