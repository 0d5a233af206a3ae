/* The stretches of time in which a call waits for another rank. */
#ifndef TC_TIMING_WAITING_H
#define TC_TIMING_WAITING_H

#include "reader/trace.h"

/* A call that waits for several things waits only once. Each kind then gets the time by which it
 * outlasts the kinds before it. */
typedef enum { TC_LATE_SENDER, TC_COLLECTIVE_WAIT, TC_LATE_RECEIVER, TC_WAIT_KINDS } tc_wait_kind;

enum { TC_NO_MEETING = TC_INDEX_LIMIT };

/* Times are on the common clock. */
typedef struct {
    uint64_t began, until;
    uint64_t cause_time;      /* When the late partner entered its call. */
    uint32_t location, cause; /* The cause is that partner's location, or TC_NONE. */
    uint32_t step;
    unsigned kind : 8;
    /* The communicator whose members have all met at `until`. Only such a wait may be empty. */
    unsigned meeting : 24;
} tc_waiting;

typedef TC_ARRAY(tc_waiting) tc_waitings;

/* Waits that were found with their partners, on their way to the process that waited. */
typedef struct {
    tc_waitings *lists; /* By thread, then process. */
    size_t threads, processes;
} tc_found_waits;

tc_found_waits tc_found_waits_new(const tc_trace *trace);

static inline tc_waitings *tc_wait_list(const tc_found_waits *found, size_t thread,
                                        uint32_t process) {
    return &found->lists[thread * found->processes + process];
}

/* The calling thread's lists, by process. */
tc_waitings *tc_own_wait_lists(const tc_found_waits *found);

/* Every worker calls this, and is left with the waits of its own processes. */
void tc_deliver_waits(const tc_trace *trace, tc_found_waits *found);
size_t tc_count_found_waits(const tc_found_waits *found, uint32_t process);

/* Starts as {0}. */
typedef struct {
    TC_ARRAY(const tc_waiting *) waits;
    TC_ARRAY(uint64_t) has_wait; /* Bits, all clear between two uses. */
} tc_waits_by_step;

/* Takes the process's waits out of `found`, and makes them disjoint. Their lengths are added to
 * `ticks` by kind. `kept` gets them by location and time. `by_step` is scratch space. */
void tc_settle_waits(const tc_trace *trace, tc_found_waits *found, uint32_t process,
                     tc_waits_by_step *by_step, uint64_t *ticks, tc_waitings *kept);

#endif
