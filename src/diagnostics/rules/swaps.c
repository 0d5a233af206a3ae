#include "diagnostics/rules/swaps.h"

static int by_begin(const void *a, const void *b) {
    return TC_COMPARE(((const tc_interval *)a)->begin, ((const tc_interval *)b)->begin);
}

/* Each interval's end becomes the latest so far, so that one search answers. */
tc_blind_times tc_find_blind_times(const tc_facts *facts) {
    const tc_trace *trace = &facts->trace;
    tc_blind_times times = {0};
    /* The excuses from this one on are no gaps, so they have no time. */
    if (facts->collectives.has_disputes || trace->has_unrecorded_calls ||
        facts->collectives.excuses >> TC_EXCUSE_UNRECORDED)
        TC_PUSH(times, (tc_interval){0, TC_FOREVER});
    for (size_t g = 0; g < trace->gaps.count; g++)
        if (tc_gap_excuses(facts, trace->gaps.items[g].excuse))
            TC_PUSH(times, (tc_interval){trace->gaps.items[g].begin, trace->gaps.items[g].end});
    TC_SORT(times, by_begin);
    for (size_t i = 1; i < times.count; i++)
        times.items[i].end = TC_MAX(times.items[i].end, times.items[i - 1].end);
    return times;
}

static tc_record send_at(const tc_swaps *swaps, uint32_t k) {
    return tc_run_at(swaps->chain->run, swaps->chain->links[k].send);
}

static bool crosses(const tc_swaps *swaps, uint32_t k) {
    return k < swaps->chain->count &&
           tc_crosses(&swaps->facts->replay, swaps->inbox, swaps->chain, k);
}

bool tc_crosses_firmly(const tc_swaps *swaps, uint32_t k) {
    const tc_blind_times *times = swaps->blind_times;
    if (!crosses(swaps, k)) return false;
    if (!times->count) return true;
    const uint64_t received = tc_completed_at(tc_swaps_receive(swaps, k - 1));
    const uint64_t sent = tc_started_at(send_at(swaps, k));
    size_t begun = 0;
    TC_BISECT(begun, times->count, times->items[begun].begin <= sent);
    return received > sent || !begun || times->items[begun - 1].end < received;
}

bool tc_next_crowd(const tc_swaps *swaps, tc_crowd *crowd) {
    uint32_t end = crowd->end + 1;
    while (end < swaps->chain->count && !crosses(swaps, end))
        end++;
    if (end >= swaps->chain->count) return false;
    crowd->first = end - 1;
    while (crosses(swaps, end))
        end++;
    crowd->end = end;
    crowd->paired_end = end - (swaps->chain->links[end - 1].receive == TC_NONE);
    return true;
}

static const tc_context *context_of(const tc_trace *trace, tc_record record) {
    return tc_context_at(&trace->definitions, tc_context_of(record));
}

bool tc_capacity_is_known(const tc_trace *trace, tc_record receive) {
    const tc_context *call = context_of(trace, receive);
    return tc_would_show(&trace->definitions, TC_MPI_CAPACITY) &&
           (trace->assertions[tc_comm_of(receive)] & TC_RECORDED_AS_UNORDERED ||
            call->has_any_source || call->has_any_tag);
}

static bool fits(const tc_swaps *swaps, uint32_t k, uint32_t rival,
                 tc_signature_cache *signatures) {
    const tc_trace *trace = &swaps->facts->trace;
    const tc_definitions *definitions = &trace->definitions;
    const tc_link *links = swaps->chain->links;
    const tc_record send = send_at(swaps, rival), receive = tc_swaps_receive(swaps, k);
    if (links[rival].send + 1 == swaps->inbox->partners[links[k].receive]) return true;
    if (tc_tag_of(send) != tc_tag_of(receive) && !context_of(trace, receive)->has_any_tag)
        return true;
    if (tc_bytes_of(send) > tc_capacity_of(receive) && tc_capacity_is_known(trace, receive))
        return false;
    return !tc_signatures_differ(
        signatures,
        tc_text_of(definitions, context_of(trace, send)->properties, TC_MPI_SEND_SIGNATURE),
        tc_text_of(definitions, context_of(trace, receive)->properties, TC_MPI_RECEIVE_SIGNATURE),
        tc_bytes_of(send));
}

/* A message may be held up for any time, but only the next one is known to be sent in time. */
bool tc_find_misfits(const tc_swaps *swaps, tc_crowd crowd, tc_signature_cache *signatures,
                     tc_misfit_visitor *visit, tc_tallies *tallies) {
    const tc_trace *trace = &swaps->facts->trace;
    if (!trace->definitions.has_details ||
        tc_assertions_of(trace, tc_comm_of(send_at(swaps, 0))) & TC_PROMISED)
        return false;
    bool found = false;
    for (uint32_t k = crowd.first, longest = k; k < crowd.paired_end; k++) {
        const bool follows = tc_crosses_firmly(swaps, k);
        if (!follows || tc_bytes_of(send_at(swaps, k)) > tc_bytes_of(send_at(swaps, longest)))
            longest = k;
        const uint32_t rivals[] = {k + tc_crosses_firmly(swaps, k + 1), k - follows, longest};
        size_t r = 0;
        while (r < TC_LENGTH(rivals) && fits(swaps, k, rivals[r], signatures))
            r++;
        if (r == TC_LENGTH(rivals)) continue;
        found = true;
        if (visit) visit(tallies, swaps, k, rivals[r]);
    }
    return found;
}

void tc_tally_swap(tc_tallies *tallies, tc_key key, const tc_swaps *swaps, uint32_t k,
                   uint32_t rival) {
    const tc_inbox *inbox = swaps->inbox;
    const tc_record receive = tc_swaps_receive(swaps, k);
    tc_tally *tally = tc_count_message(tallies, key, receive);
    if (!tally) return;
    const bool is_neighbour = rival == TC_NONE;
    if (is_neighbour)
        rival = k + 1 < swaps->chain->count && (!k || crosses(swaps, k + 1)) ? k + 1 : k - 1;
    tc_sighting sighting = {.at = tc_event_of(receive),
                            .partner = tc_event_of(tc_partner_of(inbox, receive.index)),
                            .rival_partner = tc_event_of(send_at(swaps, rival)),
                            .index = tc_capacity_of(receive)};
    const uint32_t other = swaps->chain->links[rival].receive;
    if (is_neighbour && other != TC_NONE) {
        sighting.rival = tc_event_of(tc_receive_in(inbox, other));
        sighting.rival_partner = tc_event_of(tc_partner_of(inbox, other));
    }
    tc_tally_keep(tallies, tally, &sighting);
}

void tc_show_swap(tc_draft *draft) {
    const tc_sighting *first = draft->first;
    const bool own_first = first->partner.entered <= first->rival_partner.entered;
    tc_add_step(draft, own_first ? &first->partner : &first->rival_partner, "this message");
    tc_add_step(draft, own_first ? &first->rival_partner : &first->partner, "and this one");
    tc_add_step(draft, own_first ? &first->at : &first->rival, "could get either");
    tc_add_step(draft, own_first ? &first->rival : &first->at, "could get either");
    draft->finding->steps_key = "could_swap";
    draft->label = "could get another message";
    draft->partner_label = "the one that it is paired with";
}

const char *tc_could_swap(const tc_draft *draft) {
    return TC_SAY(draft, "%s could swap%s", tc_received_messages(draft),
                  tc_verb(draft, " with another", ""));
}

bool tc_hint_is_assumed(const tc_draft *draft) {
    return !(draft->facts->trace.assertions[draft->tally->totals.key.comm] &
             TC_RECORDED_AS_UNORDERED);
}

const char *tc_under_hint(const tc_draft *draft) {
    return tc_hint_is_assumed(draft)
               ? TC_SAY(draft, "if %s allowed overtaking", tc_comms_phrase(draft))
               : TC_SAY(draft, "on %s, which %s overtaking", tc_comms_phrase(draft),
                        tc_plural(draft->finding->communicators, "allows", "allow"));
}

const char *tc_hint_advice(const tc_draft *draft, const char *advice) {
    return tc_hint_is_assumed(draft)
               ? TC_SAY(draft, "do not set mpi_assert_allow_overtaking there, or first %s", advice)
               : advice;
}
