/* The rule about handles that are never freed. */
#include "diagnostics/draft.h"
#include "diagnostics/remark_tally.h"

#include <assert.h>

enum { COMMUNICATOR, DATATYPE, GROUP, OPERATOR, WINDOW, REQUEST, FILE_HANDLE, INFO, KINDS };
enum { MANY = 100 };

static const char *const kinds[KINDS] = {"communicator", "datatype", "group", "operator",
                                         "window",       "request",  "file",  "info"};

typedef struct {
    tc_tallies *tallies;
    tc_map counts; /* Of one rank, by call path and kind. */
} leak_count;

/* A tally has a share only if one rank leaks many. */
static void add_leak(leak_count *leaks, uint32_t kind, tc_event at, uint64_t count) {
    at.comm = TC_NONE;
    tc_tally *tally = tc_tally_sighting(leaks->tallies, (tc_key){kind, TC_NONE, at.path},
                                        &(tc_sighting){.at = at}, count);
    uint32_t *so_far = tc_map_at(&leaks->counts, at.path, kind, 0);
    *so_far += (uint32_t)TC_MIN(count, MANY - *so_far);
    if (*so_far == MANY) tc_tally_share(tally, 0, 1);
}

static void add_listed_leaks(leak_count *leaks, const tc_remarks *remarks) {
    for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++) {
        if (at->kind != TC_MPI_LEAKED_HANDLE) continue;
        const uint32_t kind =
            tc_word_number(&leaks->tallies->facts->trace.definitions, at->value, kinds, KINDS);
        const uint64_t count = tc_value_of(at->values, TC_MPI_COUNT, 1);
        if (kind < KINDS && count) add_leak(leaks, kind, tc_beginning_of(at), count);
    }
}

/* From OTF2's own records. A rank that has none for freeing may have a recorder that writes none.
 */
static void add_undestroyed(leak_count *leaks, const tc_remarks *remarks) {
    const tc_comm *comms = leaks->tallies->facts->trace.definitions.comms.items;
    tc_map freed = {0};
    for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++)
        if (at->kind == TC_HANDLE_FREED) ++*tc_map_at(&freed, at->event.comm, 0, 0);
    const bool shows_freeing = freed.count;
    for (size_t i = 0; shows_freeing && i < remarks->count; i++) {
        const tc_remark *made = &remarks->items[i];
        if (made->kind != TC_HANDLE_MADE) continue;
        uint32_t *times_freed = tc_map_at(&freed, made->event.comm, 0, 0);
        if (*times_freed)
            --*times_freed;
        else
            add_leak(leaks, comms[made->event.comm].is_window ? WINDOW : COMMUNICATOR, made->event,
                     1);
    }
    tc_map_free(&freed);
}

static void visit_process(tc_tallies *tallies, size_t index, const void *context) {
    (void)context;
    const tc_trace *trace = &tallies->facts->trace;
    const tc_activity *activity = &trace->activities[index];
    if (!activity->remarks.count) return;
    leak_count leaks = {.tallies = tallies};
    if (tc_would_show(&trace->definitions, TC_MPI_LEAKED_HANDLE))
        add_listed_leaks(&leaks, &activity->remarks);
    else if (activity->has_finalize && !trace->processes.items[trace->own_first + index].gap_count)
        add_undestroyed(&leaks, &activity->remarks);
    tc_map_free(&leaks.counts);
}

static void check(tc_tallies *tallies) {
    const tc_definitions *definitions = &tallies->facts->trace.definitions;
    if (definitions->has_name[TC_MPI_LEAKED_HANDLE] || !definitions->recorder->records_everything)
        tc_tally_in_parallel(tallies, tallies->facts->trace.own_count, visit_process, NULL);
}

static void describe(tc_draft *draft) {
    static const char few[] = "MPI allows only so many at a time, often a few thousand";
    static const char memory[] = "each keeps its memory until the program ends";
    static const struct {
        const char *noun, *ending, *note;
    } texts[KINDS] = {{"communicator", "MPI_Comm_free", few},
                      {"datatype", "MPI_Type_free", memory},
                      {"group", "MPI_Group_free", memory},
                      {"operator", "MPI_Op_free", memory},
                      {"window", "MPI_Win_free", few},
                      {"persistent request", "MPI_Request_free", memory},
                      {"file handle", "MPI_File_close", "what was written may not reach the disk"},
                      {"info object", "MPI_Info_free", memory}};
    assert(draft->cause < KINDS);
    tc_finding *finding = draft->finding;
    const bool are_many = draft->tally->shares.count;
    finding->cause = kinds[draft->cause];
    if (are_many) finding->severity = TC_WARNING;
    finding->message = TC_SAY(draft, "%s from %s on %s %s never freed",
                              tc_how_many(draft, texts[draft->cause].noun),
                              tc_call_name(draft, draft->first->at.path, "MPI"), tc_on_ranks(draft),
                              tc_verb(draft, "was", "were"));
    finding->note = are_many
                        ? TC_SAY(draft, "%s, so a longer run may fail", texts[draft->cause].note)
                        : texts[draft->cause].note;
    finding->help = TC_SAY(draft, "call %s when %s no longer needed%s", texts[draft->cause].ending,
                           tc_verb(draft, "it is", "each is"),
                           are_many ? ", or make one and use it again" : "");
    draft->label = "never freed";
}

static bool applies(const tc_facts *facts) {
    const tc_trace *trace = &facts->trace;
    bool shows_making = tc_would_show(&trace->definitions, TC_MPI_LEAKED_HANDLE);
    for (size_t comm = 0; !shows_making && comm < trace->definitions.comms.count; comm++)
        shows_making = trace->origins[comm];
    return shows_making;
}

const tc_rule tc_rule_leaked_handle = {
    .id = "leaked-handle",
    .family = TC_PENDINGS,
    .severity = TC_NOTE,
    .blame = TC_PROGRAM,
    .summary = "a handle is never freed",
    .counts = "handles",
    .explanation =
        "A few handles that last until `MPI_Finalize` do no harm. One that leaks in every step "
        "ends a long run. So this is a warning once one rank leaks 100 from one call path. The "
        "finding shows the call that made them. Only a rank that reached `MPI_Finalize` counts.\n"
        "The cause is the kind of handle: `communicator`, `datatype`, `group`, `operator`, "
        "`window`, `request` (a persistent one), `file` or `info`. Traces of Score-P 8 and later "
        "show communicators and windows.",
    .applies = applies,
    .check = check,
    .describe = describe,
};
