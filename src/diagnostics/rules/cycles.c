/* The two rules about cycles in the wait graph. */
#include "base/workers.h"
#include "diagnostics/draft.h"

enum { MOST_STEPS = 64 };

/* What MPI did for the run and need not do. A cycle is put down to the first that it depends on. */
typedef enum { BUFFERED_A_SEND, LEFT_A_COLLECTIVE, MATCHED_OUT_OF_ORDER } leniency;

static leniency leniency_of(const tc_wait *wait) {
    if (wait->is_guaranteed) return MATCHED_OUT_OF_ORDER;
    return wait->event.kind == TC_COLLECTIVE_EVENT ? LEFT_A_COLLECTIVE : BUFFERED_A_SEND;
}

static size_t begin_of(const tc_cycles *cycles, size_t cycle) {
    return cycle ? cycles->ends.items[cycle - 1] : 0;
}

static void tally_cycles(tc_tallies *tallies, const tc_cycles *cycles) {
    const tc_replay *replay = &tallies->facts->replay;
    tc_vertex *heads = TC_NEW(tc_vertex, cycles->ends.count);
    for (size_t c = 0; c < cycles->ends.count; c++)
        heads[c] = cycles->vertices.items[begin_of(cycles, c)];
    tc_wait *waits = tc_describe_nodes(replay, heads, cycles->ends.count);
    for (size_t c = 0; c < cycles->ends.count; c++) {
        const tc_event *head = &waits[c].event;
        tc_tally *tally = tc_tally_for(tallies, (tc_key){0, head->comm, head->path});
        tc_tally_count(tally, 1, head->kind == TC_COLLECTIVE_EVENT ? TC_MIXED : head->tag,
                       TC_MIXED);
        for (size_t i = begin_of(cycles, c); i < cycles->ends.items[c]; i++)
            tc_tally_rank(tally, tc_process_of_node(replay, cycles->vertices.items[i]));
        if (tc_tally_wants(tallies, tally, head->location, head->number))
            tc_tally_keep(tallies, tally, &(tc_sighting){.at = *head, .index = c});
    }
    tc_free(waits);
    tc_free(heads);
}

static size_t length_of(const tc_cycles *cycles, size_t cycle) {
    return cycles->ends.items[cycle] - begin_of(cycles, cycle);
}

/* Only now is it known which cycle each finding shows, so only those are fetched in full. */
static void check_cycles(tc_tallies *tallies, const tc_cycles *cycles) {
    if (!tc_reduce_one(cycles->ends.count, TC_SUM)) return;
    tally_cycles(tallies, cycles);
    tc_tallies_order(tallies);
    tc_vertices nodes = {0};
    for (size_t t = 0; t < tallies->list.count; t++) {
        const size_t cycle = tallies->list.items[t].sightings.items->index;
        TC_APPEND(nodes, &cycles->vertices.items[begin_of(cycles, cycle)],
                  length_of(cycles, cycle));
    }
    tc_wait *waits = tc_describe_nodes(&tallies->facts->replay, nodes.items, nodes.count);
    for (size_t t = 0, next = 0; t < tallies->list.count; t++) {
        tc_tally *tally = &tallies->list.items[t];
        const size_t length = length_of(cycles, tally->sightings.items->index);
        leniency first = MATCHED_OUT_OF_ORDER;
        for (size_t i = 0; i < length; i++) {
            if (i < MOST_STEPS) TC_PUSH(tally->story, waits[next + i].event);
            first = TC_MIN(first, leniency_of(&waits[next + i]));
        }
        tc_tally_share(tally, first, 1);
        next += length;
    }
    tc_free(waits);
    TC_RELEASE(nodes);
}

static const char *waits_for(const tc_draft *draft, const tc_event *event, const char *next_rank) {
    if (event->kind == TC_SEND_EVENT) return TC_SAY(draft, "waits for %s to receive it", next_rank);
    if (event->kind == TC_RECEIVE_EVENT) return TC_SAY(draft, "waits for %s to send it", next_rank);
    return TC_SAY(draft, "waits for %s to join", next_rank);
}

static void show_cycle(tc_draft *draft, const tc_cycles *cycles) {
    const size_t cycle = draft->first->index, begin = begin_of(cycles, cycle);
    const size_t length = length_of(cycles, cycle);
    for (size_t i = 0; i < draft->tally->story.count; i++) {
        const uint32_t next = tc_process_of_node(&draft->facts->replay,
                                                 cycles->vertices.items[begin + (i + 1) % length]);
        const tc_event *event = &draft->tally->story.items[i];
        tc_add_step(draft, event, waits_for(draft, event, tc_ranks_phrase(draft->arena, &next, 1)));
    }
    draft->finding->steps_key = "cycle";
    tc_set_detail(draft, "cycle_length", json_integer((json_int_t)length));
    draft->label = "the cycle begins here";
}

static const char *if_repeated(const tc_draft *draft) {
    return draft->finding->count == 1 ? "" : TC_SAY(draft, " (%s)", tc_how_often(draft));
}

static void check_causal(tc_tallies *tallies) {
    check_cycles(tallies, &tallies->facts->replay.causal);
}

static void describe_causal(tc_draft *draft) {
    show_cycle(draft, &draft->facts->replay.causal);
    draft->finding->message = TC_SAY(
        draft, "the records of %s wait %s in a circle, which no run can do%s", tc_on_ranks(draft),
        tc_plural(draft->tally->ranks.count, "for themselves", "for each other"),
        if_repeated(draft));
    draft->finding->note = "each step can only end after the next one has. No clocks explain that, "
                           "so a record is missing or misplaced, or messages overtook each other";
    draft->finding->help =
        "if the program sets mpi_assert_allow_overtaking, check again with --allow-overtaking all. "
        "Otherwise look for MPI calls that bypass the recorder, as in a library that calls PMPI";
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
    .check = check_causal,
    .describe = describe_causal,
};

static void check_buffering(tc_tallies *tallies) {
    check_cycles(tallies, &tallies->facts->replay.buffering);
}

static void describe_buffering(tc_draft *draft) {
    static const struct {
        const char *name, *condition, *note, *help;
    } words[] = {
        [BUFFERED_A_SEND] =
            {"buffering", "did not buffer the sends",
             "the run ended only because the messages were small. MPI need not buffer a send, and "
             "stops doing so above a size that depends on the library and the network",
             "post the receive first with MPI_Irecv, or use MPI_Sendrecv"},
        [LEFT_A_COLLECTIVE] =
            {"early-exit", "made every collective wait for all",
             "the run ended only because a collective let some ranks leave early, which MPI need "
             "not do",
             "make these calls in the same order on all ranks, or use the nonblocking collectives"},
        [MATCHED_OUT_OF_ORDER] =
            {"overtaking", "matched the messages in order",
             "the run ended only because a message overtook another, which MPI never has to allow",
             "complete the receives in the order in which they were posted, or give the messages "
             "different tags"},
    };
    const uint32_t reason = draft->tally->shares.items->part;
    show_cycle(draft, &draft->facts->replay.buffering);
    draft->finding->message = TC_SAY(draft, "%s would deadlock if MPI %s%s", tc_on_ranks(draft),
                                     words[reason].condition, if_repeated(draft));
    draft->finding->note = words[reason].note;
    draft->finding->help = words[reason].help;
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
        "machine. `details.cycle` shows who would wait for whom. Post one of the receives earlier "
        "with `MPI_Irecv`, or use `MPI_Sendrecv`.\n"
        "`details.relies_on` says why the run ended: `buffering`, an `early-exit` from a "
        "collective, or `overtaking` where matching in order would hang.\n"
        "It is only a warning, since a receive from `MPI_ANY_SOURCE` might have matched otherwise, "
        "and a trace does not show wildcards.",
    .check = check_buffering,
    .describe = describe_buffering,
};
