/* Applies operations as they come: the hot path of reading. */
#include "reader/requests/ledger.h"

#include "reader/calls.h"

/* An open request is an index into one of three arrays. */
enum { SEND_REQUEST, RECEIVE_REQUEST, COLLECTIVE_REQUEST, REQUEST_SHIFT = 30 };

/* The node of a request that has ended, but at no point where anything waits for it. */
enum { ENDED_NOWHERE = 0 };

/* Open MPI finishes sends up to about this size at once, and gives them all one handle. */
enum { LARGEST_IMMEDIATE_SEND = 8192 };

static inline tc_thread_state *thread_of(tc_ledger *ledger, const tc_operation *op) {
    tc_thread_state *thread = &ledger->threads.items[op->event.location - ledger->first_location];
    /* All that one call posts is posted before any of it completes, as in MPI_Sendrecv. */
    if (thread->call != op->call) {
        thread->call = op->call;
        thread->node_at_call = thread->node;
    }
    return thread;
}

TC_OUT_OF_LINE static void extend(tc_ledger *ledger, tc_record *record, tc_extension extension) {
    if (!(record->flags & TC_EXTENDED))
        record->wide = TC_ARENA_NEW(&ledger->arena, tc_extension, 1);
    *record->wide = extension;
    record->flags |= TC_EXTENDED;
}

static inline void store(tc_ledger *ledger, tc_record *record, const tc_operation *op,
                         uint64_t entered, uint32_t after, uint32_t done) {
    const tc_event *event = &op->event;
    const uint64_t lead = event->time - entered;
    tc_prefetch_after(record);
    *record = (tc_record){.time = event->time,
                          .narrow = {(uint32_t)lead, (uint32_t)event->bytes},
                          .event = event->number & ((UINT64_C(1) << 40) - 1),
                          .path = event->path & TC_INDEX_LIMIT,
                          .comm = event->comm & TC_INDEX_LIMIT,
                          .fate = op->fate,
                          .peer = event->peer & TC_INDEX_LIMIT,
                          .flags = op->flags,
                          .location = event->location & TC_INDEX_LIMIT,
                          .tag = event->tag,
                          .after = after,
                          .done = done};
    if ((lead | event->bytes) > UINT32_MAX || op->flags & TC_NUMBERED)
        extend(ledger, record, (tc_extension){entered, event->bytes, op->sequence});
}

TC_OUT_OF_LINE static void await_number(tc_thread_state *thread, tc_record *record) {
    if (thread->numbering_call != thread->call) {
        thread->numbering_call = thread->call;
        thread->unnumbered.count = thread->next_to_number = 0;
    }
    TC_PUSH(thread->unnumbered, record);
}

static void give_number(tc_ledger *ledger, const tc_operation *op) {
    tc_thread_state *thread = &ledger->threads.items[op->event.location - ledger->first_location];
    if (thread->next_to_number == thread->unnumbered.count) return;
    tc_record *record = thread->unnumbered.items[thread->next_to_number++];
    if (record->flags & TC_NUMBERED) return;
    extend(ledger, record, (tc_extension){tc_entered(record), tc_bytes_of(record), op->sequence});
    record->flags |= TC_NUMBERED;
}

TC_OUT_OF_LINE static void note_span(tc_call_spans *spans, const tc_operation *op) {
    TC_PUSH(*spans, (tc_call_span){op->event.entered, op->left, op->event.location});
}

/* A repeated id leaves the earlier request open for good. */
static inline void open_request(tc_ledger *ledger, const tc_operation *op, uint32_t kind,
                                size_t index) {
    const uint32_t request = kind << REQUEST_SHIFT | (uint32_t)index;
    tc_requests_put(&ledger->requests, op->id, op->event.location, request);
    ledger->open_requests++;
}

static inline uint32_t take_by_id(tc_ledger *ledger, const tc_operation *op) {
    return tc_requests_take(&ledger->requests, op->id, op->event.location, ledger->first_location,
                            (uint32_t)ledger->thread_count);
}

static tc_record *record_of(const tc_ledger *ledger, uint32_t request) {
    tc_record *const arrays[] = {ledger->sends.items, ledger->receives, ledger->collectives.items};
    return &arrays[request >> REQUEST_SHIFT][request & ((1U << REQUEST_SHIFT) - 1)];
}

/* A request that ended in a gap is still listed, and must not hide another thread's newer one. */
static uint32_t prefer_newer(tc_ledger *ledger, const tc_operation *op, uint32_t request) {
    while (request != TC_NONE && record_of(ledger, request)->time < TC_LAST(ledger->gaps).end) {
        const uint32_t other = take_by_id(ledger, op);
        if (other == TC_NONE) break;
        if (record_of(ledger, other)->time > record_of(ledger, request)->time) request = other;
    }
    return request;
}

static inline uint32_t take_request(tc_ledger *ledger, const tc_operation *op) {
    const uint32_t request = take_by_id(ledger, op);
    return ledger->is_threaded && ledger->gaps.count ? prefer_newer(ledger, op, request) : request;
}

/* The index of the request that `op` ends, or TC_NONE if no request of this kind has its id. */
static inline uint32_t end_request(tc_ledger *ledger, const tc_operation *op, uint32_t kind) {
    const uint32_t request = take_request(ledger, op);
    ledger->completions++;
    if (request == TC_NONE || request >> REQUEST_SHIFT != kind) return TC_NONE;
    ledger->open_requests--;
    return request & ((1U << REQUEST_SHIFT) - 1);
}

static void add_send(tc_ledger *ledger, const tc_operation *op) {
    tc_thread_state *thread = thread_of(ledger, op);
    const size_t index = ledger->sends.count++;
    tc_record *send = &ledger->sends.items[index];
    const bool is_request = op->kind == TC_OP_START_SEND;
    store(ledger, send, op, op->event.entered, thread->node_at_call,
          is_request ? TC_NONE : ++thread->node);
    if (is_request || op->traits & TC_CALL_BLOCKS) {
        if (op->traits & TC_CALL_SYNCHRONOUS) send->flags |= TC_MUST_WAIT | TC_MAY_WAIT;
        if (op->traits & TC_CALL_STANDARD) send->flags |= TC_MAY_WAIT;
    }
    if (is_request) {
        open_request(ledger, op, SEND_REQUEST, index);
        if (ledger->definitions->recorder->shares_send_handle && !ledger->is_threaded &&
            !(send->flags & TC_MUST_WAIT) && op->event.bytes <= LARGEST_IMMEDIATE_SEND) {
            send->flags |= TC_SHARES_HANDLE;
            ledger->open_sharers++;
        }
    }
    if (ledger->has_number_parameter) await_number(thread, send);
    if (ledger->is_threaded) note_span(&ledger->send_spans, op);
}

/* Which of the sends that share a handle a wait ended is not known. So none of them waits until the
 * last one ends, when all have. */
static void end_sharer(tc_ledger *ledger, tc_thread_state *thread, tc_record *send) {
    tc_record_list *finished = &ledger->finished_sharers;
    send->done = ENDED_NOWHERE;
    if (send->flags & TC_MAY_WAIT) TC_PUSH(*finished, send);
    send->flags &= (uint8_t)~TC_MAY_WAIT;
    if (--ledger->open_sharers) return;
    for (size_t i = 0; i < finished->count; i++) {
        finished->items[i]->flags |= TC_MAY_WAIT;
        finished->items[i]->done = ++thread->node;
    }
    finished->count = 0;
}

static void end_send(tc_ledger *ledger, const tc_operation *op) {
    tc_thread_state *thread = thread_of(ledger, op);
    const uint32_t index = end_request(ledger, op, SEND_REQUEST);
    if (index == TC_NONE) return;
    tc_record *send = &ledger->sends.items[index];
    if (!(op->traits & (TC_CALL_WAITS_FOR_ALL | TC_CALL_BLOCKS)) && !(send->flags & TC_MUST_WAIT))
        send->flags &= (uint8_t)~TC_MAY_WAIT;
    if (send->flags & TC_SHARES_HANDLE)
        end_sharer(ledger, thread, send);
    else
        send->done = ++thread->node;
}

static inline tc_record *post_receive(tc_ledger *ledger, const tc_operation *op) {
    if (ledger->is_threaded) note_span(&ledger->receive_spans, op);
    return &ledger->receives[ledger->receive_count++];
}

static inline void complete_receive(tc_ledger *ledger, const tc_operation *op,
                                    tc_thread_state *thread, tc_record *receive, uint32_t after) {
    /* A test does not wait, so it cannot be kept waiting by a late sender. */
    const uint64_t entered = op->traits & TC_CALL_TESTS ? op->event.time : op->event.entered;
    store(ledger, receive, op, entered, after, ++thread->node);
    receive->flags |=
        TC_MUST_WAIT | TC_MAY_WAIT | (op->traits & TC_CALL_BLOCKS ? TC_ALONE_IN_CALL : 0);
    if (ledger->has_number_parameter) await_number(thread, receive);
    if (op->fate == TC_NO_MESSAGE) return;
    ledger->facts.receives++;
    ledger->facts.bytes_received += op->event.bytes;
    if (op->fate != TC_BY_ORDER) {
        ledger->unchecked[op->fate]++;
        ledger->spoiled_receives++;
    }
}

static void add_receive(tc_ledger *ledger, const tc_operation *op) {
    tc_thread_state *thread = thread_of(ledger, op);
    /* TAU records a nonblocking receive only where it completes. */
    const bool posted_here = !(op->traits & (TC_CALL_WAITS | TC_CALL_TESTS));
    complete_receive(ledger, op, thread, post_receive(ledger, op),
                     posted_here ? thread->node_at_call : TC_NONE);
}

static void start_receive(tc_ledger *ledger, const tc_operation *op) {
    const uint32_t after = thread_of(ledger, op)->node_at_call;
    open_request(ledger, op, RECEIVE_REQUEST, ledger->receive_count);
    store(ledger, post_receive(ledger, op), op, op->event.entered, after, TC_NONE);
}

/* It was posted while recording was off, if it ever was. */
TC_OUT_OF_LINE static tc_record *add_unplaced(tc_ledger *ledger) {
    /* All at once, since records are pointed to until they get their numbers. */
    TC_RESERVE(ledger->unplaced, ledger->unplaced_room);
    TC_PUSH(ledger->unplaced_at,
            ledger->gaps.count ? TC_LAST(ledger->gaps).receives_before : ledger->receive_count);
    return &ledger->unplaced.items[ledger->unplaced.count++];
}

static void end_receive(tc_ledger *ledger, const tc_operation *op) {
    tc_thread_state *thread = thread_of(ledger, op);
    const uint32_t index = end_request(ledger, op, RECEIVE_REQUEST);
    tc_record *receive = index == TC_NONE ? add_unplaced(ledger) : &ledger->receives[index];
    complete_receive(ledger, op, thread, receive, index == TC_NONE ? TC_NONE : receive->after);
}

static void lose_count_of_collectives(tc_ledger *ledger, uint64_t time) {
    ledger->facts.collectives_sure_until = TC_MIN(ledger->facts.collectives_sure_until, time);
}

static void add_collective(tc_ledger *ledger, const tc_operation *op) {
    tc_thread_state *thread = thread_of(ledger, op);
    const bool is_request = op->kind == TC_OP_START_COLLECTIVE;
    if (is_request) open_request(ledger, op, COLLECTIVE_REQUEST, ledger->collectives.count);
    if (tc_is_unchecked(op->fate)) lose_count_of_collectives(ledger, op->event.entered);
    store(ledger, &ledger->collectives.items[ledger->collectives.count++], op, op->event.entered,
          thread->node_at_call, is_request ? TC_NONE : ++thread->node);
}

/* A nonblocking collective keeps the call path of its start, which names the operation. */
static void end_collective(tc_ledger *ledger, const tc_operation *op) {
    tc_thread_state *thread = thread_of(ledger, op);
    const uint32_t index = end_request(ledger, op, COLLECTIVE_REQUEST);
    if (index == TC_NONE) {
        lose_count_of_collectives(ledger, ledger->gaps.count ? TC_LAST(ledger->gaps).begin : 0);
        return;
    }
    tc_record *collective = &ledger->collectives.items[index];
    const tc_record start = *collective;
    /* In a gap, the id may have gone to another collective. */
    if (tc_is_unchecked(op->fate) || tc_gap_after(ledger, start.time))
        lose_count_of_collectives(ledger, tc_entered(&start) - 1);
    store(ledger, collective, op, tc_entered(&start), start.after, ++thread->node);
    collective->path = start.path;
    collective->tag |= start.tag;
    if (start.tag & TC_AMONG_NEIGHBOURS) collective->flags &= (uint8_t)~TC_MUST_WAIT;
}

static void cancel(tc_ledger *ledger, const tc_operation *op) {
    const uint32_t request = take_request(ledger, op);
    if (request == TC_NONE) return;
    tc_record *record = record_of(ledger, request);
    tc_thread_state *thread = thread_of(ledger, op);
    ledger->open_requests--;
    record->fate = TC_NO_MESSAGE;
    record->flags &= (uint8_t)~TC_MAY_WAIT;
    record->done = ENDED_NOWHERE;
    if (record->flags & TC_SHARES_HANDLE) end_sharer(ledger, thread, record);
}

static void pause_or_resume(tc_ledger *ledger, const tc_operation *op) {
    tc_thread_state *thread = thread_of(ledger, op);
    const bool pauses = op->kind == TC_OP_PAUSE;
    if (pauses == thread->is_paused) {
        /* Switched on with no "off" before it: the recorder started in mid-run. */
        if (!pauses && !ledger->gaps.count && !ledger->receive_count && !ledger->sends.count &&
            !ledger->collectives.count)
            TC_PUSH(ledger->gaps,
                    (tc_gap){0, op->event.time, 0, TC_UNCHECKED_PAUSED, op->event, 0});
        return;
    }
    thread->is_paused = pauses;
    if (pauses && ledger->paused_threads++ == 0)
        TC_PUSH(ledger->gaps, (tc_gap){op->event.time, TC_FOREVER, ledger->receive_count,
                                       TC_UNCHECKED_PAUSED, op->event, 0});
    if (pauses || --ledger->paused_threads) return;
    TC_LAST(ledger->gaps).end = op->event.time;
    TC_LAST(ledger->gaps).receives_by_end = ledger->receive_count;
}

static void note_silent_call(tc_ledger *ledger, const tc_operation *op) {
    if (!ledger->open_requests) return;
    const uint64_t time = op->event.time;
    if (op->traits & TC_CALL_FREES) TC_PUSH(ledger->frees, time);
    if (op->traits & TC_CALL_CANCELS) ledger->last_cancel = TC_MAX(ledger->last_cancel, time);
    if (op->traits & TC_CALL_WAITS) TC_PUSH(ledger->silent_waits, op->event);
    if (op->traits & (TC_CALL_WAITS | TC_CALL_TESTS))
        ledger->last_silent_completion = TC_MAX(ledger->last_silent_completion, time);
}

tc_applier *const tc_appliers[] = {
    [TC_OP_SEND] = add_send,
    [TC_OP_START_SEND] = add_send,
    [TC_OP_END_SEND] = end_send,
    [TC_OP_RECEIVE] = add_receive,
    [TC_OP_START_RECEIVE] = start_receive,
    [TC_OP_END_RECEIVE] = end_receive,
    [TC_OP_COLLECTIVE] = add_collective,
    [TC_OP_START_COLLECTIVE] = add_collective,
    [TC_OP_END_COLLECTIVE] = end_collective,
    [TC_OP_CANCELLED] = cancel,
    [TC_OP_NUMBER] = give_number,
    [TC_OP_PAUSE] = pause_or_resume,
    [TC_OP_RESUME] = pause_or_resume,
    [TC_OP_SILENT_CALL] = note_silent_call,
    [TC_OP_TRANSFER] = tc_apply_one_sided,
    [TC_OP_END_TRANSFER] = tc_apply_one_sided,
    [TC_OP_LOCK] = tc_apply_one_sided,
    [TC_OP_UNLOCK] = tc_apply_one_sided,
};
