/* A knot is a set of calls that would stay blocked even if every other rank went on. */
#ifndef TC_REPLAY_STUCK_KNOT_H
#define TC_REPLAY_STUCK_KNOT_H

#include "base/array.h"
#include "model/event.h"

/* Where several fit, the first is given. */
typedef enum {
    TC_KNOT_OTHER_TAG,
    TC_KNOT_OTHER_COMM,
    TC_KNOT_OTHER_PEER,
    TC_KNOT_PEER_FINISHED,
    TC_KNOT_CYCLE,
} tc_knot_cause;

typedef struct {
    uint32_t knot;
    uint32_t call, need; /* In the snapshot. The need is one that holds the call in the knot. */
} tc_knot_member;

typedef struct {
    tc_knot_cause cause;
    size_t first_member, member_count; /* By process. */
    size_t head;                       /* The member at which the cause shows. */
    tc_event near_miss; /* The send or receive that would fit the head, but for the cause. */
} tc_stuck_knot;

typedef TC_ARRAY(tc_stuck_knot) tc_stuck_knots;
typedef TC_ARRAY(tc_knot_member) tc_knot_members;

#endif
