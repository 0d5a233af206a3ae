/* Sends, receives, their requests and their sequence numbers. */
#include "reader/events/attributes.h"
#include "reader/events/callbacks.h"
#include "reader/events/details.h"

typedef struct {
    uint32_t peer, comm, tag;
    uint64_t bytes, request;
} message;

/* A persistent send has the mode of the call that made it. */
TC_OUT_OF_LINE static uint32_t send_mode_at(const tc_definitions *definitions, uint32_t context) {
    const uint32_t region = definitions->contexts.items[context].region;
    return region == TC_NONE ? 0
                             : definitions->regions.items[region].traits &
                                   (TC_CALL_STANDARD | TC_CALL_SYNCHRONOUS);
}

/* Where a message is no whole number of the receive's type, MPI_Get_count gives MPI_UNDEFINED, and
 * recorders multiply that by the type's size. It is -32766 in Open MPI and MPICH. */
static bool is_undefined_length(uint64_t bytes) {
    return bytes > INT64_MAX && -bytes % 32766 == 0;
}

typedef struct {
    uint64_t time, number;
} moment;

static TC_INLINE OTF2_CallbackCode submit_message(tc_scan *scan, tc_operation_kind kind, moment at,
                                                  message written,
                                                  const OTF2_AttributeList *attributes) {
    tc_operation op;
    tc_begin_operation(scan, &op, kind, kind <= TC_OP_END_SEND ? TC_SEND_EVENT : TC_RECEIVE_EVENT,
                       at.time, at.number);
    op.id = written.request;
    op.event.peer = written.peer;
    op.event.tag = written.tag;
    op.event.bytes = written.bytes;
    tc_resolve_envelope(&scan->envelopes, &op, written.comm);
    tc_take_details(scan, &op, attributes);
    if (op.event.kind == TC_RECEIVE_EVENT && !TC_USUALLY(!is_undefined_length(written.bytes))) {
        if (!op.has_details) op.details = (tc_details){.context = TC_NONE};
        op.has_details = op.details.length_is_unknown = true;
        op.event.bytes = 0;
    }
    if (op.has_details && op.details.has_borrowed_arguments)
        op.traits |= send_mode_at(scan->definitions, op.details.context);
    return tc_scan_submit(scan, &op);
}

static TC_INLINE OTF2_CallbackCode submit_request(tc_scan *scan, tc_operation_kind kind, moment at,
                                                  uint64_t request,
                                                  const OTF2_AttributeList *attributes) {
    tc_operation op;
    tc_begin_operation(scan, &op, kind,
                       kind == TC_OP_START_RECEIVE ? TC_RECEIVE_EVENT : TC_SEND_EVENT, at.time,
                       at.number);
    if (kind == TC_OP_START_RECEIVE) tc_take_details(scan, &op, attributes);
    op.id = request;
    return tc_scan_submit(scan, &op);
}

TC_FREQUENT static OTF2_CallbackCode on_send(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                             uint32_t tag, uint64_t bytes) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (!tc_scan_expects(scan, TC_KIND_SEND)) return OTF2_CALLBACK_INTERRUPT;
    return submit_message(scan, TC_OP_SEND, (moment){time, number},
                          (message){peer, comm, tag, bytes, 0}, attributes);
}

TC_FREQUENT static OTF2_CallbackCode on_isend(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                              uint32_t tag, uint64_t bytes, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (!tc_scan_expects(scan, TC_KIND_ISEND)) return OTF2_CALLBACK_INTERRUPT;
    return submit_message(scan, TC_OP_START_SEND, (moment){time, number},
                          (message){peer, comm, tag, bytes, request}, attributes);
}

TC_FREQUENT static OTF2_CallbackCode on_recv(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                             uint32_t tag, uint64_t bytes) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (!tc_scan_expects(scan, TC_KIND_RECV)) return OTF2_CALLBACK_INTERRUPT;
    return submit_message(scan, TC_OP_RECEIVE, (moment){time, number},
                          (message){peer, comm, tag, bytes, 0}, attributes);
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

TC_FREQUENT static OTF2_CallbackCode on_irecv(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                              uint32_t tag, uint64_t bytes, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (!tc_scan_expects(scan, TC_KIND_IRECV)) return OTF2_CALLBACK_INTERRUPT;
    if (scan->definitions->recorder->garbles_completions)
        return submit_garbled(scan, time, number, request);
    return submit_message(scan, TC_OP_END_RECEIVE, (moment){time, number},
                          (message){peer, comm, tag, bytes, request}, attributes);
}

TC_FREQUENT static OTF2_CallbackCode on_isend_complete(TC_EVENT_PARAMETERS, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (!tc_scan_expects(scan, TC_KIND_ISEND_COMPLETE)) return OTF2_CALLBACK_INTERRUPT;
    return submit_request(scan, TC_OP_END_SEND, (moment){time, number}, request, attributes);
}

TC_FREQUENT static OTF2_CallbackCode on_irecv_request(TC_EVENT_PARAMETERS, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    if (!tc_scan_expects(scan, TC_KIND_IRECV_REQUEST)) return OTF2_CALLBACK_INTERRUPT;
    return submit_request(scan, TC_OP_START_RECEIVE, (moment){time, number}, request, attributes);
}

static OTF2_CallbackCode on_cancelled(TC_EVENT_PARAMETERS, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    return submit_request(scan, TC_OP_CANCELLED, (moment){time, number}, request, attributes);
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
