#include "timing/waiting.h"

#include "base/workers.h"
#include "match/delivery.h"

#include <omp.h>

tc_found_waits tc_found_waits_new(const tc_trace *trace) {
    const size_t threads = (size_t)omp_get_max_threads(), processes = trace->processes.count;
    return (tc_found_waits){TC_NEW(tc_waitings, threads * processes), threads, processes};
}

tc_waitings *tc_own_wait_lists(const tc_found_waits *found) {
    return tc_wait_list(found, (size_t)omp_get_thread_num(), 0);
}

size_t tc_count_found_waits(const tc_found_waits *found, uint32_t process) {
    size_t count = 0;
    for (size_t t = 0; t < found->threads; t++)
        count += tc_wait_list(found, t, process)->count;
    return count;
}

void tc_deliver_waits(const tc_trace *trace, tc_found_waits *found) {
    if (tc_worker_count() == 1) return;
    tc_waitings leaving = {0};
    size_t *counts = TC_NEW(size_t, tc_worker_count());
    for (uint32_t p = 0; p < found->processes; p++) {
        const uint32_t owner = tc_to_owner(trace, p);
        for (size_t t = 0; owner != tc_worker_index() && t < found->threads; t++) {
            tc_waitings *list = tc_wait_list(found, t, p);
            TC_APPEND(leaving, list->items, list->count);
            counts[owner] += list->count;
            TC_RELEASE(*list);
        }
    }
    tc_waiting *arrived = tc_exchange(leaving.items, sizeof *arrived, counts);
    for (size_t w = 0, i = 0; w < tc_worker_count(); w++)
        for (const size_t end = i + counts[w]; i < end; i++) {
            tc_waitings *list = tc_wait_list(found, 0, tc_process_of(trace, arrived[i].location));
            TC_PUSH(*list, arrived[i]);
        }
    tc_free(arrived);
    tc_free(counts);
}

typedef struct {
    uint32_t location;
    uint64_t began;                           /* The current call. */
    const tc_waiting *longest[TC_WAIT_KINDS]; /* In that call. */
    uint64_t reached;                         /* The end of the location's last wait. */
} settler;

static TC_INLINE void end_call(settler *s, uint64_t *ticks, tc_waitings *kept) {
    for (int kind = 0; kind < TC_WAIT_KINDS; kind++) {
        if (!s->longest[kind]) continue;
        tc_waiting wait = *s->longest[kind];
        s->longest[kind] = NULL;
        wait.began = TC_MAX(wait.began, s->reached);
        if (wait.until < wait.began || (wait.until == wait.began && wait.meeting == TC_NO_MEETING))
            continue;
        ticks[kind] += wait.until - wait.began;
        s->reached = wait.until;
        TC_PUSH(*kept, wait);
    }
}

void tc_settle_waits(const tc_trace *trace, tc_found_waits *found, uint32_t process,
                     tc_waits_by_step *by_step, uint64_t *ticks, tc_waitings *kept) {
    const size_t steps = tc_steps_of(trace, process);
    /* A step has one record, and steps go by location and time. So this sorts. */
    const tc_waiting **waits = TC_SCRATCH(by_step->waits, steps);
    uint64_t *has_wait = TC_SCRATCH(by_step->has_wait, steps / 64 + 1);
    for (size_t t = 0; t < found->threads; t++) {
        const tc_waitings *list = tc_wait_list(found, t, process);
        for (size_t i = 0; i < list->count; i++) {
            const uint32_t step = list->items[i].step;
            assert(step < steps && !(has_wait[step / 64] >> step % 64 & 1));
            has_wait[step / 64] |= UINT64_C(1) << step % 64;
            waits[step] = &list->items[i];
        }
    }
    kept->count = 0;
    TC_RESERVE(*kept, tc_count_found_waits(found, process));
    settler s = {.location = TC_NONE};
    for (size_t word = 0; word <= steps / 64; word++)
        for (; has_wait[word]; has_wait[word] &= has_wait[word] - 1) {
            const tc_waiting *wait = waits[64 * word + (size_t)__builtin_ctzll(has_wait[word])];
            if (wait->began != s.began || wait->location != s.location) end_call(&s, ticks, kept);
            if (wait->location != s.location) s.reached = 0;
            s.location = wait->location;
            s.began = wait->began;
            const tc_waiting **longest = &s.longest[wait->kind];
            if (!*longest || wait->until > (*longest)->until) *longest = wait;
        }
    end_call(&s, ticks, kept);
    for (size_t t = 0; t < found->threads; t++)
        TC_RELEASE(*tc_wait_list(found, t, process));
}
