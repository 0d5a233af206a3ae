/* Sends, receives, their requests and their sequence numbers. */
#include "reader/events/attributes.h"
#include "reader/events/callbacks.h"
#include "reader/events/details.h"

typedef struct {
    uint32_t peer, comm, tag;
    uint64_t bytes, request;
} message;

/* Where a message is no whole number of the receive's type, MPI_Get_count gives MPI_UNDEFINED, and
 * recorders multiply that by the type's size. It is -32766 in Open MPI and MPICH. */
static bool is_undefined_length(uint64_t bytes) {
    return bytes > INT64_MAX && -bytes % 32766 == 0;
}

/* The receive did complete, but nothing else that the event says can be trusted. */
TC_OUT_OF_LINE static OTF2_CallbackCode submit_garbled(tc_scan *scan, uint64_t time,
                                                       uint64_t number, uint64_t request) {
    tc_operation op = tc_scan_operation(scan, TC_OP_END_RECEIVE, TC_RECEIVE_EVENT, time, number);
    op.excuse = TC_EXCUSE_UNRECORDED;
    op.event.kind = TC_OTHER_EVENT;
    tc_anomalies_add(&scan->context->anomalies, TC_UNRECORDED_COMPLETION, op.event);
    op.id = request;
    return tc_scan_submit(scan, &op);
}

/* As the files number them. */
static const uint8_t written_kinds[] = {[TC_OP_SEND] = TC_KIND_SEND,
                                        [TC_OP_START_SEND] = TC_KIND_ISEND,
                                        [TC_OP_END_SEND] = TC_KIND_ISEND_COMPLETE,
                                        [TC_OP_RECEIVE] = TC_KIND_RECV,
                                        [TC_OP_START_RECEIVE] = TC_KIND_IRECV_REQUEST,
                                        [TC_OP_END_RECEIVE] = TC_KIND_IRECV};

static TC_INLINE tc_event_kind side_of(tc_operation_kind kind) {
    return kind <= TC_OP_END_SEND ? TC_SEND_EVENT : TC_RECEIVE_EVENT;
}

static TC_INLINE void begin_message(tc_scan *scan, tc_operation *op, tc_operation_kind kind,
                                    uint64_t time, uint64_t number, message written) {
    tc_begin_operation(scan, op, kind, side_of(kind), time, number);
    op->id = written.request;
    op->event.peer = written.peer;
    op->event.tag = written.tag;
    op->event.bytes = written.bytes;
}

static TC_INLINE OTF2_CallbackCode submit_message(tc_scan *scan, tc_operation *op,
                                                  const OTF2_AttributeList *attributes,
                                                  tc_details *details) {
    op->details = tc_take_details(scan, attributes, details);
    if (op->event.kind == TC_RECEIVE_EVENT && !TC_USUALLY(!is_undefined_length(op->event.bytes))) {
        if (!op->details) *details = (tc_details){.context = TC_NONE};
        details->length_is_unknown = true;
        op->details = details;
        op->event.bytes = 0;
    }
    op->traits |= tc_borrowed_traits(scan, op->details);
    return tc_scan_submit(scan, op);
}

static TC_INLINE OTF2_CallbackCode submit_request(tc_scan *scan, tc_operation_kind kind,
                                                  uint64_t time, uint64_t number,
                                                  const OTF2_AttributeList *attributes,
                                                  uint64_t request) {
    tc_operation op;
    tc_details details;
    tc_begin_operation(scan, &op, kind,
                       kind == TC_OP_START_RECEIVE ? TC_RECEIVE_EVENT : TC_SEND_EVENT, time,
                       number);
    if (kind == TC_OP_START_RECEIVE) op.details = tc_take_details(scan, attributes, &details);
    op.id = request;
    return tc_scan_submit(scan, &op);
}

TC_OUT_OF_LINE static OTF2_CallbackCode
read_message_slowly(tc_operation_kind kind, uint64_t time, uint64_t number, void *user,
                    const OTF2_AttributeList *attributes, uint32_t peer, uint32_t comm,
                    uint32_t tag, uint64_t bytes, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (!tc_scan_expects(scan, written_kinds[kind])) return OTF2_CALLBACK_INTERRUPT;
    if (kind == TC_OP_END_RECEIVE && scan->definitions->recorder->garbles_completions)
        return submit_garbled(scan, time, number, request);
    tc_operation op;
    tc_details details;
    begin_message(scan, &op, kind, time, number, (message){peer, comm, tag, bytes, request});
    tc_resolve_envelope(&scan->envelopes, &op, comm);
    return submit_message(scan, &op, attributes, &details);
}

static TC_INLINE OTF2_CallbackCode read_message(tc_operation_kind kind, uint64_t time,
                                                uint64_t number, tc_scan *scan,
                                                const OTF2_AttributeList *attributes,
                                                message written) {
    const uint32_t peer = tc_known_peer(&scan->envelopes, written.comm, written.peer);
    if (!TC_USUALLY(
            peer != TC_NONE && written.tag < scan->envelopes.known_tags &&
            !(kind == TC_OP_END_RECEIVE && scan->definitions->recorder->garbles_completions) &&
            tc_begin_quickly(scan, written_kinds[kind], &time)))
        return read_message_slowly(kind, time, number, scan, attributes, written.peer, written.comm,
                                   written.tag, written.bytes, written.request);
    tc_operation op;
    tc_details details;
    begin_message(scan, &op, kind, time, number, written);
    op.event.comm = tc_known_comm_at(&scan->envelopes, written.comm)->comm;
    op.event.peer = peer;
    return submit_message(scan, &op, attributes, &details);
}

static TC_INLINE OTF2_CallbackCode read_request(tc_operation_kind kind, uint64_t time,
                                                uint64_t number, void *user,
                                                const OTF2_AttributeList *attributes,
                                                uint64_t request) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (!tc_scan_expects(scan, written_kinds[kind])) return OTF2_CALLBACK_INTERRUPT;
    return submit_request(scan, kind, time, number, attributes, request);
}

TC_FREQUENT static OTF2_CallbackCode on_send(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                             uint32_t tag, uint64_t bytes) {
    return read_message(TC_OP_SEND, time, number, user, attributes,
                        (message){peer, comm, tag, bytes, 0});
}

TC_FREQUENT static OTF2_CallbackCode on_isend(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                              uint32_t tag, uint64_t bytes, uint64_t request) {
    return read_message(TC_OP_START_SEND, time, number, user, attributes,
                        (message){peer, comm, tag, bytes, request});
}

TC_FREQUENT static OTF2_CallbackCode on_recv(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                             uint32_t tag, uint64_t bytes) {
    return read_message(TC_OP_RECEIVE, time, number, user, attributes,
                        (message){peer, comm, tag, bytes, 0});
}

TC_FREQUENT static OTF2_CallbackCode on_irecv(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                              uint32_t tag, uint64_t bytes, uint64_t request) {
    return read_message(TC_OP_END_RECEIVE, time, number, user, attributes,
                        (message){peer, comm, tag, bytes, request});
}

TC_FREQUENT static OTF2_CallbackCode on_isend_complete(TC_EVENT_PARAMETERS, uint64_t request) {
    return read_request(TC_OP_END_SEND, time, number, user, attributes, request);
}

TC_FREQUENT static OTF2_CallbackCode on_irecv_request(TC_EVENT_PARAMETERS, uint64_t request) {
    return read_request(TC_OP_START_RECEIVE, time, number, user, attributes, request);
}

static OTF2_CallbackCode on_cancelled(TC_EVENT_PARAMETERS, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    return submit_request(scan, TC_OP_CANCELLED, time, number, attributes, request);
}

static OTF2_CallbackCode on_unsigned_parameter(TC_EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                               uint64_t value) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    const uint32_t name = tc_meaning_of_parameter(scan, parameter);
    if (name != TC_SEQUENCE_NUMBER) {
        if (name != TC_NONE) tc_read_named_event(scan, name, time, number, value, attributes);
        return OTF2_CALLBACK_SUCCESS;
    }
    const tc_operation op = {.event = {.time = time, .entered = time, .location = scan->location},
                             .sequence_number = value,
                             .call = number,
                             .kind = TC_OP_NUMBER};
    return tc_scan_submit(scan, &op);
}

void tc_set_message_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_isend);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_isend_complete);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_recv);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_irecv_request);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_irecv);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on_cancelled);
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(callbacks, on_unsigned_parameter);
}
