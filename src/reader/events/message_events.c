/* Sends, receives and their requests, and what attributes and parameters say about them. */
#include "base/text.h"
#include "reader/events/scan.h"

#include <string.h>
#include <strings.h>

typedef struct {
    uint32_t peer, comm, tag;
    uint64_t bytes;
} envelope;

static bool integer_of(OTF2_Type type, OTF2_AttributeValue value, uint64_t *integer) {
    switch (type) {
    case OTF2_TYPE_UINT8:
    case OTF2_TYPE_INT8:
        *integer = value.uint8;
        return true;
    case OTF2_TYPE_UINT16:
    case OTF2_TYPE_INT16:
        *integer = value.uint16;
        return true;
    case OTF2_TYPE_UINT32:
    case OTF2_TYPE_INT32:
        *integer = value.uint32;
        return true;
    case OTF2_TYPE_UINT64:
    case OTF2_TYPE_INT64:
        *integer = value.uint64;
        return true;
    default:
        return false;
    }
}

typedef struct {
    uint32_t meaning;
    OTF2_Type type;
    OTF2_AttributeValue value;
} attribute;

static attribute attribute_at(const tc_scan *scan, const OTF2_AttributeList *list, uint32_t index) {
    attribute found = {0};
    OTF2_AttributeRef id = OTF2_UNDEFINED_ATTRIBUTE;
    OTF2_AttributeList_GetAttributeByIndex(list, index, &id, &found.type, &found.value);
    found.meaning = tc_ids_get(&scan->definitions->attribute_meanings, id);
    return found;
}

TC_OUT_OF_LINE static void read_number(const tc_scan *scan, const OTF2_AttributeList *list,
                                       tc_operation *op) {
    for (uint32_t i = OTF2_AttributeList_GetNumberOfElements(list); i-- > 0;) {
        const attribute found = attribute_at(scan, list, i);
        if (found.meaning == TC_SEQUENCE_NUMBER &&
            integer_of(found.type, found.value, &op->sequence))
            op->flags |= TC_NUMBERED;
    }
}

static void guess_envelope(const tc_scan *scan, tc_operation *op, envelope written) {
    const bool usable = scan->definitions->ranks_known && written.comm < TC_INDEX_LIMIT &&
                        written.peer < scan->definitions->processes.count;
    if (usable)
        op->event.comm = written.comm;
    else
        op->fate = TC_UNCHECKED_DAMAGE;
}

TC_OUT_OF_LINE static void look_up_envelope(tc_scan *scan, tc_operation *op, envelope written) {
    const tc_group *peers = NULL;
    if (tc_is_null_peer(written.peer)) {
        op->fate = TC_NO_MESSAGE;
    } else if (scan->definitions->guessed) {
        guess_envelope(scan, op, written);
    } else if (tc_scan_comm(scan, op, written.comm, false, &peers) &&
               tc_scan_peer(scan, op, peers) && written.tag > INT32_MAX) {
        tc_oddities_add(&scan->ledger->oddities, TC_TAG_OUT_OF_RANGE, &op->event);
        op->fate = TC_UNCHECKED_TAG;
    }
    if (op->fate != TC_BY_ORDER || !peers || peers->is_self || peers->peers != peers) return;
    scan->known_comm_id = written.comm;
    scan->known_comm = op->event.comm;
    scan->known_peers = peers;
}

static inline void resolve_envelope(tc_scan *scan, tc_operation *op, envelope written) {
    op->event.peer = written.peer;
    op->event.tag = written.tag;
    op->event.bytes = written.bytes;
    const tc_group *peers = scan->known_peers;
    if (peers && written.comm == scan->known_comm_id && written.peer < peers->size &&
        peers->members[written.peer] != TC_NONE && written.tag <= INT32_MAX) {
        op->event.comm = scan->known_comm;
        op->event.peer = peers->members[written.peer];
    } else {
        look_up_envelope(scan, op, written);
    }
}

static inline OTF2_CallbackCode message(tc_scan *scan, tc_operation *op, envelope written,
                                        const OTF2_AttributeList *attributes) {
    resolve_envelope(scan, op, written);
    if (scan->definitions->has_number_attribute) read_number(scan, attributes, op);
    return tc_scan_submit(scan, op);
}

static OTF2_CallbackCode on_send(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                 uint32_t tag, uint64_t bytes) {
    tc_scan *scan = tc_scan_at(user, time, number);
    if (!tc_scan_expects(scan, TC_KIND_SEND)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_scan_begin(scan, &op, TC_OP_SEND, TC_SEND_EVENT, time, number);
    return message(scan, &op, (envelope){peer, comm, tag, bytes}, attributes);
}

static OTF2_CallbackCode on_isend(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                  uint32_t tag, uint64_t bytes, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, time, number);
    if (!tc_scan_expects(scan, TC_KIND_ISEND)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_scan_begin(scan, &op, TC_OP_START_SEND, TC_SEND_EVENT, time, number);
    op.id = request;
    return message(scan, &op, (envelope){peer, comm, tag, bytes}, attributes);
}

static OTF2_CallbackCode on_recv(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                 uint32_t tag, uint64_t bytes) {
    tc_scan *scan = tc_scan_at(user, time, number);
    if (!tc_scan_expects(scan, TC_KIND_RECV)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_scan_begin(scan, &op, TC_OP_RECEIVE, TC_RECEIVE_EVENT, time, number);
    return message(scan, &op, (envelope){peer, comm, tag, bytes}, attributes);
}

static OTF2_CallbackCode on_irecv(TC_EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                  uint32_t tag, uint64_t bytes, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, time, number);
    if (!tc_scan_expects(scan, TC_KIND_IRECV)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_scan_begin(scan, &op, TC_OP_END_RECEIVE, TC_RECEIVE_EVENT, time, number);
    op.id = request;
    if (!scan->definitions->recorder->garbles_completions)
        return message(scan, &op, (envelope){peer, comm, tag, bytes}, attributes);
    op.fate = TC_UNCHECKED_UNRECORDED;
    op.event.kind = TC_OTHER_EVENT;
    tc_oddities_add(&scan->ledger->oddities, TC_SILENT_COMPLETION, &op.event);
    return tc_scan_submit(scan, &op);
}

static OTF2_CallbackCode on_isend_complete(TC_EVENT_PARAMETERS, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, time, number);
    if (!tc_scan_expects(scan, TC_KIND_ISEND_COMPLETE)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_scan_begin(scan, &op, TC_OP_END_SEND, TC_SEND_EVENT, time, number);
    op.id = request;
    return tc_scan_submit(scan, &op);
}

static OTF2_CallbackCode on_irecv_request(TC_EVENT_PARAMETERS, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, time, number);
    if (!tc_scan_expects(scan, TC_KIND_IRECV_REQUEST)) return OTF2_CALLBACK_INTERRUPT;
    tc_operation op;
    tc_scan_begin(scan, &op, TC_OP_START_RECEIVE, TC_RECEIVE_EVENT, time, number);
    op.id = request;
    op.fate = TC_OPEN;
    return tc_scan_submit(scan, &op);
}

static OTF2_CallbackCode on_cancelled(TC_EVENT_PARAMETERS, uint64_t request) {
    tc_scan *scan = tc_scan_at(user, time, number);
    tc_operation op;
    tc_scan_begin(scan, &op, TC_OP_CANCELLED, TC_SEND_EVENT, time, number);
    op.id = request;
    return tc_scan_submit(scan, &op);
}

static OTF2_CallbackCode on_unsigned_parameter(TC_EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                               uint64_t value) {
    tc_scan *scan = tc_scan_at(user, time, number);
    if (tc_ids_get(&scan->definitions->parameter_meanings, parameter) != TC_SEQUENCE_NUMBER)
        return OTF2_CALLBACK_SUCCESS;
    const tc_operation op = {.event = {.time = time, .entered = time, .location = scan->location},
                             .sequence = value,
                             .kind = TC_OP_NUMBER};
    return tc_scan_submit(scan, &op);
}

static bool is_assertion(uint32_t meaning) {
    return meaning == TC_ALLOW_OVERTAKING || meaning == TC_DETERMINISTIC_MATCHING;
}

static void declare(tc_scan *scan, size_t comm, uint32_t meaning) {
#pragma omp atomic
    scan->trace->assertions[comm] |= UINT64_C(1) << meaning;
}

static OTF2_CallbackCode on_string_parameter(TC_EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                             OTF2_StringRef value) {
    tc_scan *scan = tc_scan_at(user, time, number);
    const tc_definitions *definitions = scan->definitions;
    const uint32_t meaning = tc_ids_get(&definitions->parameter_meanings, parameter);
    const size_t seen = scan->declared.count;
    if (!is_assertion(meaning) || tc_map_number(&scan->declared, value, meaning) != seen)
        return OTF2_CALLBACK_SUCCESS;
    const char *name = tc_valid_utf8(&scan->ledger->arena, tc_string_of(definitions, value));
    for (uint32_t comm = tc_first_comm_named(definitions, name); comm != TC_NONE;
         comm = tc_next_comm_named(definitions, comm))
        declare(scan, comm, meaning);
    return OTF2_CALLBACK_SUCCESS;
}

static bool is_true(const tc_definitions *definitions, attribute found) {
    uint64_t integer;
    if (found.type == OTF2_TYPE_STRING)
        return strcasecmp(tc_string_of(definitions, found.value.stringRef), "true") == 0;
    return integer_of(found.type, found.value, &integer) && integer;
}

static OTF2_CallbackCode on_comm_create(TC_EVENT_PARAMETERS, OTF2_CommRef id) {
    tc_scan *scan = tc_scan_at(user, time, number);
    const uint32_t comm = tc_ids_get(&scan->definitions->comm_ids, id);
    for (uint32_t i = OTF2_AttributeList_GetNumberOfElements(attributes); i-- > 0;) {
        const attribute found = attribute_at(scan, attributes, i);
        if (comm < TC_FOREIGN && is_assertion(found.meaning) && is_true(scan->definitions, found))
            declare(scan, comm, found.meaning);
    }
    return OTF2_CALLBACK_SUCCESS;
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
    OTF2_EvtReaderCallbacks_SetParameterStringCallback(callbacks, on_string_parameter);
    OTF2_EvtReaderCallbacks_SetCommCreateCallback(callbacks, on_comm_create);
}
