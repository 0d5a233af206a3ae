/* The rules about where and when one-sided calls reach their targets. */
#include "diagnostics/draft.h"

#include <inttypes.h>

/* A tally's cause is the kind of fault, and a sighting's index is its place in the list. */
static void tally_faults(tc_tallies *tallies, tc_window_fault_kind first,
                         tc_window_fault_kind last) {
    const tc_window_fault_list *faults = &tallies->facts->windows.faults;
    for (size_t i = 0; i < faults->count; i++) {
        const tc_window_fault *fault = &faults->items[i];
        if (fault->kind < first || fault->kind > last) continue;
        tc_tally_sighting(tallies, (tc_key){fault->kind, fault->at.comm, fault->at.path},
                          &(tc_sighting){.at = fault->at, .partner = fault->partner, .index = i},
                          fault->count);
    }
}

static const tc_window_fault *first_fault(const tc_draft *draft) {
    return &draft->facts->windows.faults.items[draft->first->index];
}

static const char *own_call(const tc_draft *draft) {
    return tc_call_name(draft, draft->first->at.path, "a one-sided operation");
}

static const char *partner_call(const tc_draft *draft) {
    return tc_call_name(draft, draft->first->partner.path, "another call");
}

static const char *calls_phrase(const tc_draft *draft) {
    return TC_SAY(draft, "%s of %s on %s", tc_how_many(draft, "call"), own_call(draft),
                  tc_on_ranks(draft));
}

static const char *bytes_phrase(const tc_draft *draft, tc_byte_range bytes) {
    return bytes.end == bytes.begin + 1
               ? TC_SAY(draft, "byte %" PRId64, bytes.begin)
               : TC_SAY(draft, "bytes %" PRId64 " to %" PRId64, bytes.begin, bytes.end - 1);
}

static bool shows_transfers(const tc_facts *facts) {
    return tc_would_show(&facts->trace.definitions, TC_MPI_DISPLACEMENT);
}

static void check_ranges(tc_tallies *tallies) {
    tally_faults(tallies, TC_PAST_WINDOW, TC_DETACHED);
}

static void describe_past_window(tc_draft *draft, const tc_window_fault *fault) {
    tc_finding *finding = draft->finding;
    finding->message = TC_SAY(draft, "%s %s outside the target's window", calls_phrase(draft),
                              tc_verb(draft, "reaches", "reach"));
    finding->note = TC_SAY(
        draft, "%s reaches %s, and the window of rank %" PRIu32 " has %s", tc_the_first(draft),
        fault->bytes.begin == fault->bytes.end ? "beyond any address"
                                               : bytes_phrase(draft, fault->bytes),
        fault->at.peer, tc_counted(draft->arena, fault->partner.bytes, "byte"));
    finding->help =
        fault->unit > 1
            ? TC_SAY(draft,
                     "check the count and the displacement, which counts units of %" PRIu64
                     " bytes there. A window's size is given in bytes, not in units",
                     fault->unit)
            : "check the count and the displacement, or make the window larger. Its size is given "
              "in bytes, not in elements";
    draft->partner_label = "makes the target's window";
    tc_set_detail(draft, "window_bytes",
                  json_integer((json_int_t)TC_MIN(fault->partner.bytes, INT64_MAX)));
}

static void describe_ranges(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const tc_window_fault *fault = first_fault(draft);
    draft->label = "out of range";
    if (draft->cause == TC_PAST_WINDOW) {
        describe_past_window(draft, fault);
        return;
    }
    const bool was_detached = draft->cause == TC_DETACHED;
    finding->cause = was_detached ? "detached" : "not-attached";
    finding->message =
        TC_SAY(draft, "%s %s memory that the target %s", calls_phrase(draft),
               tc_verb(draft, "reaches", "reach"),
               was_detached ? "has detached from its window" : "never attached to its window");
    finding->note =
        TC_SAY(draft,
               "a displacement in a dynamic window is an address on the target, and %s "
               "reaches %s from %#" PRIx64 " on rank %" PRIu32,
               tc_the_first(draft),
               tc_counted(draft->arena, (uint64_t)(fault->bytes.end - fault->bytes.begin), "byte"),
               (uint64_t)fault->bytes.begin, fault->at.peer);
    finding->help = was_detached
                        ? "call MPI_Win_detach only once all origins have completed their transfers"
                        : "attach all of that memory with MPI_Win_attach, and pass the address "
                          "that MPI_Get_address gives on the target";
    draft->partner_label = was_detached ? "detaches that memory" : "makes the target's window";
}

const tc_rule tc_rule_access_out_of_range = {
    .id = "access-out-of-range",
    .family = TC_RANGE,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "a one-sided access reaches outside the target's window",
    .counts = "operations",
    .explanation =
        "The target's datatype, its count, and the displacement times the target's unit decide "
        "which bytes a transfer reaches. All must lie in the target's window. Few MPI libraries "
        "check that, so the call may overwrite whatever lies behind it.\n"
        "In a dynamic window they must lie in attached memory. Cause `not-attached`: some never "
        "were. Cause `detached`: they were detached before the transfer began, and never attached "
        "again. That is judged only within one host, where the ranks share a clock.",
    .applies = shows_transfers,
    .check_whole = check_ranges,
    .describe = describe_ranges,
};

static void check_epochs(tc_tallies *tallies) {
    tally_faults(tallies, TC_NO_EPOCH, TC_FALSE_NO_PUT);
}

/* The call that begins the epoch which this call needs, or ends the one which it begins. */
static const char *counterpart_of(const char *call) {
    static const struct {
        const char *call, *counterpart;
    } pairs[] = {{"MPI_Win_lock_all", "MPI_Win_unlock_all"},
                 {"MPI_Win_lock", "MPI_Win_unlock"},
                 {"MPI_Win_start", "MPI_Win_complete"},
                 {"MPI_Win_post", "MPI_Win_wait"},
                 {"MPI_Win_unlock_all", "MPI_Win_lock_all"},
                 {"MPI_Win_unlock", "MPI_Win_lock"},
                 {"MPI_Win_complete", "MPI_Win_start"},
                 {"MPI_Win_wait", "MPI_Win_post"},
                 {"MPI_Win_test", "MPI_Win_post"},
                 {"MPI_Win_flush", "MPI_Win_lock or MPI_Win_lock_all"}};
    for (size_t i = 0; i < TC_LENGTH(pairs); i++)
        if (tc_starts_with(call, pairs[i].call)) return pairs[i].counterpart;
    return "MPI_Win_fence";
}

static const char *epoch_help(const tc_draft *draft) {
    const char *own = own_call(draft), *partner = partner_call(draft);
    switch (draft->cause) {
    case TC_NO_EPOCH:
        return draft->first->partner.kind
                   ? TC_SAY(draft, "move the call before the %s, or begin a new epoch with %s",
                            partner, counterpart_of(partner))
                   : "first call MPI_Win_fence on all ranks, or MPI_Win_lock for the target";
    case TC_OTHER_TARGET:
        return tc_starts_with(partner, "MPI_Win_start")
                   ? "add the target to the group of MPI_Win_start"
                   : "lock this target too, or use MPI_Win_lock_all";
    case TC_NOT_PASSIVE:
        return "use the call without a request, or lock the target";
    case TC_EPOCH_NOT_BEGUN:
        return TC_SAY(draft, "call %s first, or drop the %s", counterpart_of(own), own);
    case TC_EPOCHS_OVERLAP:
        return TC_SAY(draft, "call %s before the %s", counterpart_of(partner), own);
    case TC_EPOCH_NOT_ENDED:
        return TC_SAY(draft, "call %s before MPI_Win_free", counterpart_of(own));
    case TC_FALSE_NO_PRECEDE:
        return "drop MPI_MODE_NOPRECEDE from this fence, on all ranks";
    case TC_FALSE_NO_SUCCEED:
        return "drop MPI_MODE_NOSUCCEED from that fence on all ranks, or begin a new epoch";
    default:
        return TC_SAY(draft, "drop MPI_MODE_NOPUT from the target's %s", partner);
    }
}

static void describe_epochs(tc_draft *draft) {
    static const char undefined[] =
        "MPI may refuse the call, or move the data at any time or never";
    static const char trusted[] = "MPI trusts an assertion, and may skip a synchronization for it";
    static const struct {
        const char *cause, *what, *label, *partner_label, *note;
    } texts[TC_WINDOW_FAULT_KINDS] = {
        [TC_NO_EPOCH] = {"no-epoch", "came outside any epoch", "in no epoch", "ends the last epoch",
                         undefined},
        [TC_OTHER_TARGET] = {"other-target", "named a target that the open epoch leaves out",
                             "no epoch for this target", "begins an epoch for other targets",
                             undefined},
        [TC_NOT_PASSIVE] = {"not-locked", "came in an epoch that is no lock's", "needs a lock",
                            "begins the epoch",
                            "MPI allows a transfer with a request only under a lock"},
        [TC_EPOCH_NOT_BEGUN] = {"not-begun", "found no epoch of the right kind open",
                                "has no epoch", "ends the last epoch",
                                "MPI may refuse the call, or release what another rank holds"},
        [TC_EPOCHS_OVERLAP] =
            {"overlap", "came while another epoch was open on the window", "overlaps that epoch",
             "its epoch is still open",
             "a rank may hold several epochs on a window only as locks of different "
             "targets, or as one post beside one other"},
        [TC_EPOCH_NOT_ENDED] = {"not-ended", "began an epoch that never ended", "never ended",
                                "frees the window",
                                "until it ends, the other side may wait, and "
                                "the data need not have arrived"},
        [TC_FALSE_NO_PRECEDE] = {"false-noprecede", "asserted MPI_MODE_NOPRECEDE after a transfer",
                                 "asserts that it completes nothing", "needs that fence", trusted},
        [TC_FALSE_NO_SUCCEED] = {"false-nosucceed", "followed a fence with MPI_MODE_NOSUCCEED",
                                 "in no epoch", "asserts that no transfer follows", trusted},
        [TC_FALSE_NO_PUT] = {"false-noput", "wrote to a target that asserted MPI_MODE_NOPUT",
                             "writes to the window", "asserts that nobody writes", trusted}};
    tc_finding *finding = draft->finding;
    finding->cause = texts[draft->cause].cause;
    finding->message = TC_SAY(draft, "%s %s", calls_phrase(draft), texts[draft->cause].what);
    finding->note = texts[draft->cause].note;
    finding->help = epoch_help(draft);
    draft->label = texts[draft->cause].label;
    draft->partner_label = texts[draft->cause].partner_label;
}

const tc_rule tc_rule_epoch_violation = {
    .id = "epoch-violation",
    .family = TC_HAZARD,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "a one-sided call lies outside its epoch, or goes against it",
    .counts = "calls",
    .explanation =
        "A transfer must lie in an epoch: between two fences, between `MPI_Win_start` and "
        "`MPI_Win_complete`, or under a lock.\n"
        "Causes for a transfer: `no-epoch`; `other-target`, where the lock or the group is for "
        "other ranks; and `not-locked`, for `MPI_Rput` and its kin in an epoch that is no lock's.\n"
        "Causes for a synchronization: `not-begun`, such as an unlock or a flush with no lock; "
        "`overlap`, such as a second lock of one target, or a fence under a lock; and `not-ended`, "
        "for a start or post. A lock or a transfer that never ends is `pending-rma`.\n"
        "Causes `false-noprecede`, `false-nosucceed` and `false-noput`: the program broke the "
        "assertion `MPI_MODE_NOPRECEDE`, `MPI_MODE_NOSUCCEED` or `MPI_MODE_NOPUT`.",
    .applies = shows_transfers,
    .check_whole = check_epochs,
    .describe = describe_epochs,
};

static void check_conflicts(tc_tallies *tallies) {
    tally_faults(tallies, TC_CONFLICT, TC_CONFLICT);
}

static void describe_conflicts(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const tc_window_fault *fault = first_fault(draft);
    const tc_trace *trace = &draft->facts->trace;
    const bool has_one_origin =
        tc_process_of(trace, fault->at.location) == tc_process_of(trace, fault->partner.location);
    finding->message = TC_SAY(draft, "%s %s with another transfer to the same bytes in one epoch",
                              calls_phrase(draft), tc_verb(draft, "races", "race"));
    finding->note = TC_SAY(draft,
                           "%s shares %s of the window of rank %" PRIu32
                           " with an %s of %s. MPI does not order them, so the result is undefined",
                           tc_the_first(draft), bytes_phrase(draft, fault->bytes), fault->at.peer,
                           partner_call(draft), tc_rank_of(draft, &fault->partner));
    finding->help =
        has_one_origin
            ? "complete the first before the second begins, with a fence or, under a lock, with "
              "MPI_Win_flush. Or use MPI_Accumulate and MPI_Get_accumulate, which keep their order"
            : "give each rank its own part of the window, or put the two into different epochs. Or "
              "use MPI_Accumulate and MPI_Get_accumulate, which are atomic";
    draft->label = "touches the same bytes";
    draft->partner_label = "not yet complete";
}

const tc_rule tc_rule_access_conflict = {
    .id = "access-conflict",
    .family = TC_HAZARD,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "two one-sided transfers of one epoch touch the same byte, and one writes it",
    .counts = "operations",
    .explanation =
        "The transfers of an epoch may take effect in any order, or at once. Two that share a byte "
        "of the target's window conflict, unless both only read or both are atomic. This is exact "
        "for noncontiguous datatypes of up to 4,096 blocks. Larger ones are left out.\n"
        "Between two fences, and within one `MPI_Win_post`, the transfers of all ranks are "
        "compared. Under a lock, those of one rank are, from one flush to the next. The target's "
        "own loads and stores are not in the trace.",
    .applies = shows_transfers,
    .check_whole = check_conflicts,
    .describe = describe_conflicts,
};
