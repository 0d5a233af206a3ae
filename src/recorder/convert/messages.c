/* Sends, receives and probes. */
#include "recorder/convert/process.h"

static bool is_peer(const tc_local_comm *comm, int64_t rank) {
    return rank >= 0 && rank < comm->peers;
}

static uint64_t world_rank(const tc_process_state *p, const tc_local_comm *comm, int64_t peer) {
    const tc_rank_group *group = comm->remote ? comm->remote : comm->local;
    return group ? group->members[peer] : p->rank;
}

static void with_content(tc_process_state *p, const tc_logged_call *call, tc_record_kind kind,
                         const tc_entity *operation, tc_envelope envelope, size_t at) {
    tc_values fact;
    while (tc_next_fact(call, kind, 2, &at, &fact)) {
        if (fact.items[0] && fact.items[0] != operation->id) continue;
        const uint64_t peer = world_rank(p, operation->comm, envelope.peer);
        const uint64_t pair =
            kind == TC_FACT_SENT ? (uint64_t)p->rank << 32 | peer : peer << 32 | p->rank;
        const uint64_t channel = tc_mix(tc_mix(pair) + (uint64_t)envelope.tag);
        tc_with(p, TC_WITH_CONTENT,
                tc_catalog_content(p->catalog, (uint64_t)fact.items[1] ^ channel, 0));
        return;
    }
}

static void with_arguments(tc_process_state *p, const tc_entity *operation) {
    if (operation->is_persistent) tc_with(p, TC_WITH_ARGUMENTS_AT, operation->made_at->id);
}

static void with_envelope(tc_process_state *p, const tc_local_comm *comm, int64_t peer,
                          int64_t tag) {
    tc_with(p, TC_WITH_COMMUNICATOR, comm->index);
    if (peer >= 0) tc_with(p, TC_WITH_PEER, (uint64_t)peer);
    if (tag >= 0) tc_with(p, TC_WITH_TAG, (uint64_t)tag);
}

void tc_write_open_receive(tc_process_state *p, const tc_entity *operation) {
    with_envelope(p, operation->comm, operation->receive.peer, operation->receive.tag);
    tc_with(p, TC_WITH_CAPACITY, (uint64_t)operation->receive.bytes);
    tc_write_event(p, TC_EVENT_OPEN_RECEIVE, operation->receive.request);
}

static void write_receipt(tc_process_state *p, const tc_logged_call *call,
                          const tc_entity *operation, tc_values done) {
    const tc_envelope *posted = &operation->receive;
    const int64_t flags = done.items[1];
    tc_envelope got = *posted;
    if (done.count >= 5) got = (tc_envelope){done.items[2], done.items[3], done.items[4], 0};
    if (!is_peer(operation->comm, got.peer) || got.tag < 0) {
        tc_write_text_event(p, TC_EVENT_UNRECORDED, "MPI did not say which message it received");
        return;
    }
    if (flags & TC_DONE_TRUNCATED) got.bytes = posted->bytes;
    if (flags & TC_DONE_TRUNCATED) tc_with(p, TC_WITH_TRUNCATED, 1);
    if (flags & TC_DONE_NO_STATUS) tc_with(p, TC_WITH_LENGTH_UNKNOWN, 1);
    if (got.bytes != posted->bytes &&
        (posted->peer < 0 || posted->tag < 0 || operation->comm->is_unordered))
        tc_with(p, TC_WITH_CAPACITY, (uint64_t)posted->bytes);
    /* The digest's fact, which has two values, lies just before the completion's. */
    enum { BEFORE = 6 };
    const size_t place = (size_t)(done.items - call->values.items);
    if (call->fact_kinds >> TC_FACT_RECEIVED & 1 && place >= call->first_fact + BEFORE &&
        done.items[-BEFORE] == TC_FACT_RECEIVED && done.items[1 - BEFORE] == 2 &&
        done.items[2 - BEFORE] == done.items[0])
        with_content(p, call, TC_FACT_RECEIVED, operation, got, place - BEFORE);
    with_arguments(p, operation);
    const uint32_t peer = (uint32_t)got.peer, comm = operation->comm->index,
                   tag = (uint32_t)got.tag;
    if (posted->request)
        TC_WRITE(p, MpiIrecv, peer, comm, tag, (uint64_t)got.bytes, posted->request);
    else
        TC_WRITE(p, MpiRecv, peer, comm, tag, (uint64_t)got.bytes);
}

void tc_post_message(tc_process_state *p, const tc_logged_call *call, tc_entity *operation) {
    tc_envelope *send = &operation->send, *receive = &operation->receive;
    if (send->peer != TC_PROC_NULL) {
        const uint32_t peer = (uint32_t)send->peer, comm = operation->comm->index,
                       tag = (uint32_t)send->tag;
        if (operation->comm->is_unordered) with_content(p, call, TC_FACT_SENT, operation, *send, 0);
        with_arguments(p, operation);
        if (operation->kind)
            TC_WRITE_AT(p, call->entered, MpiIsend, peer, comm, tag, (uint64_t)send->bytes,
                        send->request = ++p->last_request);
        else
            TC_WRITE_AT(p, call->entered, MpiSend, peer, comm, tag, (uint64_t)send->bytes);
    }
    if (receive->peer == TC_PROC_NULL) return;
    tc_values done;
    if (operation->kind) {
        with_arguments(p, operation);
        TC_WRITE_AT(p, call->entered, MpiIrecvRequest, receive->request = ++p->last_request);
    } else if (!call->has_returned) {
        tc_write_open_receive(p, operation);
    } else if (tc_first_fact(call, TC_FACT_DONE, 2, &done)) {
        write_receipt(p, call, operation, done);
    }
}

void tc_end_message(tc_process_state *p, const tc_logged_call *call, tc_entity *operation,
                    tc_values done) {
    const bool is_void = done.items[1] & (TC_DONE_CANCELLED | TC_DONE_FAILED);
    const uint64_t send = operation->send.request, receive = operation->receive.request;
    if (send && is_void) TC_WRITE(p, MpiRequestCancelled, send);
    if (send && !is_void) TC_WRITE(p, MpiIsendComplete, send);
    if (receive && is_void) TC_WRITE(p, MpiRequestCancelled, receive);
    if (receive && !is_void) write_receipt(p, call, operation, done);
}

/* `roles` are those of the buffer, the count, the type, the peer and the tag. */
static void add_half(const tc_logged_call *call, tc_entity *operation, const char *roles,
                     tc_envelope *half) {
    const bool receives = half == &operation->receive;
    const int64_t peer = tc_argument(call, roles[3]), tag = tc_argument(call, roles[4]);
    const bool is_partitioned = call->call->flags & TC_IS_PARTITIONED,
               replaces = call->call->flags & TC_REPLACES;
    const int64_t count =
        tc_times(tc_argument(call, roles[1]), is_partitioned ? tc_argument(call, 'j') : 1);
    tc_datatype *type = tc_type_in(call, roles[2]);
    const int64_t least = receives ? TC_ANY : 0;
    if (peer < least || peer >= operation->comm->peers || tag < least || count < 0) return;
    *half = (tc_envelope){peer, tag, type ? tc_times(count, type->size) : 0, 0};
    if (replaces && receives) operation->buffers.count = 0;
    if (!is_partitioned)
        tc_use_buffer(operation, tc_argument(call, roles[0]), count, type, receives);
}

/* MPI pairs partitioned requests once, in the order of their making, and apart from all others. */
static void separate_partitions(tc_process_state *p, tc_entity *operation) {
    const bool sends = operation->send.peer >= 0;
    const tc_envelope *half = sends ? &operation->send : &operation->receive;
    if (half->peer < 0) return;
    const uint64_t peer = world_rank(p, operation->comm, half->peer);
    const uint64_t pair = sends ? (uint64_t)p->rank << 32 | peer : peer << 32 | p->rank;
    const uint64_t channel = tc_mix(tc_mix(pair + 1) + (uint64_t)half->tag);
    /* A rank that sends to itself counts its two ends apart. */
    const uint32_t occurrence =
        (*tc_map_at(&p->occurrences, channel + operation->comm->key, 1 + sends, 0))++;
    const uint64_t key = tc_mix(channel + operation->comm->key) + occurrence;
    operation->comm = tc_child_comm(p, operation->comm, channel);
    operation->comm->key = key;
}

void tc_convert_message(tc_process_state *p, tc_logged_call *call) {
    if (call->is_refused) return;
    tc_entity *operation = tc_new_operation(p, call, TC_MESSAGE_WORK);
    operation->comm = tc_comm_in(call, 'c');
    if (operation->comm && tc_takes(call, 'p'))
        add_half(call, operation, "bntpg", &operation->send);
    if (operation->comm && tc_takes(call, 'P'))
        add_half(call, operation, tc_takes(call, 'B') ? "BNTPG" : "bntPG", &operation->receive);
    if (operation->comm && call->call->flags & TC_IS_PARTITIONED) separate_partitions(p, operation);
    tc_post(p, call, operation);
}

void tc_convert_probe(tc_process_state *p, tc_logged_call *call) {
    tc_local_comm *comm = tc_comm_in(call, 'c');
    if (!comm || call->is_refused) return;
    if (!call->has_returned && !(call->call->flags & TC_IS_POLL)) {
        with_envelope(p, comm, tc_argument(call, 'P'), tc_argument(call, 'G'));
        tc_write_event(p, TC_EVENT_OPEN_PROBE, 0);
    }
    tc_values found, made;
    if (!tc_first_fact(call, TC_FACT_DONE, 5, &found) || !is_peer(comm, found.items[2])) return;
    if (tc_first_fact(call, TC_FACT_MADE, 2, &made)) {
        tc_entity *message = tc_add_entity(p, TC_MESSAGE, made.items[1]);
        message->comm = comm;
        message->is_active = true;
        message->posted_at = call->context;
        message->receive =
            (tc_envelope){found.items[2], found.items[3], found.items[4], ++p->last_request};
        TC_WRITE_AT(p, call->entered, MpiIrecvRequest, message->receive.request);
    }
    with_envelope(p, comm, found.items[2], found.items[3]);
    tc_write_event(p, TC_EVENT_PROBE, (uint64_t)found.items[4]);
}

void tc_convert_matched_receive(tc_process_state *p, tc_logged_call *call) {
    tc_entity *message = tc_handle(call, 'M');
    tc_datatype *type = tc_type_in(call, 'T');
    const int64_t capacity = type ? tc_times(tc_argument(call, 'N'), type->size) : 0;
    if (!call->has_returned) {
        if (message) message->receive.bytes = capacity;
        return;
    }
    tc_entity *operation = tc_new_operation(p, call, TC_OTHER_WORK);
    operation->name = "matched receive";
    if (message && message->comm) {
        const tc_envelope got = message->receive;
        const bool is_cut = got.bytes > capacity;
        if (is_cut) tc_with(p, TC_WITH_TRUNCATED, 1);
        if (got.bytes < capacity &&
            (message->posted_at->properties[TC_WILDCARDS] || message->comm->is_unordered))
            tc_with(p, TC_WITH_CAPACITY, (uint64_t)capacity);
        with_content(p, call, TC_FACT_RECEIVED, message, got, 0);
        tc_with(p, TC_WITH_ARGUMENTS_AT, call->context->id);
        TC_WRITE(p, MpiIrecv, (uint32_t)got.peer, message->comm->index, (uint32_t)got.tag,
                 (uint64_t)(is_cut ? capacity : got.bytes), got.request);
        tc_use_buffer(operation, tc_argument(call, 'B'), tc_argument(call, 'N'), type, true);
        tc_remove_entity(p, message);
    }
    tc_post(p, call, operation);
}
