#include "timing/instances.h"

#include "replay/instances.h"

/* Times count from `origin`, on corrected clocks. */
typedef struct {
    tc_instance_timer timer;
    bool is_certain;
    uint64_t origin;
    int64_t last_entry, last_giver_entry, worst;
    tc_record last_giver;
} instance_times;

static TC_INLINE int64_t corrected(const instance_times *times, uint32_t process, uint64_t time) {
    return tc_difference(time, times->origin) +
           (times->timer.offsets ? times->timer.offsets[process] : 0);
}

static TC_INLINE void begin_side(void *context, tc_side side) {
    instance_times *times = context;
    (void)side;
    times->last_entry = times->last_giver_entry = -4 * TC_DIFFERENCE_LIMIT;
    times->last_giver = (tc_record){0};
}

static TC_INLINE void enter(void *context, tc_member member, bool gives) {
    instance_times *times = context;
    const int64_t entered = corrected(times, member.process, tc_posted_at(member.call));
    times->last_entry = TC_MAX(times->last_entry, entered);
    if (!gives || entered <= times->last_giver_entry) return;
    times->last_giver_entry = entered;
    times->last_giver = member.call;
}

static TC_INLINE void leave(void *context, tc_member member, unsigned waits) {
    instance_times *times = context;
    const uint64_t entered = tc_posted_at(member.call), left = tc_completed_at(member.call);
    if (times->timer.waits)
        times->timer.waits[member.index] += tc_wait_within(
            entered, left, times->last_entry - corrected(times, member.process, entered));
    const int64_t early = times->last_giver_entry - corrected(times, member.process, left);
    if (early <= 0 || !times->is_certain || !(waits & TC_MUST_WAIT) ||
        member.call.store == times->last_giver.store)
        return;
    times->worst = TC_MAX(times->worst, early);
    if (times->timer.visit)
        times->timer.visit(times->timer.context, member.call, times->last_giver);
}

uint64_t tc_time_instance(const tc_replay *replay, const tc_block *block, uint32_t k,
                          const tc_instance_timer *timer) {
    const tc_record first = tc_call_of(block, 0, k);
    instance_times times = {*timer, block->is_certain, .origin = tc_completed_at(first)};
    if (tc_tag_of(first) & TC_NONBLOCKING || !tc_gathers_all(tc_tag_of(first)))
        times.timer.waits = NULL;
    tc_walk_instance(replay, block, k, (tc_instance_visitor){begin_side, enter, leave}, &times);
    return (uint64_t)times.worst;
}
