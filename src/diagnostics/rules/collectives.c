#include "diagnostics/draft.h"

#include <inttypes.h>
#include <string.h>

static void check(tc_tallies *tallies) {
    const tc_collectives *collectives = &tallies->facts->collectives;
    for (size_t i = 0; i < collectives->disagreements.count; i++) {
        const tc_disagreement *found = &collectives->disagreements.items[i];
        tc_tally *tally =
            tc_tally_for(tallies, (tc_key){found->filed_under, found->comm, found->path});
        tc_tally_count(tally, found->operations, TC_MIXED, TC_MIXED);
        for (uint32_t k = 0; k < found->odd_count; k++)
            tc_tally_rank(tally, collectives->odd_ranks.items[found->first_odd + k]);
        /* What follows from a disagreement need not be of its kind. */
        if (found->dispute != found->filed_under) continue;
        tc_sighting sighting = {.at = found->odd.kind ? found->odd : found->usual, .index = i};
        if (found->odd.kind) sighting.partner = found->usual;
        tc_tally_keep(tallies, tally, &sighting);
    }
}

static const char *operation_of(const tc_draft *draft, const tc_event *call) {
    return tc_call_name(draft, call->path, tc_collective_name(call->tag));
}

static void describe_count(tc_draft *draft, const tc_disagreement *found, const char *comm) {
    const bool has_fewer = found->odd_total < found->usual_total;
    const tc_event *call =
        (has_fewer && found->usual.kind) || !found->odd.kind ? &found->usual : &found->odd;
    draft->finding->cause = "count";
    draft->finding->message =
        TC_SAY(draft, "%s made %s on %s, and the rest made %s", tc_on_ranks(draft),
               tc_counted(draft->arena, found->odd_total, "collective call"), comm,
               tc_grouped(draft->arena, found->usual_total));
    if (draft->tally->ranks.count > 1 || draft->finding->communicators > 1)
        draft->finding->message =
            TC_SAY(draft,
                   "%s made another number of collective calls on %s than the rest, in the first "
                   "case %s in place of %s",
                   tc_on_ranks(draft), comm, tc_grouped(draft->arena, found->odd_total),
                   tc_grouped(draft->arena, found->usual_total));
    draft->finding->note = TC_SAY(draft,
                                  "the ranks first differ at call %s, %s %s%s. Any later calls are "
                                  "shifted, and were not compared",
                                  tc_grouped(draft->arena, (uint64_t)found->number + 1),
                                  has_fewer ? "a skipped" : "an extra", operation_of(draft, call),
                                  found->number ? ", or at an earlier call of that kind" : "");
    draft->finding->help =
        TC_SAY(draft, "look for a branch or a loop count around this %s that differs between ranks",
               operation_of(draft, call));
    draft->label = found->odd.kind ? "differs from the rest" : "not every rank makes this call";
    tc_set_detail(draft, "odd_total", json_integer(found->odd_total));
    tc_set_detail(draft, "usual_total", json_integer(found->usual_total));
}

static const char *verb_of(const tc_argument *argument, size_t ranks) {
    return argument->direction == TC_SENDS ? tc_plural(ranks, "sends", "send")
                                           : tc_plural(ranks, "expects", "expect");
}

static const char *property_of(const tc_draft *draft, const tc_argument *argument, tc_name name) {
    const tc_values values = tc_context_at(draft->definitions, argument->context)->properties;
    return tc_valid_utf8(draft->arena, tc_text_of(draft->definitions, values, name));
}

static const char *type_of(const tc_draft *draft, const tc_argument *argument) {
    const char *type = property_of(
        draft, argument, argument->direction == TC_SENDS ? TC_MPI_SEND_TYPE : TC_MPI_RECEIVE_TYPE);
    const char *element = tc_valid_utf8(draft->arena, argument->element);
    return !*type || strcmp(type, element) == 0 ? element
                                                : TC_SAY(draft, "%s (in %s)", element, type);
}

/* "in MPI_Bcast on `halo`, rank 3 expects A where rank 0 sends B", of the first case. */
static void contrast(tc_draft *draft, const tc_disagreement *found, const char *odd,
                     const char *usual) {
    const bool is_single = draft->finding->count == 1 && draft->tally->ranks.count == 1;
    const bool is_alone = found->odd.location == found->usual.location;
    draft->finding->message = TC_SAY(
        draft, "in %s on %s, %s %s %s %s%s", operation_of(draft, &found->odd),
        tc_comms_phrase(draft), tc_rank_of(draft, &found->odd), odd,
        is_alone ? "but" : TC_SAY(draft, "where %s", tc_rank_of(draft, &found->usual)), usual,
        is_single ? ""
                  : TC_SAY(draft, " (%s, on %s)", tc_how_many(draft, "call"), tc_on_ranks(draft)));
    draft->label = odd;
    draft->partner_label = usual;
}

static const char *size_phrase(const tc_draft *draft, const tc_argument *argument) {
    return TC_SAY(draft, "%s %s", verb_of(argument, 1),
                  tc_counted(draft->arena, argument->bytes, "byte"));
}

static void describe_size(tc_draft *draft, const tc_disagreement *found) {
    static const char *const scopes[] = {
        [TC_FOR_EACH_PEER] = "The sizes are those for one peer",
        [TC_FOR_ONE_PEER] = "The sizes are those between these two ranks",
        [TC_FOR_ALL_PEERS] = ("The sizes are sums over all peers. They also differ if only some "
                              "ranks pass MPI_IN_PLACE, which MPI forbids here"),
        [TC_FOR_ALL_MEMBERS] =
            "The trace has only each rank's sum, so it cannot show which count is wrong"};
    tc_finding *finding = draft->finding;
    finding->cause = "size";
    tc_set_detail(draft, "odd_bytes", json_integer((json_int_t)found->odd_argument.bytes));
    tc_set_detail(draft, "usual_bytes", json_integer((json_int_t)found->usual_argument.bytes));
    finding->note = TC_SAY(draft,
                           "unlike a receive, a collective needs exactly as much as is sent. "
                           "Otherwise data is cut off, or the call hangs. %s",
                           scopes[found->sizes_are]);
    finding->help = "make count times the size of the datatype equal on both sides";
    if (found->sizes_are != TC_FOR_ALL_MEMBERS) {
        contrast(draft, found, size_phrase(draft, &found->odd_argument),
                 size_phrase(draft, &found->usual_argument));
        return;
    }
    finding->message = TC_SAY(
        draft, "in %s on %s, the ranks send %s in all but expect %s%s",
        operation_of(draft, &found->odd), tc_comms_phrase(draft),
        tc_counted(draft->arena, found->odd_argument.bytes, "byte"),
        tc_grouped(draft->arena, found->usual_argument.bytes),
        finding->count == 1 ? "" : TC_SAY(draft, " (the first of %s)", tc_how_many(draft, "call")));
    draft->label = "the counts do not add up";
}

static void describe_type(tc_draft *draft, const tc_disagreement *found) {
    const tc_argument *odd = &found->odd_argument, *usual = &found->usual_argument;
    draft->finding->cause = "type";
    contrast(draft, found, TC_SAY(draft, "%s %s", verb_of(odd, 1), type_of(draft, odd)),
             TC_SAY(draft, "%s %s", verb_of(usual, 1), type_of(draft, usual)));
    draft->finding->note =
        "MPI does not convert between types, so the bytes of one are taken for the other";
    draft->finding->help = "pass datatypes that hold the same predefined types in the same order";
}

static const char *operator_phrase(const tc_draft *draft, const tc_argument *argument) {
    const char *name = property_of(draft, argument, TC_MPI_OPERATOR);
    return TC_SAY(draft, "passes %s", strcmp(name, "user") == 0 ? "an operator of its own" : name);
}

static void describe_reduction(tc_draft *draft, const tc_disagreement *found) {
    draft->finding->cause = "reduction";
    contrast(draft, found, operator_phrase(draft, &found->odd_argument),
             operator_phrase(draft, &found->usual_argument));
    draft->finding->note = "each rank applies its own operator to the part that MPI gives it, so "
                           "the result is neither";
    draft->finding->help = "pass the same operator on every rank";
}

static void describe_swap(tc_draft *draft, const tc_disagreement *found) {
    tc_finding *finding = draft->finding;
    finding->cause = "swapped";
    finding->severity = TC_WARNING;
    finding->message =
        TC_SAY(draft, "%s made the same calls of %s on %s as the rest, in another order (%s)",
               tc_on_ranks(draft), operation_of(draft, &found->odd), tc_comms_phrase(draft),
               tc_how_many(draft, "call"));
    finding->note = "MPI matches collectives by their order alone, so each of these is combined "
                    "with another place's data";
    finding->help = "make these calls in the same order on every rank";
    draft->label = "comes first here";
    draft->partner_label = "is matched with this";
}

static void describe(tc_draft *draft) {
    const tc_disagreement *found =
        &draft->facts->collectives.disagreements.items[draft->first->index];
    tc_finding *finding = draft->finding;
    const char *comm = tc_comms_phrase(draft);
    /* Other ranks and later calls may differ in other ways than the first does. */
    const bool is_single = finding->count == 1 && draft->tally->ranks.count == 1;
    const char *times =
        finding->count == 1 ? "" : TC_SAY(draft, " (%s)", tc_how_many(draft, "call"));
    tc_set_detail(draft, "call_number", json_integer((json_int_t)found->number + 1));
    draft->label = "differs from the rest";
    draft->partner_label = "what the rest did";
    if (draft->cause == TC_OTHER_COUNT) {
        describe_count(draft, found, comm);
    } else if (draft->cause == TC_OTHER_SIZE) {
        describe_size(draft, found);
    } else if (draft->cause == TC_OTHER_TYPE) {
        describe_type(draft, found);
    } else if (draft->cause == TC_OTHER_REDUCTION) {
        describe_reduction(draft, found);
    } else if (draft->cause == TC_SWAPPED) {
        describe_swap(draft, found);
    } else if (draft->cause == TC_OTHER_ROOT) {
        finding->cause = "root";
        finding->message = TC_SAY(draft,
                                  "%s named rank %" PRIu32
                                  " as the root of %s on %s, and the rest named rank %" PRIu32 "%s",
                                  tc_on_ranks(draft), found->odd.peer,
                                  operation_of(draft, &found->odd), comm, found->usual.peer, times);
        if (!is_single)
            finding->message = TC_SAY(draft,
                                      "%s named another root than the rest for %s on %s%s, in the "
                                      "first case rank %" PRIu32 " in place of rank %" PRIu32,
                                      tc_on_ranks(draft), operation_of(draft, &found->odd), comm,
                                      times, found->odd.peer, found->usual.peer);
        if (found->odd.peer == TC_NONE)
            finding->message =
                TC_SAY(draft,
                       "%s did not pass MPI_ROOT to %s on %s, though the other group named it as "
                       "the root%s",
                       tc_on_ranks(draft), operation_of(draft, &found->odd), comm, times);
        finding->note = "with different roots the data is wrong, or the call hangs. Roots are "
                        "given as world ranks here";
        finding->help = "pass the same root on every rank";
    } else {
        finding->cause = "operation";
        finding->message = TC_SAY(draft, "%s called %s on %s where the rest called %s%s",
                                  tc_on_ranks(draft), operation_of(draft, &found->odd), comm,
                                  operation_of(draft, &found->usual), times);
        if (!is_single)
            finding->message =
                TC_SAY(draft,
                       "%s called another collective than the rest on %s%s, in the first case %s "
                       "in place of %s",
                       tc_on_ranks(draft), comm, times, operation_of(draft, &found->odd),
                       operation_of(draft, &found->usual));
        finding->note =
            "MPI matches collectives by their order alone, so the data is wrong, or the call hangs";
        finding->help = "make the same collective calls, in the same order, on every rank";
    }
}

const tc_rule tc_rule_collective_mismatch = {
    .id = "collective-mismatch",
    .family = TC_IRREGULAR,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "the members of a communicator or window disagree on their n-th collective",
    .counts = "operations",
    .explanation = "All members must make the same collective calls in the same order. `ranks` is "
                   "the minority, or on a tie those that differ from the lowest rank.\n"
                   "Cause `count`: the members' totals differ. One skipped call is one finding, "
                   "however many later calls it shifts, and those are not compared.\n"
                   "Cause `operation`: they make different calls. A nonblocking collective does "
                   "not match a blocking one.\n"
                   "Cause `root`: they name different roots.\n"
                   "Cause `size`: one sends another number of bytes than another expects. "
                   "tracecheck-run's traces show that for every operation. "
                   "Score-P's show it for all but the neighbourhood collectives, and only in total "
                   "where counts vary by peer. EZTrace's show it where there is one count.\n"
                   "Causes `type` and `reduction`: their type signatures or their operators "
                   "differ. Only tracecheck-run records those.\n"
                   "Cause `swapped`, a warning: they make the same calls with no root from the "
                   "same places, but in another order, so each call gets another's data.\n"
                   "A member's calls are not compared past its damage, nor past its first gap "
                   "unless all members' sequences agree. The check is then incomplete.",
    .check_whole = check,
    .describe = describe,
};
