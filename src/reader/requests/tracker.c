/* The hot path of reading. All of it is inlined into the callbacks, and the rare cases are
 * kept out of line. */
#include "reader/requests/tracker.h"

#include "model/collective_calls.h"
#include "reader/requests/arrangement.h"
#include "reader/requests/details.h"
#include "reader/requests/numbering.h"
#include "reader/requests/one_sided.h"
#include "reader/requests/open_requests.h"
#include "reader/requests/races.h"
#include "reader/requests/receive_repairs.h"
#include "reader/requests/request_table.h"
#include "reader/requests/shared_handle.h"

/* An open request is the kind of its record, above the record's index. */
enum { SENDS, RECEIVES, COLLECTIVES, KINDS };
_Static_assert((uint64_t)KINDS *TC_RECORD_LIMIT < TC_NONE, "a request is one 32-bit value");

typedef struct {
    uint64_t call;
    uint32_t step, step_at_call;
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

static thread_state *thread_at(tc_tracker *tracker, uint32_t location) {
    assert(location - tracker->first_location < tracker->thread_count);
    return &tracker->threads.items[location - tracker->first_location];
}

static thread_state *thread_of(tc_tracker *tracker, const tc_operation *op) {
    thread_state *thread = thread_at(tracker, op->event.location);
    /* All that one call posts is posted before any of it completes, as in MPI_Sendrecv. */
    if (thread->call != op->call) {
        thread->call = op->call;
        thread->step_at_call = thread->step;
    }
    return thread;
}

static tc_record record_of(const tc_tracker *tracker, uint32_t request) {
    return (tc_record){&tracker->records[request / TC_RECORD_LIMIT].store,
                       request % TC_RECORD_LIMIT};
}

/* A repeated id leaves the earlier request open for good. */
static void open_request(tc_tracker *tracker, const tc_operation *op, uint32_t kind,
                         uint32_t index) {
    tc_requests_put(&tracker->requests, op->id, op->event.location, kind * TC_RECORD_LIMIT + index);
    tracker->open_requests++;
}

static uint32_t take_by_id(tc_tracker *tracker, uint64_t id, uint32_t location) {
    return tc_requests_take(&tracker->requests, id, location, tracker->first_location,
                            tracker->thread_count);
}

/* A request that ended in a gap is still listed, and must not hide another thread's newer one. */
TC_OUT_OF_LINE static uint32_t prefer_newer(tc_tracker *tracker, uint64_t id, uint32_t location,
                                            uint32_t request) {
    while (request != TC_NONE &&
           tc_started_at(record_of(tracker, request)) < TC_LAST(tracker->pauses.gaps).end) {
        const uint32_t other = take_by_id(tracker, id, location);
        if (other == TC_NONE) break;
        if (tc_started_at(record_of(tracker, other)) > tc_started_at(record_of(tracker, request)))
            request = other;
    }
    return request;
}

static uint32_t take_request(tc_tracker *tracker, const tc_operation *op) {
    const uint32_t request = take_by_id(tracker, op->id, op->event.location);
    if (TC_USUALLY(!tracker->pauses.gaps.count) || !tracker->is_threaded) return request;
    return prefer_newer(tracker, op->id, op->event.location, request);
}

/* The index of the record that `op` completes, or TC_NONE if no request of this kind has its id. */
static uint32_t end_request(tc_tracker *tracker, const tc_operation *op, uint32_t kind) {
    const uint32_t request = take_request(tracker, op);
    tracker->has_completions = true;
    if (request / TC_RECORD_LIMIT != kind) return TC_NONE;
    tracker->open_requests--;
    return request % TC_RECORD_LIMIT;
}

static tc_draft_record new_message(tc_tracker *tracker, const tc_operation *op, uint32_t kind) {
    tc_draft_record draft = tc_new_record(&tracker->records[kind]);
    if (tracker->is_threaded) tc_put(&draft, TC_FIELD_CALL_LENGTH, op->left - op->event.entered);
    return draft;
}

static void put_envelope(tc_tracker *tracker, tc_draft_record *draft, const tc_operation *op) {
    if (TC_USUALLY(!op->excuse && !op->is_no_message)) {
        tc_put_envelope(draft, &op->event);
    } else if (op->is_no_message) {
        tc_put(draft, TC_FIELD_IS_NO_MESSAGE, true);
    } else {
        tracker->has_invalid_envelopes = true;
        tc_put(draft, TC_FIELD_EXCUSE, op->excuse);
        if (op->event.kind != TC_OTHER_EVENT) tc_put_envelope(draft, &op->event);
    }
}

static void close_record(const tc_draft_record *draft, const tc_operation *op) {
    tc_close_record(draft);
    if (!TC_USUALLY(!op->has_details))
        tc_add_details(draft->writer, draft->index, &op->details, op->id);
}

static void close_message(tc_tracker *tracker, thread_state *thread, tc_draft_record *draft,
                          const tc_operation *op) {
    put_envelope(tracker, draft, op);
    close_record(draft, op);
    if (tracker->has_number_parameter)
        tc_await_number(&thread->numbering, op->call, draft->writer, draft->index);
}

static bool shares_handle(const tc_tracker *tracker, tc_record send) {
    return tracker->shares_handle && tc_may_share_handle(send);
}

static tc_pool_user pool_of(tc_tracker *tracker, thread_state *thread) {
    return (tc_pool_user){&thread->pool, &tracker->records[SENDS], &thread->step};
}

static void add_send(tc_tracker *tracker, const tc_operation *op) {
    thread_state *thread = thread_of(tracker, op);
    tc_draft_record send = new_message(tracker, op, SENDS);
    tc_put_posting(&send, &op->event, thread->step_at_call);
    tc_put(&send, TC_FIELD_SEND_MODE,
           op->traits & TC_CALL_SYNCHRONOUS ? TC_SEND_SYNCHRONOUS
           : op->traits & TC_CALL_STANDARD  ? TC_SEND_STANDARD
                                            : TC_SEND_BUFFERED_OR_UNKNOWN);
    if (op->kind == TC_OP_START_SEND) {
        open_request(tracker, op, SENDS, send.index);
    } else {
        /* TAU records a nonblocking send like a blocking one, and never its end. */
        const bool blocks = op->traits & TC_CALL_BLOCKS;
        tc_put_step(&send, ++thread->step, blocks ? TC_ENDS_IN_OWN_CALL : TC_ENDS_UNSEEN);
        if (blocks) thread->blocking_send = send.index;
    }
    close_message(tracker, thread, &send, op);
    if (op->kind == TC_OP_START_SEND &&
        shares_handle(tracker, (tc_record){&send.writer->store, send.index}))
        tc_pool_add(&thread->pool, send.index);
    tracker->sends += !op->is_no_message;
    tracker->bytes_sent += op->is_no_message ? 0 : op->event.bytes;
}

void tc_track_return(tc_tracker *tracker, uint32_t location, uint64_t time) {
    if (!TC_USUALLY(!tracker->stamped_early.count))
        tc_complete_at_return(&tracker->records[RECEIVES], &tracker->stamped_early, time);
    thread_state *thread = thread_at(tracker, location);
    if (thread->blocking_send == TC_NONE) return;
    const tc_record send = {&tracker->records[SENDS].store, thread->blocking_send};
    tc_add_field(&tracker->records[SENDS], send.index, TC_FIELD_WAIT_LENGTH,
                 time - tc_posted_at(send));
    thread->blocking_send = TC_NONE;
}

static void complete_send(tc_tracker *tracker, thread_state *thread, uint32_t index,
                          const tc_event *at, tc_ending ending) {
    tc_draft_record send = tc_reopen_record(&tracker->records[SENDS], index);
    tc_put_completion(&send, at, ++thread->step, ending);
    tc_close_record(&send);
}

static uint32_t withdraw(tc_tracker *tracker, uint32_t send) {
    const uint32_t location = tc_posting_location(record_of(tracker, send));
    return tc_pool_withdraw(pool_of(tracker, thread_at(tracker, location)), send);
}

/* The thread has no send with the shared handle open, so it completes another thread's. */
TC_OUT_OF_LINE static void end_foreign_send(tc_tracker *tracker, thread_state *thread,
                                            uint32_t named, tc_event at, uint32_t traits) {
    uint32_t send = withdraw(tracker, named);
    for (size_t t = 0; send == TC_NONE && t < tracker->thread_count; t++)
        send = tc_pool_withdraw_newest(pool_of(tracker, &tracker->threads.items[t]));
    if (send != TC_NONE)
        complete_send(tracker, thread, send, &at,
                      send == named ? tc_ending_in(traits) : TC_ENDS_UNSEEN);
}

static void end_send(tc_tracker *tracker, const tc_operation *op) {
    thread_state *thread = thread_of(tracker, op);
    const uint32_t index = end_request(tracker, op, SENDS);
    if (index == TC_NONE) return;
    if (!shares_handle(tracker, record_of(tracker, index)))
        complete_send(tracker, thread, index, &op->event, tc_ending_in(op->traits));
    else if (!tc_pool_complete(pool_of(tracker, thread), index, &op->event, op->traits))
        end_foreign_send(tracker, thread, index, op->event, op->traits);
}

static void close_receive(tc_tracker *tracker, thread_state *thread, tc_draft_record *receive,
                          const tc_operation *op) {
    close_message(tracker, thread, receive, op);
    if (!TC_USUALLY(op->event.time != op->event.entered) && op->traits & TC_RETURN_MATTERS) {
        TC_PUSH(tracker->stamped_early, receive->index);
        if (tracker->is_threaded)
            tc_complete_at_return(receive->writer, &tracker->stamped_early, op->left);
    }
    tracker->receives += !op->is_no_message;
    tracker->bytes_received += op->is_no_message ? 0 : op->event.bytes;
}

static void add_receive(tc_tracker *tracker, const tc_operation *op, bool is_posted_here) {
    thread_state *thread = thread_of(tracker, op);
    tc_draft_record receive = new_message(tracker, op, RECEIVES);
    tc_put_whole_call(&receive, &op->event, thread->step_at_call, ++thread->step,
                      tc_ending_in(op->traits));
    tc_put(&receive, TC_FIELD_POSTING_IS_UNKNOWN, !is_posted_here);
    close_receive(tracker, thread, &receive, op);
}

static void start_receive(tc_tracker *tracker, const tc_operation *op) {
    tc_draft_record receive = new_message(tracker, op, RECEIVES);
    tc_put_posting(&receive, &op->event, thread_of(tracker, op)->step_at_call);
    close_record(&receive, op);
    open_request(tracker, op, RECEIVES, receive.index);
}

/* It was posted while recording was off, if it ever was. */
TC_OUT_OF_LINE static void add_unposted_receive(tc_tracker *tracker, tc_operation op) {
    tc_store_writer *receives = &tracker->records[RECEIVES];
    const tc_pauses *pauses = &tracker->pauses;
    tc_store_reserve(receives, tracker->most_receives, tracker->arena);
    TC_PUSH(tracker->unposted.indices, receives->store.count);
    TC_PUSH(tracker->unposted.places,
            pauses->gaps.count ? TC_LAST(pauses->gaps).receives_before : receives->store.count);
    add_receive(tracker, &op, false);
}

static void end_receive(tc_tracker *tracker, const tc_operation *op) {
    const uint32_t index = end_request(tracker, op, RECEIVES);
    if (index == TC_NONE) {
        add_unposted_receive(tracker, *op);
        return;
    }
    thread_state *thread = thread_of(tracker, op);
    tc_draft_record receive = tc_reopen_record(&tracker->records[RECEIVES], index);
    tc_put_completion(&receive, &op->event, ++thread->step, tc_ending_in(op->traits));
    close_receive(tracker, thread, &receive, op);
}

static void lose_count_of_collectives(tc_tracker *tracker, uint64_t time) {
    tracker->collectives_sure_until = TC_MIN(tracker->collectives_sure_until, time);
}

static void close_collective(tc_tracker *tracker, tc_draft_record *call, const tc_operation *op) {
    put_envelope(tracker, call, op);
    tc_put(call, TC_FIELD_BYTES_RECEIVED, op->bytes_received);
    close_record(call, op);
}

static void add_collective(tc_tracker *tracker, const tc_operation *op) {
    thread_state *thread = thread_of(tracker, op);
    if (op->excuse) lose_count_of_collectives(tracker, op->event.entered);
    tc_draft_record call = tc_new_record(&tracker->records[COLLECTIVES]);
    tc_put_whole_call(&call, &op->event, thread->step_at_call, ++thread->step, TC_ENDS_IN_OWN_CALL);
    close_collective(tracker, &call, op);
}

/* Only the start shows that a collective is nonblocking, or among neighbours. */
static void start_collective(tc_tracker *tracker, const tc_operation *op) {
    tc_draft_record call = tc_new_record(&tracker->records[COLLECTIVES]);
    tc_put_posting(&call, &op->event, thread_of(tracker, op)->step_at_call);
    tc_put(&call, TC_FIELD_TAG, op->event.tag);
    close_record(&call, op);
    open_request(tracker, op, COLLECTIVES, call.index);
}

static void end_collective(tc_tracker *tracker, const tc_operation *op) {
    thread_state *thread = thread_of(tracker, op);
    const tc_pauses *pauses = &tracker->pauses;
    const uint32_t index = end_request(tracker, op, COLLECTIVES);
    if (index == TC_NONE) {
        lose_count_of_collectives(tracker, pauses->gaps.count ? TC_LAST(pauses->gaps).begin : 0);
        tracker->unstarted_collective = op->event;
        return;
    }
    /* In a gap, the id may have gone to another collective. */
    const tc_record start = {&tracker->records[COLLECTIVES].store, index};
    if (op->excuse || tc_gap_after(pauses, tc_started_at(start)))
        lose_count_of_collectives(tracker, tc_posted_at(start) - 1);
    tc_draft_record call = tc_reopen_record(&tracker->records[COLLECTIVES], index);
    tc_put_completion(&call, &op->event, ++thread->step, tc_ending_in(op->traits));
    close_collective(tracker, &call, op);
}

TC_OUT_OF_LINE static void cancel(tc_tracker *tracker, tc_operation op) {
    const uint32_t request = take_request(tracker, &op);
    if (request == TC_NONE) return;
    const tc_record record = record_of(tracker, request);
    tc_store_writer *writer = &tracker->records[request / TC_RECORD_LIMIT];
    const bool is_send = record.store->kind == TC_SEND_EVENT;
    /* In a gap its id may have gone to another request, so it stays open. */
    if (tc_gap_after(&tracker->pauses, tc_started_at(record))) return;
    tracker->open_requests--;
    if (!is_send || !shares_handle(tracker, record) || withdraw(tracker, record.index) != TC_NONE)
        tc_add_field(writer, record.index, TC_FIELD_ENDING, TC_ENDS_CANCELLED);
    if (tracker->shares_handle)
        tc_pool_settle(pool_of(tracker, thread_of(tracker, &op)), &op.event);
    if (tc_is_no_message(record)) return;
    tc_add_field(writer, record.index, TC_FIELD_IS_NO_MESSAGE, true);
    tracker->sends -= is_send;
    tracker->bytes_sent -= is_send ? tc_bytes_of(record) : 0;
}

/* A collective that never completes still has its place among its communicator's. */
static void add_open_collective(tc_tracker *tracker, const tc_operation *op,
                                const tc_remark *remark) {
    tc_store_writer *calls = &tracker->records[COLLECTIVES];
    if (remark->event.comm == TC_NONE ||
        tracker->trace->definitions.comms.items[remark->event.comm].group->is_self ||
        op->traits & TC_CALL_PART_OF_GROUP)
        return;
    uint32_t index = calls->store.count;
    if (remark->value) {
        const uint32_t request = take_by_id(tracker, remark->value, op->event.location);
        if (request / TC_RECORD_LIMIT != COLLECTIVES) return;
        index = request % TC_RECORD_LIMIT;
    } else {
        tc_store_reserve(calls, calls->capacity + 1, tracker->arena);
        tc_draft_record call = tc_new_record(calls);
        tc_put_call(&call, &op->event, remark->step);
        tc_put(&call, TC_FIELD_TAG, op->traits & TC_CALL_NEIGHBOURS ? TC_AMONG_NEIGHBOURS : 0);
        tc_close_record(&call);
    }
    tc_add_open_envelope(calls, index, remark);
    tc_add_details(calls, index, &op->details, 0);
}

TC_OUT_OF_LINE static void place_remark(tc_tracker *tracker, tc_operation op) {
    tc_remark *remark = &tracker->remarks->items[op.id];
    thread_state *thread = thread_at(tracker, op.event.location);
    /* A probe waits for the send that it finds, so it has a step of its own. */
    remark->step = remark->kind == TC_MPI_PROBE ? ++thread->step : thread->step;
    if (remark->kind == TC_CALL_IN_PROGRESS)
        tc_undo_completion(&tracker->records[SENDS], &remark->event);
    if (remark->kind == TC_MPI_OPEN_COLLECTIVE) add_open_collective(tracker, &op, remark);
    if (remark->kind == TC_MPI_OPEN_REQUEST)
        tc_anomalies_add(tracker->anomalies, TC_OPEN_REQUEST, remark->event);
    if (remark->kind == TC_MPI_FREED_REQUEST)
        TC_PUSH(tracker->empty_calls.freed_ids, remark->value);
}

static bool has_records(const tc_tracker *tracker) {
    return tracker->records[SENDS].store.count || tracker->records[RECEIVES].store.count ||
           tracker->records[COLLECTIVES].store.count;
}

TC_OUT_OF_LINE static void pause_or_resume(tc_tracker *tracker, tc_operation op) {
    thread_state *thread = thread_of(tracker, &op);
    const bool pauses = op.kind == TC_OP_PAUSE;
    if (pauses != thread->is_paused)
        (pauses ? tc_pause : tc_resume)(&tracker->pauses, &op.event,
                                        tracker->records[RECEIVES].store.count);
    else if (!pauses && !tracker->pauses.gaps.count && !has_records(tracker))
        tc_begin_recording_at(&tracker->pauses, &op.event); /* It is switched on in mid-run. */
    thread->is_paused = pauses;
}

/* The send that was started last, unless a receive was started after it. */
static uint32_t newest_send(const tc_tracker *tracker) {
    const tc_store *sends = &tracker->records[SENDS].store,
                   *receives = &tracker->records[RECEIVES].store;
    if (!sends->count) return TC_NONE;
    const tc_record send = {sends, sends->count - 1}, receive = {receives, receives->count - 1};
    return receives->count && tc_ending_of(receive) == TC_NEVER_ENDS &&
                   tc_posted_at(receive) > tc_posted_at(send)
               ? TC_NONE
               : send.index;
}

TC_OUT_OF_LINE static void note_empty_call(tc_tracker *tracker, const tc_operation *call) {
    if (tracker->shares_handle && !(call->traits & TC_CALL_TESTS))
        tc_pool_note_empty_call(pool_of(tracker, thread_of(tracker, call)), call,
                                newest_send(tracker));
    tc_note_empty_call(&tracker->empty_calls, call, tracker->trace->definitions.recorder,
                       tracker->open_requests || tracker->file_requests.open.count);
}

void tc_track(tc_tracker *tracker, const tc_operation *op) {
    switch ((tc_operation_kind)op->kind) {
    case TC_OP_SEND:
    case TC_OP_START_SEND:
        add_send(tracker, op);
        break;
    case TC_OP_END_SEND:
        end_send(tracker, op);
        break;
    case TC_OP_RECEIVE:
        /* TAU records a nonblocking receive only where it completes. */
        add_receive(tracker, op, !(op->traits & (TC_CALL_WAITS | TC_CALL_TESTS)));
        break;
    case TC_OP_START_RECEIVE:
        start_receive(tracker, op);
        break;
    case TC_OP_END_RECEIVE:
        end_receive(tracker, op);
        break;
    case TC_OP_COLLECTIVE:
        add_collective(tracker, op);
        break;
    case TC_OP_START_COLLECTIVE:
        start_collective(tracker, op);
        break;
    case TC_OP_END_COLLECTIVE:
        end_collective(tracker, op);
        break;
    case TC_OP_CANCELLED:
        cancel(tracker, *op);
        break;
    case TC_OP_NUMBER:
        tc_give_number(&thread_at(tracker, op->event.location)->numbering, op->sequence_number);
        break;
    case TC_OP_REMARK:
        place_remark(tracker, *op);
        break;
    case TC_OP_PAUSE:
    case TC_OP_RESUME:
        pause_or_resume(tracker, *op);
        break;
    case TC_OP_EMPTY_CALL:
        note_empty_call(tracker, op);
        break;
    case TC_OP_START_FILE_REQUEST:
    case TC_OP_END_FILE_REQUEST:
        tc_track_file_request(&tracker->file_requests, op);
        break;
    case TC_OP_TRANSFER:
    case TC_OP_END_TRANSFER:
    case TC_OP_LOCK:
    case TC_OP_UNLOCK:
        tc_track_one_sided(&tracker->one_sided, op);
    }
}

tc_tracker *tc_tracker_new(const tc_trace *trace, tc_anomalies *anomalies, tc_remarks *remarks,
                           tc_arena *arena) {
    tc_tracker *tracker = TC_NEW(tc_tracker, 1);
    *tracker = (tc_tracker){trace, anomalies, remarks, arena,
                            .has_number_parameter = trace->definitions.has_number_parameter};
    return tracker;
}

/* Rows are written whole, so only the side columns need to go. */
static void clear_records(tc_store_writer *writer) {
    tc_store *store = &writer->store;
    for (int field = 0; store->columns && field < TC_SIDE_COLUMN_COUNT; field++)
        tc_free(store->columns[field].values);
    tc_free(store->columns);
    store->columns = NULL;
    store->count = store->side_columns = 0;
}

static void begin_store(tc_tracker *tracker, int kind, tc_event_kind event_kind,
                        uint64_t capacity) {
    if (tracker->is_second_reading) {
        clear_records(&tracker->records[kind]);
        tc_store_reserve(&tracker->records[kind], (uint32_t)capacity, tracker->arena);
        return;
    }
    const tc_paths *paths = &tracker->trace->paths;
    tracker->records[kind] = tc_store_begin(event_kind, (uint32_t)capacity, tracker->first_location,
                                            paths->first, paths->mask, tracker->arena);
}

void tc_tracker_begin(tc_tracker *tracker, uint32_t process, const tc_location_facts *locations,
                      const uint64_t *of_kind, bool is_threaded) {
    const tc_definitions *definitions = &tracker->trace->definitions;
    tracker->first_location = definitions->processes.items[process].first_location;
    tracker->thread_count = definitions->processes.items[process].location_count;
    tracker->is_threaded = is_threaded;
    tracker->shares_handle = definitions->recorder->shares_send_handle;
    static const tc_handle_pool empty_pool;
    thread_state *threads = tracker->is_second_reading
                                ? tracker->threads.items
                                : TC_SCRATCH(tracker->threads, tracker->thread_count);
    for (size_t t = 0; t < tracker->thread_count; t++)
        threads[t] =
            (thread_state){.step = locations[t].first_step,
                           .blocking_send = TC_NONE,
                           .pool = tracker->is_second_reading ? threads[t].pool : empty_pool};

    const uint64_t postings = of_kind[TC_KIND_RECV] + of_kind[TC_KIND_IRECV_REQUEST];
    tracker->most_receives = (uint32_t)(postings + of_kind[TC_KIND_IRECV]);
    begin_store(tracker, SENDS, TC_SEND_EVENT, of_kind[TC_KIND_SEND] + of_kind[TC_KIND_ISEND]);
    begin_store(tracker, RECEIVES, TC_RECEIVE_EVENT, postings);
    begin_store(tracker, COLLECTIVES, TC_COLLECTIVE_EVENT,
                of_kind[TC_KIND_COLLECTIVE_END] + of_kind[TC_KIND_RMA_COLLECTIVE_END] +
                    of_kind[TC_KIND_COLLECTIVE_REQUEST]);
    tracker->unposted.indices.count = tracker->unposted.places.count =
        tracker->stamped_early.count = 0;
    tracker->open_requests = 0;
    tracker->has_completions = tracker->has_invalid_envelopes = false;
    tracker->sends = tracker->receives = tracker->bytes_sent = tracker->bytes_received = 0;
    tracker->collectives_sure_until = TC_FOREVER;
    tracker->unstarted_collective.kind = TC_NO_EVENT;
    tracker->pauses.gaps.count = tracker->pauses.paused_threads = 0;
    tc_requests_begin(&tracker->requests);
}

static void end_reading(tc_tracker *tracker) {
    tc_requests_free(&tracker->requests);
    for (size_t t = 0; t < tracker->thread_count; t++)
        TC_RELEASE(tracker->threads.items[t].numbering.records);
    tc_empty_calls_free(&tracker->empty_calls);
    tc_file_requests_free(&tracker->file_requests);
    tc_close_one_sided(&tracker->one_sided, &tracker->pauses, tracker->anomalies);
}

bool tc_tracker_needs_second_reading(tc_tracker *tracker) {
    bool is_held_up = false;
    for (size_t t = 0; t < tracker->thread_count; t++)
        is_held_up |= tc_pool_is_held_up(&tracker->threads.items[t].pool);
    if (!is_held_up || tracker->is_second_reading) return false;
    for (size_t t = 0; t < tracker->thread_count; t++)
        tc_pool_begin_again(pool_of(tracker, &tracker->threads.items[t]));
    end_reading(tracker);
    tracker->is_second_reading = true;
    return true;
}

void tc_tracker_end_inside(tc_tracker *tracker, const tc_event *call) {
    tc_tracker_end_at(tracker, call, TC_EXCUSE_STOPPED);
    TC_LAST(tracker->pauses.gaps).is_inside_call = true;
}

void tc_tracker_end_at(tc_tracker *tracker, const tc_event *last, tc_excuse excuse) {
    /* With several threads, the others may have gone on recording. */
    const tc_store *receives = &tracker->records[RECEIVES].store;
    uint32_t position = receives->count;
    while (tracker->is_threaded && position &&
           tc_posted_at((tc_record){receives, position - 1}) > last->time)
        position--;
    tc_end_recording_at(&tracker->pauses, last, position, excuse);
}

bool tc_tracker_has_ended(const tc_tracker *tracker) {
    return tc_recording_has_ended(&tracker->pauses);
}

tc_event tc_last_communication(const tc_tracker *tracker, uint32_t location) {
    tc_event last = {0};
    for (int kind = 0; kind < KINDS; kind++)
        for (tc_record record = {&tracker->records[kind].store, 0};
             record.index < record.store->count; record.index++)
            if (tc_location_of(record) == location && tc_event_number(record) > last.number &&
                (tc_is_matchable(record) || tc_excuse_of(record)))
                last = tc_event_of(record);
    return last;
}

static void count_invalid_envelopes(const tc_tracker *tracker, tc_process_facts *facts,
                                    uint64_t *unchecked) {
    for (int kind = SENDS; kind <= RECEIVES; kind++)
        for (tc_record record = {&tracker->records[kind].store, 0};
             record.index < record.store->count; record.index++) {
            if (!tc_excuse_of(record) || tc_is_no_message(record)) continue;
            unchecked[tc_excuse_of(record)]++;
            if (kind != SENDS) continue;
            facts->invalid_sends++;
            facts->invalid_excuse = tc_excuse_of(record);
        }
}

#define KEEP(array) tc_arena_copy(tracker->arena, (array).items, (array).count, TC_ITEM_SIZE(array))

static void close_requests(tc_tracker *tracker, tc_activity *activity,
                           const tc_map *special_calls) {
    const tc_request_evidence evidence = {tracker->trace->definitions.recorder,
                                          &tracker->pauses,
                                          &tracker->empty_calls,
                                          special_calls,
                                          &tracker->file_requests,
                                          tracker->has_completions,
                                          &tracker->records[SENDS],
                                          &tracker->records[RECEIVES].store,
                                          &tracker->records[COLLECTIVES].store};
    tc_unknown_receives unknown = {0};
    tc_open_collectives unplaced = {0};
    tc_explain_open_requests(&evidence, tracker->anomalies, &unknown, &unplaced);
    activity->open_collectives = (tc_open_collectives){KEEP(unplaced), unplaced.count, 0};

    TC_RELEASE(unplaced);
    activity->unknown_receives = (tc_unknown_receives){KEEP(unknown), unknown.count, 0};
    TC_RELEASE(unknown);
}

void tc_tracker_close(tc_tracker *tracker, const tc_map *special_calls, tc_activity *activity,
                      tc_process_facts *facts, uint64_t *unchecked) {
    tc_store_writer *records = tracker->records;
    for (size_t t = 0; t < tracker->thread_count; t++)
        tc_pool_close(pool_of(tracker, &tracker->threads.items[t]));
    tracker->is_second_reading = false;
    if (tracker->unstarted_collective.kind && !tracker->pauses.gaps.count)
        tc_anomalies_add(tracker->anomalies, TC_UNRECORDED_COMPLETION,
                         tracker->unstarted_collective);
    if (tracker->is_threaded) {
        tc_mark_overlaps(&records[SENDS], &(tc_indices){0});
        tc_mark_overlaps(&records[RECEIVES], &tracker->unposted.indices);
    }
    tc_doubt_buffer_lengths(&records[RECEIVES],
                            tracker->trace->definitions.recorder->buffer_lengths);
    tc_place_receives(&tracker->arranger, &records[RECEIVES], &tracker->unposted, &tracker->pauses);
    if (tracker->open_requests || tracker->has_invalid_envelopes ||
        tracker->file_requests.open.count)
        close_requests(tracker, activity, special_calls);
    end_reading(tracker);
    if (tracker->has_invalid_envelopes) count_invalid_envelopes(tracker, facts, unchecked);
    facts->sends = tracker->sends;
    facts->receives = tracker->receives;
    facts->bytes_sent = tracker->bytes_sent;
    facts->bytes_received = tracker->bytes_received;
    facts->collectives_sure_until = tracker->collectives_sure_until;

    activity->send_runs = tc_split_into_runs(&tracker->arranger, &records[SENDS], tracker->arena);
    activity->collective_runs =
        tc_split_into_runs(&tracker->arranger, &records[COLLECTIVES], tracker->arena);
    activity->sends = tc_store_finish(&records[SENDS], tracker->arena);
    activity->receives = tc_store_finish(&records[RECEIVES], tracker->arena);
    activity->collectives = tc_store_finish(&records[COLLECTIVES], tracker->arena);
    activity->gaps = KEEP(tracker->pauses.gaps);
    activity->gap_count = (uint32_t)tracker->pauses.gaps.count;
}

void tc_tracker_free(tc_tracker *tracker) {
    TC_RELEASE(tracker->threads);
    TC_RELEASE(tracker->unposted.indices);
    TC_RELEASE(tracker->unposted.places);
    TC_RELEASE(tracker->stamped_early);
    TC_RELEASE(tracker->pauses.gaps);
    tc_arranger_free(&tracker->arranger);
    tc_free(tracker);
}
