/* The rule about data that is received as something else than it was sent as. */
#include "diagnostics/draft.h"
#include "diagnostics/postings.h"
#include "model/signatures.h"

#include <assert.h>
#include <string.h>

enum { SIGNATURE, TRUNCATED };

/* One end of a message or a transfer: a datatype among the properties of a call. */
typedef struct {
    uint32_t context;
    tc_name signature, words;
} type_use;

static type_use sent_type(uint32_t context) {
    return (type_use){context, TC_MPI_SEND_SIGNATURE, TC_MPI_SEND_TYPE};
}

static type_use received_type(uint32_t context) {
    return (type_use){context, TC_MPI_RECEIVE_SIGNATURE, TC_MPI_RECEIVE_TYPE};
}

static type_use target_type(uint32_t context) {
    return (type_use){context, TC_MPI_TARGET_SIGNATURE, TC_MPI_TARGET_TYPE};
}

static const char *text_of(const tc_definitions *definitions, uint32_t context, tc_name name) {
    return tc_text_of(definitions, tc_context_at(definitions, context)->properties, name);
}

/* Data that goes from one datatype into another. */
typedef struct {
    type_use from, into;
    uint64_t length, room;
} delivery;

static tc_type_comparison compare(const tc_definitions *definitions, tc_signature_cache *cache,
                                  const delivery *d) {
    return tc_compare_signatures(cache, text_of(definitions, d->from.context, d->from.signature),
                                 text_of(definitions, d->into.context, d->into.signature),
                                 TC_MIN(d->length, d->room));
}

/* The cause, or TC_NONE. Where a wrong type also makes the data too long, the type is the cause. */
static uint32_t judge(const tc_definitions *definitions, tc_signature_cache *cache,
                      const delivery *d) {
    if (compare(definitions, cache, d).agreement == TC_TYPES_DIFFER) return SIGNATURE;
    return d->length > d->room ? TRUNCATED : TC_NONE;
}

/* Messages. A sighting is at the receive, whose bytes are its buffer's. Its index holds the two
 * contexts. */

static delivery delivery_of_message(const tc_sighting *message) {
    return (delivery){sent_type((uint32_t)(message->index >> 32)),
                      received_type((uint32_t)message->index), message->partner.bytes,
                      message->at.bytes};
}

static tc_sighting sighting_of(tc_record send, tc_event receive, uint32_t context, uint64_t room) {
    receive.bytes = room;
    return (tc_sighting){.at = receive,
                         .partner = tc_event_of(send),
                         .index = (uint64_t)tc_context_of(send) << 32 | context};
}

static void tally_message(tc_tallies *tallies, uint32_t cause, const tc_sighting *message) {
    tc_tally_sighting(tallies, (tc_key){cause, message->at.comm, message->at.path}, message, 1);
}

/* An error that the program was given and handled is no finding, and neither is a guess. */
static bool is_blamable(const tc_facts *facts, const tc_inbox *inbox, uint32_t position) {
    const tc_basis basis = tc_basis_of(&facts->replay, inbox, position);
    return !tc_was_truncated(tc_receive_in(inbox, position)) && basis != TC_UNDETERMINED &&
           basis != TC_RACED &&
           !(tc_receive_result(inbox, position).marks &
             (TC_IN_DOUBT | TC_MAY_BE_SHIFTED | TC_REORDERED));
}

static void visit_pairs(tc_tallies *tallies, size_t index, const void *context) {
    const uint32_t *signatures = context;
    const tc_facts *facts = tallies->facts;
    const tc_inbox *inbox = &facts->pairs.inboxes[index];
    tc_signature_cache cache = {0};
    for (uint32_t i = 0; i < inbox->receives->count; i++) {
        const tc_record receive = tc_receive_in(inbox, i), send = tc_partner_of(inbox, i);
        /* Lengths that differ are length-mismatch's. */
        if (!send.store || tc_lengths_differ(send, receive)) continue;
        const delivery d = {sent_type(tc_context_of(send)), received_type(tc_context_of(receive)),
                            tc_bytes_of(send), tc_capacity_of(receive)};
        if (d.length <= d.room && signatures[2 * (size_t)(d.from.context + 1)] ==
                                      signatures[2 * (size_t)(d.into.context + 1) + 1])
            continue;
        const uint32_t cause = judge(&facts->trace.definitions, &cache, &d);
        if (cause == TC_NONE || !is_blamable(facts, inbox, i)) continue;
        const tc_sighting message =
            sighting_of(send, tc_posting_of(receive), d.into.context, d.room);
        tally_message(tallies, cause, &message);
    }
    tc_signature_cache_free(&cache);
}

static void check_pairs(tc_tallies *tallies) {
    const tc_definitions *definitions = &tallies->facts->trace.definitions;
    /* The strings of the send and the receive signature, after a pair for no context. */
    uint32_t *signatures = TC_NEW(uint32_t, 2 * (definitions->contexts.count + 1)), any = 0;
    bool are_several = false;
    for (size_t i = 0; i < 2 * definitions->contexts.count; i++) {
        const uint32_t string =
            1 + (uint32_t)tc_value_of(definitions->contexts.items[i / 2].properties,
                                      i % 2 ? TC_MPI_RECEIVE_SIGNATURE : TC_MPI_SEND_SIGNATURE,
                                      TC_NONE);
        signatures[2 + i] = string;
        are_several |= string && any && string != any;
        any = TC_MAX(any, string);
    }
    if (are_several || definitions->has_name[TC_MPI_LENGTH_UNKNOWN] ||
        definitions->recorder->buffer_lengths)
        tc_tally_in_parallel(tallies, tallies->facts->pairs.inbox_count, visit_pairs, signatures);
    tc_free(signatures);
}

/* A receive that MPI ended its rank for never completes, so matching has not paired it. */

typedef TC_ARRAY(tc_record) record_list;

static record_list unpaired_sends(const tc_inbox *inbox) {
    record_list sends = {0};
    for (const tc_run *run = inbox->runs; run < inbox->runs + inbox->run_count; run++)
        for (uint32_t k = 0; k < run->count; k++)
            if (tc_send_result(inbox, run, k).outcome != TC_PAIRED)
                TC_PUSH(sends, tc_run_at(run, k));
    return sends;
}

static uint32_t sender_of(const tc_trace *trace, tc_record send) {
    return tc_process_of(trace, tc_posting_location(send));
}

/* Takes the send that the receive got: the first that fits of some sender, and if there is a
 * choice, one that is too long. */
static tc_record take_send(const tc_trace *trace, record_list *sends, const tc_event *receive,
                           uint64_t room) {
    tc_record *chosen = NULL;
    uint32_t last_sender = TC_NONE;
    for (tc_record *send = sends->items; send < sends->items + sends->count; send++) {
        if (!send->store || tc_comm_of(*send) != receive->comm) continue;
        const uint32_t sender = sender_of(trace, *send);
        if (sender == last_sender || (receive->peer != TC_NONE && sender != receive->peer) ||
            (receive->tag != TC_NONE && tc_tag_of(*send) != receive->tag))
            continue;
        last_sender = sender;
        if (!chosen || tc_bytes_of(*send) > room) chosen = send;
        if (tc_bytes_of(*send) > room || receive->peer != TC_NONE) break;
    }
    const tc_record taken = chosen ? *chosen : (tc_record){0};
    if (chosen) *chosen = (tc_record){0};
    return taken;
}

/* `posting` and `context` are those of the call that has the receive's arguments. */
static void check_open_receive(tc_tallies *tallies, record_list *sends, const tc_remark *open,
                               tc_event posting, uint32_t context) {
    const tc_trace *trace = &tallies->facts->trace;
    const uint64_t room = tc_value_of(open->values, TC_MPI_CAPACITY, UINT64_MAX);
    const tc_record send = take_send(trace, sends, &open->event, room);
    if (!send.store || tc_bytes_of(send) <= room) return;
    posting.comm = tc_comm_of(send);
    posting.peer = sender_of(trace, send);
    posting.tag = tc_tag_of(send);
    const tc_sighting message = sighting_of(send, posting, context, room);
    const delivery d = delivery_of_message(&message);
    tc_signature_cache cache = {0};
    tally_message(tallies, judge(&trace->definitions, &cache, &d), &message);
    tc_signature_cache_free(&cache);
}

static void visit_ended_rank(tc_tallies *tallies, size_t index, const void *context) {
    (void)context;
    const tc_trace *trace = &tallies->facts->trace;
    const tc_values ending =
        trace->definitions.processes.items[trace->own_first + index].properties;
    const char *error = tc_text_of(&trace->definitions, ending, TC_MPI_ENDING_ERROR);
    if (strcmp(error, "MPI_ERR_TRUNCATE") != 0 && strcmp(error, "MPI_ERR_IN_STATUS") != 0) return;
    const tc_activity *activity = &trace->activities[index];
    const tc_remark *remarks = activity->remarks.items;
    record_list sends = unpaired_sends(&tallies->facts->pairs.inboxes[index]);
    tc_map by_request = {0};
    for (uint32_t i = 0; i < activity->remarks.count; i++)
        if (remarks[i].kind == TC_MPI_OPEN_RECEIVE && remarks[i].value)
            tc_map_at(&by_request, remarks[i].value, 0, i);
    /* In posting order, in which a blocking receive is the last. */
    for (tc_record receive = {&activity->receives, 0}; receive.index < receive.store->count;
         receive.index++) {
        const uint32_t open = tc_map_get(&by_request, tc_request_of(receive), 0);
        if (open != TC_NONE)
            check_open_receive(tallies, &sends, &remarks[open], tc_posting_of(receive),
                               tc_context_of(receive));
    }
    for (const tc_remark *at = remarks; at < remarks + activity->remarks.count; at++)
        if (at->kind == TC_MPI_OPEN_RECEIVE && !at->value)
            check_open_receive(tallies, &sends, at, at->event, at->context);
    tc_map_free(&by_request);
    TC_RELEASE(sends);
}

/* One-sided transfers. A sighting's index holds the context, and whether the fault is in the data
 * that comes back. Its partner is no event, and has only the bytes at the target. */

static delivery delivery_of_transfer(const tc_sighting *transfer) {
    const uint32_t context = (uint32_t)transfer->index;
    const uint64_t at_origin = transfer->at.bytes, at_target = transfer->partner.bytes;
    return transfer->index >> 32
               ? (delivery){target_type(context), received_type(context), at_target, at_origin}
               : (delivery){sent_type(context), target_type(context), at_origin, at_target};
}

static void check_transfer(tc_tallies *tallies, tc_signature_cache *cache, const tc_remark *call) {
    const tc_facts *facts = tallies->facts;
    const tc_layout *layout = facts->windows.layouts[call->context];
    tc_sighting transfer = {.at = call->event, .partner.bytes = call->event.bytes};
    if (layout && layout->run_count &&
        __builtin_mul_overflow(tc_value_of(call->values, TC_MPI_TARGET_COUNT, 1), layout->size,
                               &transfer.partner.bytes))
        return;
    for (uint64_t comes_back = 0; comes_back < 2; comes_back++) {
        if (call->kind == (comes_back ? TC_WINDOW_PUT : TC_WINDOW_GET)) continue;
        transfer.index = comes_back << 32 | call->context;
        /* The record of an atomic call has the bytes that go out. */
        if (comes_back && call->kind == TC_WINDOW_ATOMIC)
            transfer.at.bytes = transfer.partner.bytes;
        const delivery d = delivery_of_transfer(&transfer);
        const uint32_t cause = judge(&facts->trace.definitions, cache, &d);
        if (cause == TC_NONE) continue;
        tally_message(tallies, cause, &transfer);
        return;
    }
}

static void visit_transfers(tc_tallies *tallies, size_t index, const void *context) {
    (void)context;
    const tc_remarks *remarks = &tallies->facts->trace.activities[index].remarks;
    tc_signature_cache cache = {0};
    for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++)
        if (tc_is_transfer(at) && at->context != TC_NONE && !at->call_is_invalid)
            check_transfer(tallies, &cache, at);
    tc_signature_cache_free(&cache);
}

static void check(tc_tallies *tallies) {
    const tc_facts *facts = tallies->facts;
    check_pairs(tallies);
    if (facts->trace.definitions.has_name[TC_MPI_ENDING_ERROR])
        tc_tally_in_parallel(tallies, facts->trace.own_count, visit_ended_rank, NULL);
    if (facts->windows.layouts)
        tc_tally_in_parallel(tallies, facts->trace.own_count, visit_transfers, NULL);
}

/* NULL where the trace does not say. */
static const char *type_in_words(const tc_draft *draft, type_use type) {
    const char *words = text_of(draft->definitions, type.context, type.words);
    if (!*words) words = text_of(draft->definitions, type.context, type.signature);
    return *words ? tc_valid_utf8(draft->arena, words) : NULL;
}

static void describe_signatures(tc_draft *draft, const delivery *d, const char *from,
                                const char *into) {
    tc_signature_cache cache = {0};
    const tc_type_comparison found = compare(draft->definitions, &cache, d);
    const char *first = tc_valid_utf8(draft->arena, found.first),
               *second = tc_valid_utf8(draft->arena, found.second);
    tc_signature_cache_free(&cache);
    tc_finding *finding = draft->finding;
    finding->cause = "signature";
    finding->note =
        d->length > d->room
            ? TC_SAY(draft, "MPI does not convert between types, and here %s do not fit into %s",
                     tc_counted(draft->arena, d->length, "byte"), tc_grouped(draft->arena, d->room))
            : "MPI does not convert between types, so the bytes are read as something else";
    finding->help = "use the same datatype on both sides";
    if (strcmp(from, first) != 0 || strcmp(into, second) != 0) {
        finding->note =
            TC_SAY(draft, "they first differ at byte %s of the data, where %s meets %s. %s",
                   tc_grouped(draft->arena, found.offset), first, second, finding->note);
        finding->help = "make both datatypes list the same basic types in the same order. Only "
                        "their layout in memory may differ";
    }
    tc_set_detail(draft, "first_difference", json_integer((json_int_t)found.offset));
}

static void describe(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const tc_sighting *first = draft->first;
    const bool is_transfer = first->at.kind == TC_ONE_SIDED_EVENT;
    const delivery d = is_transfer ? delivery_of_transfer(first) : delivery_of_message(first);
    const char *from = type_in_words(draft, d.from), *into = type_in_words(draft, d.into);
    const char *subject =
        is_transfer ? TC_SAY(draft, "%s of %s on %s", tc_how_many(draft, "call"),
                             tc_call_name(draft, first->at.path, "MPI"), tc_on_ranks(draft))
                    : tc_received_messages(draft);
    const char *buffer = !is_transfer                         ? "receive"
                         : d.into.words == TC_MPI_TARGET_TYPE ? "target"
                                                              : "origin";
    if (from) tc_set_detail(draft, "send_type", json_string(from));
    if (into) tc_set_detail(draft, "receive_type", json_string(into));
    draft->partner_label = "sent";
    if (draft->cause == SIGNATURE) {
        assert(from && into);
        finding->message = is_transfer ? TC_SAY(draft, "%s moved %s into %s at the %s", subject,
                                                from, into, buffer)
                                       : TC_SAY(draft, "%s %s sent as %s and received as %s",
                                                subject, tc_verb(draft, "was", "were"), from, into);
        draft->label = is_transfer ? "its datatypes differ" : "received as another type";
        describe_signatures(draft, &d, from, into);
        return;
    }
    finding->cause = "truncated";
    finding->message = TC_SAY(draft, "%s %s the %s buffer holds", subject,
                              is_transfer ? "moved more than"
                                          : tc_verb(draft, "is longer than", "are longer than"),
                              buffer);
    finding->note =
        TC_SAY(draft, "%s has %s%s%s, and the buffer has room for %s%s%s", tc_the_first(draft),
               tc_counted(draft->arena, d.length, "byte"), from ? " of " : "", from ? from : "",
               tc_counted(draft->arena, d.room, "byte"), into ? " of " : "", into ? into : "");
    finding->help = is_transfer
                        ? "give the origin and the target counts that make the same number of bytes"
                        : "give the receive a count for the longest message, or ask MPI_Probe and "
                          "MPI_Get_count for the length first";
    draft->label = "too small a buffer";
}

static bool applies(const tc_facts *facts) {
    const tc_definitions *definitions = &facts->trace.definitions;
    return tc_would_show(definitions, TC_MPI_SEND_SIGNATURE) ||
           definitions->has_name[TC_MPI_TARGET_SIGNATURE] ||
           definitions->has_name[TC_MPI_CAPACITY] || definitions->recorder->buffer_lengths;
}

const tc_rule tc_rule_type_mismatch = {
    .id = "type-mismatch",
    .family = TC_IRREGULAR,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "a message is received as another type, or into too small a buffer",
    .counts = "pairs",
    .explanation =
        "Both sides of a message must list the same basic types in the same order, as far as the "
        "message goes. Their layouts in memory may differ, and the buffer may be longer. "
        "`MPI_BYTE` and `MPI_PACKED` match anything. The same holds for the origin and the target "
        "of a one-sided call.\n"
        "Cause `signature`: the types differ. MPI does not check that, and converts nothing. "
        "`details` has `send_type`, `receive_type`, and `first_difference` in bytes.\n"
        "Cause `truncated`: the message is longer than the buffer, for which MPI mostly ends the "
        "run. It is no finding where the program handles `MPI_ERR_TRUNCATE` itself.\n"
        "The receive is shown where it was posted, with the bytes of its buffer where the trace "
        "has them. A pair that overtaking or racing threads leave undetermined is not judged.",
    .applies = applies,
    .check = check,
    .describe = describe,
};
