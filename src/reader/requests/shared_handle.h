/* Open MPI gives one handle to all small sends that it finishes at once, and to all requests on
 * MPI_PROC_NULL. Score-P books each completion of that handle to its oldest send, so among these
 * requests an id proves nothing. They are counted instead, for each thread: a send is complete at
 * the last wait that may be its own. A later completion never makes up a buffering hazard. */
#ifndef TC_READER_REQUESTS_SHARED_HANDLE_H
#define TC_READER_REQUESTS_SHARED_HANDLE_H

#include "model/store.h"
#include "reader/requests/operation.h"
#include "reader/requests/steps.h"

/* Open MPI finishes sends up to about this size at once. */
enum { TC_LARGEST_IMMEDIATE_SEND = 8192 };

typedef struct {
    uint32_t newest; /* The open send that a completion is counted against. */
    uint32_t named;  /* The send that has the completion's id. */
} tc_counted_completion;

/* One thread's requests that may have the shared handle. Sends are indices of their records.
 * Starts as {0}. */
typedef struct {
    tc_indices open;                         /* Oldest first. */
    tc_indices nulls;                        /* The open requests on MPI_PROC_NULL, by ordinal. */
    TC_ARRAY(tc_counted_completion) counted; /* These wait until no other send can be meant. */
    uint64_t mismatch;                       /* Over `counted`, `newest` less `named`. */
    tc_ending ending;                        /* Of all in `counted`. */

    tc_indices freed;
    uint32_t in_doubt_end; /* A free may have been for any send below this. */
    bool ids_are_shifted;  /* A completion in `counted` names such a send. */
    uint32_t ids_lost; /* To frees of null requests. A wait for a send may then have no record. */
    uint32_t nulls_seen;
    bool newest_is_null;
    bool nulls_were_guessed; /* An MPI_Waitall was taken to have ended them. */
    tc_indices guessed;      /* The sends that this has completed. */

    /* What an earlier reading found to stay open for good, newest first. */
    tc_indices skipped_sends, skipped_nulls;
} tc_handle_pool;

/* A pool, with the records that it completes and its thread's steps. */
typedef struct {
    tc_handle_pool *pool;
    tc_store_writer *sends;
    tc_step_counter *steps;
} tc_pool_user;

static TC_INLINE bool tc_may_share_handle(tc_record send) {
    return tc_send_mode_of(send) != TC_SEND_SYNCHRONOUS &&
           tc_bytes_of(send) <= TC_LARGEST_IMMEDIATE_SEND;
}

void tc_pool_add(tc_handle_pool *pool, uint32_t send);

/* Counts a completion that has the id of `send`. False if the pool has no send left for it. */
bool tc_pool_complete(tc_pool_user user, uint32_t send, const tc_event *at, uint32_t traits);

/* Gives up one open send, which another thread completes or which is cancelled: `send` itself if it
 * is still there, or else TC_NONE. */
uint32_t tc_pool_withdraw(tc_pool_user user, uint32_t send);

/* The same for its newest open send. */
uint32_t tc_pool_withdraw_newest(tc_pool_user user);

/* Completes, at this event of the pool's thread, the sends that nothing holds up any longer. */
void tc_pool_settle(tc_pool_user user, const tc_event *at);

/* A call with no record inside. `newest_send` is the send that the process started last, unless it
 * has started a receive since. */
void tc_pool_note_empty_call(tc_pool_user user, const tc_operation *call, uint32_t newest_send);

/* At the end: whether requests that never end have held up the completion of others. */
static inline bool tc_pool_is_held_up(const tc_handle_pool *pool) {
    return pool->counted.count;
}

/* Empties the pool for a second reading of the same events, which leaves those requests out. */
void tc_pool_begin_again(tc_pool_user user);

/* Ends the sends that are still held up, at no known place, and frees the pool. */
void tc_pool_close(tc_pool_user user);

#endif
