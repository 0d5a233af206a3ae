#include "diagnostics/draft.h"

#include <inttypes.h>

static void check(tc_tallies *tallies) {
    const tc_collectives *collectives = &tallies->facts->collectives;
    for (size_t i = 0; i < collectives->disagreements.count; i++) {
        const tc_disagreement *found = &collectives->disagreements.items[i];
        tc_tally *tally = tc_tally_for(tallies, (tc_key){found->dispute, found->comm, found->path});
        tc_tally_count(tally, found->operations, TC_MIXED, TC_MIXED);
        for (uint32_t k = 0; k < found->odd_count; k++)
            tc_tally_rank(tally, collectives->odd_ranks.items[found->first_odd + k]);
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
                   "Collectives are not compared past a member's damage, nor past its first gap "
                   "unless all members' sequences agree.",
    .check_whole = check,
    .describe = describe,
};
