/* Where every rank was when its events end, and what its calls in progress still needed. Each
 * worker describes its own ranks, and worker 0 then holds it all. */
#ifndef TC_REPLAY_STUCK_SNAPSHOT_H
#define TC_REPLAY_STUCK_SNAPSHOT_H

#include "base/array.h"
#include "model/event.h"

/* The values of `mpi_ending`. */
typedef enum {
    TC_ENDED_WELL, /* Or the trace does not say. */
    TC_ENDED_BY_MPI,
    TC_ENDED_BY_ABORT,
    TC_ENDED_BY_SIGNAL,
    TC_ENDED_BY_KILL,
    TC_ENDED_UNFINALIZED,
    TC_ENDED_WITH_STATUS,
    TC_ENDED_BY_TIMEOUT,
    TC_ENDED_BY_LAUNCHER,
    TC_NOT_ENDED,
    TC_END_IS_LOST,
    TC_RANK_END_COUNT,
} tc_rank_end;

const char *tc_rank_end_name(tc_rank_end end);

static inline bool tc_is_own_failure(tc_rank_end end) {
    return end > TC_ENDED_WELL && end < TC_ENDED_BY_TIMEOUT;
}

typedef struct {
    tc_event place;       /* Its call in progress, or where it ended, or its last call. */
    uint64_t quiet_ticks; /* For how long it is known to have begun no MPI call. */
    tc_rank_end end;
    uint32_t call_count;
    uint32_t invalid_argument; /* The sentence about its call in progress, or TC_NONE. */
    bool has_entered_finalize;
    bool is_finished;      /* It will never communicate again. */
    bool is_uncertain;     /* It may have done more than the trace shows. */
    bool has_free_threads; /* Another thread may call MPI while one is blocked. */
    bool is_polling;       /* Its last call was a test or MPI_Iprobe. */
} tc_last_seen;

typedef enum {
    TC_NEEDS_SEND,    /* A receive or probe. */
    TC_NEEDS_RECEIVE, /* A send. */
    TC_NEEDS_MEMBERS, /* A collective. */
    TC_NEEDS_UNLOCK,
    TC_NEEDS_POST,     /* MPI_Win_start or MPI_Win_complete. */
    TC_NEEDS_COMPLETE, /* MPI_Win_wait. */
    TC_NEEDS_UNKNOWN,
} tc_need_kind;

/* The members without which a collective cannot end, whatever the MPI library. */
typedef enum { TC_AWAITS_NOBODY, TC_AWAITS_ROOT, TC_AWAITS_ALL } tc_data_source;

/* One operation that a call in progress waits for. */
typedef struct {
    /* Its posting. A wildcard is TC_NONE, and so is the communicator of a receive whose envelope
     * is not known. */
    tc_event event;
    uint64_t bytes;  /* What it may have to move. */
    uint32_t number; /* Of a collective on its communicator, from 0. */
    /* Where it has a list of peers: a collective's neighbours, or an epoch's group. */
    uint32_t peer_count;
    size_t first_peer;
    tc_need_kind kind;
    tc_data_source source;
    bool has_peers;
    bool is_met;       /* A message's partner may be there. */
    bool is_contested; /* It is not met if a wildcard took that partner, as it may have. */
    bool is_binding;   /* MPI must wait for it. Otherwise it only may. */
    bool is_exclusive; /* A lock. */

    /* Set with the graph. */
    uint32_t vertex;  /* TC_NONE unless it waits. */
    bool is_disputed; /* The members disagree on this collective. */
} tc_need;

typedef struct {
    tc_event event; /* Its start. */
    uint64_t ticks; /* For how long it is known to have lasted. */
    size_t first_need;
    uint32_t need_count; /* 0 where it is not known to wait for anything. */
    bool needs_any;

    /* Set with the graph. */
    bool is_waiting; /* It still lacks something from other ranks. */
    uint32_t vertex;
    double hang_seconds; /* It only counts as blocked for having lasted this long. Else 0. */
} tc_blocked_call;

typedef enum {
    TC_COLLECTIVES_BEGUN,
    TC_POSTS,        /* With `peer` in the group, */
    TC_STARTS,       /* likewise, */
    TC_COMPLETES,    /* and likewise, once the call has returned. */
    TC_SHARED_LOCKS, /* Held on `peer`, or on all for TC_NONE. */
    TC_EXCLUSIVE_LOCKS,
} tc_progress_kind;

/* How far a process has come on a communicator or window on which some call is blocked. */
typedef struct {
    uint32_t comm, process, peer, count;
    tc_progress_kind kind;
} tc_progress_made;

typedef struct {
    TC_ARRAY(tc_last_seen) ranks;    /* By process. Empty if every rank ended well. */
    TC_ARRAY(tc_blocked_call) calls; /* By process. */
    TC_ARRAY(tc_need) needs;         /* By call. */
    tc_indices peers;                /* By need. */
    TC_ARRAY(tc_event) unreceived; /* For each envelope, the first send that no receive can take. */
    TC_ARRAY(tc_event) unserved;   /* Posted receives that no message can reach. */
    TC_ARRAY(tc_progress_made) progress;
} tc_snapshot;

#endif
