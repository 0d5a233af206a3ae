/* What the tracker's two files share. Nothing else includes it. */
#ifndef TC_READER_REQUESTS_TRACKER_STATE_H
#define TC_READER_REQUESTS_TRACKER_STATE_H

#include "reader/requests/arrangement.h"
#include "reader/requests/numbering.h"
#include "reader/requests/one_sided.h"
#include "reader/requests/open_requests.h"
#include "reader/requests/request_table.h"
#include "reader/requests/shared_handle.h"
#include "reader/requests/tracker.h"

/* An open request is the kind of its record, above the record's index. */
enum { SENDS, RECEIVES, COLLECTIVES, KINDS };
_Static_assert((uint64_t)KINDS *TC_RECORD_LIMIT < TC_NONE, "a request is one 32-bit value");

typedef struct {
    uint64_t call;
    tc_step_counter steps;
    uint32_t step_at_call;
    uint32_t blocking_send; /* Of the current call, or TC_NONE. */
    bool is_paused;
    tc_numbering numbering;
    tc_handle_pool pool;
} thread_state;

struct tc_tracker {
    const tc_trace *trace;
    tc_anomalies *anomalies;
    tc_remarks *remarks;
    tc_arena *arena;
    bool has_number_parameter;

    uint32_t first_location, thread_count;
    bool is_threaded, shares_handle, is_second_reading;
    TC_ARRAY(thread_state) threads;
    tc_store_writer records[KINDS];
    uint64_t *continuing_steps;
    uint32_t most_receives;
    tc_unposted_receives unposted;
    tc_indices stamped_early; /* The receives of the current call that bear its start time. */

    tc_requests requests;
    size_t open_requests;
    bool has_completions, has_invalid_envelopes;

    uint64_t sends, receives, bytes_sent, bytes_received, collectives_sure_until;

    tc_event unstarted_collective; /* The last that completed with no record of its start. */

    tc_pauses pauses;
    tc_empty_calls empty_calls;
    tc_file_requests file_requests;
    tc_one_sided one_sided;
    tc_arranger arranger;
};

static inline tc_pool_user pool_of(tc_tracker *tracker, thread_state *thread) {
    return (tc_pool_user){&thread->pool, &tracker->records[SENDS], &thread->steps};
}

#endif
