/* The two rules about cycles in the wait graph. */
#include "diagnostics/draft.h"
#include "replay/ready_sends.h"

#include <assert.h>
#include <string.h>

enum { MOST_STEPS = 64 };

/* What MPI did for the run and need not do. A cycle is put down to the first that it depends on. */
typedef enum { BUFFERED_A_SEND, LEFT_A_COLLECTIVE, MATCHED_OUT_OF_ORDER } leniency;

static leniency leniency_of(const tc_wait *wait) {
    if (wait->is_guaranteed) return MATCHED_OUT_OF_ORDER;
    return wait->event.kind == TC_COLLECTIVE_EVENT ? LEFT_A_COLLECTIVE : BUFFERED_A_SEND;
}

/* A ready send can only be stuck if it is early, which another rule reports. */
static bool is_early_ready_send(const tc_facts *facts, const tc_event *event) {
    return facts->replay.early_send_count &&
           tc_is_ready_call(&facts->trace.definitions, tc_call_on_path(&facts->trace, event->path));
}

/* Lists the call sites whose first cycle relies only on calls that have a finding of their own.
 * Which call begins a cycle depends on the ranks that it passes, so one fault may give cycles that
 * begin at its sends and others that begin at its receives. */
static tc_map find_followers(const tc_facts *facts, const tc_found_cycles *found) {
    const tc_cycles *cycles = &found->list;
    tc_map causes = {0}, followers = {0};
    for (size_t c = 0; c < cycles->ends.count; c++)
        if (found->first_wait[c] != SIZE_MAX && !found->heads[c].is_guaranteed)
            tc_map_number(&causes, found->heads[c].event.path, found->heads[c].event.comm);
    for (size_t c = 0; c < cycles->ends.count; c++) {
        if (found->first_wait[c] == SIZE_MAX) continue;
        size_t lenient = 0, known = 0;
        for (size_t i = 0; i < tc_cycle_length(cycles, c); i++) {
            const tc_event *event = &found->waits[found->first_wait[c] + i].event;
            if (found->waits[found->first_wait[c] + i].is_guaranteed) continue;
            lenient++;
            known += is_early_ready_send(facts, event) ||
                     (found->heads[c].is_guaranteed &&
                      tc_map_get(&causes, event->path, event->comm) != TC_NONE);
        }
        if (lenient && known == lenient)
            tc_map_number(&followers, found->heads[c].event.path, found->heads[c].event.comm);
    }
    tc_map_free(&causes);
    return followers;
}

static void check_cycles(tc_tallies *tallies, const tc_found_cycles *found) {
    const tc_cycles *cycles = &found->list;
    tc_map followers = found == &tallies->facts->replay.buffering
                           ? find_followers(tallies->facts, found)
                           : (tc_map){0};
    for (size_t c = 0; c < cycles->ends.count; c++) {
        const tc_event *head = &found->heads[c].event;
        if (tc_map_get(&followers, head->path, head->comm) != TC_NONE) continue;
        tc_tally *tally = tc_tally_for(tallies, (tc_key){0, head->comm, head->path});
        tc_tally_count(tally, 1, head->kind == TC_COLLECTIVE_EVENT ? TC_MIXED : head->tag,
                       TC_MIXED);
        for (size_t i = tc_cycle_begin(cycles, c); i < cycles->ends.items[c]; i++)
            tc_tally_rank(tally,
                          tc_process_of_vertex(&tallies->facts->replay, cycles->vertices.items[i]));
        if (tc_tally_wants(tallies, tally, head->location, head->number))
            tc_tally_keep(tallies, tally, &(tc_sighting){.at = *head, .index = c});
    }
    tc_map_free(&followers);
}

static const char *waits_for(const tc_draft *draft, const tc_event *event, const char *next_rank) {
    if (event->kind == TC_SEND_EVENT) return TC_SAY(draft, "waits for %s to receive it", next_rank);
    if (event->kind == TC_RECEIVE_EVENT) return TC_SAY(draft, "waits for %s to send it", next_rank);
    return TC_SAY(draft, "waits for %s to join", next_rank);
}

/* What a cycle is made of. Each call is the name of the first of its kind, or NULL. */
typedef struct {
    leniency relies_on;
    const char *send, *receive, *collective;
    bool has_escape; /* The trace does not rule out that the run avoids it. */
} cycle_parts;

static void add_part(const tc_draft *draft, const tc_wait *wait, tc_vertex vertex,
                     cycle_parts *parts) {
    const uint64_t *escapes = draft->facts->replay.escapes;
    const tc_event *event = &wait->event;
    parts->relies_on = TC_MIN(parts->relies_on, leniency_of(wait));
    parts->has_escape |= !escapes || tc_has_vertex(escapes, vertex);
    if (event->kind == TC_SEND_EVENT && !parts->send)
        parts->send = tc_call_name(draft, event->path, "the send");
    if (event->kind == TC_RECEIVE_EVENT && !parts->receive)
        parts->receive = tc_call_name(draft, event->path, "the receive");
    if (event->kind == TC_COLLECTIVE_EVENT && !parts->collective)
        parts->collective = tc_call_name(draft, event->path, "the collective");
}

static cycle_parts show_cycle(tc_draft *draft, const tc_found_cycles *found) {
    const size_t cycle = draft->first->index, length = tc_cycle_length(&found->list, cycle);
    const tc_vertex *vertices = &found->list.vertices.items[tc_cycle_begin(&found->list, cycle)];
    assert(found->first_wait[cycle] != SIZE_MAX); /* It is the first of its call site. */
    const tc_wait *waits = &found->waits[found->first_wait[cycle]];
    cycle_parts parts = {.relies_on = MATCHED_OUT_OF_ORDER};
    for (size_t i = 0; i < length; i++) {
        add_part(draft, &waits[i], vertices[i], &parts);
        if (i >= MOST_STEPS) continue;
        const uint32_t next =
            tc_process_of_vertex(&draft->facts->replay, vertices[(i + 1) % length]);
        tc_add_step(draft, &waits[i].event,
                    waits_for(draft, &waits[i].event, tc_ranks_phrase(draft->arena, &next, 1)));
    }
    draft->finding->steps_key = "cycle";
    tc_set_detail(draft, "cycle_length", json_integer((json_int_t)length));
    draft->label = "the cycle begins here";
    return parts;
}

static const char *if_repeated(const tc_draft *draft) {
    return draft->finding->count == 1 ? "" : TC_SAY(draft, " (%s)", tc_how_often(draft));
}

static void check_causal(tc_tallies *tallies) {
    check_cycles(tallies, &tallies->facts->replay.causal);
}

static void describe_causal(tc_draft *draft) {
    const cycle_parts parts = show_cycle(draft, &draft->facts->replay.causal);
    draft->finding->message = TC_SAY(
        draft, "the records of %s wait %s in a circle, which no run can do%s", tc_on_ranks(draft),
        tc_plural(draft->tally->ranks.count, "for themselves", "for each other"),
        if_repeated(draft));
    const bool has_messages = parts.send || parts.receive;
    draft->finding->note =
        TC_SAY(draft,
               "each step can only end after the next one has. No clocks explain that, "
               "so a record is missing or misplaced%s",
               has_messages ? ", or messages overtook each other" : "");
    draft->finding->help = !has_messages ? TC_SAY(draft,
                                                  "look for a call of %s that bypasses the "
                                                  "recorder, as in a library that calls PMPI",
                                                  parts.collective)
                                         : "if the program sets mpi_assert_allow_overtaking, check "
                                           "again with --allow-overtaking all. "
                                           "Otherwise look for MPI calls that bypass the recorder, "
                                           "as in a library that calls PMPI";
}

const tc_rule tc_rule_causal_cycle = {
    .id = "causal-cycle",
    .family = TC_IRREGULAR,
    .severity = TC_ERROR,
    .summary = "the pairs are impossible under any clocks",
    .counts = "cycles",
    .explanation =
        "A receive cannot complete before its send starts, a synchronous send not before its "
        "receive is posted, and a barrier not before all have entered. Here those rules form a "
        "circle, so the pairs cannot be those of the real run. Records are missing or misplaced, "
        "or messages overtook each other on a communicator that was not declared unordered.\n"
        "`details.cycle` shows the circle rank by rank. Its pairs are not reported again as early "
        "or as a buffering hazard.",
    .check_whole = check_causal,
    .describe = describe_causal,
};

static void check_buffering(tc_tallies *tallies) {
    check_cycles(tallies, &tallies->facts->replay.buffering);
}

static const char *how_to_break(const tc_draft *draft, const cycle_parts *parts) {
    if (parts->relies_on == MATCHED_OUT_OF_ORDER)
        return "complete the receives in the order in which they were posted, or give the messages "
               "different tags";
    if (parts->relies_on == LEFT_A_COLLECTIVE && !parts->send && !parts->receive)
        return "make these calls in the same order on all ranks, or use the nonblocking "
               "collectives";
    if (parts->relies_on == LEFT_A_COLLECTIVE)
        return TC_SAY(draft, "send and receive the message on the same side of %s",
                      parts->collective);
    assert(parts->send); /* It was buffered. */
    const bool is_nonblocking = strcasestr(parts->send, "_i") || strcasestr(parts->send, "_start");
    if (parts->collective)
        return TC_SAY(draft, "post the receive before %s, or %s after it", parts->collective,
                      is_nonblocking ? "wait for the send" : "use MPI_Isend and wait for it");
    if (parts->receive)
        return TC_SAY(draft,
                      "receive the messages in the order in which they are sent, or %s for the "
                      "first send only after the others have started",
                      is_nonblocking ? "wait" : "use MPI_Isend and wait");
    return is_nonblocking ? "post the receives before you wait for the sends"
                          : "post the receive first with MPI_Irecv, or use MPI_Sendrecv";
}

static void describe_buffering(tc_draft *draft) {
    static const struct {
        const char *name, *condition, *note;
    } words[] = {
        [BUFFERED_A_SEND] =
            {"buffering", "did not buffer the sends",
             "the run ended only because the messages were small. MPI need not buffer a send, and "
             "stops doing so above a size that depends on the library and the network"},
        [LEFT_A_COLLECTIVE] =
            {"early-exit", "made every collective wait for all",
             "the run ended only because a collective let some ranks leave early, which MPI need "
             "not do"},
        [MATCHED_OUT_OF_ORDER] =
            {"overtaking", "matched the messages in order",
             "the run ended only because a message overtook another, which MPI never has to allow"},
    };
    const cycle_parts parts = show_cycle(draft, &draft->facts->replay.buffering);
    const leniency reason = parts.relies_on;
    draft->finding->message = TC_SAY(draft, "%s would deadlock if MPI %s%s", tc_on_ranks(draft),
                                     words[reason].condition, if_repeated(draft));
    draft->finding->note = words[reason].note;
    draft->finding->help = how_to_break(draft, &parts);
    if (!parts.has_escape)
        draft->finding->severity = TC_ERROR;
    else if (draft->facts->replay.escapes)
        draft->finding->note =
            TC_SAY(draft, "%s. A wildcard, a poll or another thread might still avoid the cycle",
                   words[reason].note);
    tc_set_detail(draft, "relies_on", json_string(words[reason].name));
}

const tc_rule tc_rule_buffering_hazard = {
    .id = "buffering-hazard",
    .family = TC_HAZARD,
    .severity = TC_WARNING,
    .blame = TC_PROGRAM,
    .summary = "the run would deadlock if MPI buffered no standard send",
    .counts = "cycles",
    .explanation =
        "MPI may make `MPI_Send` wait for its receive, and any collective wait for all members. A "
        "program that ends only because it did not will hang with larger messages, or on another "
        "machine. `details.cycle` shows who would wait for whom, and `help` how to break that "
        "cycle.\n"
        "`details.relies_on` says why the run ended: `buffering`, an `early-exit` from a "
        "collective, or `overtaking` where matching in order would hang.\n"
        "It is an error where the trace shows that nothing could avoid the cycle. It stays a "
        "warning where a waiting receive from `MPI_ANY_SOURCE` might take another message, where a "
        "rank polls or waits for any of several requests, or where another of its threads "
        "communicates. So it does on the trace of a recorder that does not write wildcards, such "
        "as Score-P.",
    .check_whole = check_buffering,
    .describe = describe_buffering,
};
