#include "timing/instances.h"

#include "replay/instances.h"

/* {0} stands for nobody. */
typedef struct {
    uint64_t time;
    tc_record call;
} entry;

typedef struct {
    tc_instance_timer timer;
    const tc_trace *trace;
    bool is_certain, gathers_all, has_root, is_blocking;
    uint32_t meeting;
    entry last, last_giver, root;
    uint64_t worst;
} instance_times;

static TC_INLINE void begin_side(void *context, tc_side side) {
    instance_times *times = context;
    (void)side;
    times->last = times->last_giver = times->root = (entry){0};
}

static TC_INLINE void enter(void *context, tc_member member, bool gives) {
    instance_times *times = context;
    const entry own = {
        tc_common_time(times->timer.clocks, member.process, tc_posted_at(member.call)),
        member.call};
    if (own.time > times->last.time) times->last = own;
    if (gives && own.time > times->last_giver.time) times->last_giver = own;
    if (times->has_root && tc_peer_of(member.call) == member.process) times->root = own;
}

/* A member waits for those whose data it needs. MPI may hold it up for the root or the last member
 * too, and is taken to have done so if the call lasted until they came. */
static TC_INLINE entry awaited_by(const instance_times *times, unsigned waits, uint64_t left) {
    if (times->gathers_all || times->last.time <= left) return times->last;
    const entry needed = waits & TC_MUST_WAIT ? times->last_giver : (entry){0};
    return times->root.time <= left && times->root.time > needed.time ? times->root : needed;
}

/* Some recorders show MPI_Init and MPI_Finalize as collectives. */
static bool is_part_of_startup(const tc_trace *trace, tc_member member) {
    const tc_call_times *calls = &trace->processes.items[member.process].call_times;
    const uint64_t posted = tc_posted_at(member.call);
    return posted < calls->init_left ||
           (calls->finalize_entered && posted >= calls->finalize_entered);
}

static TC_INLINE void note_wait(const instance_times *times, tc_member member, unsigned waits,
                                uint64_t left) {
    const tc_instance_timer *timer = &times->timer;
    const uint64_t began =
        tc_common_time(timer->clocks, member.process, tc_wait_began_at(member.call));
    const entry awaited = awaited_by(times, waits, left);
    const uint64_t until = TC_MAX(TC_MIN(awaited.time, left), began);
    const bool is_summed = timer->blocking && times->is_blocking;
    const bool all_meet = !timer->blocking && times->meeting != TC_NO_MEETING &&
                          (waits & TC_MUST_WAIT || awaited.time <= left);
    if ((until == began && !all_meet) || is_part_of_startup(times->trace, member)) return;
    if (is_summed) {
        timer->blocking[member.index] += until - began;
        return;
    }
    if (!awaited.call.store || tc_step_of(member.call) == TC_NONE) return;
    TC_PUSH(timer->found[member.process],
            (tc_waiting){began, until, waits & TC_MUST_WAIT ? awaited.time : until,
                         tc_completion_location(member.call), tc_posting_location(awaited.call),
                         tc_step_of(member.call), TC_COLLECTIVE_WAIT,
                         (all_meet ? times->meeting : TC_NO_MEETING) & TC_INDEX_LIMIT});
}

static TC_INLINE void leave(void *context, tc_member member, unsigned waits) {
    instance_times *times = context;
    const uint64_t left =
        tc_common_time(times->timer.clocks, member.process, tc_completed_at(member.call));
    if (times->timer.found) note_wait(times, member, waits, left);
    const entry giver = times->last_giver;
    if (giver.time <= left || !times->is_certain || !(waits & TC_MUST_WAIT) ||
        member.call.store == giver.call.store)
        return;
    times->worst = TC_MAX(times->worst, giver.time - left);
    if (times->timer.visit) times->timer.visit(times->timer.context, member.call, giver.call);
}

static TC_INLINE uint64_t time_instance(const tc_replay *replay, const tc_block *block, uint32_t k,
                                        tc_instance_timer timer) {
    const uint32_t tag = tc_tag_of(tc_call_of(block, 0, k));
    instance_times times = {timer,
                            replay->trace,
                            block->is_certain,
                            tc_gathers_all(tag),
                            tc_collective_has_root(tag),
                            !(tag & TC_NONBLOCKING),
                            .meeting = TC_NO_MEETING};
    if (times.gathers_all && times.is_blocking && !replay->trace->definitions.guessed)
        times.meeting = block->comm;
    tc_walk_instance(replay, block, k, (tc_instance_visitor){begin_side, enter, leave}, &times);
    return times.worst;
}

uint64_t tc_time_instance(const tc_replay *replay, const tc_block *block, uint32_t k,
                          const tc_instance_timer *timer) {
    if (timer->clocks || timer->visit || !timer->found || !timer->blocking)
        return time_instance(replay, block, k, *timer);
    /* A plain check gets a copy in which all else is left out. */
    return time_instance(replay, block, k,
                         (tc_instance_timer){.found = timer->found, .blocking = timer->blocking});
}
