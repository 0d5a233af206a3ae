/* The rule about buffers that are misused while an operation owns them. */
#include "diagnostics/draft.h"
#include "diagnostics/postings.h"
#include "diagnostics/remark_tally.h"

enum { OVERLAP, MODIFIED };

/* A sighting's index. */
enum { BOTH_WRITE, THIS_WRITES, OTHER_WRITES, ANY_WRITES, IN_ONE_CALL };

/* What the trace has of the call that was entered at `time`, if that posted a record. */
static void find_posting(const tc_activity *activity, uint64_t time, uint32_t path,
                         tc_event *event) {
    const tc_store *stores[] = {&activity->receives, &activity->sends, &activity->collectives};
    for (size_t s = 0; s < TC_LENGTH(stores); s++)
        for (tc_record record = {stores[s], 0}; record.index < stores[s]->count; record.index++) {
            if (tc_posted_at(record) != time) continue;
            *event = tc_posting_of(record);
            return;
        }
    for (size_t i = 0; i < activity->remarks.count; i++) {
        const tc_event *other = &activity->remarks.items[i].event;
        if (other->kind == TC_ONE_SIDED_EVENT && other->entered == time && other->path == path) {
            *event = *other;
            return;
        }
    }
}

/* The finding is at the remark's call for an overlap, and at the posting for a change. Looking the
 * posting up takes a walk over the rank's records, so it is done only for an example. */
static void tally_conflict(tc_tallies *tallies, const tc_activity *activity,
                           const tc_remark *remark, uint32_t cause, size_t index) {
    const bool has_posting = remark->posted_path != TC_NONE && index < IN_ONE_CALL;
    const bool is_at_posting = cause == MODIFIED && has_posting;
    const tc_key key = {cause, TC_NONE, is_at_posting ? remark->posted_path : remark->event.path};
    tc_tally *tally = tc_tally_for(tallies, key);
    tc_tally_count(tally, 1, TC_MIXED, TC_MIXED);
    tc_tally_rank(tally, tc_process_of(&tallies->facts->trace, remark->event.location));
    if (!tc_tally_wants(tallies, tally, remark->event.location, remark->event.number)) return;
    tc_sighting sighting = {.at = remark->event, .index = index};
    if (has_posting) {
        sighting.partner = remark->event;
        sighting.partner.time = sighting.partner.entered = tc_posting_time(remark);
        sighting.partner.path = remark->posted_path;
        find_posting(activity, tc_posting_time(remark), remark->posted_path, &sighting.partner);
    }
    tc_tally_keep(tallies, tally, &sighting);
}

static void visit_overlap(tc_tallies *tallies, const tc_activity *activity,
                          const tc_remark *remark) {
    static const char *const writers[] = {"both write", "this writes", "the other writes"};
    const bool is_own = remark->posted_path == remark->event.path &&
                        tc_posting_time(remark) >= remark->event.entered;
    tally_conflict(tallies, activity, remark, OVERLAP,
                   is_own ? IN_ONE_CALL
                          : tc_word_number(&tallies->facts->trace.definitions, remark->value,
                                           writers, TC_LENGTH(writers)));
}

static void visit_change(tc_tallies *tallies, const tc_activity *activity,
                         const tc_remark *remark) {
    tally_conflict(tallies, activity, remark, MODIFIED, 0);
}

static void check(tc_tallies *tallies) {
    tc_tally_remarks(tallies, TC_MPI_BUFFER_OVERLAP, visit_overlap);
    tc_tally_remarks(tallies, TC_MPI_BUFFER_MODIFIED, visit_change);
}

/* How the operation that `posting` began is brought to its end. */
static const char *how_to_complete(const tc_draft *draft, const tc_event *posting) {
    return TC_SAY(draft, "complete the %s with %s", tc_call_name(draft, posting->path, "operation"),
                  posting->kind == TC_ONE_SIDED_EVENT ? "a flush or the end of its epoch"
                                                      : "MPI_Wait");
}

static void describe_change(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    finding->cause = "modified";
    finding->message = TC_SAY(draft, "the buffer%s of %s of %s on %s changed before %s completed",
                              tc_verb(draft, "", "s"), tc_how_many(draft, "call"),
                              tc_call_name(draft, draft->tally->totals.key.path, "MPI"),
                              tc_on_ranks(draft), tc_verb(draft, "it", "they"));
    finding->note = "MPI may read the buffer at any time until then, so the receiver may get old "
                    "data, new data or a mixture";
    finding->help = TC_SAY(draft, "%s before you write to the buffer, or send a copy",
                           how_to_complete(draft, &draft->first->partner));
    draft->label = "completes it: the buffer has changed";
    draft->partner_label = "hands the buffer to MPI";
}

static void describe_own_overlap(tc_draft *draft, const char *calls, const char *call) {
    tc_finding *finding = draft->finding;
    finding->message = TC_SAY(draft, "%s %s buffers that overlap each other", calls,
                              tc_verb(draft, "has", "have"));
    finding->note = "MPI may write one while it still uses the other";
    finding->help = tc_starts_with(call, "MPI_Sendrecv") || tc_starts_with(call, "MPI_Isendrecv")
                        ? "receive into another buffer, or use MPI_Sendrecv_replace"
                    : tc_ends_with(call, "accumulate") || tc_starts_with(call, "MPI_Fetch") ||
                            tc_starts_with(call, "MPI_Compare") || tc_starts_with(call, "MPI_Start")
                        ? "give each a buffer of its own"
                        : "receive into another buffer, or pass MPI_IN_PLACE";
    draft->label = "its buffers overlap";
}

static void describe_overlap(tc_draft *draft) {
    static const char *const notes[] = {
        [BOTH_WRITE] = "both write to the shared bytes, and MPI may do that in any order",
        [THIS_WRITES] = "it overwrites bytes that the open operation may not have read yet",
        [OTHER_WRITES] = "it reads bytes that the open operation may or may not have written yet",
        [ANY_WRITES] = "one of the two writes to the shared bytes, at a time that MPI chooses"};
    tc_finding *finding = draft->finding;
    const tc_sighting *first = draft->first;
    const char *call = tc_call_name(draft, first->at.path, "MPI");
    const char *calls =
        TC_SAY(draft, "%s of %s on %s", tc_how_many(draft, "call"), call, tc_on_ranks(draft));
    finding->cause = "overlap";
    if (first->index == IN_ONE_CALL) {
        describe_own_overlap(draft, calls, call);
        return;
    }
    finding->message = TC_SAY(draft, "%s %s memory that an open %s still owns", calls,
                              tc_verb(draft, "uses", "use"),
                              tc_call_name(draft, first->partner.path, "operation"));
    finding->note = notes[first->index];
    finding->help = TC_SAY(draft, "give each a buffer of its own, or first %s",
                           how_to_complete(draft, &first->partner));
    draft->label = "uses the same memory";
    draft->partner_label = "not yet complete";
}

static void describe(tc_draft *draft) {
    (draft->cause == MODIFIED ? describe_change : describe_overlap)(draft);
}

static bool applies(const tc_facts *facts) {
    return tc_would_show(&facts->trace.definitions, TC_MPI_BUFFER_OVERLAP) ||
           tc_would_show(&facts->trace.definitions, TC_MPI_BUFFER_MODIFIED);
}

const tc_rule tc_rule_buffer_conflict = {
    .id = "buffer-conflict",
    .family = TC_HAZARD,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "the buffer of an open operation is misused",
    .counts = "operations",
    .explanation =
        "From the start of a message, collective or one-sided transfer until its completion, its "
        "buffer belongs to MPI. The call that started it is shown as the `partner`.\n"
        "Cause `overlap`: two operations, or two buffers of one call, share a byte, and one of "
        "them writes it. This is exact for noncontiguous datatypes, so interleaved columns are "
        "fine. So are two sends from one buffer.\n"
        "Cause `modified`: the contents of a send buffer changed before the operation completed. "
        "Of a large buffer only a sample is compared. A change that is undone in time is not seen, "
        "and neither is an early read of a receive buffer.",
    .applies = applies,
    .check = check,
    .describe = describe,
};
