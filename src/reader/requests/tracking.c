/* Follows each operation. This is the hot path of reading: all of it is inlined into the callbacks,
 * and the rare cases are kept out of line. */
#include "model/collective_calls.h"
#include "reader/requests/details.h"
#include "reader/requests/receive_repairs.h"
#include "reader/requests/tracker_state.h"

static thread_state *thread_at(tc_tracker *tracker, uint32_t location) {
    assert(location - tracker->first_location < tracker->thread_count);
    return &tracker->threads.items[location - tracker->first_location];
}

static thread_state *thread_of(tc_tracker *tracker, const tc_operation *op) {
    thread_state *thread = thread_at(tracker, op->event.location);
    /* All that one call posts is posted before any of it completes, as in MPI_Sendrecv. */
    if (thread->call != op->call) {
        thread->call = op->call;
        thread->step_at_call = thread->steps.last;
    }
    return thread;
}

static uint32_t next_step(thread_state *thread, const tc_operation *op) {
    return tc_next_step(&thread->steps, op->event.entered);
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
    if (!TC_USUALLY(!op->details)) tc_add_details(draft->writer, draft->index, op->details, op->id);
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
        tc_put_step(&send, next_step(thread, op), blocks ? TC_ENDS_IN_OWN_CALL : TC_ENDS_UNSEEN);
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
    tc_put_completion(&send, at, tc_next_step(&thread->steps, at->entered), ending);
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
    if (!shares_handle(tracker, record_of(tracker, index))) {
        complete_send(tracker, thread, index, &op->event, tc_ending_in(op->traits));
        return;
    }
    const tc_event at = op->event; /* A copy, so that `op` can stay in registers. */
    if (!tc_pool_complete(pool_of(tracker, thread), index, &at, op->traits))
        end_foreign_send(tracker, thread, index, at, op->traits);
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
    tc_put_whole_call(&receive, &op->event, thread->step_at_call, next_step(thread, op),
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
    tc_put_completion(&receive, &op->event, next_step(thread, op), tc_ending_in(op->traits));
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
    tc_put_whole_call(&call, &op->event, thread->step_at_call, next_step(thread, op),
                      TC_ENDS_IN_OWN_CALL);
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
    tc_put_completion(&call, &op->event, next_step(thread, op), tc_ending_in(op->traits));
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
    tc_add_details(calls, index, op->details, 0);
}

TC_OUT_OF_LINE static void place_remark(tc_tracker *tracker, tc_operation op) {
    tc_remark *remark = &tracker->remarks->items[op.id];
    thread_state *thread = thread_at(tracker, op.event.location);
    /* A probe waits for the send that it finds, so it has a step of its own. */
    remark->step = remark->kind == TC_MPI_PROBE ? next_step(thread, &op) : thread->steps.last;
    if (remark->kind == TC_CALL_IN_PROGRESS)
        tc_undo_completion(&tracker->records[SENDS], &remark->event);
    if (remark->kind == TC_MPI_OPEN_COLLECTIVE) add_open_collective(tracker, &op, remark);
    if (remark->kind == TC_MPI_OPEN_REQUEST)
        tc_anomalies_add(tracker->anomalies, TC_OPEN_REQUEST, tc_beginning_of(remark));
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
