/* The rules about ranks, tags and ids that cannot be. */
#include "diagnostics/draft.h"

#include <inttypes.h>

static const char *wrong_record_help(const tc_draft *draft) {
    return TC_SAY(draft,
                  "if the run ended normally, MPI accepted the call and %s wrote it wrongly. "
                  "Otherwise check the call's arguments",
                  draft->definitions->recorder->name);
}

static void check_ranks(tc_tallies *tallies) {
    tc_tally_anomalies(tallies, TC_PEER_OUT_OF_RANGE, 0, true);
    tc_tally_anomalies(tallies, TC_NOT_A_MEMBER, 0, true);
}

static void describe_ranks(tc_draft *draft) {
    const tc_event *first = &draft->first->at;
    const tc_comm *comm = &draft->definitions->comms.items[first->comm];
    const uint32_t process = tc_process_of(&draft->facts->trace, first->location);
    const bool in_first = tc_group_rank(comm->group, process) != TC_NONE;
    const bool in_other = comm->other_group && tc_group_rank(comm->other_group, process) != TC_NONE;
    const char *records =
        TC_SAY(draft, "%s on %s", tc_how_many(draft, "record"), tc_on_ranks(draft));
    const char *name = draft->finding->communicators > 1 ? "their communicator"
                                                         : tc_comm_phrase(draft, first->comm);
    draft->finding->help = wrong_record_help(draft);
    if (!in_first && !in_other) {
        draft->finding->message = TC_SAY(
            draft, "%s %s %s, to which %s does not belong", records, tc_verb(draft, "uses", "use"),
            tc_comm_phrase(draft, first->comm), tc_rank_of(draft, first));
        if (draft->finding->communicators > 1 || draft->tally->ranks.count > 1)
            draft->finding->message = TC_SAY(
                draft, "%s use a communicator to which their rank does not belong, the first %s",
                records, tc_comm_phrase(draft, first->comm));
        draft->finding->note = "such a record cannot be matched, so it is unchecked";
        draft->label = "not a member";
        return;
    }
    const tc_group *peers = in_first && comm->other_group ? comm->other_group : comm->group;
    draft->finding->message = TC_SAY(draft, "%s %s a rank that %s does not have", records,
                                     tc_verb(draft, "names", "name"), name);
    draft->finding->note =
        TC_SAY(draft,
               "%s names rank %" PRId32
               ", and there %s only %s, counted from 0. Such a record cannot be matched",
               tc_the_first(draft), (int32_t)first->peer, tc_plural(peers->size, "is", "are"),
               tc_counted(draft->arena, peers->size, "rank"));
    draft->label = "no such rank";
}

const tc_rule tc_rule_rank_out_of_range = {
    .id = "rank-out-of-range",
    .family = TC_RANGE,
    .severity = TC_ERROR,
    .summary = "a peer, root or target, or the recording process, is not in the communicator",
    .counts = "records",
    .explanation =
        "A record names its peer by rank in the record's communicator. Here there is no such rank, "
        "or the process that wrote the record is no member. MPI would have refused the call, so "
        "mostly the recorder wrote a world rank or the wrong communicator. Such a message is "
        "unchecked, and the example's `peer` is the number as written.\n"
        "`MPI_PROC_NULL`, the root marks of an intercommunicator and the target of a lock on all "
        "ranks are not out of range. But a receive from rank -1 or -2 that has a tag and bytes is: "
        "the recorder wrote `MPI_ANY_SOURCE` in place of the sender.",
    .check = check_ranks,
    .describe = describe_ranks,
};

static void check_tags(tc_tallies *tallies) {
    tc_tally_anomalies(tallies, TC_TAG_OUT_OF_RANGE, 0, true);
}

static void describe_tags(tc_draft *draft) {
    draft->finding->message =
        TC_SAY(draft, "%s on %s %s a tag that MPI does not allow", tc_how_many(draft, "record"),
               tc_on_ranks(draft), tc_verb(draft, "has", "have"));
    draft->finding->note =
        TC_SAY(draft,
               "as a C int %s is %" PRId32
               ", and a tag is never negative. Such a record cannot be matched, so it is unchecked",
               tc_the_first(draft), (int32_t)draft->first->at.tag);
    draft->finding->help = wrong_record_help(draft);
    draft->label = "no such tag";
}

const tc_rule tc_rule_tag_out_of_range = {
    .id = "tag-out-of-range",
    .family = TC_RANGE,
    .severity = TC_ERROR,
    .summary = "a tag is above 2^31 - 1",
    .counts = "records",
    .explanation =
        "As a C `int` such a tag is negative, and no message has a negative tag. Mostly the "
        "recorder wrote `MPI_ANY_TAG` in place of the tag that arrived. The record is unchecked.",
    .check = check_tags,
    .describe = describe_tags,
};

enum { COMMUNICATOR, WINDOW, REGION };

static void check_references(tc_tallies *tallies) {
    tc_tally_anomalies(tallies, TC_UNDEFINED_COMM, COMMUNICATOR, true);
    tc_tally_anomalies(tallies, TC_UNDEFINED_WINDOW, WINDOW, true);
    tc_tally_anomalies(tallies, TC_UNDEFINED_REGION, REGION, false);
}

static void describe_references(tc_draft *draft) {
    static const char *const kinds[] = {"communicator", "window", "region"};
    const char *kind = kinds[draft->cause];
    draft->finding->message = TC_SAY(draft, "%s on %s %s a %s that the archive does not define",
                                     tc_how_many(draft, "record"), tc_on_ranks(draft),
                                     tc_verb(draft, "names", "name"), kind);
    draft->finding->note = TC_SAY(
        draft, "%s names %s %" PRIu32 ". %s", tc_the_first(draft), kind, draft->first->at.reference,
        draft->cause == REGION ? "A region is a function, so call paths through it lack a name"
                               : "Its members are unknown, so the record is unchecked");
    draft->finding->help = TC_SAY(draft,
                                  "check that the *.def files and the event files are of one run. "
                                  "If they are, %s missed the call that created it",
                                  draft->definitions->recorder->name);
    tc_set_detail(draft, "kind", json_string(kind));
    tc_set_detail(draft, "id", json_integer(draft->first->at.reference));
    draft->label = TC_SAY(draft, "undefined %s", kind);
}

const tc_rule tc_rule_undefined_reference = {
    .id = "undefined-reference",
    .family = TC_RANGE,
    .severity = TC_ERROR,
    .summary = "a record names a communicator, window or region that is not defined",
    .counts = "records",
    .explanation =
        "Events name things by id, and the archive's definitions say what each id is. Here one is "
        "missing, or a communicator's group is. The files may be of different runs, or the "
        "recorder missed the call that made the communicator. A message on it is unchecked.",
    .check = check_references,
    .describe = describe_references,
};
