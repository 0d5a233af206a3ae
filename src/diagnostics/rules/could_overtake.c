#include "diagnostics/rules/swaps.h"

enum { ONLY_ORDER, LENGTH, ANY_TAG, STOLEN_TAG };

static bool takes_any_tag(const tc_swaps *swaps, uint32_t k) {
    return tc_context_at(&swaps->facts->trace.definitions,
                         tc_context_of(tc_swaps_receive(swaps, k)))
        ->has_any_tag;
}

static tc_basis basis_at(const tc_swaps *swaps, uint32_t k) {
    return tc_basis_of(&swaps->facts->replay, swaps->inbox, swaps->chain->links[k].receive);
}

/* Contents tell messages apart before lengths do, but they say nothing of the buffers. */
static uint32_t cause_of(const tc_swaps *swaps, tc_crowd crowd) {
    if (swaps->chain->purpose & TC_SETTLES_TAGS)
        return takes_any_tag(swaps, 1) ? ANY_TAG : STOLEN_TAG;
    bool by_length = false, lengths_differ = false;
    const tc_run *run = swaps->chain->run;
    const tc_link *links = swaps->chain->links;
    for (uint32_t k = crowd.first; k < crowd.end; k++) {
        lengths_differ |= tc_bytes_of(tc_run_at(run, links[k].send)) !=
                          tc_bytes_of(tc_run_at(run, links[crowd.first].send));
        by_length |= k < crowd.paired_end && basis_at(swaps, k) == TC_BY_LENGTH &&
                     !tc_capacity_is_known(&swaps->facts->trace, tc_swaps_receive(swaps, k));
    }
    return by_length && lengths_differ ? LENGTH : ONLY_ORDER;
}

/* Messages that swap with each other are one fault, so they go by the first one's call path. */
static void tally_crowd(tc_tallies *tallies, const tc_swaps *swaps, tc_crowd crowd,
                        bool *is_counted) {
    const tc_key key = tc_key_of_site(cause_of(swaps, crowd), tc_swaps_receive(swaps, crowd.first));
    for (uint32_t k = crowd.first; k < crowd.paired_end; k++) {
        bool *counted = &is_counted[swaps->chain->links[k].receive];
        if (*counted || basis_at(swaps, k) == TC_UNDETERMINED) continue;
        *counted = true;
        tc_tally_swap(tallies, key, swaps, k, TC_NONE);
    }
}

static void visit_inbox(tc_tallies *tallies, size_t index, const void *context) {
    const tc_inbox *inbox = &tallies->facts->pairs.inboxes[index];
    if (!inbox->chain_count) return;
    bool *is_counted = TC_NEW(bool, inbox->receives->count);
    tc_signature_cache signatures = {0};
    /* The chains across tags come later in the list, and say more. */
    for (uint32_t c = inbox->chain_count; c-- > 0;) {
        const tc_swaps swaps = {tallies->facts, context, inbox, &inbox->chains[c]};
        if (!(swaps.chain->purpose & (TC_SETTLES_CHANNEL | TC_SETTLES_TAGS))) continue;
        for (tc_crowd crowd = {0}; tc_next_crowd(&swaps, &crowd);)
            if (!tc_find_misfits(&swaps, crowd, &signatures, NULL, NULL))
                tally_crowd(tallies, &swaps, crowd, is_counted);
    }
    tc_signature_cache_free(&signatures);
    tc_free(is_counted);
}

static void check(tc_tallies *tallies) {
    if (tallies->facts->replay.could_overtake <= tallies->facts->replay.undetermined) return;
    tc_blind_times times = tc_find_blind_times(tallies->facts);
    tc_tally_in_parallel(tallies, tallies->facts->pairs.inbox_count, visit_inbox, &times);
    TC_RELEASE(times);
}

static void describe(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    tc_show_swap(draft);
    finding->message = TC_SAY(draft, "%s %s", tc_could_swap(draft), tc_under_hint(draft));
    finding->note = "nothing makes one arrive before the next is sent, so the program may get them "
                    "in either order";
    finding->help = "nothing, if their order does not matter to the program. Otherwise give them "
                    "different tags, or wait for a reply between them";
    if (draft->cause == LENGTH) {
        finding->cause = "length";
        finding->severity = TC_WARNING;
        finding->note = TC_SAY(
            draft,
            "%s. Their lengths differ, so the longer one may be too long for the other's buffer",
            finding->note);
        finding->help =
            tc_hint_advice(draft, "give them different tags, or make each buffer hold the longest");
    } else if (draft->cause == ANY_TAG) {
        finding->cause = "any-tag";
        finding->note =
            TC_SAY(draft, "their tags differ, but MPI_ANY_TAG takes both, and %s", finding->note);
        finding->help = "nothing, if their order does not matter to the program. Otherwise name "
                        "the tags in the receives, or wait for a reply between them";
    } else if (draft->cause == STOLEN_TAG) {
        finding->cause = "stolen-tag";
        finding->severity = TC_WARNING;
        finding->note = "the receive with MPI_ANY_TAG could take the later message. The receive "
                        "that names its tag would then wait for good";
        finding->help = tc_hint_advice(
            draft, "name the tag in both receives, or wait for a reply between the sends");
        TC_LAST(draft->steps).label = "names its tag";
    }
}

const tc_rule tc_rule_could_overtake = {
    .id = "could-overtake",
    .family = TC_HAZARD,
    .severity = TC_NOTE,
    .blame = TC_PROGRAM,
    .summary = "messages on a communicator that allows overtaking could arrive in another order",
    .counts = "pairs",
    .explanation = "With `mpi_assert_allow_overtaking`, a message may pass an earlier one with the "
                   "same sender, receiver and tag. "
                   "Here nothing prevents that. The trace still shows which receive got which "
                   "message, by their lengths, contents or sequence numbers. "
                   "But in another run the program may get them in another order. "
                   "`details.could_swap` shows two of them.\n"
                   "Cause `length`, a warning: only their lengths tell them apart, and the trace "
                   "does not give the sizes of the buffers. A swap may truncate the longer one.\n"
                   "Cause `any-tag`: their tags differ, but both receives have `MPI_ANY_TAG`.\n"
                   "Cause `stolen-tag`, a warning: a receive with `MPI_ANY_TAG` could take a "
                   "message that a later receive names, which would then never complete.\n"
                   "Only tracecheck-run records wildcards. `--allow-overtaking all` asks whether "
                   "the hint would be safe.",
    .check = check,
    .describe = describe,
};
