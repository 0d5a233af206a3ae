#include "reader/events/details.h"

#include "model/collective_calls.h"
#include "reader/events/attributes.h"

static void fill_details(const tc_scan *scan, tc_values values, tc_details *details) {
    const tc_definitions *definitions = scan->definitions;
    *details = (tc_details){.context = scan->stack.call.traits ? scan->call_context : TC_NONE};
    for (const tc_value *at = values.items; at < values.items + values.count; at++) {
        if (at->name == TC_SEQUENCE_NUMBER) {
            details->is_numbered = true;
            details->sequence_number = at->value;
        } else if (at->name == TC_MPI_ARGUMENTS_AT && at->value < definitions->contexts.count) {
            details->context = (uint32_t)at->value;
            details->has_borrowed_arguments = true;
        } else if (at->name == TC_MPI_CAPACITY) {
            details->capacity = at->value + 1;
        } else if (at->name == TC_MPI_CONTENT) {
            details->content = at->value + 1;
        } else if (at->name == TC_MPI_TRUNCATED || at->name == TC_MPI_LENGTH_UNKNOWN) {
            details->is_truncated |= at->name == TC_MPI_TRUNCATED && at->value;
            details->length_is_unknown |= at->value != 0;
        } else if (at->name >= TC_MPI_SEND_BYTES && at->name <= TC_MPI_RECEIVE_SIGNATURES &&
                   at->value < definitions->strings.count) {
            details->peer_lists[at->name - TC_MPI_SEND_BYTES] = (uint32_t)at->value + 1;
        }
    }
    if (!definitions->has_details) details->context = TC_NONE;
}

_Static_assert(TC_MPI_RECEIVE_SIGNATURES - TC_MPI_SEND_BYTES + 1 == TC_PEER_LISTS,
               "the lists' names and their fields are in one order");

void tc_read_details(tc_scan *scan, const OTF2_AttributeList *attributes, tc_details *details) {
    tc_value items[TC_NAME_COUNT];
    fill_details(scan, tc_read_values(scan, attributes, items), details);
}

uint32_t tc_traits_passed_on_by(const tc_definitions *definitions, uint32_t context) {
    const uint32_t region = definitions->contexts.items[context].region;
    return region == TC_NONE ? 0
                             : definitions->regions.items[region].traits &
                                   (TC_CALL_STANDARD | TC_CALL_SYNCHRONOUS | TC_CALL_NEIGHBOURS);
}

/* A peer that cannot be is left to the rule that reads the remark. */
static void resolve_peer(const tc_scan *scan, tc_remark *remark, uint64_t rank) {
    const tc_comm *comm = &scan->definitions->comms.items[remark->event.comm];
    const uint32_t process = scan->envelopes.process;
    const bool faces_other = comm->other_group && tc_group_rank(comm->group, process) != TC_NONE;
    const tc_group *peers = (faces_other ? comm->other_group : comm->group)->peers;
    if (rank < peers->size) remark->event.peer = peers->is_self ? process : peers->members[rank];
    remark->names_no_peer = remark->event.peer == TC_NONE;
}

static void resolve_envelope(const tc_scan *scan, tc_remark *remark) {
    tc_event *event = &remark->event;
    const tc_values values = remark->values;
    const uint64_t comm =
        tc_value_of(values, TC_MPI_COMMUNICATOR, tc_value_of(values, TC_MPI_WINDOW, TC_NONE));
    if (comm >= scan->definitions->comms.count) return;
    event->comm = (uint32_t)comm;
    event->tag = (uint32_t)tc_value_of(values, TC_MPI_TAG, TC_NONE);
    uint64_t rank = tc_value_of(values, TC_MPI_PEER, UINT64_MAX);
    if (remark->kind == TC_MPI_OPEN_COLLECTIVE) {
        event->tag = (uint8_t)tc_value_of(values, TC_MPI_OPERATION, TC_COLLECTIVE_UNKNOWN);
        event->bytes = tc_value_of(values, TC_MPI_SENT, 0);
        const uint64_t root = tc_value_of(values, TC_MPI_ROOT, OTF2_COLLECTIVE_ROOT_NONE);
        if (root == OTF2_COLLECTIVE_ROOT_SELF) event->peer = scan->envelopes.process;
        if (tc_collective_has_root(event->tag) && root < OTF2_COLLECTIVE_ROOT_THIS_GROUP)
            rank = root;
    }
    if (rank != UINT64_MAX) resolve_peer(scan, remark, rank);
}

static tc_remark *new_remark(tc_scan *scan, uint32_t kind, tc_event event, uint64_t value,
                             const OTF2_AttributeList *attributes) {
    tc_scan_context *context = scan->context;
    tc_value items[TC_NAME_COUNT];
    tc_remark remark = {event,
                        value,
                        tc_read_values(scan, attributes, items),
                        kind,
                        scan->stack.call.traits ? scan->call_context : TC_NONE,
                        .posted_path = TC_NONE};
    remark.values.items = tc_arena_copy(&context->arena, items, remark.values.count, sizeof *items);
    resolve_envelope(scan, &remark);
    const tc_remark *last = context->remarks.count ? &TC_LAST(context->remarks) : NULL;
    remark.call_is_invalid =
        kind == TC_MPI_INVALID_ARGUMENT ||
        (context->remarks.count && last->call_is_invalid &&
         last->event.location == event.location && last->event.entered == event.entered);
    const uint64_t posted_at = tc_value_of(remark.values, TC_MPI_POSTED_AT, TC_NONE);
    if (posted_at < scan->definitions->contexts.count)
        remark.posted_path = tc_path_of_context(context->finder, (uint32_t)posted_at);
    if (remark.posted_path != TC_NONE &&
        (kind == TC_MPI_OPEN_REQUEST || kind == TC_MPI_LEAKED_HANDLE))
        remark.event.path = remark.posted_path;
    TC_PUSH(context->remarks, remark);
    return &TC_LAST(context->remarks);
}

/* The tracker gives it its step, and lets it add to the record that it is about. */
static void submit(tc_scan *scan, const tc_remark *remark) {
    tc_operation op = tc_scan_operation(scan, TC_OP_REMARK, TC_OTHER_EVENT, remark->event.time,
                                        remark->event.number);
    op.id = (uint64_t)(remark - scan->context->remarks.items);
    tc_details details;
    fill_details(scan, remark->values, &details);
    op.details = &details;
    tc_scan_submit(scan, &op);
}

void tc_add_remark(tc_scan *scan, uint32_t kind, tc_event event, uint64_t value,
                   const OTF2_AttributeList *attributes) {
    submit(scan, new_remark(scan, kind, event, value, attributes));
}

static void declare_hints(tc_scan *scan, const tc_remark *remark) {
    for (tc_name name = TC_ALLOW_OVERTAKING; name <= TC_DETERMINISTIC_MATCHING; name++)
        if (remark->event.comm != TC_NONE && tc_value_of(remark->values, name, false))
            tc_declare(scan, remark->event.comm, name);
}

static tc_event_kind kind_of_event(tc_name name) {
    if (name == TC_MPI_OPEN_COLLECTIVE) return TC_COLLECTIVE_EVENT;
    return name == TC_MPI_PROBE || name == TC_MPI_OPEN_PROBE || name == TC_MPI_OPEN_RECEIVE
               ? TC_RECEIVE_EVENT
               : TC_OTHER_EVENT;
}

void tc_read_named_event(tc_scan *scan, tc_name name, uint64_t time, uint64_t number,
                         uint64_t value, const OTF2_AttributeList *attributes) {
    if (name == TC_MPI_FAILED_POLLS) return;
    tc_event event = tc_scan_event(scan, kind_of_event(name), time, number);
    if (name == TC_MPI_PROBE) event.bytes = value;
    const tc_remark *remark = new_remark(scan, name, event, value, attributes);
    if (name == TC_MPI_HINTS) declare_hints(scan, remark);
    if (name == TC_MPI_UNRECORDED)
        tc_anomalies_add(&scan->context->anomalies, TC_UNRECORDED_CALL, event);
    submit(scan, remark);
}

void tc_remark_on_ending(tc_scan_context *context, uint32_t process, const tc_event *last_call) {
    const tc_definitions *definitions = &context->trace->definitions;
    const tc_process *defined = &definitions->processes.items[process];
    if (!*tc_text_of(definitions, defined->properties, TC_MPI_ENDING) || !defined->location_count)
        return;
    tc_remark remark = {*last_call, .values = defined->properties, .kind = TC_RANK_ENDING,
                        .context = TC_NONE, .posted_path = TC_NONE};
    if (!last_call->kind)
        remark.event = (tc_event){.location = defined->first_location,
                                  .comm = TC_NONE,
                                  .peer = TC_NONE,
                                  .kind = TC_OTHER_EVENT};
    const uint64_t at = tc_value_of(defined->properties, TC_MPI_ENDING_AT, TC_NONE);
    if (at < definitions->contexts.count) {
        remark.context = (uint32_t)at;
        remark.event.path = tc_path_of_context(context->finder, remark.context);
    }
    TC_PUSH(context->remarks, remark);
}
